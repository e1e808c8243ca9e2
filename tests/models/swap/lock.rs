//! In place of `sync/lock.rs`: a lock that blocks. A checker would explore every turn of a spin, and could not
//! tell it from a deadlock.

use std::cell::{Cell, OnceCell};

use crate::checker::sync::{Mutex, MutexGuard};

pub(crate) type Lock<T> = lock_api::Mutex<RawLock, T>;
pub(crate) type Guard<'a, T> = lock_api::MutexGuard<'a, RawLock, T>;

/// Made at its first use, because a checker's mutex cannot be a constant.
pub(crate) struct RawLock(OnceCell<Box<Inner>>);

struct Inner {
    guard: Cell<Option<MutexGuard<'static, ()>>>,
    is_held: Cell<bool>,
    mutex: Mutex<()>,
}

// SAFETY: all of a checker's threads take turns on one real thread.
unsafe impl Send for RawLock {}
// SAFETY: as for `Send`.
unsafe impl Sync for RawLock {}

impl RawLock {
    fn inner(&self) -> &'static Inner {
        let make =
            || Box::new(Inner { guard: Cell::new(None), is_held: Cell::new(false), mutex: Mutex::new(()) });
        // SAFETY: the box outlives the guard, which it holds and drops first.
        unsafe { &*(&raw const **self.0.get_or_init(make)) }
    }
}

// SAFETY: the checker's mutex is held from `lock` to `unlock`.
unsafe impl lock_api::RawMutex for RawLock {
    const INIT: Self = Self(OnceCell::new());
    type GuardMarker = lock_api::GuardNoSend;

    fn lock(&self) {
        let inner = self.inner();
        inner.guard.set(Some(inner.mutex.lock().unwrap()));
        inner.is_held.set(true);
    }

    /// It may wait after all, because loom's own `try_lock` can leave a thread blocked.
    fn try_lock(&self) -> bool {
        let is_free = !self.inner().is_held.get();
        if is_free {
            self.lock();
        }
        is_free
    }

    unsafe fn unlock(&self) {
        self.inner().is_held.set(false);
        drop(self.inner().guard.take());
    }
}

#[derive(Default)]
pub(crate) struct Backoff;

impl Backoff {
    pub(crate) fn wait(&mut self) {
        crate::world::yield_now();
    }
}
