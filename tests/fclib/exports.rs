//! Steps of a deck as FCLIB and Matrix Market files.

use crate::*;

fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn with_deck(deck: &str) -> Folder {
    let folder = Folder::with(b"");
    std::fs::copy(project_file(deck), folder.path("deck.toml")).unwrap();
    folder
}

fn exported(folder: &Folder) -> Vec<String> {
    let entries = std::fs::read_dir(folder.path("out/problems")).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The impulse under the column of `inputs/sphere-stack.toml`: its weight times the step.
const WEIGHT: f64 = 10190.0 * 9.8 * 0.01;

#[test]
fn a_chosen_step_is_written_in_both_formats_and_solves_to_the_same_forces() {
    let folder = with_deck("inputs/sphere-stack.toml");
    folder.call("run deck.toml --out out --set export.steps=[2] --set export.matrix_market=true", 0, &[]);
    let parts = ["-H.mtx", "-M.mtx", "-f.mtx", "-mu.mtx", "-w.mtx", ".hdf5"];
    assert_eq!(exported(&folder), parts.map(|part| format!("step-000002{part}")));
    let file = "out/problems/step-000002.hdf5";
    let own = folder.numbers(file, "solution/r");
    let again = ContactProblem::read(folder.path(file)).unwrap().solve(&Solver::new("auto")).unwrap();
    assert!((own[0] - WEIGHT).abs() < 1e-3 && (again.impulses()[0] - WEIGHT).abs() < 1e-3);
    for (part, dataset, shape) in [("M", "M/x", "120 120"), ("H", "H/x", "120 60"), ("mu", "vectors/mu", "20 1")] {
        let text = folder.text(&format!("out/problems/step-000002-{part}.mtx"));
        assert!(text.starts_with("%%MatrixMarket matrix coordinate real general"));
        let mut lines = text.lines().filter(|line| !line.starts_with('%'));
        assert!(lines.next().unwrap().starts_with(shape));
        let values: Vec<f64> = lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
        assert_eq!(values, folder.numbers(file, &format!("fclib_global/{dataset}")));
    }
}

#[test]
fn unconverged_steps_are_exported_and_a_rerun_removes_only_its_own_files() {
    let folder = with_deck("inputs/sphere-stack.toml");
    let run =
        "run deck.toml --out out --set time.end=0.02 --set export.unconverged=true --set solver.unconverged=accept";
    folder.call(&format!("{run} --set solver.method=jacobi --set solver.max_iterations=5"), 0, &["did not converge"]);
    assert_eq!(exported(&folder), ["step-000001.hdf5", "step-000002.hdf5"]);
    folder.call("solve out/problems/step-000001.hdf5 --out out/problems/step-000001-solved.hdf5", 0, &[]);
    folder.call(&format!("{run} --force"), 0, &["all converged"]);
    assert_eq!(exported(&folder), ["step-000001-solved.hdf5"]);
}

#[test]
fn a_deck_is_told_of_steps_that_it_lacks_and_of_methods_that_cannot_take_it() {
    let folder = with_deck("inputs/sphere-stack.toml");
    folder.call("run deck.toml --set export.steps=[11]", 2, &["there is no step 11", "1 to 10"]);
    folder.call("run deck.toml --set solver.method=gpminres", 2, &["solver.method", "frictionless", "`auto`"]);
    folder.call("run deck.toml --set solver.method=gpminres --set contact.friction=0", 0, &["all converged"]);
    with_deck("inputs/bars-soft.toml").call(
        "run deck.toml --set time.end=0.01 --set time.step=0.01 --set export.steps=[1]",
        0,
        &["no contacts"],
    );
}

#[test]
fn hard_steps_of_stacks_and_stiff_solids_converge_from_nothing_on_any_number_of_threads() {
    for (deck, end, least) in [("box-stack", 0.3, 6), ("groove", 0.64, 7), ("steel-stack", 0.03, 3), ("wall", 0.16, 4)]
    {
        let folder = with_deck(&format!("benches/decks/{deck}.toml"));
        folder.call(&format!("run deck.toml --out out --set time.end={end}"), 0, &["all converged"]);
        assert!(exported(&folder).len() >= least, "{deck}");
        for name in exported(&folder) {
            let problem = ContactProblem::read(folder.path("out/problems").join(&name)).unwrap();
            let [one, three] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| problem.solve(&Solver::new("auto").max_iterations(10_000)).unwrap())
            });
            assert!(one.converged() && one == three, "{deck} {name}: {:e}", one.error());
        }
    }
}

#[test]
fn a_step_with_joints_springs_and_friction_solves_again_to_the_same_motion() {
    let folder = with_deck("tests/frozen/deck-format-1-joints.toml");
    folder.call("run deck.toml --out out --set export.steps=[5]", 0, &["all converged"]);
    let file = "out/problems/step-000005.hdf5";
    let again = ContactProblem::read(folder.path(file)).unwrap().solve(&Solver::new("auto").tolerance(1e-11)).unwrap();
    assert!(again.converged() && again.multipliers().len() > 20);
    near(again.body_velocities(), &folder.numbers(file, "solution/v"));
}

#[test]
fn the_frozen_export_still_opens() {
    let problem = ContactProblem::read(project_file("tests/frozen/export-format-1.hdf5")).unwrap();
    assert_eq!(problem.contacts(), 20);
    assert!((problem.solve(&Solver::new("auto")).unwrap().impulses()[0] - WEIGHT).abs() < 1e-3);
}
