//! Where each joint starts and how far it may go, given its limits and the joint that it mimics.

use super::finite;
use flexcone_spec::suggestion;
use std::collections::HashMap;
use urdf_rs::JointType::{Continuous, Fixed, Prismatic, Revolute};
use urdf_rs::{Joint as Stated, JointLimit};

const ENDLESS: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

pub(super) struct Range {
    /// Zero, unless its limits or its leader rule that out.
    pub start: f64,
    /// Counted from the start. A joint that cannot move has two zeros.
    pub limits: Option<[f64; 2]>,
    /// The joint that it follows, and the multiplier.
    pub leader: Option<(usize, f64)>,
}

pub(super) fn has_coordinate(joint: &Stated) -> bool {
    matches!(joint.joint_type, Revolute | Continuous | Prismatic)
}

/// Files mark a free joint by two zeros, or by limits in the wrong order.
fn limits(joint: &Stated) -> Option<[f64; 2]> {
    let JointLimit { lower, upper, .. } = joint.limit;
    (matches!(joint.joint_type, Revolute | Prismatic) && lower <= upper && [lower, upper] != [0.0; 2])
        .then_some([lower, upper])
}

pub(super) fn ranges(joints: &[Stated], notes: &mut Vec<String>) -> Result<Vec<Range>, String> {
    let leads = |(_, joint): &(usize, &Stated)| has_coordinate(joint) || joint.joint_type == Fixed;
    let places: HashMap<&str, usize> =
        joints.iter().enumerate().filter(leads).map(|(at, joint)| (&*joint.name, at)).collect();
    let mimic = |follower: &Stated| {
        let Some(mimic) = follower.mimic.as_ref().filter(|_| has_coordinate(follower)) else { return Ok(None) };
        let (place, name) = (format!("joint `{}`", follower.name), &mimic.joint);
        let (multiplier, offset) = (mimic.multiplier.unwrap_or(1.0), mimic.offset.unwrap_or(0.0));
        finite(&[multiplier, offset], &place, "mimic")?;
        let advice = || suggestion(name, joints.iter().filter(|joint| has_coordinate(joint)).map(|joint| &joint.name));
        let lacking = || format!("{place}: there is no turning or sliding joint `{name}` to mimic; {}", advice());
        places.get(name.as_str()).map(|&leader| Some((leader, multiplier, offset))).ok_or_else(lacking)
    };
    let mimics = joints.iter().map(mimic).collect::<Result<Vec<_>, String>>()?;
    let range = |(at, joint): (usize, &Stated)| {
        // Its position is `factor` times that of the `root` of its chain of leaders, plus `sum`.
        let (mut root, mut factor, mut sum) = (at, 1.0, 0.0);
        for _ in 0..=joints.len() {
            let Some((leader, multiplier, offset)) = mimics[root] else {
                let range = follow(joint, &joints[root], [factor, sum], notes)?;
                let leader = mimics[at].filter(|_| range.limits != Some([0.0; 2]));
                return Ok(Range { leader: leader.map(|(leader, multiplier, _)| (leader, multiplier)), ..range });
            };
            (root, factor, sum) = (leader, factor * multiplier, sum + factor * offset);
        }
        Err(format!("joint `{}`: its <mimic> leads round in a circle; let one joint lead", joint.name))
    };
    joints.iter().enumerate().map(range).collect()
}

/// A joint that mimics none is its own `root`.
fn follow(joint: &Stated, root: &Stated, [factor, sum]: [f64; 2], notes: &mut Vec<String>) -> Result<Range, String> {
    let (mut note, follows) =
        (|text: &str| notes.push(format!("joint `{}` {text}", joint.name)), !std::ptr::eq(joint, root));
    let [low, high] = if follows && root.joint_type == Fixed { [0.0; 2] } else { limits(root).unwrap_or(ENDLESS) };
    let start = sum + factor * 0.0_f64.clamp(low, high);
    finite(&[start], &format!("joint `{}`", joint.name), "limit")?;
    if start != 0.0 {
        let cause = if follows { "as its <mimic> asks" } else { "its nearest limit" };
        note(&format!("starts at {start}, {cause}; its coordinate counts from there"));
    }
    if low == high || factor == 0.0 {
        note(if follows { "mimics no motion, so it is fixed there" } else { "has equal limits, so it is fixed there" });
        return Ok(Range { start, limits: Some([0.0; 2]), leader: None });
    }
    let [a, b] = [low, high].map(|end| sum + factor * end);
    // How much of the leader's travel these limits allow.
    let allowed = |[lower, upper]: [f64; 2]| upper.min(a.max(b)) - lower.max(a.min(b));
    let limits = match limits(joint) {
        Some(own @ [lower, upper])
            if follows && (allowed(own) <= 0.0 || allowed(own) < 0.5 * allowed([-upper, -lower])) =>
        {
            note("has limits that contradict those of the joint that it mimics, so they are left out");
            None
        }
        Some([lower, upper]) => {
            if !(lower..=upper).contains(&start) {
                note("starts outside its limits, which are widened to that position");
            }
            Some([(lower - start).min(0.0), (upper - start).max(0.0)])
        }
        None if matches!(joint.joint_type, Revolute | Prismatic) => {
            note("has no range from `lower` to `upper`, so it has no limits");
            None
        }
        None => None,
    };
    Ok(Range { start, limits, leader: None })
}
