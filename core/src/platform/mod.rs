//! The seam between the pools and their host: threads, parking, the clock and the current-task slot.
//!
//! One host module is chosen per program. Each provides the items that are re-exported from `host` below.

pub(crate) mod barrier;
#[cfg(feature = "web")]
pub(crate) mod browser;
mod local;
mod supply;
mod thread;
mod unwind;

#[cfg_attr(all(feature = "std", not(all(target_arch = "wasm32", target_os = "unknown"))), path = "native.rs")]
#[cfg_attr(
    all(feature = "std", target_arch = "wasm32", target_os = "unknown", not(target_feature = "atomics")),
    path = "event_loop.rs"
)]
#[cfg_attr(
    any(
        not(feature = "std"),
        all(target_arch = "wasm32", target_os = "unknown", target_feature = "atomics", not(feature = "web"))
    ),
    path = "supplied.rs"
)]
#[cfg_attr(
    all(feature = "web", target_arch = "wasm32", target_os = "unknown", target_feature = "atomics"),
    path = "web/mod.rs"
)]
mod host;

pub(crate) use host::{Critical, Joiner, can_block, now, park, relax, thread_waker, with_local};
pub use host::{drive, mode, parallelism};
pub use local::Local;
pub use supply::{Platform, Threads};
pub(crate) use thread::{Activity, Step};
pub use thread::{NewThread, StartError};
pub(crate) use unwind::{
    Payload, check_stack, contain, is_panicking, on_trap, panic_message, print_error, resume_panic,
};

/// What runs a pool's tasks in this program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Operating-system threads.
    Threads,
    /// Web Workers on shared memory.
    Workers,
    /// The browser's event loop: one task at a time, and nothing may block.
    EventLoop,
    /// The program's own main loop.
    CallerDriven,
}
