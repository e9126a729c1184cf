//! Runs and sweeps with steps that do not converge: `solver.unconverged`.

use crate::folder::{Folder, Outcome};

/// One sweep cannot solve a stack under a heavy block.
const STACK: &str = "format = 1
gravity = [0, 0, -9.81]
time = { step = 0.01, end = 0.05 }
solver = { method = 'gauss-seidel', max_iterations = 1 }
rigid = [
  { name = 'ground', fixed = true, shape = { type = 'plane', normal = [0, 0, 1] } },
  { name = 'brick', mass = 1, shape = { type = 'box', size = [1, 1, 1] }, position = [0, 0, 0.5] },
  { name = 'top', mass = 1000, shape = { type = 'box', size = [1, 1, 1] }, position = [0, 0, 1.5] },
]";
const ACCEPT: &str = "--set solver.unconverged=accept";
const REMEDY: &str = "solver.unconverged = \"accept\"";
const SWEEP: &str = "sweep deck.toml --out out --table cases.csv";
const CASES: &str = "case,solver.method,solver.max_iterations\nsound,auto,2000\nshort,gauss-seidel,1\n";

#[test]
fn a_run_that_falls_short_writes_everything_and_fails_unless_that_is_accepted() {
    let folder = Folder::with_deck(STACK);
    folder.call("run deck.toml --out failed").expect(3, &["of 5 steps did not converge", REMEDY]);
    folder.call(&format!("run deck.toml --out accepted {ACCEPT}")).expect(0, &["of 5 steps did not converge", "done"]);
    folder.expect_same_results("failed", "accepted");
    assert!(folder.steps("failed") == 5 && folder.summary("failed")["status"] == "unconverged");
    for (overrides, accepts) in [(&[][..], false), (&["solver.unconverged=accept"], true)] {
        let model = flexcone::Model::from_deck(folder.path("deck.toml"), overrides).unwrap();
        assert_eq!(model.accepts_unconverged(), accepts);
    }
}

#[test]
fn an_error_of_advance_to_ends_with_the_warnings_so_far() {
    let folder = Folder::with_deck(STACK.replace("[0, 0, 1.5]", "[0, 0, 1.49]"));
    let failure = |overrides: &[&str]| {
        let model = flexcone::Model::from_deck(folder.path("deck.toml"), overrides).unwrap();
        flexcone::Simulation::new(&model).unwrap().advance_to(f64::INFINITY).unwrap_err().to_string()
    };
    let overlap = "\nwarning: `brick` and `top` overlap";
    let short = failure(&[]);
    assert!(short.contains(overlap) && short.matches("did not converge").count() == 1, "{short}");
    // This load ceases to be a number in the twentieth step.
    let load = "load=[{ body = 'top', force = [0, 0, 'sqrt(0.195 - t)'] }]";
    let failed = failure(&["solver.unconverged=accept", "time.end=1", load]);
    assert!(failed.starts_with("the step from t = 0.19") && failed.contains(overlap), "{failed}");
    assert!(failed.matches("\nwarning: ").count() == 10 && failed.contains(" more)\n"), "{failed}");
}

#[test]
fn the_choice_may_change_on_resuming_and_covers_the_earlier_steps() {
    let folder = Folder::with_deck(STACK);
    folder.call("run deck.toml --out out").expect(3, &[]);
    folder.call(&format!("run deck.toml --out out --resume {ACCEPT}")).expect(0, &["resuming after step 5"]);
    folder.call("run deck.toml --out out --resume").expect(3, &["resuming after step 5", REMEDY]);
}

#[test]
fn a_sweep_keeps_a_case_that_falls_short_and_fails_unless_that_is_accepted() {
    let folder = Folder::with_deck(STACK);
    folder.write("cases.csv", CASES);
    folder.call(SWEEP).expect(3, &["short: unconverged; see", "1 converged, 1 unconverged", REMEDY]);
    let (table, before) = (folder.read("out/sweep.csv"), folder.files("out/short"));
    let row = table.lines().next_back().unwrap();
    assert!(row.starts_with("short,gauss-seidel,1,unconverged,5,") && row.contains(",0.05,"), "{table}");
    folder.call(SWEEP).expect(3, &["0 to run", REMEDY]);
    folder.call(&format!("{SWEEP} {ACCEPT}")).expect(0, &["0 to run", "done: 1 converged, 1 unconverged"]);
    assert!(folder.files("out/short") == before && folder.read("out/sweep.csv") == table);
}

#[test]
fn a_slurm_task_fails_if_a_case_of_its_own_falls_short() {
    let folder = Folder::with_deck(STACK);
    folder.write("cases.csv", CASES);
    let submit = || Outcome::from(folder.command(&format!("{SWEEP} --slurm")).env("PATH", "").output().unwrap());
    submit().expect(1, &["cannot start sbatch"]);
    folder.call("sweep-task out 1").expect(3, &["1 unconverged", REMEDY]);
    folder.call("sweep-task out 0").expect(0, &["done: 1 converged"]);
    let before = folder.files("out/short");
    folder.call("sweep-task out 1").expect(3, &[]);
    submit().expect(3, &["0 to run", "1 converged, 1 unconverged"]);
    assert!(folder.files("out/short") == before);
}
