//! A counted reference to a cell, and the waker that is one. The rules are those of [`super`].

use alloc::alloc::dealloc;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use core::task::{RawWaker, RawWakerVTable, Waker};

use crate::error::TaskError;
use crate::sync::{AtomicU64, prefetch_for_write};
use crate::task::home::{CELLS_AHEAD, HomeRef};
use crate::task::state::Snapshot;
use crate::task::{Asker, Body, Home, Kind, Outcome, Seat};

use super::{Cell, Claim, Front, Header, TaskRef};

static WAKER: RawWakerVTable = RawWakerVTable::new(
    |data| {
        task_of(data).header().state.add_ref();
        RawWaker::new(data, &WAKER)
    },
    |data| ManuallyDrop::into_inner(task_of(data)).wake(),
    |data| task_of(data).wake_by_ref(),
    |data| drop(ManuallyDrop::into_inner(task_of(data))),
);

#[inline]
fn task_of(data: *const ()) -> ManuallyDrop<TaskRef> {
    // SAFETY: the data of a waker with that vtable is the pointer of a `TaskRef`.
    ManuallyDrop::new(TaskRef(unsafe { NonNull::new_unchecked(data.cast_mut().cast()) }))
}

impl TaskRef {
    #[inline]
    pub(in crate::task) fn header(&self) -> &Header {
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
        // SAFETY: the waker owns one reference, and the vtable's functions treat it so.
        unsafe { Waker::new(ManuallyDrop::new(self).0.as_ptr().cast(), &WAKER) }
    }

    /// Looks at the task that `waker` wakes, if it is one of ours.
    pub(in crate::task) fn inspect_waker(waker: &Waker, look: impl FnOnce(&Self)) {
        if core::ptr::eq(waker.vtable(), &WAKER) {
            look(&task_of(waker.data()));
        }
    }

    /// # Safety
    ///
    /// `T` is the output's type, and the caller owns an outcome that is there (rule 2).
    #[inline]
    pub(super) unsafe fn read_outcome<T>(&self) -> Outcome<T> {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<Front<T>>().as_ref().outcome.with_mut(|slot| (*slot).assume_init_read()) }
    }

    /// # Safety
    ///
    /// `B` is the body's type, and the caller has the body (rule 1 or 5).
    #[inline]
    pub(super) unsafe fn with_body<B: Body, R>(&self, access: impl FnOnce(&mut ManuallyDrop<B>) -> R) -> R {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<Cell<B>>().as_ref().body.with_mut(|body| access(&mut *body)) }
    }

    /// Has a watched stage or batch reveal what it waits for. Returns `false` if it is running or done.
    pub(in crate::task) fn ask(&self, asker: Asker<'_>) -> bool {
        let _keeps_claims_waiting = self.header().waiters.lock();
        let state = self.state();
        let is_idle = state.is_watched() && !state.is_running() && !state.is_done();
        if is_idle && !self.kind().runs_on_host() {
            // SAFETY: rule 5, and the vtable is that of this cell's body.
            unsafe { (self.header().vtable.reveal)(self, asker) }
        }
        is_idle
    }

    /// Takes the body of a task from its host's queue. The caller tells the host about the seat.
    #[inline]
    pub(crate) fn claim_seated(self) -> Option<(Claim, Seat)> {
        let seat = self.header().state.claim_seated()?;
        Some((Claim(self), seat))
    }

    /// Stands for RUNNING, which a transition of the state word has just given to the caller.
    #[inline]
    pub(in crate::task) fn assume_claimed(self) -> Claim {
        debug_assert!(self.state().is_running());
        Claim(self)
    }

    /// Settles a task whose claim was on a stack that trapped. That claim's reference is never dropped, so
    /// the body leaks with its memory, as a pinned one must.
    pub(in crate::task) fn end_trapped(&self, error: TaskError) {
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
