//! A task's link to its host, and the blocks of memory that short-lived tasks share.
//!
//! A block is a [`Home`] followed by task cells. It costs one allocation and one reference to the host for
//! dozens of tasks; a box and an `Arc` clone for each would cost more than all the rest of `submit`.
#![allow(unsafe_code)]

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::{self, NonNull};

use super::Host;
use crate::sync::{AcqRel, Acquire, Arc, AtomicPtr, AtomicUsize, Relaxed, prefetch_for_write};

/// Larger blocks need fewer allocations, but one long-lived handle keeps its whole block.
const BLOCK: Layout = match Layout::from_size_align(4096, 16) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};
/// Where cells start: past the cache line of the count, which the thread that frees them writes.
const FIRST_CELL: usize = 64;
/// Larger cells would leave much of a block empty.
const LARGEST_CELL: usize = BLOCK.size() / 4;

/// How far ahead of one cell its successors are asked for, in bytes. Blocks usually follow one another.
pub(super) const CELLS_AHEAD: usize = 1024;

struct Shared {
    refs: AtomicUsize,
    host: Arc<dyn Host>,
    is_block: bool,
}

/// A counted reference to a host, one word wide. It does not keep the host open.
pub(crate) struct Home(NonNull<Shared>);

// SAFETY: it is an `Arc` of data that is `Send` and `Sync`.
unsafe impl Send for Home {}
// SAFETY: as for `Send`.
unsafe impl Sync for Home {}

pub(super) fn allocate(layout: Layout) -> NonNull<u8> {
    debug_assert!(layout.size() > 0);
    // SAFETY: every caller's layout holds at least a header.
    NonNull::new(unsafe { alloc(layout) }).unwrap_or_else(|| handle_alloc_error(layout))
}

impl Shared {
    fn layout(is_block: bool) -> Layout {
        if is_block { BLOCK } else { Layout::new::<Self>() }
    }
}

impl Home {
    pub(crate) fn new(host: Arc<dyn Host>) -> Self {
        Self::with_refs(host, 1, false)
    }

    fn with_refs(host: Arc<dyn Host>, refs: usize, is_block: bool) -> Self {
        let shared = allocate(Shared::layout(is_block)).cast::<Shared>();
        // SAFETY: the memory is fresh and large enough.
        unsafe { shared.write(Shared { refs: AtomicUsize::new(refs), host, is_block }) };
        Self(shared)
    }

    #[inline]
    fn shared(&self) -> &Shared {
        // SAFETY: this reference keeps it alive.
        unsafe { self.0.as_ref() }
    }

    /// Whether `host` is the one that this refers to.
    #[inline]
    pub(crate) fn is(&self, host: &dyn Host) -> bool {
        ptr::addr_eq(&**self, host)
    }

    /// This host, then the one that runs its tasks, and so on.
    pub(crate) fn ancestry(&self) -> impl Iterator<Item = &Home> {
        core::iter::successors(Some(self), |home| home.parent())
    }

    /// # Safety
    ///
    /// The caller owns `refs` references, and does not use them again.
    #[inline]
    unsafe fn release(&self, refs: usize) {
        if self.shared().refs.fetch_sub(refs, AcqRel) == refs {
            // SAFETY: those were the last references, and the layout is the one it was allocated with.
            unsafe {
                let layout = Shared::layout(self.shared().is_block);
                self.0.drop_in_place();
                dealloc(self.0.as_ptr().cast(), layout);
            }
        }
    }
}

impl Deref for Home {
    type Target = dyn Host;

    #[inline]
    fn deref(&self) -> &dyn Host {
        &*self.shared().host
    }
}

impl Clone for Home {
    #[inline]
    fn clone(&self) -> Self {
        // Each clone lives in an allocation of several words, so the count cannot overflow.
        self.shared().refs.fetch_add(1, Relaxed);
        Self(self.0)
    }
}

impl Drop for Home {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: a `Home` owns one reference.
        unsafe { self.release(1) }
    }
}

/// A home that is set at most once.
pub(super) struct HomeSlot(AtomicPtr<Shared>);

/// A view of the home in a [`HomeSlot`].
pub(crate) struct HomeRef<'a>(ManuallyDrop<Home>, core::marker::PhantomData<&'a Home>);

impl Deref for HomeRef<'_> {
    type Target = Home;

    #[inline]
    fn deref(&self) -> &Home {
        &self.0
    }
}

impl HomeSlot {
    #[inline]
    pub(super) fn new(home: Option<Home>) -> Self {
        Self(AtomicPtr::new(home.map_or(ptr::null_mut(), |home| ManuallyDrop::new(home).0.as_ptr())))
    }

    #[inline]
    pub(super) fn get(&self) -> Option<HomeRef<'_>> {
        NonNull::new(self.0.load(Acquire))
            .map(|home| HomeRef(ManuallyDrop::new(Home(home)), Default::default()))
    }

    /// Sets the home unless there is one.
    pub(super) fn fill(&self, home: &Home) {
        if self.get().is_none() {
            let home = home.clone();
            if self.0.compare_exchange(ptr::null_mut(), home.0.as_ptr(), AcqRel, Acquire).is_ok() {
                core::mem::forget(home);
            }
        }
    }
}

impl Drop for HomeSlot {
    #[inline]
    fn drop(&mut self) {
        drop(self.get().map(|home| ManuallyDrop::into_inner(home.0)));
    }
}

/// Hands out cells from one block after another.
#[derive(Default)]
pub(crate) struct Blocks {
    current: Option<ManuallyDrop<Home>>,
    used: usize,
    /// References to the current block that were counted in advance and are not handed out yet.
    spare_refs: usize,
}

impl Blocks {
    /// More than the cells that fit in a block.
    const REFS: usize = BLOCK.size();

    pub(crate) const fn fits(layout: Layout) -> bool {
        layout.size() <= LARGEST_CELL && layout.align() <= BLOCK.align()
    }

    /// Memory for a cell that [fits](Self::fits). It is freed when the returned home and all others of its block are.
    #[inline]
    pub(super) fn carve(&mut self, home: &Home, layout: Layout) -> (NonNull<u8>, Home) {
        assert!(Self::fits(layout));
        loop {
            let start = self.used.next_multiple_of(layout.align());
            match &self.current {
                Some(block) if start + layout.size() <= BLOCK.size() => {
                    self.used = start + layout.size();
                    self.spare_refs -= 1;
                    prefetch_for_write(block.0.as_ptr().cast::<u8>().wrapping_add(start + CELLS_AHEAD));
                    // SAFETY: the offset is inside the block, as just checked.
                    return (unsafe { block.0.cast::<u8>().add(start) }, Home(block.0));
                }
                _ => self.renew(home),
            }
        }
    }

    #[cold]
    fn renew(&mut self, home: &Home) {
        let block = Home::with_refs(home.shared().host.clone(), Self::REFS, true);
        let used = FIRST_CELL.max(size_of::<Shared>());
        *self = Self { current: Some(ManuallyDrop::new(block)), used, spare_refs: Self::REFS };
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        if let Some(block) = &self.current {
            // SAFETY: the spare references are ours.
            unsafe { block.release(self.spare_refs) }
        }
    }
}
