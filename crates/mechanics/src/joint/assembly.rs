//! Positions and velocities that satisfy the joints, and give some of their coordinates stated values.
//!
//! Bodies move rigidly. The joints that state nothing keep their values as far as the others let them, by least squares,
//! and a mechanism that nothing anchors keeps one body as it is. Positions are reached by continuation, so that a loop
//! stays on its branch.

use super::coordinates::joined;
use super::equations::{self, Equation, Role};
use super::step::{offset, placed};
use super::{Command, ConstraintSet, Drive, Initial, Joint, JointState, JointType, KinematicBody, Mechanism, Six};
use crate::body::{ANGULAR, BodyState, CachedState, LINEAR, Linearization, NODES, rigid_block};
use crate::constants::{LARGEST_TURN, MOST_ITERATIONS};
use crate::signal::Span;
use crate::{Mat3, StepError, Vec3};
use flexcone_cone::{Law, Problem, Solver, WarmStart, Workspace};
use flexcone_support::UnionFind;
use nalgebra::{Matrix3x6, UnitQuaternion};
use std::collections::BTreeMap;

/// The compliance of a coordinate that should keep its value, among unit masses.
const YIELDING: f64 = 1e-8;
/// Its pull is dropped once the corrections are this small, or after this many, and the joints then close to the third.
const SETTLED: f64 = 1e-7;
const PULLS: usize = 12;
const CLOSED: f64 = 1e-11;
/// The shortest share of the way in one stride of the continuation, and the most strides.
const SHORTEST: f64 = 1e-7;
const MOST_STRIDES: usize = 20_000;
/// Imposed motion is differentiated over this share of a step.
const INSTANT: f64 = 1e-6;

/// Why a joint cannot have its stated value.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unassembled {
    #[error(
        "the joints let `{joint}` go no further than {reached:.6}; give a position within the mechanism's reach and limits"
    )]
    Position { joint: String, reached: f64 },
    #[error("the joints, drives and other stated velocities forbid the velocity of `{joint}`; state fewer")]
    Velocity { joint: String },
    #[error(transparent)]
    Step(#[from] StepError),
}

/// The bodies that joints hold together.
pub struct Groups {
    /// For each body, the first of its group.
    pub firsts: Vec<usize>,
    /// For each first, whether a joint or a support holds its group to something fixed.
    pub anchored: Vec<bool>,
}

impl Joint {
    /// The size of each coordinate.
    fn sizes(&self) -> Six {
        joined(&Vec3::repeat(self.law.length), &Vec3::repeat(1.0))
    }

    /// One for each coordinate that it holds exactly.
    fn rigid(&self) -> Six {
        let is_rigid = self.law.kind != JointType::Bushing && !self.is_kinematic;
        self.law
            .held()
            .zip_map(&self.law.compliance, |held, compliance| f64::from(is_rigid && held > 0.0 && compliance == 0.0))
    }
}

impl Mechanism {
    /// A spring holds nothing, unless it is `stated`.
    pub fn groups(&self, stated: impl Fn(usize) -> bool) -> Groups {
        let (count, moving) = (self.bodies.len(), |joint: usize| {
            self.joints[joint].markers.each_ref().map(|marker| self.bodies.moving(marker.body))
        });
        let holds =
            |&joint: &usize| self.acts(joint) && (self.joints[joint].law.held() != Six::zeros() || stated(joint));
        let coupled = self.couplings.iter().map(|coupling| coupling.joints);
        let (mut sets, mut held) = (UnionFind::new(count), Vec::new());
        for joints in (0..self.joints.len()).filter(holds).map(|joint| [joint; 2]).chain(coupled) {
            let ends = joints.map(moving);
            let bodies = Vec::from_iter(ends.as_flattened().iter().flatten().copied());
            bodies.windows(2).for_each(|pair| sets.join(pair[0], pair[1]));
            held.extend(bodies.first().filter(|_| bodies.len() < 4));
        }
        let mut groups =
            Groups { firsts: (0..count).map(|body| sets.root(body)).collect(), anchored: vec![false; count] };
        for body in held.into_iter().chain((0..count).filter(|&body| self.bodies[body].has_supports())) {
            groups.anchored[groups.firsts[body]] = true;
        }
        groups
    }

    /// Those of every joint in these `states`, with the whole turns of the `earlier` ones.
    pub fn coordinates(&self, states: &[CachedState], earlier: &[Six], time: f64) -> Result<Vec<Six>, StepError> {
        let of_joint = |(def, near): (&Joint, &Six)| {
            let frames = placed(def, |body| &states[body], offset(def, time)?);
            Ok(def.law.coordinates(frames.each_ref().map(|placed| &placed.frame), near))
        };
        self.joints.iter().zip(earlier).map(of_joint).collect()
    }

    /// The rates that trajectories give to the coordinates, over an `instant`.
    fn imposed_rates(
        &self,
        states: &[CachedState],
        near: &[Six],
        time: f64,
        instant: f64,
    ) -> Result<Vec<Six>, StepError> {
        let at = |time: f64| {
            let mut states = states.to_vec();
            for (body, joint) in self.kinematic_bodies() {
                states[body] = KinematicBody::at(joint, &self.bodies[body], time)?;
            }
            self.coordinates(&states, near, time)
        };
        if self.joints.iter().all(|joint| joint.law.trajectory.is_none()) {
            return Ok(vec![Six::zeros(); near.len()]);
        }
        Ok(at(time + instant)?.iter().zip(at(time)?).map(|(later, now)| (later - now) / instant).collect())
    }

    fn all_rates(&self, states: &[CachedState], near: &[Six], imposed: &[Six]) -> Vec<Six> {
        let moves = |body: usize| self.bodies.moving(Some(body)).is_some();
        self.joints
            .iter()
            .zip(near)
            .zip(imposed)
            .map(|((def, near), imposed)| def.rates(states, near, moves) + imposed)
            .collect()
    }

    /// The joints and couplings whose rates are off by more than the share `accuracy` of their bodies' speeds, in the
    /// groups that are `chosen`. `times` are the present one and the step.
    pub fn broken_rates(
        &self,
        drives: &[Option<Drive>],
        (states, joint_state): (&[CachedState], &JointState),
        [time, step]: [f64; 2],
        accuracy: f64,
        chosen: impl Fn(usize) -> bool,
    ) -> Result<Vec<&str>, StepError> {
        let near = &joint_state.coordinates;
        let rates = self.all_rates(states, near, &self.imposed_rates(states, near, time, INSTANT * step)?);
        let (mut broken, mut allowed) = (Vec::new(), vec![None; rates.len()]);
        for (index, def) in self.joints.iter().enumerate().filter(|(index, _)| self.acts(*index)) {
            let bodies = def.markers.iter().filter_map(|marker| self.bodies.moving(marker.body));
            if !bodies.clone().any(&chosen) {
                continue;
            }
            let speed = |cached: &CachedState| {
                (cached.state.velocity.norm() + cached.fastest_deformation()) / def.law.length
                    + cached.angular_velocity().norm()
            };
            let most =
                def.sizes() * (accuracy * bodies.map(|body| speed(&states[body])).fold(INSTANT / step, f64::max));
            let mut miss = rates[index].component_mul(&def.rigid());
            if let Some((at, drive)) = def.law.kind.coordinate().zip(exact(&drives[index])) {
                miss[at] = rates[index][at] - drive.rate(time, INSTANT * step)?;
            }
            broken.extend((miss.abs() - most).iter().any(|excess| *excess > 0.0).then_some(def.name.as_str()));
            allowed[index] = Some(most);
        }
        for (index, coupling) in self.couplings.iter().enumerate() {
            let Equation { wanted, parts, .. } = equations::coupling(self, index, |joint| rates[joint]);
            let most =
                parts.iter().map(|(joint, weights)| Some((weights.abs() * allowed[*joint]?).x)).sum::<Option<f64>>();
            broken.extend(most.is_some_and(|most| wanted.x.abs() > most).then_some(coupling.name.as_str()));
        }
        broken.dedup();
        Ok(broken)
    }

    /// Gives the joints their `stated` values. Returns the bodies that took part.
    pub fn assemble(
        &self,
        drives: &[Option<Drive>],
        (states, joint_state): (&mut Vec<CachedState>, &mut JointState),
        [time, step]: [f64; 2],
        stated: &BTreeMap<usize, Initial>,
    ) -> Result<Vec<usize>, Unassembled> {
        let mut assembly = Assembly::new(self, states, stated, time);
        let (first, own) = (joint_state.coordinates.clone(), |joint: usize| joint_state.coordinate(self, joint));
        let goals: BTreeMap<usize, [f64; 2]> = (0..self.joints.len())
            .filter_map(|joint| {
                let driven =
                    exact(&drives[joint]).filter(|drive| drive.command == Command::Position).map(|_| own(joint));
                Some((joint, [own(joint), stated.get(&joint).and_then(|stated| stated.position).or(driven)?]))
            })
            .collect();
        let (mut done, mut stride) = (0.0, 1.0_f64);
        for strides in 0.. {
            if done == 1.0 {
                break;
            }
            let share = (done + stride).min(1.0);
            assembly.targets =
                goals.iter().map(|(&joint, [from, to])| (joint, from * (1.0 - share) + to * share)).collect();
            match assembly.place(states, joint_state)? {
                None => (done, stride) = (share, 2.0 * stride),
                Some(worst) if stride < SHORTEST || strides >= MOST_STRIDES => {
                    let moves = |joint: &usize| goals.get(joint).is_some_and(|[from, to]| from != to);
                    let joint = assembly.culprit(worst, stated.keys().copied().filter(moves));
                    let reached = joint_state.coordinate(self, joint);
                    return Err(Unassembled::Position { joint: self.joints[joint].name.clone(), reached });
                }
                Some(_) => stride /= 2.0,
            }
        }
        assembly.targets.clear();
        for (joint, drive) in drives.iter().enumerate() {
            let driven = exact(drive).map(|drive| drive.rate(time, INSTANT * step)).transpose()?;
            assembly
                .targets
                .extend(stated.get(&joint).and_then(|stated| stated.velocity).or(driven).map(|rate| (joint, rate)));
        }
        let imposed = self.imposed_rates(states, &joint_state.coordinates, time, INSTANT * step)?;
        // A mechanism that is put elsewhere keeps the rates of its joints.
        let kept = self.all_rates(&assembly.first, &first, &imposed);
        if let Some(worst) = assembly.launch(states, joint_state, [&kept, &imposed])? {
            let joint = assembly.culprit(worst, stated.keys().copied());
            return Err(Unassembled::Velocity { joint: self.joints[joint].name.clone() });
        }
        Ok(assembly.bodies)
    }
}

/// A drive whose motion is known before any step.
fn exact(drive: &Option<Drive>) -> Option<&Drive> {
    drive.as_ref().filter(|drive| drive.is_rigid() && drive.signal.probes().is_empty())
}

/// The mechanisms that have stated values.
struct Assembly<'a> {
    mechanism: &'a Mechanism,
    time: f64,
    groups: Groups,
    /// In rising order, with whether each stays as it is, and all bodies as they were.
    bodies: Vec<usize>,
    pinned: Vec<bool>,
    first: Vec<CachedState>,
    /// The coordinates or the rates that are asked for, by their joints.
    targets: BTreeMap<usize, f64>,
}

/// One iteration.
struct Correction {
    /// Of each body, in its axes.
    shifts: Vec<Vec<Vec3>>,
    /// The largest miss of an exact row before it, over that row's size, and its joint.
    miss: (f64, usize),
}

impl<'a> Assembly<'a> {
    fn new(mechanism: &'a Mechanism, states: &[CachedState], stated: &BTreeMap<usize, Initial>, time: f64) -> Self {
        let (groups, targets) = (mechanism.groups(|joint| stated.contains_key(&joint)), BTreeMap::new());
        let mut assembly =
            Self { mechanism, time, groups, bodies: Vec::new(), pinned: Vec::new(), first: states.into(), targets };
        // The body that stays is the first that moves, or else the first of all.
        let mut roots: BTreeMap<usize, Option<usize>> =
            stated.keys().filter_map(|&joint| Some((assembly.group(joint)?, None))).collect();
        for (body, first) in assembly.groups.firsts.iter().enumerate() {
            let Some(root) = roots.get_mut(first) else { continue };
            *root = root.or((states[body].kinetic_energy(&mechanism.bodies[body].def) > 0.0).then_some(body));
            assembly.bodies.push(body);
        }
        let Groups { firsts, anchored } = &assembly.groups;
        let is_root = |body: usize| !anchored[firsts[body]] && roots[&firsts[body]].unwrap_or(firsts[body]) == body;
        assembly.pinned =
            assembly.bodies.iter().map(|&body| is_root(body) || mechanism.bodies[body].has_supports()).collect();
        assembly
    }

    fn group(&self, joint: usize) -> Option<usize> {
        let mut bodies =
            self.mechanism.joints[joint].markers.iter().filter_map(|marker| self.mechanism.bodies.moving(marker.body));
        bodies.next().map(|body| self.groups.firsts[body])
    }

    /// Among the `suspects`, the joint that is `worst` itself, or else one of its mechanism.
    fn culprit(&self, worst: usize, suspects: impl Iterator<Item = usize>) -> usize {
        suspects.min_by_key(|&joint| (joint != worst, self.group(joint) != self.group(worst))).unwrap_or(worst)
    }

    /// The rows that take a joint's `values`, which are coordinates or rates, to zero, to its target or to those `kept`.
    fn equations(&self, index: usize, values: &Six, kept: &Six, limited: bool) -> Vec<Equation> {
        let (def, is_named) = (&self.mechanism.joints[index], index < self.mechanism.named().len());
        let (held, mut rigid) = (def.law.held(), def.rigid());
        let mut used = match def.law.kind {
            kind if kind.spans() || kind == JointType::Torsion || !is_named => held,
            JointType::PointOnCurve => joined(&Vec3::repeat(1.0), &Vec3::zeros()),
            _ => Six::repeat(1.0),
        };
        let (mut wanted, mut limits) = (kept - kept.component_mul(&rigid) - values, Vec::new());
        match (def.law.kind.coordinate(), self.targets.get(&index)) {
            (Some(at), Some(target)) => (used[at], rigid[at], wanted[at]) = (1.0, 1.0, target - values[at]),
            (Some(at), None) if limited => limits.extend(equations::limits(index, def, at, values[at])),
            _ => {}
        }
        let compliance =
            (used - rigid).component_mul(&def.sizes().map(|size| YIELDING * (size / def.law.length).powi(2)));
        let equation = |(role, first): (Role, usize)| {
            let weights = Matrix3x6::from_fn(|row, column| if column == first + row { used[column] } else { 0.0 });
            let equation = Equation::new(role, index, vec![(index, weights)]);
            (weights != Matrix3x6::zeros()).then(|| Equation {
                compliance: weights * compliance,
                wanted: weights * wanted,
                ..equation
            })
        };
        [(Role::Position, 0), (Role::Rotation, 3)].map(equation).into_iter().flatten().chain(limits).collect()
    }

    fn correct(
        &self,
        (states, joint_state): (&[CachedState], &JointState),
        [values, kept]: [&[Six]; 2],
        limited: bool,
    ) -> Result<Correction, StepError> {
        let (mechanism, takes_part) = (self.mechanism, |body: usize| self.bodies.binary_search(&body).is_ok());
        let is_within = |&index: &usize| {
            let mut bodies =
                mechanism.joints[index].markers.iter().filter_map(|marker| mechanism.bodies.moving(marker.body));
            mechanism.acts(index) && !mechanism.joints[index].is_kinematic && bodies.all(takes_part)
        };
        let joints = (0..values.len()).filter(is_within);
        let equations = joints.flat_map(|index| self.equations(index, &values[index], &kept[index], limited)).collect();
        let joints =
            ConstraintSet::joints(mechanism, Linearization::at_rest(states), joint_state, Span::instant(self.time))?;
        let mut set = ConstraintSet::of(mechanism, 1.0, joints, equations);
        for equation in
            set.joint_rows.iter_mut().map(|row| &mut row.equation).filter(|equation| equation.role == Role::Coupling)
        {
            equation.wanted = -equation.combine(|joint| values[joint]);
        }
        set.reconcile(true)?;
        let (still, mut constraints, mut miss) = ([Vec3::zeros(); NODES], Vec::new(), (0.0, 0));
        let mut lengths = vec![0.0_f64; self.bodies.len()];
        for row in set.all().filter(|&row| set.bodies(row).all(takes_part)) {
            let equation = &set.joint_rows[row].equation;
            let (joint, weights) = equation.parts[0];
            let off = if equation.is_limit() {
                equation.wanted.sup(&Vec3::zeros())
            } else {
                equation.wanted.component_mul(&equation.rigid_rows())
            };
            let sizes = weights.abs() * mechanism.joints[joint].sizes();
            let off = off.zip_map(&sizes, |off, size| if off == 0.0 { 0.0 } else { off.abs() / size }).max();
            miss = if off > miss.0 { (off, joint) } else { miss };
            let mut constraint = set.constraint(row, &self.bodies, |_| &still);
            constraint
                .terms
                .iter()
                .for_each(|term| lengths[term.block] = lengths[term.block].max(mechanism.joints[joint].law.length));
            constraint.terms.retain(|term| !self.pinned[term.block]);
            constraints.extend((!constraint.terms.is_empty()).then_some(constraint));
        }
        let blocks = lengths
            .iter()
            .map(|&length| rigid_block(1.0, Mat3::identity() * if length > 0.0 { length * length } else { 1.0 }));
        let problem = Problem::new(blocks.collect::<Result<_, _>>()?, constraints, Law::Coulomb);
        let solution = Solver { tolerance: 1e-9, ..Solver::default() }.solve(
            &problem,
            &WarmStart::default(),
            &mut Workspace::default(),
        )?;
        Ok(Correction { shifts: problem.response(&solution.impulses), miss })
    }

    /// The largest of a body's shifts, over its size.
    fn largest(&self, shifts: &[Vec<Vec3>]) -> f64 {
        let of_body = |(&body, shift): (&usize, &Vec<Vec3>)| {
            let shape = &self.first[body].shape;
            shift[ANGULAR].norm().max(shift[LINEAR].norm() * (shape.mass / shape.inertia.trace()).sqrt())
        };
        self.bodies.iter().zip(shifts).map(of_body).fold(0.0, f64::max)
    }

    /// One stride, by Newton's method. If that fails nothing changes, and it returns the joint that is furthest off.
    fn place(&self, states: &mut Vec<CachedState>, joint_state: &mut JointState) -> Result<Option<usize>, StepError> {
        let (mut moved, mut joints, mut pulls, mut worst) = (states.clone(), joint_state.clone(), PULLS, 0);
        let extent = self.bodies.iter().map(|&body| {
            states[body].state.centre.norm() * (states[body].shape.mass / states[body].shape.inertia.trace()).sqrt()
        });
        let rounding = 64.0
            * f64::EPSILON
            * extent.chain(joints.coordinates.iter().map(|g| g[super::ABOUT].abs())).fold(0.0, f64::max);
        for _ in 0..MOST_ITERATIONS {
            let kept = if pulls > 0 { &joint_state.coordinates } else { &joints.coordinates };
            let Correction { shifts, miss } = self.correct((&moved, &joints), [&joints.coordinates, kept], true)?;
            worst = miss.1;
            if pulls == 0 && miss.0 <= CLOSED + rounding {
                (*states, *joint_state) = (moved, joints);
                return Ok(None);
            } else if !shifts.iter().all(|shift| shift[ANGULAR].norm() <= LARGEST_TURN) {
                break;
            }
            pulls = if self.largest(&shifts) < SETTLED { 0 } else { pulls.saturating_sub(1) };
            for (&body, shift) in self.bodies.iter().zip(&shifts) {
                let CachedState { state, axes, .. } = &moved[body];
                let (centre, rotation) = (
                    state.centre + axes * shift[LINEAR],
                    state.rotation * UnitQuaternion::from_scaled_axis(shift[ANGULAR]),
                );
                moved[body] =
                    CachedState::new(&self.mechanism.bodies[body].def, BodyState { centre, rotation, ..state.clone() });
            }
            joints.coordinates = self.mechanism.coordinates(&moved, &joints.coordinates, self.time)?;
        }
        Ok(Some(worst))
    }

    /// The same for the velocities, which are linear.
    fn launch(
        &self,
        states: &mut [CachedState],
        joint_state: &mut JointState,
        [kept, imposed]: [&[Six]; 2],
    ) -> Result<Option<usize>, StepError> {
        let speed = |&body: &usize| states[body].velocities()[..NODES].to_vec();
        let (mut scale, mut pulls, mut worst) =
            (self.largest(&Vec::from_iter(self.bodies.iter().map(speed))), PULLS, 0);
        for _ in 0..MOST_ITERATIONS {
            joint_state.rates = self.mechanism.all_rates(states, &joint_state.coordinates, imposed);
            let rates = &joint_state.rates;
            let Correction { shifts, miss } =
                self.correct((states, joint_state), [rates, if pulls > 0 { kept } else { rates }], false)?;
            (worst, scale) = (miss.1, scale.max(self.largest(&shifts)));
            // The rates of imposed motion have fewer digits.
            if pulls == 0 && miss.0 <= SETTLED * scale {
                return Ok(None);
            }
            pulls = if self.largest(&shifts) <= SETTLED * scale { 0 } else { pulls.saturating_sub(1) };
            for (&body, shift) in self.bodies.iter().zip(&shifts) {
                let CachedState { state, axes, shape, .. } = &mut states[body];
                state.velocity += *axes * shift[LINEAR];
                state.angular_momentum += *axes * (shape.inertia * shift[ANGULAR]);
            }
        }
        Ok(Some(worst))
    }
}
