//! What a shell script would do: find and run programs, and copy folders.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

/// The top of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Where builds go.
pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// A command that starts at the top of the checkout.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // `cargo run` describes xtask in these. Build scripts that watch them would be run again and again.
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            command.env_remove(name);
        }
    }
    command
}

/// The user's own cargo, with arguments that are separated by spaces.
pub fn cargo(words: &str) -> Command {
    let mut cargo = command("cargo");
    cargo.words(words);
    cargo
}

/// The file name of a program on this system.
pub fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

/// Finds a program on `PATH`.
pub fn which(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|folder| folder.join(executable(name))).find(|file| file.is_file())
}

/// Makes `to` a copy of the folder `from`, less any build output.
pub fn replace_with_copy(from: &Path, to: &Path) -> Result<()> {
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

pub trait CommandExt {
    /// Adds arguments that are separated by spaces.
    fn words(&mut self, words: &str) -> &mut Self;

    /// Puts the folder of `program` first on the command's `PATH`.
    fn with_tool(&mut self, program: &Path) -> &mut Self;

    /// Shows the command and runs it. Any exit status but success is an error.
    fn run(&mut self) -> Result<()>;

    /// Runs the command quietly and gives its standard output, trimmed.
    fn read(&mut self) -> Result<String>;
}

impl CommandExt for Command {
    fn words(&mut self, words: &str) -> &mut Self {
        self.args(words.split_whitespace())
    }

    fn with_tool(&mut self, program: &Path) -> &mut Self {
        let own = self.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path);
        let path = own.map(OsStr::to_owned).or_else(|| env::var_os("PATH")).unwrap_or_default();
        let folder = program.parent().expect("a program is in a folder").to_owned();
        // A folder such as /usr/bin stays where it is, lest it hide the tools that were put before it.
        if env::split_paths(&path).any(|known| known == folder) {
            return self;
        }
        let folders = std::iter::once(folder).chain(env::split_paths(&path));
        self.env("PATH", env::join_paths(folders).unwrap_or_else(|_| path.clone()))
    }

    fn run(&mut self) -> Result<()> {
        let line = describe(self);
        eprintln!("$ {line}");
        let status = self.status().with_context(|| format!("could not start `{line}`"))?;
        ensure!(status.success(), "`{line}` failed ({status})");
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let line = describe(self);
        let output = self.output().with_context(|| format!("could not start `{line}`"))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`{line}` failed ({}): {complaint}", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> =
        std::iter::once(program).chain(command.get_args()).map(OsStr::to_string_lossy).collect();
    words.join(" ")
}
