//! The items of [`crate::web`], which lean on the Workers host in the builds that have it.
#![allow(unsafe_code)]

use alloc::string::String;
use core::alloc::{GlobalAlloc, Layout};
use core::fmt;

#[cfg(all(target_arch = "wasm32", target_os = "unknown", target_feature = "atomics"))]
use super::host::{FreeLists as Inner, launch};
#[cfg(not(all(target_arch = "wasm32", target_os = "unknown", target_feature = "atomics")))]
use {core::future::ready, std::alloc::System as Inner};

#[cfg(not(all(target_arch = "wasm32", target_os = "unknown", target_feature = "atomics")))]
fn launch() -> impl Future<Output = Result<(), InitError>> {
    ready(Ok(()))
}

/// Gets Web Workers ready, so that from now on any thread can start one, even a thread that then blocks.
///
/// Calling it again is harmless, and after a failure tries again. In a build without Workers it does nothing;
/// [`platform::mode`](crate::platform::mode) tells which kind of build this is.
pub async fn init() -> Result<(), InitError> {
    launch().await
}

/// Why [`init`] failed. The message gives the cause and the remedy.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum InitError {
    /// The page is not cross-origin isolated.
    NotIsolated,
    /// The program was linked without shared memory.
    MemoryNotShared,
    /// A Worker did not start, for this reason.
    Worker(String),
}

impl fmt::Display for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot use Web Workers: ")?;
        f.write_str(match self {
            Self::NotIsolated => {
                "the page is not cross-origin isolated. Serve it over HTTPS or from localhost, with the headers \
                 `Cross-Origin-Opener-Policy: same-origin` and `Cross-Origin-Embedder-Policy: require-corp`"
            }
            Self::MemoryNotShared => {
                "the program's memory is not shared. Link it with `-Clink-arg=X` for each of --shared-memory, \
                 --import-memory, --max-memory=1073741824, --export=__heap_base, --export=__wasm_init_tls, \
                 --export=__tls_size, --export=__tls_align and --export=__tls_base"
            }
            Self::Worker(reason) => reason,
        })
    }
}

/// Shows the whole message, because `unwrap` is how most programs will meet this error.
impl fmt::Debug for InitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for InitError {}

/// A global allocator that lets tasks allocate in parallel.
///
/// WebAssembly's default allocator has one lock, so tasks that allocate much get slower with each Worker added.
/// This one keeps free blocks of up to 512 bytes for each thread, and never overflows a stack while it holds the
/// lock. In a build without Workers it is the system's allocator.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allocator;

// SAFETY: every call goes unchanged to one other allocator.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { Inner.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { Inner.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are passed on.
        unsafe { Inner.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { Inner.realloc(block, layout, new_size) }
    }
}
