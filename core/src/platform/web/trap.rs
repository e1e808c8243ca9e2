//! Finding out why a Worker trapped.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use std::panic;

use super::{script, stack};

const OVERFLOW: &str = "stack overflow: recurse less deeply, or raise the pool's `stack_size`";
const ENGINE_OVERFLOW: &str = "stack overflow: the browser allows no deeper calls";

static HOOKED: AtomicBool = AtomicBool::new(false);

std::thread_local! {
    static PANIC: ManuallyDrop<Cell<Option<String>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Lives in our panic hook, to notice when the program replaces that, as Yew does.
struct Installed;

impl Drop for Installed {
    fn drop(&mut self) {
        HOOKED.store(false, Relaxed);
    }
}

/// Makes sure that panics leave their message here before they reach the program's own hook.
///
/// Only Workers call this, because the hook's lock may block.
pub(super) fn keep_hook() {
    if cfg!(panic = "unwind")
        || HOOKED.load(Relaxed)
        || std::thread::panicking()
        || HOOKED.swap(true, Relaxed)
    {
        return;
    }
    let installed = Installed;
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let _ = &installed;
        let payload = info.payload();
        let text =
            payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(|text| &**text));
        PANIC.with(|slot| slot.set(Some(text.unwrap_or(crate::platform::unwind::NOT_TEXT).into())));
        previous(info);
    }));
}

/// The message for the trap that this Worker's script has just caught.
pub(super) fn explain() -> String {
    let at_floor = stack::unguard();
    if let Some(message) = PANIC.with(|slot| slot.take()) {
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
