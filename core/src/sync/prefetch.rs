//! Asking for a cache line before it is needed.
//!
//! A locked instruction waits for every earlier store, so a queue that takes a lock for each task would otherwise
//! pay the whole journey of each line from the other core.
#![allow(unsafe_code)]

/// Starts fetching the line at `address` for writing. Any address is allowed.
#[inline(always)]
pub(crate) fn prefetch_for_write(address: *const u8) {
    // SAFETY: a prefetch never faults and changes no state that a program can see.
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    unsafe {
        core::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    // SAFETY: as above.
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    unsafe {
        core::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
