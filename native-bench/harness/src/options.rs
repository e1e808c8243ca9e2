//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::RangedU64ValueParser;
use workcrew_bench_workload::CLOSURE_SIZES;

const MAX_THREADS: u64 = 256;
const MAX_TASKS: u64 = 100_000_000;
const MAX_TASK_LENGTH: Duration = Duration::from_secs(1);

/// What to measure, and for how long.
#[derive(Args)]
pub struct Options {
    /// Rows, prefixes such as 'invoke*', or groups: speed, real, ways, guards and floors, which are the default, and
    /// sweep, tracing and browser
    pub rows: Vec<String>,
    /// List the chosen rows instead of measuring them
    #[arg(long)]
    pub list: bool,
    /// Enter only these peers, separated by commas; a prefix such as 'jdk*' names several
    #[arg(short, long, value_delimiter = ',', value_name = "NAMES")]
    pub contestants: Vec<String>,
    /// Run exactly this many rounds of every contestant in each heat [default: as many as fit in --time]
    #[arg(short, long, value_parser = count(100_000))]
    pub rounds: Option<usize>,
    /// How long to measure each row, besides warming up and qualifying
    #[arg(long, default_value = "450ms", value_parser = humantime::parse_duration)]
    pub time: Duration,
    /// How many times to start fresh processes, besides the qualifying heats [default: 3, or 1 with --rounds]
    #[arg(long, value_parser = count(100))]
    pub heats: Option<usize>,
    /// Skip the warm-up: enough to check answers, useless for figures
    #[arg(long, conflicts_with = "publish")]
    pub cold: bool,
    #[command(flatten)]
    pub sizes: Sizes,
    #[command(flatten)]
    pub output: Output,
}

/// Changes to the chosen rows.
#[derive(Args, Default)]
#[command(next_help_heading = "Sizes")]
pub struct Sizes {
    /// Threads in each pool [default: the number of cores]
    #[arg(short, long, value_parser = count(MAX_THREADS))]
    pub workers: Option<usize>,
    /// Tasks in a round
    #[arg(short = 'n', long, value_parser = count(MAX_TASKS))]
    pub tasks: Option<usize>,
    /// Submitting threads, for execute and submit
    #[arg(long, value_parser = count(MAX_THREADS))]
    pub submitters: Option<usize>,
    /// Tasks in a call of invoke_all or invoke_any
    #[arg(long, value_parser = count(MAX_TASKS))]
    pub batch: Option<usize>,
    /// Serial lanes
    #[arg(long, value_parser = count(1_000_000))]
    pub lanes: Option<usize>,
    /// Bytes in a closure, for execute and submit: 0, 8, 40, 128 or 512
    #[arg(long, value_parser = closure_size)]
    pub closure_bytes: Option<usize>,
    /// How long a task computes, such as 200ns or 1ms
    #[arg(long, value_parser = task_length)]
    pub task_length: Option<Duration>,
    /// Keep one core busy from another process
    #[arg(long)]
    pub neighbour: bool,
}

/// Where results go, besides standard output.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Write every round of every contestant to a JSON file
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub json: Option<PathBuf>,
    /// Draw the ratios into an SVG file
    #[arg(long, value_name = "FILE", value_parser = output_file)]
    pub chart: Option<PathBuf>,
    /// Replace the measured groups' tables, and the chart, in docs/benchmarks.md
    #[arg(long)]
    pub publish: bool,
}

/// One contestant in this process.
#[derive(Args)]
pub struct Alone {
    /// The row
    pub row: String,
    /// Any contestant written in Rust
    #[arg(default_value = "workcrew")]
    pub contestant: String,
    /// How long to keep running rounds
    #[arg(long, default_value = "2s", value_parser = humantime::parse_duration)]
    pub time: Duration,
    /// Run exactly this many rounds instead
    #[arg(short, long, value_parser = count(100_000))]
    pub rounds: Option<usize>,
    #[command(flatten)]
    pub sizes: Sizes,
}

/// The results of an earlier run.
#[derive(Args)]
pub struct Reprint {
    /// A file written by --json
    pub file: PathBuf,
    #[command(flatten)]
    pub output: Output,
}

/// What the harness tells a process that it starts.
#[derive(Args)]
pub struct Serve {
    pub contestant: String,
    /// The case, as JSON
    pub case: String,
}

fn count(most: u64) -> RangedU64ValueParser<usize> {
    (1..=most).into()
}

/// A missing folder is refused now, not after minutes of measuring.
fn output_file(text: &str) -> Result<PathBuf, String> {
    let file = PathBuf::from(text);
    match file.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None => Ok(file),
    }
}

fn closure_size(text: &str) -> Result<usize, String> {
    let size = text.parse().ok().filter(|size| CLOSURE_SIZES.contains(size));
    size.ok_or_else(|| format!("the sizes are {CLOSURE_SIZES:?}"))
}

fn task_length(text: &str) -> Result<Duration, String> {
    let length = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    (length <= MAX_TASK_LENGTH).then_some(length).ok_or_else(|| format!("the most is {MAX_TASK_LENGTH:?}"))
}

/// Whether `name` is `pattern`, or starts with a `pattern*`. Letter case does not matter, and `_` reads as `-`.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let pattern = pattern.trim().to_lowercase().replace('_', "-");
    pattern.strip_suffix('*').map_or(name == pattern, |prefix| name.starts_with(prefix))
}
