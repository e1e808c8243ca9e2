//! Sleeping and waking. `std::thread::park` would leak its `Thread` with every Worker that closes.

use alloc::sync::Arc;
use alloc::task::Wake;
use core::arch::wasm32::{memory_atomic_notify, memory_atomic_wait32};
use core::cell::RefCell;
use core::mem::ManuallyDrop;
use core::sync::atomic::AtomicI32;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::task::Waker;
use core::time::Duration;

const ASLEEP: i32 = -1;
const AWAKE: i32 = 0;
const WOKEN: i32 = 1;

/// Engines overflow when they add a huge limit to their clock, so longer sleeps return early.
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 60 * 60);

struct Parker(AtomicI32);

impl Wake for Parker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.0.swap(WOKEN, Release) == ASLEEP {
            notify(&self.0);
        }
    }
}

std::thread_local! {
    static PARKER: ManuallyDrop<RefCell<Option<Arc<Parker>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

fn own() -> Arc<Parker> {
    PARKER.with(|slot| {
        let parker = slot.borrow().clone().unwrap_or_else(|| Arc::new(Parker(AtomicI32::new(AWAKE))));
        slot.replace(Some(parker.clone()));
        parker
    })
}

/// A waker that ends this thread's current or next [`park`]. Any thread may wake it.
pub(crate) fn thread_waker() -> Waker {
    own().into()
}

pub(super) fn park(limit: Option<Duration>) {
    let parker = own();
    // From WOKEN to AWAKE, or from AWAKE to ASLEEP.
    if parker.0.fetch_sub(1, Acquire) != WOKEN {
        wait(&parker.0, ASLEEP, limit);
        parker.0.swap(AWAKE, Acquire);
    }
}

pub(super) fn sleep(length: Duration) {
    wait(&AtomicI32::new(0), 0, Some(length));
}

/// Frees this thread's parker, before its Worker closes.
pub(super) fn release() {
    PARKER.with(|slot| slot.take());
}

/// Wakes whoever waits on `word`, here or in JavaScript. The main thread may do this.
pub(super) fn notify(word: &AtomicI32) {
    // SAFETY: the pointer comes from a live atomic.
    unsafe { memory_atomic_notify(word.as_ptr(), u32::MAX) };
}

fn wait(word: &AtomicI32, expected: i32, limit: Option<Duration>) {
    let nanoseconds = limit.map_or(-1, |limit| limit.min(LONGEST_SLEEP).as_nanos() as i64);
    // SAFETY: the pointer comes from a live atomic.
    unsafe { memory_atomic_wait32(word.as_ptr(), expected, nanoseconds) };
}
