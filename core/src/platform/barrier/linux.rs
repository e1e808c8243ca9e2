//! The barrier as the `membarrier` system call.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32};
use std::io::{Error, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::sync::Once;

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes no pointers.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

static ASKED: AtomicBool = AtomicBool::new(false);
static READY: AtomicBool = AtomicBool::new(false);

fn register() {
    READY.store(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED), Release);
}

/// Registers with the kernel if the process has no other thread yet, because it then answers at once.
pub(crate) fn prepare() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // The folder has a link for each thread, besides the usual two.
        let is_alone = std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3);
        if is_alone && !ASKED.swap(true, Relaxed) {
            register();
        }
    });
}

/// Whether [`fence_all_threads`] may be called. The first call asks the kernel for that, unless [`prepare`] has.
pub(crate) fn is_ready() -> bool {
    if !ASKED.load(Relaxed) && !ASKED.swap(true, Relaxed) {
        // The kernel now takes milliseconds to answer, and no task should wait for it.
        let _ = std::thread::Builder::new().name("workcrew-setup".into()).spawn(register);
    }
    READY.load(Acquire)
}

/// Returns once every thread has passed a full fence. It takes a few microseconds.
pub(crate) fn fence_all_threads() {
    while !membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
        // Once it has agreed, the kernel fails only for lack of memory, which passes.
        let error = Error::last_os_error();
        if error.kind() != ErrorKind::OutOfMemory {
            // Unwinding would leave a lock open to two threads, or a batch without some of its members.
            crate::platform::print_error(&format_args!("the membarrier system call was refused: {error}"));
            std::process::abort();
        }
    }
}

pub(crate) const BADGES: usize = u32::BITS as usize;
const NO_BADGE: u8 = u8::MAX;

/// A bit for each badge that a thread has.
static WORN: AtomicU32 = AtomicU32::new(0);

std::thread_local! {
    static BADGE: Cell<u8> = const { Cell::new(NO_BADGE) };
    static HAND_IN: HandIn = const { HandIn };
}

/// Frees the thread's badge when it exits.
struct HandIn;

impl Drop for HandIn {
    fn drop(&mut self) {
        let badge = BADGE.replace(NO_BADGE);
        if badge != NO_BADGE {
            WORN.fetch_and(!(1 << badge), Release);
        }
    }
}

/// This thread's badge, or a number beyond [`BADGES`].
#[inline(always)]
pub(crate) fn badge() -> u8 {
    BADGE.get()
}

/// Gives this thread a badge, if the barrier is ready and one is free.
pub(crate) fn earn_badge() -> Option<u8> {
    if badge() == NO_BADGE && is_ready() {
        HAND_IN.try_with(|_| ()).ok()?;
        // Adding one carries into the lowest bit that is clear.
        let worn = WORN.fetch_update(AcqRel, Acquire, |worn| Some(worn | worn.checked_add(1)?)).ok()?;
        BADGE.set(worn.trailing_ones() as u8);
    }
    Some(badge()).filter(|badge| *badge != NO_BADGE)
}
