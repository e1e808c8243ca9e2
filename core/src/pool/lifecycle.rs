//! How a pool ends. Its life only advances, and one function decides when it is over.

use alloc::format;
use alloc::vec::Vec;
use core::time::Duration;

use super::engine::{Errands, Pool, Tail};
use crate::error::TaskError;
use crate::platform::{self, on_trap};
use crate::task::{Blocks, Closing, Frame, Home, Host, Job, Kind, Lead, Runner, Seat, Why, trampoline};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Life {
    Running,
    Shutdown,
    Stopping,
    /// It has no threads or tasks, and its last hook is running.
    Ending {
        was_stopped: bool,
    },
}

/// Where a pool is in its life. It only advances, and may skip a state.
#[doc(alias("isShutdown", "isTerminating", "isTerminated"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PoolState {
    /// It accepts tasks.
    Running,
    /// It refuses new tasks and finishes those it has.
    Shutdown,
    /// It has handed back the waiting tasks and asked the running ones to stop.
    Stopping,
    /// It has no threads and no tasks.
    Terminated,
}

impl Pool {
    pub(super) fn state(&self) -> PoolState {
        match self.queue.tail().life {
            _ if self.ended.0.is_done() => PoolState::Terminated,
            Life::Running => PoolState::Running,
            Life::Shutdown | Life::Ending { was_stopped: false } => PoolState::Shutdown,
            Life::Stopping | Life::Ending { was_stopped: true } => PoolState::Stopping,
        }
    }

    fn advance(tail: &mut Tail<'_>, life: Life) -> Errands {
        tail.life = tail.life.max(life);
        tail.fast_limit = 0;
        // The block refers to the pool.
        tail.blocks = Blocks::default();
        let mut wakers: Vec<_> = tail.crew.parked().collect();
        wakers.extend(tail.lobby.take_wakers());
        Errands { wakers, ..Errands::default() }
    }

    pub(super) fn shutdown(&self) {
        let (end_delayed, keep_periodic) =
            (self.settings.shutdown_ends_delayed, self.settings.shutdown_keeps_periodic);
        self.close_with(Closing::Orderly { end_delayed, end_periodic: !keep_periodic });
    }

    pub(super) fn close_with(&self, closing: Closing) {
        trampoline::postponing(|| {
            // The roster closes first, so that no timer joins a pool that has ended.
            self.roster.close(closing, platform::now(), || {
                let mut tail = self.queue.tail();
                let errands = Self::advance(&mut tail, Life::Shutdown);
                self.run_errands(tail, errands);
            });
            self.roster_emptied();
        });
    }

    pub(super) fn shutdown_now(&self, home: &Home) -> Vec<Job> {
        let mut jobs = Vec::new();
        trampoline::postponing(|| jobs = self.stop(home));
        jobs
    }

    fn stop(&self, home: &Home) -> Vec<Job> {
        let mut tail = self.queue.tail();
        let errands = Self::advance(&mut tail, Life::Stopping);
        let queued = tail.drain(home);
        self.run_errands(tail, errands);
        let mut jobs = Vec::with_capacity(queued.len());
        for work in queued {
            let task = work.as_work().task();
            let state = task.state();
            match &work {
                _ if state.is_unreturnable() || task.kind() == Kind::Future && state.has_started() => {
                    _ = task.cancel()
                }
                Lead::Batch(batch) => jobs.extend(batch.split()),
                Lead::Task(task) => jobs.extend(task.unhost().map(|before| {
                    task.pay(before, Why::Returned);
                    Job::of(task.clone())
                })),
            }
        }
        jobs.extend(self.roster.stop());
        self.roster_emptied();
        jobs
    }

    /// Does the errands, and ends the pool if nothing is left of it.
    pub(super) fn run_errands_and_check_end(&self, mut tail: Tail<'_>, errands: Errands) {
        let is_over = matches!(tail.life, Life::Shutdown | Life::Stopping)
            && tail.crew.threads() + tail.leaving == 0
            && tail.waiting(Seat::Place) + tail.waiting(Seat::Pass) == 0
            && self.roster.len() == 0;
        if is_over {
            tail.life = Life::Ending { was_stopped: tail.life == Life::Stopping };
            // Tombstones refer to the pool.
            tail.sweep();
            tail.batches.clear();
        }
        self.run_errands(tail, errands);
        if is_over {
            let settle = || _ = self.ended.settle(Ok(()));
            on_trap(|_| settle(), || self.run_last_hooks());
            settle();
        }
    }

    /// Runs users' code that the pool's end comes after, so that it does not wait for that end.
    pub(super) fn before_the_end(&self, body: impl FnOnce()) {
        let home = Home::new(self.arc());
        Frame::enter(None, &Runner { home: Some(&home), is_leaving: true, ..Runner::default() }, body);
    }

    fn run_last_hooks(&self) {
        self.before_the_end(|| {
            if let cut @ 1.. = self.roster.cut() {
                let message =
                    format!("dropping the pool cancelled {cut} of its timers and suspended futures");
                self.report(&TaskError::failed(message));
            }
            self.settings.on_terminated.iter().for_each(|hook| self.shield(hook));
        });
    }

    /// Waits until the pool has ended and its threads are gone. With no limit, cancellation does not end the wait.
    pub(super) fn await_end(&self, limit: Option<Duration>) -> Result<(), TaskError> {
        trampoline::flush();
        if Frame::is_inside(self) && !self.ended.0.is_done() && limit != Some(Duration::ZERO) {
            return Err(TaskError::Deadlock);
        }
        let began = platform::now();
        limit.map_or_else(|| self.ended.0.wait_regardless(), |limit| self.ended.0.wait(Some(limit)))?;
        // A thread-local's destructor on a former worker would be waiting for its own thread.
        if !platform::with_local(|local| core::ptr::addr_eq(local.employer.get(), self)) {
            let last = self.queue.tail().last_to_leave.clone();
            let left = limit.map(|limit| limit.saturating_sub(Duration::from_nanos(platform::now() - began)));
            last.inspect(|last| last.join(left));
        }
        Ok(())
    }
}
