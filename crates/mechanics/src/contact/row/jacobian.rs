//! A contact's rows of Dᵀ: their products, and the forms that the solvers take.

use super::{ContactRow, Place, Rates, SIGNS};
use crate::body::{ANGULAR, CachedState, LINEAR, NODES};
use crate::constants::IMMOVABLE;
use crate::{Mat3, Vec3};
use flexcone_cone::{Constraint, Point, Set, Term};

impl ContactRow {
    /// From a body's centre, in world axes.
    pub(super) fn lever(&self, side: usize, states: &[CachedState]) -> Vec3 {
        match &self.place {
            Place::Balls { radii, .. } => self.normal * (-SIGNS[side] * radii[side]),
            Place::Features(features) => features.sides[side]
                .as_ref()
                .map_or_else(Vec3::zeros, |mover| states[self.pair[side]].axes * mover.attachment.lever),
        }
    }

    /// From the axes of a side's body to the contact's relative velocity.
    fn map(&self, side: usize, states: &[CachedState]) -> Mat3 {
        self.frame() * states[self.pair[side]].axes * SIGNS[side]
    }

    /// A side's blocks of Dᵀ.
    fn jacobian(&self, side: usize, states: &[CachedState]) -> Vec<(usize, Mat3)> {
        let map = self.map(side, states);
        let Some((_, mover)) = self.sides().find(|&(index, _)| index == side) else {
            let lever = states[self.pair[side]].axes.tr_mul(&self.lever(side, states));
            return vec![(LINEAR, map), (ANGULAR, map * -lever.cross_matrix())];
        };
        let block = |(unknown, jacobian): (usize, Mat3)| match &mover.freedoms {
            Some(freedoms) => (unknown, map * jacobian * freedoms[unknown]),
            None => (unknown, map * jacobian),
        };
        mover.attachment.jacobian().map(block).collect()
    }

    /// Whether supports prescribe the motion of both sides along the normal. They then carry the load in its place.
    pub fn is_immovable(&self, states: &[CachedState]) -> bool {
        let held = |side| self.jacobian(side, states).iter().all(|(_, jacobian)| jacobian.row(0).norm() < IMMOVABLE);
        self.contact().is_some()
            && self.sides().all(|(side, mover)| mover.kinematic || (mover.freedoms.is_some() && held(side)))
    }

    /// Adds DP for this `impulse`, held unknowns included, to the `loads` of the bodies that have supports.
    pub fn load_supported(&self, impulse: &Vec3, states: &[CachedState], loads: &mut [Vec<Vec3>]) {
        for (side, mover) in self.sides().filter(|(_, mover)| mover.freedoms.is_some()) {
            let (body, impulse) = (self.pair[side], self.map(side, states).tr_mul(impulse));
            loads[body].resize(NODES + states[body].shape.points.len(), Vec3::zeros());
            let blocks = mover.attachment.jacobian();
            blocks.for_each(|(unknown, jacobian)| loads[body][unknown] += jacobian.tr_mul(&impulse));
        }
    }

    /// Dᵀy, given each body's unknowns.
    pub fn velocity<'a>(&self, states: &[CachedState], unknowns: impl Fn(usize) -> &'a [Vec3]) -> Vec3 {
        let of_side = |side: usize| {
            let (body, sign) = (self.pair[side], SIGNS[side]);
            match &self.place {
                Place::Balls { radii, .. } if radii[side] == 0.0 => Vec3::zeros(),
                Place::Balls { radii, .. } => {
                    let (axes, velocities) = (&states[body].axes, unknowns(body));
                    axes * velocities[LINEAR] * sign - (axes * velocities[ANGULAR]).cross(&self.normal) * radii[side]
                }
                Place::Features(features) => features.sides[side].as_ref().map_or_else(Vec3::zeros, |mover| {
                    states[body].axes * mover.attachment.velocity(unknowns(body)) * sign
                }),
            }
        };
        self.frame() * (of_side(0) + of_side(1))
    }

    /// The part of Dᵀy that comes of a kinematic body.
    pub fn kinematic_velocity<'a>(&self, states: &[CachedState], unknowns: impl Fn(usize) -> &'a [Vec3]) -> Vec3 {
        let kinematic = self.sides().filter(|(_, mover)| mover.kinematic);
        kinematic
            .map(|(side, mover)| self.map(side, states) * mover.attachment.velocity(unknowns(self.pair[side])))
            .sum()
    }

    /// The rates of the turning that it resists.
    pub fn spin<'a>(&self, states: &[CachedState], unknowns: impl Fn(usize) -> &'a [Vec3]) -> Vec3 {
        let moves = |&side: &usize| {
            self.resists_turning() && (self.is_free(side) || self.sides().any(|(index, _)| index == side))
        };
        self.resisted(
            (0..2).filter(moves).map(|side| self.map(side, states) * unknowns(self.pair[side])[ANGULAR]).sum(),
        )
    }

    /// A gap is known to its last digits over `duration`.
    fn noise(&self, states: &[CachedState], velocity: &Vec3, duration: f64) -> f64 {
        let extent = match &self.place {
            Place::Balls { radii, .. } => {
                states[self.pair[usize::from(radii[0] == 0.0)]].state.centre.amax() + radii[0] + radii[1]
            }
            Place::Features(features) => self
                .sides()
                .fold(features.contact.point.amax(), |extent, (_, side)| extent.max(side.attachment.lever.amax())),
        };
        f64::EPSILON * (extent / duration + velocity.norm())
    }

    /// The rows for a solver whose blocks are the sorted `bodies`.
    pub fn constraint(&self, states: &[CachedState], bodies: &[usize], rates: &Rates, duration: f64) -> Constraint {
        let terms = (0..2).filter(|&side| self.is_free(side)).flat_map(|side| {
            let block = bodies.partition_point(|&other| other < self.pair[side]);
            self.jacobian(side, states).into_iter().map(move |(node, jacobian)| Term { block, node, jacobian })
        });
        Constraint {
            set: Set::Cone { friction: self.interface.friction },
            terms: if self.pair[0] == self.pair[1] || self.sides().any(|(_, side)| !side.attachment.turning.is_empty())
            {
                Term::merged(terms.collect())
            } else {
                terms.collect()
            },
            compliance: Vec3::x() * rates.compliance,
            free_velocity: rates.velocity,
            noise: self.noise(states, &rates.velocity, duration),
        }
    }

    /// The same for its turning. The solver makes the bound on the torque follow the normal impulse.
    pub fn rolling_constraint(&self, states: &[CachedState], bodies: &[usize], rates: &Rates) -> Constraint {
        let term = |side: usize| Term {
            block: bodies.partition_point(|&other| other < self.pair[side]),
            node: ANGULAR,
            jacobian: Mat3::from_diagonal(&self.resisted(Vec3::repeat(1.0))) * self.map(side, states),
        };
        Constraint {
            set: Set::Cylinder { low: 0.0, high: 0.0, radius: 0.0 },
            terms: (0..2).filter(|&side| self.is_free(side)).map(term).collect(),
            compliance: Vec3::zeros(),
            free_velocity: rates.spin,
            noise: f64::EPSILON * rates.spin.norm(),
        }
    }

    /// Both, for the matrix-free solver of rigid bodies.
    #[inline]
    pub fn point(&self, states: &[CachedState], rates: &Rates, duration: f64) -> Point {
        let (world, [rolling, spinning]) = (self.frame().transpose(), self.arms());
        let turning = |vector: &Vec3| if self.resists_turning() { world * vector } else { Vec3::zeros() };
        Point {
            normal: self.normal,
            levers: [0, 1].map(|side| self.lever(side, states)),
            friction: self.interface.friction,
            rolling,
            spinning,
            compliance: rates.compliance,
            cohesion: self.cohesion,
            free_velocity: world * rates.velocity,
            free_spin: turning(&rates.spin),
            noise: self.noise(states, &rates.velocity, duration),
            impulse: world * self.impulse,
            torque: turning(&self.torque),
            counted: false,
        }
    }
}
