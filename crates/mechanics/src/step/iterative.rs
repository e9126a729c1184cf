//! An island with many unjointed rigid bodies, solved by sweeps.
//!
//! Solids and mechanisms in it are factorized together with the bodies that touch it. That part
//! and the sweeps take turns, each seeing the other's latest impulses.

use super::factorized::Factorized;
use super::islands::Island;
use super::task::{Effect, Scene, Solved, Task};
use crate::body::NODES;
use crate::contact::ContactRow;
use crate::{Mat3, Mode, Vec3};
use flexcone_cone::{
    ContactImpulse, CpuSweeps, Error, FIXED, Mass, Point, Solver, StoppingRule, SweepBackend, Workspace,
};
use flexcone_gpu::{Gpu, GpuSweeps};
use flexcone_support::{blank, transient};
use rayon::prelude::*;

/// The fewest contacts that are solved iteratively: in general, and with rolling resistance or a tolerance of `LOOSE` or more.
/// Below that, a factor gives further digits for little, which grains do not need. Below the first, a GPU would spend its time on starting kernels.
const FEWEST: usize = 500;
const FEWEST_WHEN_CHEAP: usize = 24;
const LOOSE: f64 = 1e-4;
/// An island with such a part is factorized whole if that should cost no more than this many sweeps.
const TURNS_COST: f64 = 3000.0;
/// Rows or bodies in one task.
const CHUNK: usize = 4096;
/// The most rounds of sweeps between two solves of the factorized part.
const ROUNDS_PER_TURN: usize = 4;

/// `None` if the island is not one to sweep. Otherwise the last iterate, and whether a factorization should finish it.
pub(super) fn solve(
    task: &Task,
    scene: &Scene,
    island: &Island,
    workspace: &mut Workspace,
) -> Result<Option<(Solved, bool)>, Error> {
    let (model, rows) = (scene.model, || island.rows.par_iter().with_min_len(CHUNK).map(|&row| &scene.rows[row]));
    let rolls = rows().any(ContactRow::resists_turning);
    let fewest = if rolls || task.asked >= LOOSE { FEWEST_WHEN_CHEAP } else { FEWEST };
    let are_grains = task.asked >= LOOSE && island.bodies.iter().all(|&body| model.bodies.is_grain(body));
    if island.rows.len() < if are_grains { 1 } else { fewest } || !CpuSweeps::suits(&task.solver) {
        return Ok(None);
    }
    let unjointed =
        |&at: &u32| scene.rows[island.rows[at as usize]].free_bodies().all(|body| model.bodies.is_unjointed(body));
    // Places among the island's rows.
    let (rigid, others): (Vec<u32>, Vec<u32>) =
        (0..island.rows.len() as u32).into_par_iter().with_min_len(CHUNK).partition(unjointed);
    let is_mixed = !(others.is_empty() && island.joint_rows.is_empty());
    if is_mixed && rigid.len() < FEWEST.max(others.len()) {
        return Ok(None);
    }
    let (pairs, mass, point) = contacts(task, scene, island, &rigid);
    let (solver, bodies, parts) = (&task.solver, island.bodies.len(), [&rigid[..], &others]);
    if model.spec.solver.uses_a_gpu() && rigid.len() >= FEWEST && !rows().any(|row| row.spins) {
        let backend = GpuSweeps::upload(Gpu::shared()?, (solver, task.law), bodies, mass, &pairs, rolls, point)?;
        drop(pairs);
        drive(backend, task, scene, island, parts, rolls, workspace)
    } else {
        let backend = CpuSweeps::upload(solver, task.law, bodies, mass, &pairs, rolls, point);
        drop(pairs);
        drive(backend, task, scene, island, parts, rolls, workspace)
    }
}

/// `rigid` are the places of the back end's contacts among the island's rows, and `others` the rest.
fn drive(
    mut backend: impl SweepBackend,
    task: &Task,
    scene: &Scene,
    island: &Island,
    [rigid, others]: [&[u32]; 2],
    rolls: bool,
    workspace: &mut Workspace,
) -> Result<Option<(Solved, bool)>, Error> {
    let (axes, is_mixed) =
        (|body: usize| scene.states[body].axes, !(others.is_empty() && island.joint_rows.is_empty()));
    let mut stopping = StoppingRule::new(&backend, &task.solver);
    if is_mixed && stopping.has_a_factor_within(TURNS_COST) {
        return Ok(None);
    }
    let mut direct = is_mixed.then(|| FactorizedPart::new(task, scene, island, others));
    let mut take_turn = |backend: &mut _| {
        direct.as_mut().map_or(Ok(0.0), |direct| direct.take_turn(backend, &task.solver, &axes, workspace))
    };
    let (mut rounds, mut direct_error) = (0, take_turn(&mut backend)?);
    while stopping.advance(&mut backend) {
        rounds += 1;
        let mut error = backend.residual()?;
        if is_mixed && (error <= task.solver.tolerance || rounds % ROUNDS_PER_TURN == 0) {
            (direct_error, rounds) = (take_turn(&mut backend)?, 0);
            error = backend.residual()?;
        }
        if !error.is_finite() {
            return Err(Error::NOT_FINITE);
        }
        stopping.record(error);
    }
    let mut error = stopping.error;
    if is_mixed && rounds > 0 {
        (direct_error, error) = (take_turn(&mut backend)?, backend.residual()?);
    }
    let effects = backend.responses().map(|response| {
        let effect = |(at, &body): (usize, &usize)| Effect::Rigid(response(at).map(|world| axes(body).tr_mul(&world)));
        transient(island.bodies.par_iter().with_min_len(CHUNK).enumerate().map(effect))
    })?;
    let mut solved = Solved {
        effects,
        impulses: blank(island.rows.len() + island.joint_rows.len()),
        modes: vec![Mode::Open; island.rows.len()],
        error: error.max(direct_error),
        converged: error.max(direct_error) <= task.solver.tolerance,
        iterative: true,
        iterations: stopping.iterations(),
        rho: scene.rhos.get(&island.bodies[0]).copied(),
        ..Solved::default()
    };
    // In world axes first, so that no second list of impulses stands beside the back end.
    let mut torques: Vec<Vec3> = blank(if rolls { island.rows.len() } else { 0 });
    backend.download(|contact, ContactImpulse { impulse, torque, mode }| {
        let at = rigid[contact] as usize;
        (solved.impulses[at], solved.modes[at]) = (impulse, mode);
        torques.get_mut(at).into_iter().for_each(|slot| *slot = torque);
    })?;
    let rows = || island.rows.par_iter().with_min_len(CHUNK).map(|&row| &scene.rows[row]);
    rows()
        .zip(&mut solved.impulses)
        .for_each(|(row, impulse)| *impulse = row.frame() * *impulse - Vec3::x() * row.cohesion);
    solved.torques = transient(rows().zip(&torques).map(|(row, torque)| row.resisted(row.frame() * torque)));
    direct.into_iter().for_each(|direct| direct.add_to(&mut solved, scene, others));
    Ok(Some((solved, stopping.prefers_a_factor() && !task.sparing)))
}

/// The island's rows at the places `places_in_island`, as a back end takes them. Its bodies are the island's.
fn contacts<'a>(
    task: &'a Task,
    scene: &'a Scene,
    island: &'a Island,
    places_in_island: &'a [u32],
) -> (Vec<[u32; 2]>, impl Fn(usize) -> Mass, impl Fn(usize) -> Point + Sync) {
    let (first, row) = (island.bodies[0], move |contact: usize| island.rows[places_in_island[contact] as usize]);
    let mut places = vec![FIXED; island.bodies[island.bodies.len() - 1] + 1 - first];
    (0..).zip(&island.bodies).for_each(|(at, body)| places[body - first] = at);
    let pair =
        |row: &ContactRow| [0, 1].map(|side| if row.is_free(side) { places[row.pair[side] - first] } else { FIXED });
    let pairs =
        transient((0..places_in_island.len()).into_par_iter().with_min_len(CHUNK).map(|at| pair(&scene.rows[row(at)])));
    let mass = |at: usize| {
        let (shape, axes) = (&scene.states[island.bodies[at]].shape, scene.states[island.bodies[at]].axes);
        let share = (task.share)(island.bodies[at]) / (task.mass_scale)(island.bodies[at]);
        Mass::new(share / shape.mass, &(axes * shape.inverse_inertia * axes.transpose() * share))
    };
    let point = move |contact: usize| {
        let (constraint, mut rates) = (&scene.rows[row(contact)], (task.contact)(row(contact)));
        rates.velocity.x -= if task.counted { rates.compliance * constraint.impulse.x } else { 0.0 };
        Point { counted: task.counted, ..constraint.point(scene.states, &rates, task.duration) }
    };
    (pairs, mass, point)
}

struct FactorizedPart {
    part: Island,
    problem: Factorized,
    /// For each of its bodies: the place among the island's, and what it shares with the sweeps if it is unjointed.
    bodies: Vec<(usize, Option<Shared>)>,
}

/// The responses of a loose body that each side has told the other of, in its own axes.
#[derive(Default)]
struct Shared {
    of_sweeps: [Vec3; NODES],
    of_direct: [Vec3; NODES],
}

impl FactorizedPart {
    fn new(task: &Task, scene: &Scene, island: &Island, places: &[u32]) -> Self {
        let rows: Vec<usize> = places.iter().map(|&at| island.rows[at as usize]).collect();
        let joined = island.joint_rows.iter().flat_map(|&joint_row| scene.constraints.bodies(joint_row));
        let mut bodies: Vec<usize> = rows.iter().flat_map(|&row| scene.rows[row].free_bodies()).chain(joined).collect();
        bodies.sort_unstable();
        bodies.dedup();
        let part = Island { bodies, rows, joint_rows: island.joint_rows.clone() };
        let shared = |body: usize| scene.model.bodies.is_unjointed(body).then(Shared::default);
        let place = |&body: &usize| (island.bodies.partition_point(|&other| other < body), shared(body));
        Self { problem: Factorized::new(task, scene, &part), bodies: part.bodies.iter().map(place).collect(), part }
    }

    /// Solves under the sweeps' latest impulses, and tells the sweeps of its own. Returns its error.
    fn take_turn(
        &mut self,
        backend: &mut impl SweepBackend,
        solver: &Solver,
        axes: &impl Fn(usize) -> Mat3,
        workspace: &mut Workspace,
    ) -> Result<f64, Error> {
        let response = backend.responses()?;
        let news = |((at, shared), &body): (&mut (usize, Option<Shared>), &usize)| {
            let (shared, whole) = (shared.as_mut()?, response(*at));
            let now = [0, 1].map(|part| axes(body).tr_mul(&whole[part]) - shared.of_direct[part]);
            let before = std::mem::replace(&mut shared.of_sweeps, now);
            Some([0, 1].map(|part| now[part] - before[part]))
        };
        let news: Vec<_> = self.bodies.iter_mut().zip(&self.part.bodies).map(news).collect();
        drop(response);
        self.problem.shift(|block| news[block]);
        self.problem.solve(solver, workspace)?;
        let mut changes = Vec::new();
        for (((at, shared), &body), now) in self.bodies.iter_mut().zip(&self.part.bodies).zip(self.problem.responses())
        {
            let Some(shared) = shared else { continue };
            let before = std::mem::replace(&mut shared.of_direct, [now[0], now[1]]);
            changes.push((*at, [0, 1].map(|part| axes(body) * (now[part] - before[part]))));
        }
        backend.add_responses(&changes)?;
        Ok(self.problem.solved.error)
    }

    /// `places` are those of its rows among the island's.
    fn add_to(self, whole: &mut Solved, scene: &Scene, places: &[u32]) {
        let part = self.problem.into_solved(scene);
        for (row, at) in places.iter().map(|&at| at as usize).enumerate() {
            (whole.impulses[at], whole.modes[at]) = (part.impulses[row], part.modes[row]);
            part.torques.get(row).into_iter().for_each(|torque| whole.torques[at] = *torque);
        }
        whole.impulses[whole.modes.len()..].copy_from_slice(&part.impulses[places.len()..]);
        for ((at, _), effect) in self.bodies.iter().zip(part.effects).filter(|((_, shared), _)| shared.is_none()) {
            whole.effects[*at] = effect;
        }
        whole.iterations += part.iterations;
        whole.factorizations += part.factorizations;
    }
}
