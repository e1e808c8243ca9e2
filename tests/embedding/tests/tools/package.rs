//! New projects, outside the checkout, that depend on workcrew as its users will.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const PACKAGE: &str = concat!("workcrew-", env!("CARGO_PKG_VERSION"));

const MAIN: &str = r#"
use workcrew::prelude::*;

fn main() -> Result<(), TaskError> {
    let pool = executors::fixed(2)?;
    println!("{}", pool.submit(|| 6 * 7)?.get()?);
    println!("{:?}", pool.invoke_all((1..4).map(|n| move || n * n)).get()?);
    println!("{}", pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u8>())).get()?);
    Ok(())
}
"#;

#[track_caller]
fn run(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    // A git hook's variables would point git at the checkout's own repository.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("GIT_")) {
        command.env_remove(name);
    }
    command.args(arguments).current_dir(folder).env("CARGO_TARGET_DIR", env!("CARGO_TARGET_TMPDIR"));
    let output = command.output().unwrap();
    assert!(output.status.success(), "{program} {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn check_new_project(folder: &Path, source: &[&str]) {
    run(folder, env!("CARGO"), &["new", "--vcs", "none", "newcomer"]);
    let project = folder.join("newcomer");
    run(&project, env!("CARGO"), &[&["add", "workcrew"], source].concat());
    fs::write(project.join("src/main.rs"), MAIN).unwrap();
    // Both projects build in one folder, so they take turns lest one run the other's program.
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    assert_eq!(run(&project, env!("CARGO"), &["run"]), "42\n[Ok(1), Ok(4), Ok(9)]\n7\n");
}

#[test]
fn a_project_runs_from_the_package_archive() {
    run(CHECKOUT.as_ref(), env!("CARGO"), &["package", "-p", "workcrew", "--allow-dirty", "--no-verify"]);
    let folder = tempdir().unwrap();
    let archive = format!("{}/package/{PACKAGE}.crate", env!("CARGO_TARGET_TMPDIR"));
    run(folder.path(), "tar", &["-xzf", &archive]);

    let unpacked = folder.path().join(PACKAGE);
    for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
        let original = fs::read(Path::new(CHECKOUT).join(file)).unwrap();
        assert!(fs::read(unpacked.join(file)).is_ok_and(|copy| copy == original), "{file} is not packaged");
    }
    check_new_project(folder.path(), &["--path", unpacked.to_str().unwrap()]);
}

#[test]
fn a_project_runs_from_a_git_url() {
    // A snapshot has the uncommitted changes too, and cargo cannot fetch from a shallow clone.
    let folder = tempdir().unwrap();
    let repository = folder.path().join("workcrew.git");
    let repository = repository.to_str().unwrap();
    run(folder.path(), "git", &["init", "--bare", repository]);
    let settings = "-c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false";
    for action in ["add --all", "commit --no-verify --message snapshot"] {
        let words =
            settings.split(' ').chain(["--git-dir", repository, "--work-tree", "."]).chain(action.split(' '));
        run(CHECKOUT.as_ref(), "git", &Vec::from_iter(words));
    }
    check_new_project(folder.path(), &["--git", &format!("file://{repository}")]);
}
