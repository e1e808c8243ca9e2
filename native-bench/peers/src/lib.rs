//! Other Rust pools as contestants, each in the fastest idiom we know for the work.
//!
//! Nothing here depends on workcrew, so a change to the engine does not rebuild it.

#[cfg(not(target_family = "wasm"))]
mod native;
mod rayon_pool;
mod with_oneshot;

#[cfg(not(target_family = "wasm"))]
pub use native::enter;
pub use rayon_pool::enter_rayon;
