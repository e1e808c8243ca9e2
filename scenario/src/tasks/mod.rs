//! The kinds of task.
//!
//! Copy as Rust quotes `plan.rs` and one kind's file, so each of those stands alone.

mod mandelbrot;
mod plan;
mod primes;
pub(crate) mod script;
mod sha256;
mod waiting;

pub use mandelbrot::{PICTURE_HEIGHT, PICTURE_WIDTH, Tile};
use plan::Plan;
use workcrew::TaskError;

use crate::setup::text::named;

named! {
    /// What a task does.
    TaskKind {
        /// Renders one tile of the Mandelbrot set.
        Mandelbrot = "mandelbrot",
        /// Counts the primes in a range.
        Primes = "primes",
        /// Hashes a block of bytes.
        Sha256 = "sha256",
        /// Sleeps, and wakes early if cancelled.
        Waiting = "waiting",
        /// Sleeps, then returns an error.
        Failing = "failing",
        /// Sleeps, then panics.
        Panicking = "panicking",
        /// Sleeps through a cancellation.
        Stubborn = "stubborn",
        /// Runs the user's rhai script.
        Script = "script",
    }
}

impl TaskKind {
    pub(crate) const LARGEST_SIZE: u32 = 10_000_000;

    /// The label, the unit of size, the default size and the largest.
    fn facts(self) -> (&'static str, &'static str, u32, u32) {
        match self {
            Self::Mandelbrot => ("Mandelbrot tiles", "iterations", 2000, 100_000),
            Self::Primes => ("Prime counting", "numbers", 200_000, Self::LARGEST_SIZE),
            Self::Sha256 => ("SHA-256", "KiB", 8192, 1 << 20),
            Self::Waiting => ("Waiting", "ms", 100, 60_000),
            Self::Failing => ("Failing", "ms", 100, 60_000),
            Self::Panicking => ("Panicking", "ms", 100, 60_000),
            // Nothing can stop it, so its limit is how long a reset may leave a thread busy.
            Self::Stubborn => ("Ignores cancellation", "ms", 1000, 10_000),
            Self::Script => ("Your script", "passed as size", 20_000, Self::LARGEST_SIZE),
        }
    }

    /// The name for people.
    pub fn label(self) -> &'static str {
        self.facts().0
    }

    /// What `tasks.size` counts.
    pub fn size_unit(self) -> &'static str {
        self.facts().1
    }

    /// A size that takes long enough to watch.
    pub(crate) fn default_size(self) -> u32 {
        self.facts().2
    }

    /// The largest size allowed.
    pub(crate) fn max_size(self) -> u32 {
        self.facts().3
    }

    /// For Copy as Rust: the file that does the work, and the expression that [`TaskSetup::run`] evaluates.
    pub(crate) fn source(self) -> (&'static str, &'static str) {
        let waiting = include_str!("waiting.rs");
        match self {
            Self::Mandelbrot => {
                (include_str!("mandelbrot.rs"), "render(plan.index, plan.count, plan.size)?.summary()")
            }
            Self::Primes => (include_str!("primes.rs"), "count_primes(plan.index, plan.size)?"),
            Self::Sha256 => (include_str!("sha256.rs"), "hash(plan.index, plan.size)?"),
            Self::Waiting => (waiting, "wait(plan.size)?"),
            Self::Failing => (waiting, "wait_and_fail(plan.size)?"),
            Self::Panicking => (waiting, "wait_and_panic(plan.size)?"),
            Self::Stubborn => (waiting, "wait_stubbornly(plan.size)"),
            Self::Script => (
                include_str!("script.rs"),
                r#"run(SCRIPT, plan.index, plan.size, |line| println!("{line}"))?"#,
            ),
        }
    }
}

const DEFAULT_SCRIPT: &str = r#"// index and size are this task's. The last value is its result.
let total = 0;
for n in 0..size {
    if is_cancelled() { return "stopped early"; }
    total += n * index % 7;
}
sleep(20); // milliseconds
print(`task ${index} counted ${total}`);
total
"#;

/// The `tasks.*` fields. [`FIELDS`](crate::FIELDS) describes each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct TaskSetup {
    pub kind: TaskKind,
    pub count: u32,
    pub size: u32,
    pub spread_percent: u32,
    pub failure_percent: u32,
    pub seed: u32,
    pub script: String,
}

impl Default for TaskSetup {
    fn default() -> Self {
        Self {
            kind: TaskKind::Mandelbrot,
            count: 48,
            size: TaskKind::Mandelbrot.default_size(),
            spread_percent: 0,
            failure_percent: 0,
            seed: 1,
            script: DEFAULT_SCRIPT.into(),
        }
    }
}

impl TaskSetup {
    /// Does the work of task `index`, and returns its value and what it drew.
    pub(crate) fn run(&self, index: u32, print: fn(&str)) -> Result<(String, Option<Tile>), TaskError> {
        let plan =
            Plan::new(index, self.count, self.size, self.spread_percent, self.failure_percent, self.seed);
        let mut tile = None;
        let value = match self.kind {
            TaskKind::Mandelbrot => {
                tile.insert(mandelbrot::render(plan.index, plan.count, plan.size)?).summary()
            }
            TaskKind::Primes => primes::count_primes(plan.index, plan.size)?,
            TaskKind::Sha256 => sha256::hash(plan.index, plan.size)?,
            TaskKind::Waiting => waiting::wait(plan.size)?,
            TaskKind::Failing => waiting::wait_and_fail(plan.size)?,
            TaskKind::Panicking => waiting::wait_and_panic(plan.size)?,
            TaskKind::Stubborn => waiting::wait_stubbornly(plan.size),
            TaskKind::Script => script::run(&self.script, plan.index, plan.size, print)?,
        };
        Ok((plan.finish(value)?, tile))
    }
}

/// Runs task `index` on this thread, which must be able to block, and returns what its row would say.
///
/// # Panics
/// If the kind is [`TaskKind::Panicking`], or `index` is not below the count.
pub fn expected_value(tasks: &TaskSetup, index: u32) -> Result<String, String> {
    assert!(index < tasks.count, "there is no task {index} among {}", tasks.count);
    tasks.run(index, |_| ()).map(|(value, _)| value).map_err(|error| error.to_string())
}
