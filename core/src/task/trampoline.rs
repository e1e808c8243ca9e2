//! Runs stages and cancellations inline, in constant stack.
//!
//! Shallow ones nest as plain calls, so that `complete` returns with its dependents done. Past a limit they
//! wait in a list, which a call further out works through.
#![allow(unsafe_code)]

use alloc::collections::VecDeque;
use core::cell::RefCell;

use super::run::for_each_surely;
use super::{Claim, Runner, TaskRef};
use crate::error::TaskError;
use crate::platform::{on_trap, with_local};

/// The call at this depth owns the list.
const LIST_DEPTH: u32 = 4;
/// Deeper calls wait in the list. A larger gap means fewer trips through it, and more stack.
const MOST_DEPTH: u32 = 8;

pub(crate) enum Deferred {
    Run(Claim),
    Cancel(TaskRef),
    /// Quietly ends a task that nobody needs any more.
    Abandon(TaskRef),
}

type List = RefCell<VecDeque<Deferred>>;

impl Deferred {
    #[inline]
    fn run_at(self, depth: u32) {
        let outer = with_local(|local| local.depth.replace(depth));
        match self {
            Self::Run(claim) => claim.run(&Runner::default()),
            Self::Cancel(task) => _ = task.cancel(),
            Self::Abandon(task) => _ = task.abort(TaskError::Abandoned, true),
        }
        with_local(|local| local.depth.set(outer));
    }
}

#[inline]
fn with_list<R>(access: impl FnOnce(Option<&List>) -> R) -> R {
    // SAFETY: the slot points at the list of a `using` that is still on this thread's stack.
    access(unsafe { with_local(|local| local.trampoline.get()).cast::<List>().as_ref() })
}

fn using(list: &List, body: impl FnOnce()) {
    let (outer, depth) = with_local(|local| (local.trampoline.get(), local.depth.get()));
    let leave = || {
        with_local(|local| local.trampoline.set(outer));
        with_local(|local| local.depth.set(depth));
    };
    with_local(|local| local.trampoline.set(core::ptr::from_ref(list).cast()));
    on_trap(|_| leave(), || on_trap(|_| flush(), body));
    leave();
}

#[inline]
pub(crate) fn perform(work: Deferred) {
    match with_local(|local| local.depth.get()) {
        LIST_DEPTH => using(&List::default(), || {
            work.run_at(LIST_DEPTH + 1);
            flush();
        }),
        depth @ ..MOST_DEPTH => work.run_at(depth + 1),
        _ => with_list(|list| list.expect("a deep call has a list").borrow_mut().push_back(work)),
    }
}

/// Runs what is waiting on this thread. A thread does so before it blocks, or it might wait for itself.
pub(crate) fn flush() {
    with_list(|list| {
        let Some(list) = list else { return };
        let next = || list.borrow_mut().pop_front();
        for_each_surely(core::iter::from_fn(next), |work| work.run_at(LIST_DEPTH + 1));
    });
}

/// Runs `body`, and only then the stages that it released, which may wait for what it has yet to do.
pub(crate) fn postponing(body: impl FnOnce()) {
    for_each_surely(collect(body), perform);
}

/// Runs `body`, and returns the stages that it released instead of running them.
pub(crate) fn collect(body: impl FnOnce()) -> VecDeque<Deferred> {
    let list = List::default();
    using(&list, || {
        with_local(|local| local.depth.set(MOST_DEPTH));
        body();
    });
    list.into_inner()
}
