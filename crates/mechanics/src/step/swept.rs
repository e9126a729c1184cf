//! An island with many loose rigid bodies, solved by sweeps.
//!
//! Solids and mechanisms in it are its *core*, which is factorized together with the bodies that touch it. The core
//! and the bed take turns, each seeing the other's latest impulses.

use super::factorized::Factorized;
use super::islands::Island;
use super::task::{Effect, Scene, Solved, Task};
use crate::body::NODES;
use crate::contact::Row;
use crate::{Mat3, Mode, Vec3};
use flexcone_cone::{
    ContactImpulse, CpuSweeps, Error, FIXED, Mass, Point, Solver, StoppingRule, SweepBackend, Workspace,
};
use flexcone_support::{blank, transient};
use rayon::prelude::*;

/// The fewest contacts that are swept: in general, and with rolling resistance or a tolerance of `LOOSE` or more.
/// Below that, a factor gives further digits for little.
const FEWEST: [usize; 2] = [500, 24];
const LOOSE: f64 = 1e-4;
/// An island with a core is factorized whole if that should cost no more than this many sweeps.
const TURNS_COST: f64 = 3000.0;
/// Rows or bodies in one task.
const CHUNK: usize = 4096;
/// The most rounds of sweeps between two solves of the core.
const ROUNDS_PER_TURN: usize = 4;

/// `None` if the island is not one to sweep. Otherwise the last iterate, and whether a factorization should finish it.
pub(super) fn solve(
    task: &Task,
    scene: &Scene,
    island: &Island,
    workspace: &mut Workspace,
) -> Result<Option<(Solved, bool)>, Error> {
    let (model, rolls) = (scene.model, island.rows.par_iter().with_min_len(CHUNK).any(|&row| scene.rows[row].rolls));
    let fewest = FEWEST[usize::from(rolls || task.asked >= LOOSE)];
    if island.rows.len() < fewest || !CpuSweeps::suits(&task.solver) {
        return Ok(None);
    }
    let loose = |&at: &u32| scene.rows[island.rows[at as usize]].free_bodies().all(|body| model.bodies.is_loose(body));
    // Places among the island's rows.
    let (own, others): (Vec<u32>, Vec<u32>) =
        (0..island.rows.len() as u32).into_par_iter().with_min_len(CHUNK).partition(loose);
    let has_core = !(others.is_empty() && island.ties.is_empty());
    if has_core && own.len() < FEWEST[0].max(others.len()) {
        return Ok(None);
    }
    let axes = |body: usize| scene.poses[body].axes;
    let mut bed = upload(task, scene, island, &own, rolls);
    let mut pace = StoppingRule::new(&bed, &task.solver);
    if has_core && pace.has_a_factor_within(TURNS_COST) {
        return Ok(None);
    }
    let mut core = has_core.then(|| Core::new(task, scene, island, &others));
    let mut take_turn =
        |bed: &mut _| core.as_mut().map_or(Ok(0.0), |core| core.take_turn(bed, &task.solver, &axes, workspace));
    let (mut rounds, mut core_error) = (0, take_turn(&mut bed)?);
    while pace.advance(&mut bed) {
        rounds += 1;
        let mut error = bed.residual();
        if has_core && (error <= task.solver.tolerance || rounds % ROUNDS_PER_TURN == 0) {
            (core_error, rounds) = (take_turn(&mut bed)?, 0);
            error = bed.residual();
        }
        if !error.is_finite() {
            return Err(flexcone_sparse::Error::NotFinite.into());
        }
        pace.record(error);
    }
    let mut error = pace.error;
    if has_core && rounds > 0 {
        (core_error, error) = (take_turn(&mut bed)?, bed.residual());
    }
    let effect = |(at, &body): (usize, &usize)| Effect::Rigid(bed.response(at).map(|world| axes(body).tr_mul(&world)));
    let mut solved = Solved {
        effects: transient(island.bodies.par_iter().with_min_len(CHUNK).enumerate().map(effect)),
        impulses: blank(island.rows.len() + island.ties.len()),
        modes: vec![Mode::Open; island.rows.len()],
        error: error.max(core_error),
        converged: error.max(core_error) <= task.solver.tolerance,
        swept: true,
        iterations: pace.iterations(),
        rho: scene.rhos.get(&island.bodies[0]).copied(),
        ..Solved::default()
    };
    // In world axes first, so that no second list of impulses stands beside the bed.
    let mut torques: Vec<Vec3> = blank(if rolls { island.rows.len() } else { 0 });
    bed.download(|contact, ContactImpulse { impulse, torque, mode }| {
        let at = own[contact] as usize;
        (solved.impulses[at], solved.modes[at]) = (impulse, mode);
        torques.get_mut(at).into_iter().for_each(|own| *own = torque);
    });
    let rows = || island.rows.par_iter().with_min_len(CHUNK).map(|&row| &scene.rows[row]);
    rows().zip(&mut solved.impulses).for_each(|(row, own)| *own = row.frame() * *own - Vec3::x() * row.pull);
    solved.torques = transient(rows().zip(&torques).map(|(row, torque)| (row.frame() * torque).yz().into()));
    core.into_iter().for_each(|core| core.add_to(&mut solved, scene, &others));
    Ok(Some((solved, pace.prefers_a_factor() && !task.sparing)))
}

/// The bed of the island's rows at the places `own`. Its bodies are the island's.
fn upload(task: &Task, scene: &Scene, island: &Island, own: &[u32], rolls: bool) -> impl SweepBackend + use<> {
    let (first, row) = (island.bodies[0], |contact: usize| island.rows[own[contact] as usize]);
    let mut places = vec![FIXED; island.bodies[island.bodies.len() - 1] + 1 - first];
    (0..).zip(&island.bodies).for_each(|(at, body)| places[body - first] = at);
    let pair = |row: &Row| [0, 1].map(|side| if row.is_free(side) { places[row.pair[side] - first] } else { FIXED });
    let pairs = transient((0..own.len()).into_par_iter().with_min_len(CHUNK).map(|at| pair(&scene.rows[row(at)])));
    let mass = |at: usize| {
        let (shape, axes) = (&scene.poses[island.bodies[at]].shape, scene.poses[island.bodies[at]].axes);
        let share = (task.share)(island.bodies[at]);
        Mass::new(share / shape.mass, &(axes * shape.inverse_inertia * axes.transpose() * share))
    };
    let point = |contact: usize| {
        let (own, mut rates) = (&scene.rows[row(contact)], (task.contact)(row(contact)));
        rates.velocity.x -= if task.counted { rates.compliance * own.impulse.x } else { 0.0 };
        Point { counted: task.counted, ..own.point(scene.poses, &rates, task.duration) }
    };
    CpuSweeps::upload(&task.solver, task.law, island.bodies.len(), mass, &pairs, rolls, point)
}

struct Core {
    part: Island,
    problem: Factorized,
    /// For each of its bodies: the place among the island's, and what it shares with the bed if it is loose.
    bodies: Vec<(usize, Option<Shared>)>,
}

/// The responses of a loose body that each side has told the other of, in its own axes.
#[derive(Default)]
struct Shared {
    of_bed: [Vec3; NODES],
    of_core: [Vec3; NODES],
}

impl Core {
    fn new(task: &Task, scene: &Scene, island: &Island, places: &[u32]) -> Self {
        let rows: Vec<usize> = places.iter().map(|&at| island.rows[at as usize]).collect();
        let tied = island.ties.iter().flat_map(|&tie| scene.linkage.bodies(tie));
        let mut bodies: Vec<usize> = rows.iter().flat_map(|&row| scene.rows[row].free_bodies()).chain(tied).collect();
        bodies.sort_unstable();
        bodies.dedup();
        let part = Island { bodies, rows, ties: island.ties.clone() };
        let place = |&body: &usize| {
            (
                island.bodies.partition_point(|&other| other < body),
                scene.model.bodies.is_loose(body).then(Shared::default),
            )
        };
        Self { problem: Factorized::new(task, scene, &part), bodies: part.bodies.iter().map(place).collect(), part }
    }

    /// Solves under the bed's latest impulses, and tells the bed of its own. Returns its error.
    fn take_turn(
        &mut self,
        bed: &mut impl SweepBackend,
        solver: &Solver,
        axes: &impl Fn(usize) -> Mat3,
        workspace: &mut Workspace,
    ) -> Result<f64, Error> {
        let news = |((at, shared), &body): (&mut (usize, Option<Shared>), &usize)| {
            let (shared, whole) = (shared.as_mut()?, bed.response(*at));
            let now = [0, 1].map(|part| axes(body).tr_mul(&whole[part]) - shared.of_core[part]);
            let before = std::mem::replace(&mut shared.of_bed, now);
            Some([0, 1].map(|part| now[part] - before[part]))
        };
        let news: Vec<_> = self.bodies.iter_mut().zip(&self.part.bodies).map(news).collect();
        self.problem.shift(|block| news[block]);
        self.problem.solve(solver, workspace)?;
        for (((at, shared), &body), now) in self.bodies.iter_mut().zip(&self.part.bodies).zip(self.problem.responses())
        {
            let Some(shared) = shared else { continue };
            let before = std::mem::replace(&mut shared.of_core, [now[0], now[1]]);
            bed.add_response(*at, [0, 1].map(|part| axes(body) * (now[part] - before[part])));
        }
        Ok(self.problem.solved.error)
    }

    /// `places` are those of its rows among the island's.
    fn add_to(self, whole: &mut Solved, scene: &Scene, places: &[u32]) {
        let own = self.problem.into_solved(scene);
        for (row, at) in places.iter().map(|&at| at as usize).enumerate() {
            (whole.impulses[at], whole.modes[at]) = (own.impulses[row], own.modes[row]);
            own.torques.get(row).into_iter().for_each(|torque| whole.torques[at] = *torque);
        }
        whole.impulses[whole.modes.len()..].copy_from_slice(&own.impulses[places.len()..]);
        for ((at, _), effect) in self.bodies.iter().zip(own.effects).filter(|((_, shared), _)| shared.is_none()) {
            whole.effects[*at] = effect;
        }
        whole.iterations += own.iterations;
        whole.factorizations += own.factorizations;
    }
}
