//! Checks sources and sinks.

use super::bodies::family;
use crate::body::Bodies;
use crate::model::{Flow, Source, Zone};
use flexcone_spec as spec;
use flexcone_spec::{Checker, Spec};

/// Sinks come first, so that a source can bring back in the same step what they take.
pub(super) fn flows(check: &mut Checker, bodies: &Bodies, spec: &Spec) -> Vec<Flow> {
    let mut flows = Vec::new();
    check.each("sink", &spec.sink, |check, sink| {
        flows.push(flow(check, bodies, &flows, sink, sink.kind.body.as_ref(), None))
    });
    check.each("source", &spec.source, |check, given| {
        let rate = check.positive("rate", given.kind.rate);
        let source = Source { rate, velocity: check.vector("velocity", given.kind.velocity) };
        let flow = flow(check, bodies, &flows, given, Some(&given.kind.body), Some(source));
        let returns =
            |body| flows.iter().any(|sink: &Flow| sink.source.is_none() && sink.bodies.binary_search(body).is_ok());
        let supplied = !check.clean() || flow.bodies.iter().any(|body| !bodies[*body].start.present || returns(body));
        let remedy = "has no copies to bring in; give its `fill` some `spare` ones, or add a [[sink]]";
        check.require("body", supplied, remedy);
        flows.push(flow);
    });
    flows
}

fn flow<T>(
    check: &mut Checker,
    all: &Bodies,
    earlier: &[Flow],
    flow: &spec::Flow<T>,
    body: Option<&String>,
    source: Option<Source>,
) -> Flow {
    check.name(&flow.name);
    let fresh = earlier.iter().all(|other| other.name != flow.name);
    check.require("name", fresh, "another source or sink has it; rename one");
    let (unjointed, zone, open) =
        (|body: &usize| all.is_unjointed(*body), flow.region.into(), flow.open.unwrap_or([0.0, f64::MAX]));
    let bodies =
        body.map_or_else(|| (0..all.len()).filter(unjointed).collect(), |name| family(check, all, "body", name));
    check.require("body", bodies.iter().all(unjointed), "must be a free rigid body without joints");
    let radius = |&body: &usize| all[body].def.boundary.radius();
    check_zone(&zone, check, bodies.iter().filter(|_| source.is_some()).map(radius).fold(0.0, f64::max));
    check.require("open", 0.0 <= open[0] && open[0] < open[1], "must be two times from zero on, the earlier first");
    Flow { name: flow.name.clone(), zone, bodies, open, source }
}

/// It must have room for a ball of the radius `margin`.
pub(super) fn check_zone(zone: &Zone, check: &mut Checker, margin: f64) {
    let size = zone.max - zone.min;
    if !(zone.min.iter().chain(&zone.max).all(|part| part.abs() < 1e100) && size.min() > 0.0) {
        check.fault("region", "must be finite, with `max` above `min`, or with a `radius` and a `height` above zero");
    } else if size.min() < 2.0 * margin {
        let cause = format!("is {:.3e} across, and the largest body may need {:.3e}", size.min(), 2.0 * margin);
        check.fault("region", format!("{cause}; make it larger"));
    }
}
