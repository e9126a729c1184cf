//! Ways to lose a case or a result that must not work.

use crate::folder::{Folder, Outcome};
use crate::{DECK, ENDLESS};
use flexcone::{Body, Drive, Function, Joint, Load, Model, Probe, Shape, Simulation};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

const SWEEP: &str = "sweep deck.toml --out out --set time.end=0.05";

/// The name and the status in each row of a sweep's table.
fn cases(folder: &Folder) -> Vec<String> {
    let table = folder.read("out/sweep.csv");
    let status = table.lines().next().unwrap().split(',').position(|heading| heading == "status").unwrap();
    let brief = |row: &str| [0, status].map(|at| row.split(',').nth(at).unwrap()).join(" ");
    table.lines().skip(1).map(brief).collect()
}

/// Stands in for Slurm: it keeps each script as `job-N`, and lists the tasks in `queue-N`.
fn submit(folder: &Folder, options: &str) -> Outcome {
    let sbatch = "n=$(ls \"$HOME\" | grep -c '^job-'); cp sweep.sbatch \"$HOME/job-$n\"; echo Submitted batch job $n";
    for (name, script) in
        [("bin/sbatch", sbatch), ("bin/squeue", "for last; do :; done; cat \"$HOME/queue-${last#*=}\"")]
    {
        // Another thread's child would keep a script that this process wrote open, and so busy.
        let write = format!("mkdir -p bin; printf '#!/bin/sh\\n%s\\n' \"$0\" > {name}");
        assert!(
            Command::new("sh").args(["-c", &write, script]).current_dir(folder.path("")).status().unwrap().success()
        );
        std::fs::set_permissions(folder.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    folder
        .command(&format!("{SWEEP} --slurm {options}"))
        .env("PATH", path)
        .env("HOME", folder.path(""))
        .output()
        .unwrap()
        .into()
}

#[test]
fn a_queued_task_runs_its_own_case_and_no_case_is_submitted_twice() {
    let folder = Folder::with_deck(DECK);
    submit(&folder, "--vary rate=10,20").expect(0, &["2 to run"]);
    folder.write("queue-0", "0\n1\n");
    submit(&folder, "--vary rate=10,20").expect(0, &["0 to run, 2 in Slurm's queue"]);
    submit(&folder, "--vary rate=10 --set contact.friction=0.9").expect(2, &["Slurm still holds"]);
    submit(&folder, "--vary rate=30,20").expect(0, &["1 to run, 1 in Slurm's queue"]);
    assert_eq!(cases(&folder), ["rate=10 pending", "rate=30 pending", "rate=20 pending"]);
    assert!(folder.read("job-1").contains("--array=0\n") && !folder.path("job-2").exists());
    for (job, task) in [("job-0", "0"), ("job-1", "0"), ("job-0", "1")] {
        let output = Command::new("sh").arg(folder.path(job)).env("SLURM_ARRAY_TASK_ID", task).output().unwrap();
        Outcome::from(output).expect(0, &["1 converged"]);
    }
    assert_eq!(cases(&folder), ["rate=10 converged", "rate=30 converged", "rate=20 converged"]);
}

#[test]
fn a_sweep_keeps_the_finished_cases_of_earlier_ones() {
    let folder = Folder::with_deck(DECK);
    for options in ["--vary rate=10", "--vary rate=20", "--vary young=1e7 --set contact.friction=0.9"] {
        folder.call(&format!("{SWEEP} {options}")).expect(0, &["1 to run"]);
    }
    assert_eq!(cases(&folder), ["rate=10 converged", "rate=20 converged", "young=1e7 converged"]);
    let table = folder.read("out/sweep.csv");
    assert!(
        table.contains("\nrate=20,20,,converged,") && table.matches("from an earlier sweep").count() == 2,
        "{table}"
    );
    folder.call("report out").expect(0, &["Of 3 cases"]);
    folder.call(&format!("{SWEEP} --vary rate=10 --force")).expect(0, &[]);
    assert!(!folder.path("out/report.html").exists());
}

#[test]
fn a_sweep_waits_for_a_case_that_another_process_still_holds() {
    let folder = Folder::with_deck(DECK);
    folder.write("out/rate=10/.flexcone-lock", "");
    let lock = std::fs::File::open(folder.path("out/rate=10/.flexcone-lock")).unwrap();
    lock.lock().unwrap();
    let _sweep = folder.start(&format!("{SWEEP} --vary rate=10")).until(|| folder.path("out/rate=10/log.txt").exists());
    lock.unlock().unwrap();
    crate::folder::wait_until(|| cases(&folder) == ["rate=10 converged"]);
}

#[test]
fn a_table_of_cases_may_have_a_title_totals_and_any_letter_case() {
    let folder = Folder::with_deck(DECK);
    folder.write("cases.csv", "Trials, May\n\nCase;RATE\n#3;10\n#slow;5\n;\nfast;20\nTotal;30\n");
    let phrases = ["cases.csv:8: this row of totals is left out", "cases.csv:5: this row starts with #", "2 converged"];
    folder.call(&format!("{SWEEP} --table cases.csv")).expect(0, &phrases);
    assert!(folder.read("out/sweep.csv").starts_with("case,rate,"));
}

#[test]
fn a_hangup_writes_a_checkpoint_and_a_forgotten_end_cuts_nothing() {
    let folder = Folder::with_deck(DECK);
    let start = |steps: usize| {
        folder.start(&format!("run deck.toml --out out --resume {ENDLESS}")).until(|| folder.steps("out") > steps)
    };
    drop(start(45));
    let history = folder.read("out/history.csv");
    folder.call("run deck.toml --out out --resume").expect(2, &["had --set time.end=1e6"]);
    assert_eq!(folder.read("out/history.csv"), history);
    // Under nohup, as these tests may run, a hangup rightly does nothing.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if status
        .lines()
        .any(|line| line.starts_with("SigIgn:") && line.ends_with(['0', '2', '4', '6', '8', 'a', 'c', 'e']))
    {
        start(folder.steps("out") + 5).stop("HUP").expect(1, &["go on with --resume"]);
        assert_eq!(folder.summary("out")["steps"], folder.steps("out"));
    }
}

#[test]
fn an_empty_summary_blocks_nothing_and_an_old_report_does_not_outlive_its_results() {
    let folder = Folder::with_deck(DECK);
    folder.call("run deck.toml --out whole").expect(0, &[]);
    folder.call("run deck.toml --out out --set time.end=0.2").expect(0, &[]);
    folder.call("report out").expect(0, &[]);
    for (option, phrase) in [("--resume", "resuming after step 20"), ("--force", "done")] {
        folder.write("out/summary.json", "");
        folder.call(&format!("run deck.toml --out out {option}")).expect(0, &[phrase]);
        folder.expect_same_results("out", "whole");
    }
    assert!(!folder.path("out/report.html").exists());
}

#[test]
fn results_go_on_after_they_move_with_their_project_or_without_it() {
    let folder = Folder::with_deck("");
    folder
        .write("old/deck.toml", format!("{DECK}\n[[load]]\nbody = 'ball'\nforce = [0, 0, {{ file = 'lift.csv' }}]\n"));
    folder.write("old/lift.csv", "0,0\n1,1\n");
    folder.call("run old/deck.toml --out old/results/a --set time.end=0.1").expect(0, &[]);
    for (from, to, out, end) in [("old", "new", "new/results/a", 2), ("new/results/a", "b", "b", 3)] {
        std::fs::rename(folder.path(from), folder.path(to)).unwrap();
        let resume = format!("run {out}/resolved.toml --out {out} --resume --set time.end=0.{end}");
        folder.call(&resume).expect(0, &["resuming"]);
    }
}

#[test]
fn a_checkpoint_holds_the_drives_and_loads_that_a_program_set() {
    let model = Model::builder(0.01, 1.0)
        .body(Body::rigid("cart", Shape::sphere(0.1)).mass(1.0))
        .body(Body::rigid("ball", Shape::sphere(0.1)).mass(1.0).position([0.0, 1.0, 0.0]))
        .joint(Joint::new("rail", "prismatic", "world", "cart").at([0.0; 3]).axis([1.0, 0.0, 0.0]))
        .probe(Probe::joint("rail", "rail"))
        .build()
        .unwrap();
    let mut first = Simulation::new(&model).unwrap();
    assert!(first.step().unwrap().converged());
    first.set_drive("rail", Some(Drive::position("0.1 + t / 3").max_force(1e4))).unwrap();
    let ramp = Function::table(&[[0.0, 0.1], [1.0, 2.0]]).scale(0.3);
    first.set_loads(&[Load::force("ball", [ramp, 1.0.into(), "sin(t)".into()]).at([0.05, 1.0, 0.0])]).unwrap();
    let mut second = Simulation::resume(&model, &first.checkpoint()).unwrap();
    for _ in 0..10 {
        assert!(first.step().unwrap().converged() && second.step().unwrap().converged());
    }
    assert!(first.value("rail.q").unwrap() > 0.1 && first.value("py").unwrap() > 0.09);
    for column in ["rail.q", "px", "py", "pz", "lz"] {
        assert_eq!(first.value(column).unwrap(), second.value(column).unwrap());
    }
}
