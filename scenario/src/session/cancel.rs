//! Cancelling tasks by number.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use workcrew::prelude::*;

use super::body;
use super::watched::{Body, Value};
use crate::TaskId;
use crate::log::Lock;

/// The cancellers of a session's unsettled handles.
#[derive(Default)]
pub(super) struct Cancellers(Lock<State>);

#[derive(Default)]
struct State {
    /// By a handle's first task: the task after its last, and its canceller.
    known: BTreeMap<TaskId, (TaskId, Canceller)>,
    /// A task can be running before the call that submitted it has returned its handle. Requests wait here.
    wanted: BTreeSet<TaskId>,
    is_closed: bool,
}

impl Cancellers {
    pub fn register(&self, tasks: Range<TaskId>, canceller: Canceller) {
        let mut state = self.0.lock();
        let request = state.wanted.range(tasks.clone()).next().copied();
        if request.is_some_and(|task| state.wanted.remove(&task)) || state.is_closed {
            drop(state);
            canceller.cancel();
        } else {
            state.known.insert(tasks.start, (tasks.end, canceller));
        }
    }

    pub fn forget(&self, first: TaskId) {
        let _dropped_after_unlocking = self.0.lock().known.remove(&first);
    }

    /// Cancels the handle that covers this task, now or as soon as there is one.
    pub fn cancel(&self, task: TaskId) {
        let mut state = self.0.lock();
        match state.known.range(..=task).next_back().filter(|(_, (end, _))| task < *end) {
            Some((_, (_, canceller))) => {
                let canceller = canceller.clone();
                drop(state);
                canceller.cancel();
            }
            None => _ = state.wanted.insert(task),
        }
    }

    /// Cancels every handle, and any that come later.
    pub fn close(&self) {
        let state = std::mem::replace(&mut *self.0.lock(), State { is_closed: true, ..State::default() });
        for (_, canceller) in state.known.values() {
            canceller.cancel();
        }
    }

    /// Does a task's work. Under CallerRuns its handle exists only afterwards, so there the work gets one of its
    /// own, or nobody could stop an endless script.
    pub fn cancellable<T: Value>(&self, work: impl Body<T>) -> Result<T, TaskError> {
        let Some(task) = body::run_by_caller() else { return work() };
        let keep = Keep::default();
        let handle = keep.submit_fallible(work)?;
        let canceller = handle.canceller();
        self.register(task..task + 1, canceller.clone());
        let _forward = current::on_cancel(move || _ = canceller.cancel());
        keep.0.into_inner().into_iter().for_each(Job::run);
        self.forget(task);
        handle.get()
    }
}

/// An executor that only keeps the job, for its owner to run.
#[derive(Default)]
struct Keep(Lock<Option<Job>>);

impl Executor for Keep {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        *self.0.lock() = Some(job);
        Ok(())
    }
}
