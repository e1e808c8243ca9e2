//! Starting threads, losing them, and changing how many there should be.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use super::crew::Counter;
use super::engine::{Errands, Pool, Tail};
use super::lifecycle::Life;
use super::settings::Sizing;
use super::worker::Worker;
use crate::error::{BuildError, TaskError};
use crate::platform::{Joiner, NewThread, StartError, contain, on_trap};
use crate::sync::{Arc, Lock, Relaxed};
use crate::task::{Host, Seat, for_each_surely};

/// Lets the thread that asks for a start learn of a failure that comes before the factory returns.
pub(super) enum Launch {
    InFactory,
    FailedInFactory(StartError),
    /// The factory trapped, so the thread no longer counts. Should it start after all, it ends at once.
    GivenUp,
    Over,
}

impl Pool {
    /// Counts `threads` new threads, which the errands then start.
    pub(super) fn grow(&self, tail: &mut Tail<'_>, threads: usize, errands: &mut Errands) {
        for _ in 0..threads {
            let (id, completed) = tail.crew.add();
            tail.threads_named += 1;
            errands.starts.push((id, completed, tail.threads_named));
        }
        if threads > 0 {
            self.size_changed(tail);
        }
    }

    pub(super) fn size_changed(&self, tail: &mut Tail<'_>) {
        tail.fast_limit = 0;
        tail.crew.largest = tail.crew.largest.max(tail.crew.threads());
        self.surplus.store(tail.crew.threads() > tail.sizing.max, Relaxed);
        self.short.store(tail.crew.threads() < tail.sizing.core, Relaxed);
    }

    pub(super) fn launch_all(&self, starts: Vec<(usize, Counter, u64)>, failed: impl Fn(usize, StartError)) {
        for_each_surely(starts, |start| self.launch(start).unwrap_or_else(|(id, cause)| failed(id, cause)));
    }

    /// Asks the factory for a thread that has been counted.
    fn launch(&self, (id, completed, number): (usize, Counter, u64)) -> Result<(), (usize, StartError)> {
        let name = format!("{}-{number}", self.settings.name.as_deref().unwrap_or_default());
        let launch = Arc::new(Lock::new(Launch::InFactory));
        let worker = Worker::new(self.arc(), id, name.clone(), completed, launch.clone());
        let thread = NewThread::new(name, self.settings.stack_size, Box::new(worker));
        let trapped = |message: &str| {
            let mut launch = launch.lock();
            if !matches!(*launch, Launch::Over) {
                *launch = Launch::GivenUp;
                drop(launch);
                self.start_failed(id, &StartError::new(TaskError::panicked(message)), true);
            }
        };
        let said = match &self.settings.factory {
            None => thread.start(),
            Some(factory) => on_trap(trapped, || contain(|| factory(thread))).unwrap_or_else(|panic| {
                let error = TaskError::from_panic(panic);
                self.report(&error);
                Err(StartError::new(error))
            }),
        };
        // What became of the thread decides; the factory's word only explains it.
        match core::mem::replace(&mut *launch.lock(), Launch::Over) {
            Launch::FailedInFactory(cause) => Err((id, said.err().unwrap_or(cause))),
            _ => Ok(()),
        }
    }

    pub(super) fn remove_failed(&self, tail: &mut Tail<'_>, id: usize) {
        tail.last_start_failed = true;
        self.remove_worker(tail, id);
    }

    pub(super) fn remove_worker(&self, tail: &mut Tail<'_>, id: usize) {
        tail.crew.remove(id);
        self.size_changed(tail);
        Self::break_stall(tail);
    }

    /// A thread did not start, and no submitter is there to hear of it.
    pub(super) fn start_failed(&self, id: usize, cause: &StartError, is_late: bool) {
        let mut tail = self.queue.tail();
        self.remove_failed(&mut tail, id);
        let others_carry_on = tail.crew.threads() > 0;
        self.fail_queue_if_unmanned(tail, cause);
        if is_late && others_carry_on {
            self.report(&TaskError::failed(cause.clone()));
        }
    }

    /// A worker's thread has trapped and must do no more. Another takes its place.
    pub(super) fn replace_worker(&self, id: usize) {
        let mut tail = self.queue.tail();
        self.remove_worker(&mut tail, id);
        let mut errands = Errands { worker: tail.crew.wake_one(), ..Errands::default() };
        let is_needed = tail.life == Life::Running || tail.life == Life::Shutdown && self.queue.entries() > 0;
        let starts = usize::from(is_needed && tail.crew.threads() < tail.sizing.max);
        self.grow(&mut tail, starts, &mut errands);
        self.run_errands_and_check_end(tail, errands);
    }

    /// A worker that has left the crew has run its last hook.
    pub(super) fn worker_left(&self, joiner: Joiner) {
        let mut tail = self.queue.tail();
        tail.leaving -= 1;
        let previous = tail.last_to_leave.replace(joiner);
        self.run_errands_and_check_end(tail, Errands::default());
        previous.inspect(|previous| previous.join(None));
    }

    /// Starts one core thread, and returns whether it did.
    pub(super) fn prestart(&self) -> bool {
        let mut tail = self.queue.tail();
        let mut errands = Errands::default();
        let starts = usize::from(tail.life == Life::Running && tail.crew.threads() < tail.sizing.core);
        self.grow(&mut tail, starts, &mut errands);
        drop(tail);
        let launched = errands.starts.pop().map(|start| self.launch(start));
        if let Some(Err((id, cause))) = &launched {
            self.start_failed(*id, cause, false);
        }
        launched.is_some_and(|launched| launched.is_ok())
    }

    pub(super) fn change_sizing(&self, change: impl FnOnce(&mut Sizing)) -> Result<(), BuildError> {
        let mut tail = self.queue.tail();
        let mut sizing = tail.sizing;
        change(&mut sizing);
        self.settings.check(sizing)?;
        let raised_by = sizing.core.saturating_sub(tail.sizing.core);
        tail.sizing = sizing;
        self.size_changed(&mut tail);
        let mut errands = Errands { wakers: tail.crew.parked().collect(), ..Errands::default() };
        let threads = tail.crew.threads();
        let unserved = Self::demand(&tail).saturating_sub(Self::spare(&tail));
        let allowed = match self.settings.grows_at_once() {
            true => sizing.max.saturating_sub(threads),
            false => sizing.core.saturating_sub(threads).min(raised_by),
        };
        if tail.life <= Life::Shutdown && tail.waiting(Seat::Place) + tail.waiting(Seat::Pass) > 0 {
            self.grow(&mut tail, allowed.min(unserved), &mut errands);
        }
        self.admit_from_lobby(&mut tail, &mut errands);
        self.run_errands(tail, errands);
        Ok(())
    }
}
