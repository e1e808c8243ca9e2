//! A handle that is settled by hand.

use core::fmt;
use core::marker::PhantomData;

use crate::error::{BoxError, TaskError};
use crate::sync::Arc;
use crate::task::{Handle, Promised, Start, Typed, create};

/// The means to settle a [`Handle`]. The first outcome wins, and its stages run on the thread that gives it.
///
/// Dropping the last clone without an outcome fails the handle with [`TaskError::Abandoned`].
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let (promise, reply) = Promise::new();
/// std::thread::spawn(move || promise.complete("pong"));
/// assert_eq!(reply.get()?, "pong");
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias = "CompletableFuture")]
pub struct Promise<T: Send>(Arc<Keeper<T>>);

struct Keeper<T: Send>(Typed<Promised<T>>);

impl<T: Send + 'static> Promise<T> {
    /// A promise and its handle.
    pub fn new() -> (Self, Handle<T>) {
        let (task, ticket) = create(Promised(PhantomData), Start::at(None));
        (Self(Arc::new(Keeper(task))), ticket.into())
    }

    /// Gives the handle its value. Returns `false` if it had settled already.
    pub fn complete(&self, value: T) -> bool {
        self.0.0.settle(Ok(value)).unwrap_or(false)
    }

    /// Fails the handle. Returns `false` if it had settled already.
    #[doc(alias = "completeExceptionally")]
    pub fn fail(&self, error: impl Into<BoxError>) -> bool {
        self.0.0.settle(Err(TaskError::failed(error))).unwrap_or(false)
    }

    /// Whether the handle has settled, which it may have by being cancelled.
    pub fn is_done(&self) -> bool {
        self.0.0.0.is_done()
    }
}

impl<T: Send> Drop for Keeper<T> {
    fn drop(&mut self) {
        // If the handle is gone too, nobody has lost anything.
        self.0.0.abort(TaskError::Abandoned, true);
    }
}

impl<T: Send> Clone for Promise<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send> fmt::Debug for Promise<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Promise").field("done", &self.0.0.0.is_done()).finish()
    }
}
