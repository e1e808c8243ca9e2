//! What a task does, and the kinds of task that hosts tell apart.

use core::any::TypeId;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::{Asker, TaskRef};
use crate::error::{BoxError, TaskError};

pub(crate) type Outcome<T> = Result<T, TaskError>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    // These run on their host.
    Call,
    Future,
    Delayed,
    Periodic,
    /// A lane's spell on the executor beneath it.
    Turn,
    // These run on the thread that wakes them.
    Stage,
    /// It stands for its members, and exits when the last of them does.
    Batch,
    /// A sleep. It has no effect but its outcome, so it ends with its handle.
    Alarm,
    /// It waits for another task without taking its outcome, and ends with its handle too.
    Observer,
    /// A stage that only copies a shared outcome. It ends with its handle, but that is not a cancellation.
    Relay,
    /// It never runs; somebody settles it.
    Promise,
}

impl Kind {
    #[inline]
    pub(crate) const fn runs_on_host(self) -> bool {
        matches!(self, Self::Call | Self::Future | Self::Delayed | Self::Periodic | Self::Turn)
    }

    /// Whether it is ready from the start, as opposed to waiting for a wake-up.
    #[inline]
    pub(super) const fn starts_ready(self) -> bool {
        matches!(self, Self::Call | Self::Future | Self::Turn)
    }

    /// Whether it runs users' code, and so carries their context.
    #[inline]
    pub(super) const fn takes_context(self) -> bool {
        !matches!(self, Self::Turn | Self::Alarm | Self::Observer | Self::Promise)
    }

    /// Whether it can show what it is waiting for: a future by an extra poll, the others by [`Body::reveal`].
    pub(super) const fn can_be_asked(self) -> bool {
        matches!(self, Self::Future | Self::Stage | Self::Batch | Self::Observer | Self::Relay)
    }
}

/// The work of a task. Once it has taken a step it never moves, and it is dropped in place.
pub(crate) trait Body: Send {
    type Output: Send;
    const KIND: Kind;
    /// Whether it only runs other tasks, or the runs of a series. The hooks are then called around those.
    const IS_RELAY: bool = matches!(Self::KIND, Kind::Turn);
    /// The body's own type, if the holder of its handle may add to it while it waits.
    const EXTENSIBLE: Option<fn() -> TypeId> = None;

    /// Takes one step. Before returning `Pending` it arranges for `task` to be woken.
    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<Self::Output>>;

    /// Tells a waiting worker what this idle task waits for. It runs under a lock, and must do nothing else.
    fn reveal(&mut self, _task: &TaskRef, _asker: Asker<'_>) {}

    /// The task ends with `error` before the body has finished.
    fn abort(&mut self, _task: &TaskRef, _error: &TaskError) {}

    /// Passes the failures inside an output that nobody read to `report`.
    fn failures(_output: &Self::Output, _report: &dyn Fn(&TaskError)) {}
}

/// How the value that a closure returns becomes an outcome.
pub(crate) trait Shape<R>: 'static {
    type Value: Send;

    fn outcome(returned: R) -> Outcome<Self::Value>;
}

/// The closure's value is the task's value.
pub(crate) struct Plain;

impl<T: Send> Shape<T> for Plain {
    type Value = T;

    #[inline(always)]
    fn outcome(value: T) -> Outcome<T> {
        Ok(value)
    }
}

/// The closure's error is the task's failure.
pub(crate) struct Fallible;

impl<T: Send, E: Into<BoxError>> Shape<Result<T, E>> for Fallible {
    type Value = T;

    #[inline(always)]
    fn outcome(result: Result<T, E>) -> Outcome<T> {
        result.map_err(TaskError::failed)
    }
}

/// A closure that runs once: at once, or when it is due if `DELAYED`.
pub(crate) struct Call<F, S, const DELAYED: bool = false>(Option<F>, PhantomData<fn() -> S>);

impl<F, S, const DELAYED: bool> Call<F, S, DELAYED> {
    #[inline]
    pub(crate) fn new(closure: F) -> Self {
        Self(Some(closure), PhantomData)
    }

    #[inline]
    pub(crate) fn into_closure(mut self) -> F {
        self.take()
    }

    #[inline]
    fn take(&mut self) -> F {
        self.0.take().expect("a call takes one step")
    }
}

impl<F: FnOnce() -> R + Send, R, S: Shape<R>, const DELAYED: bool> Body for Call<F, S, DELAYED> {
    type Output = S::Value;
    const KIND: Kind = if DELAYED { Kind::Delayed } else { Kind::Call };

    #[inline]
    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<S::Value>> {
        Poll::Ready(S::outcome(self.take()()))
    }
}

/// A future that is polled on its host.
pub(crate) struct Spawned<F>(pub(crate) F);

impl<F: Future<Output: Send> + Send> Body for Spawned<F> {
    type Output = F::Output;
    const KIND: Kind = Kind::Future;

    #[inline]
    #[allow(unsafe_code)]
    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<F::Output>> {
        // SAFETY: a body that has taken a step never moves, and is dropped in place.
        let future = unsafe { Pin::new_unchecked(&mut self.0) };
        task.with_waker(|waker| future.poll(&mut Context::from_waker(waker))).map(Ok)
    }
}

/// The body of a task that somebody else settles.
pub(crate) struct Promised<T>(pub(crate) PhantomData<fn() -> T>);

impl<T: Send> Body for Promised<T> {
    type Output = T;
    const KIND: Kind = Kind::Promise;

    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<T>> {
        Poll::Pending
    }
}
