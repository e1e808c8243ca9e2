//! A pool's settings, and the builder that they stand for.

use workcrew::prelude::*;

use super::millis;
use super::text::{choice, named};
use crate::limits;

named! {
    /// Where tasks wait for a thread.
    QueueKind {
        /// Any number may wait.
        Unbounded = "unbounded",
        /// `queue_capacity` may wait.
        Bounded = "bounded",
        /// None may wait.
        Handoff = "handoff",
    }
}

choice!(Growth { WhenQueueFull = "when_queue_full", BeforeQueueing = "before_queueing" });
choice!(WhenFull {
    Abort = "abort",
    CallerRuns = "caller_runs",
    Discard = "discard",
    DiscardOldest = "discard_oldest",
    Block = "block",
});

named! {
    /// A starting point for a pool's settings.
    Preset {
        /// Four threads and an unbounded queue.
        Fixed = "fixed",
        /// A thread for each task, up to the limit; idle ones leave.
        Cached = "cached",
        /// One thread.
        Single = "single",
        /// A thread for each processor.
        Parallel = "parallel",
        /// Ten threads for each processor and a large bounded queue; idle ones leave.
        BoundedElastic = "bounded_elastic",
    }
}

impl Preset {
    /// The name for people.
    pub fn label(self) -> &'static str {
        ["Fixed", "Cached", "Single", "Parallel", "Bounded elastic"][self as usize]
    }

    /// The settings, held within the limit on threads.
    pub fn pool(self) -> PoolSetup {
        let processors = workcrew::platform::parallelism().min(limits::THREADS as usize) as u32;
        let fixed = |threads| PoolSetup { core_threads: threads, max_threads: threads, ..Default::default() };
        let elastic = |max: u32| PoolSetup {
            core_threads: 0,
            max_threads: max.min(limits::THREADS),
            growth: Growth::BeforeQueueing,
            ..Default::default()
        };
        match self {
            Self::Fixed => PoolSetup::default(),
            Self::Cached => elastic(limits::THREADS),
            Self::Single => fixed(1),
            Self::Parallel => fixed(processors),
            Self::BoundedElastic => PoolSetup {
                queue: QueueKind::Bounded,
                queue_capacity: limits::TASKS,
                ..elastic(10 * processors)
            },
        }
    }
}

/// The `pool.*` fields. [`FIELDS`](crate::FIELDS) describes each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct PoolSetup {
    pub name: String,
    pub core_threads: u32,
    pub max_threads: u32,
    pub keep_alive_ms: u32,
    pub core_timeout: bool,
    pub queue: QueueKind,
    pub queue_capacity: u32,
    pub growth: Growth,
    pub when_full: WhenFull,
    pub stack_kib: Option<u32>,
    pub prestart: bool,
    pub run_delayed_after_shutdown: bool,
    pub run_periodic_after_shutdown: bool,
}

impl Default for PoolSetup {
    fn default() -> Self {
        Self {
            name: "worker".into(),
            core_threads: 4,
            max_threads: 4,
            keep_alive_ms: 2000,
            core_timeout: false,
            queue: QueueKind::Unbounded,
            queue_capacity: 8,
            growth: Growth::WhenQueueFull,
            when_full: WhenFull::Abort,
            stack_kib: None,
            prestart: false,
            run_delayed_after_shutdown: true,
            run_periodic_after_shutdown: false,
        }
    }
}

impl PoolSetup {
    pub(crate) fn library_queue(&self) -> Queue {
        match self.queue {
            QueueKind::Unbounded => Queue::Unbounded,
            QueueKind::Bounded => Queue::Bounded(self.queue_capacity as usize),
            QueueKind::Handoff => Queue::Handoff,
        }
    }

    pub(crate) fn builder(&self) -> ThreadPoolBuilder {
        let builder = ThreadPool::builder()
            .name(self.name.as_str())
            .core_threads(self.core_threads as usize)
            .max_threads(self.max_threads as usize)
            .keep_alive(millis(self.keep_alive_ms))
            .core_timeout(self.core_timeout)
            .queue(self.library_queue())
            .growth(self.growth)
            .when_full(self.when_full)
            .run_delayed_after_shutdown(self.run_delayed_after_shutdown)
            .run_periodic_after_shutdown(self.run_periodic_after_shutdown);
        match self.stack_kib {
            Some(kib) => builder.stack_size(kib as usize * 1024),
            None => builder,
        }
    }
}
