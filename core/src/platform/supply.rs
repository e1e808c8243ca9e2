//! What a program without `std` supplies. It exists in every build, so that turning `std` on breaks no one.
#![allow(unsafe_code)]

use core::fmt::Display;
use core::ptr::NonNull;
use core::task::Waker;
use core::time::Duration;

use super::{Local, NewThread, StartError};

/// The clock and the idle loop of a program without `std`. Register one with
/// [`set_platform!`](crate::set_platform).
///
/// Pools are caller-driven unless [`threads`](Self::threads) says otherwise: tasks run when the main loop
/// calls [`drive`](super::drive) or waits for a handle. The program also supplies a global allocator and an
/// implementation of the `critical-section` crate. The allocator, [`now`](Self::now), [`wake`](Self::wake) and
/// the wakers of [`Threads`] must work inside a critical section.
///
/// # Safety
///
/// - [`in_interrupt`](Self::in_interrupt) is true wherever code has interrupted other code on the same thread.
/// - [`threads`](Self::threads) always gives the same answer. If that is `None`, only one thread, on one core,
///   calls into workcrew outside interrupt handlers.
pub unsafe trait Platform: Sync {
    /// The time since any fixed moment. It never goes back. Interrupt handlers may call it.
    fn now(&self) -> Duration;

    /// Whether the caller is an interrupt handler. One may submit tasks and complete promises, but never waits.
    fn in_interrupt(&self) -> bool;

    /// Shows a failure that no handle delivered and no `on_error` hook took.
    fn print_error(&self, message: &dyn Display);

    /// Lets the main loop rest until [`wake`](Self::wake) is called or `limit` has passed.
    ///
    /// It may return early, and must return at once if `wake` was called since it last returned, as Arm's `WFE`
    /// does after `SEV`. The default always returns at once, so waiting spins.
    fn sleep(&self, limit: Option<Duration>) {
        let _ = limit;
        core::hint::spin_loop();
    }

    /// Ends the current or next [`sleep`](Self::sleep). Interrupt handlers may call it.
    fn wake(&self) {}

    /// The operating system's threads, if pools should run on those.
    fn threads(&self) -> Option<&dyn Threads> {
        None
    }
}

/// The threads of a real-time operating system, for [`Platform::threads`].
///
/// # Safety
///
/// [`local`](Self::local) gives each thread a slot of its own, which stays valid until that thread ends.
pub unsafe trait Threads: Sync {
    /// Starts a thread that calls [`NewThread::run`]. Interrupt handlers reach this when they submit to a pool
    /// that can still grow.
    fn start(&self, thread: NewThread) -> Result<(), StartError>;

    /// The calling thread's slot, which begins as [`Local::new`].
    fn local(&self) -> NonNull<Local>;

    /// Blocks the calling thread until its [`waker`](Self::waker) is woken or `limit` has passed.
    ///
    /// It may return early, and must return at once if the waker was woken since it last returned, as a binary
    /// semaphore does.
    fn park(&self, limit: Option<Duration>);

    /// A waker for the calling thread. It may be woken from anywhere, even after the thread has ended.
    fn waker(&self) -> Waker;

    /// How many threads can run at once: the default size of a pool.
    fn parallelism(&self) -> usize {
        1
    }
}

/// Registers the program's [`Platform`](crate::platform::Platform), given as a constant or a static.
///
/// Call it once, in the final binary. Without it, a build with no `std` fails to link and names
/// `workcrew_needs_set_platform_v1`. Builds that have a host of their own ignore it.
///
/// ```
/// use core::{fmt::Display, time::Duration};
/// # mod board {
/// #     pub fn milliseconds() -> u64 { 0 }
/// #     pub fn in_handler() -> bool { false }
/// #     pub fn log(_: &dyn core::fmt::Display) {}
/// # }
///
/// struct Board;
///
/// // SAFETY: the board has one core and no threads, and `in_handler` reads the processor's mode.
/// unsafe impl workcrew::platform::Platform for Board {
///     fn now(&self) -> Duration {
///         Duration::from_millis(board::milliseconds())
///     }
///     fn in_interrupt(&self) -> bool {
///         board::in_handler()
///     }
///     fn print_error(&self, message: &dyn Display) {
///         board::log(message);
///     }
/// }
///
/// workcrew::set_platform!(Board);
/// # fn main() {}
/// ```
#[macro_export]
macro_rules! set_platform {
    ($platform:expr) => {
        const _: () = {
            #[unsafe(no_mangle)]
            fn workcrew_needs_set_platform_v1() -> &'static dyn $crate::platform::Platform {
                &$platform
            }
        };
    };
}
