//! Modes about the present state: of vibration, K x = ω² M x, and of buckling, (K₀ + λ K_σ) x = 0.
//!
//! Both are the largest eigenvalues of a pencil with one factorized matrix (Ericsson and Ruhe, 1980), and each is then
//! taken from its Rayleigh quotient, which the factor's rounding does not enter.

mod shapes;
mod spinning;

pub(crate) use shapes::Shapes;

use flexcone_mechanics::constants::{DEFORMED, FREE_SHIFT, LEAST_SHIFT, MOST_MODES, SHIFT_GROWTH};
use flexcone_mechanics::linear::{Closed, Linear, Saddle, Stiffness};
use flexcone_mechanics::model::Procedure;
use flexcone_mechanics::report::{ConvergenceFailure, Finding, StepError, timed};
use flexcone_mechanics::step::{State, System};
use flexcone_sparse::eigen::{Pencil, largest};
use flexcone_support::{Vec3, dot};
use std::collections::BTreeSet;
use std::f64::consts::TAU;

/// The shift grows at most this often, which takes it past the stiffness of an element.
const MOST_SHIFTS: usize = 12;
/// The basis for spinning bodies has twice the modes that are wanted, and this many.
const SPARE_MODES: usize = 12;

/// What a modal or a buckling stage found.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Spectrum {
    /// Counted from zero.
    pub stage: usize,
    pub time: f64,
    pub is_buckling: bool,
    /// Frequencies or load factors, rising.
    pub values: Vec<f64>,
}

/// M x = μ (K + σM) x, with μ = 1/(ω² + σ).
struct Vibration<'a> {
    linear: &'a Linear<'a>,
    saddle: Saddle<'a>,
    shift: f64,
}

impl Pencil for Vibration<'_> {
    fn size(&self) -> usize {
        self.linear.size
    }

    fn times(&self, x: &[Vec3]) -> Vec<Vec3> {
        self.linear.mass_times(x)
    }

    fn solve(&self, block: &mut [Vec<Vec3>]) {
        self.saddle.solve(block);
    }

    /// The error counts against ω² itself, unless that is far below the shift.
    fn scale(&self, value: f64) -> f64 {
        value * (1.0 - self.shift * value).abs().clamp(1e-2, 1.0)
    }
}

/// −K_σ x = μ K₀ x, with μ = 1/λ.
struct Buckling<'a> {
    size: usize,
    unstressed: Saddle<'a>,
    stressed: Saddle<'a>,
    /// The μ at which the strains would reach one.
    least: f64,
}

impl Pencil for Buckling<'_> {
    fn size(&self) -> usize {
        self.size
    }

    fn times(&self, x: &[Vec3]) -> Vec<Vec3> {
        self.stressed.excess_times(&self.unstressed, x).iter().map(|force| -force).collect()
    }

    fn solve(&self, block: &mut [Vec<Vec3>]) {
        self.unstressed.solve(block);
    }

    /// Of a value that does not count, it is enough to know that it does not.
    fn scale(&self, value: f64) -> f64 {
        if value > self.least { value } else { 1e3 * (self.least - value) }
    }
}

/// Whether one inverse iteration finds a motion with ω² below the `shift`.
fn has_a_free_motion(linear: &Linear, saddle: &Saddle, shift: f64) -> bool {
    let mut rng = fastrand::Rng::with_seed(0x5eed);
    let random = Vec::from_iter((0..linear.size).map(|_| Vec3::from_fn(|_, _| rng.f64() - 0.5)));
    let load = linear.mass_times(&random);
    let mut block = [load.clone()];
    saddle.solve(&mut block);
    dot(&block[0], &load) < 2.0 * shift * dot(&block[0], &linear.mass_times(&block[0]))
}

/// Factorizes K + σM with the least σ from `least` on that makes it positive, and that leaves a solve its digits beside any free motion.
fn shifted<'a>(
    system: &mut System,
    linear: &'a Linear,
    kind: Stiffness,
    least: f64,
) -> Result<(Saddle<'a>, f64), StepError> {
    let free_shift = FREE_SHIFT * linear.stiffness_scale();
    let least = least.max(if linear.has_a_loose_body() { free_shift } else { LEAST_SHIFT * linear.stiffness_scale() });
    let (mut shift, mut earlier) = (least, None);
    for _ in 0..MOST_SHIFTS {
        system.report.factorizations += 1;
        let mut saddle = timed(&mut system.phases.assembly, || linear.saddle(|_| shift, kind));
        shift = match timed(&mut system.phases.assembly, || saddle.factorize(earlier.take()))? {
            false => shift * SHIFT_GROWTH,
            true if saddle.is_refined() && shift < free_shift && has_a_free_motion(linear, &saddle, shift) => {
                free_shift
            }
            true => return Ok((saddle, shift)),
        };
        earlier = Some(saddle);
    }
    Err(flexcone_sparse::Error::Singular.into())
}

/// Each with its shape, rising.
type Modes = Vec<(f64, Vec<Vec3>)>;

fn solved(system: &mut System, pencil: &impl Pencil, count: usize) -> Modes {
    let pairs = timed(&mut system.phases.solver, || largest(pencil, count));
    system.report.iterations += pairs.solves;
    if pairs.converged < pairs.values.len() {
        system.report.convergence_failure = Some(ConvergenceFailure::Modes);
    }
    pairs.values.into_iter().zip(pairs.vectors).collect()
}

/// The values are ω².
fn vibration(system: &mut System, linear: &Linear, count: usize) -> Result<Modes, StepError> {
    let (verdict, mut least) = (system.report.convergence_failure, 0.0);
    let (pencil, found) = loop {
        let (saddle, shift) = shifted(system, linear, Stiffness::Tangent, least)?;
        let pencil = Vibration { linear, saddle, shift };
        system.report.convergence_failure = None;
        let found = solved(system, &pencil, count);
        // Far above the shift, modes are lost in the rounding of the free motions.
        let is_lost =
            system.report.convergence_failure.is_some() && found.first().is_some_and(|mode| mode.0 * shift > 0.5);
        least = shift * SHIFT_GROWTH * SHIFT_GROWTH;
        if !is_lost || least > linear.stiffness_scale() {
            break (pencil, found);
        }
    };
    system.report.convergence_failure = verdict.or(system.report.convergence_failure);
    let shift = pencil.shift;
    let quotient = |(_, x): (f64, Vec<Vec3>)| {
        let (mass, stiffness) = (dot(&x, &linear.mass_times(&x)), dot(&x, &pencil.saddle.times(&x)));
        // The springs that stand for constraints have modes of their own.
        let square = stiffness / mass - shift;
        let square = if square.abs() > pencil.saddle.rounding(&x) / mass { square } else { 0.0 };
        (linear.violation(&x, stiffness) < 0.5).then_some((square, x))
    };
    let mut modes: Modes = found.into_iter().filter_map(quotient).collect();
    modes.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A rigid mode is off zero by rounding, and under stress by what the equilibrium leaves.
    let (rounding, highest) = (8.0 * f64::EPSILON * linear.stiffness_scale(), modes.last().map_or(0.0, |mode| mode.0));
    let zero = -rounding.max(system.model.accuracy.powi(2) * highest)..=rounding;
    modes.iter_mut().filter(|mode| zero.contains(&mode.0)).for_each(|mode| mode.0 = 0.0);
    Ok(modes)
}

/// The same in axes that turn with each body, if any spins fast enough to change a frequency by the accuracy.
fn with_spin(system: &mut System, linear: &Linear, count: usize, time: f64) -> Result<Modes, StepError> {
    let (still, accuracy, spin) = (vibration(system, linear, count)?, system.model.accuracy, linear.fastest_spin());
    // With no frequency to change, a spin counts if it shows within the run.
    let lowest =
        |modes: &Modes| modes.iter().map(|mode| mode.0.abs()).find(|&square| square > 0.0).unwrap_or(time.powi(-2));
    if spin * spin <= accuracy * accuracy * lowest(&still) {
        return Ok(still);
    }
    let mut asked = 2 * count + SPARE_MODES;
    let basis = loop {
        let basis = vibration(system, linear, asked)?;
        // A part of the free motions would not be closed under a turn.
        if asked > MOST_MODES || basis.get(asked - 1).is_none_or(|last| last.0 > 0.0) {
            break basis;
        }
        asked *= 2;
    };
    let (turning, lowest) = (spinning::modes(linear, &basis, accuracy), lowest(&basis));
    let failure = match linear.relative_spin().powi(2) > accuracy * lowest {
        true => Some(ConvergenceFailure::Spin),
        false => turning.is_none().then_some(ConvergenceFailure::Modes),
    };
    system.report.convergence_failure = system.report.convergence_failure.or(failure);
    Ok(turning.unwrap_or(still).into_iter().take(count).collect())
}

fn buckling(system: &mut System, linear: &Linear, state: &State, count: usize) -> Result<Modes, StepError> {
    let model = system.model;
    let strain = |body: usize| {
        Some((state.bodies[body].shape.elastic_energy / model.bodies[body].def.solid.as_ref()?.unit_energy).sqrt())
    };
    let strain = (0..model.bodies.len()).filter_map(strain).fold(0.0, f64::max);
    let (unstressed, shift) = shifted(system, linear, Stiffness::Unstressed, 0.0)?;
    let stressed = timed(&mut system.phases.assembly, || linear.saddle(|_| shift, Stiffness::Classical));
    let pencil = Buckling { size: linear.size, unstressed, stressed, least: strain };
    // Each factor, with its softening for a unit of mass. That of a motion which nothing holds is zero.
    let quotient = |(value, x): (f64, Vec<Vec3>)| {
        let (stiffness, softening) = (dot(&x, &pencil.unstressed.times(&x)), dot(&x, &pencil.times(&x)));
        let mass = dot(&x, &linear.mass_times(&x));
        let rounding = pencil.unstressed.rounding(&x).max(model.accuracy * shift * mass);
        let factor = Some(stiffness - shift * mass).filter(|elastic| *elastic > rounding).unwrap_or(0.0) / softening;
        let counts = value > strain && softening > 0.0 && linear.violation(&x, stiffness) < 0.5;
        counts.then_some((factor, softening / mass, x))
    };
    let mut asked = count;
    loop {
        let mut modes = Vec::from_iter(solved(system, &pencil, asked).into_iter().filter_map(quotient));
        modes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let free = modes.partition_point(|mode| mode.0 == 0.0);
        if modes.len() == asked && asked < count + free && free <= MOST_MODES {
            asked = count + 2 * free;
            continue;
        }
        // Such a motion is unstable only if it softens by more than the error of the equilibrium explains.
        let least = modes.get(free).map_or(0.0, |mode| model.accuracy * mode.1);
        let kept = modes.into_iter().filter(|mode| mode.0 > 0.0 || mode.1 > least);
        return Ok(kept.map(|(factor, _, x)| (factor, x)).take(count).collect());
    }
}

/// The step of a modal or a buckling stage. `is_first` if no step has found the forces of contacts. `slacks` has the
/// negative ω² that each body may have from the error of its forces.
pub(crate) fn analyse(
    system: &mut System,
    state: &State,
    is_first: bool,
    slacks: &[f64],
) -> Result<(Spectrum, Shapes), StepError> {
    let (model, closed) = (system.model, Closed { is_first, solids_stick: false });
    let (stage, time) = (model.stage, model.stage().end);
    let linear = timed(&mut system.phases.assembly, || Linear::new(model, system.controls, state, time, closed))?;
    let (wanted, is_buckling, mut modes) = match model.stage().procedure {
        Procedure::Buckling(count) => (count, true, buckling(system, &linear, state, count)?),
        // No step has found the forces that a spin needs.
        Procedure::Modal(count) if is_first => (count, false, vibration(system, &linear, count)?),
        Procedure::Modal(count) => (count, false, with_spin(system, &linear, count, time)?),
        Procedure::Dynamic | Procedure::Static => unreachable!("those stages have controllers"),
    };
    if is_buckling {
        let buckles = BTreeSet::from_iter(modes.iter().filter_map(|(_, shape)| linear.liveliest(shape)));
        let each = buckles.into_iter().map(|body| (&model.bodies[body], &state.bodies[body]));
        let shares = each.map(|(body, cached)| (cached.relative_deformation(&body.def), &body.name));
        let most = shares.filter(|(share, _)| *share > DEFORMED).max_by(|a, b| a.0.total_cmp(&b.0));
        system.report.findings.extend(most.map(|(share, body)| Finding::Deformed { body: body.clone(), share }));
    } else {
        for (value, shape) in modes.iter_mut().filter(|mode| mode.0 < 0.0) {
            *value = if linear.liveliest(shape).is_some_and(|body| -*value <= slacks[body]) { 0.0 } else { *value };
        }
        modes.sort_by(|a, b| a.0.total_cmp(&b.0));
        modes.iter_mut().for_each(|(value, _)| *value = value.abs().sqrt().copysign(*value) / TAU);
        let unstable = modes.first().filter(|mode| mode.0 < 0.0).and_then(|mode| linear.liveliest(&mode.1));
        system
            .report
            .findings
            .extend(unstable.map(|body| Finding::Unstable { body: model.bodies[body].name.clone(), time }));
    }
    let found = modes.len();
    system.report.findings.extend((found < wanted).then_some(match is_buckling {
        true => Finding::FewLoadFactors { found, wanted },
        false => Finding::FewFrequencies { found, wanted },
    }));
    let (values, shapes) = modes.into_iter().unzip();
    Ok((Spectrum { stage, time, is_buckling, values }, Shapes::new(model, state, linear.layout(), shapes)))
}

/// A body that a small push would move away from an equilibrium. `slack` is the negative ω² that each may have from the
/// error of its forces. The faces of solids count as stuck, since their curvature is not in K.
pub(crate) fn unstable_body(
    system: &mut System,
    state: &State,
    time: f64,
    slack: impl Fn(usize) -> f64 + Sync,
) -> Result<Option<usize>, StepError> {
    let closed = Closed { is_first: false, solids_stick: true };
    let linear = Linear::new(system.model, system.controls, state, time, closed)?;
    let least = SHIFT_GROWTH * LEAST_SHIFT * linear.stiffness_scale();
    system.report.factorizations += 1;
    let shift = |body: usize| least + slack(body);
    let is_positive = || {
        Ok::<_, StepError>(linear.is_positive_apart(shift) || linear.saddle(shift, Stiffness::Tangent).factorize(None)?)
    };
    if timed(&mut system.phases.assembly, is_positive)? {
        return Ok(None);
    }
    let verdict = system.report.convergence_failure;
    let lowest = vibration(system, &linear, 1)?;
    system.report.convergence_failure = verdict;
    Ok(lowest.first().filter(|mode| mode.0 < 0.0).and_then(|mode| linear.liveliest(&mode.1)))
}
