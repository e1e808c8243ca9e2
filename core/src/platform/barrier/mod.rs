//! A memory fence on every thread of the process, so that a hot path can do without its own. Only Linux has one here.
//!
//! One side of a protocol passes `light_fence` often, and the other calls `fence_all_threads` seldom. Together they
//! order as two full fences would. A *badge* is a small number that only one thread at a time has.

#[cfg_attr(all(feature = "std", target_os = "linux", not(miri)), path = "linux.rs")]
#[cfg_attr(not(all(feature = "std", target_os = "linux", not(miri))), path = "absent.rs")]
mod host;

pub(crate) use host::{BADGES, badge, earn_badge, fence_all_threads, is_ready, prepare};

#[inline(always)]
pub(crate) fn light_fence() {
    core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
}
