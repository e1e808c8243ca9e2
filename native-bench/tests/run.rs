//! `workcrew-bench run`, as a user calls it.
#![cfg(feature = "scenario")]

use std::fs;
use std::path::Path;
use std::process::Command;

use workcrew_scenario::Model;

/// Whether it succeeded, and all that it printed.
fn run(folder: &Path, file: &str, options: &[&str]) -> (bool, String) {
    fs::write(folder.join("my file.toml"), file).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_workcrew-bench"));
    let ran = command.current_dir(folder).args(["run", "my file.toml"]).args(options).output().unwrap();
    (ran.status.success(), String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap())
}

#[test]
fn it_summarises_a_file_and_writes_a_trace_that_opens() {
    let folder = tempfile::tempdir().unwrap();
    let (ok, printed) = run(folder.path(), include_str!("../../scenario/files/burst.toml"), &[]);
    assert!(ok && printed.starts_with("40 tasks in ") && printed.contains("latency"), "{printed}");
    let model = Model::from_trace(&fs::read(folder.path().join("my file.trace.json")).unwrap()).unwrap();
    assert_eq!(model.latencies().count(), 40);
}

#[test]
fn it_plays_scenarios_and_sweeps_and_keeps_script_output_plain() {
    let folder = tempfile::tempdir().unwrap();
    for (file, expected) in [
        ("scenario = 'invoke-any'", "ok: The loser was cancelled"),
        ("actions = ['sizing']\nsizing.clock = 'virtual'", "smallest pool that meets the target"),
        (r#"tasks = { kind = 'script', count = 1, script = 'print("\x1b[2J")' }"#, "t0: \u{fffd}[2J"),
    ] {
        let (ok, printed) = run(folder.path(), &format!("format = 1\n{file}"), &[]);
        assert!(ok && printed.contains(expected), "{printed}");
    }
}

#[test]
fn it_refuses_bad_input_and_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (file, options, expected) in [
        ("format = 1\ntasks.count = 0", &[][..], "my file.toml: tasks.count: \"0\" is not allowed"),
        ("format = 1", &["--trace", "./my file.toml"], "would overwrite"),
        ("format = 1", &["--trace", "nowhere/trace.json"], "cannot write the trace"),
    ] {
        let (ok, printed) = run(folder.path(), file, options);
        assert!(!ok && printed.contains(expected), "{printed}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(folder.path().join("my file.toml")).unwrap(), file);
    }
}
