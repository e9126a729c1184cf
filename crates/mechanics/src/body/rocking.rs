//! The geometric stiffness of a beam's or a shell's contact with a round body.
//!
//! An element rocks on that body as a plank does on a roller: a tilt δ moves the point of contact by ρδ, so the force N
//! resists it with the stiffness Nρ. In a taut rope on a drum that equals the stiffness of its tension. The rows take it
//! explicitly, at the tilt that the first velocities predict, which is unstable once the step does not resolve it.
//! So the rest of the tilt meets the same stiffness implicitly (after Tournier et al., 2015).

use super::{Assembler, BodyDef, CachedState, Motion, NODES};
use crate::Vec3;
use crate::constants::ALIGNED;
use flexcone_collision::{Anchor, Collider};
use flexcone_sparse::Symmetry;

/// The weights on the nodes' velocities whose sum is √(hNρ) times the rate of a tilt.
#[derive(Clone)]
pub struct Rocking(Vec<(usize, Vec3)>);

impl Rocking {
    /// Those of the edge or the face at `anchor`, which the `other` piece pushes with this `impulse`.
    pub fn of_contact(
        (def, cached): (&BodyDef, &CachedState),
        anchor: &Anchor,
        other: &Collider,
        (normal, impulse): (&Vec3, f64),
    ) -> Vec<Self> {
        let Some(outline) = def.solid.as_ref().and_then(|solid| solid.outline.as_ref()) else { return Vec::new() };
        let (radius, ruling) = match other {
            Collider::Sphere { radius, .. } => (*radius, None),
            Collider::Round(round) => (round.radius + round.rounding, Some(cached.axes.tr_mul(&round.axis()))),
            _ => return Vec::new(),
        };
        let (normal, vertices) = (cached.axes.tr_mul(normal), Vec::from_iter(anchor.terms().map(|term| term.0)));
        let place = |vertex: usize| -> Vec3 {
            outline.vertices[vertex].iter().map(|&(node, weight)| cached.shape.points[node] * weight).sum()
        };
        // Each tilt is a sum of the vertices' motions along the normal, with these slopes.
        let tilts: Vec<Vec<f64>> = match vertices[..] {
            [from, to] => {
                let edge = place(to) - place(from);
                // An edge that lies along a cylinder soon rests on an end, which has no such stiffness.
                let across =
                    ruling.map_or(edge.norm(), |axis| edge.cross(&axis).norm().max((1.0 - ALIGNED) * edge.norm()));
                vec![vec![-across.recip(), across.recip()]]
            }
            [a, b, c] => {
                let [a, b, c] = [a, b, c].map(place);
                let area = (b - a).cross(&(c - a));
                let gradients = [c - b, a - c, b - a].map(|edge| area.cross(&edge) / area.norm_squared());
                let first = (b - a).normalize();
                let directions = ruling.map_or(vec![first, normal.cross(&first)], |axis| vec![normal.cross(&axis)]);
                directions.iter().map(|along| gradients.iter().map(|gradient| gradient.dot(along)).collect()).collect()
            }
            _ => Vec::new(),
        };
        let root = normal * (impulse * (radius + outline.radius)).sqrt();
        let of_vertex = |(&vertex, slope): (&usize, f64)| {
            outline.vertices[vertex].iter().map(move |&(node, weight)| (node, root * (weight * slope)))
        };
        tilts.into_iter().map(|slopes| Self(vertices.iter().zip(slopes).flat_map(of_vertex).collect())).collect()
    }
}

impl Motion<'_> {
    /// The scheme's own weight would leave a fast rocking undamped, so it has that of the strain.
    fn rocking_weight(&self) -> f64 {
        self.weights.implicit * self.h * (self.weights.implicit + self.weights.damping)
    }

    /// Adds θh times their forces to the `residual`.
    pub(super) fn add_rocking_forces(&self, residual: &mut [Vec3]) {
        for Rocking(terms) in &self.rockings {
            let rate =
                |&(node, slope): &(usize, Vec3)| slope.dot(&(self.mean[NODES + node] - self.initial[NODES + node]));
            let size = self.rocking_weight() * terms.iter().map(rate).sum::<f64>();
            terms.iter().for_each(|(node, slope)| residual[NODES + node] -= slope * size);
        }
    }

    pub(super) fn add_rocking_stiffness(&self, matrix: &mut Assembler) {
        for Rocking(terms) in &self.rockings {
            for (a, b) in terms.iter().flat_map(|a| terms.iter().map(move |b| (a, b))) {
                matrix.add(a.0, b.0, a.1 * b.1.transpose() * self.rocking_weight(), Symmetry::Symmetric);
            }
        }
    }
}
