//! What the test suites share: a watchdog, and latches that work on OS threads and on Web Workers.

mod latch;
mod watchdog;

#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod host;

pub use host::*;
pub use latch::{Counter, Gate, Latch, Log, eventually, give_it_a_chance};
pub use watchdog::{PATIENCE, Unexpected, rounds};
