//! The checks that look for rare faults: the JDK comparison, the soak, the model checkers and the sanitizer.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;

use crate::shell::{CommandExt, cargo};
use crate::tools;

const SHORT_SOAK: &str = "--locked -p workcrew-soak -- --seconds 8";
/// Contract tests that measure CPU time, or whose sheer volume takes minutes under the sanitizer.
const NOT_SANITIZED: [&str; 6] = [
    "os_threads::cpu",
    "million",
    "stack_depth_follows",
    "long_chains",
    "from_nanoseconds_to_centuries",
    "tour::scheduling_and_forking",
];

pub fn jdk() -> Result<()> {
    run_without_reports(linted_test("workcrew-jdk", "java")?.env("JAVA_HOME", tools::java_home()?))
}

pub fn loom() -> Result<()> {
    linted_test("workcrew-models", "loom")?.run()
}

pub fn shuttle() -> Result<()> {
    linted_test("workcrew-models", "shuttle")?.run()
}

pub fn short_soak() -> Result<()> {
    run_without_reports(cargo("run").words(SHORT_SOAK))
}

/// `cargo xtask soak`. The soak reads its own arguments.
pub fn soak(arguments: Arguments) -> Result<()> {
    run_without_reports(cargo("run --locked --release -p workcrew-soak --").args(arguments.finish()))
}

pub fn sanitizer() -> Result<()> {
    let skips = NOT_SANITIZED.iter().flat_map(|name| ["--skip", name]);
    sanitized("test")?.words("--locked -p workcrew-tests --test contract -- --quiet").args(skips).run()?;
    run_without_reports(sanitized("run")?.words(SHORT_SOAK))
}

/// Lints what the workspace's own run of clippy leaves out, and returns the command that tests it.
fn linted_test(package: &str, feature: &str) -> Result<Command> {
    let target = format!("--locked -p {package} --features {feature}");
    cargo(&format!("clippy {target} --all-targets -- -D warnings")).run()?;
    Ok(cargo(&format!("test {target}")))
}

/// The standard library is rebuilt too, or the sanitizer would not see its locks.
fn sanitized(verb: &str) -> Result<Command> {
    let rust = tools::rust()?;
    let mut cargo = rust.cargo("sanitizer");
    cargo.args([verb, "-Zbuild-std", "--target", &rust.host]).env("RUSTC_BOOTSTRAP", "1");
    // A process-wide pool never ends, so nobody joins the last thread to leave it.
    cargo.env("RUSTFLAGS", "-Zsanitizer=thread").env("TSAN_OPTIONS", "halt_on_error=1:report_thread_leaks=0");
    Ok(cargo)
}

/// These programs leave thousands of failures unread on purpose, and workcrew reports each on standard error.
fn run_without_reports(command: &mut Command) -> Result<()> {
    let mut child = command.stderr(Stdio::piped()).spawn().context("could not start cargo")?;
    let lines = BufReader::new(child.stderr.take().expect("it is piped")).lines().map_while(Result::ok);
    lines.filter(|line| !line.starts_with("workcrew: ")).for_each(|line| eprintln!("{line}"));
    let status = child.wait()?;
    ensure!(status.success(), "the run failed ({status})");
    Ok(())
}
