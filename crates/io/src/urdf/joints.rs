//! Joints, their limits and the couplings of those that mimic others.

use super::finite;
use super::tree::{Tree, axis};
use flexcone_spec::{Coupling, Joint, Parts, Spring, suggestion};
use urdf_rs::JointType::{Continuous, Fixed, Floating, Planar, Prismatic, Revolute, Spherical};
use urdf_rs::{Joint as Stated, JointLimit};

fn has_coordinate(joint: &Stated) -> bool {
    matches!(joint.joint_type, Revolute | Continuous | Prismatic)
}

/// Files mark a free joint by two zeros, or by limits in the wrong order.
fn limits(joint: &Stated) -> Option<[f64; 2]> {
    let JointLimit { lower, upper, .. } = joint.limit;
    (matches!(joint.joint_type, Revolute | Prismatic) && lower <= upper && [lower, upper] != [0.0; 2])
        .then_some([lower, upper])
}

/// The joint that one mimics, the multiplier and the offset.
fn leader(joints: &[Stated], follower: &Stated) -> Result<Option<(usize, f64, f64)>, String> {
    let Some(mimic) = follower.mimic.as_ref().filter(|_| has_coordinate(follower)) else { return Ok(None) };
    let (place, name) = (format!("joint `{}`", follower.name), &mimic.joint);
    let (multiplier, offset) = (mimic.multiplier.unwrap_or(1.0), mimic.offset.unwrap_or(0.0));
    finite(&[multiplier, offset], &place, "mimic")?;
    match joints.iter().position(|joint| joint.name == *name && has_coordinate(joint)) {
        Some(index) => Ok(Some((index, multiplier, offset))),
        None => {
            let known = joints.iter().filter(|joint| has_coordinate(joint)).map(|joint| joint.name.as_str());
            Err(format!("{place}: there is no turning or sliding joint `{name}` to mimic; {}", suggestion(name, known)))
        }
    }
}

/// Each joint's position at time zero: zero, unless its limits or the joint that it mimics rule that out.
pub(super) fn starts(joints: &[Stated], notes: &mut Vec<String>) -> Result<Vec<f64>, String> {
    let mut start = |joint: &Stated| {
        let (mut last, mut factor, mut sum) = (joint, 1.0, 0.0);
        for _ in 0..=joints.len() {
            let Some((index, multiplier, offset)) = leader(joints, last)? else {
                let start = sum + factor * limits(last).map_or(0.0, |[low, high]| 0.0_f64.clamp(low, high));
                finite(&[start], &format!("joint `{}`", joint.name), "limit")?;
                if start != 0.0 {
                    let cause = if std::ptr::eq(last, joint) { "its nearest limit" } else { "as its <mimic> asks" };
                    let name = &joint.name;
                    notes.push(format!("joint `{name}` starts at {start}, {cause}; its coordinate counts from there"));
                }
                return Ok(start);
            };
            (last, factor, sum) = (&joints[index], factor * multiplier, sum + factor * offset);
        }
        Err(format!("joint `{}`: its <mimic> leads round in a circle; let one joint lead", joint.name))
    };
    joints.iter().map(&mut start).collect()
}

pub(super) fn add(parts: &mut Parts, tree: &Tree, starts: &[f64], notes: &mut Vec<String>) -> Result<(), String> {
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
        let locked = limits(stated).is_some_and(|[low, high]| low == high);
        let bodies = [tree.nodes[parent].head, node.head].map(|head| tree.body_name(head).into());
        let (name, at) = (stated.name.clone(), Some(node.frame.translation.into()));
        let mut joint = Joint { name, kind: kind.into(), bodies, at, ..Joint::default() };
        if locked {
            notes.push(format!("joint `{}` has equal limits, so it is fixed there", stated.name));
            parts.joint.push(Joint { kind: "fixed".into(), ..joint });
            continue;
        }
        if stated.joint_type != Spherical {
            joint.axis = Some((node.frame * axis(stated)?).into());
        }
        parts.joint.push(resisted(limited(joint, stated, starts[index], notes), stated, notes)?);
    }
    for follower in tree.joints {
        if let Some((index, multiplier, _)) = leader(tree.joints, follower)? {
            let name = format!("{}_mimic", follower.name);
            let joints = [tree.joints[index].name.clone(), follower.name.clone()];
            parts.coupling.push(Coupling { name, joints, ratio: multiplier });
        }
    }
    Ok(())
}

fn limited(joint: Joint, stated: &Stated, start: f64, notes: &mut Vec<String>) -> Joint {
    let name = &stated.name;
    let Some([low, high]) = limits(stated).map(|limits| limits.map(|limit| limit - start)) else {
        if matches!(stated.joint_type, Revolute | Prismatic) {
            notes.push(format!("joint `{name}` has no range from `lower` to `upper`, so it has no limits"));
        }
        return joint;
    };
    if low > 0.0 || high < 0.0 {
        notes.push(format!("joint `{name}` starts outside its limits, which are widened to that position"));
    }
    Joint { limits: Some([low.min(0.0), high.max(0.0)]), ..joint }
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
