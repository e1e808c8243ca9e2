//! The host that the program supplies through [`Platform`]: caller-driven, or on an RTOS's threads.
#![allow(unsafe_code)]

#[path = "driver.rs"]
mod driver;

use alloc::sync::Arc;
use alloc::task::Wake;
use core::cell::{Cell, RefCell};
use core::fmt::Display;
use core::task::Waker;
use core::time::Duration;

use critical_section::{CriticalSection, Mutex, RestoreState};

pub(crate) use self::driver::Joiner;
use super::{Local, Mode, NewThread, Platform, StartError, Threads};

fn platform() -> &'static dyn Platform {
    // SAFETY: only `set_platform!` defines the symbol, and with this signature.
    unsafe extern "Rust" {
        safe fn workcrew_needs_set_platform_v1() -> &'static dyn Platform;
    }
    workcrew_needs_set_platform_v1()
}

/// Who is calling.
enum Caller {
    Interrupt,
    Thread(&'static dyn Threads),
    /// The only thread of a caller-driven program.
    MainLoop,
}

fn caller() -> Caller {
    let platform = platform();
    if platform.in_interrupt() {
        return Caller::Interrupt;
    }
    platform.threads().map_or(Caller::MainLoop, Caller::Thread)
}

/// What runs a pool's tasks in this program.
pub fn mode() -> Mode {
    if platform().threads().is_some() { Mode::Threads } else { Mode::CallerDriven }
}

/// How many threads can run at once: the default size of a pool.
pub fn parallelism() -> usize {
    platform().threads().map_or(1, |threads| threads.parallelism().max(1))
}

/// Gives each worker of each pool one turn, and fires the timers that are due.
///
/// It returns how long the main loop may sleep unless [`Platform::wake`] is called, where `None` is for ever.
/// In a task, in an interrupt handler and in any [`Mode`] but `CallerDriven` it does nothing.
pub fn drive() -> Option<Duration> {
    match caller() {
        // SAFETY: `Platform` promises that there is one such thread.
        Caller::MainLoop => unsafe { driver::round(|| ()) },
        Caller::Interrupt | Caller::Thread(_) => None,
    }
}

pub(crate) fn now() -> u64 {
    platform().now().as_nanos().try_into().unwrap_or(u64::MAX)
}

pub(crate) fn with_local<R>(read: impl FnOnce(&Local) -> R) -> R {
    match caller() {
        // A handler must not pass for the task, or the other handler, that it interrupted.
        Caller::Interrupt => read(&Local::new()),
        // SAFETY: `Threads` promises that the slot is this thread's and outlives the call.
        Caller::Thread(threads) => read(unsafe { threads.local().as_ref() }),
        // SAFETY: `Platform` promises that there is one such thread.
        Caller::MainLoop => unsafe { driver::with_local(read) },
    }
}

pub(crate) fn can_block() -> bool {
    match caller() {
        Caller::Interrupt => false,
        Caller::Thread(_) => true,
        // SAFETY: `Platform` promises that there is one such thread.
        Caller::MainLoop => unsafe { !driver::is_stepping() },
    }
}

pub(crate) fn thread_waker() -> Waker {
    struct MainLoop;
    impl Wake for MainLoop {
        fn wake(self: Arc<Self>) {
            wake_driver();
        }
    }
    match caller() {
        Caller::Thread(threads) => threads.waker(),
        Caller::Interrupt | Caller::MainLoop => Arc::new(MainLoop).into(),
    }
}

/// The main loop does the pools' work while it waits.
pub(crate) fn park(limit: Option<Duration>) {
    if let Caller::Thread(threads) = caller() {
        return threads.park(limit);
    }
    let rest = drive().into_iter().chain(limit).min();
    if rest != Some(Duration::ZERO) {
        platform().sleep(rest);
    }
}

/// A lock's holder is inside a critical section, so it is running on another core and will soon let go.
pub(crate) fn relax(_round: u32) {
    core::hint::spin_loop();
}

/// Keeps interrupt handlers and other threads out while any lock is held.
///
/// Locks are released in any order, but critical sections must nest, so all held locks share one.
pub(crate) struct Critical;

/// How many locks are held, and what the first of them found.
static HELD: Mutex<Cell<(usize, RestoreState)>> = Mutex::new(Cell::new((0, RestoreState::invalid())));

impl Critical {
    pub(crate) const NEW: Self = Self;

    pub(crate) fn enter(&self, try_lock: impl FnOnce() -> bool) -> bool {
        // SAFETY: it is released below, or by the `leave` of the last lock.
        let found = unsafe { critical_section::acquire() };
        // SAFETY: just acquired.
        let held = HELD.borrow(unsafe { CriticalSection::new() });
        let (count, first_found) = held.get();
        let locked = try_lock();
        if locked && count == 0 {
            held.set((1, found));
        } else {
            held.set((count + usize::from(locked), first_found));
            // SAFETY: pairs with the `acquire` above.
            unsafe { critical_section::release(found) };
        }
        locked
    }

    pub(crate) fn leave(&self, unlock: impl FnOnce()) {
        unlock();
        // SAFETY: the `enter` of the lock that is being released left the section open.
        let held = HELD.borrow(unsafe { CriticalSection::new() });
        let (count, first_found) = held.get();
        held.set((count - 1, first_found));
        if count == 1 {
            // SAFETY: pairs with the first `enter`. No user's code, which might open a section, runs under a lock.
            unsafe { critical_section::release(first_found) };
        }
    }
}

pub(crate) fn print_error(message: &dyn Display) {
    platform().print_error(message);
}

pub(super) fn start(new: NewThread) -> Result<(), StartError> {
    match platform().threads() {
        Some(threads) => threads.start(new),
        None => {
            driver::enrol(new);
            Ok(())
        }
    }
}

fn with_roster<R>(change: impl FnOnce(&mut driver::Roster) -> R) -> R {
    static ROSTER: Mutex<RefCell<driver::Roster>> = Mutex::new(RefCell::new(driver::Roster::new()));
    critical_section::with(|section| change(&mut ROSTER.borrow_ref_mut(section)))
}

fn wake_driver() {
    platform().wake();
}
