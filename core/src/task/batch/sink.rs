//! Where the members of a batch put their outcomes, and what the batch makes of them.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::mem::ManuallyDrop;

use crate::error::TaskError;
use crate::sync::{Arc, Lock, prefetch_for_write};
use crate::task::{Need, Outcome, TaskRef};

/// The buffer of a `Vec` whose elements different threads move in or out, each its own.
pub(super) struct Slots<T> {
    first: *mut T,
    capacity: usize,
}

// SAFETY: elements only move between threads; none is shared.
unsafe impl<T: Send> Send for Slots<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Send> Sync for Slots<T> {}

impl<T> From<Vec<T>> for Slots<T> {
    fn from(vec: Vec<T>) -> Self {
        let mut vec = ManuallyDrop::new(vec);
        Self { first: vec.as_mut_ptr(), capacity: vec.capacity() }
    }
}

/// How far ahead of a slot its successors are asked for, in bytes.
const AHEAD: usize = 2048;

impl<T> Slots<T> {
    /// Asks for the first slots. Each use of a slot then asks for one further on.
    pub(super) fn prefetch_first(&self, len: usize) {
        let lines = (0..AHEAD.min(len * size_of::<T>())).step_by(64);
        lines.for_each(|offset| prefetch_for_write(self.first.cast::<u8>().wrapping_add(offset)));
    }

    #[inline]
    fn at(&self, index: usize) -> *mut T {
        let slot = self.first.wrapping_add(index);
        prefetch_for_write(slot.cast::<u8>().wrapping_add(AHEAD));
        slot
    }

    /// # Safety
    ///
    /// The slot is full, and the caller owns it.
    #[inline]
    pub(super) unsafe fn take(&self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.at(index).read() }
    }

    /// # Safety
    ///
    /// The first `len` slots are full and the others empty, and nobody uses the slots again.
    pub(super) unsafe fn to_vec(&self, len: usize) -> Vec<T> {
        // SAFETY: the caller's promise.
        unsafe { Vec::from_raw_parts(self.first, len, self.capacity) }
    }
}

/// The rule by which a batch ends.
pub(crate) trait Sink<T>: Send + Sync {
    type Output: Send;
    /// Whether every member must run before the batch can end.
    const NEED: Need = Need::Certain;

    /// Takes one member's outcome. Returns an output if that member could decide the batch.
    ///
    /// # Safety
    ///
    /// It is called once for each index below the length that the sink was made for.
    unsafe fn put(&self, batch: &TaskRef, index: usize, outcome: Outcome<T>) -> Option<Self::Output>;

    /// What the outcomes amount to if no member decided the batch.
    ///
    /// # Safety
    ///
    /// It is called once, after every `put`.
    unsafe fn close(&self, len: usize) -> Outcome<Self::Output>;

    fn prefetch_first(&self, _len: usize) {}

    fn failures(_output: &Self::Output, _report: &dyn Fn(&TaskError)) {}
}

/// Passes on the errors that members ran into themselves.
fn own_failures<T>(outcomes: &[Outcome<T>], report: &dyn Fn(&TaskError)) {
    let errors = outcomes.iter().filter_map(|outcome| outcome.as_ref().err());
    errors.filter(|error| !matches!(error, TaskError::Rejected(_) | TaskError::TimedOut)).for_each(report);
}

/// Every outcome, in input order.
pub(crate) struct All<T>(Slots<Outcome<T>>);

impl<T> All<T> {
    pub(crate) fn new(len: usize) -> Self {
        Self(Vec::with_capacity(len).into())
    }
}

impl<T: Send> Sink<T> for All<T> {
    type Output = Vec<Outcome<T>>;

    #[inline]
    unsafe fn put(&self, _: &TaskRef, index: usize, outcome: Outcome<T>) -> Option<Self::Output> {
        // SAFETY: the slot is in the buffer, and is this caller's alone.
        unsafe { self.0.at(index).write(outcome) };
        None
    }

    fn prefetch_first(&self, len: usize) {
        self.0.prefetch_first(len);
    }

    unsafe fn close(&self, len: usize) -> Outcome<Self::Output> {
        // SAFETY: every slot has been put.
        Ok(unsafe { self.0.to_vec(len) })
    }

    fn failures(outcomes: &Self::Output, report: &dyn Fn(&TaskError)) {
        own_failures(outcomes, report);
    }
}

/// The first success, or every error.
pub(crate) struct Any(Lock<Vec<(usize, TaskError)>>);

impl Any {
    pub(crate) fn new(_len: usize) -> Self {
        Self(Lock::default())
    }
}

impl<T: Send> Sink<T> for Any {
    type Output = T;
    const NEED: Need = Need::Possible;

    #[inline]
    unsafe fn put(&self, _: &TaskRef, index: usize, outcome: Outcome<T>) -> Option<T> {
        // Cancelled members are many and alike, so `close` fills them in.
        outcome
            .map_err(|error| (error != TaskError::Cancelled).then(|| self.0.lock().push((index, error))))
            .ok()
    }

    unsafe fn close(&self, len: usize) -> Outcome<T> {
        let mut causes = alloc::vec![TaskError::Cancelled; len];
        let errors = core::mem::take(&mut *self.0.lock());
        errors.into_iter().for_each(|(index, error)| causes[index] = error);
        Err(TaskError::all_failed(causes))
    }
}

/// The outcomes so far, which somebody else may take at a deadline. The others read `TimedOut`.
pub(crate) struct Kept<T>(Arc<Lock<Vec<Outcome<T>>>>);

impl<T> Kept<T> {
    pub(crate) fn new(len: usize) -> Self {
        Self(Arc::new(Lock::new((0..len).map(|_| Err(TaskError::TimedOut)).collect())))
    }

    pub(crate) fn share(&self) -> Self {
        Self(self.0.clone())
    }

    pub(crate) fn take(&self) -> Vec<Outcome<T>> {
        core::mem::take(&mut *self.0.lock())
    }

    pub(crate) fn failures(outcomes: &[Outcome<T>], report: &dyn Fn(&TaskError)) {
        own_failures(outcomes, report);
    }
}

impl<T: Send> Sink<T> for Kept<T> {
    type Output = ();

    unsafe fn put(&self, batch: &TaskRef, index: usize, mut outcome: Outcome<T>) -> Option<()> {
        if let Some(slot) = self.0.lock().get_mut(index).filter(|_| !batch.is_done()) {
            core::mem::swap(slot, &mut outcome);
        }
        batch.shield(|| drop(outcome));
        None
    }

    unsafe fn close(&self, _: usize) -> Outcome<()> {
        Ok(())
    }
}
