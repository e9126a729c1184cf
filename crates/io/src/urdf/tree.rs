//! The links as a tree: where each starts, and which of them fixed joints make one body of.

use super::{finite, frame};
use flexcone_spec::suggestion;
use flexcone_support::Vec3;
use nalgebra::{Isometry3, Translation3, UnitQuaternion};
use std::collections::{BTreeMap, BTreeSet};
use urdf_rs::{Joint, JointType, Link, Robot};

/// The link that stands for the ground.
pub(super) const WORLD: &str = "world";

pub(super) struct Tree<'a> {
    pub joints: &'a [Joint],
    /// The root first, and those nearer to it before the others.
    pub nodes: Vec<Node<'a>>,
}

pub(super) struct Node<'a> {
    pub link: &'a Link,
    /// At the start, in the root's frame.
    pub frame: Isometry3<f64>,
    /// Its joint, and the node that this joins it to.
    pub parent: Option<(usize, usize)>,
    /// The first node of its body.
    pub head: usize,
}

impl<'a> Tree<'a> {
    /// `starts` holds the position of each joint at time zero.
    pub fn new(robot: &'a Robot, starts: &[f64]) -> Result<Self, String> {
        let links = by_name(robot)?;
        let mut children: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let mut parents = BTreeMap::new();
        for (index, Joint { name, parent, child, .. }) in robot.joints.iter().enumerate() {
            if let Some(link) = [&parent.link, &child.link].into_iter().find(|link| !links.contains_key(&link[..])) {
                let advice = suggestion(link, links.keys().copied());
                return Err(format!("joint `{name}`: there is no link `{link}`; {advice}"));
            } else if child.link == WORLD {
                return Err(format!("joint `{name}`: `{WORLD}` cannot be a child; make it the parent"));
            } else if let Some(other) = parents.insert(&child.link, name) {
                let cause = format!("link `{}` is the child of both `{other}` and `{name}`", child.link);
                return Err(format!("{cause}; keep one, and close the loop with a joint in the deck"));
            }
            children.entry(&parent.link).or_default().push(index);
        }
        let roots: Vec<&Link> = robot.links.iter().filter(|link| !parents.contains_key(&link.name)).collect();
        let mut nodes = match roots[..] {
            [link] => vec![Node { link, frame: Isometry3::identity(), parent: None, head: 0 }],
            [first, second, ..] => {
                return Err(format!("links `{}` and `{}` both have no parent; join them", first.name, second.name));
            }
            [] => Vec::new(),
        };
        let mut next = 0;
        while let Some(&Node { link, frame: base, head, .. }) = nodes.get(next) {
            for &index in children.get(link.name.as_str()).into_iter().flatten() {
                let joint = &robot.joints[index];
                let frame =
                    base * frame(&joint.origin, &format!("joint `{}`", joint.name))? * motion(joint, starts[index])?;
                let head = if joint.joint_type == JointType::Fixed { head } else { nodes.len() };
                nodes.push(Node { link: links[joint.child.link.as_str()], frame, parent: Some((index, next)), head });
            }
            next += 1;
        }
        let reached: BTreeSet<&String> = nodes.iter().map(|node| &node.link.name).collect();
        match robot.links.iter().find(|link| !reached.contains(&link.name)) {
            Some(link) => Err(format!("link `{}` hangs from a loop of joints; open the loop", link.name)),
            None => Ok(Self { joints: &robot.joints, nodes }),
        }
    }

    /// The nodes of the body that starts at `head`.
    pub fn members(&self, head: usize) -> impl Iterator<Item = &Node<'a>> {
        self.nodes[head..].iter().filter(move |node| node.head == head)
    }

    /// That of its link nearest the root. The ground's own name is taken, so what is fixed to it has the next one.
    pub fn body_name(&self, head: usize) -> &str {
        let members = self.members(head).map(|node| node.link.name.as_str()).find(|&name| name != WORLD);
        members.unwrap_or(if self.nodes[head].link.collision.is_empty() { WORLD } else { "world_link" })
    }
}

fn by_name(robot: &Robot) -> Result<BTreeMap<&str, &Link>, String> {
    let (mut links, mut joints) = (BTreeMap::new(), BTreeSet::new());
    if let Some(link) = robot.links.iter().find(|link| links.insert(link.name.as_str(), *link).is_some()) {
        return Err(format!("two links are named `{}`; rename one", link.name));
    } else if let Some(joint) = robot.joints.iter().find(|joint| !joints.insert(&joint.name)) {
        return Err(format!("two joints are named `{}`; rename one", joint.name));
    }
    if links.is_empty() { Err("the robot has no <link>; add one".into()) } else { Ok(links) }
}

/// The unit axis of a joint, in its child's frame.
pub(super) fn axis(joint: &Joint) -> Result<Vec3, String> {
    let place = format!("joint `{}`", joint.name);
    finite(&*joint.axis.xyz, &place, "axis")?;
    Vec3::from(*joint.axis.xyz).try_normalize(0.0).ok_or_else(|| format!("{place}: <axis> is zero; give a direction"))
}

fn motion(joint: &Joint, position: f64) -> Result<Isometry3<f64>, String> {
    Ok(match joint.joint_type {
        _ if position == 0.0 => Isometry3::identity(),
        JointType::Prismatic => Translation3::from(axis(joint)? * position).into(),
        _ => Isometry3::from_parts(Translation3::identity(), UnitQuaternion::from_scaled_axis(axis(joint)? * position)),
    })
}
