//! A memory fence on every thread of the process, so that a hot path can do without its own. Only Linux has one here.

pub(crate) use host::{fence_all_threads, is_ready};

#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
#[allow(unsafe_code)]
mod host {
    use core::sync::atomic::AtomicBool;
    use core::sync::atomic::Ordering::{Acquire, Release};

    fn membarrier(command: libc::c_int) -> bool {
        // SAFETY: the call takes no pointers.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }

    /// Whether [`fence_all_threads`] may be called. The first call asks the kernel for that.
    pub(crate) fn is_ready() -> bool {
        static ASKED: AtomicBool = AtomicBool::new(false);
        static READY: AtomicBool = AtomicBool::new(false);
        if !ASKED.load(Acquire) && !ASKED.swap(true, Release) {
            // The kernel takes milliseconds to answer, and no task should wait for it.
            let ask = || READY.store(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED), Release);
            let _ = std::thread::Builder::new().name("workcrew-setup".into()).spawn(ask);
        }
        READY.load(Acquire)
    }

    /// Returns once every thread has passed a full fence. It takes a few microseconds.
    pub(crate) fn fence_all_threads() {
        // Once it has agreed, the kernel fails only for lack of memory, which passes.
        while !membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
            assert_eq!(std::io::Error::last_os_error().kind(), std::io::ErrorKind::OutOfMemory, "membarrier");
        }
    }
}

#[cfg(not(all(feature = "std", target_os = "linux", not(miri))))]
mod host {
    pub(crate) fn is_ready() -> bool {
        false
    }

    pub(crate) fn fence_all_threads() {
        unreachable!("this host has no barrier");
    }
}
