//! Puts executors on the stage.

use std::sync::Arc;
use std::time::Duration;

use workcrew::prelude::*;

use super::stage::Stage;
use super::watched::Watched;
use crate::event::Event;
use crate::log::Lock;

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

        self.stage.add(&pool);
        Ok(pool)
    }
}
