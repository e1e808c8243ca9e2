//! The state word of a task: its phase, what it owes its host, and its reference count.
//!
//! ```text
//!          wake           claim            finish
//!   idle -------> QUEUED -------> RUNNING --------> DONE + EXITED
//!     ^              ^               |
//!     +--------------+---------------+ suspend (back to QUEUED if it was woken meanwhile)
//! ```
//!
//! `cancel` sets DONE in any phase. If the body is not running it also takes RUNNING, to drop the body.
//! Running, helping, cancelling and handing back all race on this one word, so exactly one of them wins.

use super::host::Seat;
use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed};

/// Ready to run.
pub(super) const QUEUED: u64 = 1;
/// Some thread has the body to itself.
pub(super) const RUNNING: u64 = 1 << 1;
/// Woken while running.
const NOTIFIED: u64 = 1 << 2;
/// Has run at least once.
const STARTED: u64 = 1 << 3;
/// Settled: the outcome is in the cell, unless it is CANCELLED or had no HANDLE.
pub(super) const DONE: u64 = 1 << 4;
const CANCELLED: u64 = 1 << 5;
/// The body, and any outcome without a handle, have been dropped.
pub(super) const EXITED: u64 = 1 << 6;
/// A handle wants the outcome.
pub(super) const HANDLE: u64 = 1 << 7;
/// The list of waiters may hold something.
pub(super) const WAITERS: u64 = 1 << 8;
/// A waiting worker wants to hear when this task can be run, and what it waits for.
pub(super) const WATCHED: u64 = 1 << 9;
/// To be cancelled when it next suspends.
const DOOMED: u64 = 1 << 10;
/// Its failure has been reported already, or need not be.
pub(super) const QUIET: u64 = 1 << 11;
/// It makes no sense as a job: it borrows from a scope, or only serves another task.
pub(super) const UNRETURNABLE: u64 = 1 << 12;
/// Its memory belongs to its home.
pub(super) const IN_BLOCK: u64 = 1 << 13;
/// It carries a context.
pub(super) const CONTEXT: u64 = 1 << 14;

// Debts. The transition that clears one must tell the host.
/// It holds a place in its host's queue.
pub(super) const PLACED: u64 = 1 << 15;
/// It is in its host's queue without a place.
pub(super) const PASSED: u64 = 1 << 16;
/// Its host counts it as submitted and not yet ended.
pub(super) const HOSTED: u64 = 1 << 17;
/// It is on its host's roster.
pub(super) const ENLISTED: u64 = 1 << 18;
/// Its host's clock may hold an alarm for it.
pub(super) const ARMED: u64 = 1 << 19;
const SEATED: u64 = PLACED | PASSED;
const DEBTS: u64 = SEATED | HOSTED | ENLISTED | ARMED;

pub(super) const REF: u64 = 1 << 20;

pub(super) struct State(AtomicU64);

/// The word at one moment. Transitions return it as it was before them.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot(u64);

macro_rules! tests {
    ($($name:ident = $bits:expr;)+) => {
        impl Snapshot {
            $(#[inline]
            pub(crate) fn $name(self) -> bool {
                self.0 & ($bits) != 0
            })+
        }
    };
}

tests! {
    is_running = RUNNING;
    is_notified = NOTIFIED;
    has_started = STARTED;
    is_done = DONE;
    is_cancelled = CANCELLED;
    has_exited = EXITED;
    has_waiters = WAITERS;
    is_watched = WATCHED;
    is_quiet = QUIET;
    is_unreturnable = UNRETURNABLE;
    is_in_block = IN_BLOCK;
    has_context = CONTEXT;
    is_hosted = HOSTED;
    is_enlisted = ENLISTED;
    is_armed = ARMED;
}

impl Snapshot {
    #[inline]
    pub(crate) fn seat(self) -> Option<Seat> {
        (self.0 & SEATED != 0).then_some(if self.0 & PLACED != 0 { Seat::Place } else { Seat::Pass })
    }

    /// Whether the thread that settles the task must keep its reference, to tell somebody.
    #[inline]
    pub(super) fn has_listeners(self) -> bool {
        self.0 & (WAITERS | ENLISTED | ARMED | CONTEXT) != 0
    }

    /// Whether it is an idle stage that only its handle and its source know of.
    #[inline]
    pub(super) fn is_private(self) -> bool {
        self.0 == HANDLE | (2 * REF)
    }

    #[inline]
    pub(super) fn is_last_ref(self) -> bool {
        self.0 / REF == 1
    }
}

/// What a runner does after a step that did not finish the task.
pub(super) enum Suspended {
    Idle,
    /// It was woken meanwhile.
    Again,
    /// It was cancelled or doomed meanwhile. The runner still has the body, and drops it.
    Ended,
}

impl State {
    #[inline]
    pub(super) fn new(bits: u64) -> Self {
        Self(AtomicU64::new(bits))
    }

    #[inline]
    pub(super) fn load(&self) -> Snapshot {
        Snapshot(self.0.load(Acquire))
    }

    #[inline]
    fn update(&self, next: impl FnMut(u64) -> Option<u64>) -> Result<Snapshot, Snapshot> {
        self.0.fetch_update(AcqRel, Acquire, next).map(Snapshot).map_err(Snapshot)
    }

    /// Sets flags that change no phase.
    #[inline]
    pub(super) fn mark(&self, flags: u64) -> Snapshot {
        Snapshot(self.0.fetch_or(flags, AcqRel))
    }

    /// Gives a queued task a seat. A place makes it hosted; a pass is for one that is hosted already.
    #[inline]
    pub(super) fn take_seat(&self, seat: Seat) -> Option<Snapshot> {
        let (needs, gains) = match seat {
            Seat::Place => (QUEUED, PLACED | HOSTED),
            Seat::Pass => (QUEUED | HOSTED, PASSED),
        };
        self.update(|s| (s & (QUEUED | HOSTED | SEATED) == needs).then_some(s | gains)).ok()
    }

    /// Takes the body of a task that is in its host's queue. The caller owes the seat.
    #[inline]
    pub(super) fn claim_seated(&self) -> Option<Seat> {
        let next = |s| (s & SEATED != 0).then_some(s & !(QUEUED | SEATED) | RUNNING | STARTED);
        self.update(next).ok()?.seat()
    }

    /// Takes the body of a ready task that is in no queue of ours.
    pub(super) fn claim_loose(&self) -> bool {
        self.update(|s| (s & (QUEUED | SEATED) == QUEUED).then_some(s & !QUEUED | RUNNING | STARTED)).is_ok()
    }

    /// Takes the body in order to end the task without running it. The caller owes the debts.
    #[inline]
    pub(super) fn claim_to_end(&self, only_unstarted: bool) -> Result<Snapshot, Snapshot> {
        let obstacles = RUNNING | DONE | if only_unstarted { STARTED } else { 0 };
        self.update(|s| (s & obstacles == 0).then_some(s & !(QUEUED | DEBTS) | RUNNING))
    }

    /// Makes a waiting task ready and free of its host. The caller owes the debts.
    pub(super) fn unhost(&self) -> Option<Snapshot> {
        self.update(|s| (s & (RUNNING | DONE | HOSTED) == HOSTED).then_some(s & !DEBTS | QUEUED)).ok()
    }

    /// Undoes `take_seat` for a place, and leaves the task ready.
    pub(super) fn give_place_back(&self) -> bool {
        self.update(|s| (s & PLACED != 0).then_some(s & !(PLACED | HOSTED))).is_ok()
    }

    /// Moves an idle task to `phase` and returns `true`, or leaves a note for its runner.
    #[inline]
    pub(super) fn wake(&self, phase: u64) -> bool {
        // It always writes, so that the next step sees what the waker did before.
        let next = |s| match s & (QUEUED | RUNNING | DONE) {
            0 => Some(s | phase),
            RUNNING => Some(s | NOTIFIED),
            _ => Some(s),
        };
        self.update(next).is_ok_and(|before| before.0 & (QUEUED | RUNNING | DONE) == 0)
    }

    /// Gives the body up. If the task was woken meanwhile, it moves to `phase` instead.
    #[inline]
    pub(super) fn suspend(&self, phase: u64) -> Suspended {
        let next = |s| {
            let phase = if s & NOTIFIED == 0 { 0 } else { phase };
            (s & (DONE | DOOMED) == 0).then_some(s & !(RUNNING | NOTIFIED) | phase)
        };
        match self.update(next) {
            Ok(before) if before.is_notified() => Suspended::Again,
            Ok(_) => Suspended::Idle,
            Err(_) => Suspended::Ended,
        }
    }

    /// Settles the task as cancelled. If it was not running, the caller has the body and owes the debts.
    #[inline]
    pub(super) fn cancel(&self) -> Option<Snapshot> {
        self.update(|s| (s & DONE == 0).then(|| Self::cancelled(s))).ok()
    }

    /// Like `cancel`, but a running task, or a ready one if `spare_ready`, ends only when it next suspends.
    pub(super) fn doom(&self, spare_ready: bool) -> Option<Snapshot> {
        let spared = RUNNING | if spare_ready { QUEUED } else { 0 };
        let next = |s| (s & DONE == 0).then(|| if s & spared == 0 { Self::cancelled(s) } else { s | DOOMED });
        self.update(next).ok().filter(|before| before.0 & spared == 0)
    }

    #[inline]
    fn cancelled(s: u64) -> u64 {
        let claimed = if s & RUNNING == 0 { s & !(QUEUED | DEBTS) | RUNNING } else { s };
        claimed | DONE | CANCELLED
    }

    /// Gives the stored outcome to the handle, and sets `exit`. Fails if there is no handle or it was cancelled.
    /// Unless there are listeners, this also gives up the caller's reference.
    #[inline]
    pub(super) fn finish(&self, exit: u64) -> Result<Snapshot, Snapshot> {
        self.update(|s| {
            let reference = if Snapshot(s).has_listeners() { 0 } else { REF };
            (s & (HANDLE | DONE) == HANDLE).then(|| (s & !(RUNNING | DEBTS) | DONE | exit) - reference)
        })
    }

    /// Ends a task that leaves no outcome in the cell. The caller owes the debts.
    #[inline]
    pub(super) fn end(&self, exit: u64) -> Snapshot {
        let (Ok(before) | Err(before)) = self.update(|s| Some(s & !(RUNNING | DEBTS) | DONE | exit));
        before
    }

    /// The handle loses interest. Fails once the task is done: the outcome is then the handle's to drop.
    #[inline]
    pub(super) fn detach(&self) -> Result<Snapshot, Snapshot> {
        self.update(|s| (s & DONE == 0).then_some(s & !HANDLE))
    }

    #[inline]
    pub(super) fn add_ref(&self) {
        // 44 bits of count cannot overflow in practice.
        self.0.fetch_add(REF, Relaxed);
    }

    /// Returns the word if that was the last reference.
    #[inline]
    pub(super) fn drop_ref(&self) -> Option<Snapshot> {
        // The only owner need not write: nobody else can make another reference.
        let seen = self.load();
        let before = if seen.is_last_ref() { seen } else { Snapshot(self.0.fetch_sub(REF, AcqRel)) };
        before.is_last_ref().then_some(before)
    }
}
