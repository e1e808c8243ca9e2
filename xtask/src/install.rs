//! The tool cache, and the installers that fill it. Nothing outside the cache is changed.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::shell::{CommandExt, cargo, command, which};

/// `WORKCREW_TOOLS`, or a folder in the user's cache.
fn cache() -> Result<PathBuf> {
    let setting = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user = || {
        let home = || Some(env::home_dir()?.join(".cache"));
        Some(setting("XDG_CACHE_HOME").or_else(|| setting("LOCALAPPDATA")).or_else(home)?.join("workcrew"))
    };
    let folder =
        setting("WORKCREW_TOOLS").or_else(user).context("set WORKCREW_TOOLS to a folder for tools")?;
    Ok(std::path::absolute(folder)?)
}

/// The cache's folder called `name`, which `fill` installs into unless it once did so to the end.
pub fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache()?;
    let folder = cache.join(name);
    let finished = folder.join(".finished");
    if finished.exists() {
        return Ok(folder);
    }
    fs::create_dir_all(&cache).with_context(|| format!("could not create {}", cache.display()))?;
    eprintln!("Setting up {name} in {}, once", cache.display());
    // Another xtask may be installing the same tool.
    let lock = File::create(cache.join(format!("{name}.lock")))?;
    lock.lock()?;
    if !finished.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fill(&folder).with_context(|| format!("could not set up {name}"))?;
        fs::write(finished, "")?;
    }
    Ok(folder)
}

/// Installs conda-forge's packages where there is a micromamba, and otherwise, or if that fails, calls `other`.
pub fn conda_or(folder: &Path, packages: &[String], other: impl FnOnce() -> Result<()>) -> Result<()> {
    let Some(micromamba) = which("micromamba") else { return other() };
    let create = "create --yes --override-channels --channel conda-forge --prefix";
    command(micromamba).words(create).arg(folder).args(packages).run().or_else(|error| {
        eprintln!("{error}; trying another source");
        other()
    })
}

/// Compiles a program from crates.io.
pub fn from_crates(folder: &Path, package: &str, version: &str) -> Result<()> {
    cargo("install --locked --root")
        .arg(folder)
        .args([package, "--version", version])
        .env_remove("CARGO_TARGET_DIR")
        .run()
}

/// Downloads a compiler with rustup into a rustup home of its own, and moves it to `folder`.
pub fn from_rustup(folder: &Path, version: &str, extras: &str) -> Result<()> {
    let rustup = which("rustup").context("install rustup (https://rustup.rs) or micromamba")?;
    let home = folder.join("rustup");
    let rustup = |words: &str| {
        let mut rustup = command(&rustup);
        rustup.env("RUSTUP_HOME", &home).env_remove("RUSTUP_TOOLCHAIN").words(words);
        rustup
    };
    rustup(&format!("toolchain install {version} --profile minimal --no-self-update {extras}")).run()?;
    let sysroot = rustup(&format!("run {version} rustc --print sysroot")).read()?;
    for entry in fs::read_dir(sysroot)? {
        let entry = entry?;
        fs::rename(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(())
}
