//! Containing panics: by unwinding where there is any, and by a chain of clean-ups on a Worker that traps.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::any::Any;

use super::with_local;

pub(crate) type Payload = Box<dyn Any + Send>;

/// Whether a panic ends in a trap that the host recovers from, with no destructor run.
const TRAPS: bool = cfg!(all(target_arch = "wasm32", target_os = "unknown", feature = "std"));

pub(super) const NOT_TEXT: &str = "a panic whose payload is not text";

/// Runs `body` and catches a panic that unwinds out of it.
#[inline(always)]
pub(crate) fn contain<R>(body: impl FnOnce() -> R) -> Result<R, Payload> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(core::panic::AssertUnwindSafe(body));
    #[cfg(not(feature = "std"))]
    {
        /// Ends the program by a second panic. Unwinding further would free what other tasks still borrow.
        struct Stop;
        impl Drop for Stop {
            fn drop(&mut self) {
                panic!("workcrew needs its `std` feature to contain a panic that unwinds");
            }
        }
        let stop = Stop;
        let value = body();
        core::mem::forget(stop);
        Ok(value)
    }
}

/// Goes on with a panic that [`contain`] caught.
pub(crate) fn resume_panic(payload: Payload) -> ! {
    #[cfg(all(feature = "std", panic = "unwind"))]
    std::panic::resume_unwind(payload);
    #[cfg(not(all(feature = "std", panic = "unwind")))]
    panic!("{}", panic_message(&payload));
}

pub(crate) fn panic_message(payload: &Payload) -> &str {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<alloc::string::String>().map(|text| &**text);
    literal.or(formatted).unwrap_or(NOT_TEXT)
}

/// Shows a failure that nobody else took. Its `Display` is users' code, and may panic.
pub(crate) fn print_error(message: &dyn core::fmt::Display) {
    if let Err(panic) = contain(|| super::host::print_error(message)) {
        super::host::print_error(&format_args!("showing a failure panicked: {}", panic_message(&panic)));
        core::mem::forget(contain(|| drop(panic)));
    }
}

pub(crate) fn is_panicking() -> bool {
    #[cfg(feature = "std")]
    return std::thread::panicking();
    #[cfg(not(feature = "std"))]
    false
}

struct Rescue<'a> {
    outer: *const (),
    clean_up: &'a dyn Fn(&str),
}

impl Drop for Rescue<'_> {
    fn drop(&mut self) {
        with_local(|local| local.rescue.set(self.outer));
    }
}

/// Runs `body`. Should it trap, [`recover`] calls `clean_up` with the message. Free on other hosts.
#[inline(always)]
pub(crate) fn on_trap<R>(clean_up: impl Fn(&str), body: impl FnOnce() -> R) -> R {
    if !TRAPS {
        return body();
    }
    let rescue = Rescue { outer: with_local(|local| local.rescue.get()), clean_up: &clean_up };
    // Volatile, because the optimiser sees no reader between here and a trap.
    // SAFETY: the pointer comes from this thread's own `Cell`.
    with_local(|local| unsafe { local.rescue.as_ptr().write_volatile((&raw const rescue).cast()) });
    core::hint::black_box(&rescue);
    body()
}

/// Traps if a Worker's stack is nearly full, so that it does not run out halfway through one of our protocols.
/// Call it where users' code might trap just as well. Free on other hosts.
#[inline(always)]
pub(crate) fn check_stack() {
    #[cfg(all(feature = "web", target_arch = "wasm32", target_os = "unknown", target_feature = "atomics"))]
    super::host::check_room_for_task();
}

/// Runs the clean-ups of a stack that trapped, innermost first. They may block, and they may trap in turn:
/// call this again until it returns. The thread must do no other work afterwards.
///
/// # Safety
///
/// It runs on the thread that trapped, and the trapped frames in linear memory are as the trap left them.
#[allow(dead_code, reason = "only the hosts that trap call it")]
pub(super) unsafe fn recover(message: &str) {
    // SAFETY: each link was put there by `on_trap`, whose frame the caller has kept intact.
    while let Some(rescue) = unsafe { with_local(|local| local.rescue.get()).cast::<Rescue>().as_ref() } {
        with_local(|local| local.rescue.set(rescue.outer));
        (rescue.clean_up)(message);
    }
}
