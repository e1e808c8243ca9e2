//! An executor that can be ended.

use alloc::vec::Vec;
use core::time::Duration;

use super::Executor;
use crate::error::TaskError;
use crate::task::{Handle, Job};

/// An executor with a life cycle.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = executors::single()?;
/// let accepted = pool.submit(|| 1)?;
/// pool.shutdown();
/// assert_eq!(pool.submit(|| 2).unwrap_err().reason(), RejectReason::Shutdown);
/// assert_eq!(accepted.get()?, 1);
/// pool.await_termination(Duration::from_secs(30))?;
/// # Ok::<(), TaskError>(())
/// ```
pub trait ExecutorService: Executor {
    /// Refuses new tasks and lets the accepted ones finish. It does not wait.
    #[doc(alias = "disposeGracefully")]
    fn shutdown(&self);

    /// Refuses new tasks, tells the running ones to stop, and returns those that have not started, oldest first
    /// and then the timers. It does not wait. Running a job settles its handle; dropping it cancels it.
    #[doc(alias("shutdownNow", "dispose"))]
    fn shutdown_now(&self) -> Vec<Job>;

    /// Whether either kind of shutdown has been asked for.
    #[doc(alias = "isShutdown")]
    fn is_shutdown(&self) -> bool;

    /// Settles once the executor has been shut down and its last task has ended.
    fn terminated(&self) -> Handle<()>;

    /// Whether that has happened.
    #[doc(alias = "isTerminated")]
    fn is_terminated(&self) -> bool {
        self.terminated().is_done()
    }

    /// Blocks until it has, or returns [`TaskError::TimedOut`]. It does not begin a shutdown.
    #[doc(alias = "awaitTermination")]
    fn await_termination(&self, limit: Duration) -> Result<(), TaskError> {
        self.terminated().wait_timeout(limit)
    }

    /// Shuts down, and blocks until the executor has ended.
    ///
    /// If the calling task is cancelled meanwhile, it calls `shutdown_now`, drops the jobs and goes on waiting.
    fn close(&self) -> Result<(), TaskError> {
        close(self)
    }

    /// Shuts down in order, and by force if that takes longer than `grace`.
    ///
    /// The handle yields the jobs that `shutdown_now` returned, or none if the executor ended in time.
    fn stop(&self, grace: Duration) -> Handle<Vec<Job>>
    where
        Self: Clone + 'static,
    {
        self.shutdown();
        let service = self.clone();
        self.terminated().timeout(grace).handle(move |ended| match ended {
            Ok(()) => Vec::new(),
            Err(_) => service.shutdown_now(),
        })
    }
}

pub(crate) fn close(service: &(impl ExecutorService + ?Sized)) -> Result<(), TaskError> {
    service.shutdown();
    let end = service.terminated();
    match end.task().wait(None) {
        Err(TaskError::Cancelled) => {
            drop(service.shutdown_now());
            end.task().wait_regardless()?;
        }
        waited => waited?,
    }
    end.get()
}
