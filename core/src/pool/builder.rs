//! The builder of a pool, and its presets.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use core::fmt;
use core::sync::atomic::{AtomicUsize, Ordering};
use core::time::Duration;

use super::settings::{Settings, Sizing};
use super::{Growth, Queue, ThreadPool, WhenFull};
use crate::error::{BuildError, RejectReason, Rejected, TaskError};
use crate::platform::{self, NewThread, StartError};
use crate::task::Job;

/// The most threads of a cached pool. Beyond them, tasks queue.
pub const CACHED_MAX_THREADS: usize = 256;
const DEFAULT_KEEP_ALIVE: Duration = Duration::from_secs(60);
const ELASTIC_THREADS_PER_CPU: usize = 10;
const ELASTIC_TASKS_PER_THREAD: usize = 100_000;

/// The settings of a [`ThreadPool`]. Hooks may panic: that is reported, and the pool goes on.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = ThreadPool::builder()
///     .core_threads(2)
///     .max_threads(5)
///     .queue(Queue::Bounded(100))
///     .when_full(WhenFull::CallerRuns)
///     .name("notify")
///     .on_error(|error| eprintln!("a notification failed: {error}"))
///     .build()?;
/// assert_eq!(pool.submit(current::thread_name)?.get()?.as_deref(), Some("notify-1"));
/// # Ok::<(), TaskError>(())
/// ```
#[must_use = "call `build` to get the pool"]
#[derive(Default)]
pub struct ThreadPoolBuilder {
    core: Option<usize>,
    max: Option<usize>,
    keep_alive: Option<Duration>,
    core_timeout: bool,
    settings: Settings,
}

impl ThreadPoolBuilder {
    /// Starts a thread for any task that finds none idle, up to [`CACHED_MAX_THREADS`], and then queues.
    /// Threads retire after a minute without work.
    pub fn cached() -> Self {
        Self::default().core_threads(0).max_threads(CACHED_MAX_THREADS).growth(Growth::BeforeQueueing)
    }

    /// One thread that runs tasks strictly in order. It cannot be resized, and a task that waits for a later one
    /// gets [`TaskError::Deadlock`].
    pub fn single() -> Self {
        let mut builder = Self::default().core_threads(1);
        builder.settings.serial = true;
        builder
    }

    /// One thread for each CPU, for work that does not block.
    #[doc(alias("newParallel", "newWorkStealingPool"))]
    pub fn parallel() -> Self {
        Self::default().name("parallel")
    }

    /// For work that blocks: up to ten threads for each CPU, started on demand and retired after a minute without
    /// work, and room for 100,000 waiting tasks for each of them.
    #[doc(alias = "newBoundedElastic")]
    pub fn bounded_elastic() -> Self {
        let threads = ELASTIC_THREADS_PER_CPU * platform::parallelism();
        let queue = Queue::Bounded(threads.saturating_mul(ELASTIC_TASKS_PER_THREAD));
        Self::cached().name("bounded-elastic").max_threads(threads).queue(queue)
    }

    /// The threads that stay when idle. It defaults to `max_threads`, or with neither to the number of CPUs.
    #[doc(alias = "corePoolSize")]
    pub fn core_threads(mut self, threads: usize) -> Self {
        self.core = Some(threads);
        self
    }

    /// The most threads at once. It defaults to `core_threads`.
    #[doc(alias = "maximumPoolSize")]
    pub fn max_threads(mut self, threads: usize) -> Self {
        self.max = Some(threads);
        self
    }

    /// How long a thread beyond the core waits for work before it retires. The default is a minute.
    #[doc(alias = "keepAliveTime")]
    pub fn keep_alive(mut self, time: Duration) -> Self {
        self.keep_alive = Some(time);
        self
    }

    /// Lets core threads retire too, so that an idle pool has none.
    #[doc(alias = "allowCoreThreadTimeOut")]
    pub fn core_timeout(mut self, allow: bool) -> Self {
        self.core_timeout = allow;
        self
    }

    /// Where tasks wait. The default is unbounded.
    pub fn queue(mut self, queue: Queue) -> Self {
        self.settings.queue = queue;
        self
    }

    /// When threads beyond the core are started. The default is when the queue is full.
    pub fn growth(mut self, growth: Growth) -> Self {
        self.settings.growth = growth;
        self
    }

    /// What becomes of a task that finds no room. By default its submitter gets an error.
    pub fn when_full(mut self, policy: WhenFull) -> Self {
        (self.settings.when_full, self.settings.overflow) = (policy, None);
        self
    }

    /// Gives a task that finds no room to `handler`, on the submitter's thread. It may run the job, keep it, pass it
    /// to another executor or hand it back.
    #[doc(alias = "rejectedExecution")]
    pub fn when_full_with(
        mut self,
        handler: impl Fn(Job) -> Result<(), Rejected<Job>> + Send + Sync + 'static,
    ) -> Self {
        self.settings.when_full = WhenFull::Abort;
        self.settings.overflow = Some(Box::new(handler));
        self
    }

    /// Names the threads `{name}-1`, `{name}-2` and so on. The default is `pool-N-thread-M`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.settings.name = Some(name.into());
        self
    }

    /// Each thread's stack, in bytes.
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.settings.stack_size = Some(bytes);
        self
    }

    /// Starts each thread. The factory may wrap the start or refuse it; other workers then carry on.
    #[doc(alias = "ThreadFactory")]
    pub fn thread_factory(
        mut self,
        factory: impl Fn(NewThread) -> Result<(), StartError> + Send + Sync + 'static,
    ) -> Self {
        self.settings.factory = Some(Box::new(factory));
        self
    }

    /// Called on each new thread, with its name, before its first task.
    pub fn on_thread_start(mut self, hook: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.settings.on_thread_start = Some(Box::new(hook));
        self
    }

    /// Called on each thread, with its name, as it retires.
    pub fn on_thread_stop(mut self, hook: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.settings.on_thread_stop = Some(Box::new(hook));
        self
    }

    /// Called on the worker before each task, each poll of a future and each run of a series.
    #[doc(alias = "beforeExecute")]
    pub fn before_task(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.settings.task_hooks.before = Some(Box::new(hook));
        self
    }

    /// Called after each of those with its outcome, before its handle settles.
    #[doc(alias = "afterExecute")]
    pub fn after_task(mut self, hook: impl Fn(Result<(), &TaskError>) + Send + Sync + 'static) -> Self {
        self.settings.task_hooks.after = Some(Box::new(hook));
        self
    }

    /// Called on the submitter each time a submission is refused, discarded, run by its caller or given to the
    /// handler, or evicts another.
    pub fn on_reject(mut self, hook: impl Fn(RejectReason) + Send + Sync + 'static) -> Self {
        self.settings.on_reject = Some(Box::new(hook));
        self
    }

    /// Called once for each failure that no handle delivers. The default writes to standard error or the console.
    #[doc(alias("UncaughtExceptionHandler", "onHandleError"))]
    pub fn on_error(mut self, hook: impl Fn(&TaskError) + Send + Sync + 'static) -> Self {
        self.settings.on_error = Some(Box::new(hook));
        self
    }

    /// Called once when the pool has ended, before those who wait for that wake.
    pub fn on_terminated(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.settings.on_terminated = Some(Box::new(hook));
        self
    }

    /// Whether `shutdown` still runs delayed tasks that are not yet due. It does by default.
    #[doc(alias = "setExecuteExistingDelayedTasksAfterShutdownPolicy")]
    pub fn run_delayed_after_shutdown(mut self, run: bool) -> Self {
        self.settings.shutdown_ends_delayed = !run;
        self
    }

    /// Whether periodic tasks go on after `shutdown`. They do not by default.
    #[doc(alias = "setContinueExistingPeriodicTasksAfterShutdownPolicy")]
    pub fn run_periodic_after_shutdown(mut self, run: bool) -> Self {
        self.settings.shutdown_keeps_periodic = run;
        self
    }

    /// Makes the pool. It starts no thread until it has work.
    pub fn build(mut self) -> Result<ThreadPool, BuildError> {
        static POOLS: AtomicUsize = AtomicUsize::new(0);
        let core = self.core.or(self.max).unwrap_or_else(platform::parallelism);
        let sizing = Sizing {
            core,
            max: self.max.unwrap_or(core.max(1)),
            keep_alive: self.keep_alive.unwrap_or(DEFAULT_KEEP_ALIVE),
            core_timeout: self.core_timeout,
        };
        self.settings.check(sizing)?;
        self.settings
            .name
            .get_or_insert_with(|| format!("pool-{}-thread", POOLS.fetch_add(1, Ordering::Relaxed) + 1));
        Ok(ThreadPool::new(self.settings, sizing))
    }
}

impl fmt::Debug for ThreadPoolBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ThreadPoolBuilder");
        fields.field("core_threads", &self.core).field("max_threads", &self.max);
        fields.field("queue", &self.settings.queue).finish_non_exhaustive()
    }
}
