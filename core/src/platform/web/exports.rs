//! What `worker.js` calls. These bypass wasm-bindgen's wrappers, which take a trap for the end of the program.

use alloc::vec::Vec;
use core::hint::black_box;

use super::{CAN_BLOCK, free_lists, last_panic, parker, print_error, roster, script, stack, trap};
use crate::platform::{StartError, unwind};

/// Makes this thread the spawner. Returns the word that it waits on.
#[unsafe(no_mangle)]
extern "C" fn workcrew_become_spawner() -> *mut i32 {
    last_panic::keep_hook();
    // Stages run here when a start fails. One that waited would hold up every later start.
    CAN_BLOCK.set(Some(false));
    roster::ask_for_spare();
    roster::BELL.as_ptr()
}

/// The stack size of the next Worker to start, or zero.
#[unsafe(no_mangle)]
extern "C" fn workcrew_next_order() -> usize {
    roster::next_order().unwrap_or(0)
}

/// Whether a stack of this size can be had. wasm-bindgen would trap for want of one, holding a lock.
#[unsafe(no_mangle)]
extern "C" fn workcrew_has_room(stack: usize) -> bool {
    /// For the Worker's thread-locals and first allocations.
    const SLACK: usize = 64 << 10;
    let mut block = Vec::<u8>::new();
    let found = block.try_reserve_exact(stack + SLACK).is_ok();
    black_box(&block);
    found
}

#[unsafe(no_mangle)]
extern "C" fn workcrew_order_failed(stack: usize) {
    roster::order_failed(stack, StartError::new(script::last_error()));
}

/// Prepares a new Worker, whose stack's block begins at `block`. Returns the lowest address that frames may use.
#[unsafe(no_mangle)]
extern "C" fn workcrew_arrive(block: usize) -> usize {
    CAN_BLOCK.set(Some(true));
    free_lists::open();
    stack::guard(block)
}

/// Waits for a thread and runs it to its end. Returns `false` if none came and the Worker should close.
#[unsafe(no_mangle)]
extern "C" fn workcrew_serve(stack: usize) -> bool {
    let Some(new) = roster::next_thread(stack) else { return false };
    last_panic::keep_hook();
    new.run();
    roster::available_again(stack);
    true
}

/// Settles whatever was running when this thread trapped.
///
/// # Safety
///
/// Nothing has moved the stack pointer since the trap.
#[unsafe(no_mangle)]
unsafe extern "C" fn workcrew_recover() {
    let message = trap::explain();
    if stack::holds_lock() {
        print_error(&format_args!(
            "a Worker trapped under one of a pool's locks, so that pool will hang: {message}"
        ));
    }
    // SAFETY: a trap leaves the stack pointer below the trapped frames, so this call has not overwritten them.
    unsafe { unwind::recover(&message) }
}

/// Frees what this Worker holds, but for its stack and thread-local block, which wasm-bindgen frees next.
#[unsafe(no_mangle)]
extern "C" fn workcrew_leave() {
    stack::unguard();
    parker::release();
    free_lists::close();
}
