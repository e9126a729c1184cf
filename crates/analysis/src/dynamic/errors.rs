//! An island's errors in one sub-step, each over what `time.accuracy` allows.

use super::state::{Acceleration, ControllerState, mass_norm};
use super::yielding::Borne;
use flexcone_mechanics::constants::{
    CLEARLY_VISIBLE, DAMPED_PHASE_ERROR, DAMPING_ERROR, ENERGY_SHARE, GEOMETRIC_PHASE_ERROR, LEVER_ERROR,
    MIDPOINT_PHASE_ERROR, NEGLIGIBLE_FALL, RECOVERY, SHORTEST_SHARE, SOLVER_ENERGY_ERROR, SPEED_NOISE_SQUARED,
    VISIBLE_ROWS, YIELDING_PHASE,
};
use flexcone_mechanics::integrator::{Method, Scheme};
use flexcone_mechanics::model::Model;
use flexcone_mechanics::step::{EnergyBalance, State};
use flexcone_support::Vec3;
use std::f64::consts::TAU;

/// Each ratio grows as the square of the sub-step's length.
#[derive(Default)]
pub(super) struct Errors {
    pub truncation: f64,
    /// Of energy that came from nowhere, and of the ledger either way.
    pub gain: f64,
    pub drift: f64,
    /// The first again, beyond rounding, over what a whole step may gain before it has fallen short.
    pub surplus: f64,
    /// The same for energy that went nowhere.
    pub deficit: f64,
    /// That of its motion, as a share of the highest that is visible.
    pub frequency: f64,
    /// The fastest turning of a mechanism or a loaded body whose motion is too fast to be visible, or by chords. Unlike a vibration, it may not be damped.
    pub spin: f64,
    /// That of its contacts. A body begins to tip where its support passes its centre, which no earlier jerk foretells.
    pub shifting: f64,
    /// Of the change of velocities, where their energy can make a solid yield.
    pub yielding: f64,
    /// Whether inertia played no part.
    pub is_static: bool,
    /// Those of its bodies, if the sub-step was smooth and long enough to tell them.
    pub accelerations: Vec<Acceleration>,
}

/// One over the angular frequency of the fastest motion that the history can show.
fn visible_time(model: &Model) -> f64 {
    VISIBLE_ROWS * model.step / TAU
}

/// The sub-step that takes even that motion within the accuracy. Faster ones are not followed.
pub(super) fn resolving_length(model: &Model, balance: &EnergyBalance) -> f64 {
    let length = |error: f64| visible_time(model) * (model.accuracy / error).sqrt();
    // A pendulum whose bob has little inertia of its own errs more, by the factor h²K over that inertia.
    let geometric = MIDPOINT_PHASE_ERROR * balance.geometric_rate * length(MIDPOINT_PHASE_ERROR).powi(2);
    let least = if balance.is_elastic { DAMPED_PHASE_ERROR } else { MIDPOINT_PHASE_ERROR };
    length(geometric.clamp(least, GEOMETRIC_PHASE_ERROR))
}

/// The longest sub-step under forcing or turning of this angular `frequency`. One too fast to be visible is followed all the same,
/// since friction and impacts turn it into slow motion, as on a vibratory conveyor.
pub(super) fn forced_length(model: &Model, frequency: f64) -> f64 {
    let length = (model.accuracy / MIDPOINT_PHASE_ERROR).sqrt() / frequency;
    if frequency * visible_time(model) > 1.0 { length.max(model.shortest_substep()) } else { f64::INFINITY }
}

/// The longest sub-step in a bounce at this angular `frequency`.
pub(super) fn bouncing_length(model: &Model, frequency: f64) -> f64 {
    (model.accuracy / DAMPED_PHASE_ERROR).sqrt() / frequency
}

/// The energy that an island may gain: in this sub-step, and in a whole step before that has fallen short.
struct EnergyAllowance {
    substep: f64,
    step: f64,
}

/// fᵀM⁻¹f, with only the weight of a beam or a shell. The load of a light rope would give it far more energy in a free fall
/// than it ever has, and its own strain is measure enough.
fn free_loading(model: &Model, balance: &EnergyBalance) -> f64 {
    let of_body = |(&body, &loading): (&usize, &f64)| {
        let def = &model.bodies[body].def;
        if def.structure().is_some() { loading.min(def.mass() * model.gravity.norm_squared()) } else { loading }
    };
    balance.bodies.iter().zip(&balance.loadings).map(of_body).sum()
}

/// E = T + U + step² fᵀM⁻¹f, from the kinetic and stored energies and the loads.
fn energy_scale(model: &Model, balance: &EnergyBalance) -> f64 {
    balance.kinetic + balance.stored + model.step.powi(2) * free_loading(model, balance)
}

/// The share of its energy by which an island may err in a sub-step.
fn energy_share(model: &Model, h: f64) -> f64 {
    ENERGY_SHARE * model.accuracy * (h / model.step).max(SHORTEST_SHARE)
}

/// Whether it has no joint, support or load that works.
fn is_loose(balance: &EnergyBalance) -> bool {
    !balance.is_held && balance.work == 0.0
}

/// The most that a swing can gain. In a loose island, only contacts that open can do that work, and a body may
/// leave them with its gain, where a joint would take it back.
fn most_swing(model: &Model, balance: &EnergyBalance, h: f64) -> f64 {
    let most = || energy_share(model, h) * energy_scale(model, balance);
    if is_loose(balance) { balance.opening.min(most()) } else { f64::INFINITY }
}

/// A = share (T + U) + (2θ − 1)/6 h² fᵀM⁻¹f + the work of pushing on overlap + rounding. A step may gain accuracy E + A.
fn energy_allowance(model: &Model, scheme: &Scheme, balance: &EnergyBalance, h: f64) -> EnergyAllowance {
    let share = energy_share(model, h) + SOLVER_ENERGY_ERROR * balance.tolerance;
    let implicit = scheme.between(balance.bodies.iter().copied()).implicit;
    // A first-order step errs by a share of h² fᵀM⁻¹f in any swing, and the push on old overlap works by a small one.
    let fall = h * h * free_loading(model, balance);
    // Only what moves can swing, and no solid that supports hold wholly. A linkage that friction has locked keeps the whole,
    // since its forces grow as its sub-steps shrink.
    let may_swing = |body: usize| model.bodies[body].dirichlet.as_ref().is_none_or(|held| !held.is_complete);
    let free = balance.bodies.iter().zip(&balance.loadings).filter(|(body, _)| may_swing(**body));
    let free = h * h * free.map(|(_, loading)| loading).sum::<f64>();
    let swinging = if is_loose(balance) || balance.has_solids { free.min(balance.kinetic) } else { free };
    let falling = ((2.0 * implicit - 1.0) / 6.0 * swinging).min(most_swing(model, balance, h))
        + balance.pushing.min(RECOVERY * fall);
    // Rigid bodies may be lifted out of an overlap. A self-locked solid or spring would store any amount under the same push.
    // Faces that a static step only sets at their true gaps throw nothing, and no shorter step would do it otherwise.
    let settles = balance.has_mortar && balance.bodies.iter().all(|&body| scheme.methods[body] == Method::Static);
    let lifting = if (balance.has_solids || balance.has_compliance) && !settles { 0.0 } else { balance.pushing };
    let scale = energy_scale(model, balance);
    let substep = share * (balance.kinetic + balance.stored) + falling + lifting.min(scale) + balance.noise;
    EnergyAllowance { substep, step: model.accuracy * scale + substep }
}

/// G = ΔE − W − what the default scheme's damping hands back − what the θ-method gains on the way up of a swing.
fn energy_gain(model: &Model, balance: &EnergyBalance, start: &State, h: f64) -> f64 {
    // A deck may ask for a push on overlap, which does work.
    if !model.contact.stabilization.bounds_overlap() {
        return 0.0;
    }
    // An impact is no swing.
    let is_impact = is_loose(balance) && balance.impact.is_some();
    let swing = if is_impact { 0.0 } else { balance.swing.max(0.0).min(most_swing(model, balance, h)) };
    // No more can be handed back than was ever taken, or booked as work by a first-order step.
    let taken = (start.ledger.dissipated + start.ledger.work.abs()).max(0.0) + balance.straining;
    let handed_back = if model.theta.is_none() { (-balance.damped).clamp(0.0, taken) } else { 0.0 };
    let gain = balance.change - balance.work - handed_back - swing;
    // Rows that push on a self-locked rigid body move nothing, but their forces run off.
    let scale = energy_scale(model, balance);
    gain.max(if balance.pushing > scale { balance.pushing - scale } else { f64::MIN })
}

/// yᵀM y ≤ accuracy (step/h)² ΔxᵀK Δx, since yᵀM y h²/ΔxᵀK Δx is 1/ω², and inertia changes the answer by 1/(ω step)².
fn is_quasi_static(model: &Model, balance: &EnergyBalance, h: f64) -> bool {
    let accuracy = model.accuracy;
    let still = accuracy.powi(3) * 2.0 * balance.stored + (NEGLIGIBLE_FALL * accuracy * h).powi(2) * balance.loading;
    // In a shorter sub-step, the strain of an impact would pass for that of the whole motion.
    let stretch = model.step / h.max(resolving_length(model, balance));
    // Nor does inertia matter where friction between faces takes far more energy than the bodies have.
    let sliding = if balance.has_mortar && balance.impact.is_none() { balance.dissipated * stretch } else { 0.0 };
    balance.moving <= accuracy * (balance.straining * stretch * stretch + sliding) + still && !balance.feels_inertia
}

/// Whether a whole static step would misjudge the viscous forces. It takes the mean rate for the last, so with the time of
/// relaxation τ the strain errs by τ/2 times the change of its rate.
fn creeps(model: &Model, balance: &EnergyBalance, h: f64) -> bool {
    let change = ((balance.accelerating / balance.moving).sqrt() * model.step / h).min(2.0);
    // τ Δε/h over ε, in the norm of the energy.
    let lag = balance.viscous / (2.0 * balance.stored * balance.straining).sqrt();
    balance.straining > 0.0 && balance.moving > balance.noise && change * lag / 2.0 > model.accuracy
}

/// Whether a whole static step would misjudge the joints' levers, which it takes at the start. A torque T then errs by K φ, and
/// T φ is the work of the stresses. In a toggle, that is the whole torque within a few degrees.
fn shifts_levers(model: &Model, balance: &EnergyBalance, h: f64) -> bool {
    let work = (2.0 * balance.stored * balance.straining).sqrt();
    balance.geometric_work * model.step / h > LEVER_ERROR * model.accuracy * work
}

/// ω over the highest that is visible, where ω is the `jerk` over the amplitude of the acceleration. The jerk of a swing
/// passes through zero, and its error does not, so ω is remembered for half a visible period.
fn frequency(model: &Model, control: &ControllerState, balance: &EnergyBalance, jerk: Option<f64>, h: f64) -> f64 {
    let earlier = control.of(balance).map(|(_, history)| history.frequency).fold(0.0, f64::max);
    let latest = jerk.map_or(0.0, |jerk| (jerk * visible_time(model)).min(1.0));
    latest.max(earlier * (-2.0 * h / (VISIBLE_ROWS * model.step)).exp())
}

/// The fastest spin of a body whose axes do not turn. Its nodes follow that by chords, which err by C (ωh)² even with no jerk.
fn spin_by_chords(model: &Model, balance: &EnergyBalance, end: &State) -> f64 {
    let by_chords = |body: &&usize| model.bodies[**body].dirichlet.as_ref().is_some_and(|held| !held.is_complete);
    balance.bodies.iter().filter(by_chords).map(|&body| end.bodies[body].angular_velocity().norm()).fold(0.0, f64::max)
}

/// A static sub-step takes its joints' levers at the start, so it loses the share φ²/2 of a torque that turns them by φ.
fn lever_error(model: &Model, balance: &EnergyBalance, end: &State, h: f64) -> f64 {
    let jointed = balance.bodies.iter().filter(|&&body| model.bodies.is_jointed(body));
    let fastest = jointed.map(|&body| end.bodies[body].fastest_turning(&model.bodies[body].def)).fold(0.0, f64::max);
    (h * fastest).powi(2) / (2.0 * model.accuracy)
}

/// (h/resolving length)² times the `frequency`, since the rate of a motion errs by C (ωh)². So does a `spin` by chords.
fn truncation(model: &Model, balance: &EnergyBalance, spin: f64, frequency: f64, h: f64) -> f64 {
    let resolving = resolving_length(model, balance);
    let spin = (spin * visible_time(model)).min(1.0);
    ((h / resolving).powi(2) * frequency).max((spin * h / resolving).powi(2))
}

/// W − ΔE − damped − dissipated
fn unexplained_loss(balance: &EnergyBalance) -> f64 {
    balance.work - balance.change - balance.damped - balance.dissipated
}

impl Errors {
    /// `forcing` is the highest angular frequency of the formulas.
    pub fn new(
        model: &Model,
        control: &ControllerState,
        scheme: &Scheme,
        balance: &EnergyBalance,
        states: [&State; 2],
        borne: &Borne,
        [h, forcing]: [f64; 2],
    ) -> Self {
        if balance.has_grains {
            return Self::default();
        }
        let (gain, allowance) =
            (energy_gain(model, balance, states[0], h), energy_allowance(model, scheme, balance, h));
        let surplus = (gain - balance.noise) / allowance.step;
        let mut errors = Self { gain: gain / allowance.substep, surplus, ..Self::default() };
        if model.theta.is_some() || control.is_heap(balance) {
            return errors;
        }
        errors.yielding = borne.error(model, balance, states);
        // Plastic strain passes for a stiff response, though it is inertia that drives it.
        let is_struck = balance.bounce > 0.0 || errors.yielding > (YIELDING_PHASE * h / model.step).powi(2);
        errors.is_static = is_quasi_static(model, balance, h)
            && !creeps(model, balance, h)
            && !shifts_levers(model, balance, h)
            && !is_struck;
        if balance.impact.is_none() && h >= resolving_length(model, balance) / 2.0 {
            let of_body = |&body: &usize| Acceleration::new(model, body, states.map(|state| &state.bodies[body]), h);
            errors.accelerations = balance.bodies.iter().map(of_body).collect();
        }
        let first_order =
            control.of(balance).any(|(_, history)| matches!(history.method, Method::Static | Method::Heap));
        if !balance.is_forced || (errors.is_static && (first_order || !balance.is_elastic)) {
            errors.drift = if first_order { lever_error(model, balance, states[1], h) } else { 0.0 };
            return errors;
        }
        let jerk = errors.relative_jerk(model, control, balance, states[1], h);
        errors.frequency = frequency(model, control, balance, jerk, h);
        errors.spin = spin_by_chords(model, balance, states[1]);
        errors.truncation = truncation(model, balance, errors.spin, jerk.map_or(1.0, |_| errors.frequency), h);
        if (balance.has_joints || balance.has_loads) && (jerk.is_none() || errors.frequency >= 1.0) {
            let ends = balance.bodies.iter().flat_map(|&body| states.map(|state| &state.bodies[body]));
            errors.spin = ends.map(|cached| cached.angular_velocity().norm()).fold(0.0, f64::max);
        }
        errors.shifting = balance.shifting;
        if !first_order {
            // The damping holds an energy of order h², and hands it back as the straining slows. The jerk of a slow
            // loading does not show that, where an impact has set the amplitude.
            errors.truncation = errors.truncation.max(-balance.damped / allowance.substep);
            let (loss, of_damping) = (unexplained_loss(balance), DAMPING_ERROR * balance.damped.abs());
            errors.drift = loss.abs().max(balance.jolted.min(balance.dissipated)) / (allowance.substep + of_damping);
            // What is left of a vibration that has been damped away is no measure of a loss.
            let spent = model.accuracy * states[1].ledger.dissipated.max(0.0);
            // The accuracy is for each radian, of which a step may hold many.
            let turns = if balance.may_jam { 1.0 } else { (errors.spin.max(forcing) * visible_time(model)).max(1.0) };
            errors.deficit = (loss - balance.noise) / (turns * allowance.step + of_damping + spent);
        }
        errors
    }

    /// The largest among its bodies, so that a light one is followed as closely as a heavy one.
    fn relative_jerk(
        &mut self,
        model: &Model,
        control: &ControllerState,
        balance: &EnergyBalance,
        end: &State,
        h: f64,
    ) -> Option<f64> {
        let shapes = || control.of(balance).map(|(body, _)| &end.bodies[body]);
        let mass: f64 = shapes().map(|cached| cached.shape.mass).sum();
        let speed: f64 = shapes().map(|cached| cached.shape.mass * cached.state.velocity.norm_squared()).sum();
        // Accelerations are known no better than the solver balances the loads and keeps the velocities.
        let (accuracy, time) = (model.accuracy, visible_time(model));
        let relative_noise = balance.tolerance / accuracy;
        let noise_floor = relative_noise * relative_noise * balance.loading
            + (relative_noise * relative_noise * 2.0 * balance.kinetic
                + SPEED_NOISE_SQUARED * (speed + balance.kinetic)
                + balance.noise)
                / (time * time);
        control.of(balance).enumerate().try_fold(0.0, |largest: f64, (at, (body, history))| {
            let latest = self.accelerations.get_mut(at).filter(|_| !history.acceleration.is_empty())?;
            let change: Vec<Vec3> =
                latest.values.iter().zip(&*history.acceleration).map(|(now, before)| now - before).collect();
            let jerk = mass_norm(model, body, &end.bodies[body], &change) / (history.age + h / 2.0).powi(2);
            // The jerk of a fast vibration passes through zero too, so the remembered frequency must agree.
            latest.is_visible = jerk * time * time <= latest.square && history.frequency < CLEARLY_VISIBLE;
            let least =
                (accuracy * accuracy * balance.loadings[at]).max(noise_floor * end.bodies[body].shape.mass / mass);
            Some(largest.max((jerk / (history.peak.max(latest.square) + least)).sqrt()))
        })
    }
}
