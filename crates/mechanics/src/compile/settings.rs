//! Checks the steps, the solver and the output.

use flexcone_cone::{Law, PRESETS, Preset, RhoPolicy, Shuffle, Solver};
use flexcone_spec::{self as spec, Checker, Contact, Fault, Spec, Time};

const MOST_STEPS: f64 = 1e10;

pub(super) fn steps(check: &mut Checker, time: &Time) -> u64 {
    let ratio = check.positive("end", time.end) / check.positive("step", time.step);
    if check.clean() && ratio > MOST_STEPS {
        check.fault("step", format!("makes {ratio:.1e} steps, and a run may have {MOST_STEPS:e}; lengthen it"));
    }
    time.theta.map(|theta| check.between("theta", theta, 0.5, 1.0));
    if let Some(accuracy) = time.accuracy {
        check.number("accuracy", accuracy, accuracy > 0.0 && accuracy <= 0.1, "above 0 and at most 0.1");
        let both = "`theta` selects fixed steps, with no control of the error; remove `theta`, or remove `accuracy`";
        check.require("accuracy", time.theta.is_none(), both);
    }
    (ratio * (1.0 - 1e-12)).ceil() as u64
}

/// For a problem from a file: the tolerance defaults to FCLIB's usual 1e-8, and the iterations have no limit.
pub fn standalone_solver(given: &spec::Solver, law: Option<&str>) -> Result<(Solver, Law), Vec<Fault>> {
    let default = Solver { tolerance: 1e-8, max_iterations: usize::MAX, ..Solver::default() };
    Checker::run(|check| Some((solver(check, given, default), check.choice("law", law, &Contact::LAWS))))
}

pub(super) fn solver(check: &mut Checker, given: &spec::Solver, default: Solver) -> Solver {
    let (tolerance, rho) = (given.fixed_tolerance().unwrap_or(default.tolerance), given.rho.unwrap_or(default.rho));
    let lambda = given.lambda.unwrap_or(default.lambda);
    check.require("max_iterations", given.max_iterations != Some(0), "must be at least 1");
    check.choice("device", given.device.as_deref(), &spec::Solver::DEVICES);
    let preset = given.method.as_deref().and_then(|name| {
        let preset = Preset::named(name);
        if preset.is_none() {
            let advice = spec::suggestion(name, PRESETS.iter().map(|preset| preset.name));
            check.fault("method", format!("there is no method `{name}`; {advice} ({})", spec::Solver::METHODS));
        }
        preset
    });
    let policy = given.rho_policy.as_deref().map(|name| check.choice("rho_policy", Some(name), &RhoPolicy::NAMED));
    Solver {
        method: preset.map_or(default.method, |preset| preset.method),
        policy: policy.unwrap_or(default.policy),
        rho: check.number("rho", rho, (1e-8..=1e4).contains(&rho), "from 1e-8 to 1e4"),
        omega: given.omega.map(|omega| check.number("omega", omega, omega > 0.0 && omega < 2.0, "above 0 and below 2")),
        lambda: check.number("lambda", lambda, lambda > 0.0 && lambda <= 1.0, "above 0 and at most 1"),
        shuffle: given.shuffle.as_deref().map(|name| check.choice("shuffle", Some(name), &Shuffle::NAMED)),
        tolerance: check.number("tolerance", tolerance, tolerance > 0.0 && tolerance < 1.0, "above 0 and below 1"),
        max_iterations: given.max_iterations.unwrap_or(default.max_iterations),
        ..default
    }
}

/// And what can only be judged once the other settings are sound.
pub(super) fn check_output(check: &mut Checker, spec: &Spec, last: u64, solver: &Solver) {
    let Spec { output, export, contact, .. } = spec;
    for (key, interval) in [("every", output.every), ("checkpoint", output.checkpoint)] {
        interval.map(|interval| check.under("output").positive(key, interval));
    }
    if !check.clean() {
        return;
    }
    let frictions = contact.pair.iter().filter_map(|pair| pair.values.friction).chain(contact.values.friction);
    if let Some(refusal) = solver.method.refusal_of_friction().filter(|_| frictions.sum::<f64>() > 0.0) {
        check.under("solver").fault("method", format!("the model has friction, and this method {refusal}"));
    }
    let check = &mut check.under("export");
    if let Some(step) = export.steps.iter().find(|&&step| step == 0 || step as u64 > last) {
        check.fault("steps", format!("there is no step {step}; this run has steps 1 to {last}"));
    }
    check.require("every", export.every != Some(0), "must be at least 1");
    let chosen = !export.steps.is_empty() || export.every.is_some() || export.unconverged;
    check.require("matrix_market", chosen || !export.matrix_market, "needs `steps`, `every` or `unconverged = true`");
}
