//! A run replaces only its own files, and only when told to.

use crate::folder::Folder;
use crate::{DECK, ENDLESS};

#[test]
fn earlier_results_stay_unless_forced_out() {
    let folder = Folder::with_deck(DECK);
    folder.call("run deck.toml --out out --set export.every=10").expect(0, &[]);
    let mine = ["out/notes.txt", "out/frames/solids_1.vtu", "out/checkpoints/good.checkpoint", "out/problems/a.hdf5"];
    mine.iter().for_each(|file| folder.write(file, "mine"));
    let before = folder.files("out");
    folder.call("run deck.toml --out out").expect(2, &["out holds earlier results", "--resume", "--force"]);
    assert!(folder.files("out") == before);
    for out in ["out", "fresh"] {
        folder.call(&format!("run deck.toml --out {out} --force --set time.end=0.1")).expect(0, &[]);
    }
    for file in mine {
        assert_eq!(folder.read(file), "mine");
        std::fs::remove_file(folder.path(file)).unwrap();
    }
    assert!(folder.files("out").keys().eq(folder.files("fresh").keys()));
    folder.expect_same_results("out", "fresh");
}

#[test]
fn foreign_files_are_never_replaced() {
    let files = ["summary.json", "history.csv", "results.pvd", "resolved.toml", "frames/rigid_00000.vtu"];
    for file in files {
        let folder = Folder::with_deck(DECK);
        folder.write(&format!("out/{file}"), "{ \"format\": 1 }");
        for option in ["", "--force", "--resume"] {
            folder
                .call(&format!("run deck.toml --out out {option}"))
                .expect(2, &[&format!("out/{file} is in the way")]);
        }
        assert!(folder.files("out").into_keys().eq([file]));
    }
    let folder = Folder::with_deck(DECK);
    folder.call("run deck.toml --out out --set time.end=0.01").expect(0, &[]);
    folder.write("out/history.csv", "time,measured\n0,1\n");
    folder.call("run deck.toml --out out --force").expect(2, &["out/history.csv is in the way"]);
}

#[test]
fn two_runs_cannot_share_a_folder() {
    let folder = Folder::with_deck(DECK);
    let first = folder.start(&format!("run deck.toml --out out {ENDLESS}")).until(|| folder.steps("out") > 0);
    for option in ["--force", "--resume"] {
        folder.call(&format!("run deck.toml --out out {option}")).expect(2, &["another flexcone is writing in out"]);
        // It is being replaced all the while.
        (0..20).for_each(|_| assert!(folder.read("out/results.pvd").ends_with("</VTKFile>\n")));
    }
    drop(first);
    folder.call("run deck.toml --out out --force --set time.end=0.01").expect(0, &[]);
}
