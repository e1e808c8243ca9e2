//! Bridges to other crates, each behind the feature of its name.
//!
//! | Feature | What it adds |
//! |---|---|
//! | `rayon` | [`Executor`](crate::Executor) for `rayon::ThreadPool`, and `spawn_rayon_thread` |
//! | `tracing` | Every task, stage, timer and fork runs in the span that was current where it was submitted |
//! | `futures-task` | `Spawn` for the pools, lanes and virtual scheduler |

#[cfg(feature = "futures-task")]
mod futures;
#[cfg(feature = "rayon")]
mod rayon;
#[cfg_attr(not(feature = "tracing"), path = "no_tracing.rs")]
mod tracing;

pub(crate) use tracing::SubmittersSpan;

#[cfg(feature = "rayon")]
pub use rayon::spawn_rayon_thread;
