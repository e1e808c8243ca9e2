//! The tasks on this thread's stack, innermost first.
#![allow(unsafe_code)]

use super::{Home, Host, Kind, Runner, TaskRef, context};
use crate::platform::with_local;

pub(crate) struct Frame<'a> {
    outer: *const (),
    /// `None` for closures that run straight from a queue.
    pub(crate) task: Option<&'a TaskRef>,
    pub(crate) runner: &'a Runner<'a>,
}

impl Drop for Frame<'_> {
    #[inline]
    fn drop(&mut self) {
        with_local(|local| local.frame.set(self.outer));
    }
}

impl Frame<'_> {
    /// Runs `body` as `task`, in that task's context.
    #[inline(always)]
    pub(crate) fn enter<R>(task: Option<&TaskRef>, runner: &Runner<'_>, body: impl FnOnce() -> R) -> R {
        let frame = Frame { outer: with_local(|local| local.frame.get()), task, runner };
        with_local(|local| local.frame.set((&raw const frame).cast()));
        context::enter(task.and_then(TaskRef::context).as_ref(), body)
    }

    /// Looks at the innermost frame.
    #[inline]
    pub(crate) fn current<R>(look: impl FnOnce(Option<&Frame<'_>>) -> R) -> R {
        // SAFETY: the slot points at a frame of a call that is still on this thread's stack.
        look(unsafe { with_local(|local| local.frame.get()).cast::<Frame<'_>>().as_ref() })
    }

    /// This frame and those around it.
    pub(crate) fn outwards(&self) -> impl Iterator<Item = &Frame<'_>> {
        // SAFETY: an outer frame outlives an inner one.
        core::iter::successors(Some(self), |frame| unsafe { frame.outer.cast::<Frame<'_>>().as_ref() })
    }

    /// The stages from this frame outwards, up to the first task of another kind.
    pub(super) fn stages(&self) -> impl Iterator<Item = &TaskRef> {
        self.outwards().map_while(|frame| frame.task).take_while(|task| task.kind() == Kind::Stage)
    }

    /// The runner of the pool that this thread is a worker of.
    pub(crate) fn worker(&self) -> Option<(&Runner<'_>, &Home)> {
        let runner = self
            .outwards()
            .map(|frame| frame.runner)
            .find(|runner| runner.worker.is_some() && !runner.is_leaving)?;
        Some((runner, runner.home?))
    }

    /// Whether this thread is in the middle of running something for `host`.
    pub(crate) fn is_inside(host: &dyn Host) -> bool {
        let runs_for_host = |frame: &Frame<'_>| frame.runner.home.is_some_and(|home| home.is(host));
        Self::current(|frame| frame.is_some_and(|frame| frame.outwards().any(runs_for_host)))
    }
}
