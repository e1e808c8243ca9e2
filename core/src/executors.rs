//! Ready-made pools. [`ThreadPoolBuilder`] has the same presets, for more settings.
#![doc(alias("Executors", "Schedulers"))]

use alloc::boxed::Box;
use core::time::Duration;

use once_cell::race::OnceBox;

use crate::executor::{Shortcut, builtin_scheduler};
pub use crate::pool::CACHED_MAX_THREADS;
use crate::{BuildError, Scheduler, Stats, ThreadPool, ThreadPoolBuilder};

/// How long the one thread of `scheduled(0)` stays without work.
const BRIEF_KEEP_ALIVE: Duration = Duration::from_millis(10);

/// Exactly `threads` threads and an unbounded queue.
#[doc(alias = "newFixedThreadPool")]
pub fn fixed(threads: usize) -> Result<ThreadPool, BuildError> {
    ThreadPool::builder().max_threads(threads).keep_alive(Duration::ZERO).build()
}

/// A thread for each task that finds none idle, up to [`CACHED_MAX_THREADS`]; after that, tasks queue.
#[doc(alias = "newCachedThreadPool")]
pub fn cached() -> Result<ThreadPool, BuildError> {
    ThreadPoolBuilder::cached().build()
}

/// One thread that runs tasks strictly in order.
#[doc(alias("newSingleThreadExecutor", "newSingleThreadScheduledExecutor", "newSingle"))]
pub fn single() -> Result<ThreadPool, BuildError> {
    ThreadPoolBuilder::single().build()
}

/// `threads` threads for timers. With zero, one thread comes and goes as it is needed.
#[doc(alias = "newScheduledThreadPool")]
pub fn scheduled(threads: usize) -> Result<ThreadPool, BuildError> {
    ThreadPool::builder().core_threads(threads).keep_alive(BRIEF_KEEP_ALIVE).build()
}

/// The process's pool for work that does not block: one thread for each CPU.
#[doc(alias = "commonPool")]
pub fn parallel() -> SharedScheduler {
    static POOL: OnceBox<ThreadPool> = OnceBox::new();
    SharedScheduler::of(&POOL, ThreadPoolBuilder::parallel)
}

/// The process's pool for work that blocks. See [`ThreadPoolBuilder::bounded_elastic`] for its limits.
#[doc(alias = "boundedElastic")]
pub fn bounded_elastic() -> SharedScheduler {
    static POOL: OnceBox<ThreadPool> = OnceBox::new();
    SharedScheduler::of(&POOL, ThreadPoolBuilder::bounded_elastic)
}

/// A pool that the whole process shares. It starts its threads as they are needed, and has no shutdown.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let folder = executors::bounded_elastic().submit_fallible(std::env::current_dir)?;
/// assert!(folder.get()?.is_absolute());
/// # Ok::<(), TaskError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SharedScheduler(&'static ThreadPool);

impl SharedScheduler {
    fn of(pool: &'static OnceBox<ThreadPool>, preset: fn() -> ThreadPoolBuilder) -> Self {
        Self(pool.get_or_init(|| Box::new(preset().build().expect("the preset is valid"))))
    }

    /// A snapshot of the pool's threads and counts.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }
}

builtin_scheduler!(
    SharedScheduler,
    |this| this.0.agenda(),
    this.0.builtin().map_or(Shortcut::None, |pool| pool.shortcut)
);
