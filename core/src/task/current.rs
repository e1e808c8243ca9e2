//! What a task can ask about itself: the stand-in for Java's interruption.
//!
//! A task counts as cancelled once its handle is, once the `invoke_any` it belongs to has a winner, and once its
//! pool is stopped by `shutdown_now`. The flag never clears, and never reaches the worker's next task.
//! It ends that task's sleeps, and its waits for handles, for room and for a pool's end.

use alloc::string::String;
use alloc::task::Wake;
use alloc::vec::Vec;
use core::fmt;
use core::task::Waker;
use core::time::Duration;

use super::wait::park_until;
use super::{Frame, Listener, TaskRef, Until, after, trampoline};
use crate::error::TaskError;
use crate::platform;
use crate::sync::{Arc, Lock};

/// The tasks whose settling means that the current one should stop.
fn signals<'a>(frame: Option<&'a Frame<'_>>) -> impl Iterator<Item = &'a TaskRef> {
    let caller = |frame: &&'a Frame<'_>| frame.outwards().nth(1).filter(|_| frame.runner.is_caller);
    core::iter::successors(frame, caller).filter(|frame| !frame.runner.is_leaving).flat_map(|frame| {
        let hosts = frame.runner.home.into_iter().flat_map(|home| home.ancestry());
        frame.task.into_iter().chain(hosts.map(|home| home.roster().stop_signal()))
    })
}

/// Wakes `waker` when the current task is cancelled, for as long as the result lives.
pub(super) fn listen(waker: &Waker) -> Vec<Listener> {
    Frame::current(|frame| signals(frame).map(|signal| signal.listen(Until::Done, waker.clone())).collect())
}

/// Whether the current task should stop. Outside a task it is `false`.
#[doc(alias("isInterrupted", "interrupted"))]
pub fn is_cancelled() -> bool {
    Frame::current(|frame| signals(frame).any(TaskRef::is_done))
}

/// Blocks for `duration`, or returns [`TaskError::Cancelled`] as soon as the current task is cancelled.
///
/// On a [`VirtualScheduler`](crate::VirtualScheduler) it moves the virtual clock instead.
pub fn sleep(duration: Duration) -> Result<(), TaskError> {
    trampoline::flush();
    let simulated = Frame::current(|frame| {
        let own = frame?.task.and_then(TaskRef::home);
        let clock = frame?.runner.home.or(own.as_deref())?.clock();
        Some(clock.skip_to(after(clock.now(), duration), &is_cancelled))
    });
    if simulated != Some(true) && !duration.is_zero() && !is_cancelled() {
        if !platform::can_block() {
            return Err(TaskError::WouldBlock);
        }
        let deadline = after(platform::now(), duration);
        let _listeners = listen(&platform::thread_waker());
        park_until(deadline, is_cancelled);
    }
    if is_cancelled() { Err(TaskError::Cancelled) } else { Ok(()) }
}

/// Calls `callback` once if the current task is cancelled while the guard lives, or at once if it already is.
///
/// It runs on the thread that cancels. Use it to end a blocking call, by closing its socket for example.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let (ready, is_ready) = Promise::new();
/// let reader = executors::bounded_elastic().submit(move || {
///     let (sender, messages) = std::sync::mpsc::channel::<()>();
///     let _guard = current::on_cancel(move || drop(sender));
///     ready.complete(());
///     messages.recv()
/// })?;
/// is_ready.get()?;
/// reader.cancel();
/// reader.canceller().exited().get()?;
/// # Ok::<(), TaskError>(())
/// ```
pub fn on_cancel(callback: impl FnOnce() + Send + 'static) -> CancelGuard {
    struct Once<F> {
        callback: Lock<Option<F>>,
        task: Option<TaskRef>,
    }
    impl<F: FnOnce() + Send + 'static> Wake for Once<F> {
        fn wake(self: Arc<Self>) {
            // A guard may outlive its task, whose ordinary end is no cancellation.
            let ended =
                self.task.as_ref().map(TaskRef::state).is_some_and(|s| s.has_exited() && !s.is_cancelled());
            let callback = self.callback.lock().take();
            callback.into_iter().filter(|_| !ended).for_each(|callback| callback());
        }
    }
    let task = Frame::current(|frame| frame?.task.cloned());
    CancelGuard { _listeners: listen(&Arc::new(Once { callback: Lock::new(Some(callback)), task }).into()) }
}

/// Keeps the callback of [`on_cancel`] in force.
#[must_use = "the callback is withdrawn when the guard is dropped"]
pub struct CancelGuard {
    _listeners: Vec<Listener>,
}

impl fmt::Debug for CancelGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelGuard").finish_non_exhaustive()
    }
}

/// The name of the pool thread that this runs on, on every platform.
pub fn thread_name() -> Option<String> {
    Frame::current(|frame| frame?.outwards().find_map(|frame| frame.runner.worker).map(String::from))
}
