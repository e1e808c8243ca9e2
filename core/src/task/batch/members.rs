//! The closures of a batch, and how each is run or dropped exactly once.
//!
//! Whoever gets an index from [`Claims`] owns that member: it takes the closure, puts one outcome and counts the
//! member as gone. Whoever counts the last one closes the sink.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::cell::Cell;
use core::marker::PhantomData;
use core::task::Poll;

use super::claims::{Claims, Cursor};
use super::sink::{Sink, Slots};
use super::{BatchRef, Members, Shared};
use crate::error::TaskError;
use crate::platform::{self, on_trap};
use crate::sync::{AcqRel, Arc, AtomicBool, AtomicUsize, Backoff, Lock};
use crate::task::{
    Asker, Body, Frame, Handle, Kind, Lead, Outcome, Runner, Shape, Start, TaskRef, Ticket, Typed, Why,
    create, create_borrowing, run,
};

pub(crate) struct Closures<F, S, K> {
    shared: Shared,
    closures: Slots<F>,
    sink: K,
    /// Members that have not been run or dropped to the end.
    remaining: AtomicUsize,
    shape: PhantomData<fn() -> S>,
}

/// The body of the task that stands for the batch.
struct Whole<F, S, K>(Arc<Closures<F, S, K>>);

/// Makes a batch of `closures`, with a sink for that many outcomes.
pub(crate) fn new_batch<F, R, S, K>(
    closures: Vec<F>,
    sink: impl FnOnce(usize) -> K,
) -> (BatchRef, Handle<K::Output>)
where
    F: FnOnce() -> R + Send + 'static,
    S: Shape<R>,
    K: Sink<S::Value> + 'static,
{
    // SAFETY: nothing is borrowed.
    unsafe { assemble::<F, R, S, K>(closures, sink, |whole| create(whole, Start::at(None))) }
}

/// # Safety
///
/// What the closures and their outcomes borrow stays alive until the batch's task has exited.
pub(crate) unsafe fn new_borrowing_batch<F, R, S, K>(
    closures: Vec<F>,
    sink: impl FnOnce(usize) -> K,
) -> (BatchRef, Handle<K::Output>)
where
    F: FnOnce() -> R + Send,
    S: Shape<R>,
    K: Sink<S::Value>,
{
    // SAFETY: the caller's promise. The task exits only when every member has.
    unsafe { assemble::<F, R, S, K>(closures, sink, |whole| create_borrowing(whole)) }
}

type Made<B, T> = (Typed<B>, Ticket<T>);

unsafe fn assemble<F: FnOnce() -> R + Send, R, S: Shape<R>, K: Sink<S::Value>>(
    closures: Vec<F>,
    sink: impl FnOnce(usize) -> K,
    make: impl FnOnce(Whole<F, S, K>) -> Made<Whole<F, S, K>, K::Output>,
) -> (BatchRef, Handle<K::Output>) {
    let len = closures.len();
    let claims = Claims::new(len);
    let shared =
        Shared { len, need: K::NEED, claims, decided: AtomicBool::new(false), jobs: Lock::default() };
    let remaining = AtomicUsize::new(len);
    let members = Arc::new(Closures {
        shared,
        closures: closures.into(),
        sink: sink(len),
        remaining,
        shape: PhantomData,
    });
    let (task, ticket) = make(Whole(members.clone()));
    if len == 0 {
        members.gone(&task.0, 0);
    }
    // SAFETY: the caller's promise.
    (unsafe { members.erase(task.0) }, ticket.into())
}

impl<F: FnOnce() -> R + Send, R, S: Shape<R>, K: Sink<S::Value>> Closures<F, S, K> {
    /// # Safety
    ///
    /// What the members borrow stays alive until `task` has exited. After that the batch holds no values.
    unsafe fn erase(self: Arc<Self>, task: TaskRef) -> BatchRef {
        // SAFETY: only the lifetime changes.
        let members = unsafe { core::mem::transmute::<Arc<dyn Members + '_>, Arc<dyn Members>>(self) };
        BatchRef { task, members }
    }

    /// # Safety
    ///
    /// The caller owns the member, and has taken its closure.
    #[inline(always)]
    unsafe fn put(&self, task: &TaskRef, index: usize, outcome: Outcome<S::Value>) -> Option<K::Output> {
        // An error after a cancel is expected, and must not be reported.
        if outcome.is_err() && task.is_done() {
            // SAFETY: each member is owned once. The slot is filled before the error's destructor can trap.
            unsafe { self.sink.put(task, index, Err(TaskError::Cancelled)) };
            task.shield(|| drop(outcome));
            return None;
        }
        // SAFETY: each member is owned once.
        unsafe { self.sink.put(task, index, outcome) }
    }

    /// # Safety
    ///
    /// The caller owns the member.
    #[inline(always)]
    unsafe fn call(&self, batch: &BatchRef, index: usize, may_be_last: bool, runner: &Runner<'_>) {
        // SAFETY: the caller's promise.
        let closure = unsafe { self.closures.take(index) };
        let trapped = |message: &str| {
            runner.count(1);
            // SAFETY: the call that owned the member will never return.
            unsafe { self.put(&batch.task, index, Err(TaskError::panicked(message))) };
        };
        let outcome = on_trap(
            trapped,
            #[inline(always)]
            || {
                // This wakes submitters, whose wakers may trap.
                if may_be_last {
                    batch.give_up_place_if_all_started();
                }
                runner.call_once(|| S::outcome(closure()))
            },
        );
        runner.count(1);
        // SAFETY: the caller's promise.
        if let Some(output) = unsafe { self.put(&batch.task, index, outcome) } {
            self.decide(batch, output);
        }
    }

    fn decide(&self, batch: &BatchRef, output: K::Output) {
        if self.shared.decided.swap(true, AcqRel) {
            return batch.task.shield(|| drop(output));
        }
        on_trap(|_| _ = batch.task.cancel(), || batch.abandon(Why::Cancelled, &TaskError::Cancelled));
        self.settle(&batch.task, Ok(output));
        batch.cancel_jobs();
    }

    fn settle(&self, task: &TaskRef, mut outcome: Outcome<K::Output>) {
        let mut backoff = Backoff::default();
        loop {
            // SAFETY: `task` is the one that was made with these members.
            match unsafe { Typed::<Whole<F, S, K>>::with_view(task, |task| task.settle(outcome)) } {
                Ok(_) => return,
                Err((late, state)) if state.is_done() => return run::discard::<Whole<F, S, K>>(task, late),
                // A refusal is about to settle it.
                Err((early, _)) => outcome = early,
            }
            backoff.wait();
        }
    }
}

impl<F: FnOnce() -> R + Send, R, S: Shape<R>, K: Sink<S::Value>> Members for Closures<F, S, K> {
    fn shared(&self) -> &Shared {
        &self.shared
    }

    fn work(&self, batch: &BatchRef, runner: &Runner<'_>) {
        let ran = Cell::new(0);
        let leave = || {
            if ran.get() > 0 {
                self.gone(&batch.task, ran.get());
            }
        };
        let work = || {
            let mut cursor = Cursor::default();
            self.closures.prefetch_first(self.shared.len);
            self.sink.prefetch_first(self.shared.len);
            let runner = *runner;
            // A member may see a cancellation and return before the canceller has taken the others.
            let is_wanted = || !batch.task.is_done();
            'batch: while is_wanted()
                && let Some(mut run) = self.shared.claims.claim(&mut cursor)
            {
                if run.wants_help {
                    runner.home.inspect(|home| home.nudge());
                }
                loop {
                    ran.set(ran.get() + 1);
                    // SAFETY: the index is ours.
                    unsafe { self.call(batch, run.index, run.may_be_last, &runner) };
                    if !runner.may_go_on() || !is_wanted() {
                        break 'batch;
                    }
                    if !run.advance() {
                        break;
                    }
                }
            }
            if ran.get() == 0 {
                // Or this worker would spin at the head of the queue until the last claimer gets to it.
                batch.give_up_place_if_all_started();
                // The same goes for a canceller, who may need this core.
                if batch.task.is_done() && batch.is_placed() {
                    platform::relax(0);
                }
            }
        };
        let trapped = |_: &str| {
            // So that an only worker's successor goes on in order.
            self.shared.claims.ledger().recall_latest();
            leave();
        };
        on_trap(trapped, || Frame::enter(Some(&batch.task), runner, work));
        leave();
    }

    unsafe fn run_one(&self, batch: &BatchRef, index: usize, runner: &Runner<'_>) {
        // SAFETY: the caller's promise.
        let call = || unsafe { self.call(batch, index, false, runner) };
        on_trap(|_| self.gone(&batch.task, 1), || Frame::enter(Some(&batch.task), runner, call));
        self.gone(&batch.task, 1);
    }

    unsafe fn drop_all(&self, task: &TaskRef, indices: &mut dyn Iterator<Item = usize>, error: &TaskError) {
        let dropped = Cell::new(0);
        let drop_one = |index| {
            dropped.set(dropped.get() + 1);
            // SAFETY: the caller's promise.
            let closure = unsafe { self.closures.take(index) };
            // SAFETY: the caller's promise.
            unsafe { self.sink.put(task, index, Err(error.clone())) };
            task.shield(|| drop(closure));
        };
        on_trap(|_| self.gone(task, dropped.get()), || run::for_each_surely(indices, drop_one));
        self.gone(task, dropped.get());
    }
}

impl<F: FnOnce() -> R + Send, R, S: Shape<R>, K: Sink<S::Value>> Closures<F, S, K> {
    /// Counts members as gone. `count` is zero only for an empty batch.
    fn gone(&self, task: &TaskRef, count: usize) {
        if self.remaining.fetch_sub(count, AcqRel) != count {
            return;
        }
        // SAFETY: every member has been taken and put, and only one caller sees the count reach zero.
        let outcome = unsafe {
            drop(self.closures.to_vec(0));
            self.sink.close(self.shared.len)
        };
        let close = || match outcome {
            outcome if !self.shared.decided.swap(true, AcqRel) => self.settle(task, outcome),
            Ok(output) => run::discard::<Whole<F, S, K>>(task, Ok(output)),
            losers => task.shield(|| drop(losers)),
        };
        on_trap(|_| task.mark_exited(), close);
        task.mark_exited();
    }
}

impl<F: FnOnce() -> R + Send, R, S: Shape<R>, K: Sink<S::Value>> Whole<F, S, K> {
    fn batch(&self, task: &TaskRef) -> BatchRef {
        // SAFETY: as promised when the batch was made.
        unsafe { self.0.clone().erase(task.clone()) }
    }
}

impl<F: FnOnce() -> R + Send, R, S: Shape<R>, K: Sink<S::Value>> Body for Whole<F, S, K> {
    type Output = K::Output;
    const KIND: Kind = Kind::Batch;

    /// The members settle it, so nothing wakes it.
    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<K::Output>> {
        Poll::Pending
    }

    fn reveal(&mut self, task: &TaskRef, asker: Asker<'_>) {
        let (asker, jobs) = (asker.at_most(K::NEED), self.0.shared.jobs.lock());
        if jobs.len() < self.0.shared.len {
            asker.watcher.tell(Lead::Batch(self.batch(task)), asker.need);
        }
        jobs.iter().filter(|job| !job.is_done()).for_each(|job| asker.tell(job));
    }

    fn abort(&mut self, task: &TaskRef, error: &TaskError) {
        self.0.shared.decided.swap(true, AcqRel);
        let batch = self.batch(task);
        // The batch's own task has the error, so its members must not report it again.
        batch.abandon(Why::of(error), &TaskError::Cancelled);
        batch.cancel_jobs();
    }

    fn failures(output: &K::Output, report: &dyn Fn(&TaskError)) {
        K::failures(output, report);
    }
}
