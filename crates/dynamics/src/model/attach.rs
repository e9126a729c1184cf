//! Ties loads, supports and probes to the bodies of a model.

use super::conditions::{Action, Subject};
use super::faults::Checker;
use super::regions::Selection;
use super::{Gauge, Instance, Load, Model, Mount, Probe, Reading, Region, Support};
use crate::Function;
use crate::body::{Applied, Restraint, Site, Solid};
use crate::function::Signal;
use flexcone_fem::Patch;
use std::collections::BTreeMap;

const AXES: [char; 3] = ['x', 'y', 'z'];

fn find_body(check: &mut Checker, model: &Model, name: &str) -> Option<usize> {
    let found = model.body_index(name);
    if found.is_none() {
        check.unknown("body", "body", name, model.bodies.iter().map(|body| body.name.as_str()));
    }
    found
}

fn find_site(check: &mut Checker, body: &Instance, at: [f64; 3]) -> Option<Site> {
    let local = body.start.rotation.inverse() * (check.vector("at", at) - body.start.centre);
    let site = Site::new(&body.form, local);
    if site.is_none() && check.clean() {
        check.fault(
            "at",
            format!("lies outside the solid `{}`; give a point of it, in world axes at time zero", body.name),
        );
    }
    site
}

/// `remedy` is for a body that is rigid.
pub(super) fn find_region<'a>(
    check: &mut Checker,
    body: &'a Instance,
    region: &Region,
    remedy: &str,
) -> Option<(&'a Solid, Selection<'a>)> {
    let Some(solid) = &body.form.solid else {
        check.fault("body", format!("`{}` is rigid, and only solids have regions; {remedy}", body.name));
        return None;
    };
    let to_world = |node: &_| body.start.centre + body.start.rotation * node;
    region.select(check, (&solid.mesh, &body.catalogue.sets), to_world).map(|selection| (solid, selection))
}

/// The function must be finite at the time `first`. Later values are checked as they are needed.
pub(super) fn signal(check: &mut Checker, key: &str, function: &Function, first: f64) -> Option<Signal> {
    let compiled = function.compile(format!("`{}`", check.path_to(key)));
    let checked = compiled.and_then(|signal| match signal.at(first) {
        Ok(_) => Ok(signal),
        Err(_) => Err(format!("is not a finite number at t = {first}; check the function")),
    });
    checked.map_err(|message| check.fault(key, message)).ok()
}

pub(super) fn signals(check: &mut Checker, key: &str, functions: &[Function; 3], first: f64) -> Option<[Signal; 3]> {
    let [x, y, z] = [0, 1, 2].map(|axis| signal(&mut check.under(key), &axis.to_string(), &functions[axis], first));
    Some([x?, y?, z?])
}

/// The load's body, and what acts on it from the time `first`.
pub(super) fn load(check: &mut Checker, model: &Model, load: &Load, first: f64) -> Option<(usize, Applied)> {
    let index = find_body(check, model, &load.body)?;
    Some((index, applied(check, &model.bodies[index], load, first)?))
}

fn applied(check: &mut Checker, body: &Instance, load: &Load, first: f64) -> Option<Applied> {
    check.require("body", body.form.inertia.is_some(), "is fixed, so a load on it would do nothing");
    check.require("at", load.at.is_none() || load.region.is_none(), "keep only one of `at` and `region`");
    let region = match &load.region {
        Some(region) => Some(find_region(check, body, region, "use a force with `at`")?),
        None => None,
    };
    let faces = region.as_ref().map(|(solid, selection)| selection.faces(solid.boundary.faces()));
    let outer = faces.as_ref().is_none_or(|&(_, outer)| outer);
    let patch = faces.filter(|(faces, _)| !faces.is_empty()).map(|(faces, _)| Patch::new(faces));
    let has_faces = region.is_none() || patch.is_some() || matches!(load.action, Action::Force(_));
    check.require("region", has_faces, "holds no whole face of the surface; give a set of faces or a larger box");
    match &load.action {
        Action::Force(force) => {
            let spread = region.map(|(solid, Selection { nodes, .. })| {
                let evenly = || nodes.iter().map(|&node| (node, (nodes.len() as f64).recip())).collect();
                Site::mean(solid, patch.map_or_else(evenly, |patch| patch.shares(&solid.mesh.nodes)))
            });
            let site = spread.or_else(|| find_site(check, body, load.at?));
            Some(Applied::Force(signals(check, "force", force, first)?, site))
        }
        Action::Torque(torque) => {
            let whole = load.at.is_none() || body.form.solid.is_none();
            check.require("at", whole, "a point of a solid cannot carry a torque; remove `at`, or give a `region`");
            load.at.iter().for_each(|&at| _ = check.vector("at", at));
            Some(Applied::Torque(signals(check, "torque", torque, first)?, patch))
        }
        Action::Pressure(pressure) => {
            check.require("region", outer, "has faces inside the solid, where no pressure acts; use outer faces");
            Some(Applied::Pressure(signal(check, "pressure", pressure, first)?, patch?))
        }
    }
}

/// For each node of a body that has a support, the one that holds it along each axis.
type Holders = BTreeMap<usize, [Option<usize>; 3]>;

pub(super) fn add_supports(check: &mut Checker, model: &mut Model, supports: &[Support]) {
    let mut bodies: BTreeMap<usize, Holders> = BTreeMap::new();
    for (index, support) in supports.iter().enumerate() {
        let check = &mut check.under(index);
        check.name(&support.name);
        if supports[..index].iter().any(|other| other.name == support.name) {
            check.fault("name", format!("two supports are named `{}`; rename one", support.name));
        }
        if let Some(body) = find_body(check, model, &support.body) {
            hold(check, &model.bodies[body], supports, index, bodies.entry(body).or_default());
        }
        let displacement = signals(check, "displacement", &support.displacement, 0.0);
        model.supports.extend(displacement.map(|displacement| Mount { displacement }));
    }
    for (index, holders) in bodies {
        let body = &mut model.bodies[index];
        let axes = body.start.rotation.to_rotation_matrix().into_inner();
        body.restraint = body.form.solid.as_ref().map(|solid| Restraint::new(solid, &axes, holders));
    }
}

/// Where supports share a node and an axis, the first takes the reaction.
fn hold(check: &mut Checker, body: &Instance, supports: &[Support], index: usize, holders: &mut Holders) {
    let Support { axes, region, displacement, .. } = &supports[index];
    let held = AXES.map(|axis| axes.contains(axis));
    let spelt = !axes.is_empty() && axes.len() == held.iter().filter(|&&held| held).count();
    check.require("axes", spelt, "must be some of the letters x, y and z, each once, as in \"xz\"");
    let Some((_, selection)) = find_region(check, body, region, "hold it with `fixed = true`") else { return };
    for (axis, letter) in AXES.into_iter().enumerate() {
        if !held[axis] {
            let message = format!("moves along {letter}, which `axes` leaves free; add that axis or give 0");
            check.require("displacement", !spelt || displacement[axis].is_zero(), &message);
            continue;
        }
        let firsts = selection.nodes.iter().map(|&node| *holders.entry(node).or_default()[axis].get_or_insert(index));
        if let Some(other) =
            firsts.filter(|&first| !supports[first].displacement[axis].agrees(&displacement[axis])).min()
        {
            let cause =
                format!("shares nodes with `{}`, which moves them otherwise along {letter}", supports[other].name);
            check.fault("region", format!("{cause}; part the regions, or give both the same `displacement`"));
        }
    }
}

pub(super) fn add_probe(check: &mut Checker, model: &mut Model, supports: &[Support], probe: &Probe) {
    check.name(&probe.name);
    if model.probes.iter().any(|other| other.name == probe.name) {
        check.fault("name", format!("two probes are named `{}`; rename one", probe.name));
    }
    let reading = match &probe.subject {
        Subject::Body(name) => find_body(check, model, name).and_then(|index| {
            let body = &model.bodies[index];
            let at = probe.at.or(body.form.inertia.is_none().then_some(body.origin.into()));
            Some(Reading::Point(index, at.map_or(Some(Site::default()), |at| find_site(check, body, at))?))
        }),
        Subject::Joint(name) => {
            check.require("at", probe.at.is_none(), "a joint's reaction is about its own point; remove `at`");
            let found = model.joint_names().position(|joint| joint == name);
            if found.is_none() {
                check.unknown("joint", "joint", name, model.joint_names());
            }
            let carries = found.is_some_and(|joint| model.joints[joint].carries);
            check.require(
                "joint",
                !carries,
                "moves a fixed body, and so has no reaction; probe that body's contact force",
            );
            found.map(Reading::Joint)
        }
        Subject::Support(name) => {
            check.require("at", probe.at.is_none(), "a support's force has no point; remove `at`");
            let found = supports.iter().position(|support| support.name == *name);
            if found.is_none() {
                check.unknown("support", "support", name, supports.iter().map(|support| support.name.as_str()));
            }
            found.map(Reading::Reaction)
        }
    };
    model.probes.extend(reading.map(|reading| Gauge { name: probe.name.clone(), reading }));
}
