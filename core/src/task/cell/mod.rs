//! The memory of a task: one cell for its state, its body and its outcome.
//!
//! Who may touch what:
//!
//! 1. The **body** belongs to the thread that set RUNNING, which a [`Claim`] stands for.
//! 2. The **outcome** belongs to that thread too until it sets DONE, and from then on to the one [`Ticket`].
//!    It holds a value only if DONE was set by `State::finish`.
//! 3. The cell lives while any [`TaskRef`] does. Its body and outcome are gone before the last one.
//! 4. A body that **borrows** is dropped, with any outcome that has no ticket, before EXITED is set.
//! 5. An **idle** body that is extensible or watched belongs to whoever holds the waiters' lock. So whoever sets
//!    RUNNING on one passes through that lock before touching it.
#![allow(unsafe_code)]

mod reference;
mod rights;

use alloc::alloc::Layout;
use core::any::TypeId;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit, offset_of};
use core::ptr::NonNull;

use rights::Emptied;
pub(super) use rights::Held;
pub(crate) use rights::{Claim, Ticket};

use super::context::{self, Context};
use super::home::{HomeSlot, allocate};
use super::run::{self, Runner};
use super::state::{self, State};
use super::waiters::Waiters;
use super::{Asker, Blocks, Body, Home, Kind, Outcome};
use crate::error::TaskError;
use crate::sync::{AtomicU64, Lock, UnsafeCell};

#[repr(C)]
pub(super) struct Header {
    pub(super) state: State,
    vtable: &'static Vtable,
    home: HomeSlot,
    pub(super) waiters: Lock<Waiters>,
}

#[repr(C)]
struct Front<T> {
    header: Header,
    outcome: UnsafeCell<MaybeUninit<Outcome<T>>>,
}

#[repr(C)]
struct Cell<B: Body> {
    front: Front<B::Output>,
    body: UnsafeCell<ManuallyDrop<B>>,
}

#[repr(C)]
struct TimedCell<B: Body> {
    cell: Cell<B>,
    due: AtomicU64,
}

struct Vtable {
    kind: Kind,
    extensible: Option<fn() -> TypeId>,
    layout: Layout,
    /// Zero if the cell has no due time.
    due_offset: usize,
    run: unsafe fn(Claim, &Runner<'_>),
    abort: unsafe fn(Claim, TaskError),
    fail_leaking_body: unsafe fn(Claim, TaskError),
    discard_outcome: unsafe fn(&TaskRef),
    reveal: unsafe fn(&TaskRef, Asker<'_>),
}

impl<B: Body> Cell<B> {
    const VTABLE: Vtable = Vtable {
        kind: B::KIND,
        extensible: B::EXTENSIBLE,
        layout: Layout::new::<Self>(),
        due_offset: 0,
        run: |claim, runner| run::run(Held::<B>(claim.0, PhantomData), runner),
        abort: |claim, error| run::abort(Held::<B>(claim.0, PhantomData), error),
        fail_leaking_body: |claim, error| _ = Emptied::<B>(claim.0, PhantomData).finish(Err(error)),
        // SAFETY: its caller, the ticket, owns the outcome (rule 2).
        discard_outcome: |task| run::discard::<B>(task, unsafe { task.read_outcome() }),
        // SAFETY: its caller has the body under rule 5.
        reveal: |task, asker| unsafe {
            task.with_body(|body: &mut ManuallyDrop<B>| body.reveal(task, asker))
        },
    };
    const TIMED_VTABLE: Vtable = Vtable {
        layout: Layout::new::<TimedCell<B>>(),
        due_offset: offset_of!(TimedCell<B>, due),
        ..Self::VTABLE
    };
}

/// How a new cell starts.
pub(crate) struct Start {
    bits: u64,
    home: Option<Home>,
    memory: Option<NonNull<u8>>,
    due: Option<u64>,
    /// `None` until it has been captured.
    context: Option<Option<Context>>,
}

impl Start {
    #[inline]
    pub(crate) fn at(home: Option<Home>) -> Self {
        Self { bits: 0, home, memory: None, due: None, context: None }
    }

    /// With an alarm at `due` on the clock of `home`.
    #[inline]
    pub(crate) fn timer(home: &Home, due: u64) -> Self {
        Self { bits: state::ARMED, due: Some(due), ..Self::at(Some(home.clone())) }
    }

    /// Hosted and on the roster, where the caller then puts it.
    #[inline]
    pub(crate) fn enlisted(self) -> Self {
        Self { bits: self.bits | state::HOSTED | state::ENLISTED, ..self }
    }

    /// With no failure of its own to report.
    #[inline]
    pub(crate) fn quiet(self) -> Self {
        Self { bits: self.bits | state::QUIET, ..self }
    }

    /// `shutdown_now` cancels it instead of handing it back.
    pub(crate) fn unreturnable(self) -> Self {
        Self { bits: self.bits | state::UNRETURNABLE, ..self }
    }

    /// Hosted, with no admission of its own.
    #[inline]
    pub(crate) fn hosted(self) -> Self {
        Self { bits: self.bits | state::HOSTED, ..self }
    }
}

/// A counted reference to a task of any type.
pub(crate) struct TaskRef(NonNull<Header>);

// SAFETY: bodies and outputs are `Send`, and the rules above give each to one thread at a time.
unsafe impl Send for TaskRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for TaskRef {}

/// A reference to a task that remembers the type of its body.
pub(crate) struct Typed<B>(pub(crate) TaskRef, PhantomData<fn(B) -> B>);

/// Makes a task.
#[inline]
pub(crate) fn create<B: Body + 'static>(body: B, start: Start) -> (Typed<B>, Ticket<B::Output>) {
    // SAFETY: the body borrows nothing.
    unsafe { create_unchecked(body, start) }
}

/// Makes a task that holds a place in the queue of `home`, in one of that host's blocks. The context is captured
/// before the queue is locked, because that may call a subscriber.
#[inline]
pub(crate) fn create_placed<B: Body + 'static>(
    body: B,
    context: Option<Context>,
    home: &Home,
    blocks: &mut Blocks,
) -> (Typed<B>, Ticket<B::Output>) {
    let layout = Cell::<B>::VTABLE.layout;
    let placed = state::PLACED | state::HOSTED;
    // A future may live long, and would keep its whole block.
    let start = if Blocks::fits(layout) && B::KIND == Kind::Call {
        let (memory, home) = blocks.carve(home, layout);
        Start { bits: placed | state::IN_BLOCK, memory: Some(memory), ..Start::at(Some(home)) }
    } else {
        Start { bits: placed, ..Start::at(Some(home.clone())) }
    };
    create(body, Start { context: Some(context), ..start })
}

/// Makes a task with a pass to the queue of `home` and no handle, in one of that host's blocks. Returns two references.
#[inline]
pub(crate) fn create_passed<B: Body + 'static>(body: B, home: &Home, blocks: &mut Blocks) -> [TaskRef; 2] {
    let (memory, home) = blocks.carve(home, Cell::<B>::VTABLE.layout);
    let bits = state::PASSED | state::HOSTED | state::QUIET | state::IN_BLOCK;
    let start = Start { bits, memory: Some(memory), context: Some(None), ..Start::at(Some(home)) };
    // SAFETY: the body borrows nothing.
    unsafe { create_cell(body, start) }
}

/// Makes a task that borrows.
///
/// # Safety
///
/// What `B` borrows stays alive until the task has exited (rule 4).
pub(crate) unsafe fn create_borrowing<B: Body>(body: B) -> (Typed<B>, Ticket<B::Output>) {
    // SAFETY: the caller's promise.
    unsafe { create_unchecked(body, Start::at(None).unreturnable()) }
}

#[inline(always)]
unsafe fn create_unchecked<B: Body>(body: B, start: Start) -> (Typed<B>, Ticket<B::Output>) {
    // SAFETY: the caller's promise.
    let [own, task] = unsafe { create_cell(body, Start { bits: start.bits | state::HANDLE, ..start }) };
    (Typed(own, PhantomData), Ticket { task, spent: false, output: PhantomData })
}

#[inline(always)]
unsafe fn create_cell<B: Body>(body: B, start: Start) -> [TaskRef; 2] {
    let Start { mut bits, home, memory, due, context } = start;
    let vtable = if due.is_some() { &Cell::<B>::TIMED_VTABLE } else { &Cell::<B>::VTABLE };
    let memory = memory.unwrap_or_else(|| allocate(vtable.layout));
    let context = context.unwrap_or_else(|| B::KIND.takes_context().then(context::capture)?);
    bits |= 2 * state::REF;
    bits |= if context.is_some() { state::CONTEXT } else { 0 };
    bits |= if B::KIND.starts_ready() { state::QUEUED } else { 0 };
    let header = Header {
        state: State::new(bits),
        vtable,
        home: HomeSlot::new(home),
        waiters: Lock::new(Waiters::new(context)),
    };
    let front = Front { header, outcome: UnsafeCell::new(MaybeUninit::uninit()) };
    let cell = Cell { front, body: UnsafeCell::new(ManuallyDrop::new(body)) };
    // SAFETY: the memory is fresh and has the vtable's layout.
    unsafe {
        match due {
            Some(due) => memory.cast().write(TimedCell { cell, due: AtomicU64::new(due) }),
            None => memory.cast().write(cell),
        }
    }
    [TaskRef(memory.cast()), TaskRef(memory.cast())]
}
