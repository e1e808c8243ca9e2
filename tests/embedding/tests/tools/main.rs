//! Tests that start other programs. `cargo xtask test redis package` finds those and runs these.
#![cfg(not(target_arch = "wasm32"))]

mod package;
mod redis;
