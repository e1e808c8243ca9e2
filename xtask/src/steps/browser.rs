//! The checks that run on Web Workers.

use std::path::Path;

use anyhow::Result;

use super::javascript::node_test;
use crate::shell::{CommandExt, command, replace_with_copy, root, target_dir};
use crate::tools;
use crate::wasm::{Build, bindgen};

const CASES: &str = "--locked --package workcrew-browser-tests";
const STACK_CHECK: &str = "--stack-check --set-globals=__stack_base=-16";

/// The packages that have code for threaded WebAssembly.
/// The core is linted as their dependency, which leaves out its native examples.
const WASM_PACKAGES: &str = "-p workcrew-tests -p workcrew-browser-tests -p workcrew-embedding-tests \
    -p workcrew-scenario -p workcrew-playground -p workcrew-bench-browser";

pub fn clippy() -> Result<()> {
    Build::Abort.cargo(&format!("clippy --locked {WASM_PACKAGES} --all-targets -- -D warnings"))?.run()
}

pub fn contract() -> Result<()> {
    tools::chromedriver()?;
    Build::Abort.cargo("test --locked --package workcrew-tests --test contract")?.run()
}

pub fn scenarios() -> Result<()> {
    tools::chromedriver()?;
    Build::Abort.cargo("test --locked --package workcrew-scenario --test scenario")?.run()
}

pub fn hazards() -> Result<()> {
    let sites = target_dir().join("browser-tests");
    let linker = format!("-Clinker={}", root().join("tests/browser/link-unshared.sh").display());
    Build::Abort.cargo(&format!("rustc {CASES} -- -Clinker-flavor=wasm-ld"))?.arg(linker).run()?;
    write_site(Build::Abort, "debug", None, &sites.join("unshared"))?;
    Build::Abort.cargo(&format!("build {CASES}"))?.run()?;
    write_site(Build::Abort, "debug", None, &sites.join("debug"))?;
    Build::Abort.cargo(&format!("build {CASES} --release"))?.run()?;
    write_site(Build::Abort, "release", Some("-O2"), &sites.join("release"))?;
    Build::Unwind.cargo(&format!("build {CASES}"))?.run()?;
    write_site(Build::Unwind, "debug", Some(""), &sites.join("unwind"))?;
    node_test("tests/browser/hazards.test.mjs")?.env("BROWSER_BUILDS", sites).run()
}

/// Makes a page of the cases that were just built. With options for wasm-opt, it gets the stack check too.
fn write_site(build: Build, profile: &str, wasm_opt: Option<&str>, site: &Path) -> Result<()> {
    let module = build.output(profile).join("cases.wasm");
    replace_with_copy(&root().join("tests/browser/page"), site)?;
    bindgen(&module, site)?;
    let Some(options) = wasm_opt else { return Ok(()) };
    let module = site.join("cases_bg.wasm");
    command(tools::wasm_opt()?).words(options).words(STACK_CHECK).arg(&module).arg("-o").arg(&module).run()
}
