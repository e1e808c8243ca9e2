//! Tasks that borrow from the caller's stack.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use crate::ThreadPool;
use crate::error::{BoxError, Rejected, TaskError};
use crate::executor::{offer_batch, offer_task};
use crate::platform::{self, contain, on_trap, resume_panic};
use crate::sync::{Backoff, Lock};
use crate::task::{
    All, Any, Call, Fallible, Frame, Handle, Plain, Shape, Sink, TaskRef, Until, create_borrowing,
    new_borrowing_batch,
};

/// Submits tasks that may borrow, inside [`ThreadPool::scope`].
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let mut rows = [[1, 2], [3, 4]];
/// executors::fixed(2)?.scope(|scope| {
///     scope.invoke_all(rows.iter_mut().map(|row| move || row.reverse())).detach();
/// })?;
/// assert_eq!(rows, [[2, 1], [4, 3]]);
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias = "StructuredTaskScope")]
pub struct Scope<'scope, 'env: 'scope> {
    pool: &'scope ThreadPool,
    /// Every task that may not have exited. The scope waits for these, so forgetting a handle changes nothing.
    tasks: Lock<Vec<TaskRef>>,
    scope: PhantomData<&'scope mut &'scope ()>,
    env: PhantomData<&'env mut &'env ()>,
}

impl ThreadPool {
    /// Calls `body` with a [`Scope`], and blocks until every task submitted to that has exited.
    ///
    /// It waits for cancelled tasks too. If `body` panics, its tasks are cancelled and the panic goes on after the
    /// wait. If the calling task is cancelled, so are the scope's, and it returns [`TaskError::Cancelled`].
    /// `shutdown_now` cancels the scope's waiting tasks instead of returning them.
    pub fn scope<'env, R>(
        &self,
        body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> R,
    ) -> Result<R, TaskError> {
        // A worker without a thread can still run the tasks itself.
        if !platform::can_block() && !Frame::is_inside(&**self.home()) {
            return Err(TaskError::WouldBlock);
        }
        let scope = Scope { pool: self, tasks: Lock::default(), scope: PhantomData, env: PhantomData };
        let finish = || {
            let value = contain(|| body(&scope));
            let waited = scope.wait_for_all(value.is_err());
            value.map(|value| waited.map(|()| value))
        };
        on_trap(|_| scope.wait_after_trap(), finish).unwrap_or_else(|panic| resume_panic(panic))
    }
}

impl<'scope> Scope<'scope, '_> {
    /// Like [`ExecutorExt::submit`](crate::ExecutorExt::submit).
    pub fn submit<F, T>(&'scope self, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        self.call::<F, T, Plain>(task)
    }

    /// Like [`ExecutorExt::submit_fallible`](crate::ExecutorExt::submit_fallible).
    pub fn submit_fallible<F, T, E>(&'scope self, task: F) -> Result<Handle<T>, Rejected<F>>
    where
        F: FnOnce() -> Result<T, E> + Send + 'scope,
        T: Send + 'scope,
        E: Into<BoxError>,
    {
        self.call::<F, _, Fallible>(task)
    }

    /// Like [`ExecutorExt::invoke_all`](crate::ExecutorExt::invoke_all).
    pub fn invoke_all<F, T>(
        &'scope self,
        tasks: impl IntoIterator<Item = F>,
    ) -> Handle<Vec<Result<T, TaskError>>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        self.batch::<F, T, Plain, _>(tasks.into_iter().collect(), All::new)
    }

    /// Like [`ExecutorExt::invoke_any`](crate::ExecutorExt::invoke_any).
    pub fn invoke_any<F, T, E>(&'scope self, tasks: impl IntoIterator<Item = F>) -> Handle<T>
    where
        F: FnOnce() -> Result<T, E> + Send + 'scope,
        T: Send + 'scope,
        E: Into<BoxError>,
    {
        self.batch::<F, _, Fallible, _>(tasks.into_iter().collect(), Any::new)
    }

    fn call<F, R, S>(&'scope self, closure: F) -> Result<Handle<S::Value>, Rejected<F>>
    where
        F: FnOnce() -> R + Send + 'scope,
        S: Shape<R, Value: 'scope>,
    {
        // SAFETY: it borrows only for 'scope, and the scope waits for it to exit.
        let made = unsafe { create_borrowing(Call::<F, S>::new(closure)) };
        self.enrol(&made.0.0);
        offer_task(self.pool, made).map_err(|rejected| rejected.map(Call::into_closure))
    }

    fn batch<F, R, S, K>(&'scope self, closures: Vec<F>, sink: fn(usize) -> K) -> Handle<K::Output>
    where
        F: FnOnce() -> R + Send + 'scope,
        S: Shape<R, Value: 'scope>,
        K: Sink<S::Value> + 'scope,
    {
        // SAFETY: as in `call`.
        let (batch, handle) = unsafe { new_borrowing_batch::<F, R, S, K>(closures, sink) };
        self.enrol(batch.task());
        offer_batch(self.pool, batch);
        handle
    }

    fn enrol(&self, task: &TaskRef) {
        let mut tasks = self.tasks.lock();
        if tasks.len() == tasks.capacity() {
            tasks.retain(|task| !task.state().has_exited());
            // So that the next sweep is as far off as this one was long.
            let live = tasks.len();
            tasks.reserve(live);
        }
        tasks.push(task.clone());
    }

    fn wait_after_trap(&self) {
        on_trap(|_| self.wait_after_trap(), || _ = self.wait_for_all(true));
    }

    /// Returns only once every task has exited. It fails if the caller's cancellation cut them short.
    fn wait_for_all(&self, cancel: bool) -> Result<(), TaskError> {
        let mut waited = Ok(());
        // Tasks may submit more. Each stays on the list until it has exited, in case this wait traps.
        loop {
            let mut tasks = self.tasks.lock();
            tasks.retain(|task| !task.state().has_exited());
            let pending = tasks.clone();
            drop(tasks);
            if pending.is_empty() {
                return waited;
            }
            if cancel || waited.is_err() {
                pending.iter().for_each(|task| _ = task.cancel());
                _ = pending.iter().try_for_each(|task| Self::wait_for(task, TaskRef::wait_regardless));
            } else {
                waited = pending.iter().try_for_each(|task| Self::wait_for(task, |exit| exit.wait(None)));
            }
        }
    }

    fn wait_for(task: &TaskRef, wait: fn(&TaskRef) -> Result<(), TaskError>) -> Result<(), TaskError> {
        let mut backoff = Backoff::default();
        while !task.state().has_exited() {
            match wait(task.observe(Until::Exited).task()) {
                Ok(()) => {}
                Err(TaskError::Cancelled) => return Err(TaskError::Cancelled),
                // A task that could only run after this wait is failed instead.
                Err(error) => {
                    task.abort(error, false);
                    backoff.wait();
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
