//! The browser template, built as a user would: outside the checkout, from the packaged crate, with its own settings.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use super::javascript::node_test;
use crate::shell::{CommandExt, cargo, command, replace_with_copy, root, target_dir};
use crate::site::trunk;
use crate::tools::target_setting;
use crate::wasm::{Build, TARGET, bindgen};

pub fn test() -> Result<()> {
    let outside = env::temp_dir().join(format!("workcrew-template-{}", std::process::id()));
    let outcome = build_and_open(&outside);
    _ = fs::remove_dir_all(outside);
    outcome
}

fn build_and_open(outside: &Path) -> Result<()> {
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
    node_test("tests/browser/template.test.mjs")?.env("TEMPLATE_APP", &app).run()?;
    command("rustfmt").words("--check --edition 2024 templates/browser/src/main.rs").run()?;
    // With the workspace's profile, so that the `std` that its clippy has checked serves here too.
    let profile =
        r#"--config profile.dev.debug="line-tables-only" --config profile.dev.package."*".debug=false"#;
    as_user(Build::Abort.cargo(&format!("clippy {profile} -- -D warnings"))?)
}
