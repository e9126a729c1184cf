//! Checks joints, couplings and drives, and finds their bodies.

use super::conditions::find_region;
use super::functions::Functions;
use super::grips::Grip;
use super::joint_laws::{compliances, curve, law};
use super::windows;
use crate::body::Body;
use crate::joint::{Coupling, Frame, Joint, Marker, Patch};
use crate::model::Index;
use crate::signal::Window;
use crate::{Mat3, Vec3};
use flexcone_spec::{self as spec, Checker, JointType};
use std::collections::BTreeMap;
use std::sync::Arc;

const WORLD: &str = "world";

/// Bodies with the joints and couplings among them: a whole model's, or an assembly's.
#[derive(Default)]
pub(super) struct Parts {
    pub bodies: Vec<Body>,
    pub joints: Vec<Joint>,
    /// One for each joint.
    pub windows: Vec<Window>,
    pub couplings: Vec<Coupling>,
}

/// A joint this many radii from both of its bodies is most likely in other units than they are.
const FAR: f64 = 100.0;

/// Warns of the first such joint.
pub(super) fn far_joint(bodies: &[Body], joints: &[Joint]) -> Option<String> {
    let radii = |marker: &Marker| {
        let radius = bodies[marker.body?].def.boundary.bounds()?.farthest(&Vec3::zeros());
        Some(marker.rest.point.norm() / radius).filter(|radii| *radii > FAR)
    };
    joints.iter().find_map(|joint| {
        let (name, radii) = (&joint.name, radii(&joint.markers[0])?.min(radii(&joint.markers[1])?));
        Some(format!(
            "the joint `{name}` is {radii:.0} times its bodies' radii away from them; check the unit of its `at`"
        ))
    })
}

impl Parts {
    pub fn joint_index(&self) -> Index {
        Index::new(self.joints.iter().map(|joint| [&*joint.name, &*joint.family]))
    }

    pub fn connect(&mut self, check: &mut Checker, parts: &spec::Parts, functions: Functions) {
        if parts.joint.is_empty() && parts.coupling.is_empty() {
            return;
        }
        let indices: BTreeMap<String, usize> =
            self.bodies.iter().enumerate().map(|(at, body)| (body.name.clone(), at)).collect();
        let mut names: BTreeMap<String, usize> =
            self.joints.iter().enumerate().map(|(at, def)| (def.name.clone(), at)).collect();
        check.each("joint", &parts.joint, |check, joint| {
            check.new_name(&joint.name, names.insert(joint.name.clone(), self.joints.len()).is_none(), "joints");
            let window = windows::in_steps(check, joint.active, functions.stages);
            let def = self.def(check, &indices, joint, functions.from(window.from));
            self.windows.extend(def.as_ref().map(|_| window));
            self.joints.extend(def);
        });
        for (index, coupling) in parts.coupling.iter().enumerate() {
            if check.clean() {
                let coupling = self.coupling(&mut check.under("coupling").under(index), &names, coupling);
                self.couplings.extend(coupling);
            }
        }
    }

    fn coupling(
        &self,
        check: &mut Checker,
        names: &BTreeMap<String, usize>,
        coupling: &spec::Coupling,
    ) -> Option<Coupling> {
        check.name(&coupling.name);
        check.number("ratio", coupling.ratio, coupling.ratio != 0.0, "other than zero");
        check.require("joints", coupling.joints[0] != coupling.joints[1], "must be two different joints");
        let [leader, follower] = coupling.joints.each_ref().map(|name| {
            let found = names.get(name).copied();
            match found {
                None => check.unknown("joints", "joint", name, names.keys()),
                Some(joint) => require_coordinate(check, "joints", name, self.joints[joint].law.kind),
            }
            let lasts = found.is_none_or(|joint| self.windows[joint] == Window::ALWAYS);
            check.require("joints", lasts, &format!("`{name}` acts only for a time; remove its `active`"));
            found
        });
        Some(Coupling { name: coupling.name.clone(), joints: [leader?, follower?], ratio: coupling.ratio })
    }

    fn def(
        &mut self,
        check: &mut Checker,
        indices: &BTreeMap<String, usize>,
        joint: &spec::Joint,
        functions: Functions,
    ) -> Option<Joint> {
        let kind = check.choice("type", Some(&joint.kind), &JointType::NAMED);
        let bodies = joint.bodies.each_ref().map(|name| {
            if !indices.contains_key(name) && name != WORLD {
                check.unknown("bodies", "body", name, [WORLD].into_iter().chain(indices.keys().map(String::as_str)));
            }
            indices.get(name).copied()
        });
        if check.clean() {
            check_keys(check, joint, kind);
        }
        let mut frames = frames(check, joint, kind).filter(|_| check.clean())?;
        let curve = match &joint.points {
            Some(points) => Some(curve(check, points, &mut frames)?),
            None => None,
        };
        let free = bodies.map(|body| body.is_some_and(|body| self.bodies[body].def.inertia.is_some()));
        let is_kinematic = kind == JointType::Trajectory && bodies[0].is_none() && bodies[1].is_some() && !free[1];
        let solid = bodies.map(|body| body.is_some_and(|body| self.bodies[body].def.solid.is_some()));
        let remedy = "join a free body, or move a fixed one by a trajectory from \"world\"";
        check.require("bodies", free.contains(&true) || is_kinematic, &format!("neither can move; {remedy}"));
        let (first, second) = (joint.region.is_some(), joint.second_region.is_some());
        check.require("bodies", bodies[0] != bodies[1] || second, "must be two different bodies");
        check.require("region", solid.contains(&true) || !first, "neither body is a solid; remove this");
        check.require("second_region", solid[1] || !second, "the second body is no solid; remove this");
        if let Some(body) = bodies[1].filter(|_| is_kinematic) {
            let already = std::mem::replace(&mut self.bodies[body].kinematic, true);
            check.require("bodies", !already, "another trajectory already moves this body; keep one");
            check.require("compliance", joint.compliance.is_none(), "a fixed body does not give way; remove this");
        }
        let [one, other] = [0, 1].map(|side| self.marker(check, joint, side, bodies[side], frames[side]));
        let (markers, span) = ([one?, other?], (frames[1].point - frames[0].point).norm());
        let size = |marker: &Marker| {
            let inertia = self.bodies[marker.body?].def.inertia.as_ref()?;
            Some((inertia.tensor.trace() / inertia.mass).sqrt().max(marker.rest.point.norm()))
        };
        let length = markers.iter().filter_map(size).fold(f64::MIN_POSITIVE.sqrt(), f64::max);
        let law = Arc::new(law(check, joint, kind, [span, length], curve, functions)?);
        let drive = joint.drive.as_ref().and_then(|drive| functions.drive(&mut check.under("drive"), drive));
        let initial = joint.initial.unwrap_or_default();
        Some(Joint { name: joint.name.clone(), family: joint.name.clone(), law, markers, drive, initial, is_kinematic })
    }

    fn marker(
        &self,
        check: &mut Checker,
        joint: &spec::Joint,
        side: usize,
        index: Option<usize>,
        frame: Frame,
    ) -> Option<Marker> {
        let Some(body) = index.map(|index| &self.bodies[index]) else {
            return Some(Marker { body: None, rest: frame, patch: None });
        };
        let inward = body.start.rotation.to_rotation_matrix().into_inner().transpose();
        let rest = Frame { point: inward * (frame.point - body.start.centre), axes: inward * frame.axes };
        if body.def.solid.is_none() {
            return Some(Marker { body: index, rest, patch: None });
        }
        let region = joint.second_region.as_ref().filter(|_| side == 1).or(joint.region.as_ref());
        if body.def.structure().is_some() {
            // Beside a solid, which needs it, `region` is the solid's.
            let is_solid = |other: &Body| other.name == joint.bodies[1 - side] && other.def.kind() == "solid";
            let region = region.filter(|_| joint.second_region.is_some() || !self.bodies.iter().any(is_solid));
            let key = if side == 1 && joint.second_at.is_some() { "second_at" } else { "at" };
            let patch = Grip::new(check, body, region, (key, &rest.point), true)?.patch(body)?;
            return Some(Marker { body: index, rest, patch: Some(Arc::new(patch)) });
        }
        let Some(region) = region else {
            let remedy = "give the part of it that the joint holds";
            check.fault("region", format!("is missing; `{}` is a solid, so {remedy}", body.name));
            return None;
        };
        let (solid, selection) = find_region(check, body, region, "")?;
        // By area if the region is a part of the surface. One that reaches inside is a volume, whose nodes count alike.
        let (points, count) = (&solid.mesh.nodes, selection.nodes.len());
        let faces = flexcone_element::Patch::new(selection.faces(solid.boundary.faces()).0);
        let patch = if faces.shares(points).len() == count {
            Patch::new(&faces.shares(points), &faces.moments(points), points)
        } else {
            let shares: Vec<_> = selection.nodes.iter().map(|&node| (node, (count as f64).recip())).collect();
            Patch::new(&shares, &shares.iter().map(|&(node, share)| points[node] * share).collect::<Vec<_>>(), points)
        };
        let remedy = format!("its nodes of `{}` lie on one line; give a larger one", body.name);
        check.require("region", patch.is_some(), &remedy);
        Some(Marker { body: index, rest, patch: Some(Arc::new(patch?)) })
    }
}

pub(super) fn require_coordinate(check: &mut Checker, key: &str, name: &str, kind: JointType) {
    let remedy = "use a revolute, prismatic, screw, point-on-curve, spring or torsion joint";
    check.require(key, kind.coordinate().is_some(), &format!("`{name}` has no single coordinate to act on; {remedy}"));
}

fn check_keys(check: &mut Checker, joint: &spec::Joint, kind: JointType) {
    let given = [
        joint.limits.is_some(),
        joint.friction.is_some(),
        joint.spring.is_some(),
        joint.drive.is_some(),
        joint.initial.is_some(),
    ];
    let keys = ["limits", "friction", "spring", "drive", "initial"].into_iter().zip(given).filter(|(_, given)| *given);
    keys.for_each(|(key, _)| require_coordinate(check, key, &joint.name, kind));
    let differs_across = compliances(joint).iter().any(|[along, across]| along != across);
    let (is_screw, is_curve) = (kind == JointType::Screw, kind == JointType::PointOnCurve);
    let needs_axis = joint.arms.is_none() && (kind.has_axis() || (!kind.spans() && !is_curve && differs_across));
    let rubs = is_screw || is_curve || matches!(kind, JointType::Revolute | JointType::Prismatic);
    // Each key, whether it is given, whether it may be, and whether it must be.
    for (key, given, allowed, needed) in [
        ("at", joint.at.is_some(), true, kind != JointType::Torsion),
        ("second_at", joint.second_at.is_some(), kind.spans(), kind.spans()),
        ("axis", joint.axis.is_some(), kind != JointType::Trajectory && !is_curve && joint.arms.is_none(), needs_axis),
        ("lead", joint.lead.is_some(), is_screw, is_screw),
        ("points", joint.points.is_some(), is_curve, is_curve),
        ("bearing", joint.bearing.is_some(), rubs, false),
        ("arms", joint.arms.is_some(), kind == JointType::Universal, false),
        ("compliance", joint.compliance.is_some(), kind.held() != [0.0; 6], kind == JointType::Bushing),
        ("active", joint.active.is_some(), kind != JointType::Trajectory, false),
        ("displacement", joint.displacement.is_some(), kind == JointType::Trajectory, false),
        ("rotation", joint.rotation.is_some(), kind == JointType::Trajectory, false),
    ] {
        check.require(key, allowed || !given, &format!("means nothing to this {} joint; remove it", joint.kind));
        check.require(key, given || !needed, &format!("is missing; this {} joint needs it", joint.kind));
    }
}

/// The joint's frame on each body at time zero. The first axis is the joint's own.
fn frames(check: &mut Checker, joint: &spec::Joint, kind: JointType) -> Option<[Frame; 2]> {
    let point = check.vector("at", joint.at.unwrap_or_default());
    let second = joint.second_at.map_or(point, |at| check.vector("second_at", at));
    let remedy = "must differ from `at`; for one point, use a spherical joint";
    check.require("second_at", kind != JointType::Distance || joint.second_at != joint.at, remedy);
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
