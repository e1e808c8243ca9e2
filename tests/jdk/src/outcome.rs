//! Outcomes, spelt as the JDK's side spells them.

use std::panic;

use workcrew::prelude::*;

/// A handle whose outcome can be read again and again.
pub struct Watched {
    pending: Option<Handle<String>>,
    outcome: String,
}

impl Watched {
    pub fn new(handle: Handle<String>) -> Self {
        Self { pending: Some(handle), outcome: "pending".into() }
    }

    pub fn outcome(&mut self) -> &str {
        match self.pending.take().map(Handle::try_get) {
            Some(Ok(outcome)) => self.outcome = outcome.unwrap_or_else(|error| name(&error)),
            Some(Err(handle)) => self.pending = Some(handle),
            None => {}
        }
        &self.outcome
    }
}

pub fn name(error: &TaskError) -> String {
    match error {
        TaskError::Failed(failure) => failure.to_string(),
        TaskError::Panicked(message) => message.to_string(),
        TaskError::Cancelled => "cancelled".into(),
        TaskError::Rejected(RejectReason::QueueFull) => "rejected".into(),
        TaskError::AllFailed(causes) if causes.is_empty() => "empty".into(),
        other => format!("{other:?}"),
    }
}

pub fn refusal(reason: RejectReason) -> String {
    match reason {
        RejectReason::QueueFull => "refused full".into(),
        RejectReason::Shutdown => "refused shutdown".into(),
        other => format!("refused {other:?}"),
    }
}

/// Ends a task as the program says: `value`, `failed` or `panicked`.
pub fn end(ending: &str) -> Result<(), String> {
    match ending {
        "value" => Ok(()),
        "failed" => Err(ending.into()),
        _ => panic_quietly(ending.into()),
    }
}

/// Panics without calling the hook, which would print.
pub fn panic_quietly(message: String) -> ! {
    panic::resume_unwind(Box::new(message))
}
