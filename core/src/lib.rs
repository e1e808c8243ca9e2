//! Java's Executor framework and Reactor's schedulers for Rust.
#![no_std]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod interop;
pub mod platform;
