//! Joints, their limits and the couplings of those that mimic others.

use super::finite;
use super::ranges::{Range, has_coordinate};
use super::tree::{Tree, axis};
use flexcone_spec::{Coupling, Joint, Parts, Spring};
use urdf_rs::Joint as Stated;
use urdf_rs::JointType::{Continuous, Fixed, Floating, Planar, Prismatic, Revolute, Spherical};

pub(super) fn add(parts: &mut Parts, tree: &Tree, ranges: &[Range], notes: &mut Vec<String>) -> Result<(), String> {
    for node in &tree.nodes {
        let Some((index, parent)) = node.parent else { continue };
        let stated = &tree.joints[index];
        let kind = match stated.joint_type {
            Fixed | Floating => continue,
            Revolute | Continuous => "revolute",
            Prismatic => "prismatic",
            Planar => "planar",
            Spherical => "spherical",
        };
        let bodies = [tree.nodes[parent].head, node.head].map(|head| tree.body_name(head).into());
        let (name, at) = (stated.name.clone(), Some(node.frame.translation.into()));
        let mut joint = Joint { name, kind: kind.into(), bodies, at, ..Joint::default() };
        if ranges[index].limits == Some([0.0; 2]) {
            parts.joint.push(Joint { kind: "fixed".into(), ..joint });
            continue;
        }
        if stated.joint_type != Spherical {
            joint.axis = Some((node.frame * axis(stated)?).into());
        }
        // Exporters write zero for no limit.
        let stated_limit = |limit: f64| Some(limit).filter(|limit| limit.is_normal() && *limit > 0.0);
        (joint.limits, joint.effort) = (ranges[index].limits, stated_limit(stated.limit.effort));
        joint.limits_speed = stated_limit(stated.limit.velocity).is_some();
        parts.joint.push(resisted(joint, stated, notes)?);
    }
    for (follower, range) in tree.joints.iter().zip(ranges) {
        if let Some((index, multiplier)) = range.leader {
            let name = format!("{}_mimic", follower.name);
            let joints = [tree.joints[index].name.clone(), follower.name.clone()];
            parts.coupling.push(Coupling { name, joints, ratio: multiplier });
        }
    }
    Ok(())
}

fn resisted(joint: Joint, stated: &Stated, notes: &mut Vec<String>) -> Result<Joint, String> {
    let place = format!("joint `{}`", stated.name);
    let (damping, friction) = stated.dynamics.as_ref().map_or((0.0, 0.0), |given| (given.damping, given.friction));
    finite(&[damping, friction], &place, "dynamics")?;
    if damping < 0.0 || friction < 0.0 {
        return Err(format!("{place}: <dynamics> has a negative damping or friction; give zero or more"));
    } else if !has_coordinate(stated) {
        if damping + friction > 0.0 || stated.mimic.is_some() {
            notes.push(format!("{place} has no single coordinate, so its <dynamics> and <mimic> are left out"));
        }
        return Ok(joint);
    }
    let spring = (damping > 0.0).then(|| Spring { damping, ..Spring::default() });
    Ok(Joint { spring, friction: (friction > 0.0).then_some(friction), ..joint })
}
