//! Keeps a panic's message for whoever finds the trap that it ends in.

use alloc::boxed::Box;
use alloc::string::String;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;
use std::panic;

const ABSENT: u8 = 0;
const COMING: u8 = 1;
const PRESENT: u8 = 2;

static HOOK: AtomicU8 = AtomicU8::new(ABSENT);

std::thread_local! {
    static PANIC: ManuallyDrop<Cell<Option<String>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Lives in our panic hook, to notice when the program replaces that, as Yew does.
struct Installed;

impl Drop for Installed {
    fn drop(&mut self) {
        HOOK.store(ABSENT, Relaxed);
    }
}

/// Makes sure that panics leave their message here before they reach the program's own hook.
///
/// A main thread that has Workers must not call this, because the hook's lock may block.
#[inline]
pub(super) fn keep_hook() {
    if cfg!(panic = "abort") && HOOK.load(Relaxed) != PRESENT {
        install();
    }
}

#[cold]
fn install() {
    if std::thread::panicking() {
        return;
    }
    if HOOK.compare_exchange(ABSENT, COMING, Relaxed, Relaxed).is_err() {
        // A panic before the other thread has finished would lose its message.
        while HOOK.load(Relaxed) == COMING {
            core::hint::spin_loop();
        }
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
        #[cfg(not(target_feature = "atomics"))]
        super::end_callers_stack();
    }));
    _ = HOOK.compare_exchange(COMING, PRESENT, Relaxed, Relaxed);
}

/// The message of this thread's last panic, once.
pub(super) fn take() -> Option<String> {
    PANIC.with(|slot| slot.take())
}
