//! A thread that is about to start, and the work that it will do.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::sync::Arc;
use core::fmt;
use core::task::Waker;
use core::time::Duration;

use super::host;

/// The life of a worker or of the timer driver, cut into steps so that a host without threads can run it too.
pub(crate) trait Activity: Send {
    /// Works for a while. Calling it early is harmless. Every call passes a waker for the same thread.
    fn step(&mut self, waker: &Waker) -> Step;

    /// No step will ever run.
    fn never_started(self: Box<Self>, cause: StartError);

    /// Where the host leaves the means to wait for the thread's end, if anyone wants to.
    #[allow(dead_code, reason = "only native threads can be joined")]
    fn joiner(&self) -> Option<host::Joiner> {
        None
    }
}

/// When an [`Activity`] wants its next step.
pub(crate) enum Step {
    Again,
    /// When woken, or when the clock reaches this many nanoseconds.
    Sleep(Option<u64>),
    Done,
}

/// A thread that a pool wants. A thread factory starts it, runs it on a thread of its own, or refuses it.
///
/// Dropping it counts as a refusal.
#[doc(alias = "ThreadFactory")]
pub struct NewThread {
    name: String,
    stack_size: Option<usize>,
    /// `None` once it runs or has failed.
    pub(super) activity: Option<Box<dyn Activity>>,
}

impl NewThread {
    pub(crate) fn new(name: String, stack_size: Option<usize>, activity: Box<dyn Activity>) -> Self {
        super::barrier::prepare();
        Self { name, stack_size, activity: Some(activity) }
    }

    /// The name that the pool chose, such as `notify-2`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The stack size in bytes, if the pool was given one.
    pub fn stack_size(&self) -> Option<usize> {
        self.stack_size
    }

    /// Starts the thread in the platform's usual way.
    pub fn start(self) -> Result<(), StartError> {
        host::start(self)
    }

    /// Does the thread's work on the calling thread, which must be able to block, and returns when it retires.
    pub fn run(mut self) {
        if !host::can_block() {
            return self.fail(StartError::new("`NewThread::run` needs a thread that may block"));
        }
        let Some(mut activity) = self.activity.take() else { return };
        let waker = host::thread_waker();
        loop {
            match activity.step(&waker) {
                Step::Again => {}
                Step::Sleep(None) => host::park(None),
                Step::Sleep(Some(until)) => {
                    host::park(Some(Duration::from_nanos(until.saturating_sub(host::now()))));
                }
                Step::Done => return,
            }
        }
    }

    /// Tells the pool that the thread will never start, and why.
    pub fn fail(mut self, cause: StartError) {
        if let Some(activity) = self.activity.take() {
            activity.never_started(cause);
        }
    }
}

impl Drop for NewThread {
    fn drop(&mut self) {
        if let Some(activity) = self.activity.take() {
            activity.never_started(StartError::new("the thread was dropped before it ran"));
        }
    }
}

impl fmt::Debug for NewThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NewThread").field("name", &self.name).field("stack_size", &self.stack_size).finish()
    }
}

/// Why a thread did not start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StartError(Arc<str>);

impl StartError {
    /// An error with this cause.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string().into())
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "could not start a thread: {}", self.0)
    }
}

impl core::error::Error for StartError {}

#[cfg(feature = "std")]
impl From<std::io::Error> for StartError {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}
