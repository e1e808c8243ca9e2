//! The memory of a task: one cell for its state, its body and its outcome.
//!
//! Who may touch what:
//!
//! 1. The **body** belongs to the thread that set RUNNING, which a [`Claim`] stands for.
//! 2. The **outcome** belongs to that thread too until it sets DONE, and from then on to the one [`Ticket`].
//!    It holds a value only if DONE was set by `State::finish`.
//! 3. The cell lives while any [`TaskRef`] does. Its body and outcome are gone before the last one.
//! 4. A body that **borrows** is dropped, with any outcome that has no ticket, before EXITED is set.
#![allow(unsafe_code)]

use alloc::alloc::{Layout, dealloc};
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit, offset_of};
use core::ptr::NonNull;
use core::task::{Poll, RawWaker, RawWakerVTable, Waker};

use super::home::{CELLS_AHEAD, HomeRef, HomeSlot, allocate};
use super::run::{self, Runner};
use super::state::{self, Snapshot, State};
use super::waiters::Waiters;
use super::{Blocks, Body, Home, Kind, Outcome, Seat, context};
use crate::error::TaskError;
use crate::platform::on_trap;
use crate::sync::{AtomicU64, Lock, UnsafeCell, prefetch_for_write};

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
    layout: Layout,
    /// Zero if the cell has no due time.
    due_offset: usize,
    run: unsafe fn(Claim, &Runner<'_>),
    abort: unsafe fn(Claim, TaskError),
    fail_leaking_body: unsafe fn(Claim, TaskError),
    discard_outcome: unsafe fn(&TaskRef),
}

impl<B: Body> Cell<B> {
    const VTABLE: Vtable = Vtable {
        kind: B::KIND,
        layout: Layout::new::<Self>(),
        due_offset: 0,
        run: |claim, runner| run::run(Held::<B>(claim.0, PhantomData), runner),
        abort: |claim, error| run::abort(Held::<B>(claim.0, PhantomData), error),
        fail_leaking_body: |claim, error| _ = Emptied::<B>(claim.0, PhantomData).finish(Err(error)),
        // SAFETY: its caller, the ticket, owns the outcome (rule 2).
        discard_outcome: |task| run::discard::<B>(task, unsafe { task.read_outcome() }),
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
}

impl Start {
    #[inline]
    pub(crate) fn at(home: Option<Home>) -> Self {
        Self { bits: 0, home, memory: None, due: None }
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

/// Makes a task that holds a place in the queue of `home`, in one of that host's blocks.
#[inline]
pub(crate) fn create_placed<B: Body + 'static>(
    body: B,
    home: &Home,
    blocks: &mut Blocks,
) -> (Typed<B>, Ticket<B::Output>) {
    let layout = Cell::<B>::VTABLE.layout;
    let placed = state::PLACED | state::HOSTED;
    // A future may live long, and would keep its whole block.
    let start = if Blocks::fits(layout) && B::KIND == Kind::Call {
        let (memory, home) = blocks.carve(home, layout);
        Start { bits: placed | state::IN_BLOCK, home: Some(home), memory: Some(memory), due: None }
    } else {
        Start { bits: placed, ..Start::at(Some(home.clone())) }
    };
    create(body, start)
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
    let Start { mut bits, home, memory, due } = start;
    let vtable = if due.is_some() { &Cell::<B>::TIMED_VTABLE } else { &Cell::<B>::VTABLE };
    let memory = memory.unwrap_or_else(|| allocate(vtable.layout));
    let context = if B::KIND.takes_context() { context::capture() } else { None };
    bits |= state::HANDLE | (2 * state::REF);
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
    let ticket = Ticket { task: TaskRef(memory.cast()), spent: false, output: PhantomData };
    (Typed(TaskRef(memory.cast()), PhantomData), ticket)
}

impl TaskRef {
    #[inline]
    pub(super) fn header(&self) -> &Header {
        // SAFETY: rule 3.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub(crate) fn state(&self) -> Snapshot {
        self.header().state.load()
    }

    #[inline]
    pub(crate) fn kind(&self) -> Kind {
        self.header().vtable.kind
    }

    #[inline]
    pub(crate) fn home(&self) -> Option<HomeRef<'_>> {
        self.header().home.get()
    }

    /// Gives a task without a home this one. Returns whether its host is now that of `home`.
    pub(crate) fn adopt(&self, home: &Home) -> bool {
        self.header().home.fill(home);
        self.home().is_some_and(|own| own.is(&**home))
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    /// Asks for the cells that were probably made after this one. Only worth it if many were.
    #[inline]
    pub(crate) fn prefetch_successors(&self) {
        let ahead = self.0.as_ptr().cast::<u8>().wrapping_add(CELLS_AHEAD);
        prefetch_for_write(ahead);
        prefetch_for_write(ahead.wrapping_add(64));
    }

    /// When a timer is next due.
    pub(crate) fn due(&self) -> Option<&AtomicU64> {
        let offset = self.header().vtable.due_offset;
        // SAFETY: only a `TimedCell` has an offset, and it is that of its `due`.
        (offset != 0).then(|| unsafe { self.0.byte_add(offset).cast().as_ref() })
    }

    /// Lends a waker for this task.
    #[inline]
    pub(crate) fn with_waker<R>(&self, borrow: impl FnOnce(&Waker) -> R) -> R {
        borrow(&ManuallyDrop::new(Self(self.0).into_waker()))
    }

    #[inline]
    pub(crate) fn into_waker(self) -> Waker {
        fn task(data: *const ()) -> ManuallyDrop<TaskRef> {
            // SAFETY: a waker's data is the pointer of a `TaskRef`.
            ManuallyDrop::new(TaskRef(unsafe { NonNull::new_unchecked(data.cast_mut().cast()) }))
        }
        static VTABLE: RawWakerVTable = RawWakerVTable::new(
            |data| {
                task(data).header().state.add_ref();
                RawWaker::new(data, &VTABLE)
            },
            |data| ManuallyDrop::into_inner(task(data)).wake(),
            |data| task(data).wake_by_ref(),
            |data| drop(ManuallyDrop::into_inner(task(data))),
        );
        // SAFETY: the waker owns one reference, and the functions above treat it so.
        unsafe { Waker::new(ManuallyDrop::new(self).0.as_ptr().cast(), &VTABLE) }
    }

    /// # Safety
    ///
    /// `T` is the output's type, and the caller owns an outcome that is there (rule 2).
    #[inline]
    unsafe fn read_outcome<T>(&self) -> Outcome<T> {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<Front<T>>().as_ref().outcome.with_mut(|slot| (*slot).assume_init_read()) }
    }

    /// Takes the body of a task from its host's queue. The caller tells the host about the seat.
    #[inline]
    pub(crate) fn claim_seated(self) -> Option<(Claim, Seat)> {
        let seat = self.header().state.claim_seated()?;
        Some((Claim(self), seat))
    }

    /// Stands for RUNNING, which a transition of the state word has just given to the caller.
    #[inline]
    pub(super) fn assume_claimed(self) -> Claim {
        debug_assert!(self.state().is_running());
        Claim(self)
    }

    /// Settles a task whose claim was on a stack that trapped. That claim's reference is never dropped, so
    /// the body leaks with its memory, as a pinned one must.
    pub(super) fn end_trapped(&self, error: TaskError) {
        // SAFETY: the vtable is that of this cell's body, and the claim's holder will never run again.
        unsafe { (self.header().vtable.fail_leaking_body)(Claim(self.clone()), error) }
    }

    #[inline(never)]
    fn free(&mut self, last: Snapshot) {
        // SAFETY: that was the last reference (rule 3). The home is dropped after the last use of the
        // memory, which may be its own.
        unsafe {
            let Header { vtable, home, waiters, .. } = self.0.read();
            drop(waiters);
            if !last.is_in_block() {
                dealloc(self.0.as_ptr().cast(), vtable.layout);
            }
            drop(home);
        }
    }
}

impl Clone for TaskRef {
    #[inline]
    fn clone(&self) -> Self {
        self.header().state.add_ref();
        Self(self.0)
    }
}

impl Drop for TaskRef {
    #[inline]
    fn drop(&mut self) {
        if let Some(last) = self.header().state.drop_ref() {
            self.free(last);
        }
    }
}

/// The sole right to a task's body. It ends by running or aborting the task.
#[must_use]
pub(crate) struct Claim(TaskRef);

impl Claim {
    #[inline]
    pub(crate) fn run(self, runner: &Runner<'_>) {
        // SAFETY: the vtable is that of this cell's body.
        unsafe { (self.0.header().vtable.run)(self, runner) }
    }

    /// Drops the body, and settles the task with `error` unless it was cancelled.
    pub(super) fn abort(self, error: TaskError) {
        // SAFETY: the vtable is that of this cell's body.
        unsafe { (self.0.header().vtable.abort)(self, error) }
    }
}

/// A [`Claim`] on a body of type `B` that is still there.
pub(super) struct Held<B>(TaskRef, PhantomData<fn(B) -> B>);

/// A [`Claim`] on a task whose body of type `B` is gone.
pub(super) struct Emptied<B>(TaskRef, PhantomData<fn(B) -> B>);

impl<B: Body> Held<B> {
    #[inline]
    pub(super) fn task(&self) -> &TaskRef {
        &self.0
    }

    #[inline]
    fn with_body<R>(&mut self, access: impl FnOnce(&mut ManuallyDrop<B>, &TaskRef) -> R) -> R {
        // SAFETY: rule 1.
        unsafe { self.0.0.cast::<Cell<B>>().as_ref().body.with_mut(|body| access(&mut *body, &self.0)) }
    }

    /// Runs `work` with a second view of the task, so that it can use `self` and the task at once.
    #[inline(always)]
    pub(super) fn split<R>(&mut self, work: impl FnOnce(&mut Self, &TaskRef) -> R) -> R {
        let view = ManuallyDrop::new(TaskRef(self.0.0));
        work(self, &view)
    }

    #[inline]
    pub(super) fn step(&mut self) -> Poll<Outcome<B::Output>> {
        self.with_body(|body, task| body.step(task))
    }

    pub(super) fn abort(&mut self, error: &TaskError) {
        self.with_body(|body, task| body.abort(task, error));
    }

    #[inline]
    pub(super) fn drop_body(mut self) -> Emptied<B> {
        if core::mem::needs_drop::<B>() {
            self.with_body(|body, task| {
                let trapped = |message: &str| task.end_trapped(TaskError::panicked(message));
                // SAFETY: a `Held` has its body, and ends here.
                on_trap(trapped, || task.shield(|| unsafe { ManuallyDrop::drop(body) }));
            });
        }
        Emptied(self.0, PhantomData)
    }

    /// Gives the body up after the state word has.
    #[inline]
    pub(super) fn release(self) -> TaskRef {
        self.0
    }
}

impl<B: Body> Emptied<B> {
    /// Settles the task, and tells whoever waits for it.
    #[inline]
    pub(super) fn finish(self, outcome: Outcome<B::Output>) -> bool {
        let task = ManuallyDrop::new(self.0);
        // SAFETY: rule 2.
        let store = |outcome| unsafe {
            task.0.cast::<Front<B::Output>>().as_ref().outcome.with_mut(|slot| _ = (*slot).write(outcome))
        };
        // A value is stored on its own: copying the whole outcome would stall on the stores that have just made it.
        match outcome {
            Ok(value) => store(Ok(value)),
            failed => store(failed),
        }
        match task.header().state.finish(run::exit_flag(B::KIND)) {
            Ok(before) if before.has_listeners() => ManuallyDrop::into_inner(task).announce(before),
            // The transition gave up our reference.
            Ok(_) => {}
            Err(_) => {
                // SAFETY: the handle did not get it, so it is still ours (rule 2).
                let outcome = unsafe { task.read_outcome() };
                on_trap(|_| _ = TaskRef::clone(&task).end(), || run::discard::<B>(&task, outcome));
                return !ManuallyDrop::into_inner(task).end().is_cancelled();
            }
        }
        true
    }

    /// Ends a task that was cancelled.
    pub(super) fn end(self) {
        self.0.end();
    }
}

impl<B: Body> Typed<B> {
    /// Takes back the body of a task that has never run, and leaves the task cancelled.
    pub(crate) fn reclaim(self) -> Option<B> {
        let before = self.0.header().state.claim_to_end(true).ok()?;
        self.0.pay(before, super::Why::Rejected);
        let mut held = Held::<B>(self.0, PhantomData);
        // SAFETY: rule 1, and it may move because it has taken no step.
        let body = held.with_body(|body, _| unsafe { ManuallyDrop::take(body) });
        held.0.cancel();
        held.0.end();
        Some(body)
    }

    /// Settles the task from outside. Returns whether this outcome stuck, or gives it back with the state
    /// word if another thread has or had the body.
    pub(crate) fn settle(&self, outcome: Outcome<B::Output>) -> Result<bool, (Outcome<B::Output>, Snapshot)> {
        match self.0.header().state.claim_to_end(false) {
            Ok(_) => Ok(Held::<B>(self.0.clone(), PhantomData).drop_body().finish(outcome)),
            Err(state) => Err((outcome, state)),
        }
    }

    /// # Safety
    ///
    /// The task was made with a body of type `B`.
    pub(super) unsafe fn with_view<R>(task: &TaskRef, work: impl FnOnce(&Self) -> R) -> R {
        work(&ManuallyDrop::new(Self(TaskRef(task.0), PhantomData)))
    }
}

/// The sole right to a task's outcome.
pub(crate) struct Ticket<T> {
    task: TaskRef,
    spent: bool,
    output: PhantomData<fn() -> T>,
}

impl<T> Ticket<T> {
    #[inline]
    pub(crate) fn task(&self) -> &TaskRef {
        &self.task
    }

    /// The outcome, if the task is done. It can be had once; after that it reads as abandoned.
    #[inline]
    pub(crate) fn take(&mut self) -> Option<Outcome<T>> {
        let state = self.task.state();
        state.is_done().then(|| match core::mem::replace(&mut self.spent, true) {
            true => Err(TaskError::Abandoned),
            false if state.is_cancelled() => Err(TaskError::Cancelled),
            // SAFETY: rule 2.
            false => unsafe { self.task.read_outcome() },
        })
    }

    /// Whether `take` would give an error.
    pub(crate) fn has_failed(&mut self) -> bool {
        let state = self.task.state();
        // SAFETY: rule 2.
        let holds_error = || unsafe {
            self.task
                .0
                .cast::<Front<T>>()
                .as_ref()
                .outcome
                .with_mut(|slot| (*slot).assume_init_ref().is_err())
        };
        state.is_done() && (self.spent || state.is_cancelled() || holds_error())
    }

    #[inline(never)]
    fn abandon(task: &TaskRef) {
        match task.header().state.detach() {
            Ok(before) => task.detached(before),
            Err(done) if done.is_cancelled() => {}
            // SAFETY: rule 2.
            Err(_) => unsafe { (task.header().vtable.discard_outcome)(task) },
        }
    }
}

impl<T> Drop for Ticket<T> {
    #[inline]
    fn drop(&mut self) {
        if !self.spent {
            Self::abandon(&self.task);
        }
    }
}
