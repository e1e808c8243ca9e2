//! Running one step of a task, and ending it, with every panic contained.

use alloc::boxed::Box;
use core::cell::RefCell;
use core::task::Poll;

use super::cell::Held;
use super::frame::Frame;
use super::state::{self, Suspended};
use super::{Body, Home, Kind, Outcome, TaskRef, Why};
use crate::error::TaskError;
use crate::platform::{self, contain, on_trap};
use crate::sync::{AtomicBool, AtomicU64, Relaxed, Release};

pub(crate) type AfterTask = dyn Fn(Result<(), &TaskError>) + Send + Sync;

/// What a pool's user wants called around each task.
#[derive(Default)]
pub(crate) struct TaskHooks {
    pub(crate) before: Option<Box<dyn Fn() + Send + Sync>>,
    pub(crate) after: Option<Box<AfterTask>>,
}

impl TaskHooks {
    pub(crate) fn if_any(&self) -> Option<&Self> {
        (self.before.is_some() || self.after.is_some()).then_some(self)
    }
}

/// On whose behalf a thread runs tasks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Runner<'a> {
    pub(crate) home: Option<&'a Home>,
    pub(crate) hooks: Option<&'a TaskHooks>,
    /// Only this thread writes it.
    pub(crate) completed: Option<&'a AtomicU64>,
    /// The thread's name, if it is a worker of `home`.
    pub(crate) worker: Option<&'a str>,
    /// Set while the thread should start nothing more, because its pool has too many.
    pub(crate) surplus: Option<&'a AtomicBool>,
    /// It runs a hook at the end of a thread or a pool, which is no worker any more and which no stop cancels.
    pub(crate) is_leaving: bool,
    /// The task runs in its caller's place, and so is cancelled with it.
    pub(crate) is_caller: bool,
}

impl Runner<'_> {
    pub(crate) fn caller() -> Self {
        Self { is_caller: true, ..Self::default() }
    }

    /// Lends a runner for a task that runs as part of the current one, which alone is counted.
    pub(crate) fn with_nested<R>(run: impl FnOnce(&Runner<'_>) -> R) -> R {
        let outer = |frame: Option<&Frame<'_>>| {
            let Runner { home, hooks, is_caller, .. } =
                frame.map_or_else(Runner::default, |frame| *frame.runner);
            run(&Runner { home, hooks, is_caller, ..Runner::default() })
        };
        Frame::current(outer)
    }

    /// Runs users' code between the hooks, and turns its panic into an outcome.
    #[inline(always)]
    pub(crate) fn call<T>(&self, step: impl FnOnce() -> Poll<Outcome<T>>) -> Poll<Outcome<T>> {
        if let Some(TaskHooks { before: Some(before), .. }) = self.hooks {
            shield(self.home, before);
        }
        platform::check_stack();
        let polled = contain(step).unwrap_or_else(|panic| Poll::Ready(Err(TaskError::from_panic(panic))));
        if self.hooks.is_some() {
            // A copy, so that the outcome can stay in registers when there are no hooks.
            let error = if let Poll::Ready(Err(error)) = &polled { Some(error.clone()) } else { None };
            self.after(error.as_ref().map_or(Ok(()), Err));
        }
        polled
    }

    /// Like `call`, for code that always finishes.
    #[inline(always)]
    pub(crate) fn call_once<T>(&self, body: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        match self.call(|| Poll::Ready(body())) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => unreachable!(),
        }
    }

    pub(crate) fn after(&self, outcome: Result<(), &TaskError>) {
        if let Some(TaskHooks { after: Some(after), .. }) = self.hooks {
            shield(self.home, || after(outcome));
        }
    }

    /// Whether to start another task. A worker without a thread of its own takes turns with its host.
    #[inline(always)]
    pub(crate) fn may_go_on(&self) -> bool {
        self.surplus.is_none_or(|surplus| !surplus.load(Relaxed) && platform::can_block())
    }

    #[inline(always)]
    pub(crate) fn count(&self, tasks: u64) {
        if let Some(completed) = self.completed {
            completed.store(completed.load(Relaxed) + tasks, Release);
        }
    }
}

/// Gives a failure that no handle delivers to the host's `on_error`.
#[cold]
pub(crate) fn report(home: Option<&Home>, error: &TaskError) {
    match home {
        Some(home) => home.report(error),
        None => platform::print_error(error),
    }
}

/// Runs a hook, a destructor or a waker, and reports its panic.
#[inline]
pub(crate) fn shield(home: Option<&Home>, foreign: impl FnOnce()) {
    let trapped = |message: &str| report(home, &TaskError::panicked(message));
    if let Err(panic) = on_trap(trapped, || contain(foreign)) {
        report(home, &TaskError::from_panic(panic));
    }
}

/// Calls `each` for every item, even if it traps for some.
pub(crate) fn for_each_surely<T>(items: impl IntoIterator<Item = T>, each: impl Fn(T)) {
    fn go_on<T>(items: &RefCell<impl Iterator<Item = T>>, each: &impl Fn(T)) {
        let next = || items.borrow_mut().next();
        on_trap(|_| go_on(items, each), || core::iter::from_fn(next).for_each(each));
    }
    go_on(&RefCell::new(items.into_iter()), &each);
}

/// What ending a task of this kind sets besides DONE.
#[inline]
pub(super) const fn exit_flag(kind: Kind) -> u64 {
    if matches!(kind, Kind::Batch) { 0 } else { state::EXITED }
}

#[inline]
pub(super) fn run<B: Body>(mut held: Held<B>, runner: &Runner<'_>) {
    let caller = if B::IS_RELAY { &Runner { hooks: None, ..*runner } } else { runner };
    loop {
        // A stage may have been cancelled while it waited for the trampoline.
        if !B::KIND.runs_on_host() && held.task().state().is_done() {
            return abort(held, TaskError::Cancelled);
        }
        let polled = held.split(
            #[inline(always)]
            |held, task| {
                let trapped = |message: &str| {
                    let error = TaskError::panicked(message);
                    let settle = || {
                        runner.count(1);
                        task.end_trapped(error.clone());
                    };
                    on_trap(|_| settle(), || caller.after(Err(&error)));
                    settle();
                };
                Frame::enter(
                    Some(task),
                    runner,
                    #[inline(always)]
                    || {
                        on_trap(
                            trapped,
                            #[inline(always)]
                            || caller.call(|| held.step()),
                        )
                    },
                )
            },
        );
        if let Poll::Ready(outcome) = polled {
            if outcome.is_err() {
                held.task().hush_if_stopped(runner);
            }
            runner.count(1);
            held.drop_body().finish(outcome);
            return;
        }
        held.task().prepare_to_suspend();
        let phase = if B::KIND.runs_on_host() { state::QUEUED } else { state::RUNNING };
        match held.task().header().state.suspend(phase) {
            Suspended::Idle if B::KIND.runs_on_host() => return,
            Suspended::Idle => return held.task().answer_watchers(),
            Suspended::Again if B::KIND.runs_on_host() => return held.release().resume_on(runner.home),
            Suspended::Again => {}
            Suspended::Ended => {
                held.task().cut_short();
                runner.count(1);
                // A job that is run by hand has no worker to count it.
                if runner.completed.is_none() && held.task().state().is_hosted() {
                    held.task().home().inspect(|home| home.release(None, 1, Why::Cancelled));
                }
                return abort(held, TaskError::Cancelled);
            }
        }
    }
}

pub(super) fn abort<B: Body>(mut held: Held<B>, error: TaskError) {
    held.split(|held, task| {
        on_trap(|_| task.end_trapped(error.clone()), || task.shield(|| held.abort(&error)));
    });
    let cancelled = held.task().state().is_cancelled();
    let emptied = held.drop_body();
    if cancelled {
        emptied.end();
    } else {
        emptied.finish(Err(error));
    }
}

/// Drops an outcome that nobody will read, and reports the failures in it.
pub(super) fn discard<B: Body>(task: &TaskRef, outcome: Outcome<B::Output>) {
    let state = task.state();
    let report = |error: &TaskError| {
        if !error.is_expected() {
            report(task.home().as_deref(), error);
        }
    };
    match &outcome {
        _ if state.is_quiet() => {}
        Ok(output) => B::failures(output, &report),
        Err(_) if state.is_cancelled() => {}
        Err(error) => report(error),
    }
    task.shield(|| drop(outcome));
}
