//! Why a handle has no value.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::error::Error;
use core::fmt;
use core::ops::Deref;

use super::{Refusal, RejectReason};
use crate::platform::{self, Payload};
use crate::sync::Arc;

/// Any error that a task may return.
pub type BoxError = Box<dyn Error + Send + Sync>;

/// Why a handle has no value, or why a wait ended without one.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let outcome = executors::parallel().submit_fallible(|| "x".parse::<u8>())?.get();
/// let Err(TaskError::Failed(cause)) = outcome else { unreachable!() };
/// assert!(cause.is::<core::num::ParseIntError>());
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("ExecutionException", "CompletionException", "CancellationException", "TimeoutException"))]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TaskError {
    /// The task returned this error.
    Failed(Failure),
    /// The task panicked with this message.
    Panicked(PanicMessage),
    /// The task was cancelled.
    Cancelled,
    /// The task was refused, discarded or evicted.
    Rejected(RejectReason),
    /// The time limit passed.
    TimedOut,
    /// No task of an `invoke_any` succeeded. The causes are in input order.
    AllFailed(Causes),
    /// The [`Promise`](crate::Promise) was dropped without an outcome.
    Abandoned,
    /// The call would have to wait on a thread that must not, such as the browser's main thread.
    WouldBlock,
    /// The wait could never end.
    Deadlock,
}

impl TaskError {
    /// Wraps a task's error in [`Failed`](Self::Failed). A `TaskError` or a `Rejected` stays what it is.
    pub fn failed(error: impl Into<BoxError>) -> Self {
        error.into().into()
    }

    pub(crate) fn all_failed(causes: Vec<TaskError>) -> Self {
        Self::AllFailed(Causes(Arc::new(causes)))
    }

    pub(crate) fn panicked(message: &str) -> Self {
        Self::Panicked(PanicMessage(Arc::new(message.into())))
    }

    #[cold]
    pub(crate) fn from_panic(payload: Payload) -> Self {
        let error = Self::panicked(platform::panic_message(&payload));
        // The payload's destructor may panic too, with a payload that does the same.
        core::mem::forget(platform::contain(|| drop(payload)));
        error
    }

    /// Whether somebody asked for this outcome, so that leaving it unread loses nothing.
    pub(crate) fn is_expected(&self) -> bool {
        match self {
            Self::AllFailed(causes) => !causes.is_empty() && causes.iter().all(Self::is_expected),
            error => matches!(error, Self::Cancelled),
        }
    }
}

impl From<BoxError> for TaskError {
    fn from(error: BoxError) -> Self {
        if let Some(ours) = error.downcast_ref::<Self>() {
            return ours.clone();
        }
        #[cfg(feature = "std")]
        if let Some(ours) = error.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref()?.downcast_ref())
        {
            return Self::clone(ours);
        }
        match error.source().and_then(|source| source.downcast_ref::<Refusal>()) {
            Some(refusal) => refusal.reason.into(),
            None => Self::Failed(Failure(Arc::new(error))),
        }
    }
}

impl fmt::Display for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(failure) => write!(f, "task failed: {failure}"),
            Self::Panicked(message) => write!(f, "task panicked: {message}"),
            Self::Cancelled => f.write_str("task cancelled"),
            Self::Rejected(reason) => write!(f, "task rejected: {reason}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::AllFailed(causes) => match causes.first() {
                Some(first) => write!(f, "all {} tasks failed; the first: {first}", causes.len()),
                None => f.write_str("there were no tasks to choose from"),
            },
            Self::Abandoned => f.write_str("the promise was dropped without an outcome"),
            Self::WouldBlock => f.write_str("this thread must not block; `.await` the handle instead"),
            Self::Deadlock => {
                f.write_str("deadlock: what this thread waits for can only happen after the wait")
            }
        }
    }
}

impl Error for TaskError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Failed(failure) => Some(&**failure),
            _ => None,
        }
    }
}

#[cfg(feature = "std")]
impl From<std::io::Error> for TaskError {
    fn from(error: std::io::Error) -> Self {
        Self::failed(error)
    }
}

#[cfg(feature = "std")]
impl From<TaskError> for std::io::Error {
    fn from(error: TaskError) -> Self {
        use std::io::ErrorKind;
        // Not `Interrupted` for a cancellation: readers and writers retry that kind.
        let kind = match &error {
            TaskError::Failed(failure) => failure.downcast_ref().map_or(ErrorKind::Other, Self::kind),
            TaskError::TimedOut => ErrorKind::TimedOut,
            TaskError::WouldBlock => ErrorKind::WouldBlock,
            TaskError::Deadlock => ErrorKind::Deadlock,
            _ => ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

// Each payload is one thin pointer, which keeps a `Result<u64, TaskError>` at two words.

/// The error that a task returned. It dereferences to that error, for `downcast_ref`.
///
/// Two failures are equal if their messages are.
#[derive(Clone)]
pub struct Failure(Arc<BoxError>);

/// The message of a panic. It dereferences to `str`.
#[derive(Clone, PartialEq, Eq)]
pub struct PanicMessage(Arc<String>);

/// The errors of all tasks, in input order. It dereferences to a slice.
#[derive(Clone, PartialEq, Eq)]
pub struct Causes(Arc<Vec<TaskError>>);

macro_rules! transparent {
    ($name:ident => $target:ty: $($format:ident),+) => {
        impl Deref for $name {
            type Target = $target;
            fn deref(&self) -> &Self::Target {
                &**self.0
            }
        }
        $(impl fmt::$format for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$format::fmt(&**self, f)
            }
        })+
    };
}

transparent!(Failure => dyn Error + Send + Sync: Debug, Display);
transparent!(PanicMessage => str: Debug, Display);
transparent!(Causes => [TaskError]: Debug);

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Failure {}
