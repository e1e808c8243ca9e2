//! An executor whose tasks are logged.
//!
//! Its methods shadow the library's of the same name, so that a scenario reads as plain workcrew code.

use std::any::Any;
use std::fmt::Display;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use workcrew::prelude::*;

use super::body;
use super::stage::Stage;
use crate::event::{Event, Load, Offer, Outcome, Shape};
use crate::log::{Log, micros};
use crate::{TaskId, TaskState};

/// A task's value.
pub(crate) trait Value: Display + Send + 'static {}
impl<T: Display + Send + 'static> Value for T {}

/// A task's body.
pub(crate) trait Body<T>: FnOnce() -> Result<T, TaskError> + Send + 'static {}
impl<T, F: FnOnce() -> Result<T, TaskError> + Send + 'static> Body<T> for F {}

type Submitted<T> = Result<Handle<T>, Rejected<()>>;

#[derive(Clone)]
pub(crate) struct Watched<E> {
    executor: E,
    pub(super) track: Arc<Track>,
}

pub(super) struct Track {
    pub stage: Stage,
    pub number: usize,
    pub name: String,
    capacity: Option<u32>,
    /// Its policy is `Block`, and no batch has made the number of waiting tasks differ from the places taken.
    blocks: AtomicBool,
    /// `shutdown_now` has been called, so a task that is dropped unrun was not discarded.
    stopping: AtomicBool,
}

impl<E> Deref for Watched<E> {
    type Target = E;
    fn deref(&self) -> &E {
        &self.executor
    }
}

impl Watched<ThreadPool> {
    pub fn shutdown_now(&self) -> Vec<Job> {
        self.track.stopping.store(true, SeqCst);
        self.executor.shutdown_now()
    }

    pub fn serial(&self) -> Watched<Serial> {
        let name = format!("a serial lane of {}", self.track.name);
        Watched::new(self.executor.serial(), self.track.stage.clone(), &name, None, false)
    }
}

impl<E: Scheduler + 'static> Watched<E> {
    pub(super) fn new(executor: E, stage: Stage, name: &str, capacity: Option<u32>, blocks: bool) -> Self {
        let number = stage.log.add_pool(name, capacity);
        let track = Track {
            stage,
            number,
            name: name.into(),
            capacity,
            blocks: blocks.into(),
            stopping: false.into(),
        };
        Self { executor, track: Arc::new(track) }
    }

    pub fn execute(&self, task: impl FnOnce() + Send + 'static) -> Result<(), Rejected<()>> {
        self.execute_fallible(move || {
            task();
            Ok("finished")
        })
    }

    /// As `execute`: the log hears the result, and the pool does not.
    pub fn execute_fallible<T: Value>(&self, task: impl Body<T>) -> Result<(), Rejected<()>> {
        /// With no handle, the only sign that a task will never run is that it is dropped.
        struct Unrun(Option<Arc<Track>>, TaskId);
        impl Drop for Unrun {
            fn drop(&mut self) {
                let Some(track) = &self.0 else { return };
                let discarded = TaskError::Rejected(RejectReason::QueueFull);
                let error = if track.stopping.load(SeqCst) { TaskError::Cancelled } else { discarded };
                track.stage.log.push(Event::Exited(self.1, Outcome::of_error(&error)));
            }
        }
        let (id, log) = self.offer(1, Shape::Executed);
        let mut unrun = Unrun(Some(self.track.clone()), id);
        let executed = self.executor.execute(move || {
            unrun.0.take();
            let _ = body::run(&log, unrun.1, task);
            drop(unrun);
        });
        self.handed(id, executed.map_err(|rejected| rejected.reason()))
    }

    pub fn submit<T: Value>(&self, task: impl FnOnce() -> T + Send + 'static) -> Submitted<T> {
        self.submit_fallible(move || Ok(task()))
    }

    pub fn submit_fallible<T: Value>(&self, task: impl Body<T>) -> Submitted<T> {
        self.submit_within(None, task)
    }

    pub fn submit_within<T: Value>(&self, limit: Option<Duration>, task: impl Body<T>) -> Submitted<T> {
        let (id, log) = self.offer(1, Shape::Single);
        let submitted = self.executor.submit_fallible(move || body::run(&log, id, task));
        self.follow(
            id,
            submitted.map(|handle| match limit {
                Some(limit) => handle.timeout(limit),
                None => handle,
            }),
        )
    }

    pub fn schedule_fallible<T: Value>(&self, delay: Duration, task: impl Body<T>) -> Submitted<T> {
        let (id, log) = self.offer(1, Shape::Delayed(micros(delay)));
        self.follow(id, self.executor.schedule_fallible(delay, move || body::run(&log, id, task)))
    }

    pub fn schedule_periodic(
        &self,
        periodic: Periodic,
        mut task: impl FnMut() -> Result<(), TaskError> + Send + 'static,
    ) -> Submitted<()> {
        self.schedule_showing(periodic, move || task().map(|()| "ran"))
    }

    /// As `schedule_periodic`, for runs that have a value to show.
    pub fn schedule_showing<T: Value>(
        &self,
        periodic: Periodic,
        mut task: impl FnMut() -> Result<T, TaskError> + Send + 'static,
    ) -> Submitted<()> {
        let (id, log) = self.offer(1, Shape::Series);
        let run = move || {
            let is_logged = log.push_extra(body::started(id));
            if is_logged { body::finish(&log, id, &mut task, body::outcome) } else { task() }.map(drop)
        };
        self.follow(id, self.executor.schedule_periodic(periodic, run))
    }

    pub(super) fn offer(&self, count: usize, shape: Shape) -> (TaskId, Arc<Log>) {
        let (Stage { log, label, .. }, track) = (&self.track.stage, &self.track);
        let is_timer = matches!(shape, Shape::Delayed(_) | Shape::Series);
        let pool = (&self.executor as &dyn Any).downcast_ref::<ThreadPool>().filter(|_| !is_timer);
        let load = pool.map(|pool| {
            let Stats { active, idle, starting, queued, threads, max_threads, .. } = pool.stats();
            let is_full = threads >= max_threads
                && track.capacity.is_some_and(|capacity| queued >= capacity as usize + starting + idle);
            let counts = [active, idle, starting, queued].map(|count| count as u32);
            Load::from((counts, is_full && track.blocks.load(SeqCst)))
        });
        if count > 1 {
            track.blocks.store(false, SeqCst);
        }
        let label = label.lock().clone();
        (log.offer(Offer { pool: track.number, count: count as u32, shape, label, load }), log.clone())
    }

    fn follow<T: Send + 'static, F>(
        &self,
        id: TaskId,
        submitted: Result<Handle<T>, Rejected<F>>,
    ) -> Submitted<T> {
        // A value needs no event: the body has logged it.
        let failed =
            move |log: &Log, error: &TaskError| log.push(Event::Settled(id, Outcome::of_error(error)));
        let followed = submitted.map(|handle| self.on_settled(id..id + 1, handle, |_, _| (), failed));
        self.handed(id, followed.map_err(|rejected| rejected.reason()))
    }

    pub(super) fn handed<T>(&self, id: TaskId, result: Result<T, RejectReason>) -> Result<T, Rejected<()>> {
        let log = &self.track.stage.log;
        if let Err(reason) = &result {
            log.push(Event::Settled(id, Outcome::new(TaskState::Rejected, TaskError::Rejected(*reason))));
        }
        log.push(Event::Handed(id));
        result.map_err(|reason| Rejected::new(reason, ()))
    }

    /// Calls one of the two closures when the handle settles, and lets the session cancel it until then.
    pub(super) fn on_settled<T: Send + 'static>(
        &self,
        tasks: std::ops::Range<TaskId>,
        handle: Handle<T>,
        succeeded: impl FnOnce(&Log, &T) + Send + 'static,
        failed: impl FnOnce(&Log, &TaskError) + Send + 'static,
    ) -> Handle<T> {
        /// Cancelling the returned handle drops its stage unrun.
        struct Pending<F: FnOnce(&Log, &TaskError)>(Stage, TaskId, Option<F>);
        impl<F: FnOnce(&Log, &TaskError)> Drop for Pending<F> {
            fn drop(&mut self) {
                self.0.cancellers.forget(self.1);
                if let Some(failed) = self.2.take() {
                    failed(&self.0.log, &TaskError::Cancelled);
                }
            }
        }
        let stage = self.track.stage.clone();
        stage.cancellers.register(tasks.clone(), handle.canceller());
        let mut pending = Pending(stage, tasks.start, Some(failed));
        handle.when_complete(move |result: &Result<T, TaskError>| {
            match (result, pending.2.take()) {
                (Ok(value), _) => succeeded(&pending.0.log, value),
                (Err(error), Some(failed)) => failed(&pending.0.log, error),
                (Err(_), None) => {}
            }
            drop(pending);
        })
    }
}
