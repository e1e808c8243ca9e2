//! A batch: many closures behind one queue entry and one handle.
#![allow(unsafe_code)]

mod claims;
mod members;
mod sink;

use alloc::vec::Vec;
use core::fmt;
use core::task::Poll;

use claims::{Claims, Ledger, Standing};
pub(crate) use members::{new_batch, new_borrowing_batch};
pub(crate) use sink::{All, Any, Kept, Sink};

use super::{
    Body, Home, Job, Kind, Lead, Need, Outcome, Refused, Runner, Seat, Start, TaskRef, Why, Work, create,
    for_each_surely,
};
use crate::error::{Rejected, TaskError};
use crate::sync::{Arc, AtomicBool, Lock};

/// What every batch has, whatever its closures.
struct Shared {
    len: usize,
    need: Need,
    claims: Claims,
    /// Somebody has taken on settling the batch's task.
    decided: AtomicBool,
    /// The members that left as jobs.
    jobs: Lock<Vec<TaskRef>>,
}

trait Members: Send + Sync {
    fn shared(&self) -> &Shared;

    /// Runs members until none is left to start.
    fn work(&self, batch: &BatchRef, runner: &Runner<'_>);

    /// # Safety
    ///
    /// The caller got `index` from the claims, and uses it once.
    unsafe fn run_one(&self, batch: &BatchRef, index: usize, runner: &Runner<'_>);

    /// # Safety
    ///
    /// As for `run_one`, and there is at least one index.
    unsafe fn drop_all(&self, task: &TaskRef, indices: &mut dyn Iterator<Item = usize>, error: &TaskError);
}

/// A batch and the task that stands for it.
#[derive(Clone)]
pub(crate) struct BatchRef {
    task: TaskRef,
    members: Arc<dyn Members>,
}

impl BatchRef {
    pub(crate) fn task(&self) -> &TaskRef {
        &self.task
    }

    pub(crate) fn len(&self) -> usize {
        self.members.shared().len
    }

    fn claims(&self) -> &Claims {
        &self.members.shared().claims
    }

    pub(crate) fn work(&self, runner: &Runner<'_>) {
        self.members.work(self, runner);
    }

    pub(crate) fn is_placed(&self) -> bool {
        self.claims().ledger().standing == Standing::Placed
    }

    /// Whether a worker may [`work`](Self::work) on it. After a yes, its admission cannot be undone.
    pub(crate) fn join(&self) -> bool {
        let mut ledger = self.claims().ledger();
        let is_placed = ledger.standing == Standing::Placed;
        ledger.is_joined |= is_placed;
        is_placed
    }

    pub(crate) fn unstarted(&self) -> usize {
        self.claims().ledger().unstarted()
    }

    /// Moves from one standing to another if the number of unstarted members allows it.
    fn change(&self, from: Standing, to: Standing, allows: impl FnOnce(usize, &Ledger) -> bool) -> bool {
        let mut ledger = self.claims().ledger();
        let changes = ledger.standing == from && allows(ledger.unstarted(), &ledger);
        if changes {
            ledger.standing = to;
        }
        changes
    }

    pub(super) fn take_place(&self) -> bool {
        let placed = self.change(Standing::Loose, Standing::Placed, |unstarted, _| unstarted == self.len());
        if placed && self.task.state().is_watched() {
            self.task.reveal(&Lead::Batch(self.clone()), self.members.shared().need);
        }
        placed
    }

    pub(super) fn give_place_back(&self) -> bool {
        let is_untouched = |unstarted, ledger: &Ledger| unstarted == self.len() && !ledger.is_joined;
        self.change(Standing::Placed, Standing::Loose, is_untouched)
    }

    /// Takes the place away without telling the host, which goes on counting the members.
    pub(crate) fn vacate(&self) -> bool {
        self.change(Standing::Placed, Standing::Hosted, |_, _| true)
    }

    fn give_up_place_if_all_started(&self) {
        if self.change(Standing::Placed, Standing::Hosted, |unstarted, _| unstarted == 0) {
            self.task.home().inspect(|home| home.release(Some(Seat::Place), 0, Why::Cancelled));
        }
    }

    /// Takes the members that have not started, and tells the host.
    fn drain(&self, why: Why) -> impl Iterator<Item = usize> + use<> {
        let mut ledger = self.claims().ledger();
        let indices = ledger.drain();
        let standing = ledger.standing;
        if standing == Standing::Placed {
            ledger.standing = Standing::Hosted;
        }
        drop(ledger);
        if let Some(home) = self.task.home().filter(|_| standing != Standing::Loose) {
            let seat = (standing == Standing::Placed).then_some(Seat::Place);
            home.release(seat, indices.clone().count() as u64, why);
        }
        indices
    }

    /// Drops the members that have not started, each with `error` as its outcome.
    fn abandon(&self, why: Why, error: &TaskError) {
        let mut indices = self.drain(why).peekable();
        if indices.peek().is_some() {
            // SAFETY: the claims gave us these indices.
            unsafe { self.members.drop_all(&self.task, &mut indices, error) }
        }
    }

    /// Ends what has not started with `error`: the whole batch if nothing has, or else those members.
    pub(crate) fn evict(&self, error: TaskError, quietly: bool) {
        if self.unstarted() < self.len() || !self.task.abort(error.clone(), quietly) {
            self.abandon(Why::of(&error), &error);
        }
    }

    fn cancel_jobs(&self) {
        let jobs = core::mem::take(&mut *self.members.shared().jobs.lock());
        for_each_surely(jobs, |job| _ = job.doom(false));
    }

    /// Makes a job of each member that has not started.
    pub(crate) fn split(&self) -> Vec<Job> {
        let member = |index| create(Member { batch: self.clone(), index: Some(index) }, Start::at(None)).0.0;
        let tasks: Vec<_> = self.drain(Why::Returned).map(member).collect();
        self.members.shared().jobs.lock().extend(tasks.iter().cloned());
        if self.task.is_done() {
            self.cancel_jobs();
        }
        tasks.into_iter().map(Job::of).collect()
    }
}

/// One member, as a task of its own.
struct Member {
    batch: BatchRef,
    index: Option<usize>,
}

impl Body for Member {
    type Output = ();
    const KIND: Kind = Kind::Call;
    const IS_RELAY: bool = true;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<()>> {
        task.home().inspect(|home| _ = self.batch.task.adopt(home));
        if self.batch.task.is_done() {
            self.abort(task, &TaskError::Cancelled);
        } else if let Some(index) = self.index.take() {
            // SAFETY: the claims gave this member its index, and it has just given it up.
            Runner::with_nested(|runner| unsafe { self.batch.members.run_one(&self.batch, index, runner) });
        }
        Poll::Ready(Ok(()))
    }

    fn abort(&mut self, _: &TaskRef, error: &TaskError) {
        if let Some(index) = self.index.take() {
            // SAFETY: as in `step`.
            unsafe { self.batch.members.drop_all(&self.batch.task, &mut [index].into_iter(), error) }
        }
    }
}

/// The tasks of one `invoke_all` or `invoke_any`, on their way to an executor. Dropping it cancels them.
#[must_use = "dropping a batch cancels it"]
pub struct Batch(Option<BatchRef>);

impl Batch {
    pub(crate) fn of(batch: BatchRef) -> Self {
        Self(Some(batch))
    }

    pub(crate) fn into_ref(mut self) -> BatchRef {
        self.0.take().expect("a batch has its members until it is consumed")
    }

    /// Lets `admit` have the batch, and hands it back if that is refused.
    pub(crate) fn offer(
        self,
        admit: impl FnOnce(&BatchRef) -> Result<(), Refused>,
    ) -> Result<(), Rejected<Self>> {
        let batch = self.into_ref();
        admit(&batch).map_err(|refused| Rejected::because(refused.refusal, Self::of(batch)))
    }

    /// Offers the batch to a host of this crate.
    pub(crate) fn submit_to(self, home: &Home) -> Result<(), Rejected<Self>> {
        self.offer(|batch| match batch.task.home() {
            // A task has one home for life, so the members of another host's batch travel singly.
            Some(own) if !own.is(&**home) => Work::Batch(batch).hand_over(|job| job.submit_to(home)),
            _ => home.admit(home, Work::Batch(batch)),
        })
    }

    /// How many tasks there are.
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, BatchRef::len)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One job for each task, in input order.
    pub fn into_jobs(self) -> Vec<Job> {
        self.into_ref().split()
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        if let Some(batch) = &self.0 {
            batch.task.cancel();
        }
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("len", &self.len()).finish_non_exhaustive()
    }
}
