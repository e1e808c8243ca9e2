//! The benchmark as its user runs it, at sizes too small to time. The JDK and the browser are checked by xtask.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

/// Runs in `folder`, which also stands in for a `JAVA_HOME` with no JDK.
fn bench(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_workcrew-bench"));
    command.args(arguments.split(' ')).current_dir(folder).env("JAVA_HOME", folder);
    command.env_remove("WORKCREW_BENCH_SITE").output().unwrap()
}

fn printed(folder: &Path, arguments: &str) -> String {
    let output = bench(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_rust_contestant_gives_the_right_answer() {
    let folder = tempfile::tempdir().unwrap();
    let rows = "speed real ways trickle lateness scale* neighbour-execute bytes*";
    printed(
        folder.path(),
        &format!("{rows} --cold -r 1 -n 130 -w 2 --batch 13 --task-length 1us --json all.json"),
    );
    let report: Value = serde_json::from_slice(&fs::read(folder.path().join("all.json")).unwrap()).unwrap();
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.len() > 40);
    for entrant in rows.iter().flat_map(|row| row["entrants"].as_array().unwrap()) {
        assert_eq!(entrant["samples"].as_array().unwrap().len(), 1, "{entrant}");
    }
}

#[test]
fn a_saved_run_prints_the_same_table_and_draws_a_chart() {
    let folder = tempfile::tempdir().unwrap();
    let table = printed(folder.path(), "submit -c rayon,jdk* --cold -r 2 --heats 2 -n 50 --json run.json");
    assert!(table.contains("| `submit` 50, then read each |") && table.contains("| rayon |"), "{table}");
    assert!(table.contains("The JDK's pools were skipped: no JDK was found in JAVA_HOME"), "{table}");
    assert_eq!(printed(folder.path(), "report run.json --chart run.svg"), table);
    assert!(fs::read_to_string(folder.path().join("run.svg")).unwrap().contains("x rayon"));
}

#[test]
fn one_contestant_runs_alone() {
    let line = printed(Path::new("."), "alone fib chili -n 100 -r 3");
    assert!(line.starts_with("fib: chili takes ") && line.ends_with(", 3 rounds)\n"), "{line}");
}

#[test]
fn bad_input_is_named() {
    for (arguments, complaint) in [
        ("exceute", "no row or group `exceute`"),
        ("fib -c rayom", "no contestant `rayom`; they are affinitypool"),
        ("fib --workers 0", "0 is not in 1..=256"),
        ("execute --closure-bytes 9", "the sizes are [0, 8, 40, 128, 512]"),
        ("execute --task-length 1h", "the most is 1s"),
        ("fib --json nowhere/run.json", "no folder nowhere"),
        ("browser", "cargo xtask bench browser"),
        ("alone speed", "not a single row"),
        ("alone chain rayon", "no Rust contestant `rayon` does Chain"),
        ("report Cargo.toml", "not a file written by --json"),
    ] {
        let output = bench(Path::new("."), arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(complaint), "{arguments}: {said}");
    }
}
