//! The workers of one `fork_join`, and the halves that they offer each other.
//!
//! Each stolen half starts a new *strand* with its own list of halves, so everything on a strand's list is part
//! of that half. A worker whose half was stolen takes only from the strands beneath that half: it never runs
//! unrelated work, and its stack grows no deeper than the program's own nesting.
//!
//! Other workers come by way of *recruits*: entries in the pool's queue that steal until nothing is left.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::task::Poll;

use super::join::HalfRef;
use crate::error::TaskError;
use crate::platform::{self, on_trap};
use crate::sync::{Arc, AtomicBool, AtomicUsize, CachePadded, Lock, Patience, Relaxed, SeqCst};
use crate::task::{Body, Frame, Home, Kind, Outcome, Runner, Stake, Start, TaskRef, Watcher, create};

pub(super) struct Team {
    /// Somebody would like to hear of the next half on offer. Read at each offer, so it is written rarely.
    wanted: CachePadded<AtomicBool>,
    roll: Lock<Roll>,
    pool: Option<Home>,
    /// The task that called `fork_join`. Its cancellation is that of every half.
    root: Option<TaskRef>,
    most_recruits: usize,
}

#[derive(Default)]
struct Roll {
    strands: Vec<Arc<Strand>>,
    /// Workers that wait for a stolen half and could help with it.
    joiners: Vec<Arc<Watcher>>,
    recruits: usize,
    /// The one recruit that is still in the pool's queue.
    called: Option<TaskRef>,
}

/// The strand that a strand's half was stolen from, and that half's address.
pub(super) type Origin = Option<(Arc<Strand>, usize)>;

pub(super) struct Strand {
    origin: Origin,
    pub(super) offers: CachePadded<Offers>,
}

pub(super) struct Offers {
    /// The length of the list. It is all that most joins read.
    pub(super) count: AtomicUsize,
    /// Oldest, and so largest, first.
    halves: Lock<VecDeque<HalfRef>>,
}

impl Strand {
    fn is_beneath(&self, half: usize) -> bool {
        let origins = core::iter::successors(self.origin.as_ref(), |(strand, _)| strand.origin.as_ref());
        origins.into_iter().any(|(_, other)| *other == half)
    }

    fn change<R>(&self, change: impl FnOnce(&mut VecDeque<HalfRef>) -> R) -> R {
        let mut halves = self.offers.halves.lock();
        let result = change(&mut halves);
        self.offers.count.store(halves.len(), Relaxed);
        result
    }

    /// Takes back the newest offer, unless it has been stolen. Thieves take the oldest, so then there is none.
    pub(super) fn take_back(&self) -> bool {
        self.change(VecDeque::pop_back).is_some()
    }
}

impl Team {
    /// A team around the task that this thread is running.
    pub(super) fn new(threads: usize) -> Arc<Self> {
        let (pool, root) = Frame::current(|frame| {
            (
                frame.and_then(Frame::worker).map(|(_, pool)| pool.clone()),
                frame.and_then(|frame| frame.task.cloned()),
            )
        });
        let most_recruits = if pool.is_some() && platform::can_block() { threads - 1 } else { 0 };
        let wanted = AtomicBool::new(most_recruits > 0).into();
        Arc::new(Self { wanted, roll: Lock::default(), pool, root, most_recruits })
    }

    pub(super) fn is_alone(&self) -> bool {
        self.most_recruits == 0
    }

    /// Runs `body` with a strand that others can steal from.
    pub(super) fn with_strand<R>(&self, origin: Origin, body: impl FnOnce(&Arc<Strand>) -> R) -> R {
        struct Enrolled<'a>(&'a Team, Arc<Strand>);
        impl Drop for Enrolled<'_> {
            fn drop(&mut self) {
                let mut roll = self.0.roll.lock();
                roll.strands.retain(|other| !Arc::ptr_eq(other, &self.1));
                // A recruit that is still queued when the work is over has nothing to do.
                let is_over = roll.strands.is_empty();
                let called = roll.called.take_if(|_| is_over);
                drop(roll);
                called.as_ref().map(TaskRef::cancel);
            }
        }
        let offers = Offers { count: AtomicUsize::new(0), halves: Lock::default() };
        let enrolled = Enrolled(self, Arc::new(Strand { origin, offers: offers.into() }));
        self.roll.lock().strands.push(enrolled.1.clone());
        body(&enrolled.1)
    }

    /// Offers a half.
    ///
    /// A worker that runs out sets `wanted` and then looks at every list under its lock; this pushes under that
    /// lock and then reads `wanted`. So either the worker sees the half, or this sees the flag.
    pub(super) fn offer(self: &Arc<Self>, strand: &Strand, half: HalfRef) {
        strand.change(|halves| halves.push_back(half));
        if self.wanted.load(SeqCst) {
            self.call_for_help();
        }
    }

    #[cold]
    fn call_for_help(self: &Arc<Self>) {
        let mut roll = self.roll.lock();
        self.wanted.store(false, SeqCst);
        roll.joiners.drain(..).for_each(|joiner| joiner.rouse());
        let Some(pool) =
            self.pool.as_ref().filter(|_| roll.called.is_none() && roll.recruits < self.most_recruits)
        else {
            return;
        };
        let recruit =
            create(Recruit(self.clone()), Start::at(Some(pool.clone())).hosted().quiet().unreturnable()).0.0;
        roll.called = Some(recruit.clone());
        drop(roll);
        pool.resume(recruit);
        pool.nudge();
    }

    /// Takes the oldest half on offer, from beneath `within` if that is given.
    fn steal(&self, within: Option<usize>) -> Option<(Arc<Strand>, HalfRef)> {
        let roll = self.roll.lock();
        let mut strands =
            roll.strands.iter().filter(|strand| within.is_none_or(|half| strand.is_beneath(half)));
        strands.find_map(|strand| {
            Some((strand.change(VecDeque::pop_front)?, strand)).map(|(half, from)| (from.clone(), half))
        })
    }

    fn run(self: &Arc<Self>, (from, half): (Arc<Strand>, HalfRef)) {
        let origin = Some((from, half.address()));
        Runner::with_nested(|runner| Frame::enter(self.root.as_ref(), runner, || half.run(self, origin)));
    }

    /// Helps with the stolen half at `address` until `is_done`. Its thief then rouses `watcher`.
    pub(super) fn help_until(
        self: &Arc<Self>,
        address: usize,
        watcher: &Arc<Watcher>,
        is_done: impl Fn() -> bool,
    ) {
        while !is_done() {
            let mut stolen = None;
            // It has no last resort and may block, so the wait cannot fail.
            let _ = watcher.wait_regardless(
                || Stake::OnPool,
                || {
                    if is_done() {
                        return true;
                    }
                    stolen = self.steal(Some(address)).or_else(|| {
                        let mut roll = self.roll.lock();
                        if !roll.joiners.iter().any(|other| Arc::ptr_eq(other, watcher)) {
                            roll.joiners.push(watcher.clone());
                        }
                        self.wanted.store(true, SeqCst);
                        drop(roll);
                        self.steal(Some(address))
                    });
                    stolen.is_some()
                },
            );
            stolen.into_iter().for_each(|stolen| self.run(stolen));
        }
    }
}

struct Recruit(Arc<Team>);

impl Recruit {
    fn steal_or_leave(&self) -> Option<(Arc<Strand>, HalfRef)> {
        let team = &self.0;
        let mut stolen = team.steal(None);
        // Another half usually comes sooner than a new recruit could.
        if stolen.is_none() && team.pool.as_ref().is_none_or(|pool| pool.backlog() == Some(0)) {
            team.wanted.store(true, SeqCst);
            let is_over = || team.root.as_ref().is_some_and(|root| root.state().has_exited());
            if Patience::spin_on_this_thread(|| !team.wanted.load(Relaxed) || is_over()) {
                stolen = team.steal(None);
            }
        }
        stolen.or_else(|| {
            self.leave();
            let stolen = team.steal(None)?;
            team.roll.lock().recruits += 1;
            Some(stolen)
        })
    }

    fn leave(&self) {
        let mut roll = self.0.roll.lock();
        roll.recruits -= 1;
        self.0.wanted.store(true, SeqCst);
    }
}

impl Body for Recruit {
    type Output = ();
    const KIND: Kind = Kind::Turn;

    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<()>> {
        let team = &self.0;
        let mut roll = team.roll.lock();
        let _me = roll.called.take();
        roll.recruits += 1;
        team.wanted.store(true, SeqCst);
        drop(roll);
        while let Some(stolen) = self.steal_or_leave() {
            // Halves that were offered while this recruit was on its way have had no call of their own.
            if team.roll.lock().strands.iter().any(|strand| strand.offers.count.load(Relaxed) > 0) {
                team.call_for_help();
            }
            on_trap(|_| self.leave(), || team.run(stolen));
        }
        Poll::Ready(Ok(()))
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        let _me = self.0.roll.lock().called.take();
    }
}
