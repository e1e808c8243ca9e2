//! workcrew's allocator, with a count of what is live.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use workcrew::web::Allocator;

/// No case that counts allocates this much at once, but for a Worker's stack.
const STACK: usize = 128 << 10;

static STACKS: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// How many Workers hold a stack.
pub fn stacks() -> usize {
    STACKS.load(Relaxed)
}

/// The bytes in use, without the stacks.
pub fn bytes() -> usize {
    BYTES.load(Relaxed)
}

/// The size of the whole memory.
pub fn reserved() -> usize {
    core::arch::wasm32::memory_size(0) << 16
}

fn share(size: usize) -> (&'static AtomicUsize, usize) {
    if size >= STACK { (&STACKS, 1) } else { (&BYTES, size) }
}

fn count(size: usize, block: *mut u8) -> *mut u8 {
    let (total, amount) = share(size);
    total.fetch_add(if block.is_null() { 0 } else { amount }, Relaxed);
    block
}

fn discount(size: usize) {
    let (total, amount) = share(size);
    total.fetch_sub(amount, Relaxed);
}

struct Counting;

#[global_allocator]
static COUNTING: Counting = Counting;

// SAFETY: every call goes unchanged to one other allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        count(layout.size(), unsafe { Allocator.alloc(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        discount(layout.size());
        // SAFETY: the caller's promises are passed on.
        unsafe { Allocator.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        discount(layout.size());
        // SAFETY: the caller's promises are passed on.
        count(new_size, unsafe { Allocator.realloc(block, layout, new_size) })
    }
}
