//! Timers for any executor.

use core::fmt;
use core::task::Poll;
use core::time::Duration;

use super::{Executor, Foreign};
use crate::error::{RejectReason, Rejected, TaskError};
use crate::sync::Arc;
use crate::task::roster::{Entry, enlist};
use crate::task::{Body, Handle, Home, Kind, Lease, Outcome, Start, TaskRef, after, create};

/// The clock and the timers of a [`Scheduler`](crate::Scheduler).
///
/// To make a scheduler of your own executor, keep an `Agenda::new(executor)` and return it from `agenda`. A wrapper
/// returns that of the scheduler inside it.
#[derive(Clone)]
pub struct Agenda {
    home: Home,
    _keeps_open: Option<Lease>,
}

impl Agenda {
    /// Timers whose tasks go to `executor` when they are due. It follows the real clock, or the clock of
    /// `executor` if that is one of this crate's.
    pub fn new(executor: impl Executor + 'static) -> Self {
        match executor.builtin().map(|builtin| builtin.home.clone()) {
            Some(home) => Self { home, _keeps_open: Some(Arc::new(executor)) },
            None => Self::foreign(executor, true),
        }
    }

    pub(crate) fn foreign(executor: impl Executor + 'static, has_timers: bool) -> Self {
        let executor = Arc::new(executor);
        Self { home: Foreign::home(&executor, has_timers), _keeps_open: Some(executor) }
    }

    pub(crate) fn of(home: Home) -> Self {
        Self { home, _keeps_open: None }
    }

    #[inline]
    pub(crate) fn home(&self) -> &Home {
        &self.home
    }

    /// Runs `body` on the host after `delay`.
    #[inline]
    pub(super) fn schedule<B: Body + 'static>(
        &self,
        delay: Duration,
        rank: Option<u64>,
        body: B,
    ) -> Result<Handle<B::Output>, Rejected<B>> {
        if !self.home.has_timers() {
            return Err(Rejected::new(RejectReason::NoTimers, body));
        }
        let due = after(self.home.clock().now(), delay);
        let (task, ticket) = create(body, Start::timer(&self.home, due).enlisted());
        if let Err(reason) = enlist(&self.home, &task.0, Entry::New) {
            let refused = task.or_reclaim(ticket, Err(reason.into()));
            self.home.timer_offered(Some(reason));
            return refused;
        }
        self.home.timer_offered(None);
        self.home.clock().arm(due, rank, task.0);
        Ok(ticket.into())
    }

    pub(super) fn sleep(&self, delay: Duration) -> Handle<()> {
        if !self.home.has_timers() {
            return Handle::settled(Err(TaskError::Rejected(RejectReason::NoTimers)));
        }
        let due = after(self.home.clock().now(), delay);
        let (task, ticket) = create(Sleep, Start::timer(&self.home, due));
        self.home.clock().arm(due, None, task.0);
        ticket.into()
    }
}

impl fmt::Debug for Agenda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agenda").finish_non_exhaustive()
    }
}

struct Sleep;

impl Body for Sleep {
    type Output = ();
    const KIND: Kind = Kind::Alarm;

    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<()>> {
        Poll::Ready(Ok(()))
    }
}
