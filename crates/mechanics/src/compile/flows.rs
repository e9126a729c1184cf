//! Checks sources and sinks.

use super::bodies::family;
use crate::body::Bodies;
use crate::model::{Feed, Gate, Zone};
use flexcone_spec::{Checker, Flow, Spec};

/// Sinks come first, so that a source can bring back in the same step what they take.
pub(super) fn flows(check: &mut Checker, bodies: &Bodies, spec: &Spec) -> Vec<Gate> {
    let mut gates = Vec::new();
    check.each("sink", &spec.sink, |check, sink| {
        gates.push(gate(check, bodies, &gates, sink, sink.kind.body.as_ref(), None))
    });
    check.each("source", &spec.source, |check, source| {
        let feed = Feed {
            rate: check.positive("rate", source.kind.rate),
            velocity: check.vector("velocity", source.kind.velocity),
        };
        let gate = gate(check, bodies, &gates, source, Some(&source.kind.body), Some(feed));
        let returns =
            |body| gates.iter().any(|sink: &Gate| sink.feed.is_none() && sink.bodies.binary_search(body).is_ok());
        let supplied = !check.clean() || gate.bodies.iter().any(|body| !bodies[*body].start.present || returns(body));
        check.require(
            "body",
            supplied,
            "has no copies to bring in; give its `fill` some `spare` ones, or add a [[sink]]",
        );
        gates.push(gate);
    });
    gates
}

fn gate<T>(
    check: &mut Checker,
    all: &Bodies,
    earlier: &[Gate],
    flow: &Flow<T>,
    body: Option<&String>,
    feed: Option<Feed>,
) -> Gate {
    check.name(&flow.name);
    check.require(
        "name",
        earlier.iter().all(|gate| gate.name != flow.name),
        "another source or sink has it; rename one",
    );
    let (loose, zone, open) =
        (|body: &usize| all.is_loose(*body), flow.region.into(), flow.open.unwrap_or([0.0, f64::MAX]));
    let bodies = body.map_or_else(|| (0..all.len()).filter(loose).collect(), |name| family(check, all, "body", name));
    check.require("body", bodies.iter().all(loose), "must be a free rigid body without joints");
    let radius = |&body: &usize| all[body].form.boundary.radius();
    check_zone(&zone, check, bodies.iter().filter(|_| feed.is_some()).map(radius).fold(0.0, f64::max));
    check.require("open", 0.0 <= open[0] && open[0] < open[1], "must be two times from zero on, the earlier first");
    Gate { name: flow.name.clone(), zone, bodies, open, feed }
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
