//! What the test suites share: a watchdog, and latches that work on OS threads and on Web Workers.

#[cfg(doctest)]
mod compile_fail;
mod latch;
mod watchdog;

#[cfg_attr(target_arch = "wasm32", path = "web.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod host;

pub use host::*;
pub use latch::{Counter, Gate, Latch, Log, eventually, give_it_a_chance};
pub use watchdog::{PATIENCE, Unexpected, rounds};
