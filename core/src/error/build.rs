//! A setting that cannot work.

use alloc::string::String;
use core::fmt;

use super::TaskError;

/// A bad setting. The message names it and says what is allowed.
#[doc(alias = "IllegalArgumentException")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuildError {
    setting: &'static str,
    problem: String,
}

impl BuildError {
    pub(crate) fn new(setting: &'static str, problem: impl Into<String>) -> Self {
        Self { setting, problem: problem.into() }
    }

    /// The builder method that set the bad value, such as `max_threads`.
    pub fn setting(&self) -> &'static str {
        self.setting
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.setting, self.problem)
    }
}

impl core::error::Error for BuildError {}

impl From<BuildError> for TaskError {
    fn from(error: BuildError) -> Self {
        Self::failed(error)
    }
}

#[cfg(feature = "std")]
impl From<BuildError> for std::io::Error {
    fn from(error: BuildError) -> Self {
        Self::new(std::io::ErrorKind::InvalidInput, error)
    }
}
