//! The executor traits, and everything that an implementer gets for free.

mod agenda;
mod ext;
mod foreign;
mod scheduler;
mod service;

use alloc::boxed::Box;

pub use agenda::Agenda;
pub use ext::{ExecutorExt, boxed_task};
pub(crate) use ext::{offer_batch, offer_task};
use foreign::Foreign;
pub(crate) use foreign::{agenda_of, system_home};
pub use scheduler::{ScheduledExecutorService, Scheduler, SchedulerExt};
pub use service::ExecutorService;
pub(crate) use service::close;

use crate::error::Rejected;
use crate::pool::Pool;
use crate::scheduler::Lane;
use crate::sync::Arc;
use crate::task::{Batch, Home, Job, Work};

/// Something that runs jobs. Implement `execute_job`, and [`ExecutorExt`] adds `submit`, `invoke_all` and the rest.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// struct ThreadPerTask;
///
/// impl Executor for ThreadPerTask {
///     fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
///         std::thread::spawn(|| job.run());
///         Ok(())
///     }
/// }
///
/// assert_eq!(ThreadPerTask.submit(|| 6 * 7)?.get()?, 42);
/// # Ok::<(), TaskError>(())
/// ```
pub trait Executor: Send + Sync {
    /// Runs `job` now or later, or hands it back. Dropping it cancels its handle.
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>>;

    /// Runs the tasks of one `invoke_all` or `invoke_any`.
    ///
    /// By default they go to `execute_job` one by one, and a refusal fails the whole batch. A wrapper should
    /// forward this, so that a pool admits the batch whole and runs it faster.
    fn execute_batch(&self, batch: Batch) -> Result<(), Rejected<Batch>> {
        batch.offer(|batch| Work::Batch(batch).hand_over(|job| self.execute_job(job)))
    }

    /// The inside of one of this crate's executors, for paths that need no `Job`.
    #[doc(hidden)]
    #[inline]
    fn builtin(&self) -> Option<Builtin<'_>> {
        None
    }
}

/// It has no name outside this crate, so only this crate's executors can offer one.
#[derive(Clone, Copy)]
#[allow(missing_debug_implementations)]
pub struct Builtin<'a> {
    pub(crate) home: &'a Home,
    pub(crate) shortcut: Shortcut<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Shortcut<'a> {
    Pool(&'a Pool),
    Lane(&'a Lane),
    None,
}

/// Implements `Executor` and `Scheduler` for a type whose agenda has one of this crate's hosts.
macro_rules! builtin_scheduler {
    ($type:ty, |$this:ident| $agenda:expr, $shortcut:expr) => {
        impl $crate::Scheduler for $type {
            #[inline]
            fn agenda(&self) -> &$crate::Agenda {
                let $this = self;
                $agenda
            }
        }

        impl $crate::Executor for $type {
            fn execute_job(&self, job: $crate::Job) -> Result<(), $crate::Rejected<$crate::Job>> {
                job.submit_to($crate::Scheduler::agenda(self).home())
            }

            fn execute_batch(&self, batch: $crate::Batch) -> Result<(), $crate::Rejected<$crate::Batch>> {
                batch.submit_to($crate::Scheduler::agenda(self).home())
            }

            #[inline]
            fn builtin(&self) -> Option<$crate::executor::Builtin<'_>> {
                let $this = self;
                Some($crate::executor::Builtin { home: $crate::Agenda::home($agenda), shortcut: $shortcut })
            }
        }
    };
}
pub(crate) use builtin_scheduler;

macro_rules! forward {
    ($($pointer:ty),+) => {$(
        impl<E: Executor + ?Sized> Executor for $pointer {
            fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
                (**self).execute_job(job)
            }

            fn execute_batch(&self, batch: Batch) -> Result<(), Rejected<Batch>> {
                (**self).execute_batch(batch)
            }

            #[inline]
            fn builtin(&self) -> Option<Builtin<'_>> {
                (**self).builtin()
            }
        }

        impl<E: Scheduler + ?Sized> Scheduler for $pointer {
            fn agenda(&self) -> &Agenda {
                (**self).agenda()
            }
        }

        impl<E: ExecutorService + ?Sized> ExecutorService for $pointer {
            fn shutdown(&self) {
                (**self).shutdown();
            }

            fn shutdown_now(&self) -> alloc::vec::Vec<Job> {
                (**self).shutdown_now()
            }

            fn is_shutdown(&self) -> bool {
                (**self).is_shutdown()
            }

            fn terminated(&self) -> crate::Handle<()> {
                (**self).terminated()
            }

            fn is_terminated(&self) -> bool {
                (**self).is_terminated()
            }

            fn await_termination(&self, limit: core::time::Duration) -> Result<(), crate::TaskError> {
                (**self).await_termination(limit)
            }

            fn close(&self) -> Result<(), crate::TaskError> {
                (**self).close()
            }
        }
    )+};
}

forward!(&E, Box<E>, Arc<E>);
