//! Runs stages and cancellations inline, in constant stack.
//!
//! Shallow ones nest as plain calls, so that `complete` returns with its dependents done. Past a limit they
//! wait in a list, which a call further out works through.
#![allow(unsafe_code)]

use alloc::collections::VecDeque;
use core::cell::{Cell, RefCell};

use super::run::for_each_surely;
use super::{Claim, Runner, TaskRef};
use crate::error::TaskError;
use crate::platform::{can_block, on_trap, with_local};

/// The call at this depth owns the list.
const LIST_DEPTH: u32 = 4;
/// Deeper calls wait in the list. A larger gap means fewer trips through it, and more stack.
const MOST_DEPTH: u32 = 8;
/// Each stage in the list that blocks runs the next ones on top of itself. Past this many, another thread takes them.
const MOST_FLUSHES: u32 = 16;

pub(crate) enum Deferred {
    Run(Claim),
    Cancel(TaskRef),
    /// Quietly ends a task that nobody needs any more.
    Abandon(TaskRef),
}

#[derive(Default)]
struct List {
    waiting: RefCell<VecDeque<Deferred>>,
    /// How many waits are working through it, one inside the other.
    flushes: Cell<u32>,
}

impl List {
    fn run_all(&self) {
        let next = || self.waiting.borrow_mut().pop_front();
        for_each_surely(core::iter::from_fn(next), |work| work.run_at(LIST_DEPTH + 1));
    }
}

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
    on_trap(|_| leave(), || on_trap(|_| list.run_all(), body));
    leave();
}

#[inline]
pub(crate) fn perform(work: Deferred) {
    match with_local(|local| local.depth.get()) {
        LIST_DEPTH => {
            let list = List::default();
            using(&list, || {
                work.run_at(LIST_DEPTH + 1);
                list.run_all();
            });
        }
        depth @ ..MOST_DEPTH => work.run_at(depth + 1),
        _ => with_list(|list| list.expect("a deep call has a list").waiting.borrow_mut().push_back(work)),
    }
}

/// Runs what is waiting on this thread. A thread does so before it blocks, or it might wait for itself.
pub(crate) fn flush() {
    with_list(|list| {
        let Some(list) = list.filter(|list| !list.waiting.borrow().is_empty()) else { return };
        let outer = list.flushes.get();
        if outer < MOST_FLUSHES {
            list.flushes.set(outer + 1);
            on_trap(|_| list.flushes.set(outer), || list.run_all());
            list.flushes.set(outer);
        } else if can_block() {
            crate::time::run_elsewhere(list.waiting.take());
        }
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
    list.waiting.into_inner()
}
