//! Blocking until a task is done.

use alloc::vec::Vec;
use core::task::Waker;
use core::time::Duration;

use super::watcher::{self, Need, Stake, Watcher};
use super::{Frame, Lead, NEVER, TaskRef, Until, after, current, trampoline};
use crate::error::TaskError;
use crate::platform;
use crate::sync::{Arc, Patience, STREAM_PAUSE, pause_for};

/// A thread that finds this many outcomes ready in a row is reading a stream of them.
const STREAM: u32 = 4;
/// This many entries may be the awaited one and the remains of earlier ones. More mean that the workers are busy,
/// and could use the waiter's core.
const SHORT_BACKLOG: u64 = 4;
/// Behind this many queued tasks a waiter first takes a nap, so that many results gather for one wake-up. That
/// spares the workers a system call for each, and may delay one result by the nap.
const LONG_BACKLOG: u64 = 32;
const NAP: Duration = Duration::from_micros(150);
/// After this many, the workers are far enough ahead for it to fetch their cells early.
const LONG_STREAM: u32 = 64;

#[inline]
pub(super) fn note_get(task: &TaskRef) {
    if platform::with_local(|local| local.gets.replace(local.gets.get().wrapping_add(1))) >= LONG_STREAM {
        task.prefetch_successors();
    }
}

/// Sleeps until `ready` or `deadline`, and returns whether it is ready. The caller has arranged a wake-up.
pub(crate) fn park_until(deadline: u64, ready: impl Fn() -> bool) -> bool {
    while !ready() {
        match deadline {
            NEVER => platform::park(None),
            _ => match deadline.checked_sub(platform::now()) {
                Some(left @ 1..) => platform::park(Some(Duration::from_nanos(left))),
                _ => return false,
            },
        }
    }
    true
}

/// The stages at the top of a blocked thread's stack, each with what it was blocked on before.
///
/// A worker that waits for one of them must know of the task, which may be queued in its pool with nobody else to run it.
struct BlockedStages(Vec<(TaskRef, Option<TaskRef>)>);

impl BlockedStages {
    fn on(awaited: &TaskRef) -> Self {
        Frame::current(|frame| {
            let stages = frame.into_iter().flat_map(Frame::stages);
            Self(stages.map(|stage| (stage.clone(), stage.replace_awaited(Some(awaited.clone())))).collect())
        })
    }
}

impl Drop for BlockedStages {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|(stage, before)| _ = stage.replace_awaited(before));
    }
}

impl TaskRef {
    /// Blocks until the task is done, or fails once the current task is cancelled. A worker that waits without
    /// a limit runs what it is waiting for.
    pub(crate) fn wait(&self, limit: Option<Duration>) -> Result<(), TaskError> {
        self.wait_with(limit, |waker| self.listen(Until::Done, waker))
    }

    /// The same for the only user of the task's handle, whose waker needs no allocation.
    pub(super) fn wait_as_owner(&self) -> Result<(), TaskError> {
        self.wait_with(None, |waker| self.wake_when_done(waker))
    }

    fn wait_with<G>(
        &self,
        limit: Option<Duration>,
        listen: impl FnOnce(Waker) -> G,
    ) -> Result<(), TaskError> {
        trampoline::flush();
        if self.is_done() {
            return Ok(());
        }
        if limit == Some(Duration::ZERO) {
            return Err(TaskError::TimedOut);
        }
        if current::is_cancelled() {
            return Err(TaskError::Cancelled);
        }
        if limit.is_none() && Frame::current(|frame| frame.is_some()) {
            return self.wait_inside_task(|watcher| watcher.wait(|| self.stake(), || self.is_done()));
        }
        if !platform::can_block() {
            return Err(TaskError::WouldBlock);
        }
        let deadline = limit.map_or(NEVER, |limit| after(platform::now(), limit));
        // At a worker's heels, every look would take the next task's cache line from it.
        if platform::with_local(|local| local.gets.take()) >= STREAM && Patience::is_possible() {
            pause_for(STREAM_PAUSE);
        }
        let backlog = || self.home().and_then(|home| home.backlog()).unwrap_or(0);
        if Patience::spin_on_this_thread_unless(|| self.is_done(), || backlog() > SHORT_BACKLOG) {
            return Ok(());
        }
        self.nudge();
        if limit.is_none() && backlog() > LONG_BACKLOG {
            platform::park(Some(NAP));
            if self.is_done() {
                return Ok(());
            }
        }
        let waker = platform::thread_waker();
        let _listeners = (current::listen(&waker), listen(waker));
        match park_until(deadline, || self.is_done() || current::is_cancelled()) {
            _ if self.is_done() => Ok(()),
            true => Err(TaskError::Cancelled),
            false => Err(TaskError::TimedOut),
        }
    }

    /// Blocks until the task is done, even if the current task is cancelled.
    pub(crate) fn wait_regardless(&self) -> Result<(), TaskError> {
        self.wait_inside_task(|watcher| watcher.wait_regardless(|| self.stake(), || self.is_done()))
    }

    fn nudge(&self) {
        self.home().iter().flat_map(|home| home.ancestry()).for_each(|home| home.nudge());
    }

    /// What waiting for this task now amounts to for the pool that this thread works for.
    pub(crate) fn stake(&self) -> Stake {
        let on_own_pool = |frame: Option<&Frame<'_>>| {
            let (_, pool) = frame?.worker()?;
            Some(self.home()?.ancestry().any(|home| home.is(&**pool)))
        };
        // Once a timer has a worker, it ends only if that worker gets on.
        let ends_by_time = self.due().is_some() && !(self.kind().runs_on_host() && self.state().is_running());
        if !ends_by_time && Frame::current(on_own_pool) == Some(true) {
            Stake::OnPool
        } else {
            Stake::Elsewhere
        }
    }

    fn wait_inside_task(
        &self,
        wait: impl Fn(&Arc<Watcher>) -> Result<(), TaskError>,
    ) -> Result<(), TaskError> {
        watcher::help(self);
        while !self.is_done() {
            let (watcher, _blocked) = (Watcher::new(), BlockedStages::on(self));
            let _listener = self.listen(Until::Done, watcher.clone().into());
            watcher.tell(Lead::Task(self.clone()), Need::Certain);
            wait(&watcher)?;
        }
        Ok(())
    }
}
