//! Free lists for each thread, in front of the system's allocator and its one lock.
//!
//! Every small block is an allocation of the system's, of its class's size, so any thread may keep it or free it.
//! A thread holds at most two chains of each class. Full chains pass through a shared depot, which serves the
//! usual case of one thread that allocates tasks and others that free them. The allocators on crates.io that
//! build for threaded WebAssembly, dlmalloc and talc, have one lock each.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::Cell;
use core::ptr::{self, null_mut};
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::alloc::System;

use super::stack::{SMALLEST_ALLOCATION, check_room_to_allocate};

const STEP: usize = 16;
const CLASSES: usize = 32;
/// What the system's allocator gives at no extra cost.
const ALIGN: usize = 8;
/// Blocks in a full chain. Longer chains visit the depot less often and hold more memory idle.
const CHAIN: usize = 64;
/// Full chains that the depot keeps of each class. Further blocks go back to the system.
const SHELVES: usize = 16;

/// A free block. Whoever holds a chain's first block owns them all.
struct Block {
    next: *mut Block,
}

struct List {
    open: Cell<*mut Block>,
    length: Cell<usize>,
    /// A full chain or null. It keeps a thread that hovers at a chain's end away from the depot.
    full: Cell<*mut Block>,
}

impl List {
    const fn new() -> Self {
        Self { open: Cell::new(null_mut()), length: Cell::new(0), full: Cell::new(null_mut()) }
    }
}

struct Lists {
    /// Its own address while in use. wasm-bindgen allocates before a thread has thread-locals, and a plain flag
    /// would then be read from whatever lies near address zero.
    in_use: Cell<*const Lists>,
    classes: [List; CLASSES],
}

std::thread_local! {
    static LISTS: Lists = const {
        Lists {
            in_use: Cell::new(ptr::null()),
            classes: [const { List::new() }; CLASSES],
        }
    };
}

static DEPOT: [[AtomicPtr<Block>; SHELVES]; CLASSES] =
    [const { [const { AtomicPtr::new(null_mut()) }; SHELVES] }; CLASSES];

#[derive(Clone, Copy, PartialEq)]
struct Class(usize);

impl Class {
    #[inline]
    fn of(size: usize, align: usize) -> Option<Self> {
        let index = size.wrapping_sub(1) / STEP;
        (index < CLASSES && align <= ALIGN).then_some(Self(index))
    }

    fn layout(self) -> Layout {
        // SAFETY: the size is small and the alignment is a power of two.
        unsafe { Layout::from_size_align_unchecked((self.0 + 1) * STEP, ALIGN) }
    }

    /// Calls `change` with this thread's list, if the thread keeps any.
    #[inline]
    fn with_list<R>(self, change: impl FnOnce(&List) -> R) -> Option<R> {
        LISTS.with(|lists| ptr::eq(lists.in_use.get(), lists).then(|| change(&lists.classes[self.0])))
    }

    #[inline]
    fn pop(self, list: &List) -> Option<*mut u8> {
        if list.length.get() == 0 {
            self.refill(list)?;
        }
        let block = list.open.get();
        // SAFETY: the chain is not empty, and this thread owns it.
        list.open.set(unsafe { (*block).next });
        list.length.set(list.length.get() - 1);
        Some(block.cast())
    }

    #[cold]
    fn refill(self, list: &List) -> Option<()> {
        let stocked = DEPOT[self.0].iter().filter(|shelf| !shelf.load(Relaxed).is_null());
        let shared = stocked.map(|shelf| shelf.swap(null_mut(), Acquire));
        let own = core::iter::once(list.full.replace(null_mut()));
        list.open.set(own.chain(shared).find(|chain| !chain.is_null())?);
        list.length.set(CHAIN);
        Some(())
    }

    /// # Safety
    ///
    /// `block` is of this class, and the caller gives it up.
    #[inline]
    unsafe fn push(self, list: &List, block: *mut Block) {
        if list.length.get() == CHAIN {
            self.set_aside(list);
        }
        // SAFETY: the block is ours, and large and aligned enough for a pointer.
        unsafe { block.write(Block { next: list.open.get() }) };
        list.open.set(block);
        list.length.set(list.length.get() + 1);
    }

    #[cold]
    fn set_aside(self, list: &List) {
        list.length.set(0);
        let chain = list.full.replace(list.open.replace(null_mut()));
        let shelve = |shelf: &AtomicPtr<Block>| {
            shelf.load(Relaxed).is_null()
                && shelf.compare_exchange(null_mut(), chain, Release, Relaxed).is_ok()
        };
        if !chain.is_null() && !DEPOT[self.0].iter().any(shelve) {
            // SAFETY: the chain has left the list and is on no shelf.
            unsafe { self.free_chain(chain) }
        }
    }

    /// # Safety
    ///
    /// The chain is of this class, and the caller gives it up.
    unsafe fn free_chain(self, mut block: *mut Block) {
        let system = system();
        while !block.is_null() {
            // SAFETY: each block is ours, and came from the system with this layout.
            unsafe {
                let next = (*block).next;
                system.dealloc(block.cast(), self.layout());
                block = next;
            }
        }
    }
}

/// The system's allocator, once it is safe to take its lock.
fn system() -> System {
    // Only a thread that keeps lists is known to have its thread-locals.
    Class(0).with_list(|_| check_room_to_allocate());
    System
}

/// Lets this thread keep free blocks.
pub(super) fn open() {
    LISTS.with(|lists| lists.in_use.set(lists));
}

/// Frees the blocks that this thread keeps, and keeps no more.
pub(super) fn close() {
    LISTS.with(|lists| {
        lists.in_use.set(ptr::null());
        for (index, list) in lists.classes.iter().enumerate() {
            list.length.set(0);
            for chain in [&list.open, &list.full] {
                // SAFETY: the chain leaves the list.
                unsafe { Class(index).free_chain(chain.replace(null_mut())) }
            }
        }
    });
}

pub(in crate::platform) struct FreeLists;

// SAFETY: a block is in one chain or with one caller, never both. A layout always maps to the same class, whose
// blocks are at least as large and as aligned; any other layout goes to the system unchanged.
unsafe impl GlobalAlloc for FreeLists {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = Class::of(layout.size(), layout.align());
        if let Some(block) = class.and_then(|class| class.with_list(|list| class.pop(list))?) {
            return block;
        }
        // SAFETY: neither layout has a size of zero.
        unsafe { system().alloc(class.map_or(layout, Class::layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up the block, which `alloc` made from the same layout.
        unsafe {
            match Class::of(layout.size(), layout.align()) {
                Some(class) => class
                    .with_list(|list| class.push(list, block.cast()))
                    .unwrap_or_else(|| System.dealloc(block, class.layout())),
                // wasm-bindgen frees a stack after the thread-locals, so nothing as large as one may read them.
                None if layout.size() >= SMALLEST_ALLOCATION => System.dealloc(block, layout),
                None => system().dealloc(block, layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of `layout` and a valid new size. A new block is a different one.
        unsafe {
            match (Class::of(layout.size(), layout.align()), Class::of(new_size, layout.align())) {
                (None, None) => system().realloc(block, layout, new_size),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
                    if !moved.is_null() {
                        ptr::copy_nonoverlapping(block, moved, layout.size().min(new_size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
