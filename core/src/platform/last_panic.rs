//! Keeps a panic's message for whoever finds the trap that it ends in.

use alloc::boxed::Box;
use alloc::string::String;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use std::panic;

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
/// A main thread that has Workers must not call this, because the hook's lock may block.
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

/// The message of this thread's last panic, once.
pub(super) fn take() -> Option<String> {
    PANIC.with(|slot| slot.take())
}
