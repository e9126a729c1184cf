//! One joint during one sub-step: its frames, coordinates and Jacobians, as the passes move its bodies.

use super::control::final_slope;
use super::coordinates::{halves, joined};
use super::mount::{Basis, Placed};
use super::{ABOUT, Frame, Mechanism, Pin, Six};
use crate::body::{ANGULAR, Instants, NODES, Pose};
use crate::constants::ROUNDING;
use crate::integrator::Weights;
use crate::signal::Span;
use crate::{StepError, Vec3};
use nalgebra::{Matrix6, Rotation3};

pub(super) struct Moving {
    /// None where no time passes.
    pub weights: Option<Weights>,
    /// Its frames when its impulses act, and at the end.
    pub kick: [Placed; 2],
    end: [Placed; 2],
    /// Its trajectory's offset of the first frame, at the start and at the end.
    offsets: [Option<Frame>; 2],
    /// The coordinates at the start and at the end.
    pub before: Six,
    pub after: Six,
    /// The mounts' bases when its impulses act. A side that no unknown moves has none.
    pub bases: [Basis; 2],
    /// The derivatives of the coordinates by the motions of those bases.
    pub jacobians: [Matrix6<f64>; 2],
    /// Δg − h Dᵀy
    pub defect: Six,
    /// The mounts' motion that a linkage keeps up in a direction in which its rows have lost their hold.
    pub coasting: [Six; 2],
    /// How closely each coordinate must be met.
    pub allowance: Six,
    /// The impulse of a drive by force.
    pub pushing: Six,
}

impl Moving {
    pub fn new(
        mechanism: &Mechanism,
        pin: &Pin,
        instants: Instants,
        twist: f64,
        span: Span,
    ) -> Result<Self, StepError> {
        let moving = pin.mounts.iter().filter_map(|mount| mechanism.bodies.moving(mount.body));
        let weights = instants.scheme.map(|scheme| scheme.between(moving));
        let (lead, offset) = (weights.map_or(0.0, |weights| weights.lead), |time| offset(pin, time));
        let offsets = [offset(span.start)?, offset(span.end)?];
        let start = placed(pin, |body| &instants.start[body], offsets[0]);
        let poses = if lead > 0.0 { instants.middle } else { instants.start };
        let kick = if lead > 0.0 { placed(pin, |body| &poses[body], offset(span.at(lead))?) } else { start.clone() };
        let before = pin.design.coordinates(start.each_ref().map(|placed| &placed.frame), twist);
        let jacobians = pin.design.jacobians(kick.each_ref().map(|placed| &placed.frame));
        let basis = |side: usize| {
            let Some(body) = mechanism.bodies.moving(pin.mounts[side].body) else { return Basis::new() };
            // A trajectory has moved the first point away from its mount.
            let shift = kick[side].frame.point - pin.mounts[side].place(|body| &poses[body]).frame.point;
            let basis = pin.mounts[side].basis(&poses[body]).into_iter();
            let mut basis: Basis = basis.map(|(unknown, motion)| (unknown, shifting(&shift) * motion)).collect();
            if lead > 0.0 && basis.len() > NODES {
                // ω turns the shape at the start, whatever the nodes have done since.
                let turning =
                    |(unknown, motion): &(usize, _)| motion * -poses[body].shape.points[unknown - NODES].cross_matrix();
                basis[ANGULAR].1 = basis[NODES..].iter().map(turning).sum();
            }
            basis
        };
        let (bases, [defect, allowance, pushing]) = ([0, 1].map(basis), [Six::zeros(); 3]);
        let (end, after, coasting) = (start.clone(), before, [Six::zeros(); 2]);
        Ok(Self { weights, kick, end, offsets, before, after, bases, jacobians, defect, allowance, pushing, coasting })
    }

    /// The velocity and angular velocity of each mount.
    pub fn twists<'u>(&self, pin: &Pin, unknowns: &impl Fn(usize) -> &'u [Vec3]) -> [Six; 2] {
        [0, 1].map(|side| {
            let Some(unknowns) = pin.mounts[side].body.filter(|_| !self.bases[side].is_empty()).map(unknowns) else {
                return Six::zeros();
            };
            self.bases[side].iter().filter_map(|(unknown, motion)| Some(motion * unknowns.get(*unknown)?)).sum()
        })
    }

    pub fn rates(&self, [first, second]: &[Six; 2]) -> Six {
        self.jacobians[0] * first + self.jacobians[1] * second
    }

    /// Takes the guess that free bodies go on from their `poses` by `twists`. Those of fixed bodies are at the end.
    pub fn extrapolate(
        &mut self,
        mechanism: &Mechanism,
        pin: &Pin,
        poses: &[&Pose],
        twists: &[Six; 2],
        settings @ [h, _]: [f64; 2],
    ) {
        let ends = [0, 1].map(|side| {
            let (now, [velocity, spin]) = (pin.mounts[side].place(|body| poses[body]), halves(&twists[side]));
            if mechanism.bodies.moving(pin.mounts[side].body).is_none() {
                return now;
            }
            let (turn, drift) = (Rotation3::new(spin * h), (velocity - spin.cross(&self.kick[side].lever)) * h);
            let lever = turn * now.lever;
            Placed {
                frame: Frame { point: now.frame.point + drift + (lever - now.lever), axes: turn * now.frame.axes },
                lever,
            }
        });
        self.coasting = *twists;
        self.follow(pin, with_offset(ends, self.offsets[1]), twists, settings);
    }

    /// Takes a solved motion by `twists` to `ends`. Returns the change of the defect.
    pub fn arrive(&mut self, pin: &Pin, ends: &[&Pose], twists: &[Six; 2], settings: [f64; 2]) -> Six {
        self.follow(pin, placed(pin, |body| ends[body], self.offsets[1]), twists, settings)
    }

    /// The part of Δg that comes of trajectories, as the mean of that with the free bodies at each end of the step.
    pub fn imposed(&self, mechanism: &Mechanism, pin: &Pin, poses: [&[Pose]; 2]) -> Six {
        if !pin.is_moved(mechanism) {
            return Six::zeros();
        }
        let mixed = |free: usize| {
            let pose = |body: usize| &poses[if mechanism.bodies[body].carried { 1 - free } else { free }][body];
            let frames = placed(pin, pose, self.offsets[1 - free]);
            pin.design.coordinates(frames.each_ref().map(|placed| &placed.frame), self.before[ABOUT])
        };
        (self.after - mixed(1) + mixed(0) - self.before) / 2.0
    }

    /// The rates of the coordinates under the velocities that the bodies have at their `ends`.
    pub fn final_rates(&self, pin: &Pin, ends: &[Pose], span: Span) -> Result<Six, StepError> {
        let jacobians = pin.design.jacobians(self.end.each_ref().map(|placed| &placed.frame));
        let mut rates = Six::zeros();
        for (side, mount) in pin.mounts.iter().enumerate() {
            let Some(pose) = mount.body.map(|body| &ends[body]) else { continue };
            let (velocities, shift) =
                (pose.velocities(), self.end[side].frame.point - mount.place(|_| pose).frame.point);
            let twist: Six = mount.basis(pose).iter().map(|(unknown, motion)| motion * velocities[*unknown]).sum();
            rates += jacobians[side] * (shifting(&shift) * twist);
        }
        if self.offsets[1].is_some() {
            let at = |share: f64| {
                let frames = placed(pin, |body| &ends[body], offset(pin, span.at(share))?);
                Ok::<_, StepError>(pin.design.coordinates(frames.each_ref().map(|placed| &placed.frame), 0.0))
            };
            rates += at(0.9)?.zip_zip_map(&at(0.95)?, &at(1.0)?, |a, b, c| final_slope([a, b, c])) / (0.1 * span.h);
        }
        Ok(rates)
    }

    /// Takes the motion by `twists` to `end`. Returns the change of the defect.
    fn follow(&mut self, pin: &Pin, end: [Placed; 2], twists: &[Six; 2], [h, tolerance]: [f64; 2]) -> Six {
        let expected = self.before + self.rates(twists) * h + self.defect;
        self.after = pin.design.coordinates(end.each_ref().map(|placed| &placed.frame), expected[ABOUT]);
        self.end = end;
        self.defect = self.after - self.before - self.rates(twists) * h;
        let length = pin.design.length;
        let speed = |twist: &Six| halves(twist)[0].norm() + halves(twist)[1].norm() * length;
        let rounding = ROUNDING.0 * length + ROUNDING.1 * self.end[1].frame.point.norm();
        let linear = tolerance * h * speed(&twists[0]).max(speed(&twists[1])) + rounding;
        self.allowance =
            joined(&Vec3::repeat(linear), &Vec3::repeat(linear / length + ROUNDING.1 * expected[ABOUT].abs()));
        self.after - expected
    }
}

/// A joint's two frames, the first moved by `offset`.
fn placed<'p>(pin: &Pin, pose: impl Fn(usize) -> &'p Pose, offset: Option<Frame>) -> [Placed; 2] {
    with_offset(pin.mounts.each_ref().map(|mount| mount.place(&pose)), offset)
}

/// That of a trajectory's first frame.
fn offset(pin: &Pin, time: f64) -> Result<Option<Frame>, StepError> {
    pin.design.trajectory.as_ref().map(|trajectory| trajectory.at(time)).transpose()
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
