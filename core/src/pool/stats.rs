//! A pool's statistics. Workers count for themselves, and the sums are made on demand.

use super::engine::Pool;
use crate::sync::Relaxed;
use crate::task::{Seat, Why};

/// A snapshot of a pool. While tasks run, its numbers may be a moment apart.
///
/// At rest, `submitted == completed + caller_ran + rejected + cancelled + returned`. The members of a batch count
/// singly. A future, a periodic series and a lane's spell of work each count as one task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Threads, with those that are still starting.
    #[doc(alias = "getPoolSize")]
    pub threads: usize,
    /// Threads that are still starting.
    pub starting: usize,
    /// Threads that are running a task.
    #[doc(alias = "getActiveCount")]
    pub active: usize,
    /// Threads that are waiting for a task.
    pub idle: usize,
    /// The most threads there have been at once, with those that were starting.
    #[doc(alias = "getLargestPoolSize")]
    pub largest: usize,
    /// The present setting.
    pub core_threads: usize,
    /// The present setting.
    pub max_threads: usize,
    /// Tasks that are waiting for a thread.
    pub queued: usize,
    /// Timers and series that have not ended, and futures that have had to wait.
    pub suspended: usize,
    /// Submitters that are waiting for room.
    pub blocked_submitters: usize,
    /// Tasks that were offered to the pool.
    #[doc(alias = "getTaskCount")]
    pub submitted: u64,
    /// Tasks that a worker ran to their end, whatever their outcome.
    #[doc(alias = "getCompletedTaskCount")]
    pub completed: u64,
    /// Tasks that were left to their submitters under `WhenFull::CallerRuns`.
    pub caller_ran: u64,
    /// Tasks that were refused, discarded, evicted or given to the handler.
    pub rejected: u64,
    /// Tasks that were cancelled while they were not running.
    pub cancelled: u64,
    /// Tasks that `shutdown_now` handed back.
    pub returned: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    /// What to add to the number of places given out, so that the usual path counts nothing more.
    pub(super) submitted: i64,
    pub(super) caller_ran: u64,
    rejected: u64,
    cancelled: u64,
    returned: u64,
}

impl Tally {
    pub(super) fn add(&mut self, why: Why, tasks: u64) {
        *match why {
            Why::Cancelled => &mut self.cancelled,
            Why::Rejected => &mut self.rejected,
            Why::Returned => &mut self.returned,
        } += tasks;
    }

    pub(super) fn turned_away(&mut self, tasks: usize) {
        self.submitted += tasks as i64;
        self.rejected += tasks as u64;
    }
}

impl Pool {
    pub(super) fn stats(&self) -> Stats {
        let tail = self.queue.tail();
        let (crew, tally) = (&tail.crew, &tail.tally);
        Stats {
            threads: crew.threads(),
            starting: crew.starting,
            active: crew.running,
            idle: crew.idle(),
            largest: crew.largest,
            core_threads: tail.sizing.core,
            max_threads: tail.sizing.max,
            queued: Self::demand(&tail),
            suspended: self.roster.len(),
            blocked_submitters: tail.lobby.len(),
            submitted: (tail.seated(Seat::Place) + self.roster.new_tasks())
                .wrapping_add_signed(tally.submitted),
            completed: crew.completed(),
            caller_ran: tally.caller_ran,
            rejected: tally.rejected,
            cancelled: tally.cancelled + self.cancelled_outside.load(Relaxed),
            returned: tally.returned,
        }
    }
}
