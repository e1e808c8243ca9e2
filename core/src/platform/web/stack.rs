//! A Worker's stack is a block of the heap with no guard page, so its end has to be checked for.
//!
//! From the top down, the block holds the bytes that the pool asked for, [`TASK_ROOM`], the floor, and [`RESERVE`].
//! A build that went through `wasm-opt --stack-check` traps when any frame crosses the floor. Every build checks
//! where a trap does least harm: as a task starts or forks, and before a pool or the allocator takes a lock.

use alloc::format;
use core::arch::wasm32::unreachable;
use core::cell::Cell;
use core::hint::black_box;

use super::last_panic;
use crate::platform::StartError;

/// The same as a native thread's.
const USUAL_SIZE: usize = 2 << 20;
const LARGEST_SIZE: usize = 1 << 30;
/// wasm-bindgen allocates stacks in whole pages.
const PAGE: usize = 64 << 10;
/// For the clean-ups that run after a trap, below the frames that trapped.
const RESERVE: usize = 48 << 10;
/// Enough for the pool's own calls, so that tasks that nest too deeply do not trap in the middle of one.
const TASK_ROOM: usize = 16 << 10;
/// Enough for whatever a pool does under a lock.
const LOCK_ROOM: usize = 8 << 10;
/// Enough for the system's allocator in a debug build.
const ALLOCATOR_ROOM: usize = 2 << 10;
/// More than the calls that the system's allocator nests in a debug build.
const ALLOCATOR_DEPTH: u32 = 16;

pub(super) const SMALLEST_ALLOCATION: usize = PAGE + TASK_ROOM + RESERVE;
pub(super) const USUAL_ALLOCATION: usize = USUAL_SIZE + TASK_ROOM + RESERVE;
const _: () = assert!(USUAL_ALLOCATION.is_multiple_of(PAGE));

std::thread_local! {
    /// Where the block begins. Zero on a thread that is not one of our Workers.
    static BLOCK: Cell<usize> = const { Cell::new(0) };
    /// Zero where nothing is checked.
    static FLOOR: Cell<usize> = const { Cell::new(0) };
    static LOCKS_HELD: Cell<usize> = const { Cell::new(0) };
}

/// The size of the block for a thread that asks for `size` bytes of stack.
pub(super) fn allocation_for(size: Option<usize>) -> Result<usize, StartError> {
    match size.unwrap_or(USUAL_SIZE) {
        size @ ..=LARGEST_SIZE => Ok(size.max(1).next_multiple_of(PAGE) + TASK_ROOM + RESERVE),
        size => {
            Err(StartError::new(format!("a Worker's `stack_size` is at most {LARGEST_SIZE}, not {size}")))
        }
    }
}

/// Starts checking this Worker's stack, whose block begins at `block`. Returns the floor.
pub(super) fn guard(block: usize) -> usize {
    BLOCK.set(block);
    FLOOR.set(block + RESERVE);
    FLOOR.get()
}

/// Gives the reserve to the clean-ups, and tells whether the stack was about as deep as it may get.
pub(super) fn open_reserve() -> bool {
    // A stack that has overflowed unchecked is past saving, but its handles should still say so.
    let floor = FLOOR.replace(if position() > BLOCK.get() + TASK_ROOM { BLOCK.get() } else { 0 });
    floor != 0 && position() < floor + 2 * TASK_ROOM
}

pub(super) fn unguard() {
    FLOOR.set(0);
}

#[inline(always)]
fn position() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

#[inline(always)]
fn check_room(bytes: usize) {
    /// Out of line, because a function that makes no call may keep its frame below the stack pointer.
    #[cold]
    #[inline(never)]
    fn overflow() -> ! {
        unreachable()
    }
    let floor = FLOOR.get();
    if position() < floor + bytes && floor != 0 {
        overflow();
    }
}

/// Traps unless there is room to run a task.
#[inline(always)]
pub(in crate::platform) fn check_room_for_task() {
    check_room(TASK_ROOM);
    // The program can replace the hook at any time, and this is the last moment before a task might panic.
    if FLOOR.get() != 0 {
        last_panic::keep_hook();
    }
}

/// Traps unless there is room to finish with a lock. Under a lock it is too late for that.
#[inline]
pub(super) fn check_room_to_lock() {
    if LOCKS_HELD.get() == 0 {
        check_room(LOCK_ROOM);
    }
}

#[inline]
pub(super) fn taking_lock(try_lock: impl FnOnce() -> bool) -> bool {
    check_room_to_lock();
    let taken = try_lock();
    LOCKS_HELD.set(LOCKS_HELD.get() + usize::from(taken));
    taken
}

#[inline]
pub(super) fn released_lock() {
    LOCKS_HELD.set(LOCKS_HELD.get() - 1);
}

pub(super) fn holds_lock() -> bool {
    LOCKS_HELD.get() != 0
}

/// Traps now if the system's allocator would, with its lock held: that would stop every thread for ever.
pub(super) fn check_room_to_allocate() {
    /// Tries the engine's own call stack, whose depth cannot be read.
    #[inline(never)]
    fn descend(depth: u32) -> u32 {
        if depth == 0 { 0 } else { black_box(descend(depth - 1)) }
    }
    check_room(ALLOCATOR_ROOM);
    black_box(descend(ALLOCATOR_DEPTH));
}
