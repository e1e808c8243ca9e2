//! Whether new work is queued, gets a new thread, or meets the pool's policy.

use core::cell::Cell;
use core::task::Waker;

use super::engine::{Errands, Pool, Tail};
use super::lifecycle::Life;
use super::{Queue, WhenFull};
use crate::error::{Refusal, RejectReason, TaskError};
use crate::platform::{StartError, contain};
use crate::task::{Home, Host, Job, Lead, Refused, Runner, Seat, Why, Work, for_each_surely};

impl Pool {
    /// Tasks in the queue that each want a worker.
    pub(super) fn demand(tail: &Tail<'_>) -> usize {
        let placed = tail.batches.iter().filter(|batch| batch.is_placed());
        let further_members: usize = placed.map(|batch| batch.unstarted().saturating_sub(1)).sum();
        (tail.waiting(Seat::Place) + tail.waiting(Seat::Pass)) as usize + further_members
    }

    /// Workers that will each take a task without finishing one first.
    pub(super) fn spare(tail: &Tail<'_>) -> usize {
        tail.crew.idle() + tail.crew.starting
    }

    pub(super) fn forget_started_batches(tail: &mut Tail<'_>) {
        while tail.batches.front().is_some_and(|batch| !batch.is_placed()) {
            tail.batches.pop_front();
        }
        if tail.batches.len() as u64 > 2 * tail.waiting(Seat::Place) {
            tail.batches.retain(|batch| batch.is_placed());
        }
    }

    /// The places that the queue has now, and how many of them are wanted.
    fn places(&self, tail: &Tail<'_>) -> (usize, usize) {
        match self.settings.queue {
            Queue::Unbounded => (usize::MAX, 0),
            Queue::Bounded(places) => {
                (places.saturating_add(tail.crew.starting), tail.waiting(Seat::Place) as usize)
            }
            Queue::Handoff => (Self::spare(tail), Self::demand(tail)),
        }
    }

    /// How many threads to start for `tasks` that arrive together, or `None` if there is no room for them.
    pub(super) fn threads_for(&self, tail: &Tail<'_>, tasks: usize, may_grow: bool) -> Option<usize> {
        let (places, wanted) = self.places(tail);
        let (threads, free) = (tail.crew.threads(), places.saturating_sub(wanted));
        let headroom = if may_grow { tail.sizing.max.saturating_sub(threads) } else { 0 };
        let below_core = tail.sizing.core.max(1).saturating_sub(threads).min(tasks);
        let absorbed = if headroom > 0 && self.settings.grows_at_once() {
            Self::spare(tail).saturating_sub(Self::demand(tail)).min(free)
        } else {
            free
        };
        let starts = below_core.max(tasks.saturating_sub(absorbed)).min(headroom);
        (starts > 0 || free > 0 && threads > 0).then_some(starts)
    }

    /// Gives `work` a place, and counts `starts` new threads for it.
    pub(super) fn place(
        &self,
        tail: &mut Tail<'_>,
        home: &Home,
        work: Work<'_>,
        starts: usize,
        errands: &mut Errands,
    ) {
        if !work.take_place(home) {
            return;
        }
        tail.tally.submitted += work.len() as i64 - 1;
        if let Work::Batch(batch) = work {
            tail.batches.push_back(batch.clone());
        }
        tail.push(work.to_owned(), Seat::Place);
        errands.worker = errands.worker.take().or_else(|| tail.crew.wake_one());
        self.grow(tail, starts, errands);
    }

    pub(super) fn admit_work(&self, home: &Home, work: Work<'_>) -> Result<(), Refused> {
        match self.admit_if_room(home, work)? {
            Some(full) => self.apply_policy(full, home, work),
            None => Ok(()),
        }
    }

    /// Queues `work`, or returns with the lock held if there is no room.
    pub(super) fn admit_if_room(&self, home: &Home, work: Work<'_>) -> Result<Option<Tail<'_>>, Refused> {
        let mut tail = self.queue.tail();
        let mut failure: Option<StartError> = None;
        loop {
            if tail.life != Life::Running {
                return Err(self.refuse(tail, work, RejectReason::Shutdown.into()));
            }
            if let Some(cause) = failure.take_if(|_| tail.crew.threads() == 0) {
                return Err(self.refuse(
                    tail,
                    work,
                    Refusal { reason: RejectReason::NoThread, cause: Some(cause) },
                ));
            }
            let starts = self.threads_for(&tail, work.len(), failure.is_none());
            // Those who wait for room come first.
            let Some(starts) = starts.filter(|starts| *starts > 0 || tail.lobby.is_empty()) else {
                return Ok(Some(tail));
            };
            let mut errands = Errands::default();
            self.place(&mut tail, home, work, starts, &mut errands);
            let starts = core::mem::take(&mut errands.starts);
            self.run_errands(tail, errands);
            let taken_back = Cell::new(None);
            self.launch_all(starts, |id, cause| {
                if self.start_failed_for(id, &cause, work) {
                    taken_back.set(Some(cause));
                }
            });
            failure = taken_back.into_inner();
            if failure.is_none() {
                return Ok(None);
            }
            tail = self.queue.tail();
        }
    }

    /// The thread for `work` did not start. Takes the work back if that leaves it no worker or no place.
    fn start_failed_for(&self, id: usize, cause: &StartError, work: Work<'_>) -> bool {
        let mut tail = self.queue.tail();
        self.remove_failed(&mut tail, id);
        let (places, wanted) = self.places(&tail);
        // A batch needs only one place, though a hand-off queue counts each member.
        let further_members = if self.settings.queue == Queue::Handoff { work.len() - 1 } else { 0 };
        let is_stranded = tail.crew.threads() == 0 || wanted.saturating_sub(further_members) > places;
        let taken_back = is_stranded && work.give_place_back();
        if taken_back {
            tail.tally.submitted -= work.len() as i64;
            tail.withdraw(Seat::Place);
            // Its tombstone must not come back to life if it is placed again.
            tail.sweep();
            Self::forget_started_batches(&mut tail);
        }
        self.fail_queue_if_unmanned(tail, cause);
        taken_back
    }

    pub(super) fn refuse(&self, mut tail: Tail<'_>, work: Work<'_>, refusal: Refusal) -> Refused {
        tail.tally.turned_away(work.len());
        self.turn_away(tail, refusal.reason);
        refusal.into()
    }

    pub(super) fn turn_away(&self, mut tail: Tail<'_>, reason: RejectReason) {
        // A full queue is no time for a nap, unless the caller takes the strain.
        let lookout = (self.settings.when_full != WhenFull::CallerRuns).then(|| tail.crew.wake_lookout());
        drop(tail);
        lookout.into_iter().flatten().for_each(Waker::wake);
        self.on_reject(reason);
    }

    fn apply_policy(&self, mut tail: Tail<'_>, home: &Home, work: Work<'_>) -> Result<(), Refused> {
        const FULL: RejectReason = RejectReason::QueueFull;
        match self.settings.when_full {
            WhenFull::Abort => {
                let refused = self.refuse(tail, work, FULL.into());
                let Some(handler) = &self.settings.overflow else { return Err(refused) };
                let handler = |job: Job| handler(job.turned_away_by(home));
                let verdict = contain(|| work.hand_over(handler)).unwrap_or_else(|panic| {
                    self.report(&TaskError::from_panic(panic));
                    Ok(())
                });
                // Until then, another thread may be giving it to another host.
                if work.task().state().has_exited() {
                    work.task().adopt(home);
                }
                verdict
            }
            WhenFull::Block => self.wait_for_room(tail, home, work),
            WhenFull::CallerRuns => {
                tail.tally.submitted += work.len() as i64;
                tail.tally.caller_ran += work.len() as u64;
                self.turn_away(tail, FULL);
                work.task().adopt(home);
                work.run_here(&Runner::caller());
                Ok(())
            }
            WhenFull::Discard | WhenFull::DiscardOldest => {
                let mut errands = Errands::default();
                let victim = self.evict_for(&mut tail, home, work, &mut errands).unwrap_or_else(|| {
                    tail.tally.turned_away(work.len());
                    work.to_owned()
                });
                errands.wakers.extend(tail.crew.wake_lookout());
                self.run_errands(tail, errands);
                victim.as_work().task().adopt(home);
                // The handle settles first, whatever the hook does.
                victim.evict(FULL.into(), true);
                self.on_reject(FULL);
                Ok(())
            }
        }
    }

    /// Puts `work` in the place of the oldest entry, if the policy says so and there is one.
    fn evict_for(
        &self,
        tail: &mut Tail<'_>,
        home: &Home,
        work: Work<'_>,
        errands: &mut Errands,
    ) -> Option<Lead> {
        // What is in a hand-off queue belongs to a worker already.
        if self.settings.when_full != WhenFull::DiscardOldest || self.settings.queue == Queue::Handoff {
            return None;
        }
        let mut blocks = core::mem::take(&mut tail.blocks);
        let victim = tail.evict(home, &mut blocks);
        tail.blocks = blocks;
        match victim {
            Some(Lead::Task(_)) => tail.tally.add(Why::Rejected, 1),
            Some(Lead::Batch(_)) => Self::forget_started_batches(tail),
            None => return None,
        }
        self.place(tail, home, work, 0, errands);
        victim
    }

    /// Ends everything that is queued with `cause` if no thread is left to run it.
    pub(super) fn fail_queue_if_unmanned(&self, mut tail: Tail<'_>, cause: &StartError) {
        let mut errands = Errands::default();
        let mut stranded = alloc::vec::Vec::new();
        if tail.crew.threads() == 0 {
            stranded = tail.drain(&Home::new(self.arc()));
            self.admit_from_lobby(&mut tail, &mut errands);
        }
        self.run_errands_and_check_end(tail, errands);
        // A closure may own the pool's last clone.
        self.before_the_end(|| {
            for_each_surely(stranded, |work| work.evict(TaskError::failed(cause.clone()), false))
        });
    }
}
