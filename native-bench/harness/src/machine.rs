//! What the figures were measured on.

use std::env::consts::{ARCH, OS};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, thread};

pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// The hardware and the compiler, followed by the other hosts' `versions`.
pub fn describe(versions: Vec<String>) -> String {
    let cpu_info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model =
        cpu_info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let guest = if cpu_info.contains(" hypervisor") { " in a virtual machine" } else { "" };
    let hardware =
        format!("{} cores of {}{guest} ({ARCH}, {OS})", cores(), model.unwrap_or("an unnamed CPU"));
    [hardware]
        .into_iter()
        .chain(version_of(Command::new("rustc")))
        .chain(versions)
        .collect::<Vec<_>>()
        .join(", ")
}

/// The first two words that a program prints for `--version`.
pub fn version_of(mut program: Command) -> Option<String> {
    let output = program.arg("--version").output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).split_whitespace().take(2).collect::<Vec<_>>().join(" "))
}
