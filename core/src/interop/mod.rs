//! Bridges to other crates, each behind the feature of its name.

#[cfg(feature = "rayon")]
mod rayon;

#[cfg(feature = "rayon")]
pub use rayon::spawn_rayon_thread;
