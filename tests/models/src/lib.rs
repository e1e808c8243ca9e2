//! workcrew's own source on a model checker's threads, atomics and locks. `build/edits.rs` lists what differs.
#![cfg(feature = "std")]
// The real build lints the copy's original.
#![allow(warnings, clippy::all)]

#[cfg(feature = "loom")]
pub use loom as checker;
#[cfg(not(feature = "loom"))]
pub use shuttle as checker;

#[warn(unused, clippy::all)]
pub mod world;

include!(concat!(env!("OUT_DIR"), "/lib.rs"));
