//! The rights to a cell's body and to its outcome, as types. The rules are those of [`super`].

use core::any::TypeId;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::task::Poll;

use crate::error::TaskError;
use crate::platform::on_trap;
use crate::task::run::{self, Runner};
use crate::task::state::Snapshot;
use crate::task::{Body, Outcome};

use super::{Front, Header, TaskRef, Typed};

/// The sole right to a task's body. It ends by running or aborting the task.
#[must_use]
pub(crate) struct Claim(pub(super) TaskRef);

impl Claim {
    #[inline]
    pub(crate) fn run(self, runner: &Runner<'_>) {
        // SAFETY: the vtable is that of this cell's body.
        unsafe { (self.0.header().vtable.run)(self, runner) }
    }

    /// Drops the body, and settles the task with `error` unless it was cancelled.
    pub(in crate::task) fn abort(self, error: TaskError) {
        // SAFETY: the vtable is that of this cell's body.
        unsafe { (self.0.header().vtable.abort)(self, error) }
    }
}

/// A [`Claim`] on a body of type `B` that is still there.
pub(in crate::task) struct Held<B>(pub(super) TaskRef, pub(super) PhantomData<fn(B) -> B>);

/// A [`Claim`] on a task whose body of type `B` is gone.
pub(in crate::task) struct Emptied<B>(pub(super) TaskRef, pub(super) PhantomData<fn(B) -> B>);

impl<B: Body> Held<B> {
    #[inline]
    pub(in crate::task) fn task(&self) -> &TaskRef {
        &self.0
    }

    #[inline]
    fn with_body<R>(&mut self, access: impl FnOnce(&mut ManuallyDrop<B>, &TaskRef) -> R) -> R {
        if B::EXTENSIBLE.is_some() || !B::KIND.runs_on_host() && self.0.state().is_watched() {
            drop(self.0.header().waiters.lock());
        }
        // SAFETY: rules 1 and 5.
        unsafe { self.0.with_body(|body| access(body, &self.0)) }
    }

    /// Runs `work` with a second view of the task, so that it can use `self` and the task at once.
    #[inline(always)]
    pub(in crate::task) fn split<R>(&mut self, work: impl FnOnce(&mut Self, &TaskRef) -> R) -> R {
        let view = ManuallyDrop::new(TaskRef(self.0.0));
        work(self, &view)
    }

    #[inline]
    pub(in crate::task) fn step(&mut self) -> Poll<Outcome<B::Output>> {
        self.with_body(|body, task| body.step(task))
    }

    pub(in crate::task) fn abort(&mut self, error: &TaskError) {
        self.with_body(|body, task| body.abort(task, error));
    }

    #[inline]
    pub(in crate::task) fn drop_body(mut self) -> Emptied<B> {
        if core::mem::needs_drop::<B>() {
            self.with_body(|body, task| {
                let trapped = |message: &str| task.end_trapped(TaskError::panicked(message));
                // SAFETY: a `Held` has its body, and ends here.
                on_trap(trapped, || task.shield(|| unsafe { ManuallyDrop::drop(body) }));
            });
        }
        Emptied(self.0, PhantomData)
    }

    /// Gives the body up after the state word has.
    #[inline]
    pub(in crate::task) fn release(self) -> TaskRef {
        self.0
    }
}

impl<B: Body> Emptied<B> {
    /// Settles the task, and tells whoever waits for it.
    #[inline]
    pub(in crate::task) fn finish(self, outcome: Outcome<B::Output>) -> bool {
        let task = ManuallyDrop::new(self.0);
        // SAFETY: rule 2.
        let store = |outcome| unsafe {
            task.0.cast::<Front<B::Output>>().as_ref().outcome.with_mut(|slot| _ = (*slot).write(outcome))
        };
        // A value is stored on its own: copying the whole outcome would stall on the stores that have just made it.
        match outcome {
            Ok(value) => store(Ok(value)),
            failed => store(failed),
        }
        match task.header().state.finish(run::exit_flag(B::KIND)) {
            Ok(before) if before.has_listeners() => ManuallyDrop::into_inner(task).announce(before),
            // The transition gave up our reference.
            Ok(_) => {}
            Err(_) => {
                // SAFETY: the handle did not get it, so it is still ours (rule 2).
                let outcome = unsafe { task.read_outcome() };
                on_trap(|_| _ = TaskRef::clone(&task).end(), || run::discard::<B>(&task, outcome));
                return !ManuallyDrop::into_inner(task).end().is_cancelled();
            }
        }
        true
    }

    /// Ends a task that was cancelled.
    pub(in crate::task) fn end(self) {
        self.0.end();
    }
}

impl<B: Body> Typed<B> {
    /// Takes back the body of a task that has never run, and leaves the task cancelled.
    pub(crate) fn reclaim(self) -> Option<B> {
        let before = self.0.header().state.claim_to_end(true).ok()?;
        self.0.pay(before, crate::task::Why::Rejected);
        let mut held = Held::<B>(self.0, PhantomData);
        // SAFETY: rule 1, and it may move because it has taken no step.
        let body = held.with_body(|body, _| unsafe { ManuallyDrop::take(body) });
        held.0.cancel();
        held.0.end();
        Some(body)
    }

    /// Settles the task from outside. Returns whether this outcome stuck, or gives it back with the state
    /// word if another thread has or had the body.
    pub(crate) fn settle(&self, outcome: Outcome<B::Output>) -> Result<bool, (Outcome<B::Output>, Snapshot)> {
        match self.0.header().state.claim_to_end(false) {
            Ok(_) => Ok(Held::<B>(self.0.clone(), PhantomData).drop_body().finish(outcome)),
            Err(state) => Err((outcome, state)),
        }
    }

    /// # Safety
    ///
    /// The task was made with a body of type `B`.
    pub(in crate::task) unsafe fn with_view<R>(task: &TaskRef, work: impl FnOnce(&Self) -> R) -> R {
        work(&ManuallyDrop::new(Self(TaskRef(task.0), PhantomData)))
    }
}

/// The sole right to a task's outcome.
pub(crate) struct Ticket<T> {
    pub(super) task: TaskRef,
    pub(super) spent: bool,
    pub(super) output: PhantomData<fn() -> T>,
}

impl<T> Ticket<T> {
    #[inline]
    pub(crate) fn task(&self) -> &TaskRef {
        &self.task
    }

    /// The outcome, if the task is done. It can be had once; after that it reads as abandoned.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<Outcome<T>> {
        let state = self.task.state();
        state.is_done().then(|| match core::mem::replace(&mut self.spent, true) {
            true => Err(TaskError::Abandoned),
            false if state.is_cancelled() => Err(TaskError::Cancelled),
            // SAFETY: rule 2.
            false => unsafe { self.task.read_outcome() },
        })
    }

    /// Whether `take` would give an error.
    pub(crate) fn has_failed(&mut self) -> bool {
        let state = self.task.state();
        // SAFETY: rule 2.
        let holds_error = || unsafe {
            self.task
                .0
                .cast::<Front<T>>()
                .as_ref()
                .outcome
                .with_mut(|slot| (*slot).assume_init_ref().is_err())
        };
        state.is_done() && (self.spent || state.is_cancelled() || holds_error())
    }

    /// Lets `add` put `more` into the body, if that is an extensible `B` that nobody else is using. It runs under a lock.
    #[inline]
    pub(crate) fn extend<B: Body + 'static, M>(&mut self, more: M, add: fn(&mut B, M)) -> Result<(), M> {
        let Header { vtable, state, waiters, .. } = self.task.header();
        if vtable.extensible.is_none_or(|body| body() != TypeId::of::<B>()) {
            return Err(more);
        }
        let _keeps_claims_waiting = waiters.lock();
        if !state.load().is_private() {
            return Err(more);
        }
        // SAFETY: rule 5, and the body's type has just been checked.
        unsafe { self.task.with_body(|body| add(body, more)) };
        Ok(())
    }

    #[inline(never)]
    fn abandon(task: &TaskRef) {
        match task.header().state.detach() {
            Ok(before) => task.detached(before),
            Err(done) if done.is_cancelled() => {}
            // SAFETY: rule 2.
            Err(_) => unsafe { (task.header().vtable.discard_outcome)(task) },
        }
    }
}

impl<T> Drop for Ticket<T> {
    #[inline]
    fn drop(&mut self) {
        if !self.spent {
            Self::abandon(&self.task);
        }
    }
}
