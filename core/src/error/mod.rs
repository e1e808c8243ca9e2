//! What can go wrong: with a task, with its admission and with a pool's settings.

mod build;
mod rejected;
mod task;

pub use build::BuildError;
pub(crate) use rejected::Refusal;
pub use rejected::{RejectReason, Rejected};
pub use task::{BoxError, Causes, Failure, PanicMessage, TaskError};
