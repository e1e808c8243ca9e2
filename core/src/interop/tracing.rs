//! Spans that follow tasks, as part of their context.

use tracing::Span;
use tracing::span::Entered;

use crate::error::TaskError;
use crate::platform::{contain, print_error};
use crate::sync::Arc;

/// Cloning it does not call the subscriber, so that may happen under a lock.
#[derive(Clone)]
pub(crate) struct SubmittersSpan(Arc<Span>);

impl SubmittersSpan {
    /// `None` outside every enabled span, so that those tasks keep the path without a context.
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        let span = ask_subscriber(Span::current)?;
        (!span.is_disabled()).then(|| Self(Arc::new(span)))
    }

    pub(crate) fn enter(&self) -> InSpan<'_> {
        InSpan(ask_subscriber(|| self.0.enter()))
    }
}

/// Leaves the span when it is dropped.
pub(crate) struct InSpan<'a>(Option<Entered<'a>>);

impl Drop for InSpan<'_> {
    fn drop(&mut self) {
        ask_subscriber(|| drop(self.0.take()));
    }
}

/// A subscriber is users' code, and its panic must not unwind through a worker, a scope or a join.
#[inline]
fn ask_subscriber<R>(call: impl FnOnce() -> R) -> Option<R> {
    contain(call).map_err(|panic| print_error(&TaskError::from_panic(panic))).ok()
}
