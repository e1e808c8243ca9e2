//! One task or one batch: the two things that a host admits and queues.

use super::{BatchRef, Home, Job, Refused, Runner, Seat, TaskRef};
use crate::error::{Rejected, TaskError};

/// What a host is asked to admit.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Task(&'a TaskRef),
    Batch(&'a BatchRef),
}

impl<'a> Work<'a> {
    /// How many tasks it stands for.
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Task(_) => 1,
            Self::Batch(batch) => batch.len(),
        }
    }

    pub(crate) fn task(self) -> &'a TaskRef {
        match self {
            Self::Task(task) => task,
            Self::Batch(batch) => batch.task(),
        }
    }

    /// Records that `home` gives it a place. Fails if it has been cancelled.
    pub(crate) fn take_place(self, home: &Home) -> bool {
        self.task().adopt(home);
        match self {
            Self::Task(task) => task.take_seat(Seat::Place),
            Self::Batch(batch) => batch.take_place(),
        }
    }

    /// Undoes `take_place` without telling the host, unless the work has started or ended.
    pub(crate) fn give_place_back(self) -> bool {
        match self {
            Self::Task(task) => task.give_place_back(),
            Self::Batch(batch) => batch.give_place_back(),
        }
    }

    /// Runs it on this thread.
    pub(crate) fn run_here(self, runner: &Runner<'_>) {
        match self {
            Self::Task(task) => task.clone().run_loose(runner),
            Self::Batch(batch) => batch.work(runner),
        }
    }

    /// Gives it to a foreign executor, one job at a time. A refusal midway fails a whole batch.
    pub(crate) fn hand_over(self, execute: impl Fn(Job) -> Result<(), Rejected<Job>>) -> Result<(), Refused> {
        match self {
            Self::Task(task) => Ok(execute(Job::of(task.clone()))?),
            Self::Batch(batch) => {
                let mut jobs = batch.split().into_iter();
                jobs.try_for_each(execute).map_err(|rejected| {
                    batch.task().abort(rejected.reason().into(), false);
                    rejected.into()
                })
            }
        }
    }

    pub(crate) fn to_owned(self) -> Lead {
        match self {
            Self::Task(task) => Lead::Task(task.clone()),
            Self::Batch(batch) => Lead::Batch(batch.clone()),
        }
    }
}

/// The same, owned: an entry of a queue, or something that a wait depends on.
#[derive(Clone)]
pub(crate) enum Lead {
    Task(TaskRef),
    Batch(BatchRef),
}

impl Lead {
    /// Ends work that has left its queue and will not run.
    pub(crate) fn evict(&self, error: TaskError, quietly: bool) {
        match self {
            Self::Task(task) => _ = task.abort(error, quietly),
            Self::Batch(batch) => batch.evict(error, quietly),
        }
    }

    pub(crate) fn as_work(&self) -> Work<'_> {
        match self {
            Self::Task(task) => Work::Task(task),
            Self::Batch(batch) => Work::Batch(batch),
        }
    }
}
