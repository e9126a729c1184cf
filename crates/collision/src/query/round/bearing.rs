//! The point of its rim on which a standing cylinder bears, when its load comes near the edge of its cap.
//!
//! Its feet span a polygon, and the true support is the disc. The rim's point that lies beyond the centre of pressure
//! adds just what that load needs of the rest.

use super::FEET;
use crate::{Anchor, Collider, Contact, Part, Vec3};
use std::f64::consts::PI;

/// Its number among the parts of a cylinder, which follows those of all feet.
const BEARING: usize = 64;
/// The share of the radius within which the centre of pressure has reached an edge of the polygon, or the rim.
const NEAR: f64 = 1e-6;

/// Takes a pair's contacts with their normal forces. `None` unless a cap stands on several feet and is about to tip
/// between them.
pub fn bearing(pair: [&Collider; 2], loaded: &[(Contact, f64)]) -> Option<Contact> {
    let (most, _) = loaded.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let is_foot = |contact: &Contact, side: usize| {
        matches!(contact.parts[side], Part::Vertex(_))
            && !contact.anchors[side].rolls
            && contact.anchors[side].piece == most.anchors[side].piece
            && contact.normal.dot(&most.normal) > 1.0 - NEAR
    };
    let (side, round) = (0..2).find_map(|side| match &pair[side].pieces()[most.anchors[side].piece] {
        Collider::Round(round) if round.has_rims() && is_foot(most, side) => Some((side, round)),
        _ => None,
    })?;
    let feet = loaded.iter().filter(|(contact, _)| is_foot(contact, side));
    let place = |contact: &Contact| Vec3::from(contact.anchors[side].weights);
    let centre =
        feet.clone().map(|(foot, force)| place(foot) * *force).sum::<Vec3>() / feet.map(|foot| foot.1).sum::<f64>();
    let reach = centre.xy().norm() / round.radius;
    if !((PI / FEET as f64).cos() - NEAR..1.0 - NEAR).contains(&reach) {
        return None;
    }
    let rim = Vec3::new(centre.x / reach, centre.y / reach, place(most).z);
    let (shift, mut contact) = (round.axes * (rim - place(most)), most.clone());
    contact.anchors[side].weights = rim.into();
    contact.anchors[1 - side] = shifted(pair[1 - side], &most.anchors[1 - side], &shift)?;
    (contact.parts[side], contact.parts[1 - side]) = (Part::Vertex(BEARING), Part::Whole);
    Some(Contact { point: most.point + shift, gap: Collider::gap(pair, &contact), ..contact })
}

/// The anchor that is `shift` further along a flat surface.
fn shifted(collider: &Collider, anchor: &Anchor, shift: &Vec3) -> Option<Anchor> {
    let change = match &collider.pieces()[anchor.piece] {
        Collider::Plane { .. } => Vec3::zeros(),
        Collider::Round(round) if !anchor.rolls => round.axes.tr_mul(shift).component_mul(&Vec3::new(1.0, 1.0, 0.0)),
        Collider::Mesh(skin) => {
            let [a, b, c] = anchor.nodes.map(|node| skin.points[node]);
            let normal = (b - a).cross(&(c - a));
            Vec3::from([c - b, a - c, b - a].map(|edge| edge.cross(shift).dot(&normal) / normal.norm_squared()))
        }
        _ => return None,
    };
    change.sum().is_finite().then(|| Anchor { weights: (Vec3::from(anchor.weights) + change).into(), ..*anchor })
}
