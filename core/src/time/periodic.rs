//! A series of runs.

use core::task::Poll;
use core::time::Duration;

use crate::error::{BoxError, TaskError};
use crate::platform::on_trap;
use crate::sync::Relaxed;
use crate::task::{Body, Frame, Kind, Outcome, TaskRef, after, report};

/// When the runs of a periodic task are due, and what a late or failing run does to the series.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let (failures, seen) = std::sync::mpsc::channel();
/// let clock = VirtualScheduler::with_on_error(move |error| _ = failures.send(error.clone()));
/// let each_second = Periodic::fixed_rate(Duration::ZERO, Duration::from_secs(1));
/// let series = clock.schedule_periodic(each_second.on_failure(OnFailure::Continue), || Err::<(), _>("offline"))?;
/// clock.advance(Duration::from_secs(2));
/// assert_eq!(seen.try_iter().count(), 3);
/// series.cancel();
/// # Ok::<(), TaskError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Periodic {
    pub(crate) first: Duration,
    pub(crate) period: Duration,
    counts_from_end: bool,
    missed_runs: MissedRuns,
    on_failure: OnFailure,
}

/// What a fixed-rate series does about runs that it has missed. Runs never overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissedRuns {
    /// One late run stands for them all, and the next is back on the grid.
    #[default]
    Skip,
    /// All of them run, back to back, as in Java.
    Replay,
    /// One late run stands for them all, and the grid starts again from it.
    Delay,
}

/// What a failing run does to its series. The failure goes to `on_error` either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnFailure {
    /// The series ends, and its handle fails.
    #[default]
    Stop,
    /// The series goes on, as in Reactor. A panic that does not unwind still ends it.
    Continue,
}

impl Periodic {
    /// Run `n` is due at `first + n * period`.
    pub fn fixed_rate(first: Duration, period: Duration) -> Self {
        Self {
            first,
            period,
            counts_from_end: false,
            missed_runs: MissedRuns::Skip,
            on_failure: OnFailure::Stop,
        }
    }

    /// Each run after the first is due `pause` after the one before has ended.
    pub fn fixed_delay(first: Duration, pause: Duration) -> Self {
        Self { counts_from_end: true, ..Self::fixed_rate(first, pause) }
    }

    /// Chooses what a fixed rate does about missed runs.
    #[must_use]
    pub fn missed_runs(self, missed_runs: MissedRuns) -> Self {
        Self { missed_runs, ..self }
    }

    /// Chooses what a failing run does to the series.
    #[must_use]
    pub fn on_failure(self, on_failure: OnFailure) -> Self {
        Self { on_failure, ..self }
    }
}

/// What the closure of a periodic task may return: `()` or `Result<(), E>`.
pub trait RunResult {
    #[doc(hidden)]
    fn into_result(self) -> Result<(), TaskError>;
}

impl RunResult for () {
    fn into_result(self) -> Result<(), TaskError> {
        Ok(())
    }
}

impl<E: Into<BoxError>> RunResult for Result<(), E> {
    fn into_result(self) -> Result<(), TaskError> {
        self.map_err(TaskError::failed)
    }
}

pub(crate) struct Series<F> {
    pub(crate) closure: F,
    plan: Periodic,
    /// A series keeps the rank of its first alarm among equal deadlines.
    rank: u64,
    /// The last run ended after this one was due.
    overran: bool,
}

impl<F> Series<F> {
    pub(crate) fn new(plan: Periodic, rank: u64, closure: F) -> Self {
        Self { closure, plan, rank, overran: false }
    }

    fn next_due(&self, due: u64, started: u64, ended: u64) -> u64 {
        let period = after(0, self.plan.period);
        let missed = started.saturating_sub(due) / period;
        let from = match self.plan.missed_runs {
            _ if self.plan.counts_from_end => ended,
            MissedRuns::Skip => due + missed * period,
            MissedRuns::Delay if missed > 0 || self.overran => started,
            MissedRuns::Delay | MissedRuns::Replay => due,
        };
        from.saturating_add(period)
    }
}

impl<F: FnMut() -> R + Send, R: RunResult> Body for Series<F> {
    type Output = ();
    const KIND: Kind = Kind::Periodic;
    // A run can fail while the series goes on, and the hooks must see that.
    const IS_RELAY: bool = true;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<()>> {
        let (Some(home), Some(due)) = (task.home(), task.due()) else { unreachable!("a series is a timer") };
        let started = home.clock().now();
        let ran = Frame::current(|frame| {
            let runner = frame.expect("a step has a frame").runner;
            let trapped = |message: &str| runner.after(Err(&TaskError::panicked(message)));
            on_trap(trapped, || runner.call_once(|| (self.closure)().into_result()))
        });
        if let Err(error) = ran {
            let stops = crate::current::is_cancelled();
            if !stops && !error.is_expected() {
                report(Some(&home), &error);
            }
            if stops || self.plan.on_failure == OnFailure::Stop {
                task.hush();
                return Poll::Ready(Err(error));
            }
        }
        let ended = home.clock().now();
        let next = self.next_due(due.load(Relaxed), started, ended);
        self.overran = ended > next;
        due.store(next, Relaxed);
        if task.state().is_armed() {
            home.clock().arm(next, Some(self.rank), task.clone());
        }
        Poll::Pending
    }
}
