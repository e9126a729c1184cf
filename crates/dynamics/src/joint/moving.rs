//! One joint during one sub-step: its frames, coordinates and Jacobians, as the passes move its bodies.

use super::control::final_slope;
use super::coordinates::{halves, joined};
use super::mount::{Basis, Placed};
use super::{ABOUT, Frame, Pin, Six};
use crate::Vec3;
use crate::body::Pose;
use crate::function::Span;
use crate::model::Model;
use nalgebra::{Matrix6, Rotation3};

/// Joints are closed no finer than these fractions of their size and of their distance from the origin.
const ROUNDING: (f64, f64) = (1e-12, 1e-15);

pub(super) struct Moving {
    pub start: [Placed; 2],
    pub end: [Placed; 2],
    /// Its trajectory's offset of the first frame, at the end.
    offset: Option<Frame>,
    /// The coordinates at the start and at the end.
    pub before: Six,
    pub after: Six,
    /// The mounts' bases at the start. A side that no unknown moves has none.
    pub bases: [Basis; 2],
    /// The derivatives of the coordinates by the motions of those bases: at the start, and as the rows have them.
    first_jacobians: [Matrix6<f64>; 2],
    pub jacobians: [Matrix6<f64>; 2],
    /// Δg − h Dᵀy
    pub defect: Six,
    /// The mounts' motion that a linkage keeps up in a direction in which its rows have lost their hold.
    pub coasting: [Six; 2],
    /// How closely each coordinate must be met.
    pub allowance: Six,
    /// The impulse of a drive by force.
    pub pushing: Six,
    /// What the passes' wrenches exceed those of the same impulses by, once the rows are those of the end.
    pub earlier: [Six; 2],
}

impl Moving {
    pub fn new(model: &Model, pin: &Pin, poses: &[Pose], twist: f64, [start, end]: [f64; 2]) -> Result<Self, String> {
        let offset = |time| offset(model, pin, time);
        let start = placed(pin, |body| &poses[body], offset(start)?);
        let frames = start.each_ref().map(|placed| &placed.frame);
        let (before, jacobians) = (pin.design.coordinates(frames, twist), pin.design.jacobians(frames));
        let basis = |side: usize| {
            let Some(body) = model.moving(pin.mounts[side].body) else { return Basis::new() };
            // A trajectory has moved the first point away from its mount.
            let shift = start[side].frame.point - pin.mounts[side].place(|body| &poses[body]).frame.point;
            let basis = pin.mounts[side].basis(&poses[body]).into_iter();
            basis.map(|(unknown, motion)| (unknown, shifting(&shift) * motion)).collect()
        };
        let (bases, [defect, allowance, pushing]) = ([0, 1].map(basis), [Six::zeros(); 3]);
        let (offset, end, first_jacobians) = (offset(end)?, start.clone(), jacobians);
        Ok(Self {
            start,
            end,
            offset,
            before,
            after: before,
            bases,
            first_jacobians,
            jacobians,
            defect,
            allowance,
            pushing,
            earlier: [Six::zeros(); 2],
            coasting: [Six::zeros(); 2],
        })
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

    /// The derivatives of the coordinates at the end, by the motions of the bases at the start.
    fn last_jacobians(&self, pin: &Pin) -> [Matrix6<f64>; 2] {
        let last = pin.design.jacobians(self.end.each_ref().map(|placed| &placed.frame));
        [0, 1].map(|side| last[side] * shifting(&(self.end[side].lever - self.start[side].lever)))
    }

    /// Takes the guess that free bodies go on from their `poses` by `twists`. Those of fixed bodies are at the end.
    pub fn extrapolate(
        &mut self,
        model: &Model,
        pin: &Pin,
        poses: &[&Pose],
        twists: &[Six; 2],
        settings @ [h, ..]: [f64; 3],
    ) {
        let ends = [0, 1].map(|side| {
            let (now, [velocity, spin]) = (pin.mounts[side].place(|body| poses[body]), halves(&twists[side]));
            if model.moving(pin.mounts[side].body).is_none() {
                return now;
            }
            let (turn, drift) = (Rotation3::new(spin * h), (velocity - spin.cross(&self.start[side].lever)) * h);
            let lever = turn * now.lever;
            Placed {
                frame: Frame { point: now.frame.point + drift + (lever - now.lever), axes: turn * now.frame.axes },
                lever,
            }
        });
        self.coasting = *twists;
        self.follow(pin, with_offset(ends, self.offset), twists, settings);
    }

    /// Takes a solved motion by `twists` to `ends`. Returns the change of the defect.
    pub fn arrive(&mut self, pin: &Pin, ends: &[&Pose], twists: &[Six; 2], settings: [f64; 3]) -> Six {
        self.follow(pin, placed(pin, |body| ends[body], self.offset), twists, settings)
    }

    /// Makes its rows act on changes of velocity at the `ends`, in each body's axes there.
    pub fn turn_to_end(&mut self, pin: &Pin, ends: &[&Pose], impulse: &Six) {
        let last = self.last_jacobians(pin);
        self.earlier = [0, 1].map(|side| (self.jacobians[side] - last[side]).tr_mul(impulse));
        self.jacobians = last;
        for (side, mount) in pin.mounts.iter().enumerate() {
            let Some(pose) = mount.body.filter(|_| !self.bases[side].is_empty()).map(|body| ends[body]) else {
                continue;
            };
            let back = shifting(&(self.start[side].lever - mount.place(|_| pose).lever));
            self.bases[side] =
                mount.basis(pose).into_iter().map(|(unknown, motion)| (unknown, back * motion)).collect();
        }
    }

    /// The rates of the coordinates under the velocities that the bodies have at their `ends`.
    pub fn final_rates(&self, model: &Model, pin: &Pin, ends: &[&Pose], span: Span) -> Result<Six, String> {
        let jacobians = pin.design.jacobians(self.end.each_ref().map(|placed| &placed.frame));
        let mut rates = Six::zeros();
        for (side, mount) in pin.mounts.iter().enumerate() {
            let Some(pose) = mount.body.map(|body| ends[body]) else { continue };
            let (velocities, shift) =
                (pose.velocities(), self.end[side].frame.point - mount.place(|_| pose).frame.point);
            let twist: Six = mount.basis(pose).iter().map(|(unknown, motion)| motion * velocities[*unknown]).sum();
            rates += jacobians[side] * (shifting(&shift) * twist);
        }
        if self.offset.is_some() {
            let at = |share: f64| {
                let frames = placed(pin, |body| ends[body], offset(model, pin, span.at(share))?);
                Ok::<_, String>(pin.design.coordinates(frames.each_ref().map(|placed| &placed.frame), 0.0))
            };
            rates += at(0.9)?.zip_zip_map(&at(0.95)?, &at(1.0)?, |a, b, c| final_slope([a, b, c])) / (0.1 * span.h);
        }
        Ok(rates)
    }

    /// Takes the motion by `twists` to `end`. Returns the change of the defect.
    fn follow(&mut self, pin: &Pin, end: [Placed; 2], twists: &[Six; 2], [h, lead, tolerance]: [f64; 3]) -> Six {
        let expected = self.before + self.rates(twists) * h + self.defect;
        self.after = pin.design.coordinates(end.each_ref().map(|placed| &placed.frame), expected[ABOUT]);
        self.end = end;
        if lead > 0.0 {
            let last = self.last_jacobians(pin);
            self.jacobians = [0, 1].map(|side| self.first_jacobians[side] * (1.0 - lead) + last[side] * lead);
        }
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
fn offset(model: &Model, pin: &Pin, time: f64) -> Result<Option<Frame>, String> {
    pin.design.trajectory.as_ref().map(|trajectory| trajectory.at(time, model.step)).transpose()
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
