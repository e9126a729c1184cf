//! `solve`, `compare` and `methods`.

use crate::*;

#[test]
fn solve_reports_and_writes_the_problem_with_its_solution() {
    let folder = Folder::with(&slipping(TRIPLETS).with("guesses/number", &[4.0]).bytes());
    let report = folder.json("solve problem.hdf5 --method NSN-AC-GP --tolerance 1e-10 --out out.hdf5", 0);
    assert!(report["converged"] == true && report["error"].as_f64().unwrap() <= 1e-10);
    assert!(report["iterations"].as_u64().unwrap() > 0 && report["seconds"].as_f64().unwrap() > 0.0);
    near(&folder.numbers("out.hdf5", "solution/r"), &[2.0, -1.0, 0.0]);
    near(&folder.numbers("out.hdf5", "solution/u"), &[0.0, 1.0, 0.0]);
    // A file can be solved onto itself, and keeps what else it held.
    folder.call("solve out.hdf5 --law relaxed --out out.hdf5", 0, &["1 contact:"]);
    let u = folder.numbers("out.hdf5", "solution/u");
    assert!(u[1] > 0.1 && (u[0] - 0.5 * u[1]).abs() < 1e-7);
    for kept in ["fclib_local/W/p", "fclib_local/guesses/number"] {
        assert_eq!(folder.numbers("out.hdf5", kept), folder.numbers(FILE, kept));
    }
}

#[test]
fn the_error_is_that_of_fclib() {
    let folder = Folder::with(&slipping(ROWS).bytes());
    let report = folder.json("solve problem.hdf5 --method jacobi --max-iterations 3 --out out.hdf5", 3);
    let [r, u] = ["solution/r", "solution/u"].map(|name| folder.numbers("out.hdf5", name));
    near(&u, &[2.0 * r[0] + 0.5 * r[1] - 3.5, 0.25 * r[0] + r[1] + 1.5, 0.0]);
    // r − û lies beyond the cone's side of negative r_T.
    let trial = [r[0] - u[0] - 0.5 * u[1].abs(), r[1] - u[1]];
    assert!(-trial[1] > 0.5 * trial[0]);
    let height = (trial[0] - 0.5 * trial[1]) / 1.25;
    near(&[report["error"].as_f64().unwrap()], &[(r[0] - height).hypot(r[1] + 0.5 * height) / 3.5_f64.hypot(1.5)]);
    assert!(report["converged"] == false && report["iterations"] == 3);
}

#[test]
fn falling_short_and_bad_flags_name_their_remedies() {
    let folder = Folder::with(&slipping(ROWS).bytes());
    for (flags, status, phrase) in [
        ("--method fp-ds --max-iterations 2", 3, "raise --max-iterations, or use --method auto"),
        ("--time-limit 1e-12", 3, "raise --time-limit"),
        ("--method kucera", 2, "frictionless problems only; use `auto`"),
        ("--method nsgs", 2, "did you mean `nsgs-"),
        ("--tolerance -1", 2, "--tolerance: must be above 0"),
        ("--omega 2.5", 2, "--omega: must be above 0 and below 2"),
        ("--law tresca", 2, "`coulomb`, `relaxed`"),
        ("--time-limit nan", 2, "seconds above zero"),
        ("--out nowhere/out.hdf5", 1, "cannot write nowhere/out.hdf5"),
    ] {
        folder.call(&format!("solve problem.hdf5 {flags}"), status, &[phrase]);
    }
}

#[test]
fn compare_writes_a_row_for_each_run_and_the_plots() {
    let folder = Folder::with(&slipping(ROWS).bytes());
    std::fs::create_dir(folder.path("more")).unwrap();
    for name in ["more/problem.hdf5", "more/=a<b,c.H5"] {
        std::fs::write(folder.path(name), slipping(ROWS).with("vectors/mu", &[0.0]).bytes()).unwrap();
    }
    let arguments = "compare problem.hdf5 more --methods auto,jacobi,kucera --max-iterations 20 --out out";
    let summary = folder.call(arguments, 0, &["frictionless"]);
    assert!(summary.contains("3/3") && summary.contains("0/3"), "{summary}");
    let table = folder.text("out/results.csv");
    assert_eq!(table.lines().count(), 10);
    for row in [
        "problem,1,auto,converged,",
        "problem,1,kucera,refused,",
        "\"'=a<b,c\",1,jacobi,unconverged,",
        "problem-2,1,auto,",
    ] {
        assert!(table.lines().any(|line| line.starts_with(row)), "no {row} in:\n{table}");
    }
    for plot in ["profile", "convergence/problem-2-iterations", "convergence/=a<b,c-seconds"] {
        let svg = folder.text(&format!("out/{plot}.svg"));
        assert!(svg.starts_with("<svg") && svg.contains("jacobi") && !svg.contains("a<b") && !svg.contains("NaN"));
    }
    std::fs::write(folder.path("more/cut.hdf5"), &slipping(ROWS).bytes()[..300]).unwrap();
    folder.call("compare more --out other", 2, &["cut.hdf5"]);
    assert!(!folder.path("other").exists());
}

#[test]
fn the_command_the_library_and_the_docs_list_the_same_methods() {
    let folder = Folder::with(b"");
    let (listed, table) = (folder.json("methods", 0), folder.call("methods", 0, &[]));
    let docs = include_str!("../../docs/solvers.md");
    assert_eq!(listed.as_array().unwrap().len(), Solver::methods().count());
    for (entry, name) in listed.as_array().unwrap().iter().zip(Solver::methods()) {
        assert_eq!(entry["name"], name);
        let source = entry["source"].as_str().unwrap();
        assert!(table.lines().any(|line| line.starts_with(&format!("{name} ")) && line.contains(source)));
        assert!(docs.contains(&format!("`{name}`")), "docs/solvers.md lacks {name}");
    }
}
