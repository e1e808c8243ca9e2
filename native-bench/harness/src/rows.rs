//! What a row of the benchmark is.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use workcrew_bench_workload::{Case, Kernel, QUEUE_CAPACITY, Workload, Workload::*};

use crate::machine;
use crate::options::Sizes;
use crate::roster::{self, Entrant};

/// As fast as the peer.
pub const LEVEL: f64 = 1.0;
/// Level, with an allowance for noise, where nearly all of the time goes to the tasks themselves.
pub const NEARLY_LEVEL: f64 = 0.97;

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

    pub fn is_default(self) -> bool {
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
    /// Every contestant carries a tracing span to each task.
    pub in_span: bool,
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
            in_span: false,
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
    pub fn sized(mut self, sizes: &Sizes) -> Self {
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
