//! All joints during one sub-step: their rows, and the passes that close them.
//!
//! A pass solves with Δg ≈ h Dᵀy + defect, and the next takes the defect of the motion that came of it. So the joints
//! close at the end of every step, and do not drift. D is that of the poses in which the impulses act, and stays the
//! same through the passes.

use super::coordinates::{halves, joined};
use super::links::{self, Elasticity, Link, Role};
use super::moving::Moving;
use super::{ABOUT, Command, Control, Mechanism, Pin, Six, Strain};
use crate::body::{Instants, Pose};
use crate::constants::{BROKEN, LIMIT_REACH, LOOSEST, NEARNESS, SLOWEST_LOOP_RATE, SLOWEST_RATE};
use crate::integrator::{Method, Weights};
use crate::signal::Span;
use crate::{Mat3, StepError, Vec3};
use flexcone_cone::{Constraint, Dependencies, Error, Set, Term};
use rayon::prelude::*;

/// A link in the solve.
#[derive(Clone)]
pub(super) struct Tie {
    pub link: Link,
    pub impulse: Vec3,
    /// A limit has rows only when it is near.
    pub active: bool,
    /// The part of its wanted velocity that the other links forbid.
    conflict: Vec3,
}

impl Tie {
    pub fn is_drive(&self) -> bool {
        self.link.role == Role::Drive
    }
}

/// How the joints stand after a pass, in rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closure {
    Closed,
    Corrected,
    Diverging,
}

pub struct Linkage<'a> {
    pub(super) mechanism: &'a Mechanism,
    pub(super) h: f64,
    pub(super) joints: Vec<Moving>,
    pub(super) ties: Vec<Tie>,
    /// The rigid ties of each closed loop, and their null space.
    pub(super) loops: Vec<Vec<usize>>,
    dependencies: Vec<Dependencies>,
    /// The last pass's largest change of a defect, over its allowance.
    change: f64,
    /// The same among the ties of loops.
    loop_change: f64,
    pub(super) nearness: f64,
    /// The tie with that largest change.
    pub worst: usize,
}

impl<'a> Linkage<'a> {
    fn of(mechanism: &'a Mechanism, h: f64, joints: Vec<Moving>, mut links: Vec<Link>) -> Self {
        links.extend(
            (0..mechanism.couplings.len()).map(|index| links::coupling(mechanism, index, |joint| joints[joint].before)),
        );
        let mut owners = vec![None; joints.len()];
        (mechanism.loops.0.iter().enumerate())
            .for_each(|(index, own)| own.iter().for_each(|&joint| owners[joint] = Some(index)));
        let mut loops = vec![Vec::new(); mechanism.loops.0.len()];
        for (index, link) in links.iter().enumerate().filter(|(_, link)| link.rigid_rows() != Vec3::zeros()) {
            owners[link.parts[0].0].into_iter().for_each(|owner| loops[owner].push(index));
        }
        loops.retain(|ties| !ties.is_empty());
        let tie = |link| Tie { link, impulse: Vec3::zeros(), active: true, conflict: Vec3::zeros() };
        let ties = links.into_iter().map(tie).collect();
        Self {
            mechanism,
            h,
            joints,
            ties,
            loops,
            dependencies: Vec::new(),
            change: f64::INFINITY,
            loop_change: f64::INFINITY,
            nearness: NEARNESS.0,
            worst: 0,
        }
    }

    pub(super) fn joints(
        mechanism: &Mechanism,
        instants: Instants,
        strain: &Strain,
        span: Span,
    ) -> Result<Vec<Moving>, StepError> {
        let joints = mechanism.joints.par_iter().zip(&strain.coordinates);
        let joints: Vec<_> = joints.map(|(pin, g)| Moving::new(mechanism, pin, instants, g[ABOUT], span)).collect();
        joints.into_iter().collect()
    }

    /// The rows of a sub-step. `drives` has one entry for each joint. The remembered forces, times a body's
    /// `duration`, are their warm start.
    pub fn new(
        mechanism: &'a Mechanism,
        drives: &[Option<Control>],
        instants: Instants,
        strain: &Strain,
        duration: impl Fn(usize) -> f64,
        span: Span,
    ) -> Result<Self, StepError> {
        let (mut joints, mut links) = (Self::joints(mechanism, instants, strain, span)?, Vec::new());
        for (index, ((pin, joint), drive)) in mechanism.joints.iter().zip(&mut joints).zip(drives).enumerate() {
            let weights = joint.weights.unwrap_or(Weights::new(Method::Fixed, 1.0, true));
            let expected = strain.rates[index].map(|rate| weights.expected(rate, span.h));
            let elasticity = Elasticity { reach: (weights.theta + weights.damping) * span.h, expected };
            links.extend(links::holding(index, pin, &joint.before, span.h, Some(elasticity)));
            let Some(at) = pin.design.kind.coordinate() else { continue };
            links.extend(links::acting(mechanism, index, at, drive.as_ref(), joint.before[at], elasticity, span)?);
            links.extend(links::limits(index, pin, at, joint.before[at]));
            if let Some(drive) = drive.as_ref().filter(|drive| drive.command == Command::Force) {
                let cap = drive.max_force.unwrap_or(f64::INFINITY);
                joint.pushing[at] = span.h * drive.signal.over(span, weights.sampling)?.clamp(-cap, cap);
            }
        }
        let mut linkage = Self::of(mechanism, span.h, joints, links);
        for tie in &mut linkage.ties {
            let body = mechanism.joints[tie.link.parts[0].0]
                .mounts
                .iter()
                .find_map(|mount| mechanism.bodies.moving(mount.body));
            tie.impulse = strain.forces[tie.link.slot(mechanism)] * body.map_or(0.0, &duration);
            tie.active = !tie.link.is_limit() || tie.impulse.x > 0.0;
        }
        Ok(linkage)
    }

    /// The rows that keep the joints whole while bodies are moved by hand at `time`, for a unit of time.
    pub fn frozen(
        mechanism: &'a Mechanism,
        drives: &[Option<Control>],
        poses: &[Pose],
        strain: &Strain,
        time: f64,
    ) -> Result<Self, StepError> {
        let span = Span::instant(time);
        let (joints, mut links) = (Self::joints(mechanism, Instants::at_rest(poses), strain, span)?, Vec::new());
        for (index, ((pin, joint), drive)) in mechanism.joints.iter().zip(&joints).zip(drives).enumerate() {
            links.extend(
                links::holding(index, pin, &joint.before, 1.0, None)
                    .filter(|_| pin.design.kind != super::JointType::Bushing),
            );
            let Some(at) = pin.design.kind.coordinate() else { continue };
            let back = strain.coordinates[index][at] - joint.before[at];
            let imposed = drive.as_ref().is_some_and(Control::is_rigid);
            links.extend(imposed.then(|| links::single(index, at, Role::Drive, Set::Bilateral, back)));
            links.extend(links::limits(index, pin, at, joint.before[at]));
        }
        let mut linkage = Self::of(mechanism, 1.0, joints, links);
        linkage.reconcile(true)?;
        Ok(linkage)
    }

    /// Takes the first guess: free bodies go on at their velocities `initial`, and fixed ones end at `fixed`.
    pub fn predict<'u>(
        &mut self,
        initial: impl Fn(usize) -> &'u [Vec3] + Sync,
        fixed: &[&Pose],
        span: Span,
    ) -> Result<(), Error> {
        let (mechanism, settings) = (self.mechanism, self.settings());
        let extrapolate = |(joint, pin): (&mut Moving, &Pin)| {
            joint.extrapolate(mechanism, pin, fixed, &joint.twists(pin, &initial), settings)
        };
        self.joints.par_iter_mut().zip(&mechanism.joints).for_each(extrapolate);
        self.activate_limits();
        if span.share < 0.25 {
            let looped = self.loops.iter().flatten().map(|&tie| &self.joints[self.ties[tie].link.parts[0].0]);
            let spin =
                looped.flat_map(|joint| &joint.coasting).map(|twist| halves(twist)[1].norm()).fold(0.0, f64::max);
            self.nearness = (3.0 * self.h * spin).clamp(NEARNESS.0, NEARNESS.1);
        }
        self.reconcile(true)
    }

    fn settings(&self) -> [f64; 2] {
        [self.h, self.mechanism.tolerance.min(LOOSEST)]
    }

    /// Returns whether a limit that had no row has been passed.
    fn activate_limits(&mut self) -> bool {
        let mut passed = false;
        for tie in self.ties.iter_mut().filter(|tie| !tie.active) {
            let (joint, weights) = (&self.joints[tie.link.owner], &tie.link.parts[0].1);
            let (gap, closing) = (-tie.link.wanted.x, (weights * (joint.before - joint.after)).x.max(0.0));
            let size = (weights.abs()
                * joined(&Vec3::repeat(self.mechanism.joints[tie.link.owner].design.length), &Vec3::repeat(1.0)))
            .x;
            tie.active = gap <= 2.0 * closing + LIMIT_REACH * size;
            passed |= closing > gap;
        }
        passed
    }

    /// Takes out of each loop's wanted velocities what its rows contradict, and out of its impulses what moves nothing.
    pub(super) fn reconcile(&mut self, anew: bool) -> Result<(), Error> {
        if anew {
            let found: Vec<_> = self.loops.par_iter().map(|ties| self.dependencies(ties, false)).collect();
            self.dependencies = found.into_iter().collect::<Result<_, _>>()?;
        }
        for (ties, dependencies) in self.loops.iter().zip(&self.dependencies) {
            let rigid = |of: &dyn Fn(&Tie) -> Vec3| -> Vec<Vec3> {
                ties.iter().map(|&tie| of(&self.ties[tie]).component_mul(&self.ties[tie].link.rigid_rows())).collect()
            };
            let coasting = |joint: usize| self.joints[joint].rates(&self.joints[joint].coasting);
            let conflicts = dependencies.conflict(&rigid(&|tie| self.offset(tie) + tie.link.combine(coasting)));
            let stresses = dependencies.self_stress(&rigid(&|tie| tie.impulse));
            for ((&tie, conflict), stress) in ties.iter().zip(conflicts).zip(stresses) {
                self.ties[tie].conflict = conflict;
                self.ties[tie].impulse -= stress;
            }
        }
        Ok(())
    }

    /// u − Dᵀy − CP
    fn offset(&self, tie: &Tie) -> Vec3 {
        (tie.link.combine(|joint| self.joints[joint].defect) - tie.link.wanted) / self.h
    }

    /// The rates that a tie's rigid rows ask of its free bodies.
    pub fn imposed_rates(&self, tie: usize) -> Vec3 {
        -self.offset(&self.ties[tie])
    }

    /// Holds a solved motion against the joints, and prepares the next pass.
    pub fn check<'u>(&mut self, mean: impl Fn(usize) -> &'u [Vec3] + Sync, ends: &[&Pose]) -> Result<Closure, Error> {
        let (mechanism, settings) = (self.mechanism, self.settings());
        let follow = |(joint, pin): (&mut Moving, &Pin)| joint.arrive(pin, ends, &joint.twists(pin, &mean), settings);
        let changes: Vec<Six> = self.joints.par_iter_mut().zip(&mechanism.joints).map(follow).collect();
        let excess = |tie: &Tie| self.over(tie, tie.link.combine(|joint| changes[joint]), 1.0, 0.0);
        let each = self.active().map(|tie| (tie, excess(&self.ties[tie])));
        let (worst, change) = each.fold((0, 0.0), |most, own| if own.1 > most.1 { own } else { most });
        let loop_change = self.loops.iter().flatten().map(|&tie| excess(&self.ties[tie])).fold(0.0, f64::max);
        self.worst = worst;
        let singular =
            loop_change > (SLOWEST_LOOP_RATE * std::mem::replace(&mut self.loop_change, loop_change)).max(BROKEN.0);
        let (passed, earlier) = (self.activate_limits(), std::mem::replace(&mut self.change, change));
        if change <= 1.0 && !passed {
            return Ok(Closure::Closed);
        }
        self.reconcile(false)?;
        // A contact that comes or goes also makes the change jump, so one slow pass is let go.
        let slow = change > SLOWEST_RATE * earlier.abs() && !passed;
        self.change = if slow { -change } else { change };
        Ok(if (slow && earlier < 0.0) || (singular && !passed) { Closure::Diverging } else { Closure::Corrected })
    }

    /// The largest of a tie's `values`, over `factor` times its allowance plus `share` of its size.
    fn over(&self, tie: &Tie, values: Vec3, factor: f64, share: f64) -> f64 {
        let allowed = |(joint, weights): &(usize, nalgebra::Matrix3x6<f64>)| {
            let size = joined(&Vec3::repeat(self.mechanism.joints[*joint].design.length), &Vec3::repeat(1.0));
            weights.abs() * (self.joints[*joint].allowance * factor + size * share)
        };
        values
            .abs()
            .zip_map(&tie.link.parts.iter().map(allowed).sum::<Vec3>(), |value, allowed| {
                value / allowed.max(f64::MIN_POSITIVE)
            })
            .max()
    }

    /// The ties whose rows contradict each other.
    pub fn contradictions(&self) -> Vec<usize> {
        let excess = |tie: &Tie| self.over(tie, tie.conflict * self.h, BROKEN.0, 1e-2 * BROKEN.1);
        let worst = self.ties.iter().map(excess).fold(0.0, f64::max);
        self.all().filter(|&tie| worst > 1.0 && excess(&self.ties[tie]) > 1e-3 * worst).collect()
    }

    /// The ties that the last pass left open, or beyond a limit.
    pub fn violations(&self) -> Vec<usize> {
        let is_open = |tie: &Tie| {
            let miss = tie.link.combine(|joint| self.joints[joint].after - self.joints[joint].before) - tie.link.wanted;
            let miss =
                if tie.link.is_limit() { miss.inf(&Vec3::zeros()) } else { miss.component_mul(&tie.link.rigid_rows()) };
            self.over(tie, miss, BROKEN.0, BROKEN.1) > 1.0
        };
        self.all().filter(|&tie| is_open(&self.ties[tie])).collect()
    }

    pub fn names(&self, ties: impl Iterator<Item = usize>) -> Vec<String> {
        let mut names: Vec<String> = ties.map(|tie| self.ties[tie].link.name(self.mechanism).into()).collect();
        names.dedup();
        names
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.ties.len()
    }

    /// The ties that have rows.
    pub fn active(&self) -> impl Iterator<Item = usize> + Clone {
        self.all().filter(|&tie| self.ties[tie].active)
    }

    /// The free bodies that a tie acts on.
    pub fn bodies(&self, tie: usize) -> impl Iterator<Item = usize> {
        let mounts = self.ties[tie].link.parts.iter().flat_map(|(joint, _)| &self.mechanism.joints[*joint].mounts);
        mounts.filter_map(|mount| self.mechanism.bodies.moving(mount.body))
    }

    /// One of them.
    pub fn body(&self, tie: usize) -> Option<usize> {
        self.ties.get(tie).and_then(|_| self.bodies(tie).next())
    }

    pub fn impulse(&self, tie: usize) -> Vec3 {
        self.ties[tie].impulse
    }

    pub fn set_impulse(&mut self, tie: usize, impulse: Vec3) {
        self.ties[tie].impulse = impulse;
    }

    /// A tie's rows, on the sorted `bodies` of its island and with the velocities `free`.
    pub fn constraint<'u>(&self, tie: usize, bodies: &[usize], free: impl Fn(usize) -> &'u [Vec3]) -> Constraint {
        let (tie, mut terms, mut noise) = (&self.ties[tie], Vec::new(), 0.0);
        let mut free_velocity = self.offset(tie) - tie.conflict;
        for (index, weights) in &tie.link.parts {
            let (pin, joint) = (&self.mechanism.joints[*index], &self.joints[*index]);
            free_velocity += weights * joint.rates(&joint.twists(pin, &free));
            noise += 0.1 * (weights.abs() * joint.allowance).max() / self.h;
            for (side, body) in
                (0..2).filter_map(|side| Some((side, self.mechanism.bodies.moving(pin.mounts[side].body)?)))
            {
                let (block, rows) = (bodies.partition_point(|&other| other < body), weights * joint.jacobians[side]);
                let restraint = self.mechanism.bodies[body].restraint.as_ref();
                let freedom = |node: usize| restraint.map_or(Mat3::identity(), |restraint| restraint.freedoms[node]);
                let known = joint.bases[side].iter().filter(|(node, _)| *node < free(body).len());
                terms.extend(known.map(|&(node, motion)| Term {
                    block,
                    node,
                    jacobian: rows * motion * freedom(node),
                }));
            }
        }
        let Link { set, compliance, .. } = tie.link;
        Constraint { set, terms: Term::merged(terms), compliance, free_velocity, noise: noise * 1e-3 }
    }

    /// The same ties on other `joints`.
    pub(super) fn with(&self, joints: Vec<Moving>) -> Self {
        let (ties, loops) = (self.ties.clone(), self.loops.clone());
        Self { joints, ties, loops, dependencies: Vec::new(), ..*self }
    }

    /// The state after the last pass.
    pub fn strain(&self) -> Strain {
        let mut strain = Strain {
            coordinates: self.joints.iter().map(|joint| joint.after).collect(),
            rates: self.joints.iter().map(|joint| (joint.after - joint.before) / self.h).collect(),
            ..Strain::at_rest(self.mechanism)
        };
        self.ties.iter().for_each(|tie| strain.forces[tie.link.slot(self.mechanism)] = tie.impulse / self.h);
        strain
    }
}
