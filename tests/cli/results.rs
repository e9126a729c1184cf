//! What a run writes and says, when it goes well and when it does not.

use crate::{Call, DECK};
use vtkio::model::{Attribute, DataSet, Piece, UnstructuredGridPiece};

/// The time and file of each entry of the collection.
fn listed(call: &Call) -> Vec<(f64, String)> {
    let text = call.read("results.pvd");
    assert!(text.ends_with("</Collection>\n</VTKFile>\n"));
    let entry = |line: &str| {
        let quoted: Vec<&str> = line.split('"').collect();
        (quoted[1].parse().unwrap(), quoted[7].to_string())
    };
    text.lines().filter(|line| line.starts_with("<DataSet")).map(entry).collect()
}

fn piece(call: &Call, file: &str) -> UnstructuredGridPiece {
    let DataSet::UnstructuredGrid { mut pieces, .. } = vtkio::Vtk::import(call.path(file)).unwrap().data else {
        panic!("not a grid")
    };
    let Piece::Inline(piece) = pieces.remove(0) else { panic!("not inline") };
    *piece
}

fn point_data(call: &Call, file: &str, name: &str) -> Vec<f64> {
    let piece = piece(call, file);
    let Some(Attribute::DataArray(array)) = piece.data.point.iter().find(|array| array.name() == name) else {
        panic!("no {name}")
    };
    array.data.cast_into().unwrap()
}

#[test]
fn a_run_writes_frames_at_their_true_times_with_the_fields_of_the_history() {
    let call = Call::new("run", DECK, &["--set", "output.every=0.075"]);
    call.expect(0, &["step 20/20, t = 0.2", "all converged"]);
    assert!(call.stdout.is_empty() && !call.stderr.contains(['\r', '\x1b']));
    let frames = listed(&call);
    assert!(frames.iter().step_by(3).map(|frame| frame.0).eq([0.0, 0.08, 0.15, 0.2]));
    assert!(call.read(&frames[2].1).contains("NumberOfPoints=\"0\""));
    assert!(call.read(&frames[9].1).contains("vtkZLibDataCompressor"));
    assert!(point_data(&call, &frames[9].1, "displacement").chunks(3).all(|shift| (shift[2] + 0.05).abs() < 1e-7));
    let lift: f64 = point_data(&call, &frames[11].1, "force").iter().skip(2).step_by(3).sum();
    assert!((lift - 78.5).abs() < 1e-3 && (lift - call.column("cube.fz")[20]).abs() < 1e-9);
    let summary = call.summary();
    assert_eq!(
        (&summary["status"], &summary["steps"], &summary["dofs"]),
        (&"converged".into(), &20.into(), &81.into())
    );
    let phases: f64 = summary["seconds"].as_object().unwrap().values().map(|seconds| seconds.as_f64().unwrap()).sum();
    assert!((phases - summary["stepping_seconds"].as_f64().unwrap()).abs() < 1e-9);
}

#[test]
fn many_spheres_are_points_with_a_radius_and_fields_can_be_left_out() {
    let balls = "[[rigid]]\nname = \"ball\"\nshape = { type = \"sphere\", radius = 0.25 }\nmass = 1\n\
                 position = [1, 0, 9]\nangular_velocity = [0, 3, 0]\nrepeat = [{ count = 101, offset = [1, 0, 0] }]\n";
    let blocks =
        |call: &Call| listed(call).into_iter().filter(|frame| frame.0 == 0.0).map(|frame| frame.1).collect::<Vec<_>>();
    let files = |names: &[&str]| names.iter().map(|name| format!("frames/{name}_00000.vtu")).collect::<Vec<_>>();
    let run = |set: &str| Call::new("run", format!("{DECK}{balls}"), &["--set", "time.end=0.01", "--set", set]);

    let call = run("output.every=1");
    assert_eq!(files(&["solids", "rigid", "spheres", "contacts"]), blocks(&call));
    assert_eq!(point_data(&call, "frames/spheres_00001.vtu", "radius"), [0.25; 101]);
    assert_eq!(point_data(&call, "frames/spheres_00001.vtu", "body")[100], 101.0);
    assert!((point_data(&call, "frames/spheres_00001.vtu", "velocity")[302] + 0.1).abs() < 1e-12);
    assert!((point_data(&call, "frames/spheres_00001.vtu", "angular_velocity")[1] - 3.0).abs() < 1e-12);
    assert!(call.read("frames/rigid_00001.vtu").contains("NumberOfCells=\"2\""));

    let call = run("output={ fields = ['von_mises'], spheres = 'triangles' }");
    assert_eq!(files(&["solids", "rigid"]), blocks(&call));
    let solids = call.read("frames/solids_00001.vtu");
    assert!(solids.contains("von_mises") && !solids.contains("stress") && !solids.contains("velocity"));
    run("output.fields=['velocty']").expect(2, &["output.fields.0", "did you mean `velocity`"]);
}

#[test]
fn frames_hold_only_the_bodies_that_are_present_and_planes_end_at_each_other() {
    let more = "[[rigid]]\nname = \"wall\"\nshape = { type = \"plane\", normal = [1, 0, 0] }\nfixed = true\n\
                position = [-0.1, 0, 0]\n[[rigid]]\nname = \"ball\"\nshape = { type = \"sphere\", radius = 0.01 }\n\
                mass = 1\nfill = { spare = 200 }\n[[source]]\nname = \"tap\"\nbody = \"ball\"\nrate = 100\n\
                region = { min = [1, 0, 1], max = [2, 1, 2] }\n";
    let call = Call::new("run", format!("{DECK}{more}"), &["--set", "time.end=0.1"]);
    assert!(call.expect(0, &[]).read("frames/spheres_00000.vtu").contains("NumberOfPoints=\"0\""));
    assert!((9..=10).contains(&point_data(&call, "frames/spheres_00010.vtu", "radius").len()));
    let corners: Vec<f64> = piece(&call, "frames/rigid_00010.vtu").points.cast_into().unwrap();
    assert!(corners.len() == 3 * 8 && corners.chunks(3).all(|at| at[0] > -0.1 - 1e-12 && at[2] > -1e-12));
    assert!(corners.chunks(3).any(|at| at[0] > 2.0), "the ground reaches under the source");
}

#[test]
fn threads_change_no_byte() {
    let deck = std::fs::read(crate::project_file("inputs/ball-and-blocks.toml")).unwrap();
    let [one, three] =
        ["1", "3"].map(|threads| Call::new("run", &deck, &["--threads", threads, "--set", "time.end=0.3"]));
    assert_eq!(one.expect(0, &[]).read("history.csv"), three.read("history.csv"));
    assert!(listed(&one).iter().all(|(_, file)| one.read(file) == three.read(file)));
}

#[test]
fn an_unconverged_step_is_warned_of_and_counted() {
    let deck = format!("{DECK}[solver]\nmethod = 'admm'\nmax_iterations = 1\nunconverged = 'accept'\n");
    let call = Call::new("run", deck, &["--set", "time.theta=1", "--set", "solver.tolerance=1e-6"]);
    call.expect(0, &["warning: step 10 (t = 0.1) did not converge", "steps did not converge"]);
    let above = call.column("error").iter().filter(|&&error| error > 1e-6).count();
    assert!(above > 0 && call.summary()["unconverged_steps"] == above && call.summary()["status"] == "unconverged");
}

#[test]
fn a_state_that_is_not_finite_stops_the_run_and_leaves_whole_results() {
    let rocket =
        "[[rigid]]\nname = \"rocket\"\nshape = { type = \"sphere\", radius = 1 }\nmass = 1\nposition = [0, 0, 5]\n";
    let call = Call::new("run", format!("{DECK}{rocket}[[load]]\nbody = \"rocket\"\nforce = [0, 0, 1e103]\n"), &[]);
    call.expect(3, &["`rocket` is not finite"]);
    let times = call.column("time");
    assert!(times.len() > 2 && call.column("energy").iter().all(|energy| energy.is_finite()));
    assert!(call.summary()["status"] == "failed" && call.summary()["steps"] == times.len() - 1);
    assert_eq!(listed(&call).last().unwrap().0, times[times.len() - 1]);
}

#[test]
fn the_reasons_for_shorter_steps_are_told_on_request() {
    let reason = "is taken again: the error in time is above the accuracy at `cube`";
    Call::new("run", DECK, &["-v"]).expect(0, &[reason]);
    assert!(!Call::new("run", DECK, &[]).expect(0, &[]).stderr.contains(reason));
}

#[test]
fn overlap_at_the_start_is_reported() {
    let call = Call::new("run", DECK, &["--set", "solid.cube.position=[0,0,0.04]"]);
    call.expect(0, &["warning: `ground` and `cube` overlap by 1.000e-2 at the start"]);
    assert!(call.column("cube.vz").iter().all(|speed| speed.abs() < 1e-5));
}

#[test]
fn a_second_run_replaces_its_own_files_and_no_others() {
    let first = Call::new("run", DECK, &[]);
    std::fs::write(first.path("frames/notes.vtu"), "mine").unwrap();
    let second = Call::within(first.folder, "run", &["--force", "--set", "time.end=0.01"]);
    assert_eq!(std::fs::read_dir(second.path("frames")).unwrap().count(), listed(&second).len() + 1);
    assert_eq!(second.read("frames/notes.vtu"), "mine");
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    Call::new("run", DECK, &["--out", "deck.toml/results"]).expect(1, &["cannot write deck.toml/results"]);
}
