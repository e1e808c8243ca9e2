//! A task that was not accepted.

use core::error::Error;
use core::fmt;

use super::TaskError;
use crate::platform::StartError;

/// Why a task was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// A whole word, like the other payloads of a `TaskError`, so that an outcome moves as two aligned words.
#[repr(usize)]
pub enum RejectReason {
    /// Every thread is busy and the queue has no room.
    QueueFull,
    /// The executor was shut down or disposed of.
    Shutdown,
    /// The pool has no thread and could not start one.
    NoThread,
    /// The scheduler cannot run anything later.
    NoTimers,
    /// A periodic task was given a period of zero.
    ZeroPeriod,
    /// The submitter would have to wait for room on a thread that must not block.
    WouldBlock,
    /// A worker would have to wait for room that no other worker can make.
    Deadlock,
}

impl RejectReason {
    fn cause_and_remedy(self) -> (&'static str, &'static str) {
        match self {
            Self::QueueFull => ("the queue is full", "raise its bound or choose another `when_full` policy"),
            Self::Shutdown => {
                ("the executor is shut down", "submit before the shutdown, or use another executor")
            }
            Self::NoThread => {
                ("no thread could be started", "check the thread factory and the system's limits")
            }
            Self::NoTimers => ("this scheduler has no timers", "schedule on a pool or a `VirtualScheduler`"),
            Self::ZeroPeriod => ("the period is zero", "give a period above zero"),
            Self::WouldBlock => (
                "the queue is full and this thread must not block; `.await` `submit_when_room` instead",
                "`WhenFull::Block` needs a thread that may block",
            ),
            Self::Deadlock => (
                "the queue is full and every worker is waiting on the pool",
                "use `WhenFull::CallerRuns` for tasks that submit to their own pool",
            ),
        }
    }
}

impl fmt::Display for RejectReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cause_and_remedy().0)
    }
}

/// The source of every [`Rejected`], by which one is recognised in a box whatever its task's type.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) reason: RejectReason,
    pub(crate) cause: Option<StartError>,
}

impl From<RejectReason> for Refusal {
    fn from(reason: RejectReason) -> Self {
        Self { reason, cause: None }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.reason.cause_and_remedy().1)
    }
}

impl Error for Refusal {}

/// A task that will never run, handed back with the reason.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = executors::single()?;
/// pool.shutdown();
/// let refused = pool.submit(|| 42).unwrap_err();
/// assert_eq!(refused.reason(), RejectReason::Shutdown);
/// assert_eq!(refused.into_task()(), 42);
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias = "RejectedExecutionException")]
pub struct Rejected<F> {
    refusal: Refusal,
    task: F,
}

#[allow(unsafe_code)]
// SAFETY: nothing reaches the task through a shared reference.
unsafe impl<F> Sync for Rejected<F> {}

impl<F> Rejected<F> {
    /// Hands `task` back. For those who implement [`Executor`](crate::Executor).
    pub fn new(reason: RejectReason, task: F) -> Self {
        Self::because(reason.into(), task)
    }

    pub(crate) fn because(refusal: Refusal, task: F) -> Self {
        Self { refusal, task }
    }

    /// Why the task was refused.
    pub fn reason(&self) -> RejectReason {
        self.refusal.reason
    }

    /// The task, untouched.
    pub fn into_task(self) -> F {
        self.task
    }

    pub(crate) fn into_parts(self) -> (Refusal, F) {
        (self.refusal, self.task)
    }

    pub(crate) fn map<G>(self, change: impl FnOnce(F) -> G) -> Rejected<G> {
        Rejected { refusal: self.refusal, task: change(self.task) }
    }
}

impl<F> fmt::Debug for Rejected<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Refusal { reason, cause } = &self.refusal;
        f.debug_struct("Rejected").field("reason", reason).field("cause", cause).finish_non_exhaustive()
    }
}

impl<F> fmt::Display for Rejected<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.refusal.cause {
            Some(cause) => write!(f, "task rejected: {cause}"),
            None => write!(f, "task rejected: {}", self.reason()),
        }
    }
}

impl<F> Error for Rejected<F> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.refusal)
    }
}

impl From<RejectReason> for TaskError {
    fn from(reason: RejectReason) -> Self {
        match reason {
            RejectReason::WouldBlock => Self::WouldBlock,
            RejectReason::Deadlock => Self::Deadlock,
            reason => Self::Rejected(reason),
        }
    }
}

impl<F> From<Rejected<F>> for TaskError {
    fn from(rejected: Rejected<F>) -> Self {
        rejected.reason().into()
    }
}

#[cfg(feature = "std")]
impl<F> From<Rejected<F>> for std::io::Error {
    fn from(rejected: Rejected<F>) -> Self {
        TaskError::from(rejected).into()
    }
}
