//! What a pool can be told, and which combinations make sense.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use core::time::Duration;

use crate::error::{BuildError, RejectReason, Rejected, TaskError};
use crate::platform::{NewThread, StartError};
use crate::task::{Job, TaskHooks};

/// The most threads that a pool may keep as its core.
const MOST_CORE_THREADS: usize = 32_767;

/// Where tasks wait for a worker.
#[doc(alias("BlockingQueue", "workQueue"))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Queue {
    /// Any number of tasks may wait.
    #[doc(alias = "LinkedBlockingQueue")]
    #[default]
    Unbounded,
    /// Exactly this many may wait, besides one for each thread that is still starting.
    #[doc(alias = "ArrayBlockingQueue")]
    Bounded(usize),
    /// None may wait: a task needs an idle worker or a new one.
    #[doc(alias = "SynchronousQueue")]
    Handoff,
}

/// When a pool starts threads beyond its core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Growth {
    /// Only for a task that finds the queue full, as in Java.
    #[default]
    WhenQueueFull,
    /// For any task that finds no idle worker. Tasks queue only once the pool is at its maximum.
    BeforeQueueing,
}

/// What becomes of a task when the queue is full and the pool cannot grow.
///
/// After shutdown, submitting returns an error under every policy.
#[doc(alias = "RejectedExecutionHandler")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WhenFull {
    /// The submitter gets it back in an error.
    #[doc(alias = "AbortPolicy")]
    #[default]
    Abort,
    /// The submitter runs it, outside the hooks and the thread limit.
    #[doc(alias = "CallerRunsPolicy")]
    CallerRuns,
    /// It is dropped, and its handle settles as rejected.
    #[doc(alias = "DiscardPolicy")]
    Discard,
    /// The oldest waiting task is dropped in its favour. With none, it is dropped itself.
    #[doc(alias = "DiscardOldestPolicy")]
    DiscardOldest,
    /// The submitter waits for room. Submitters get it in the order they came.
    Block,
}

/// The settings that can change while the pool runs.
#[derive(Clone, Copy)]
pub(super) struct Sizing {
    pub(super) core: usize,
    pub(super) max: usize,
    pub(super) keep_alive: Duration,
    pub(super) core_timeout: bool,
}

type Hook<T> = Option<Box<T>>;
type Overflow = dyn Fn(Job) -> Result<(), Rejected<Job>> + Send + Sync;
type Factory = dyn Fn(NewThread) -> Result<(), StartError> + Send + Sync;
type OnThread = dyn Fn(&str) + Send + Sync;
pub(crate) type OnError = dyn Fn(&TaskError) + Send + Sync;

/// The settings that are fixed when the pool is built.
#[derive(Default)]
pub(super) struct Settings {
    pub(super) queue: Queue,
    pub(super) growth: Growth,
    pub(super) when_full: WhenFull,
    pub(super) overflow: Hook<Overflow>,
    /// Threads are called `{name}-1`, `{name}-2` and so on.
    pub(super) name: Option<String>,
    pub(super) stack_size: Option<usize>,
    pub(super) factory: Hook<Factory>,
    pub(super) task_hooks: TaskHooks,
    pub(super) on_thread_start: Hook<OnThread>,
    pub(super) on_thread_stop: Hook<OnThread>,
    pub(super) on_reject: Hook<dyn Fn(RejectReason) + Send + Sync>,
    pub(super) on_error: Hook<OnError>,
    pub(super) on_terminated: Hook<dyn Fn() + Send + Sync>,
    pub(super) shutdown_ends_delayed: bool,
    pub(super) shutdown_keeps_periodic: bool,
    /// One thread for good, and no task is run out of turn.
    pub(super) serial: bool,
}

impl Settings {
    /// Whether a task that finds no idle worker gets a new one.
    pub(super) fn grows_at_once(&self) -> bool {
        self.growth == Growth::BeforeQueueing || self.queue == Queue::Handoff
    }

    pub(super) fn check(&self, sizing: Sizing) -> Result<(), BuildError> {
        let Sizing { core, max, keep_alive, core_timeout } = sizing;
        let refuse = |setting, problem: &str| Err(BuildError::new(setting, problem));
        if max == 0 {
            return refuse("max_threads", "must be at least 1");
        }
        if core > max {
            return refuse(
                "core_threads",
                &format!("is {core}, but must not exceed max_threads, which is {max}"),
            );
        }
        if core > MOST_CORE_THREADS {
            return refuse("core_threads", &format!("is {core}, but must not exceed {MOST_CORE_THREADS}"));
        }
        if self.serial && (core, max) != (1, 1) {
            return refuse(
                "max_threads",
                "of a `single` pool is always 1; use `executors::fixed(1)` to resize",
            );
        }
        if self.queue == Queue::Unbounded && self.growth == Growth::WhenQueueFull && max > core.max(1) {
            let problem = format!(
                "is {max}, but an unbounded queue is never full, so the pool would stay at {} threads; use \
                 `Queue::Bounded`, `Queue::Handoff` or `Growth::BeforeQueueing`, or raise core_threads",
                core.max(1)
            );
            return refuse("max_threads", &problem);
        }
        if core_timeout && keep_alive.is_zero() {
            return refuse("keep_alive", "must be above zero when core_timeout is on");
        }
        if self.queue == Queue::Bounded(0) {
            return refuse("queue", "must hold at least 1 task; use `Queue::Handoff` for none");
        }
        if self.name.as_ref().is_some_and(|name| name.contains('\0')) {
            return refuse("name", "must not contain a NUL character");
        }
        if self.stack_size == Some(0) {
            return refuse("stack_size", "must be above zero");
        }
        Ok(())
    }
}
