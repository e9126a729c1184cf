//! One joint during one sub-step: its frames, coordinates and Jacobians, as the iterations move its bodies.

use super::coordinates::{halves, joined};
use super::drive::final_slope;
use super::equations::Elasticity;
use super::marker::{Basis, Placed};
use super::{ABOUT, Frame, Joint, Mechanism, Six};
use crate::body::{ANGULAR, CachedState, Linearization, NODES};
use crate::constants::{DEFAULT_ACCURACY, NEWTON_SHARE, PLACE_ROUNDING, SIZE_ROUNDING};
use crate::integrator::{Method, Weights};
use crate::signal::Span;
use crate::{StepError, Vec3};
use nalgebra::{Matrix6, Rotation3, UnitQuaternion};

pub(super) struct JointStep {
    /// None where no time iterations.
    pub weights: Option<Weights>,
    /// Its frames when its impulses act, and at the end.
    pub kick: [Placed; 2],
    end: [Placed; 2],
    /// Its trajectory's offset of the first frame, at the start and at the end.
    offsets: [Option<Frame>; 2],
    /// The coordinates at the start and at the end.
    pub before: Six,
    pub after: Six,
    /// The markers' bases when its impulses act. A side that no unknown moves has none.
    pub bases: [Basis; 2],
    /// The derivatives of the coordinates by the motions of those bases.
    pub jacobians: [Matrix6<f64>; 2],
    /// Δg − h Dᵀy
    pub defect: Six,
    /// What that would be if the bodies kept their velocities.
    pub coasting_defect: Six,
    /// The markers' motion before the solves, and that of which the defect was taken.
    pub coasting: [Six; 2],
    pub latest: [Six; 2],
    /// How closely each coordinate must be met.
    pub allowance: Six,
    /// The motion that its tolerance is of at least, over its size. A static trial may hardly move.
    least_motion: f64,
    /// The impulse of a drive by force.
    pub pushing: Six,
}

impl JointStep {
    pub fn new(
        mechanism: &Mechanism,
        joint: &Joint,
        about: Linearization,
        near: &Six,
        span: Span,
    ) -> Result<Self, StepError> {
        let moving = joint.markers.iter().filter_map(|marker| mechanism.bodies.moving(marker.body));
        let weights = about.scheme.map(|scheme| scheme.between(moving));
        let (lead, offset) = (weights.map_or(0.0, |weights| weights.lead), |time| offset(joint, time));
        let offsets = [offset(span.start)?, offset(span.end)?];
        let start = placed(joint, |body| &about.start[body], offsets[0]);
        let states = if lead > 0.0 { about.middle } else { about.start };
        let kick = if lead > 0.0 { placed(joint, |body| &states[body], offset(span.at(lead))?) } else { start.clone() };
        let before = joint.law.coordinates(start.each_ref().map(|placed| &placed.frame), near);
        let jacobians = joint.law.jacobians(kick.each_ref().map(|placed| &placed.frame), &before);
        let basis = |side: usize| {
            let Some(body) = mechanism.bodies.moving(joint.markers[side].body) else { return Basis::new() };
            // A trajectory has moved the first point away from its marker.
            let shift = kick[side].frame.point - joint.markers[side].place(|body| &states[body]).frame.point;
            let basis = joint.markers[side].basis(&states[body]).into_iter();
            let mut basis: Basis = basis.map(|(unknown, motion)| (unknown, shifting(&shift) * motion)).collect();
            if lead > 0.0 && basis.len() > NODES {
                // ω turns the shape at the start, whatever the nodes have done since.
                let turning = |(unknown, motion): &(usize, _)| {
                    motion * -states[body].shape.points[unknown - NODES].cross_matrix()
                };
                basis[ANGULAR].1 = basis[NODES..].iter().map(turning).sum();
            }
            basis
        };
        let (bases, [defect, allowance, pushing]) = ([0, 1].map(basis), [Six::zeros(); 3]);
        let (end, after, coasting) = (start.clone(), before, [Six::zeros(); 2]);
        let least_motion = if span.elapsed() < span.h { NEWTON_SHARE * DEFAULT_ACCURACY } else { 0.0 };
        Ok(Self {
            least_motion,
            weights,
            kick,
            end,
            offsets,
            before,
            after,
            bases,
            jacobians,
            defect,
            coasting_defect: defect,
            allowance,
            pushing,
            coasting,
            latest: coasting,
        })
    }

    /// Its weights, and where they take its springs' forces after a step at these `rates`.
    pub fn elasticity(&self, rates: &Six, h: f64) -> (Weights, Elasticity) {
        let weights = self.weights.unwrap_or(Weights::new(Method::Fixed, 1.0, true));
        let (expected, foresight) = (rates.map(|rate| weights.expected(rate, h)), weights.expected(1.0, 1.0));
        (weights, Elasticity { reach: (weights.implicit + weights.damping) * h, expected, foresight })
    }

    /// The velocity and angular velocity of each marker.
    pub fn twists<'u>(&self, joint: &Joint, unknowns: &impl Fn(usize) -> &'u [Vec3]) -> [Six; 2] {
        [0, 1].map(|side| {
            let Some(unknowns) = joint.markers[side].body.filter(|_| !self.bases[side].is_empty()).map(unknowns) else {
                return Six::zeros();
            };
            self.bases[side].iter().filter_map(|(unknown, motion)| Some(motion * unknowns.get(*unknown)?)).sum()
        })
    }

    pub fn rates(&self, [first, second]: &[Six; 2]) -> Six {
        self.jacobians[0] * first + self.jacobians[1] * second
    }

    /// Takes the guess that free bodies go on from their `states` by `twists`. Those of fixed bodies are at the end.
    pub fn extrapolate(
        &mut self,
        mechanism: &Mechanism,
        joint: &Joint,
        states: &[&CachedState],
        twists: &[Six; 2],
        settings @ [h, _]: [f64; 2],
    ) {
        let ends = [0, 1].map(|side| {
            let (now, [velocity, spin]) = (joint.markers[side].place(|body| states[body]), halves(&twists[side]));
            if mechanism.bodies.moving(joint.markers[side].body).is_none() {
                return now;
            }
            let (turn, drift) = (Rotation3::new(spin * h), (velocity - spin.cross(&self.kick[side].lever)) * h);
            let lever = turn * now.lever;
            let frame = Frame { point: now.frame.point + drift + (lever - now.lever), axes: turn * now.frame.axes };
            Placed { frame, lever }
        });
        self.coasting = *twists;
        self.follow(joint, with_offset(ends, self.offsets[1]), twists, settings);
        self.coasting_defect = self.defect;
    }

    /// Takes a solved motion by `twists` to `ends`. Returns the change of the defect.
    pub fn arrive(&mut self, joint: &Joint, ends: &[&CachedState], twists: &[Six; 2], settings: [f64; 2]) -> Six {
        self.follow(joint, placed(joint, |body| ends[body], self.offsets[1]), twists, settings)
    }

    /// The rotation vector of a marker, from when its impulses act to the end.
    fn rotation(&self, side: usize) -> Vec3 {
        let turn = self.end[side].frame.axes * self.kick[side].frame.axes.transpose();
        UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(turn)).scaled_axis()
    }

    /// The larger of its markers' angles.
    pub fn turn(&self) -> f64 {
        self.rotation(0).norm().max(self.rotation(1).norm())
    }

    /// Its frames after a `share` of the motion that those of `moved` make. The bodies' centres go straight.
    pub fn carried_on(&self, moved: &Self, share: f64) -> [Placed; 2] {
        [0, 1].map(|side| {
            let (centre, now) = (|placed: &Placed| placed.frame.point - placed.lever, &self.kick[side]);
            let (turn, drift) =
                (Rotation3::new(moved.rotation(side) * share), centre(&moved.end[side]) - centre(&moved.kick[side]));
            let lever = turn * now.lever;
            Placed { frame: Frame { point: centre(now) + drift * share + lever, axes: turn * now.frame.axes }, lever }
        })
    }

    /// What its Jacobians would be with its frames at `places`.
    pub fn jacobians_at(&self, joint: &Joint, places: &[Placed; 2]) -> [Matrix6<f64>; 2] {
        let jacobians = joint.law.jacobians(places.each_ref().map(|placed| &placed.frame), &self.after);
        [0, 1].map(|side| jacobians[side] * shifting(&(places[side].lever - self.kick[side].lever)))
    }

    pub fn final_jacobians(&self, joint: &Joint) -> [Matrix6<f64>; 2] {
        self.jacobians_at(joint, &self.end)
    }

    /// Takes other `jacobians`. The defect makes up for the difference in the latest motion.
    pub fn displace(&mut self, jacobians: [Matrix6<f64>; 2], h: f64) {
        let before = self.rates(&self.latest);
        self.jacobians = jacobians;
        let difference = (before - self.rates(&self.latest)) * h;
        (self.defect, self.coasting_defect) = (self.defect + difference, self.coasting_defect + difference);
    }

    /// The part of Δg that comes of trajectories, as the mean of that with the free bodies at each end of the step.
    pub fn imposed(&self, mechanism: &Mechanism, joint: &Joint, states: [&[CachedState]; 2]) -> Six {
        if !joint.is_moved(mechanism) {
            return Six::zeros();
        }
        let mixed = |free: usize| {
            let cached = |body: usize| &states[if mechanism.bodies[body].kinematic { 1 - free } else { free }][body];
            let frames = placed(joint, cached, self.offsets[1 - free]);
            joint.law.coordinates(frames.each_ref().map(|placed| &placed.frame), &self.before)
        };
        (self.after - mixed(1) + mixed(0) - self.before) / 2.0
    }

    /// The rates of the coordinates under the velocities that the bodies have at their `ends`.
    pub fn final_rates(&self, joint: &Joint, ends: &[CachedState], span: Span) -> Result<Six, StepError> {
        let jacobians = joint.law.jacobians(self.end.each_ref().map(|placed| &placed.frame), &self.after);
        let mut rates = Six::zeros();
        for (side, marker) in joint.markers.iter().enumerate() {
            let Some(cached) = marker.body.map(|body| &ends[body]) else { continue };
            let (velocities, shift) =
                (cached.velocities(), self.end[side].frame.point - marker.place(|_| cached).frame.point);
            let twist: Six = marker.basis(cached).iter().map(|(unknown, motion)| motion * velocities[*unknown]).sum();
            rates += jacobians[side] * (shifting(&shift) * twist);
        }
        if self.offsets[1].is_some() {
            let at = |share: f64| {
                let frames = placed(joint, |body| &ends[body], offset(joint, span.at(share))?);
                Ok::<_, StepError>(joint.law.coordinates(frames.each_ref().map(|placed| &placed.frame), &Six::zeros()))
            };
            rates += at(0.9)?.zip_zip_map(&at(0.95)?, &at(1.0)?, |a, b, c| final_slope([a, b, c])) / (0.1 * span.h);
        }
        Ok(rates)
    }

    /// Takes the motion by `twists` to `end`. Returns the change of the defect.
    fn follow(&mut self, joint: &Joint, end: [Placed; 2], twists: &[Six; 2], [h, tolerance]: [f64; 2]) -> Six {
        let expected = self.before + self.rates(twists) * h + self.defect;
        self.after = joint.law.coordinates(end.each_ref().map(|placed| &placed.frame), &expected);
        (self.end, self.latest) = (end, *twists);
        self.defect = self.after - self.before - self.rates(twists) * h;
        let length = joint.law.length;
        let speed = |twist: &Six| halves(twist)[0].norm() + halves(twist)[1].norm() * length;
        let rounding = SIZE_ROUNDING * length + PLACE_ROUNDING * self.end[1].frame.point.norm();
        let linear = tolerance * h * speed(&twists[0]).max(speed(&twists[1]))
            + rounding
            + tolerance * self.least_motion * length;
        self.allowance =
            joined(&Vec3::repeat(linear), &Vec3::repeat(linear / length + PLACE_ROUNDING * expected[ABOUT].abs()));
        self.after - expected
    }
}

/// A joint's two frames, the first moved by `offset`.
pub(super) fn placed<'p>(
    joint: &Joint,
    cached: impl Fn(usize) -> &'p CachedState,
    offset: Option<Frame>,
) -> [Placed; 2] {
    with_offset(joint.markers.each_ref().map(|marker| marker.place(&cached)), offset)
}

/// That of a trajectory's first frame.
pub(super) fn offset(joint: &Joint, time: f64) -> Result<Option<Frame>, StepError> {
    joint.law.trajectory.as_ref().map(|trajectory| trajectory.at(time)).transpose()
}

/// From the motion of a point to that of the point `shift` away.
fn shifting(shift: &Vec3) -> Matrix6<f64> {
    let mut map = Matrix6::identity();
    map.fixed_view_mut::<3, 3>(0, 3).copy_from(&-shift.cross_matrix());
    map
}

fn with_offset([first, second]: [Placed; 2], offset: Option<Frame>) -> [Placed; 2] {
    let frame = offset.map_or(first.frame, |offset| first.frame.carry(&offset));
    [Placed { frame, lever: first.lever + (frame.point - first.frame.point) }, second]
}
