//! What a session shares with its caller: the log, the pools, and the means to cancel tasks.

use std::sync::Arc;
use std::time::Duration;

use workcrew::prelude::*;

use super::body;
use super::cancel::Cancellers;
use super::watched::Watched;
use crate::event::{Event, Offer, Outcome, Shape};
use crate::log::{Lock, Log};
use crate::{TaskId, TaskState};

#[derive(Clone)]
pub(crate) struct Stage {
    pub(super) log: Arc<Log>,
    pub(super) cancellers: Arc<Cancellers>,
    /// What the next tasks are called.
    pub(super) label: Arc<Lock<Option<Arc<str>>>>,
    /// `None` once the session is over.
    pools: Arc<Lock<Option<Vec<Watched<ThreadPool>>>>>,
}

impl Stage {
    pub(super) fn new() -> Self {
        let pools = Arc::new(Lock::new(Some(Vec::new())));
        Self { log: Arc::new(Log::new()), cancellers: Arc::default(), label: Arc::default(), pools }
    }

    /// The stage without its pools, for a pool on the stage to hold without keeping itself alive.
    pub(super) fn recorder(&self) -> Self {
        Self { pools: Arc::default(), ..self.clone() }
    }

    pub(super) fn pools(&self) -> Vec<Watched<ThreadPool>> {
        self.pools.lock().clone().unwrap_or_default()
    }

    /// Stops every pool, and any that the caller goes on to build.
    pub(super) fn close(&self) {
        self.log.close();
        let pools = self.pools.lock().take();
        pools.iter().flatten().for_each(|pool| drop(pool.shutdown_now()));
        self.cancellers.close();
    }

    /// Records one part of a scenario's goal.
    pub fn check(&self, claim: &str, holds: bool) {
        self.log.push(Event::Checked { claim: claim.into(), holds });
    }

    /// Names the tasks that follow.
    pub fn label(&self, label: &str) {
        *self.label.lock() = Some(label.into());
    }

    /// Shows a piece of a fork/join on the newest pool as a task, until the guard is dropped.
    pub fn piece(&self, label: String) -> impl Drop {
        struct Piece(Arc<Log>, TaskId);
        impl Drop for Piece {
            fn drop(&mut self) {
                self.0.push(Event::Exited(self.1, Outcome::new(TaskState::Done, "joined")));
            }
        }
        let pool = self.pools().last().map_or(0, |pool| pool.track.number);
        let task = self.log.offer(Offer {
            pool,
            count: 1,
            shape: Shape::Forked,
            label: Some(label.into()),
            load: None,
        });
        self.log.push(body::started(task));
        Piece(self.log.clone(), task)
    }
}

/// Puts an executor on the stage.
pub(crate) trait Watch {
    type Watched;
    fn watched(self, stage: &Stage) -> Self::Watched;
}

impl Watch for VirtualScheduler {
    type Watched = Watched<Self>;
    fn watched(self, stage: &Stage) -> Watched<Self> {
        Watched::new(self, stage.recorder(), "a virtual clock", None, false)
    }
}

impl Watch for ThreadPoolBuilder {
    type Watched = WatchedBuilder;
    fn watched(self, stage: &Stage) -> WatchedBuilder {
        let log = stage.log.clone();
        WatchedBuilder {
            builder: self.on_error(move |error: &TaskError| log.note(format!("on_error: {error}"))),
            stage: stage.clone(),
            name: String::new(),
            capacity: None,
            blocks: false,
        }
    }
}

/// A builder that notes the settings which the model shows.
pub(crate) struct WatchedBuilder {
    builder: ThreadPoolBuilder,
    stage: Stage,
    name: String,
    capacity: Option<u32>,
    blocks: bool,
}

impl WatchedBuilder {
    pub fn name(self, name: &str) -> Self {
        Self { builder: self.builder.name(name), name: name.into(), ..self }
    }

    pub fn core_threads(self, threads: usize) -> Self {
        Self { builder: self.builder.core_threads(threads), ..self }
    }

    pub fn max_threads(self, threads: usize) -> Self {
        Self { builder: self.builder.max_threads(threads), ..self }
    }

    pub fn keep_alive(self, time: Duration) -> Self {
        Self { builder: self.builder.keep_alive(time), ..self }
    }

    pub fn queue(self, queue: Queue) -> Self {
        let capacity = match queue {
            Queue::Bounded(capacity) => Some(capacity as u32),
            Queue::Handoff => Some(0),
            _ => None,
        };
        Self { builder: self.builder.queue(queue), capacity, ..self }
    }

    pub fn when_full(self, policy: WhenFull) -> Self {
        Self { builder: self.builder.when_full(policy), blocks: policy == WhenFull::Block, ..self }
    }

    pub fn on_error(self, hook: impl Fn(&TaskError) + Send + Sync + 'static) -> Self {
        let log = self.stage.log.clone();
        let noting = move |error: &TaskError| {
            log.note(format!("on_error: {error}"));
            hook(error);
        };
        Self { builder: self.builder.on_error(noting), ..self }
    }

    pub fn build(self) -> Result<Watched<ThreadPool>, BuildError> {
        // The pool's number is known only once it is built, which is before any thread starts.
        let number = Arc::new(Lock::new(0));
        let (log, stop_log, its_number) = (self.stage.log.clone(), self.stage.log.clone(), number.clone());
        let builder = self.builder.on_thread_start(move |name: &str| {
            let pool = *its_number.lock();
            log.push_extra(Event::ThreadStarted { pool, name: name.into() });
        });
        let builder = builder.on_thread_stop(move |name: &str| {
            stop_log.push_extra(Event::ThreadStopped { name: name.into() });
        });
        let pool =
            Watched::new(builder.build()?, self.stage.recorder(), &self.name, self.capacity, self.blocks);
        *number.lock() = pool.track.number;

        let is_open = self.stage.pools.lock().as_mut().map(|pools| pools.push(pool.clone())).is_some();
        if !is_open {
            pool.shutdown();
        }
        Ok(pool)
    }
}
