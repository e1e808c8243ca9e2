//! What a task needs from the executor that it lives on.

use core::any::Any;
use core::task::Waker;

use super::{Blocks, Home, Job, Roster, TaskRef, Watcher, Work};
use crate::error::{Refusal, RejectReason, Rejected, TaskError};
use crate::platform;
use crate::sync::Arc;

/// Keeps an executor alive.
pub(crate) type Lease = Arc<dyn Send + Sync>;

/// How an entry stands in a queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Seat {
    /// New work, which counts against the queue's bound.
    Place,
    /// Work that was admitted before, such as a woken future or a due timer.
    Pass,
}

/// Why tasks ended without a worker finishing them.
#[derive(Clone, Copy)]
pub(crate) enum Why {
    Cancelled,
    Rejected,
    Returned,
}

impl Why {
    pub(super) fn of(error: &TaskError) -> Self {
        if matches!(error, TaskError::Cancelled) { Self::Cancelled } else { Self::Rejected }
    }
}

/// A refusal by [`Host::admit`].
pub(crate) struct Refused {
    pub(crate) refusal: Refusal,
    /// What a foreign executor handed back. Dropping it cancels the task, so it outlives the reclaiming.
    returned: Option<Job>,
}

impl Refused {
    /// Hands `task` back as a job.
    pub(super) fn into_rejected(self, task: TaskRef) -> Rejected<Job> {
        Rejected::because(self.refusal, self.returned.unwrap_or_else(|| Job::of(task)))
    }
}

impl From<Refusal> for Refused {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, returned: None }
    }
}

impl From<RejectReason> for Refused {
    fn from(reason: RejectReason) -> Self {
        Refusal::from(reason).into()
    }
}

impl From<Rejected<Job>> for Refused {
    fn from(rejected: Rejected<Job>) -> Self {
        let (refusal, job) = rejected.into_parts();
        Self { refusal, returned: Some(job) }
    }
}

/// An executor, as its tasks and handles see it.
pub(crate) trait Host: Any + Send + Sync {
    /// Takes new work under the host's bound and policy. Refused work is left as it was.
    fn admit(&self, home: &Home, work: Work<'_>) -> Result<(), Refused>;

    /// Queues a ready task that was admitted before, or ends it if it can never run.
    fn resume(&self, task: TaskRef);

    /// The same, for a task that was woken while this host was running it.
    fn resume_yielded(&self, task: TaskRef) {
        self.resume(task);
    }

    /// Queues the turn that `make` carves from the host's blocks, unless that needs a new thread. It calls none
    /// of the users' code, so the caller may hold a lane's lock. It returns the worker to wake after that.
    fn queue_turn(&self, _make: &mut dyn FnMut(&mut Blocks) -> TaskRef) -> Option<Waker> {
        None
    }

    fn roster(&self) -> &Roster;

    fn clock(&self) -> &dyn Clock;

    /// A seat was given up, or `count` tasks ended without a worker, or both.
    fn release(&self, _seat: Option<Seat>, _count: u64, _why: Why) {}

    /// The last task has left a roster that is closed.
    fn roster_emptied(&self) {}

    /// A timer was accepted, or refused for this reason.
    fn timer_offered(&self, _refusal: Option<RejectReason>) {}

    /// A failure that no handle delivers.
    fn report(&self, error: &TaskError) {
        match self.parent() {
            Some(parent) => parent.report(error),
            None => platform::print_error(error),
        }
    }

    /// The host that runs this one's tasks.
    fn parent(&self) -> Option<&Home> {
        None
    }

    /// Something that keeps the host open while it is held.
    fn keep_open(&self) -> Option<Lease> {
        None
    }

    /// The foreign executor that runs this host's tasks. Only tasks hold it, so that their handles do not.
    fn lease(&self) -> Option<Lease> {
        self.parent()?.lease()
    }

    /// What is queued is worth another worker, or a thread is about to sleep until it ends.
    fn nudge(&self) {}

    /// Whether tasks run one at a time and in order, so that none can wait for a later one.
    fn is_serial(&self) -> bool {
        false
    }

    /// Whether even alarms wait for the running task.
    fn is_simulated(&self) -> bool {
        false
    }

    /// Whether `task` is the signal of this host's end, which none of its tasks can live to see.
    fn ends_with(&self, _task: &TaskRef) -> bool {
        false
    }

    fn has_timers(&self) -> bool {
        self.parent().is_none_or(|parent| parent.has_timers())
    }

    /// How many things are waiting for one of its threads, if it can tell.
    fn backlog(&self) -> Option<u64> {
        None
    }

    /// The task of the parent that will run this host's queue.
    fn turn(&self) -> Option<TaskRef> {
        None
    }

    /// Notes that a worker has nothing to do but wait on its own pool. Returns `true`, and notes nothing,
    /// if all the others are waiting too and this one has a last resort.
    fn stall(&self, _watcher: &Arc<Watcher>, _has_resort: bool) -> bool {
        false
    }

    fn unstall(&self, _watcher: &Arc<Watcher>) {}
}

/// Time in nanoseconds, and alarms that wake tasks.
pub(crate) trait Clock {
    fn now(&self) -> u64;

    /// Wakes `task` at `deadline`. Equal deadlines fire by rank, which is new unless given.
    fn arm(&self, deadline: u64, rank: Option<u64>, task: TaskRef);

    /// A rank behind all so far.
    fn new_rank(&self) -> u64;

    /// A task that may still have an alarm has ended.
    fn forget(&self);

    /// A simulated clock moves to `deadline`, or until `interrupted`, and returns `true`.
    fn skip_to(&self, _deadline: u64, _interrupted: &dyn Fn() -> bool) -> bool {
        false
    }
}

/// The deadline that never comes.
pub(crate) const NEVER: u64 = u64::MAX;

/// `now + delay`, saturating at [`NEVER`].
#[inline]
pub(crate) fn after(now: u64, delay: core::time::Duration) -> u64 {
    now.saturating_add(delay.as_nanos().try_into().unwrap_or(NEVER))
}
