//! The host for futures, timers and lanes on an executor that is not one of this crate's.

use alloc::boxed::Box;
use core::task::Poll;

use once_cell::race::OnceBox;

use super::{Agenda, Executor};
use crate::error::RejectReason;
use crate::scheduler::Immediate;
use crate::sync::{Arc, Weak};
use crate::task::{
    Body, Clock, Home, Host, Job, Kind, Lease, Outcome, Refused, Roster, Start, TaskRef, Work, context,
    create,
};
use crate::time::SystemClock;

pub(super) struct Foreign<E> {
    executor: Weak<E>,
    roster: Roster,
    has_timers: bool,
}

impl<E: Executor + 'static> Foreign<E> {
    pub(super) fn home(executor: &Arc<E>, has_timers: bool) -> Home {
        Home::new(Arc::new(Self {
            executor: Arc::downgrade(executor),
            roster: Roster::default(),
            has_timers,
        }))
    }
}

/// A way to reach `executor` later. For one of this crate's, it does not keep it open.
pub(crate) fn agenda_of<E: Executor + Clone + 'static>(executor: &E) -> Agenda {
    let builtin = executor.builtin().map(|builtin| Agenda::of(builtin.home.clone()));
    builtin.unwrap_or_else(|| Agenda::foreign(executor.clone(), true))
}

/// The home of deadlines on handles that have no executor.
pub(crate) fn system_home() -> &'static Home {
    static AGENDA: OnceBox<Agenda> = OnceBox::new();
    AGENDA.get_or_init(|| Box::new(Agenda::foreign(Immediate, true))).home()
}

impl<E: Executor + 'static> Host for Foreign<E> {
    fn admit(&self, _: &Home, work: Work<'_>) -> Result<(), Refused> {
        let executor = self.executor.upgrade().ok_or(RejectReason::Shutdown)?;
        work.hand_over(|job| executor.execute_job(job))
    }

    fn resume(&self, task: TaskRef) {
        let Some(executor) = self.executor.upgrade() else {
            task.cancel();
            return;
        };
        // The executor may run the job inline or block. As a stage, the call neither nests without limit nor holds
        // up the timer driver.
        let handover = Handover { executor, job: Some(Job::of(task)) };
        context::enter(None, || create(handover, Start::at(None))).0.0.wake();
    }

    fn roster(&self) -> &Roster {
        &self.roster
    }

    fn clock(&self) -> &dyn Clock {
        &SystemClock
    }

    fn lease(&self) -> Option<Lease> {
        Some(self.executor.upgrade()?)
    }

    fn has_timers(&self) -> bool {
        self.has_timers
    }
}

struct Handover<E> {
    executor: Arc<E>,
    job: Option<Job>,
}

impl<E: Executor> Body for Handover<E> {
    type Output = ();
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<()>> {
        if let Some(Err(rejected)) = self.job.take().map(|job| self.executor.execute_job(job)) {
            let reason = rejected.reason();
            rejected.into_task().into_task().abort(reason.into(), false);
        }
        Poll::Ready(Ok(()))
    }
}
