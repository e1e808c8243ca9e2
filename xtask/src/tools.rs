//! Every outside tool and its version. Each function takes what is installed, or else installs into the cache.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};

use crate::install::{cached, conda_or, from_crates, from_rustup};
use crate::shell::{CommandExt, cargo, command, executable, root, target_dir, which};
use crate::wasm::TARGET;

const RUST: &str = "1.96.0";
const TRUNK: &str = "0.21.14";
const BINARYEN: &str = "121";
const GECKODRIVER: &str = "0.37.1";
const JDK: &str = "25";

/// A compiler other than, or the same as, the user's default.
pub struct Rust {
    sysroot: PathBuf,
    /// Its host's target triple.
    pub host: String,
}

impl Rust {
    fn at(sysroot: PathBuf) -> Result<Self> {
        let host = command(program(&sysroot, "rustc")).words("--print host-tuple").read()?;
        Ok(Self { sysroot, host })
    }

    /// A command that finds this compiler first and builds in `target/<folder>`.
    pub fn command(&self, name: impl AsRef<OsStr>, folder: &str) -> Command {
        let mut command = command(name);
        let rustc = program(&self.sysroot, "rustc");
        command.with_tool(&rustc).env("RUSTC", rustc).env("RUSTDOC", program(&self.sysroot, "rustdoc"));
        command.env("CARGO_TARGET_DIR", target_dir().join(folder)).env_remove("CARGO");
        // conda-forge's compiler would link against conda-forge's own C library.
        if self.sysroot.join("conda-meta").exists() && cfg!(unix) {
            command.env(target_setting(&self.host, "LINKER"), "cc");
        }
        command
    }

    /// This compiler's cargo, building in `target/<folder>`.
    pub fn cargo(&self, folder: &str) -> Command {
        self.command(program(&self.sysroot, "cargo"), folder)
    }
}

/// The environment variable for one of cargo's `[target.<triple>]` settings.
pub fn target_setting(triple: &str, setting: &str) -> String {
    format!("CARGO_TARGET_{}_{setting}", triple.to_uppercase().replace(['-', '.'], "_"))
}

/// A compiler with clippy, the WebAssembly target and the standard library's source, for `-Zbuild-std`.
pub fn rust() -> Result<Rust> {
    let parts = ["lib/rustlib/src/rust/library".into(), format!("lib/rustlib/{TARGET}")];
    let complete = |sysroot: &PathBuf| {
        parts.iter().all(|part| sysroot.join(part).exists())
            && program(sysroot, "cargo-clippy").exists()
            && is_at_least(&program(sysroot, "rustc"), RUST)
    };
    let own = command("rustc").words("--print sysroot").read().ok().map(PathBuf::from);
    if let Some(sysroot) = own.filter(complete) {
        return Rust::at(sysroot);
    }
    let packages = ["rust", "rust-src", &format!("rust-std-{TARGET}")].map(|name| format!("{name}={RUST}"));
    let extras = format!("--component rust-src,clippy --target {TARGET}");
    Rust::at(cached(&format!("rust-{RUST}"), |to| {
        conda_or(to, &packages, || from_rustup(to, RUST, &extras))
    })?)
}

/// The bare compiler of one version, such as the oldest that workcrew supports.
pub fn rust_version(version: &str) -> Result<Rust> {
    let install = |to: &Path| conda_or(to, &[format!("rust={version}")], || from_rustup(to, version, ""));
    Rust::at(cached(&format!("rust-bare-{version}"), install)?)
}

pub fn trunk() -> Result<PathBuf> {
    tool("trunk", "trunk", TRUNK, |to| from_crates(to, "trunk", TRUNK))
}

pub fn wasm_opt() -> Result<PathBuf> {
    let advice = "install Binaryen (https://github.com/WebAssembly/binaryen/releases)";
    tool("wasm-opt", "binaryen", BINARYEN, |_| Err(anyhow!("{advice}, version {BINARYEN} or later")))
}

pub fn geckodriver() -> Result<PathBuf> {
    tool("geckodriver", "geckodriver", GECKODRIVER, |to| from_crates(to, "geckodriver", GECKODRIVER))
}

/// `CHROMEDRIVER`, or the one on `PATH`: it has to match the browser, so it is never installed here.
pub fn chromedriver() -> Result<PathBuf> {
    let chosen = env::var_os("CHROMEDRIVER").map(PathBuf::from);
    chosen.map_or_else(|| system("chromedriver", "chromium-driver"), Ok)
}

/// A program that only the system's package manager provides.
pub fn system(name: &str, debian_package: &str) -> Result<PathBuf> {
    which(name).with_context(|| format!("`{name}` is not on PATH; on Debian, install `{debian_package}`"))
}

/// The home of a JDK that is recent enough.
pub fn java_home() -> Result<PathBuf> {
    let chosen = env::var_os("JAVA_HOME").map(|home| program(Path::new(&home), "java"));
    let java = match chosen.filter(|java| is_at_least(java, JDK)) {
        Some(java) => java,
        None => tool("java", "openjdk", JDK, |_| Err(anyhow!("install JDK {JDK} and set JAVA_HOME")))?,
    };
    Ok(java.canonicalize()?.ancestors().nth(2).context("`java` is not inside a JDK")?.to_owned())
}

/// `wasm-bindgen`, with its test runner beside it. It must be the very version that Cargo.lock holds.
pub fn wasm_bindgen() -> Result<PathBuf> {
    let package = cargo("pkgid wasm-bindgen").read()?;
    let (_, version) = package.rsplit_once('@').context("cargo named no version of wasm-bindgen")?;
    if let Some(own) = which("wasm-bindgen").filter(|own| version_of(own) == numbers(version)) {
        return Ok(own);
    }
    let folder =
        cached(&format!("wasm-bindgen-{version}"), |to| from_crates(to, "wasm-bindgen-cli", version))?;
    Ok(program(&folder, "wasm-bindgen"))
}

/// Installs the packages of package-lock.json into `node_modules`, unless they are there.
pub fn node_modules() -> Result<()> {
    let modified = |file: &str| fs::metadata(root().join(file)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    let npm = if cfg!(windows) { "npm.cmd".into() } else { system("npm", "npm")? };
    command(npm).words("ci --no-audit --no-fund").run()
}

/// The program `name` from `PATH`, or from conda-forge's `package`, or from `other`.
fn tool(
    name: &str,
    package: &str,
    version: &str,
    other: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    if let Some(own) = which(name).filter(|own| is_at_least(own, version)) {
        return Ok(own);
    }
    let install = |to: &Path| conda_or(to, &[format!("{package}={version}")], || other(to));
    Ok(program(&cached(&format!("{package}-{version}"), install)?, name))
}

fn program(prefix: &Path, name: &str) -> PathBuf {
    prefix.join("bin").join(executable(name))
}

fn is_at_least(program: &Path, version: &str) -> bool {
    version_of(program) >= numbers(version)
}

/// Empty if the program does not run.
fn version_of(program: &Path) -> Vec<u32> {
    numbers(&command(program).arg("--version").read().unwrap_or_default())
}

/// The parts of the first version number in `text`.
fn numbers(text: &str) -> Vec<u32> {
    let word = text.split_whitespace().find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    word.unwrap_or_default().split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::numbers;

    #[test]
    fn reads_each_tools_way_of_stating_its_version() {
        assert_eq!(numbers("rustc 1.98.0-nightly (0123abcde 2026-06-01)"), [1, 98, 0]);
        assert_eq!(numbers("wasm-opt version 121 (version_121)"), [121]);
        assert_eq!(numbers("openjdk 25.0.2-internal 2026-01-20"), [25, 0, 2]);
        assert_eq!(numbers("no such option"), []);
        assert!(numbers("rustc 1.100.0") > numbers("1.96.0"));
    }
}
