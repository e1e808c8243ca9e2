//! Deadlines on handles.

use alloc::vec::Vec;
use core::task::Poll;
use core::time::Duration;

use crate::error::{RejectReason, TaskError};
use crate::executor::{Scheduler, system_home};
use crate::sync::Relaxed;
use crate::task::{Asker, Body, Handle, Home, Kept, Kind, Outcome, Start, TaskRef, after, create};

impl<T: Send + 'static> Handle<T> {
    /// Fails with [`TaskError::TimedOut`], and cancels the work, if it has not settled after `limit`.
    ///
    /// It follows the clock of the scheduler that the work came from, or else the real one. It fires even if every
    /// worker is busy or the pool has been shut down.
    ///
    /// ```
    /// # use {core::time::Duration, workcrew::prelude::*};
    /// let stuck = executors::bounded_elastic().submit(|| current::sleep(Duration::MAX))?;
    /// assert_eq!(stuck.timeout(Duration::from_millis(5)).get(), Err(TaskError::TimedOut));
    /// # Ok::<(), TaskError>(())
    /// ```
    #[doc(alias = "orTimeout")]
    pub fn timeout(self, limit: Duration) -> Self {
        let home = self.task().home().as_deref().cloned();
        self.timeout_at_home(home.as_ref().unwrap_or_else(|| system_home()), limit)
    }

    /// Like `timeout`, on the clock of `scheduler`.
    pub fn timeout_on(self, scheduler: &(impl Scheduler + ?Sized), limit: Duration) -> Self {
        let home = scheduler.agenda().home();
        if !home.has_timers() {
            self.cancel();
            return Self::settled(Err(RejectReason::NoTimers.into()));
        }
        self.timeout_at_home(home, limit)
    }

    /// Like `timeout`, but yields `fallback` instead of failing.
    #[doc(alias = "completeOnTimeout")]
    pub fn complete_on_timeout(self, fallback: T, limit: Duration) -> Self {
        let home = self.task().home().as_deref().cloned();
        self.race(home.as_ref().unwrap_or_else(|| system_home()), limit, || Ok(fallback))
    }

    pub(crate) fn timeout_at_home(self, home: &Home, limit: Duration) -> Self {
        self.race(home, limit, || Err(TaskError::TimedOut))
    }

    fn race(
        self,
        home: &Home,
        limit: Duration,
        expired: impl FnOnce() -> Outcome<T> + Send + 'static,
    ) -> Self {
        let (source, due) = (self.task().clone(), after(home.clock().now(), limit));
        let (stage, ticket) =
            create(Deadline { source: self, expired: Some(expired) }, Start::timer(home, due));
        if limit.is_zero() || source.is_done() {
            stage.0.wake();
        } else {
            home.clock().arm(due, None, stage.0.clone());
            source.wake_when_done(stage.0.into_waker());
        }
        ticket.into()
    }
}

/// It never reveals its source: a worker that ran that itself could not stop at the deadline.
struct Deadline<T, F> {
    source: Handle<T>,
    expired: Option<F>,
}

impl<T: Send, F: FnOnce() -> Outcome<T> + Send> Body for Deadline<T, F> {
    type Output = T;
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<T>> {
        let is_due =
            || task.home().zip(task.due()).is_some_and(|(home, due)| home.clock().now() >= due.load(Relaxed));
        if !self.source.is_done()
            && is_due()
            && self.source.cancel()
            && let Some(expired) = self.expired.take()
        {
            return Poll::Ready(expired());
        }
        self.source.take().map_or(Poll::Pending, Poll::Ready)
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.source.cancel_upstream();
    }
}

/// Yields the outcomes that `kept` has when a batch ends or times out.
pub(crate) fn keep_until<T: Send + 'static>(batch: Handle<()>, kept: Kept<T>) -> Handle<Vec<Outcome<T>>> {
    batch.attach(|batch| Harvest { batch, kept })
}

struct Harvest<T> {
    batch: Handle<()>,
    kept: Kept<T>,
}

impl<T: Send> Body for Harvest<T> {
    type Output = Vec<Outcome<T>>;
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<Self::Output>> {
        self.batch.poll_for(task).map(|ended| match (ended, self.kept.take()) {
            (Ok(()) | Err(TaskError::TimedOut), outcomes) => Ok(outcomes),
            (Err(error), _) => Err(error),
        })
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        asker.tell(self.batch.task());
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.batch.cancel_upstream();
        self.kept.take();
    }

    fn failures(outcomes: &Self::Output, report: &dyn Fn(&TaskError)) {
        Kept::failures(outcomes, report);
    }
}
