//! However a run is stopped, it goes on to the results of one that never was.

use crate::folder::{Folder, Outcome, PROGRAM};
use crate::{DECK, ENDLESS, project_file};
use std::process::Command;
use std::time::Duration;

/// Resumes the endless run in `out` for a few steps, and holds it against an unbroken one.
#[track_caller]
fn finish_and_compare(folder: &Folder, settings: &str) -> Outcome {
    let settings = format!("{settings} --set time.end={}e-2", folder.steps("out") + 5);
    let outcome = folder.call(&format!("run deck.toml --out out --resume --threads 3 {settings}"));
    outcome.expect(0, &[]);
    folder.call(&format!("run deck.toml --out unbroken --threads 1 {settings}")).expect(0, &[]);
    folder.expect_same_results("out", "unbroken");
    outcome
}

#[test]
fn kills_at_any_moment_lose_nothing() {
    let (folder, mut rng) = (Folder::with_deck(DECK), fastrand::Rng::with_seed(3));
    for kill in 0..60 {
        let (every, threads) = (["0.01", "0.05"][kill % 2], 1 + kill % 3);
        let settings = format!("{ENDLESS} --set output.checkpoint={every} --set export.every=25 --threads {threads}");
        // Some kills come while the folder is being opened, and the others after a few more steps.
        let wanted = if kill % 3 == 0 { 0 } else { folder.steps("out") + rng.usize(1..5) };
        let run = folder
            .start(&format!("run deck.toml --out out --resume {settings}"))
            .until(|| folder.steps("out") >= wanted);
        std::thread::sleep(Duration::from_micros(rng.u64(..if wanted == 0 { 20_000 } else { 2_000 })));
        drop(run);
        folder.expect_valid_collection("out");
    }
    finish_and_compare(&folder, "--set export.every=25").expect(0, &["resuming after step"]);
    assert!(folder.summary("out")["resumed_at"].as_array().unwrap().len() > 1);
    assert!(folder.files("out/checkpoints").keys().filter(|name| name.ends_with(".checkpoint")).count() == 2);
}

#[test]
fn a_signal_ends_the_run_with_a_checkpoint_of_its_last_step() {
    let folder = Folder::with_deck(DECK);
    for signal in ["INT", "TERM"] {
        let wanted = folder.steps("out") + 3;
        let run =
            folder.start(&format!("run deck.toml --out out --resume {ENDLESS}")).until(|| folder.steps("out") > wanted);
        run.stop(signal).expect(1, &["stopped on request", "--resume"]);
        let (summary, steps) = (folder.summary("out"), folder.steps("out"));
        assert!(summary["status"] == "interrupted" && summary["steps"] == steps);
        assert!(folder.path(format!("out/checkpoints/step-{steps:06}.checkpoint")).exists());
        folder.expect_valid_collection("out");
    }
    let resumed = format!("resuming after step {},", folder.steps("out"));
    finish_and_compare(&folder, "").expect(0, &[&resumed]);
}

#[test]
fn a_longer_run_keeps_the_frame_interval_that_it_began_with() {
    let folder = Folder::with_deck(DECK.replace("every = 0.035", "").replace("rate = 20", "rate = 20\nlast = 1.01"));
    // 101 steps have a frame at every second one and at the last; 204 would have one at every third.
    let run = |settings: &str| folder.call(&format!("run deck.toml --set time.end=last {settings}"));
    run("--out out").expect(0, &[]);
    run("--out out --resume --set parameters.last=2.04").expect(0, &["resuming after step 101"]);
    run("--out unbroken --set parameters.last=2.04 --set output.every=0.02").expect(0, &[]);
    folder.expect_same_results("out", "unbroken");
    run("--out out --resume --set parameters.last=2.04").expect(0, &["done: 204 steps"]);
    folder.expect_same_results("out", "unbroken");
    run("--out out --resume").expect(2, &["has taken 204 steps, and time.end allows 101"]);
}

#[test]
fn a_changed_model_is_refused_and_a_deck_that_is_only_laid_out_anew_is_not() {
    let folder = Folder::with_deck(DECK);
    folder.call("run deck.toml --out out --set time.end=0.05").expect(0, &[]);
    let before = folder.files("out");
    let changes = [
        ("contact.friction=0.31", "`contact.friction` has changed"),
        ("parameters.young=2e6", "`materials.rubber.young` has changed"),
        ("parameters.rate=21", "`joint.shaker.displacement` has changed"),
        ("solver.tolerance=1e-7", "`solver.tolerance` has changed"),
        ("time.step=0.005", "`time.step` has changed"),
    ];
    for (change, phrase) in changes {
        folder.call(&format!("run deck.toml --out out --resume --set {change}")).expect(2, &[phrase, "--force"]);
    }
    assert!(folder.files("out") == before);
    let anew = DECK.replace("density = 1000\nyoung = \"young\"", "young='young' # soft\ndensity = 1e3");
    folder.write("elsewhere/anew.toml", anew.replace('\n', "\r\n"));
    folder.call("run elsewhere/anew.toml --out out --resume").expect(0, &["resuming after step 5"]);
}

#[test]
fn a_damaged_checkpoint_gives_way_to_the_one_before() {
    let (folder, run) = (Folder::with_deck(DECK), "run deck.toml --set output.checkpoint=0.1 --out");
    let (newest, older) = ("out/checkpoints/step-000040.checkpoint", "out/checkpoints/step-000030.checkpoint");
    folder.call(&format!("{run} unbroken")).expect(0, &[]);
    folder.call(&format!("{run} out")).expect(0, &[]);
    type Damage = fn(&mut Vec<u8>);
    let damages: [(&str, Damage); 5] = [
        (newest, |bytes| bytes[700] ^= 4),
        (newest, |bytes| bytes.truncate(bytes.len() / 2)),
        (newest, Vec::clear),
        (newest, |bytes| bytes.fill(0)),
        ("out/history.csv", |bytes| bytes.truncate(bytes.len() - 10)),
    ];
    for (file, damage) in damages {
        let mut bytes = std::fs::read(folder.path(file)).unwrap();
        damage(&mut bytes);
        folder.write(file, bytes);
        let phrases = [&format!("warning: the checkpoint {newest}"), "resuming after step 30"];
        folder.call(&format!("{run} out --resume")).expect(0, &phrases);
        folder.expect_same_results("out", "unbroken");
    }
    [newest, older].iter().for_each(|file| folder.write(file, "lost"));
    let before = folder.files("out");
    folder.call(&format!("{run} out --resume")).expect(2, &[newest, older, "--force"]);
    assert!(folder.files("out") == before);
    std::fs::remove_dir_all(folder.path("out/checkpoints")).unwrap();
    folder.call(&format!("{run} out --resume")).expect(2, &["has no checkpoint"]);
}

#[test]
fn frames_that_were_deleted_to_make_room_do_not_stop_a_run() {
    let folder = Folder::with_deck(DECK);
    folder.call("run deck.toml --out out --set time.end=0.2").expect(0, &[]);
    std::fs::remove_file(folder.path("out/frames/solids_00001.vtu")).unwrap();
    folder.call("run deck.toml --out out --resume").expect(0, &["1 earlier frames are gone", "after step 20"]);
    folder.expect_valid_collection("out");
}

/// What an endless run left when it could write no more.
#[track_caller]
fn expect_whole_and_resumable(folder: &Folder) {
    folder.expect_valid_collection("out");
    let history = std::fs::read(folder.path("out/history.csv")).unwrap_or_default();
    assert!(history.last().is_none_or(|&last| last == b'\n'));
    finish_and_compare(folder, "");
}

#[test]
fn a_file_that_may_not_grow_gives_a_clear_error_and_a_resumable_run() {
    // In blocks of 512 bytes: too few for the summary, for a frame or a checkpoint, and for the history.
    for blocks in [1, 5, 60] {
        let folder = Folder::with_deck(DECK);
        let script =
            format!("ulimit -f {blocks}; exec \"$0\" run deck.toml --out out {ENDLESS} --set output.checkpoint=0.1");
        let output = Command::new("sh").current_dir(folder.path("")).args(["-c", &script, PROGRAM]).output();
        Outcome::from(output.unwrap()).expect(1, &["cannot write out/", "raise the limit"]);
        expect_whole_and_resumable(&folder);
    }
}

#[test]
fn a_full_disk_gives_a_clear_error_and_a_resumable_run() {
    let in_own_namespace = |folder: &Folder, script: &str| {
        let arguments = ["--map-root-user", "--mount", "sh", "-c", script, PROGRAM];
        Command::new("unshare").current_dir(folder.path("")).args(arguments).output()
    };
    let mount = |pages: usize| format!("mkdir small && mount -t tmpfs -o size={}k none small", 4 * pages);
    if !in_own_namespace(&Folder::with_deck(""), &mount(1)).is_ok_and(|output| output.status.success()) {
        return eprintln!("this user cannot mount a small disk, so only the limit on the size of files is tested");
    }
    // A page more or less decides which file it is that finds no room.
    for pages in [2, 6, 11, 13, 40, 41, 42, 43] {
        let folder = Folder::with_deck(DECK);
        let run = format!("\"$0\" run deck.toml --out small/out {ENDLESS} --set output.checkpoint=0.04");
        let script = format!("{}; {run}; status=$?; cp -a small/out out; exit $status", mount(pages));
        Outcome::from(in_own_namespace(&folder, &script).unwrap()).expect(1, &["cannot write small/out", "make room"]);
        expect_whole_and_resumable(&folder);
    }
}

/// Resumes a frozen run, and holds it against one that starts afresh with these overrides.
fn the_frozen_run_resumes(name: &str, overrides: &str) -> [String; 2] {
    let (folder, frozen) = (Folder::with_deck(DECK), project_file(format!("tests/frozen/{name}")));
    FROZEN.iter().for_each(|file| folder.write(&format!("out/{file}"), std::fs::read(frozen.join(file)).unwrap()));
    folder.call("run deck.toml --out out --resume --set time.end=0.15").expect(0, &["resuming after step 10"]);
    folder.call("run deck.toml --out out --resume").expect(0, &["resuming after step 15", "all converged"]);
    folder.call(&format!("run deck.toml --out unbroken{overrides}")).expect(0, &[]);
    // Another machine or version may round otherwise, but the cube and the ball must move alike.
    let histories = ["out", "unbroken"].map(|out| folder.read(&format!("{out}/history.csv")));
    let at = |history: &str, column: &str, step: usize| -> f64 {
        let at = history.split([',', '\n']).position(|name| name == column).unwrap();
        history.lines().nth(1 + step).unwrap().split(',').nth(at).unwrap().parse().unwrap()
    };
    let last = |history: &str, column: &str| at(history, column, 40);
    for column in ["cube.z", "ball.x", "ball.z"] {
        assert!((last(&histories[0], column) - last(&histories[1], column)).abs() < 1e-6, "{column}");
    }
    // Point contacts landed the cube of format 1, so it slides from another place until it first sticks.
    let travels = histories.each_ref().map(|history| last(history, "cube.x") - at(history, "cube.x", 15));
    assert!((travels[0] - travels[1]).abs() < 1e-6);
    let widths: Vec<usize> = histories[0].lines().map(|line| line.split(',').count()).collect();
    assert!(widths.iter().all(|&width| width == widths[0]));
    let model = flexcone::Model::from_deck(folder.path("deck.toml"), &[]).unwrap();
    let mut library = flexcone::Simulation::resume(&model, &std::fs::read(frozen.join(FROZEN[2])).unwrap()).unwrap();
    assert_eq!(library.time(), 0.1);
    while !library.is_finished() {
        assert!(library.step().unwrap().converged());
    }
    assert_eq!(library.value("cube.z").unwrap(), last(&histories[0], "cube.z"));
    histories.map(|history| history.lines().next().unwrap().into())
}

const FROZEN: [&str; 3] = ["summary.json", "history.csv", "checkpoints/step-000010.checkpoint"];

#[test]
fn the_frozen_run_of_format_1_resumes_under_its_own_defaults() {
    let [resumed, unbroken] = the_frozen_run_resumes("run-format-1", " --set time.theta=1 --set solver.tolerance=1e-6");
    // The history goes on with the columns that it began with.
    let released = std::fs::read_to_string(project_file("tests/frozen/run-format-1/history.csv")).unwrap();
    assert_eq!(Some(resumed.as_str()), released.lines().next());
    assert!(resumed.split(',').all(|column| unbroken.split(',').any(|name| name == column)));
}

/// `FLEXCONE_REFREEZE=1 cargo test --test batch frozen` renews the sample, as long as its format is not released.
#[test]
fn the_frozen_run_of_format_2_resumes() {
    if std::env::var_os("FLEXCONE_REFREEZE").is_some() {
        let (folder, frozen) = (Folder::with_deck(DECK), project_file("tests/frozen/run-format-2"));
        folder.call("run deck.toml --out fresh --set time.end=0.1").expect(0, &[]);
        // The sample holds no path of the machine that made it.
        let deck = folder.summary("fresh")["deck"].to_string();
        folder.write("fresh/summary.json", folder.read("fresh/summary.json").replace(&deck, "\"deck.toml\""));
        std::fs::create_dir_all(frozen.join("checkpoints")).unwrap();
        FROZEN.iter().for_each(|file| _ = std::fs::copy(folder.path("fresh").join(file), frozen.join(file)).unwrap());
    }
    let [resumed, unbroken] = the_frozen_run_resumes("run-format-2", "");
    assert_eq!(resumed, unbroken);
}
