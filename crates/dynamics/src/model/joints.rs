//! Checks joints, couplings and drives, and ties them to bodies.

use super::attach::{find_region, signal, signals};
use super::faults::Checker;
use super::{Coupling, Drive, Instance, Joint};
use crate::joint::{Control, Design, Frame, Gear, Kind, Mount, Patch, Pin, Six, Trajectory};
use crate::{Mat3, Vec3};
use std::collections::BTreeMap;
use std::sync::Arc;

const WORLD: &str = "world";

/// Bodies with the joints and couplings among them: a whole model's, or an assembly's.
#[derive(Default)]
pub(super) struct Mechanism {
    pub bodies: Vec<Instance>,
    pub joints: Vec<Pin>,
    pub couplings: Vec<Gear>,
}

impl Mechanism {
    /// `first` is the first time at which forces are needed.
    pub fn connect(&mut self, check: &mut Checker, joints: &[Joint], couplings: &[Coupling], first: f64) {
        let indices: BTreeMap<String, usize> =
            self.bodies.iter().enumerate().map(|(at, body)| (body.name.clone(), at)).collect();
        let mut names: BTreeMap<String, usize> =
            self.joints.iter().enumerate().map(|(at, pin)| (pin.name.clone(), at)).collect();
        for (index, joint) in joints.iter().enumerate() {
            let mut table = check.under("joint");
            let check = &mut table.under(index);
            check.name(&joint.name);
            if names.insert(joint.name.clone(), self.joints.len()).is_some() {
                check.fault("name", format!("two joints are named `{}`; rename one", joint.name));
            }
            let pin = self.pin(check, &indices, joint, first);
            self.joints.extend(pin);
        }
        for (index, coupling) in couplings.iter().enumerate() {
            if check.clean() {
                let gear = self.gear(&mut check.under("coupling").under(index), &names, coupling);
                self.couplings.extend(gear);
            }
        }
    }

    fn gear(&self, check: &mut Checker, names: &BTreeMap<String, usize>, coupling: &Coupling) -> Option<Gear> {
        check.name(&coupling.name);
        check.number("ratio", coupling.ratio, coupling.ratio != 0.0, "other than zero");
        check.require("joints", coupling.joints[0] != coupling.joints[1], "must be two different joints");
        let [leader, follower] = coupling.joints.each_ref().map(|name| {
            let found = names.get(name).copied();
            match found {
                None => check.unknown("joints", "joint", name, names.keys().map(String::as_str)),
                Some(joint) => require_coordinate(check, "joints", name, self.joints[joint].design.kind),
            }
            found
        });
        Some(Gear { name: coupling.name.clone(), joints: [leader?, follower?], ratio: coupling.ratio })
    }

    fn pin(
        &mut self,
        check: &mut Checker,
        indices: &BTreeMap<String, usize>,
        joint: &Joint,
        first: f64,
    ) -> Option<Pin> {
        let kind = check.choice("type", Some(&joint.kind), &Kind::NAMED);
        let bodies = joint.bodies.each_ref().map(|name| {
            if !indices.contains_key(name) && name != WORLD {
                check.unknown("bodies", "body", name, [WORLD].into_iter().chain(indices.keys().map(String::as_str)));
            }
            indices.get(name).copied()
        });
        if check.clean() {
            check_keys(check, joint, kind);
        }
        let frames = frames(check, joint, kind).filter(|_| check.clean())?;
        let free = bodies.map(|body| body.is_some_and(|body| self.bodies[body].form.inertia.is_some()));
        let carries = kind == Kind::Trajectory && bodies[0].is_none() && bodies[1].is_some() && !free[1];
        let solid = bodies.map(|body| body.is_some_and(|body| self.bodies[body].form.solid.is_some()));
        let remedy = "join a free body, or move a fixed one by a trajectory from \"world\"";
        check.require("bodies", free.contains(&true) || carries, &format!("neither can move; {remedy}"));
        check.require("bodies", bodies[0] != bodies[1] || joint.regions[1].is_some(), "must be two different bodies");
        check.require(
            "region",
            solid.contains(&true) || joint.regions[0].is_none(),
            "neither body is a solid; remove this",
        );
        check.require(
            "second_region",
            solid[1] || joint.regions[1].is_none(),
            "the second body is no solid; remove this",
        );
        if let Some(body) = bodies[1].filter(|_| carries) {
            let already = std::mem::replace(&mut self.bodies[body].carried, true);
            check.require("bodies", !already, "another trajectory already moves this body; keep one");
            check.require("compliance", joint.compliance.is_none(), "a fixed body does not give way; remove this");
        }
        let [one, other] = [0, 1].map(|side| self.mount(check, joint, side, bodies[side], frames[side]));
        let (mounts, span) = ([one?, other?], (frames[1].point - frames[0].point).norm());
        let size = |mount: &Mount| {
            let inertia = self.bodies[mount.body?].form.inertia.as_ref()?;
            Some((inertia.tensor.trace() / inertia.mass).sqrt().max(mount.rest.point.norm()))
        };
        let length = mounts.iter().filter_map(size).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
        let design = Arc::new(design(check, joint, kind, [span, length])?);
        let drive = joint.drive.as_ref().and_then(|drive| control(&mut check.under("drive"), drive, first, (0.0, 0.0)));
        Some(Pin { name: joint.name.clone(), family: joint.name.clone(), design, mounts, drive, carries })
    }

    fn mount(
        &self,
        check: &mut Checker,
        joint: &Joint,
        side: usize,
        index: Option<usize>,
        frame: Frame,
    ) -> Option<Mount> {
        let Some(body) = index.map(|index| &self.bodies[index]) else {
            return Some(Mount { body: None, rest: frame, patch: None });
        };
        let inward = body.start.rotation.to_rotation_matrix().into_inner().transpose();
        let rest = Frame { point: inward * (frame.point - body.start.centre), axes: inward * frame.axes };
        if body.form.solid.is_none() {
            return Some(Mount { body: index, rest, patch: None });
        }
        let Some(region) = joint.regions[..=side].iter().flatten().last() else {
            check.fault(
                "region",
                format!("is missing; `{}` is a solid, so give the part of it that the joint holds", body.name),
            );
            return None;
        };
        let (solid, selection) = find_region(check, body, region, "")?;
        // By area if the region is a part of the surface. One that reaches inside is a volume, whose nodes count alike.
        let (points, count) = (&solid.mesh.nodes, selection.nodes.len());
        let faces = flexcone_fem::Patch::new(selection.faces(solid.boundary.faces()).0);
        let patch = if faces.shares(points).len() == count {
            Patch::new(&faces.shares(points), &faces.moments(points), points)
        } else {
            let shares: Vec<_> = selection.nodes.iter().map(|&node| (node, (count as f64).recip())).collect();
            Patch::new(&shares, &shares.iter().map(|&(node, share)| points[node] * share).collect::<Vec<_>>(), points)
        };
        check.require(
            "region",
            patch.is_some(),
            &format!("its nodes of `{}` lie on one line; give a larger one", body.name),
        );
        Some(Mount { body: index, rest, patch: Some(Arc::new(patch?)) })
    }
}

pub(super) fn require_coordinate(check: &mut Checker, key: &str, name: &str, kind: Kind) {
    let remedy = "use a revolute, prismatic, spring or torsion joint";
    check.require(key, kind.coordinate().is_some(), &format!("`{name}` has no single coordinate to act on; {remedy}"));
}

fn check_keys(check: &mut Checker, joint: &Joint, kind: Kind) {
    let on_coordinate = [
        ("limits", joint.limits.is_some()),
        ("friction", joint.friction.is_some()),
        ("spring", joint.spring.is_some()),
        ("drive", joint.drive.is_some()),
    ];
    on_coordinate
        .iter()
        .filter(|(_, given)| *given)
        .for_each(|(key, _)| require_coordinate(check, key, &joint.name, kind));
    let differs_across = joint.compliance.is_some_and(|(parts, _)| parts.iter().any(|[along, across]| along != across));
    let needs_axis = joint.arms.is_none() && (kind.has_axis() || (!kind.spans() && differs_across));
    // Each key, whether it is given, whether it may be, and whether it must be.
    for (key, given, allowed, needed) in [
        ("at", joint.at.is_some(), true, kind != Kind::Torsion),
        ("second_at", joint.second_at.is_some(), kind.spans(), kind.spans()),
        ("axis", joint.axis.is_some(), kind != Kind::Trajectory && joint.arms.is_none(), needs_axis),
        ("arms", joint.arms.is_some(), kind == Kind::Universal, false),
        ("compliance", joint.compliance.is_some(), kind.held() != Six::zeros(), kind == Kind::Bushing),
        ("displacement", joint.displacement.is_some(), kind == Kind::Trajectory, false),
        ("rotation", joint.rotation.is_some(), kind == Kind::Trajectory, false),
    ] {
        check.require(key, allowed || !given, &format!("means nothing to this {} joint; remove it", joint.kind));
        check.require(key, given || !needed, &format!("is missing; this {} joint needs it", joint.kind));
    }
}

/// The joint's frame on each body at time zero. The first axis is the joint's own.
fn frames(check: &mut Checker, joint: &Joint, kind: Kind) -> Option<[Frame; 2]> {
    let point = check.vector("at", joint.at.unwrap_or_default());
    let second = joint.second_at.map_or(point, |at| check.vector("second_at", at));
    check.require(
        "second_at",
        kind != Kind::Distance || joint.second_at != joint.at,
        "must differ from `at`; for one point, use a spherical joint",
    );
    let axes = match (joint.arms, joint.axis) {
        (Some(arms), _) => {
            let [y, z] = arms.map(|arm| check.direction("arms", arm));
            check.require("arms", !check.clean() || y.dot(&z).abs() < 1e-3, "must be at right angles to each other");
            let x = y.cross(&z).normalize();
            Mat3::from_columns(&[x, y, x.cross(&y)])
        }
        (None, Some(axis)) => {
            let x = check.direction("axis", axis);
            let y = Some(x).filter(|_| check.clean()).map(|x| Vec3::ith(x.iamin(), 1.0).cross(&x).normalize())?;
            Mat3::from_columns(&[x, y, x.cross(&y)])
        }
        (None, None) => Mat3::identity(),
    };
    Some([Frame { point, axes }, Frame { point: second, axes }])
}

fn design(check: &mut Checker, joint: &Joint, kind: Kind, [span, length]: [f64; 2]) -> Option<Design> {
    let limits @ [low, high] = joint.limits.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
    check.require(
        "limits",
        low <= 0.0 && 0.0 <= high && low < high,
        "must be a range around zero, where the coordinate starts",
    );
    let [stiffness, damping, rest] = joint.spring.unwrap_or_default();
    let spring = &mut check.under("spring");
    let spring = [
        spring.not_negative("stiffness", stiffness),
        spring.not_negative("damping", damping),
        spring.number("rest", rest, true, ""),
    ];
    let ([linear, angular], relaxation) = joint.compliance.unwrap_or_default();
    let soft = &mut check.under("compliance");
    let ([a, b], [c, d]) =
        (linear.map(|own| soft.not_negative("linear", own)), angular.map(|own| soft.not_negative("angular", own)));
    let (compliance, relaxation) =
        (Six::new(a, b, b, c, d, d).component_mul(&kind.held()), soft.not_negative("damping", relaxation));
    let mut motion = |key, given: &Option<_>| signals(check, key, &given.clone().unwrap_or_default(), 0.0);
    let trajectory = Trajectory {
        displacement: motion("displacement", &joint.displacement)?,
        rotation: motion("rotation", &joint.rotation)?,
    };
    let (friction, trajectory) = (
        check.not_negative("friction", joint.friction.unwrap_or(0.0)),
        (kind == Kind::Trajectory).then_some(trajectory),
    );
    Some(Design { kind, span, length, limits, friction, spring, compliance, relaxation, trajectory })
}

/// `first` is the first time at which forces are needed, and `since` the time and coordinate at which it takes over.
pub(super) fn control(check: &mut Checker, drive: &Drive, first: f64, since: (f64, f64)) -> Option<Control> {
    let (key, time) = match drive.command {
        super::Command::Position => ("position", since.0),
        super::Command::Velocity => ("velocity", first),
        super::Command::Force => ("force", first),
    };
    let max_force = drive.max_force.map(|cap| check.positive("max_force", cap));
    Some(Control {
        command: drive.command,
        signal: Arc::new(signal(check, key, &drive.function, time)?),
        max_force,
        since,
    })
}
