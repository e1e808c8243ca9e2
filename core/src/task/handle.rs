//! The one handle.

use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use super::{Body, Canceller, Kind, Outcome, Promised, Start, TaskRef, Ticket, create, wait};
use crate::error::TaskError;
use crate::sync::Relaxed;

/// The outcome of something that takes time: a task, a timer, a stage or a promise.
///
/// Call [`get`](Self::get) where a thread may block, or `.await` it anywhere. Every handle settles, whatever
/// happens to its task. Dropping it lets the task run on, and a failure then goes to the pool's `on_error`.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = executors::fixed(2)?;
/// let port = pool.submit_fallible(|| "eighty".parse::<u16>())?.recover(|_| 80);
/// assert_eq!(port.map(|port| format!("localhost:{port}")).get()?, "localhost:80");
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("Future", "FutureTask", "ScheduledFuture", "CompletableFuture", "Disposable"))]
#[must_use = "get or await the handle, or call `detach` to let the task run on"]
pub struct Handle<T>(Ticket<T>);

impl<T> From<Ticket<T>> for Handle<T> {
    #[inline]
    fn from(ticket: Ticket<T>) -> Self {
        Self(ticket)
    }
}

impl<T: Send + 'static> Handle<T> {
    /// A handle that has its value already.
    #[doc(alias = "completedFuture")]
    pub fn ready(value: T) -> Self {
        Self::settled(Ok(value))
    }

    /// A handle that has failed already.
    #[doc(alias = "failedFuture")]
    pub fn failed(error: impl Into<crate::BoxError>) -> Self {
        Self::settled(Err(TaskError::failed(error)))
    }

    pub(crate) fn settled(outcome: Outcome<T>) -> Self {
        let (task, ticket) = create(Promised(PhantomData), Start::at(None));
        let _ = task.settle(outcome);
        Self(ticket)
    }
}

impl<T> Handle<T> {
    /// Blocks until the task settles, and returns its outcome.
    ///
    /// A worker that waits for work of its own pool that has not started runs it itself. A wait that cannot end
    /// returns [`TaskError::Deadlock`], and one on a thread that must not block [`TaskError::WouldBlock`].
    ///
    /// If the waiting task is itself cancelled, this returns [`TaskError::Cancelled`]. The awaited work runs on,
    /// unless it is an `invoke_all` or `invoke_any`.
    #[doc(alias = "join")]
    #[inline]
    pub fn get(mut self) -> Result<T, TaskError> {
        wait::note_get(self.task());
        loop {
            match self.0.take() {
                Some(outcome) => return outcome,
                None => self.task().wait_as_owner().inspect_err(|error| self.give_up(error))?,
            }
        }
    }

    #[cold]
    fn give_up(&self, error: &TaskError) {
        if *error == TaskError::Cancelled && self.task().kind() == Kind::Batch {
            self.cancel();
        }
    }

    /// The outcome if the task has settled, or else the handle again.
    #[doc(alias("getNow", "resultNow", "exceptionNow"))]
    pub fn try_get(mut self) -> Result<Result<T, TaskError>, Self> {
        self.0.take().ok_or(self)
    }

    /// Blocks until the task settles, whatever its outcome, or returns [`TaskError::TimedOut`] after `limit`.
    ///
    /// It leaves the task alone, and never runs anything. Cancelling the waiting task ends it, as it ends `get`.
    pub fn wait_timeout(&self, limit: Duration) -> Result<(), TaskError> {
        self.task().wait(Some(limit))
    }

    /// Settles the handle as cancelled, and returns whether this call did so.
    ///
    /// A task that has not started is dropped at once. A running one sees
    /// [`current::is_cancelled`](crate::current::is_cancelled), and its result is discarded.
    #[doc(alias = "dispose")]
    pub fn cancel(&self) -> bool {
        self.task().cancel()
    }

    /// Whether the handle has settled.
    #[doc(alias = "isDone")]
    pub fn is_done(&self) -> bool {
        self.task().is_done()
    }

    /// Whether this handle was cancelled. A stage whose source was cancelled has only failed.
    #[doc(alias = "isCancelled")]
    pub fn is_cancelled(&self) -> bool {
        self.task().state().is_cancelled()
    }

    /// Lets the task run on with nobody waiting for it.
    pub fn detach(self) {}

    /// A cloneable way to cancel the task, and to wait for its body to exit.
    pub fn canceller(&self) -> Canceller {
        Canceller::new(self.task().clone())
    }

    /// How long until a timer is next due: zero if it is overdue, and `None` if this is no timer.
    #[doc(alias = "getDelay")]
    pub fn remaining_delay(&self) -> Option<Duration> {
        let (due, home) = (self.task().due()?, self.task().home()?);
        Some(Duration::from_nanos(due.load(Relaxed).saturating_sub(home.clock().now())))
    }

    #[inline]
    pub(crate) fn task(&self) -> &TaskRef {
        self.0.task()
    }

    #[inline]
    pub(crate) fn take(&mut self) -> Option<Outcome<T>> {
        self.0.take()
    }

    #[inline]
    pub(crate) fn extend<B: Body + 'static, M>(&mut self, more: M, add: fn(&mut B, M)) -> Result<(), M> {
        self.0.extend(more, add)
    }

    pub(crate) fn has_failed(&mut self) -> bool {
        self.0.has_failed()
    }
}

impl<T> Future for Handle<T> {
    type Output = Result<T, TaskError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        if self.is_done() || self.task().set_waker(cx.waker().clone()).is_err() {
            return self.take().map_or(Poll::Pending, Poll::Ready);
        }
        self.task().reveal_to_poller();
        Poll::Pending
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("done", &self.is_done()).finish_non_exhaustive()
    }
}
