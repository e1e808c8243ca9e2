//! An executor with a clock.

use core::time::Duration;

use super::{Agenda, Executor, ExecutorService};
use crate::error::{BoxError, RejectReason, Rejected};
use crate::scheduler::Serial;
use crate::task::{Call, Fallible, Handle, Plain};
use crate::time::{Periodic, RunResult, Series};

/// An executor with a clock. [`SchedulerExt`] adds `schedule`, `sleep`, `serial` and the rest.
pub trait Scheduler: Executor {
    /// Its clock and timers.
    fn agenda(&self) -> &Agenda;
}

/// A scheduler that can be ended. Everything that is both has it.
pub trait ScheduledExecutorService: Scheduler + ExecutorService {}

impl<S: Scheduler + ExecutorService + ?Sized> ScheduledExecutorService for S {}

/// What every [`Scheduler`] can do.
///
/// Timers never fire early, and equal deadlines fire in the order they were set. A timer takes no place in a
/// bounded queue. `Duration::MAX` means never.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let pool = executors::scheduled(1)?;
/// let (tick, ticks) = std::sync::mpsc::channel();
/// let series = pool.schedule_at_fixed_rate(Duration::ZERO, Duration::from_millis(5), move || _ = tick.send(()))?;
/// assert_eq!(ticks.iter().take(3).count(), 3);
/// series.cancel();
/// # Ok::<(), TaskError>(())
/// ```
pub trait SchedulerExt: Scheduler {
    /// Runs `task` after `delay`.
    #[inline]
    fn schedule<F, T>(&self, delay: Duration, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let call = Call::<F, Plain, true>::new(task);
        self.agenda().schedule(delay, None, call).map_err(|rejected| rejected.map(Call::into_closure))
    }

    /// Like `schedule`, for a task whose error fails its handle.
    fn schedule_fallible<F, T, E>(&self, delay: Duration, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> Result<T, E> + Send + 'static,
        T: Send + 'static,
        E: Into<BoxError>,
    {
        let call = Call::<F, Fallible, true>::new(task);
        self.agenda().schedule(delay, None, call).map_err(|rejected| rejected.map(Call::into_closure))
    }

    /// Runs `task` after `first` and then every `period`, until it fails or is cancelled.
    ///
    /// After a stall, one late run stands for all that were missed.
    #[doc(alias("scheduleAtFixedRate", "schedulePeriodically"))]
    fn schedule_at_fixed_rate<F, R>(
        &self,
        first: Duration,
        period: Duration,
        task: F,
    ) -> Result<Handle<()>, Rejected<F>>
    where
        F: FnMut() -> R + Send + 'static,
        R: RunResult,
    {
        self.schedule_periodic(Periodic::fixed_rate(first, period), task)
    }

    /// Runs `task` after `first` and then `pause` after each run ends, until it fails or is cancelled.
    #[doc(alias = "scheduleWithFixedDelay")]
    fn schedule_with_fixed_delay<F, R>(
        &self,
        first: Duration,
        pause: Duration,
        task: F,
    ) -> Result<Handle<()>, Rejected<F>>
    where
        F: FnMut() -> R + Send + 'static,
        R: RunResult,
    {
        self.schedule_periodic(Periodic::fixed_delay(first, pause), task)
    }

    /// Runs `task` as `plan` says. The handle never yields a value: it is cancelled or it fails.
    ///
    /// A run that returns [`TaskError::Cancelled`](crate::TaskError::Cancelled) is not reported, so a series can end itself
    /// that way under [`OnFailure::Stop`](crate::OnFailure::Stop).
    fn schedule_periodic<F, R>(&self, plan: Periodic, task: F) -> Result<Handle<()>, Rejected<F>>
    where
        F: FnMut() -> R + Send + 'static,
        R: RunResult,
    {
        if plan.period.is_zero() {
            return Err(Rejected::new(RejectReason::ZeroPeriod, task));
        }
        let rank = self.agenda().home().clock().new_rank();
        let series = Series::new(plan, rank, task);
        self.agenda()
            .schedule(plan.first, Some(rank), series)
            .map_err(|rejected| rejected.map(|series| series.closure))
    }

    /// Settles after `delay`, even if every worker is busy or the scheduler has been shut down.
    #[doc(alias = "delay")]
    fn sleep(&self, delay: Duration) -> Handle<()> {
        self.agenda().sleep(delay)
    }

    /// The time since the origin of this scheduler's monotonic clock.
    fn now(&self) -> Duration {
        Duration::from_nanos(self.agenda().home().clock().now())
    }

    /// A lane that runs its tasks here, one at a time and in order.
    #[doc(alias = "createWorker")]
    fn serial(&self) -> Serial {
        Serial::over(self.agenda().clone(), None)
    }
}

impl<S: Scheduler + ?Sized> SchedulerExt for S {}
