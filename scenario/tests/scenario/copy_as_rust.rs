//! Copy as Rust gives programs that compile without a warning, and do what the playground does.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::*;

/// Each task kind once, and each action with and without a time limit.
fn free_form() -> Vec<Setup> {
    let mut setups = [
        "tasks.size=4 actions=invoke_all",
        "tasks.kind=primes tasks.size=900 tasks.spread_percent=40 tasks.failure_percent=40 actions=submit,invoke_all",
        "tasks.kind=sha256 tasks.size=2 timing.limit_ms=600000 actions=submit,invoke_all pool.prestart=true",
        "tasks.kind=waiting tasks.size=1 timing.delay_ms=1 timing.period_ms=1 timing.runs=3 pool.stack_kib=512 \
         pool.queue=bounded pool.queue_capacity=99 pool.core_timeout=true pool.run_periodic_after_shutdown=true \
         actions=execute,schedule,fixed_rate,fixed_delay,resize+2+3,pause+1,cancel+999,sizing,shutdown,submit",
        "tasks.kind=failing tasks.size=1 timing.limit_ms=600000 actions=invoke_any,submit",
        "tasks.kind=stubborn tasks.size=1 actions=invoke_any,shutdown_now",
        "tasks.kind=panicking tasks.size=1 actions=submit",
        "tasks.kind=script tasks.size=5 actions=submit",
    ]
    .map(|changes| setup(&format!("tasks.count=5 {changes}")));
    setups[7].set("tasks.script", "// \"#; } FIRST \u{202e}\\\n`{${index * size}}\"`").unwrap();
    setups.into()
}

/// Builds every program with one run of cargo, and returns the folder that they are in.
fn build(setups: &[Setup]) -> std::path::PathBuf {
    let (package, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let project = scratch.join("copy-as-rust");
    let _ = fs::remove_dir_all(project.join("src"));
    fs::create_dir_all(project.join("src/bin")).unwrap();
    for (number, setup) in setups.iter().enumerate() {
        fs::write(project.join(format!("src/bin/copy{number}.rs")), setup.to_rust()).unwrap();
    }
    let ours = fs::read_to_string(package.join("Cargo.toml")).unwrap().parse::<toml::Table>().unwrap();
    let borrowed =
        ["fastrand", "rhai", "sha2"].map(|name| format!("{name} = {}\n", ours["dependencies"][name]));
    let core = toml::Value::from(package.join("../core").to_str().unwrap());
    let manifest = format!(
        "[package]\nname = 'copies'\nedition = '2024'\n[workspace]\n[lints.rust]\nwarnings = 'deny'\n\
         [profile.dev]\ndebug = false\nincremental = false\n[dependencies]\nworkcrew.path = {core}\n{}",
        borrowed.concat()
    );
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    fs::copy(package.join("../Cargo.lock"), project.join("Cargo.lock")).unwrap();

    let mut cargo = Command::new(env!("CARGO"));
    let built = cargo
        .args(["build", "--offline", "--keep-going", "--target-dir", "target"])
        .current_dir(&project)
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    project.join("target/debug")
}

#[test]
fn every_copy_compiles_and_agrees_with_the_playground() {
    let scenarios = Scenario::ALL.map(|scenario| Setup { scenario: Some(scenario), ..Setup::default() });
    let setups = [scenarios.to_vec(), free_form()].concat();
    let programs = build(&setups);
    let compare = |number: usize, setup: &Setup| {
        assert!(!setup.to_rust().contains("stage"), "{}", setup.to_rust());
        let ran = Command::new(programs.join(format!("copy{number}"))).output().unwrap();
        assert!(ran.status.success(), "copy{number}: {}", String::from_utf8_lossy(&ran.stderr));
        let (printed, model) = (String::from_utf8(ran.stdout).unwrap(), played(setup));
        if setup.scenario.is_some() {
            assert_eq!(
                printed,
                model.checks().iter().map(|check| format!("ok: {}\n", check.claim)).collect::<String>()
            );
        } else if setup.actions.contains(&Action::ShutdownNow) {
            assert!(printed.contains("never started"), "{printed}");
        } else {
            for row in
                model.tasks().iter().filter(|row| matches!(row.state, TaskState::Done | TaskState::Failed))
            {
                assert!(
                    printed.lines().any(|line| line.ends_with(&row.text)),
                    "{} is not in {printed}",
                    row.text
                );
            }
        }
    };
    std::thread::scope(|scope| {
        for (number, setup) in setups.iter().enumerate() {
            scope.spawn(move || compare(number, setup));
        }
    });
}
