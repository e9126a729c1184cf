//! All joints during one sub-step: their rows, and the iterations that close them.
//!
//! An iteration solves with Δg ≈ h Dᵀy + defect, and the next takes the defect of the motion that came of it. So the joints
//! close at the end of every step, and do not drift. D is that of the states in which the impulses act, and stays the
//! same through the iterations.

use super::coordinates::{halves, joined};
use super::equations::{self, Equation, Role};
use super::singular::Passage;
use super::spring::Linearized;
use super::step::JointStep;
use super::{Command, Drive, Joint, JointState, Mechanism, Six};
use crate::body::{CachedState, Linearization, NODES};
use crate::constants::{
    BROKEN_FACTOR, BROKEN_SHARE, CONTRADICTION_SHARE, JOINT_NOISE, LARGEST_TURN, LIMIT_REACH, LOOSEST,
    NAMED_CONTRADICTION, ROUNDING_SHARE, SLOWEST_LOOP_RATE, SLOWEST_RATE,
};
use crate::signal::Span;
use crate::{Mat3, StepError, Vec3};
use flexcone_cone::{Bearing, Constraint, Dependencies, Error, Set, Term};
use rayon::prelude::*;
use std::sync::Arc;

/// An equation in the solve.
#[derive(Clone)]
pub(super) struct JointRow {
    pub equation: Equation,
    pub impulse: Vec3,
    /// A limit has rows only when it is near.
    pub active: bool,
    /// The part of its wanted velocity that the other equations forbid.
    pub conflict: Vec3,
    /// The part that the next solve does not ask for. Away from singular positions, it is that one.
    pub waived: Vec3,
    /// For friction that the joint's load bounds, among the joint rows.
    pub bearing: Option<Box<Bearing>>,
    /// For a spring of tables.
    pub linearized: Option<Box<Linearized>>,
}

impl JointRow {
    pub fn is_drive(&self) -> bool {
        self.equation.role == Role::Drive
    }
}

/// How the joints stand after an iteration, in rising order of concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closure {
    Closed,
    Corrected,
    Diverging,
}

pub struct ConstraintSet<'a> {
    pub(super) mechanism: &'a Mechanism,
    pub(super) h: f64,
    pub(super) joints: Vec<JointStep>,
    pub(super) joint_rows: Vec<JointRow>,
    /// The rigid joint rows of each closed loop, and their null space.
    pub(super) loops: Vec<Vec<usize>>,
    pub(super) dependencies: Vec<Arc<Dependencies>>,
    pub(super) passages: Vec<Option<Passage>>,
    /// Each loop's turn when its passage was last sought.
    pub(super) turns: Vec<f64>,
    /// The joints of the loops that drives leave no freedom.
    pub(super) driven: Vec<usize>,
    /// The last iteration's largest change of a defect, over its allowance.
    change: f64,
    /// The same among the joint rows of loops.
    loop_change: f64,
    /// The joint row with that largest change.
    pub worst: usize,
}

impl<'a> ConstraintSet<'a> {
    pub(super) fn of(mechanism: &'a Mechanism, h: f64, joints: Vec<JointStep>, mut equations: Vec<Equation>) -> Self {
        let coupling = |index| equations::coupling(mechanism, index, |joint| joints[joint].before);
        equations.extend((0..mechanism.couplings.len()).map(coupling));
        let mut owners = vec![None; joints.len()];
        (mechanism.loops.joints.iter().enumerate())
            .for_each(|(index, members)| members.iter().for_each(|&joint| owners[joint] = Some(index)));
        let mut loops = vec![Vec::new(); mechanism.loops.joints.len()];
        for (index, equation) in
            equations.iter().enumerate().filter(|(_, equation)| equation.rigid_rows() != Vec3::zeros())
        {
            owners[equation.parts[0].0].into_iter().for_each(|owner| loops[owner].push(index));
        }
        loops.retain(|joint_rows| !joint_rows.is_empty());
        let joint_row = |equation| {
            let (impulse, conflict, waived, bearing, linearized) = Default::default();
            JointRow { equation, impulse, active: true, conflict, waived, bearing, linearized }
        };
        let joint_rows = equations.into_iter().map(joint_row).collect();
        let (dependencies, [change, loop_change]) = (Vec::new(), [f64::INFINITY; 2]);
        let (passages, turns, driven) = (vec![None; loops.len()], vec![0.0; loops.len()], Vec::new());
        Self {
            mechanism,
            h,
            joints,
            joint_rows,
            loops,
            dependencies,
            passages,
            turns,
            driven,
            change,
            loop_change,
            worst: 0,
        }
    }

    pub(super) fn joints(
        mechanism: &Mechanism,
        about: Linearization,
        joint_state: &JointState,
        span: Span,
    ) -> Result<Vec<JointStep>, StepError> {
        let joints = mechanism.joints.par_iter().zip(&joint_state.coordinates).with_min_len(mechanism.bodies.per_task);
        let joints: Vec<_> = joints.map(|(def, g)| JointStep::new(mechanism, def, about, g, span)).collect();
        joints.into_iter().collect()
    }

    /// The rows of a sub-step. `drives` has one entry for each joint. The remembered forces, times a body's
    /// `duration`, are their warm start.
    pub fn new(
        mechanism: &'a Mechanism,
        drives: &[Option<Drive>],
        about: Linearization,
        joint_state: &JointState,
        duration: impl Fn(usize) -> f64,
        span: Span,
    ) -> Result<Self, StepError> {
        let (mut joints, mut equations) = (Self::joints(mechanism, about, joint_state, span)?, Vec::new());
        for (index, ((def, joint), drive)) in mechanism.joints.iter().zip(&mut joints).zip(drives).enumerate() {
            if !mechanism.acts(index) {
                continue;
            }
            let (weights, elasticity) = joint.elasticity(&joint_state.rates[index], span.h);
            equations.extend(equations::held_rows(index, def, &joint.before, span.h, Some(elasticity)));
            let Some(at) = def.law.kind.coordinate() else { continue };
            let acting = equations::acting(mechanism, index, at, drive.as_ref(), joint.before[at], elasticity, span);
            equations.extend(acting?);
            equations.extend(equations::limits(index, def, at, joint.before[at]));
            if let Some(drive) = drive.as_ref().filter(|drive| drive.command == Command::Force) {
                let cap = drive.max_force.unwrap_or(f64::INFINITY);
                joint.pushing[at] = span.h * drive.signal.over(span, weights.sampling)?.clamp(-cap, cap);
            }
        }
        let mut constraints = Self::of(mechanism, span.h, joints, equations);
        for joint_row in &mut constraints.joint_rows {
            let markers = &mechanism.joints[joint_row.equation.parts[0].0].markers;
            let body = markers.iter().find_map(|marker| mechanism.bodies.moving(marker.body));
            joint_row.impulse = joint_state.forces[joint_row.equation.slot(mechanism)] * body.map_or(0.0, &duration);
            joint_row.active = !joint_row.equation.is_limit() || joint_row.impulse.x > 0.0;
        }
        constraints.add_bearings();
        constraints.linearize_springs(joint_state);
        Ok(constraints)
    }

    /// The rows that keep the joints whole while bodies are moved by hand at `time`, for a unit of time.
    pub fn frozen(
        mechanism: &'a Mechanism,
        drives: &[Option<Drive>],
        states: &[CachedState],
        joint_state: &JointState,
        time: f64,
    ) -> Result<Self, StepError> {
        let span = Span::instant(time);
        let (joints, mut equations) =
            (Self::joints(mechanism, Linearization::at_rest(states), joint_state, span)?, Vec::new());
        for (index, ((def, joint), drive)) in mechanism.joints.iter().zip(&joints).zip(drives).enumerate() {
            if !mechanism.acts(index) {
                continue;
            }
            let is_rigid = def.law.kind != super::JointType::Bushing;
            equations.extend(equations::held_rows(index, def, &joint.before, 1.0, None).filter(|_| is_rigid));
            let Some(at) = def.law.kind.coordinate() else { continue };
            let back = joint_state.coordinates[index][at] - joint.before[at];
            let imposed = drive.as_ref().is_some_and(Drive::is_rigid);
            equations.extend(imposed.then(|| equations::single(index, at, Role::Drive, Set::Bilateral, back)));
            equations.extend(equations::limits(index, def, at, joint.before[at]));
        }
        let mut constraints = Self::of(mechanism, 1.0, joints, equations);
        constraints.reconcile(true)?;
        Ok(constraints)
    }

    /// Takes the first guess: free bodies go on at their velocities `initial`, and fixed ones end at `fixed`.
    pub fn predict<'u>(
        &mut self,
        initial: impl Fn(usize) -> &'u [Vec3] + Sync,
        fixed: &[&CachedState],
        defect_error: impl Fn(usize) -> Six,
    ) -> Result<(), Error> {
        let (mechanism, settings) = (self.mechanism, self.settings());
        let extrapolate = |(joint, def): (&mut JointStep, &Joint)| {
            joint.extrapolate(mechanism, def, fixed, &joint.twists(def, &initial), settings)
        };
        self.joints.par_iter_mut().zip(&mechanism.joints).with_min_len(mechanism.bodies.per_task).for_each(extrapolate);
        self.joints.iter_mut().enumerate().for_each(|(index, joint)| joint.defect += defect_error(index));
        self.activate_limits();
        for joint in self.find_passages()? {
            // An extrapolated defect would be divided by σ.
            self.joints[joint].defect = self.joints[joint].coasting_defect;
        }
        self.reconcile(true)?;
        let is_driven = |&index: &usize| {
            self.loops[index].iter().any(|&joint_row| self.joint_rows[joint_row].is_drive())
                && self.dependencies[index].leave_no_freedom()
        };
        self.driven = (0..self.loops.len()).filter(is_driven).flat_map(|index| self.members(index)).collect();
        Ok(())
    }

    /// Those of the first guess. A large one is of an angle near its singularity, and would miscount whole turns.
    pub fn defect_errors(&self) -> Vec<Six> {
        let errors = self.joints.iter().map(|joint| joint.defect - joint.coasting_defect);
        errors.map(|error| if halves(&error)[1].norm() < LARGEST_TURN { error } else { Six::zeros() }).collect()
    }

    fn settings(&self) -> [f64; 2] {
        [self.h, self.mechanism.tolerance.min(LOOSEST)]
    }

    /// Returns whether a limit that had no row has been passed.
    fn activate_limits(&mut self) -> bool {
        let mut passed = false;
        for joint_row in self.joint_rows.iter_mut().filter(|joint_row| !joint_row.active) {
            let (joint, weights) = (&self.joints[joint_row.equation.owner], &joint_row.equation.parts[0].1);
            let (gap, closing) = (-joint_row.equation.wanted.x, (weights * (joint.before - joint.after)).x.max(0.0));
            let length = self.mechanism.joints[joint_row.equation.owner].law.length;
            let size = (weights.abs() * joined(&Vec3::repeat(length), &Vec3::repeat(1.0))).x;
            joint_row.active = gap <= 2.0 * closing + LIMIT_REACH * size;
            passed |= closing > gap;
        }
        passed
    }

    /// Takes out of each loop's wanted velocities what its rows contradict, and out of its impulses what moves nothing.
    pub(super) fn reconcile(&mut self, anew: bool) -> Result<(), Error> {
        if anew {
            let found: Vec<_> = (0..self.loops.len()).into_par_iter().map(|index| self.dependencies(index)).collect();
            self.dependencies = found.into_iter().collect::<Result<_, _>>()?;
        }
        for index in 0..self.loops.len() {
            let coasting = |joint: usize| self.joints[joint].rates(&self.joints[joint].coasting);
            let misses = self.rigid(index, |joint_row| self.offset(joint_row) + joint_row.equation.combine(coasting));
            let conflicts = self.dependencies[index].conflict(&misses);
            let stresses = self.dependencies[index].self_stress(&self.rigid(index, |joint_row| joint_row.impulse));
            for ((&joint_row, conflict), stress) in self.loops[index].iter().zip(conflicts).zip(stresses) {
                let joint_row = &mut self.joint_rows[joint_row];
                (joint_row.conflict, joint_row.waived, joint_row.impulse) =
                    (conflict, conflict, joint_row.impulse - stress);
            }
            self.aim_at_branch(index)?;
        }
        Ok(())
    }

    /// A quantity `of` each joint row of a loop, on its rigid rows alone.
    pub(super) fn rigid(&self, index: usize, of: impl Fn(&JointRow) -> Vec3) -> Vec<Vec3> {
        let each = self.loops[index].iter().map(|&joint_row| &self.joint_rows[joint_row]);
        each.map(|joint_row| of(joint_row).component_mul(&joint_row.equation.rigid_rows())).collect()
    }

    /// u − Dᵀy − CP
    pub(super) fn offset(&self, joint_row: &JointRow) -> Vec3 {
        (joint_row.equation.combine(|joint| self.joints[joint].defect) - joint_row.equation.wanted) / self.h
    }

    /// The rates that a joint row's rigid parts ask of its free bodies.
    pub fn imposed_rates(&self, joint_row: usize) -> Vec3 {
        -self.offset(&self.joint_rows[joint_row])
    }

    /// Holds a solved motion against the joints, and prepares the next iteration.
    pub fn check<'u>(
        &mut self,
        mean: impl Fn(usize) -> &'u [Vec3] + Sync,
        ends: &[&CachedState],
    ) -> Result<Closure, Error> {
        let (mechanism, settings) = (self.mechanism, self.settings());
        let follow =
            |(joint, def): (&mut JointStep, &Joint)| joint.arrive(def, ends, &joint.twists(def, &mean), settings);
        let changes: Vec<Six> = self
            .joints
            .par_iter_mut()
            .zip(&mechanism.joints)
            .with_min_len(mechanism.bodies.per_task)
            .map(follow)
            .collect();
        let excess =
            |joint_row: &JointRow| self.over(joint_row, joint_row.equation.combine(|joint| changes[joint]), 1.0, 0.0);
        let each = self.active().map(|joint_row| (joint_row, excess(&self.joint_rows[joint_row])));
        let (worst, change) = each.fold((0, 0.0), |most, next| if next.1 > most.1 { next } else { most });
        let regular = self.loops.iter().zip(&self.passages).filter(|(_, passage)| passage.is_none());
        let loop_change = regular
            .flat_map(|(joint_rows, _)| joint_rows)
            .map(|&joint_row| excess(&self.joint_rows[joint_row]))
            .fold(0.0, f64::max);
        self.worst = worst;
        let singular = loop_change
            > (SLOWEST_LOOP_RATE * std::mem::replace(&mut self.loop_change, loop_change)).max(BROKEN_FACTOR);
        let (passed, earlier) = (self.activate_limits(), std::mem::replace(&mut self.change, change));
        let has_passage = !self.find_passages()?.is_empty();
        if self.correct_springs() || has_passage {
            self.forget_rates();
            self.reconcile(has_passage)?;
            return Ok(Closure::Corrected);
        }
        let is_closed = change <= 1.0 && !passed;
        if !is_closed || self.passages.iter().any(Option::is_some) {
            self.reconcile(false)?;
        }
        if self.passages.iter().flatten().any(|passage| passage.is_too_long(is_closed)) {
            return Ok(Closure::Diverging);
        } else if is_closed {
            let is_closing = self.passages.iter().flatten().any(Passage::is_closing);
            return Ok(if is_closing { Closure::Corrected } else { Closure::Closed });
        }
        // A contact that comes or goes also makes the change jump, so one slow iteration is let go.
        let slow = change > SLOWEST_RATE * earlier.abs() && !passed;
        self.change = if slow { -change } else { change };
        Ok(if (slow && earlier < 0.0) || (singular && !passed) { Closure::Diverging } else { Closure::Corrected })
    }

    /// So that the next iteration does not count as slow.
    pub fn forget_rates(&mut self) {
        (self.change, self.loop_change) = (f64::INFINITY, f64::INFINITY);
    }

    /// The largest of a joint row's `values`, over `factor` times its allowance plus `share` of its size.
    fn over(&self, joint_row: &JointRow, values: Vec3, factor: f64, share: f64) -> f64 {
        let allowed = |(joint, weights): &(usize, nalgebra::Matrix3x6<f64>)| {
            let size = joined(&Vec3::repeat(self.mechanism.joints[*joint].law.length), &Vec3::repeat(1.0));
            weights.abs() * (self.joints[*joint].allowance * factor + size * share)
        };
        let allowed = joint_row.equation.parts.iter().map(allowed).sum::<Vec3>();
        values.abs().zip_map(&allowed, |value, allowed| value / allowed.max(f64::MIN_POSITIVE)).max()
    }

    /// The joint rows whose rows contradict each other.
    pub fn contradictions(&self) -> Vec<usize> {
        let excess = |joint_row: &JointRow| {
            self.over(joint_row, joint_row.conflict * self.h, BROKEN_FACTOR, CONTRADICTION_SHARE)
        };
        let worst = self.joint_rows.iter().map(excess).fold(0.0, f64::max);
        self.all()
            .filter(|&joint_row| worst > 1.0 && excess(&self.joint_rows[joint_row]) > NAMED_CONTRADICTION * worst)
            .collect()
    }

    /// The joint rows that the last iteration left open, or beyond a limit.
    pub fn violations(&self) -> Vec<usize> {
        let is_open = |joint_row: &JointRow| {
            let equation = &joint_row.equation;
            let miss = equation.combine(|joint| self.joints[joint].after - self.joints[joint].before) - equation.wanted;
            let miss =
                if equation.is_limit() { miss.inf(&Vec3::zeros()) } else { miss.component_mul(&equation.rigid_rows()) };
            self.over(joint_row, miss, BROKEN_FACTOR, BROKEN_SHARE) > 1.0
        };
        self.all().filter(|&joint_row| is_open(&self.joint_rows[joint_row])).collect()
    }

    pub fn names(&self, joint_rows: impl Iterator<Item = usize>) -> Vec<String> {
        let mut names: Vec<String> =
            joint_rows.map(|joint_row| self.joint_rows[joint_row].equation.name(self.mechanism).into()).collect();
        names.dedup();
        names
    }

    pub fn all(&self) -> std::ops::Range<usize> {
        0..self.joint_rows.len()
    }

    /// The joint rows that have rows.
    pub fn active(&self) -> impl Iterator<Item = usize> + Clone {
        self.all().filter(|&joint_row| self.joint_rows[joint_row].active)
    }

    /// The free bodies that a joint row acts on.
    pub fn bodies(&self, joint_row: usize) -> impl Iterator<Item = usize> {
        let parts = self.joint_rows[joint_row].equation.parts.iter();
        let markers = parts.flat_map(|(joint, _)| &self.mechanism.joints[*joint].markers);
        markers.filter_map(|marker| self.mechanism.bodies.moving(marker.body))
    }

    /// One of them.
    pub fn body(&self, joint_row: usize) -> Option<usize> {
        self.joint_rows.get(joint_row).and_then(|_| self.bodies(joint_row).next())
    }

    pub fn impulse(&self, joint_row: usize) -> Vec3 {
        self.joint_rows[joint_row].impulse
    }

    pub fn set_impulse(&mut self, joint_row: usize, impulse: Vec3) {
        self.joint_rows[joint_row].impulse = impulse;
    }

    /// A joint row, on the sorted `bodies` of its island and with the velocities `free`.
    pub fn constraint<'u>(&self, joint_row: usize, bodies: &[usize], free: impl Fn(usize) -> &'u [Vec3]) -> Constraint {
        let (joint_row, mut terms, mut noise) = (&self.joint_rows[joint_row], Vec::with_capacity(2 * NODES), 0.0);
        let mut free_velocity = self.offset(joint_row) - joint_row.waived;
        for (index, weights) in &joint_row.equation.parts {
            let (def, joint) = (&self.mechanism.joints[*index], &self.joints[*index]);
            free_velocity += weights * joint.rates(&joint.twists(def, &free));
            noise += JOINT_NOISE * (weights.abs() * joint.allowance).max() / self.h;
            for (side, body) in
                (0..2).filter_map(|side| Some((side, self.mechanism.bodies.moving(def.markers[side].body)?)))
            {
                let (block, rows) = (bodies.partition_point(|&other| other < body), weights * joint.jacobians[side]);
                // Where its nodes are no unknowns, a beam or a shell moves as a whole.
                let own = &self.mechanism.bodies[body];
                let dirichlet = own.dirichlet.as_ref().filter(|_| free(body).len() > NODES || own.has_supports());
                let freed = |all: Mat3, node: usize| dirichlet.map_or(all, |dirichlet| all * dirichlet.freedoms[node]);
                let known = joint.bases[side].iter().filter(|(node, _)| *node < free(body).len());
                let term = |&(node, motion): &(usize, _)| Term { block, node, jacobian: freed(rows * motion, node) };
                terms.extend(known.map(term));
            }
        }
        let Equation { set, compliance, .. } = joint_row.equation;
        Constraint { set, terms: Term::merged(terms), compliance, free_velocity, noise: noise * ROUNDING_SHARE }
    }

    /// The same joint rows on other `joints`.
    pub(super) fn with(&self, joints: Vec<JointStep>) -> Self {
        let (joint_rows, loops) = (self.joint_rows.clone(), self.loops.clone());
        Self {
            joints,
            joint_rows,
            passages: vec![None; loops.len()],
            loops,
            dependencies: Vec::new(),
            turns: Vec::new(),
            driven: Vec::new(),
            ..*self
        }
    }

    /// The state after the last iteration.
    pub fn joint_state(&self) -> JointState {
        let mut joint_state = JointState {
            coordinates: self.joints.iter().map(|joint| joint.after).collect(),
            rates: self.joints.iter().map(|joint| (joint.after - joint.before) / self.h).collect(),
            ..JointState::at_rest(self.mechanism)
        };
        self.joint_rows.iter().for_each(|joint_row| {
            joint_state.forces[joint_row.equation.slot(self.mechanism)] = joint_row.impulse / self.h
        });
        joint_state
    }
}
