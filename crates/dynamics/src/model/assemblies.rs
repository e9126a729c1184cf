//! Builds each assembly once, and places its copies. They share their forms.

use super::faults::Checker;
use super::joints::Mechanism;
use super::{Assembly, AssemblyInstance, Instance, ModelBuilder, bodies};
use crate::Vec3;
use crate::body::BodyState;
use crate::joint::{Frame, Gear, Mount, Pin};
use nalgebra::{Unit, UnitQuaternion};
use std::collections::BTreeSet;

/// Checked before any memory is taken. A solid weighs as one part for each node.
const MOST_PARTS: f64 = 5e6;

impl ModelBuilder {
    /// `first` is the first time at which forces are needed.
    pub(super) fn place_instances(
        &self,
        check: &mut Checker,
        whole: &mut Mechanism,
        first: f64,
        warnings: &mut Vec<String>,
    ) {
        let mut build = |(name, assembly): &(String, Assembly)| {
            let mut table = check.under("assembly");
            let check = &mut table.under(name);
            check.require("rigid", !assembly.bodies.is_empty(), "the assembly has no bodies; add one");
            let fills = assembly.bodies.iter().any(|body| body.fill.is_some());
            check.require("rigid", !fills, "an assembly cannot have a `fill`; move that body out of it");
            let mut own =
                Mechanism { bodies: bodies::instances(check, &assembly.bodies, self, warnings), ..Default::default() };
            if check.clean() {
                own.connect(check, &assembly.joints, &assembly.couplings, first);
            }
            own
        };
        let built: Vec<Mechanism> = self.assemblies.iter().map(&mut build).collect();
        let (mut names, mut parts, sound) = (BTreeSet::new(), 0.0, check.clean());
        for (index, instance) in self.instances.iter().enumerate() {
            let mut table = check.under("instance");
            let check = &mut table.under(index);
            check.name(&instance.name);
            check.require(
                "name",
                !instance.name.contains(['[', ']']),
                "must not hold square brackets, which number copies",
            );
            let prefix = format!("{}.", instance.name);
            let fresh = names.insert(&instance.name) && self.bodies.iter().all(|body| !body.name.starts_with(&prefix));
            check.require("name", fresh, "another instance, or a body before its dot, has this name; rename one");
            let Some(at) = self.assemblies.iter().rposition(|(name, _)| *name == instance.assembly) else {
                check.unknown(
                    "assembly",
                    "assembly",
                    &instance.assembly,
                    self.assemblies.iter().map(|(name, _)| name.as_str()),
                );
                continue;
            };
            let weight = built[at].bodies.iter().map(|body| 1 + body.start.displacements.len()).sum::<usize>()
                + built[at].joints.len();
            parts += weight as f64 * instance.repeats.iter().map(|&(count, _)| count as f64).product::<f64>();
            check.require(
                "repeat",
                parts <= MOST_PARTS,
                &format!("makes {parts:e} bodies, nodes and joints, and instances may have {MOST_PARTS:e}; use fewer"),
            );
            let (rotation, origins) = places(check, instance);
            for (copy, origin) in origins.into_iter().enumerate().filter(|_| sound && check.clean()) {
                let name = if instance.repeats.is_empty() {
                    instance.name.clone()
                } else {
                    format!("{}[{copy}]", instance.name)
                };
                let group = self.assemblies[at].1.ignores_itself.then_some(whole.bodies.len());
                whole.add_copy(&built[at], [&name, &instance.name], (origin, rotation), group);
            }
        }
    }
}

/// The rotation and each copy's origin; none if anything is wrong.
fn places(check: &mut Checker, instance: &AssemblyInstance) -> (UnitQuaternion<f64>, Vec<Vec3>) {
    let mut origins = vec![check.vector("position", instance.position)];
    let rotation = instance.rotation.map_or_else(UnitQuaternion::identity, |(axis, degrees)| {
        let check = &mut check.under("rotation");
        let angle = check.number("degrees", degrees, true, "").to_radians();
        UnitQuaternion::from_axis_angle(&Unit::new_unchecked(check.direction("axis", axis)), angle)
    });
    for (index, &(count, offset)) in instance.repeats.iter().enumerate() {
        let mut list = check.under("repeat");
        let check = &mut list.under(index);
        check.require("count", count > 0, "must be at least 1");
        check.vector("offset", offset);
        check.require("offset", count < 2 || offset != [0.0; 3], "must not be zero, or the copies coincide");
    }
    for &(count, offset) in &instance.repeats {
        let count = if check.clean() { count } else { 0 };
        origins =
            (0..count).flat_map(|n| origins.iter().map(move |origin| origin + Vec3::from(offset) * n as f64)).collect();
    }
    (rotation, origins)
}

impl Mechanism {
    fn add_copy(
        &mut self,
        own: &Self,
        [name, family]: [&str; 2],
        (origin, rotation): (Vec3, UnitQuaternion<f64>),
        group: Option<usize>,
    ) {
        let (first_body, first_joint) = (self.bodies.len(), self.joints.len());
        let place = Frame { point: origin, axes: rotation.to_rotation_matrix().into_inner() };
        self.bodies.extend(own.bodies.iter().map(|body| Instance {
            family: format!("{family}.{}", body.family).into(),
            group,
            ..body.copy(
                format!("{name}.{}", body.name),
                origin + rotation * body.origin,
                BodyState {
                    centre: origin + rotation * body.start.centre,
                    rotation: rotation * body.start.rotation,
                    velocity: rotation * body.start.velocity,
                    spin: rotation * body.start.spin,
                    ..body.start.clone()
                },
            )
        }));
        let mount = |mount: &Mount| match mount.body {
            Some(body) => Mount { body: Some(first_body + body), ..mount.clone() },
            None => Mount { rest: place.carry(&mount.rest), ..mount.clone() },
        };
        self.joints.extend(own.joints.iter().map(|pin| Pin {
            name: format!("{name}.{}", pin.name),
            family: format!("{family}.{}", pin.name),
            mounts: pin.mounts.each_ref().map(mount),
            ..pin.clone()
        }));
        let gear = |gear: &Gear| Gear {
            name: format!("{name}.{}", gear.name),
            joints: gear.joints.map(|joint| first_joint + joint),
            ..*gear
        };
        self.couplings.extend(own.couplings.iter().map(gear));
    }
}
