//! Sources and sinks. `flexcone` exports `Flow`, so its methods are public for good.

use super::faults::Checker;
use super::{Model, Zone};
use crate::Vec3;

/// A sink, which takes rigid bodies out of a run, or a source, which brings them in.
///
/// The history has the columns `NAME.count` and `NAME.mass` of all that has passed it.
#[derive(Clone, Debug)]
pub struct Flow {
    name: String,
    zone: Zone,
    body: Option<String>,
    /// That of a source.
    rate: Option<f64>,
    velocity: [f64; 3],
    open: [f64; 2],
}

impl Flow {
    /// Takes out each free rigid body without joints whose centre is in `zone` at the end of a step.
    pub fn sink(name: &str, zone: Zone) -> Self {
        Self { name: name.into(), zone, body: None, rate: None, velocity: [0.0; 3], open: [0.0, f64::MAX] }
    }

    /// Brings in copies of `body` at free places in `zone`, `rate` of them in a unit of time. It draws on those that
    /// sinks have taken, and on the [`spare`](crate::Fill::spare) ones.
    pub fn source(name: &str, zone: Zone, body: &str, rate: f64) -> Self {
        Self { rate: Some(rate), ..Self::sink(name, zone).only(body) }
    }

    /// Makes it take the copies of one body alone.
    pub fn only(self, body: &str) -> Self {
        Self { body: Some(body.into()), ..self }
    }

    /// The velocity of the bodies that a source brings in.
    pub fn velocity(self, velocity: [f64; 3]) -> Self {
        Self { velocity, ..self }
    }

    /// The times between which it is open. The default is the whole run.
    pub fn open(self, from: f64, to: f64) -> Self {
        Self { open: [from, to], ..self }
    }
}

#[derive(Debug)]
pub(crate) struct Gate {
    pub name: String,
    pub zone: Zone,
    /// Those that may pass it, in rising order.
    pub bodies: Vec<usize>,
    pub open: [f64; 2],
    /// A sink has none.
    pub feed: Option<Feed>,
}

#[derive(Debug)]
pub(crate) struct Feed {
    pub rate: f64,
    pub velocity: Vec3,
}

/// Sinks come first, so that a source can bring back in the same step what they take.
pub(super) fn gates(check: &mut Checker, model: &Model, flows: &[Flow]) -> Vec<Gate> {
    let mut gates = Vec::<Gate>::new();
    for (table, feeds) in [("sink", false), ("source", true)] {
        for (index, flow) in flows.iter().filter(|flow| flow.rate.is_some() == feeds).enumerate() {
            let mut table = check.under(table);
            let check = &mut table.under(index);
            check.name(&flow.name);
            check.require(
                "name",
                gates.iter().all(|gate| gate.name != flow.name),
                "another source or sink has it; rename one",
            );
            let gate = gate(check, model, flow);
            let absent = |&body: &usize| !model.bodies[body].start.present;
            let returning = |sink: &Gate| {
                sink.feed.is_none() && gate.bodies.iter().any(|own| sink.bodies.binary_search(own).is_ok())
            };
            let supplied = !(feeds && check.clean()) || gate.bodies.iter().any(absent) || gates.iter().any(returning);
            check.require(
                "body",
                supplied,
                "has no copies to bring in; give its `fill` some `spare` ones, or add a [[sink]]",
            );
            gates.push(gate);
        }
    }
    gates
}

fn gate(check: &mut Checker, model: &Model, flow: &Flow) -> Gate {
    let loose = |body: &usize| model.is_loose(*body);
    let bodies = match &flow.body {
        Some(name) => model.family(check, "body", name),
        None => (0..model.bodies.len()).filter(loose).collect(),
    };
    check.require("body", bodies.iter().all(loose), "must be a free rigid body without joints");
    let radius = |&body: &usize| model.bodies[body].form.boundary.radius();
    flow.zone.check(check, bodies.iter().filter(|_| flow.rate.is_some()).map(radius).fold(0.0, f64::max));
    check.require(
        "open",
        0.0 <= flow.open[0] && flow.open[0] < flow.open[1],
        "must be two times from zero on, the earlier first",
    );
    let velocity = check.vector("velocity", flow.velocity);
    check.require("velocity", flow.rate.is_some() || velocity == Vec3::zeros(), "means nothing to a sink; remove it");
    let feed = flow.rate.map(|rate| Feed { rate: check.positive("rate", rate), velocity });
    Gate { name: flow.name.clone(), zone: flow.zone, bodies, open: flow.open, feed }
}
