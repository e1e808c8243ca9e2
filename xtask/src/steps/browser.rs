//! The checks of the Workers host, and of the template for embedding it.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::shell::{CommandExt, cargo, command, root, target_dir};
use crate::site::trunk;
use crate::tools::{self, target_setting};
use crate::wasm::{Build, TARGET};

const CASES: &str = "--locked --package workcrew-browser-tests";
const STACK_CHECK: &str = "--stack-check --set-globals=__stack_base=-16";

/// The packages that have code for threaded WebAssembly.
/// The core is linted as their dependency, which leaves out its native examples.
const WASM_PACKAGES: &str = "-p workcrew-tests -p workcrew-browser-tests \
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
    node_test("hazards")?.env("BROWSER_BUILDS", sites).run()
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

/// Builds the template as a user would: outside the checkout, from the packaged crate, with its own settings.
pub fn template() -> Result<()> {
    let outside = env::temp_dir().join(format!("workcrew-template-{}", std::process::id()));
    let outcome = build_and_open_template(&outside);
    _ = fs::remove_dir_all(outside);
    outcome
}

fn build_and_open_template(outside: &Path) -> Result<()> {
    let app = outside.join("app");
    replace_with_copy(&root().join("templates/browser"), &app)?;
    // For the version of wasm-bindgen that the tools have.
    fs::copy(root().join("Cargo.lock"), app.join("Cargo.lock"))?;

    let package = format!("workcrew-{}", env!("CARGO_PKG_VERSION"));
    cargo("package --package workcrew --no-verify --allow-dirty").run()?;
    let archive = target_dir().join(format!("package/{package}.crate"));
    command("tar").arg("-xzmf").arg(archive).current_dir(outside).run()?;
    let manifest = fs::read_to_string(app.join("Cargo.toml"))?;
    ensure!(manifest.contains("../../core"), "the template no longer depends on ../../core");
    fs::write(app.join("Cargo.toml"), manifest.replace("../../core", &format!("../{package}")))?;

    let as_user = |mut command: Command| {
        let ours = [&target_setting(TARGET, "RUSTFLAGS"), "CARGO_UNSTABLE_BUILD_STD", "CARGO_BUILD_TARGET"];
        ours.iter().for_each(|setting| _ = command.env_remove(setting));
        command.current_dir(&app).run()
    };
    as_user(trunk("build --release")?)?;
    as_user(Build::Abort.cargo("build --release")?)?;
    bindgen(&Build::Abort.output("release").join("app.wasm"), &app.join("pkg"))?;
    node_test("template")?.env("TEMPLATE_APP", &app).run()?;
    command("rustfmt").words("--check --edition 2024 templates/browser/src/main.rs").run()?;
    // With the workspace's profile, so that the `std` that its clippy has checked serves here too.
    let profile =
        r#"--config profile.dev.debug="line-tables-only" --config profile.dev.package."*".debug=false"#;
    as_user(Build::Abort.cargo(&format!("clippy {profile} -- -D warnings"))?)
}

fn bindgen(module: &Path, folder: &Path) -> Result<()> {
    command(tools::wasm_bindgen()?)
        .words("--target web --no-typescript --out-dir")
        .args([folder, module])
        .run()
}

fn node_test(name: &str) -> Result<Command> {
    tools::node_modules()?;
    let mut node = command("node");
    node.words(&format!("--test-reporter=spec tests/browser/{name}.test.mjs"));
    Ok(node)
}

fn replace_with_copy(from: &Path, to: &Path) -> Result<()> {
    _ = fs::remove_dir_all(to);
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        if path.is_file() {
            fs::copy(path, to.join(name))?;
        } else if name != "target" {
            replace_with_copy(&path, &to.join(name))?;
        }
    }
    Ok(())
}
