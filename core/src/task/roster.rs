//! The tasks of a host that wait outside its queue: timers and suspended futures. Shutdown finds them here.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::body::Promised;
use super::run::for_each_surely;
use super::{Home, Job, Kind, Start, TaskRef, Typed, Why, create};
use crate::error::RejectReason;
use crate::sync::{Acquire, AtomicBool, Lock, Relaxed, Release};

/// Below this many entries a list is not worth shrinking.
const SMALL: usize = 16;

pub(crate) struct Roster {
    list: Lock<List>,
    /// Copies of what `List::closing` says, for paths that cannot afford the lock.
    closed: AtomicBool,
    abandoned: AtomicBool,
    /// Settles when the host is stopped by force, which cancels the tasks that it is running.
    stop: Typed<Promised<()>>,
}

#[derive(Default)]
struct List {
    /// Tasks that have left are swept out when they outnumber the others, so leaving costs no search.
    tasks: Vec<TaskRef>,
    live: usize,
    closing: Option<Closing>,
    new_tasks: u64,
    cut: u64,
}

/// How a host closes, from the gentlest way to the hardest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Closing {
    Orderly {
        end_delayed: bool,
        end_periodic: bool,
    },
    /// Nobody holds the host any more, so nobody waits for what is not ready.
    Dropped,
    Stopped,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    New,
    Admitted,
}

/// Puts a task that is marked as enlisted on the roster of `home`, and of the hosts that run its tasks.
/// Even if that is refused, the task leaves them all when it ends.
pub(crate) fn enlist(home: &Home, task: &TaskRef, entry: Entry) -> Result<(), RejectReason> {
    task.hold_executor();
    let mut verdict = Ok(());
    // Once it is on one list it can be ended, so all the others must be counting it by then.
    home.ancestry().skip(1).for_each(|home| home.roster().list.lock().live += 1);
    for (generation, home) in home.ancestry().enumerate() {
        let mut list = home.roster().list.lock();
        list.live += usize::from(generation == 0);
        list.new_tasks += u64::from(entry == Entry::New && generation == 0);
        match (list.closing, entry) {
            (None, _) | (Some(Closing::Orderly { .. }), Entry::Admitted) => list.tasks.push(task.clone()),
            _ => verdict = Err(RejectReason::Shutdown),
        }
    }
    verdict
}

impl Default for Roster {
    fn default() -> Self {
        let (closed, abandoned) = (AtomicBool::new(false), AtomicBool::new(false));
        Self {
            list: Lock::default(),
            closed,
            abandoned,
            stop: create(Promised(PhantomData), Start::at(None)).0,
        }
    }
}

impl Roster {
    /// A task has left. Returns whether the roster is now closed and empty.
    pub(super) fn leave(&self) -> bool {
        let mut list = self.list.lock();
        list.live -= 1;
        let (live, emptied) = (list.live, list.live == 0 && list.closing.is_some());
        if list.tasks.len() > 2 * live {
            let gone: Vec<_> = list.tasks.extract_if(.., |task| !task.state().is_enlisted()).collect();
            list.tasks.shrink_to(SMALL.max(2 * live));
            drop(list);
            drop(gone);
        }
        emptied
    }

    pub(crate) fn len(&self) -> usize {
        self.list.lock().live
    }

    /// How many tasks were submitted to the roster, not to the queue.
    pub(crate) fn new_tasks(&self) -> u64 {
        self.list.lock().new_tasks
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.closed.load(Acquire)
    }

    /// Whether the host no longer lets futures go on.
    #[inline]
    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Acquire)
    }

    /// How many tasks were cancelled because the host was dropped.
    pub(crate) fn cut(&self) -> u64 {
        self.list.lock().cut
    }

    pub(super) fn count_cut(&self) {
        let mut list = self.list.lock();
        list.cut += u64::from(list.closing == Some(Closing::Dropped));
    }

    pub(crate) fn stop_signal(&self) -> &TaskRef {
        &self.stop.0
    }

    #[inline]
    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.0.is_done()
    }

    fn advance(&self, closing: Closing) -> Vec<TaskRef> {
        let mut list = self.list.lock();
        if list.closing >= Some(closing) {
            return Vec::new();
        }
        list.closing = Some(closing);
        self.closed.store(true, Release);
        self.abandoned.store(closing >= Closing::Dropped, Release);
        list.tasks.iter().filter(|task| task.state().is_enlisted()).cloned().collect()
    }

    /// Refuses new timers, and cancels the tasks that `closing` does not wait for. `between` runs after the first
    /// and before the second.
    pub(crate) fn close(&self, closing: Closing, now: u64, between: impl FnOnce()) {
        let (end_delayed, end_periodic, end_futures) = match closing {
            Closing::Orderly { end_delayed, end_periodic } => (end_delayed, end_periodic, false),
            Closing::Dropped | Closing::Stopped => (true, true, true),
        };
        let ends = |task: &TaskRef| match task.kind() {
            Kind::Delayed => end_delayed && task.due().is_some_and(|due| due.load(Relaxed) > now),
            Kind::Periodic => end_periodic,
            _ => end_futures,
        };
        // Held, so that the host cannot end before the count is complete.
        self.list.lock().live += 1;
        let tasks = self.advance(closing);
        between();
        for_each_surely(tasks.into_iter().filter(ends), |task| {
            if task.doom(task.kind() != Kind::Periodic) {
                self.count_cut();
            }
        });
        self.leave();
    }

    /// Cancels suspended futures and the running tasks' work, and returns the timers in the order they are due.
    pub(crate) fn stop(&self) -> Vec<Job> {
        let (futures, mut timers): (Vec<_>, _) =
            self.advance(Closing::Stopped).into_iter().partition(|task| task.kind() == Kind::Future);
        timers.sort_by_cached_key(|task| task.due().map(|due| due.load(Relaxed)));
        let take = |task: TaskRef| loop {
            if let Some(before) = task.unhost() {
                task.pay(before, Why::Returned);
                return Some(Job::of(task));
            }
            // A running series ends with this run. If that run has just ended, dooming cancels it.
            let state = task.state();
            if state.is_done() || !state.is_hosted() {
                return None;
            }
            if state.is_running() {
                task.doom(false);
                return None;
            }
        };
        let jobs = timers.into_iter().filter_map(take).collect();
        for_each_surely(futures, |task| _ = task.doom(false));
        let _ = self.stop.settle(Ok(()));
        jobs
    }
}
