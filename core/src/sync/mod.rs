//! Atomics, cells and locks. Everything shared goes through here, so that models check the real code.

mod biased;
mod lock;
#[cfg(not(target_has_atomic = "64"))]
mod locked_u64;
mod patience;
mod prefetch;
mod primitives;

pub(crate) use alloc::sync::{Arc, Weak};
pub(crate) use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};

pub(crate) use biased::{BiasedGuard, BiasedLock};
pub(crate) use crossbeam_utils::CachePadded;
pub(crate) use lock::{Backoff, Guard, Lock};
pub(crate) use patience::{Patience, STREAM_PAUSE, pause_for};
pub(crate) use prefetch::prefetch_for_write;
pub(crate) use primitives::{AtomicBool, AtomicPtr, AtomicU8, AtomicU64, AtomicUsize, UnsafeCell, spin_loop};
