//! What a report holds. `.ci/check_report.py` opens one in a browser.

use crate::{Call, DECK};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

fn report(run: Call) -> Call {
    run.then(&["report", "results/deck"])
}

fn data(html: &str) -> Value {
    let (_, rest) = html.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn page(report: &Call) -> Value {
    data(&report.expect(0, &[]).read("report.html"))
}

fn levels(page: &Value) -> Vec<&str> {
    page["verdicts"].as_array().unwrap().iter().map(|verdict| verdict["level"].as_str().unwrap()).collect()
}

fn reals(text: &Value) -> Vec<f32> {
    let bytes = BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Rewrites one column of the history's last row.
fn falsify(run: &Call, column: &str, value: f64) {
    let text = run.read("history.csv");
    let at = text.lines().next().unwrap().split(',').position(|name| name == column).unwrap();
    let (earlier, last) = text.trim_end().rsplit_once('\n').unwrap();
    let mut cells: Vec<String> = last.split(',').map(String::from).collect();
    cells[at] = value.to_string();
    std::fs::write(run.path("history.csv"), format!("{earlier}\n{}\n", cells.join(","))).unwrap();
}

#[test]
fn a_sound_run_is_judged_good_and_its_curves_and_motion_are_its_results() {
    let call = report(Call::new("run", DECK, &[]));
    let page = page(call.expect(0, &["All 20 steps converged", "The energy balance holds"]));
    assert_eq!(levels(&page), ["good"; 3]);
    let (curves, frames) = (&page["runs"][0]["curves"], page["runs"][0]["motion"]["frames"].as_array().unwrap());
    let column = curves["names"].as_array().unwrap().iter().position(|name| name == "cube.z").unwrap();
    let (plotted, heights) = (curves["columns"][column].as_array().unwrap(), call.column("cube.z"));
    assert!(plotted.len() == 21 && frames.len() == 21);
    let top =
        |frame: &Value| reals(&frame["poses"][0]["points"]).into_iter().skip(2).step_by(3).fold(f32::MIN, f32::max);
    for (step, height) in heights.iter().enumerate() {
        assert!((plotted[step].as_f64().unwrap() - height).abs() < 1e-10);
        assert!((f64::from(top(&frames[step]) - top(&frames[0])) - (height - heights[0])).abs() < 1e-6);
    }
    assert_eq!(reals(&frames[0]["poses"][0]["points"]).len(), 3 * 26, "the node inside is not drawn");
}

#[test]
fn each_verdict_turns_with_its_cause() {
    let starved = Call::new("run", DECK, &["--set", "solver.max_iterations=1", "--set", "solver.method=admm"]);
    assert_eq!(levels(&page(report(starved).expect(0, &["steps did not converge"])))[0], "doubtful");
    let run = Call::new("run", DECK, &[]);
    falsify(&run, "penetration", 0.02);
    falsify(&run, "energy_error", 100.0);
    let falsified = report(run);
    assert_eq!(levels(&page(falsified.expect(0, &["0.02, at t = 0.2: 30%", "a gain of 100"]))), ["good", "bad", "bad"]);
    let lifted = Call::new("run", format!("{DECK}[[load]]\nbody = \"cube\"\nforce = [0, 0, 200]\n"), &[]);
    assert_eq!(levels(&page(&report(lifted))), ["good"; 3]);
}

/// The report on a driven or an undriven run with this history. A row is kinetic energy, work and dissipation.
fn report_on(rows: &[[f64; 3]], driven: bool, balanced: bool) -> Call {
    let run = Call::new("run", DECK, &["--set", "time.end=0.02"]);
    let mut history = "time,kinetic,potential,elastic,energy,penetration,error".to_string();
    history += if balanced { ",work,dissipated,energy_error\n" } else { "\n" };
    for (time, [kinetic, work, dissipated]) in rows.iter().enumerate() {
        let error = kinetic - rows[0][0] - work + dissipated;
        history += &format!("{time},{kinetic},0,0,{kinetic},0,0");
        history += &if balanced { format!(",{work},{dissipated},{error}\n") } else { "\n".into() };
    }
    let mut summary = run.summary();
    summary["driven"] = driven.into();
    std::fs::write(run.path("summary.json"), summary.to_string()).unwrap();
    std::fs::write(run.path("history.csv"), history).unwrap();
    report(run)
}

#[test]
fn the_energy_balance_is_plotted_and_judged_against_the_largest_energy_exchanged() {
    let cases = [
        // A drive works against friction, and the energy itself hardly varies.
        ([[1.0, 0.0, 0.0], [1.5, 50.0, 50.0], [1.0, 100.0, 100.0]], "good", "its error is 0.5% of"),
        (
            [[10.0, 0.0, 0.0], [5.5, 0.0, 4.0], [0.0, 0.0, 10.0]],
            "doubtful",
            "loss of 0.5 with no cause at t = 1, which is 5%",
        ),
        ([[0.0, 0.0, 0.0], [5.0, 5.0, 0.0], [10.0, 7.0, 0.0]], "bad", "gain of 3 with no cause at t = 2, which is 30%"),
        ([[0.0; 3]; 3], "good", "The work done is 0, and 0 is dissipated"),
    ];
    for (rows, level, phrase) in cases {
        let call = report_on(&rows, true, true);
        let page = page(call.expect(0, &[phrase]));
        assert_eq!(levels(&page)[2], level);
        let curves = &page["runs"][0]["curves"];
        assert!(curves["names"][7] == "work" && curves["columns"][7] == json!(rows.map(|row| row[1])));
        assert!(call.read("report.html").contains(r#""elastic", "work", "dissipated", "energy_error"]"#));
    }
}

#[test]
fn a_history_with_no_energy_balance_is_judged_by_its_gain() {
    let [rising, falling] = [[0.0, 1.0, 10.0], [10.0, 1.0, 0.0]].map(|rows| rows.map(|kinetic| [kinetic, 0.0, 0.0]));
    for (rows, driven, level, phrase) in [
        (falling, false, "good", "No energy appears from nowhere"),
        (rising, false, "bad", "nothing drives"),
        (rising, true, "unjudged", "their work is not recorded"),
    ] {
        assert_eq!(levels(&page(report_on(&rows, driven, false).expect(0, &[phrase])))[2], level);
    }
}

#[test]
fn names_stay_text_in_the_history_and_the_page() {
    let name = "=1+1, \"</script><!--\" & é";
    let run = Call::new("run", DECK.replace("[[probe]]\nname = \"cube\"", &format!("[[probe]]\nname = '{name}'")), &[]);
    assert!(run.read("history.csv").contains(",\"'=1+1, \"\"</script><!--\"\" & é.x\","));
    let call = report(run);
    assert_eq!(page(&call)["runs"][0]["curves"]["names"][19], format!("{name}.x"));
    assert_eq!(call.read("report.html").matches("</script>").count(), 2);
}

#[test]
fn a_run_that_was_cut_short_or_lost_its_frames_is_still_reported() {
    let run = Call::new("run", DECK, &[]);
    let history = run.read("history.csv");
    std::fs::write(run.path("history.csv"), &history[..history.len() - 60]).unwrap();
    std::fs::write(run.path("summary.json"), run.read("summary.json").replace("\"converged\"", "\"running\"")).unwrap();
    std::fs::remove_dir_all(run.path("frames")).unwrap();
    let call = report(run);
    let page = page(call.expect(0, &["has not ended: it stands at t = 0.19"]));
    assert!(page["runs"][0]["notes"][0].as_str().unwrap().starts_with("No 3D view: "));

    std::fs::write(call.path("history.csv"), history.replacen("\n0.05,", "\nx,", 1)).unwrap();
    let call = report(call);
    call.expect(2, &["history.csv: line 7 is not a row"]);
    let call = call.then(&["report", "results"]);
    call.expect(2, &["there is no summary.json or sweep.json"]);
    call.then(&["report", "results/deck", "--out", "deck.toml"]).expect(2, &["not an earlier report"]);
}

#[test]
fn a_sweep_is_one_page_on_which_a_lost_case_is_bad() {
    let run = Call::new("run", DECK, &[]);
    let folder = run.folder.path().join("results");
    std::fs::write(folder.join("sweep.json"), json!({ "parameters": ["young"] }).to_string()).unwrap();
    std::fs::write(folder.join("sweep.csv"), "case,young,status,cube.z\ndeck,2e11,converged,0.05\n007,-1,refused,\n")
        .unwrap();
    let call = run.then(&["report", "results"]);
    call.expect(0, &["Of 2 cases: 1 bad, 1 good."]);
    let page = data(&std::fs::read_to_string(folder.join("report.html")).unwrap());
    assert_eq!(page["sweep"]["rows"], json!([["deck", 2e11, "converged", 0.05], ["007", -1.0, "refused", ""]]));
    assert!(page["runs"][0]["motion"].is_object() && page["runs"][1]["motion"].is_null());
}

#[test]
fn the_page_has_every_warning_and_the_worst_of_all_that_went_wrong() {
    let starved =
        ["--set", "solver.max_iterations=1", "--set", "solver.method=admm", "--set", "solid.cube.position[2]=0.04"];
    let run = Call::new("run", DECK, &starved);
    let told: Vec<&str> = run.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    assert!(told.len() > 2 && run.summary()["warnings"] == json!(told), "{told:?}");
    let summary = run.read("summary.json").replace("\"status\": \"unconverged\"", "\"status\": \"interrupted\"");
    std::fs::write(run.path("summary.json"), summary).unwrap();
    let warnings = json!(told);
    let call = report(run);
    assert_eq!(
        page(call.expect(0, &["has not ended", "of 20 steps did not converge"]))["runs"][0]["summary"]["warnings"],
        warnings
    );
    let folder = call.folder.path().join("results");
    std::fs::write(folder.join("sweep.json"), json!({ "parameters": [] }).to_string()).unwrap();
    std::fs::write(folder.join("sweep.csv"), "case,status\ndeck,interrupted\nnext,pending\n").unwrap();
    call.then(&["report", "results"]).expect(0, &["Overlap      unjudged"]);
}

#[test]
fn energy_from_a_push_out_of_the_ground_is_not_judged_good() {
    let settings =
        ["--set", "contact.stabilization=gap", "--set", "rigid.cube.position[2]=-0.04", "--set", "time.theta=1"];
    let deck = DECK
        .replace("[[solid]]", "[[rigid]]")
        .replace("mesh = { box =", "shape = { type = \"box\", size =")
        .replace(", cells = [2, 2, 2]", "");
    assert_eq!(levels(&page(&report(Call::new("run", deck, &settings))))[2], "bad");
    assert_eq!(levels(&page(&report_on(&[[0.0; 3], [5.0, 0.0, 0.0], [5.0, 0.0, 0.0]], false, false)))[2], "bad");
}

#[test]
fn the_drawn_plane_stays_under_a_body_that_slides_away() {
    let page = page(&report(Call::new("run", DECK, &["--set", "solid.cube.velocity=[30, 0, 0]"])));
    let poses = &page["runs"][0]["motion"]["frames"][20]["poses"];
    let [cube, ground] = [0, 1].map(|at| reals(&poses[at]["points"]).into_iter().step_by(3).fold(f32::MIN, f32::max));
    assert!(ground > cube, "{cube} {ground}");
}
