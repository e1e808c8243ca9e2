//! Spans that follow tasks. A span travels as one more value of the task's context.

use tracing::Span;
use tracing::span::Entered;

/// A type of its own, so that it never displaces a `Span` that the user has bound.
pub(crate) struct SubmittersSpan(Span);

impl SubmittersSpan {
    /// `None` outside every enabled span, so that those tasks keep the path without a context.
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        let span = Span::current();
        (!span.is_disabled()).then_some(Self(span))
    }

    pub(crate) fn enter(&self) -> Entered<'_> {
        self.0.enter()
    }
}
