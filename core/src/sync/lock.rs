//! The ordinary lock. It never waits on an atomic, so the browser's main thread may take it.
//!
//! It is held for a few instructions and never around user code. Releasing it is a plain store, which is
//! why it is not a parking lock: those pay a second locked instruction for each task.
#![allow(unsafe_code)]

use super::{Acquire, AtomicBool, Relaxed, Release, spin_loop};
use crate::platform::{self, Critical};

pub(crate) type Lock<T> = lock_api::Mutex<RawLock, T>;
pub(crate) type Guard<'a, T> = lock_api::MutexGuard<'a, RawLock, T>;

pub(crate) struct RawLock {
    held: AtomicBool,
    critical: Critical,
}

// SAFETY: only the thread whose swap saw `false` proceeds, and acquire and release order the data.
unsafe impl lock_api::RawMutex for RawLock {
    const INIT: Self = Self { held: AtomicBool::new(false), critical: Critical::NEW };
    type GuardMarker = lock_api::GuardNoSend;

    #[inline]
    fn lock(&self) {
        if !self.try_lock() {
            self.lock_contended();
        }
    }

    #[inline]
    fn try_lock(&self) -> bool {
        self.critical.enter(|| !self.held.swap(true, Acquire))
    }

    #[inline]
    unsafe fn unlock(&self) {
        self.critical.leave(|| self.held.store(false, Release));
    }
}

impl RawLock {
    #[cold]
    fn lock_contended(&self) {
        let mut backoff = Backoff::default();
        loop {
            backoff.wait();
            if !self.held.load(Relaxed) && lock_api::RawMutex::try_lock(self) {
                return;
            }
        }
    }
}

/// Waiting for another thread to finish a few instructions, which takes long only if it was preempted.
#[derive(Default)]
pub(crate) struct Backoff(u32);

impl Backoff {
    /// Rounds of doubling spins before the host is asked to run somebody else. Longer gaps let the holder
    /// keep the cache line for many tasks in a row; they also delay this thread.
    const SPIN_ROUNDS: u32 = 8;

    pub(crate) fn wait(&mut self) {
        match self.0.checked_sub(Self::SPIN_ROUNDS) {
            None => (0..1 << self.0).for_each(|_| spin_loop()),
            Some(round) => platform::relax(round),
        }
        self.0 = self.0.saturating_add(1);
    }
}
