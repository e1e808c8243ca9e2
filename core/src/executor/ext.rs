//! Submitting closures, futures and batches to any executor.

use alloc::vec::Vec;
use core::time::Duration;

use super::{Builtin, Executor, Shortcut, agenda_of, system_home};
use crate::compose::keep_until;
use crate::error::{BoxError, Rejected, TaskError};
use crate::task::{
    All, Any, Batch, BatchRef, Body, Call, Fallible, Handle, Home, Job, Kept, Plain, Spawned, Start, Ticket,
    Typed, Work, create, new_batch,
};

/// What every [`Executor`] can do.
///
/// `Err(Rejected)` means that the task will never run, and has its closure. A panic in a task is contained, and
/// settles its handle as [`TaskError::Panicked`].
pub trait ExecutorExt: Executor {
    /// Runs `task` with no handle. A panic goes to the pool's `on_error`.
    #[inline]
    fn execute<F: FnOnce() + Send + 'static>(&self, task: F) -> Result<(), Rejected<F>> {
        let queued = match self.builtin() {
            Some(Builtin { shortcut: Shortcut::Pool(pool), .. }) => pool.try_execute(task),
            Some(Builtin { shortcut: Shortcut::Lane(lane), home }) => lane.try_execute(home, task),
            _ => Err(task),
        };
        queued.or_else(|task| execute_in_cell(self, task))
    }

    /// Runs `task`, and returns a handle to its value.
    ///
    /// ```
    /// # use {core::time::Duration, workcrew::prelude::*};
    /// let pool = executors::fixed(2)?;
    /// let words = vec!["a", "b", "c"];
    /// assert_eq!(pool.submit(move || words.concat())?.get()?, "abc");
    /// # Ok::<(), TaskError>(())
    /// ```
    #[doc(alias("supplyAsync", "runAsync"))]
    #[inline]
    fn submit<F, T>(&self, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        submit(self, Call::<F, Plain>::new(task)).map_err(|rejected| rejected.map(Call::into_closure))
    }

    /// Like `submit`, for a task whose error becomes [`TaskError::Failed`].
    #[doc(alias = "Callable")]
    #[inline]
    fn submit_fallible<F, T, E>(&self, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> Result<T, E> + Send + 'static,
        T: Send + 'static,
        E: Into<BoxError>,
    {
        submit(self, Call::<F, Fallible>::new(task)).map_err(|rejected| rejected.map(Call::into_closure))
    }

    /// Polls `future` on this executor. It holds a place in the queue until its first poll, and no thread while
    /// it is suspended. Cancelling the handle drops it.
    ///
    /// ```
    /// # use {core::time::Duration, workcrew::prelude::*};
    /// let pool = executors::single()?;
    /// let (promise, message) = Promise::new();
    /// let listener = pool.spawn(async { message.await.map(str::len) })?;
    /// // The pool's only thread is free to send it.
    /// pool.execute(move || _ = promise.complete("hello"))?;
    /// assert_eq!(listener.flatten().get()?, 5);
    /// # Ok::<(), TaskError>(())
    /// ```
    #[doc(alias("newVirtualThreadPerTaskExecutor", "startVirtualThread"))]
    #[inline]
    fn spawn<F>(&self, future: F) -> Result<Handle<F::Output>, Rejected<F>>
    where
        Self: Clone + 'static,
        F: Future<Output: Send + 'static> + Send + 'static,
    {
        let spawned = match self.builtin() {
            Some(_) => submit(self, Spawned(future)),
            None => {
                let agenda = agenda_of(self);
                let (task, ticket) = create(Spawned(future), Start::at(Some(agenda.home().clone())));
                task.0.hold_executor();
                offer_task(self, (task, ticket))
            }
        };
        spawned.map_err(|rejected| rejected.map(|Spawned(future)| future))
    }

    /// Runs all `tasks`, and yields their outcomes in input order. One failure does not stop the others.
    ///
    /// A pool admits the batch whole or not at all, and a refusal fails the handle.
    ///
    /// ```
    /// # use {core::time::Duration, workcrew::prelude::*};
    /// let squares = executors::parallel().invoke_all((1..=3).map(|n| move || n * n));
    /// assert_eq!(squares.get()?, [Ok(1), Ok(4), Ok(9)]);
    /// # Ok::<(), TaskError>(())
    /// ```
    #[doc(alias = "invokeAll")]
    fn invoke_all<F, T>(&self, tasks: impl IntoIterator<Item = F>) -> Handle<Vec<Result<T, TaskError>>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let (batch, handle) = new_batch::<F, T, Plain, _>(tasks.into_iter().collect(), All::new);
        offer_batch(self, batch);
        handle
    }

    /// Like `invoke_all`, for tasks whose errors become [`TaskError::Failed`].
    fn invoke_all_fallible<F, T, E>(
        &self,
        tasks: impl IntoIterator<Item = F>,
    ) -> Handle<Vec<Result<T, TaskError>>>
    where
        F: FnOnce() -> Result<T, E> + Send + 'static,
        T: Send + 'static,
        E: Into<BoxError>,
    {
        let (batch, handle) = new_batch::<F, _, Fallible, _>(tasks.into_iter().collect(), All::new);
        offer_batch(self, batch);
        handle
    }

    /// Like `invoke_all`. After `limit`, the finished outcomes are kept, and the other tasks are cancelled and read
    /// [`TaskError::TimedOut`].
    fn invoke_all_timeout<F, T>(
        &self,
        tasks: impl IntoIterator<Item = F>,
        limit: Duration,
    ) -> Handle<Vec<Result<T, TaskError>>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let tasks: Vec<F> = tasks.into_iter().collect();
        let kept = Kept::new(tasks.len());
        let (batch, handle) = new_batch::<F, T, Plain, _>(tasks, |_| kept.share());
        // The deadline is set first, because it covers a wait for room too.
        let handle = keep_until(handle.timeout_at_home(clock_home(self), limit), kept);
        handle.task().stand_for(batch.task());
        offer_batch(self, batch);
        handle
    }

    /// Runs `tasks` until one succeeds, yields its value and cancels the others.
    ///
    /// If none does, the handle fails with [`TaskError::AllFailed`].
    ///
    /// ```
    /// # use {core::time::Duration, workcrew::prelude::*};
    /// let parsers = ["x", "7"].map(|text| move || text.parse::<u8>());
    /// assert_eq!(executors::parallel().invoke_any(parsers).get()?, 7);
    /// # Ok::<(), TaskError>(())
    /// ```
    #[doc(alias = "invokeAny")]
    fn invoke_any<F, T, E>(&self, tasks: impl IntoIterator<Item = F>) -> Handle<T>
    where
        F: FnOnce() -> Result<T, E> + Send + 'static,
        T: Send + 'static,
        E: Into<BoxError>,
    {
        let (batch, handle) = new_batch::<F, _, Fallible, _>(tasks.into_iter().collect(), Any::new);
        offer_batch(self, batch);
        handle
    }

    /// Like `invoke_any`. After `limit` it cancels all the tasks and fails with [`TaskError::TimedOut`].
    fn invoke_any_timeout<F, T, E>(&self, tasks: impl IntoIterator<Item = F>, limit: Duration) -> Handle<T>
    where
        F: FnOnce() -> Result<T, E> + Send + 'static,
        T: Send + 'static,
        E: Into<BoxError>,
    {
        let (batch, handle) = new_batch::<F, _, Fallible, _>(tasks.into_iter().collect(), Any::new);
        let handle = handle.timeout_at_home(clock_home(self), limit);
        handle.task().stand_for(batch.task());
        offer_batch(self, batch);
        handle
    }
}

impl<E: Executor + ?Sized> ExecutorExt for E {}

fn clock_home<E: Executor + ?Sized>(executor: &E) -> &Home {
    executor.builtin().map_or_else(|| system_home(), |builtin| builtin.home)
}

#[inline(never)]
fn execute_in_cell<E, F>(executor: &E, task: F) -> Result<(), Rejected<F>>
where
    E: Executor + ?Sized,
    F: FnOnce() + Send + 'static,
{
    executor.submit(task).map(Handle::detach)
}

#[inline]
fn submit<E: Executor + ?Sized, B: Body + 'static>(
    executor: &E,
    body: B,
) -> Result<Handle<B::Output>, Rejected<B>> {
    let queued = match executor.builtin() {
        Some(Builtin { shortcut: Shortcut::Pool(pool), home }) => pool.try_submit(home, body),
        _ => Err(body),
    };
    queued.or_else(|body| submit_in_box(executor, body))
}

#[inline(never)]
fn submit_in_box<E, B>(executor: &E, body: B) -> Result<Handle<B::Output>, Rejected<B>>
where
    E: Executor + ?Sized,
    B: Body + 'static,
{
    offer_task(executor, create(body, Start::at(None)))
}

/// The general path: the task is made first, and its body taken out again if it is refused.
pub(crate) fn offer_task<E: Executor + ?Sized, B: Body>(
    executor: &E,
    (task, ticket): (Typed<B>, Ticket<B::Output>),
) -> Result<Handle<B::Output>, Rejected<B>> {
    let verdict = match executor.builtin() {
        Some(Builtin { home, .. }) => home.admit(home, Work::Task(&task.0)),
        None => executor.execute_job(Job::of(task.0.clone())).map_err(Into::into),
    };
    task.or_reclaim(ticket, verdict)
}

/// Submits a batch unless it has ended already, and fails it if it is refused.
pub(crate) fn offer_batch<E: Executor + ?Sized>(executor: &E, batch: BatchRef) {
    let builtin = executor.builtin();
    let refused = match builtin {
        _ if batch.task().is_done() => None,
        Some(Builtin { home, .. }) => home.admit(home, Work::Batch(&batch)).err().map(|r| (r.refusal, None)),
        None => executor.execute_batch(Batch::of(batch.clone())).err().map(|rejected| {
            let (refusal, returned) = rejected.into_parts();
            (refusal, Some(returned))
        }),
    };
    builtin.inspect(|builtin| _ = batch.task().adopt(builtin.home));
    // What was handed back is dropped afterwards, as that would cancel the batch.
    if let Some((refusal, _returned)) = refused {
        batch.task().abort(refusal.reason.into(), false);
    }
}

/// Boxes closures of different types, so that they can go into one `invoke_all` or `invoke_any`.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let name = String::from("workcrew");
/// let lengths = executors::parallel().invoke_all(tasks![|| 1, move || name.len()]);
/// assert_eq!(lengths.get()?, [Ok(1), Ok(8)]);
/// # Ok::<(), TaskError>(())
/// ```
#[macro_export]
macro_rules! tasks {
    ($($task:expr),* $(,)?) => {
        [$($crate::boxed_task($task)),*]
    };
}

#[doc(hidden)]
pub fn boxed_task<'a, T>(
    task: impl FnOnce() -> T + Send + 'a,
) -> alloc::boxed::Box<dyn FnOnce() -> T + Send + 'a> {
    alloc::boxed::Box::new(task)
}
