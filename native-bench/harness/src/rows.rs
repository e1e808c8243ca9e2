//! The rows of the benchmark and their targets.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use workcrew_bench_workload::{Case, Kernel, QUEUE_CAPACITY, Workload, Workload::*};

use crate::options::{Sizes, matches};
use crate::roster::{self, Entrant};
use crate::{machine, sweep};

/// As fast as the peer.
pub const LEVEL: f64 = 1.0;
/// Level, with an allowance for noise, where nearly all of the time goes to the tasks themselves.
pub const NEARLY_LEVEL: f64 = 0.97;
/// At most half as much again.
const HALF_AGAIN: f64 = 1.0 / 1.5;
/// Workers for each core in the rows with more threads than cores.
const CROWDING: usize = 4;

/// Rows that share a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Speed,
    Real,
    Ways,
    Tracing,
    Guards,
    Sweep,
    Browser,
}

impl Group {
    pub const ALL: [Self; 7] =
        [Self::Speed, Self::Real, Self::Ways, Self::Tracing, Self::Guards, Self::Sweep, Self::Browser];

    fn is_default(self) -> bool {
        !matches!(self, Self::Tracing | Self::Sweep | Self::Browser)
    }
}

impl fmt::Display for Group {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a row compares. Less is always better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    WallTime,
    CpuTime,
    Lateness,
    WakeUps,
}

/// How many times faster than a peer a row should be.
#[derive(Clone, Copy)]
pub struct Target {
    /// `None` is whichever peer is fastest.
    pub peer: Option<&'static str>,
    pub ratio: f64,
}

/// A second run of our own that stands in for the peers.
#[derive(Clone, Copy)]
pub enum Baseline {
    Smaller,
    OneWorker,
}

#[derive(Clone)]
pub struct Row {
    pub name: String,
    pub group: Group,
    pub case: Case,
    pub task_length: Duration,
    pub neighbour: bool,
    pub baseline: Option<Baseline>,
    pub targets: Vec<Target>,
    /// Filled in once the sizes are final.
    pub entrants: Vec<Entrant>,
}

impl Row {
    pub fn new(name: impl Into<String>, workload: Workload, tasks: usize, ratio: f64) -> Self {
        Self {
            name: name.into(),
            group: Group::Speed,
            case: Case { workers: machine::cores(), ..Case::new(workload, tasks) },
            task_length: Duration::ZERO,
            neighbour: false,
            baseline: None,
            targets: vec![Target { peer: None, ratio }],
            entrants: Vec::new(),
        }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn metric(&self) -> Metric {
        match self.case.workload {
            Idle => Metric::WakeUps,
            Trickle => Metric::CpuTime,
            Lateness => Metric::Lateness,
            _ => Metric::WallTime,
        }
    }

    /// Applies the command line's sizes, and everything that follows from the final ones.
    fn sized(mut self, sizes: &Sizes) -> Self {
        let case = &mut self.case;
        case.workers = sizes.workers.unwrap_or(case.workers);
        case.tasks = sizes.tasks.unwrap_or(case.tasks);
        case.batch = sizes.batch.unwrap_or(case.batch);
        case.lanes = sizes.lanes.unwrap_or(case.lanes);
        if matches!(case.workload, Execute | CallerRuns | Block | Submit) && self.group != Group::Browser {
            case.submitters = sizes.submitters.unwrap_or(case.submitters);
            case.closure_bytes = sizes.closure_bytes.unwrap_or(case.closure_bytes);
        }
        if !matches!(case.workload, Timers | Lateness | Chain | Fib | TreeSum | MergeSort) {
            self.task_length = sizes.task_length.unwrap_or(self.task_length);
        }
        case.effort = case.kernel.effort_for(self.task_length);
        self.case = case.rounded();
        self.neighbour |= sizes.neighbour;
        if self.neighbour || self.case.workers > machine::cores() {
            self.targets = vec![Target { peer: None, ratio: self.targets[0].ratio.min(LEVEL) }];
        }
        self.entrants = roster::entrants(&self);
        self
    }

    /// The work in words, from the sizes that are really used.
    pub fn title(&self) -> String {
        let Case { batch, lanes, workers, submitters, closure_bytes, kernel, .. } = self.case;
        let tasks = indicatif::HumanCount(self.case.tasks as u64);
        let kernel = match kernel {
            Kernel::Spin => "arithmetic",
            Kernel::Hash => "hashing",
            Kernel::SkewedHash => "skewed hashing",
            Kernel::Sort => "sorting",
            Kernel::Mandelbrot => "Mandelbrot",
        };
        let work = match self.case.workload {
            Execute => format!("`execute` {tasks}"),
            ExecuteInside => format!("`execute` {tasks} from inside tasks"),
            CallerRuns => format!("`execute` {tasks}, `Bounded({QUEUE_CAPACITY})`, `CallerRuns`"),
            Block => format!("`execute` {tasks}, `Bounded({QUEUE_CAPACITY})`, `Block`"),
            Submit => format!("`submit` {tasks}, then read each"),
            RoundTrip => "one `submit` and `get` at a time".to_owned(),
            InvokeAll => format!("`invoke_all` of {batch}"),
            InvokeAny => format!("`invoke_any` of {batch}, per call"),
            Timers => format!("schedule and cancel {tasks} timers"),
            Chain => format!("build and complete {tasks} stages"),
            Serial => format!("`Serial`, {tasks} tasks on {lanes} lane{}", if lanes == 1 { "" } else { "s" }),
            Spawn => format!("`spawn` {tasks} futures that yield once"),
            SpawnInside => format!("`spawn` {tasks} futures that yield once, from a future"),
            Fib => format!("Fibonacci, {tasks} joins"),
            TreeSum => format!("tree sum, {tasks} nodes"),
            MergeSort => format!("merge sort, {tasks} elements"),
            RealBatch => format!("{tasks} {kernel} tasks by `invoke_all`"),
            RealJoin => format!("{tasks} {kernel} tasks by `join`"),
            Idle => "wake-ups while idle, with a timer an hour away".to_owned(),
            Trickle => "CPU time of one task a millisecond".to_owned(),
            Lateness => format!("lateness of {tasks} timers at p99"),
        };
        let details = [
            Some(work),
            (!self.task_length.is_zero()).then(|| format!("{:?} each", self.task_length)),
            (submitters > 1).then(|| format!("{submitters} submitters")),
            (closure_bytes != 8).then(|| format!("{closure_bytes}-byte closures")),
            (workers != machine::cores())
                .then(|| format!("{workers} worker{}", if workers == 1 { "" } else { "s" })),
            self.neighbour.then(|| "busy neighbour".to_owned()),
        ];
        details.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

fn speed() -> Vec<Row> {
    let against = |peer, ratio| Target { peer: Some(peer), ratio };
    vec![
        Row::new("execute", Execute, 500_000, 4.0),
        Row::new("execute-many", Execute, 200_000, 2.0).with(|row| row.case.submitters = 4),
        Row::new("execute-inside", ExecuteInside, 200_000, 2.0),
        Row::new("caller-runs", CallerRuns, 200_000, 3.0),
        Row::new("block", Block, 200_000, 3.0),
        Row::new("submit", Submit, 100_000, 2.5),
        Row::new("invoke-all", InvokeAll, 32_000, 4.0).with(|row| row.case.batch = 64),
        Row::new("invoke-all-large", InvokeAll, 160_000, LEVEL).with(|row| row.case.batch = 8000),
        Row::new("invoke-any", InvokeAny, 1000, 3.0).with(|row| row.case.batch = 8),
        Row::new("round-trip", RoundTrip, 1000, 3.0),
        Row::new("timers", Timers, 100_000, 2.0),
        Row::new("chain", Chain, 100_000, LEVEL),
        Row::new("serial", Serial, 200_000, 2.0),
        Row::new("serial-many", Serial, 200_000, 2.0).with(|row| row.case.lanes = 1000),
        Row::new("spawn", Spawn, 100_000, 2.0),
        Row::new("spawn-inside", SpawnInside, 100_000, 2.0),
        Row::new("fib", Fib, 3_524_577, LEVEL)
            .with(|row| row.targets = vec![against("chili", 1.1), against("rayon", 3.0)]),
        Row::new("tree-sum", TreeSum, (1 << 20) - 1, LEVEL),
        Row::new("merge-sort", MergeSort, 500_000, NEARLY_LEVEL),
    ]
}

fn real_work() -> Vec<Row> {
    let kinds = [
        ("hash", Kernel::Hash, 4000, 10),
        ("skewed", Kernel::SkewedHash, 400, 100),
        ("mandelbrot", Kernel::Mandelbrot, 48, 1000),
        ("sort", Kernel::Sort, 6, 10_000),
    ];
    let rows = kinds.into_iter().flat_map(|(name, kernel, tasks, micros)| {
        [("batch", RealBatch), ("join", RealJoin)].map(|(way, workload)| {
            Row::new(format!("{name}-{way}"), workload, tasks, NEARLY_LEVEL).with(|row| {
                (row.group, row.case.kernel, row.task_length) =
                    (Group::Real, kernel, Duration::from_micros(micros));
            })
        })
    });
    rows.collect()
}

/// Smaller copies of some speed rows, which need only stay level.
fn variants(prefix: &str, names: &[&str], change: impl Fn(&mut Row)) -> Vec<Row> {
    let variant = |row: Row| {
        let (name, case) = (format!("{prefix}-{}", row.name), row.case);
        let tasks = if case.workload == Fib { case.tasks } else { case.tasks.min(100_000) };
        Row::new(name, case.workload, tasks, LEVEL).with(|row| row.case.batch = case.batch).with(&change)
    };
    speed().into_iter().filter(|row| names.contains(&row.name.as_str())).map(variant).collect()
}

fn guards() -> Vec<Row> {
    let under_load = ["execute", "round-trip", "fib"];
    let mut rows = vec![
        Row::new("idle", Idle, 10_000, LEVEL),
        Row::new("trickle", Trickle, 100, HALF_AGAIN),
        Row::new("lateness", Lateness, 500, LEVEL),
        Row::new("scale-execute", Execute, 10_000_000, HALF_AGAIN)
            .with(|row| row.baseline = Some(Baseline::Smaller)),
        Row::new("scale-submit", Submit, 10_000_000, HALF_AGAIN)
            .with(|row| row.baseline = Some(Baseline::Smaller)),
    ];
    rows.extend(variants("crowded", &under_load, |row| row.case.workers *= CROWDING));
    rows.extend(variants("neighbour", &under_load, |row| row.neighbour = true));
    rows.into_iter().map(|row| row.with(|row| row.group = Group::Guards)).collect()
}

fn browser() -> Vec<Row> {
    let scaling = Row::new("browser-scaling", RealBatch, 96, 1.8).with(|row| {
        (row.case.workers, row.case.kernel) = (2, Kernel::Mandelbrot);
        (row.task_length, row.baseline) = (Duration::from_millis(1), Some(Baseline::OneWorker));
    });
    let rows = [
        Row::new("browser-execute", Execute, 200_000, 5.0),
        Row::new("browser-submit", Submit, 100_000, 5.0),
        scaling,
    ];
    rows.map(|row| row.with(|row| row.group = Group::Browser)).into()
}

/// Every row, before sizing.
pub fn catalogue() -> Vec<Row> {
    let main_rows = |group: Group| {
        variants(&group.to_string(), &["execute", "submit", "invoke-all"], |row| row.group = group)
    };
    [
        speed(),
        real_work(),
        main_rows(Group::Ways),
        main_rows(Group::Tracing),
        guards(),
        sweep::rows(),
        browser(),
    ]
    .concat()
}

pub struct Selection {
    pub rows: Vec<Row>,
    pub floors: bool,
}

/// The rows that the command line names, at its sizes.
pub fn select(patterns: &[String], sizes: &Sizes) -> Result<Selection> {
    let names =
        |pattern: &str, row: &Row| matches(pattern, &row.name) || matches(pattern, &row.group.to_string());
    let mut rows = catalogue();
    for pattern in patterns {
        let known = matches(pattern, "floors") || rows.iter().any(|row| names(pattern, row));
        ensure!(known, "there is no row or group `{pattern}`; `--list '*'` shows them all");
    }
    rows.retain(|row| match patterns {
        [] => row.group.is_default(),
        _ => patterns.iter().any(|pattern| names(pattern, row)),
    });
    let floors = patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, "floors"));
    Ok(Selection { rows: rows.into_iter().map(|row| row.sized(sizes)).collect(), floors })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(patterns: &[&str], sizes: &Sizes) -> Result<Vec<Row>> {
        Ok(select(&patterns.iter().map(ToString::to_string).collect::<Vec<_>>(), sizes)?.rows)
    }

    #[test]
    fn rows_are_chosen_by_name_prefix_or_group() {
        let names = |patterns| {
            Vec::from_iter(chosen(patterns, &Sizes::default()).unwrap().into_iter().map(|row| row.name))
        };
        assert_eq!(names(&["Invoke_All"]), ["invoke-all"]);
        assert_eq!(names(&["serial*", "fib"]), ["serial", "serial-many", "fib"]);
        assert_eq!(names(&["ways"]), ["ways-execute", "ways-submit", "ways-invoke-all"]);
        let error = chosen(&["fob"], &Sizes::default()).err().unwrap();
        assert!(error.to_string().contains("`fob`"));
    }

    #[test]
    fn names_are_unique() {
        let rows = catalogue();
        assert_eq!(std::collections::BTreeSet::from_iter(rows.iter().map(|row| &row.name)).len(), rows.len());
    }

    #[test]
    fn a_title_tells_only_the_sizes_that_its_workload_uses() {
        let sizes = Sizes { tasks: Some(5000), submitters: Some(3), ..Sizes::default() };
        let titles = Vec::from_iter(chosen(&["execute", "chain"], &sizes).unwrap().iter().map(Row::title));
        assert_eq!(titles, ["`execute` 5,000, 3 submitters", "build and complete 5,000 stages"]);
    }
}
