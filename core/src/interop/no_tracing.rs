//! Without the `tracing` feature, there is never a span to follow.

#[derive(Clone)]
pub(crate) enum SubmittersSpan {}

impl SubmittersSpan {
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        None
    }

    pub(crate) fn enter(&self) -> Self {
        match *self {}
    }
}
