//! How far one trial has moved each body, and the forces that act on it.

use flexcone_mechanics::body::CachedState;
use flexcone_mechanics::joint::{Command, Joint, Six};
use flexcone_mechanics::model::{Controls, Model};
use flexcone_mechanics::report::StepError;
use flexcone_mechanics::step::{Forces, State, Trial};
use flexcone_spec::ABOUT;
use flexcone_support::Vec3;

/// The radius of gyration about its centre, which turns angles into lengths.
pub(super) fn size(model: &Model, body: usize) -> f64 {
    model.bodies[body]
        .def
        .inertia
        .as_ref()
        .map_or(0.0, |inertia| (inertia.tensor.trace() / (2.0 * inertia.mass)).sqrt())
}

/// That which turns an effort on a joint's coordinate into a force on one of its bodies.
fn lever(model: &Model, joint: &Joint, body: usize) -> f64 {
    if joint.law.kind.coordinate() == Some(ABOUT) { size(model, body) } else { 1.0 }
}

/// Whether supports leave it no rigid motion.
pub(super) fn is_supported(model: &Model, body: usize) -> bool {
    model.bodies[body].dirichlet.as_ref().is_some_and(|dirichlet| dirichlet.is_complete)
}

/// The bodies that have unknowns.
pub(super) fn free_bodies<'a>(model: &'a Model, state: &'a State) -> impl Iterator<Item = usize> + Clone + 'a {
    (0..model.bodies.len())
        .filter(|&body| model.bodies.moving(Some(body)).is_some() && state.bodies[body].state.present)
}

/// The sum of the sizes of each body's weight, loads and drives by force.
pub(super) fn applied(model: &Model, controls: &Controls, state: &State, time: f64) -> Result<Vec<f64>, StepError> {
    let mut sums = vec![0.0; model.bodies.len()];
    for body in free_bodies(model, state) {
        sums[body] = model.bodies[body].def.mass() * model.gravity.norm();
        for load in controls.loads(model, body) {
            sums[body] += load.magnitude(time, &state.bodies[body].shape, size(model, body))?;
        }
    }
    for (joint, drive) in model.mechanism.joints.iter().zip(&controls.drives) {
        let Some(drive) = drive.as_ref().filter(|drive| drive.command == Command::Force) else { continue };
        for body in joint.markers.iter().filter_map(|marker| model.bodies.moving(marker.body)) {
            sums[body] += drive.signal.at(time)?.abs() / lever(model, joint, body);
        }
    }
    Ok(sums)
}

/// One body in one trial.
#[derive(Clone, Copy, Default)]
pub(super) struct Movement {
    /// The root mean square of its displacement, and the angle that it turns.
    pub travel: f64,
    pub turn: f64,
    /// The largest displacement of a node.
    pub farthest: f64,
    /// The largest angle through which a deformable body turns the levers of its joints.
    pub twist: f64,
    /// Its displacement, and its rotation times its size.
    pub rigid: Six,
    /// The sum of the sizes of its forces from contacts and joints, and the same from supports.
    pub held_by: f64,
    pub supported_by: f64,
    /// Whether contacts have a part in the first.
    pub touches: bool,
    /// The energy that its island released.
    pub released: f64,
}

/// `h` is the trial's pseudo-time.
pub(super) fn movements(model: &Model, trial: &Trial, h: f64) -> Vec<Movement> {
    let mut all = vec![Movement::default(); model.bodies.len()];
    for body in free_bodies(model, &trial.state) {
        let (cached, member): (&CachedState, _) = (&trial.state.bodies[body], &model.bodies[body]);
        let (shift, turn): (Vec3, _) = (cached.state.velocity * h, cached.axes * cached.angular_velocity() * h);
        let mut supports: Vec<usize> = member.dirichlet.iter().flat_map(|dirichlet| dirichlet.supports()).collect();
        supports.sort_unstable();
        supports.dedup();
        let reactions = supports.iter().filter_map(|support| trial.impulses.supports.get(support));
        let (velocity, spin) = (cached.axes.tr_mul(&cached.state.velocity), cached.angular_velocity());
        let nodes = cached.shape.points.iter().zip(&cached.state.elastic_velocities);
        let nodes = nodes.take(member.def.solid.as_ref().map_or(0, |solid| solid.points));
        let speeds = nodes.map(|(point, w)| (velocity + spin.cross(point) + w).norm());
        all[body] = Movement {
            travel: h * (2.0 * cached.kinetic_energy(&member.def) / member.def.mass()).sqrt(),
            turn: turn.norm(),
            farthest: h * speeds.fold(0.0, f64::max),
            twist: if member.def.solid.is_some() && model.bodies.is_jointed(body) {
                h * cached.fastest_turning(&member.def)
            } else {
                0.0
            },
            rigid: Six::from_iterator(shift.iter().chain(&(turn * size(model, body))).copied()),
            supported_by: reactions.map(|impulse| impulse.norm() / h).sum(),
            ..Movement::default()
        };
    }
    for island in &trial.balances {
        island.bodies.iter().for_each(|&body| all[body].released = island.released);
    }
    for result in &trial.state.contact_results {
        for body in result.bodies {
            all[body].held_by += result.force.norm();
            all[body].touches |= result.force != Vec3::zeros();
        }
    }
    let efforts = trial.state.joint_state.efforts(&model.mechanism);
    for ((joint, impulse), effort) in model.mechanism.joints.iter().zip(&trial.impulses.joints).zip(efforts) {
        for body in joint.markers.iter().filter_map(|marker| model.bodies.moving(marker.body)) {
            let reaction = impulse.fixed_rows::<3>(0).norm() + impulse.fixed_rows::<3>(3).norm() / size(model, body);
            all[body].held_by += (reaction / h).max(effort / lever(model, joint, body));
        }
    }
    all
}

/// The negative ω² that a body may have from the error of an equilibrium under forces of this size.
pub(super) fn slack(model: &Model, body: usize, force: f64) -> f64 {
    let mass = model.bodies[body].def.mass();
    if is_supported(model, body) || force == 0.0 { 0.0 } else { model.accuracy * force / (mass * size(model, body)) }
}

/// The same for each deformable body under its loads and supports, since Newton's method leaves some error in its stresses.
pub(crate) fn slacks(
    model: &Model,
    controls: &Controls,
    state: &State,
    forces: &Forces,
) -> Result<Vec<f64>, StepError> {
    let mut sums = applied(model, controls, state, model.stage().start)?;
    model.supports.iter().zip(&forces.supports).for_each(|(support, force)| sums[support.body] += force.norm());
    Ok(sums
        .into_iter()
        .enumerate()
        .map(|(body, force)| slack(model, body, model.bodies[body].def.solid.as_ref().map_or(0.0, |_| force)))
        .collect())
}
