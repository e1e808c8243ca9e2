//! The host for Web Workers on shared memory.
//!
//! A Worker never starts if the thread that created it blocks, so one Worker, the spawner, does nothing but create
//! the others. [`start`] puts a thread on the [`roster`], where an idle Worker or a new one finds it. `worker.js`
//! is the script of them all, and [`exports`] is what it calls.
#![allow(unsafe_code)]

mod exports;
mod free_lists;
#[path = "../last_panic.rs"]
mod last_panic;
mod parker;
mod roster;
mod script;
mod stack;
mod trap;

use alloc::format;
use core::cell::Cell;
use core::fmt::Display;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU64, AtomicUsize};
use core::time::Duration;

pub(super) use self::free_lists::FreeLists;
pub(crate) use self::parker::thread_waker;
pub(super) use self::roster::start;
pub(super) use self::script::launch;
pub(super) use self::stack::check_room_for_task;
use super::{Local, Mode};

std::thread_local! {
    static LOCAL: Local = const { Local::new() };
    static CAN_BLOCK: Cell<Option<bool>> = const { Cell::new(None) };
}

/// What runs a pool's tasks in this program.
pub fn mode() -> Mode {
    Mode::Workers
}

/// How many threads can run at once: the default size of a pool.
pub fn parallelism() -> usize {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if COUNT.load(Relaxed) == 0 {
        COUNT.store(script::cores().max(1), Relaxed);
    }
    COUNT.load(Relaxed)
}

/// Runs tasks in a caller-driven program. Here Workers do that.
pub fn drive() -> Option<Duration> {
    None
}

/// Nanoseconds on the one monotonic clock that all threads share.
pub(crate) fn now() -> u64 {
    /// The bits of the first reading.
    static ORIGIN: AtomicU64 = AtomicU64::new(0);
    /// Threads agree on the time to some microseconds only. This keeps it from going back between them.
    static LATEST: AtomicU64 = AtomicU64::new(0);

    let milliseconds = script::now();
    let origin = match ORIGIN.load(Relaxed) {
        0 => ORIGIN.compare_exchange(0, milliseconds.to_bits(), Relaxed, Relaxed).err(),
        bits => Some(bits),
    };
    let reading = ((milliseconds - origin.map_or(milliseconds, f64::from_bits)) * 1e6) as u64;
    match LATEST.load(Relaxed) {
        latest if latest >= reading => latest,
        _ => LATEST.fetch_max(reading, Relaxed).max(reading),
    }
}

#[inline]
pub(crate) fn with_local<R>(read: impl FnOnce(&Local) -> R) -> R {
    LOCAL.with(read)
}

/// Whether this thread may call [`park`]: the main thread and the spawner may not.
#[inline]
pub(crate) fn can_block() -> bool {
    CAN_BLOCK.get().unwrap_or_else(|| {
        let allowed = script::may_wait();
        CAN_BLOCK.set(Some(allowed));
        allowed
    })
}

/// Sleeps until woken or for `limit`. It may return early.
pub(crate) fn park(limit: Option<Duration>) {
    if can_block() {
        parker::park(limit);
    }
}

/// Lets the holder of a lock run, after spinning for it has failed `round` times.
pub(crate) fn relax(round: u32) {
    /// WebAssembly cannot yield, and the shortest sleep costs as much as this many rounds.
    const SPINS: u32 = 16;
    if round >= SPINS && can_block() {
        parker::sleep(Duration::from_micros(50));
    }
}

/// Keeps stack overflows out while a lock is held, as far as that can be done.
pub(crate) struct Critical;

impl Critical {
    pub(crate) const NEW: Self = Self;

    #[inline]
    pub(crate) fn enter(&self, try_lock: impl FnOnce() -> bool) -> bool {
        stack::taking_lock(try_lock)
    }

    #[inline]
    pub(crate) fn leave(&self, unlock: impl FnOnce()) {
        unlock();
        stack::released_lock();
    }
}

pub(crate) fn print_error(message: &dyn Display) {
    script::console_error(&format!("workcrew: {message}"));
}

/// A Worker outlives its thread and never drops its thread-locals, so there is no end to wait for.
#[derive(Clone, Default)]
pub(crate) struct Joiner(());

impl Joiner {
    pub(crate) fn join(&self, _limit: Option<Duration>) {}
}
