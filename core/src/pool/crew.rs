//! The threads of a pool, and whom to wake. All of it lives under the lock of the queue's tail.
//!
//! # Why no task is left waiting
//!
//! The rule: *while the queue holds work and some worker sleeps, a worker is searching or on lookout.* Either of
//! those comes back to look at the queue without being told: a searcher within its spin, a lookout within its nap.
//!
//! Only three steps can break the rule, and each holds the lock and repairs it before letting go:
//!
//! - a push calls [`Crew::wake_one`];
//! - a worker that stops searching or leaves the lookout, to run a task or to retire, calls it if work remains;
//! - a worker goes to sleep only on finding the queue empty, or finding a searcher or lookout in place.
//!
//! The bad interleaving would be a push between a worker's last look and its sleep. There is none, because the
//! look and the entry in `sleepers` share one hold of the lock, and a wake-up that comes before the thread has
//! parked ends that park at once.
//!
//! # The lookout
//!
//! When tasks come faster than a thread can be woken, one worker alone is quicker than two that fight over the
//! queue. But its next task might block. So a second worker takes short naps, checks after each that the queue is
//! still moving, and joins in if it is not. Nobody pays to wake it, and a pool at rest has no lookout.

use alloc::vec::Vec;
use core::task::Waker;

use slab::Slab;

use crate::sync::{Acquire, Arc, AtomicU64, CachePadded};

pub(super) type Counter = Arc<CachePadded<AtomicU64>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Starting,
    Running,
    /// Spinning, or woken and on its way to the queue.
    Searching,
    Lookout,
    Asleep,
}

struct Member {
    phase: Phase,
    waker: Option<Waker>,
    completed: Counter,
}

#[derive(Default)]
pub(super) struct Crew {
    pub(super) searching: usize,
    /// The most recent last: its cache is the warmest, and the others get to time out.
    sleepers: Vec<usize>,
    lookout: Option<usize>,
    pub(super) running: usize,
    pub(super) starting: usize,
    members: Slab<Member>,
    pub(super) largest: usize,
    completed_by_former: u64,
}

impl Crew {
    pub(super) fn threads(&self) -> usize {
        self.members.len()
    }

    pub(super) fn idle(&self) -> usize {
        self.threads() - self.running - self.starting
    }

    pub(super) fn has_lookout(&self) -> bool {
        self.lookout.is_some()
    }

    pub(super) fn is_starting(&self, id: usize) -> bool {
        self.members[id].phase == Phase::Starting
    }

    pub(super) fn completed(&self) -> u64 {
        self.completed_by_former
            + self.members.iter().map(|(_, member)| member.completed.load(Acquire)).sum::<u64>()
    }

    /// Counts a thread that is about to be started.
    pub(super) fn add(&mut self) -> (usize, Counter) {
        let completed = Counter::new(AtomicU64::new(0).into());
        self.starting += 1;
        (
            self.members.insert(Member { phase: Phase::Starting, waker: None, completed: completed.clone() }),
            completed,
        )
    }

    pub(super) fn remove(&mut self, id: usize) {
        self.leave_phase(id);
        self.completed_by_former += self.members.remove(id).completed.load(Acquire);
    }

    /// Notes that a worker is at the queue, and returns what it was doing. It counts as running for now.
    pub(super) fn arrive(&mut self, id: usize, waker: &Waker) -> Phase {
        self.members[id].waker.get_or_insert_with(|| waker.clone());
        self.enter(id, Phase::Running)
    }

    /// Moves a worker to `phase`, and returns the one it was in.
    pub(super) fn enter(&mut self, id: usize, phase: Phase) -> Phase {
        self.leave_phase(id);
        match phase {
            Phase::Starting => self.starting += 1,
            Phase::Running => self.running += 1,
            Phase::Searching => self.searching += 1,
            Phase::Lookout => self.lookout = Some(id),
            Phase::Asleep => self.sleepers.push(id),
        }
        core::mem::replace(&mut self.members[id].phase, phase)
    }

    fn leave_phase(&mut self, id: usize) {
        match self.members[id].phase {
            Phase::Starting => self.starting -= 1,
            Phase::Running => self.running -= 1,
            Phase::Searching => self.searching -= 1,
            Phase::Lookout => self.lookout = None,
            Phase::Asleep => {
                _ = self.sleepers.iter().rposition(|other| *other == id).map(|at| self.sleepers.remove(at))
            }
        }
    }

    /// Makes sure that somebody will look at the queue. The caller uses the waker after unlocking.
    #[inline(always)]
    pub(super) fn wake_one(&mut self) -> Option<Waker> {
        // A lookout relies on another worker to be serving the queue.
        if self.searching > 0 || self.lookout.is_some() && self.running > 0 {
            return None;
        }
        let id = self.sleepers.last().copied().or(self.lookout)?;
        self.wake(id)
    }

    /// Ends the lookout's nap.
    pub(super) fn wake_lookout(&mut self) -> Option<Waker> {
        self.wake(self.lookout?)
    }

    #[cold]
    fn wake(&mut self, id: usize) -> Option<Waker> {
        self.enter(id, Phase::Searching);
        self.members[id].waker.clone()
    }

    /// The wakers of all who are parked, so that they can look at the pool's settings again.
    pub(super) fn parked(&self) -> impl Iterator<Item = Waker> {
        self.sleepers.iter().chain(&self.lookout).filter_map(|id| self.members[*id].waker.clone())
    }
}
