//! Refusals, and the cutting of the user's text wherever it is repeated.

use std::fmt;

/// Why a set-up, file, link or trace was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetupError {
    /// The field at fault, such as `pool.core_threads`; or `file`, `link`, `trace` or `session`.
    pub field: String,
    /// What is wrong and what is allowed.
    pub message: String,
}

impl SetupError {
    pub(crate) fn new(field: &str, message: impl fmt::Display) -> Self {
        Self { field: shorten(field.to_owned(), QUOTED_CHARS), message: message.to_string() }
    }

    pub(crate) fn not_allowed(field: &str, given: &str, allowed: impl fmt::Display) -> Self {
        let given = shorten(given.to_owned(), QUOTED_CHARS);
        Self::new(field, format!("{given:?} is not allowed; use {allowed}"))
    }

    /// Refuses input of more than `most` bytes.
    pub(crate) fn check_size(field: &str, bytes: usize, most: usize) -> Result<(), Self> {
        if bytes > most {
            return Err(Self::new(field, format!("too large; the limit is {most} bytes")));
        }
        Ok(())
    }
}

impl fmt::Display for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.field, self.message)
    }
}

impl std::error::Error for SetupError {}

/// How much of the user's text a message repeats.
pub(crate) const QUOTED_CHARS: usize = 40;

/// Cuts `text` to `most` characters and marks the cut.
pub(crate) fn shorten(text: String, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
