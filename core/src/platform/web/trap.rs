//! Finding out why a Worker trapped.

use alloc::format;
use alloc::string::String;

use super::{last_panic, script, stack};

const OVERFLOW: &str = "stack overflow: recurse less deeply, or raise the pool's `stack_size`";
const ENGINE_OVERFLOW: &str = "stack overflow: the browser allows no deeper calls";

/// The message for the trap that this Worker's script has just caught.
pub(super) fn explain() -> String {
    let at_floor = stack::open_reserve();
    if let Some(message) = last_panic::take() {
        return message;
    }
    let error = script::last_error();
    if error.contains("call stack size") || error.contains("too much recursion") {
        ENGINE_OVERFLOW.into()
    } else if at_floor {
        OVERFLOW.into()
    } else if error.contains("unreachable") {
        format!("the Worker ran out of memory, had a stack overflow or aborted ({error})")
    } else {
        error
    }
}
