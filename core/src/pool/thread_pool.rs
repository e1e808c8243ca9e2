//! The pool as its users hold it.

use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use super::engine::Pool;
use super::settings::{Settings, Sizing};
use super::{PoolState, Stats, ThreadPoolBuilder};
use crate::error::{BuildError, Rejected, TaskError};
use crate::executor::{Agenda, ExecutorService, Shortcut, builtin_scheduler, close};
use crate::platform;
use crate::sync::Arc;
use crate::task::{Closing, Handle, Home, Job, Until};

/// A pool of threads that runs tasks, timers, futures and forks.
///
/// Submit to it with [`ExecutorExt`](crate::ExecutorExt) and [`SchedulerExt`](crate::SchedulerExt), and end it with
/// [`ExecutorService`]. Clones share one pool. Dropping the last one closes it: that finishes the queued tasks,
/// cancels timers that are not due and futures that are suspended, and waits where it can.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = ThreadPool::builder().core_threads(2).build()?;
/// let answer = pool.submit(|| 6 * 7)?;
/// let later = pool.schedule(Duration::from_millis(5), || "later")?;
/// assert_eq!((answer.get()?, later.get()?), (42, "later"));
/// pool.close()?;
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("ThreadPoolExecutor", "ScheduledThreadPoolExecutor", "ForkJoinPool"))]
#[derive(Clone)]
pub struct ThreadPool(Arc<Open>);

/// A reference to a pool that does not keep it open. Once the pool is closed, it refuses tasks.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = executors::single()?;
/// let weak = pool.downgrade();
/// assert_eq!(weak.submit(|| 1)?.get()?, 1);
/// drop(pool);
/// assert!(weak.execute(|| ()).is_err());
/// # Ok::<(), TaskError>(())
/// ```
#[derive(Clone)]
pub struct WeakPool {
    pool: Arc<Pool>,
    agenda: Agenda,
}

/// Closes the pool when it is dropped.
pub(super) struct Open(WeakPool);

impl Drop for Open {
    fn drop(&mut self) {
        self.0.pool.close_with(Closing::Dropped);
        // An alarm may hold the last reference to a foreign executor that owns the pool.
        if !platform::is_panicking() && !crate::time::is_driver() {
            // It fails where the wait could not end or is not allowed.
            let _ = self.0.pool.await_end(None);
        }
    }
}

impl ThreadPool {
    /// The settings for a new pool: by default one thread for each CPU and an unbounded queue.
    pub fn builder() -> ThreadPoolBuilder {
        ThreadPoolBuilder::default()
    }

    pub(super) fn new(settings: Settings, sizing: Sizing) -> Self {
        Self(Arc::new_cyclic(|open| {
            let pool = Pool::new(settings, sizing, open.clone());
            Open(WeakPool { agenda: Agenda::of(Home::new(pool.clone())), pool })
        }))
    }

    #[inline]
    fn pool(&self) -> &Arc<Pool> {
        &self.0.0.pool
    }

    #[inline]
    pub(crate) fn home(&self) -> &Home {
        self.0.0.agenda.home()
    }

    pub(crate) fn max_threads(&self) -> usize {
        self.pool().queue.tail().sizing.max
    }

    /// A snapshot of the pool's threads and counts.
    pub fn stats(&self) -> Stats {
        self.pool().stats()
    }

    /// Where the pool is in its life.
    pub fn state(&self) -> PoolState {
        self.pool().state()
    }

    /// Sets both sizes at once. Bad sizes change nothing.
    ///
    /// A larger core starts threads for tasks that are waiting. Threads above a smaller maximum retire after
    /// their current task, and those above a smaller core after the keep-alive.
    #[doc(alias("setCorePoolSize", "setMaximumPoolSize"))]
    pub fn resize(&self, core: usize, max: usize) -> Result<(), BuildError> {
        self.pool().change_sizing(|sizing| (sizing.core, sizing.max) = (core, max))
    }

    /// Changes the keep-alive, for threads that are idle already too.
    #[doc(alias = "setKeepAliveTime")]
    pub fn set_keep_alive(&self, time: Duration) -> Result<(), BuildError> {
        self.pool().change_sizing(|sizing| sizing.keep_alive = time)
    }

    /// Changes whether core threads retire too.
    #[doc(alias = "allowCoreThreadTimeOut")]
    pub fn set_core_timeout(&self, allow: bool) -> Result<(), BuildError> {
        self.pool().change_sizing(|sizing| sizing.core_timeout = allow)
    }

    /// Starts one core thread ahead of any work. Returns `false` if the core is complete or the start fails.
    #[doc(alias = "prestartCoreThread")]
    pub fn prestart(&self) -> bool {
        self.pool().prestart()
    }

    /// Starts the missing core threads, and returns how many.
    #[doc(alias = "prestartAllCoreThreads")]
    pub fn prestart_all(&self) -> usize {
        (0..self.stats().core_threads).take_while(|_| self.prestart()).count()
    }

    /// A reference that does not keep the pool open.
    pub fn downgrade(&self) -> WeakPool {
        self.0.0.clone()
    }

    /// Submits `task` as soon as there is room, whatever the pool's policy, without blocking the thread.
    ///
    /// The task takes its turn among the waiting submitters at this call. Dropping the future withdraws it.
    pub fn submit_when_room<F, T>(
        &self,
        task: F,
    ) -> impl Future<Output = Result<Handle<T>, Rejected<F>>> + use<F, T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        self.pool().clone().submit_when_room(self.home(), task)
    }
}

impl WeakPool {
    /// The pool, unless its last clone has been dropped.
    pub fn upgrade(&self) -> Option<ThreadPool> {
        self.pool.open.upgrade().map(ThreadPool)
    }
}

builtin_scheduler!(WeakPool, |this| &this.agenda, Shortcut::Pool(&this.pool));
builtin_scheduler!(ThreadPool, |this| &this.0.0.agenda, Shortcut::Pool(this.pool()));

impl ExecutorService for ThreadPool {
    fn shutdown(&self) {
        self.pool().shutdown();
    }

    fn shutdown_now(&self) -> Vec<Job> {
        self.pool().shutdown_now(self.home())
    }

    fn is_shutdown(&self) -> bool {
        self.state() != PoolState::Running
    }

    fn terminated(&self) -> Handle<()> {
        self.pool().ended.0.observe(Until::Done)
    }

    fn await_termination(&self, limit: Duration) -> Result<(), TaskError> {
        self.pool().await_end(Some(limit))
    }

    fn close(&self) -> Result<(), TaskError> {
        close(self)?;
        self.pool().await_end(None)
    }
}

impl fmt::Debug for ThreadPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadPool").field("state", &self.state()).field("stats", &self.stats()).finish()
    }
}

impl fmt::Debug for WeakPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WeakPool").finish_non_exhaustive()
    }
}
