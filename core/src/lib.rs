//! Java's Executor framework and Reactor's schedulers for Rust.
#![no_std]
// A build with WebAssembly's atomics rebuilds `std`, so its compiler accepts unstable features anyway.
#![cfg_attr(
    all(feature = "web", target_arch = "wasm32", target_feature = "atomics"),
    feature(stdarch_wasm_atomic_wait)
)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod interop;
pub mod platform;
#[cfg(feature = "web")]
pub mod web;
