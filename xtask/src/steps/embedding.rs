//! workcrew as a dependency: its features, its oldest compiler, its documentation and its hosts without threads.

use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{CommandExt, cargo, root};
use crate::tools;
use crate::wasm::Build;

const TESTS: &str = "--locked -p workcrew-embedding-tests";
const LIBRARY: &str = "--locked -p workcrew --no-default-features";

/// The features that work without `std`, and those that turn it on.
const PORTABLE_FEATURES: [&str; 2] = ["futures-task", "tracing"];
const STD_FEATURES: [&str; 2] = ["rayon", "web"];

const BARE_METAL: &str = "thumbv7em-none-eabihf";

/// Every list that has `base` and some of `features`.
fn combinations(base: &str, features: &[&str]) -> Vec<String> {
    features.iter().fold(vec![base.to_owned()], |lists, feature| {
        lists.into_iter().flat_map(|list| [format!("{list},{feature}"), list]).collect()
    })
}

/// Cargo with `core` and `alloc` built from source, so that no further target has to be installed.
fn bare_metal(words: &str) -> Result<Command> {
    let mut cargo = tools::rust()?.cargo("bare-metal");
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_UNSTABLE_BUILD_STD", "core,alloc");
    cargo.env_remove("RUSTFLAGS").env("CARGO_BUILD_TARGET", BARE_METAL).words(words);
    Ok(cargo)
}

fn in_firmware(words: &str) -> Result<()> {
    bare_metal(words)?.current_dir(root().join("templates/firmware")).run()
}

/// Every combination on the host. No feature depends on another, so elsewhere it is none and all.
pub fn features() -> Result<()> {
    let lint = |list: &str| format!("clippy {LIBRARY} --features={list} -- -D warnings");
    let all = [PORTABLE_FEATURES, STD_FEATURES].concat();
    for list in [combinations("", &PORTABLE_FEATURES), combinations("std", &all)].concat() {
        cargo(&lint(&list)).run()?;
    }
    for list in ["", "std", &all.join(",")] {
        Build::Plain.cargo(&lint(list))?.run()?;
    }
    Build::Abort.cargo(&lint("std"))?.run()?;
    bare_metal(&lint(""))?.run()?;
    bare_metal(&lint(&PORTABLE_FEATURES.join(",")))?.run()
}

pub fn oldest_rust() -> Result<()> {
    let rust = tools::rust_version(&oldest_version()?)?;
    rust.cargo("oldest").words(&format!("check {LIBRARY}")).run()?;
    rust.cargo("oldest").words(&format!("check {LIBRARY} --all-features")).run()
}

/// The first release of the library's `rust-version`.
fn oldest_version() -> Result<String> {
    let manifest = std::fs::read_to_string(root().join("Cargo.toml"))?;
    let version = manifest.lines().find_map(|line| line.strip_prefix("rust-version = "));
    Ok(format!("{}.0", version.context("Cargo.toml has no rust-version")?.trim_matches('"')))
}

pub fn rustdoc() -> Result<()> {
    cargo(&format!("doc {LIBRARY} --all-features --no-deps")).env("RUSTDOCFLAGS", "-D warnings").run()
}

pub fn no_std() -> Result<()> {
    cargo(&format!("clippy {LIBRARY} --test supplied_threads -- -D warnings")).run()?;
    cargo(&format!("test {LIBRARY} --test supplied_threads")).run()?;
    tools::system("qemu-system-arm", "qemu-system-arm")?;
    cargo("fmt --check --manifest-path templates/firmware/Cargo.toml").run()?;
    in_firmware("clippy --bins --test on_board -- -D warnings")?;
    in_firmware("run --release")?;
    in_firmware("test --release")
}

pub fn event_loop() -> Result<()> {
    tools::chromedriver()?;
    Build::Plain.cargo(&format!("clippy {TESTS} --test event_loop -- -D warnings"))?.run()?;
    Build::Plain.cargo(&format!("test {TESTS} --test event_loop"))?.run()
}

pub fn rayon_on_workers() -> Result<()> {
    tools::chromedriver()?;
    Build::Abort.cargo(&format!("test {TESTS} --test rayon_on_workers"))?.run()
}

pub fn redis() -> Result<()> {
    tools::system("redis-server", "redis-server")?;
    cargo(&format!("test {TESTS} --features tools --test tools redis::")).run()
}

pub fn package() -> Result<()> {
    cargo(&format!("test {TESTS} --features tools --test tools package::")).run()
}
