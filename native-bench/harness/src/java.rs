//! Finds a JDK, and starts the contestants written for it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use workcrew_bench_workload::{Case, QUEUE_CAPACITY};

use crate::machine::version_of;

/// The first release whose ForkJoinPool has timers.
const OLDEST_RELEASE: u32 = 25;

const SOURCES: [(&str, &str); 4] = [
    ("Contestant.java", include_str!("../java/Contestant.java")),
    ("Flat.java", include_str!("../java/Flat.java")),
    ("Recursive.java", include_str!("../java/Recursive.java")),
    ("Timing.java", include_str!("../java/Timing.java")),
];

/// The collector with the cheapest writes, on a pre-touched heap whose young part holds a whole round. Each round
/// starts with that part empty, so the JVM's figures leave out the cost of freeing, which Rust's include.
const JVM_FLAGS: [&str; 7] = [
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UseParallelGC",
    "-Xms400m",
    "-Xmn320m",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseTransparentHugePages",
    // Warnings would otherwise go to standard output, among the replies.
    "-Xlog:disable",
];

pub struct Java {
    /// Empty for the JDK on `PATH`.
    bin: PathBuf,
    classes: PathBuf,
    pub version: String,
}

impl Java {
    /// The JDK in `JAVA_HOME`, or else the one on `PATH`, if it is new enough.
    pub fn find() -> Result<Self> {
        let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        let place = if home.is_some() { "in JAVA_HOME" } else { "on PATH" };
        let bin = home.map(|home| PathBuf::from(home).join("bin")).unwrap_or_default();
        let version = version_of(Command::new(bin.join("javac")))
            .with_context(|| format!("no JDK was found {place}"))?;
        let version = version.trim_start_matches("javac ").split('-').next().unwrap_or_default();
        let release: u32 = version.split('.').next().and_then(|release| release.parse().ok()).unwrap_or(0);
        ensure!(release >= OLDEST_RELEASE, "the JDK {place} is {version}");
        let classes = env::current_exe()?.with_file_name(format!("workcrew-bench-jdk-{release}"));
        Ok(Self { bin, classes, version: format!("JDK {version}") })
    }

    /// Compiles the contestants into a folder beside this program, unless an earlier run has.
    pub fn with_classes(self) -> Result<Self> {
        let is_current = |(name, text): &(&str, &str)| {
            fs::read_to_string(self.classes.join(name)).is_ok_and(|old| old == *text)
        };
        if SOURCES.iter().all(is_current) {
            return Ok(self);
        }
        let fresh = tempfile::tempdir_in(self.classes.parent().context("this program is in no folder")?)?;
        for (name, text) in SOURCES {
            fs::write(fresh.path().join(name), text)?;
        }
        let mut javac = Command::new(self.bin.join("javac"));
        javac
            .args(["-Xlint:all,-serial", "-d"])
            .arg(fresh.path())
            .args(SOURCES.map(|(name, _)| fresh.path().join(name)));
        ensure!(javac.status()?.success(), "javac could not compile the JDK's contestants");
        let _ = fs::remove_dir_all(&self.classes);
        fs::rename(fresh.path(), &self.classes)
            .with_context(|| format!("cannot write {}", self.classes.display()))?;
        Ok(self)
    }

    /// The case travels as system properties, which become constants that the JIT can fold.
    pub fn command(&self, contestant: &str, case: &Case) -> Result<Command> {
        let mut command = Command::new(self.bin.join("java"));
        command.args(JVM_FLAGS).arg(format!("-Djdk.virtualThreadScheduler.parallelism={}", case.workers));
        for (name, value) in serde_json::to_value(case)?.as_object().context("a case is an object")? {
            command.arg(format!("-D{name}={}", value.to_string().trim_matches('"')));
        }
        command
            .arg(format!("-Dcapacity={QUEUE_CAPACITY}"))
            .arg("-cp")
            .arg(&self.classes)
            .args(["Contestant", contestant]);
        Ok(command)
    }
}
