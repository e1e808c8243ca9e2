//! Counts finished tasks without a shared counter, which would cost more than the pools being measured.
//!
//! Each thread adds to a cache line of its own with plain stores. The waiting thread adds the lines up now and then.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

/// Short beside a round, yet long enough that the waiting thread leaves the cores to the workers.
const POLL_PERIOD: Duration = Duration::from_micros(50);

#[derive(Default)]
#[repr(align(128))]
struct Line {
    count: AtomicU64,
    sum: AtomicU64,
}

static LINES: Mutex<Vec<&'static Line>> = Mutex::new(Vec::new());

thread_local! {
    static OWN_LINE: Cell<Option<&'static Line>> = const { Cell::new(None) };
}

/// Records one finished task and its value.
#[inline]
pub fn record(value: u64) {
    let line = OWN_LINE.get().unwrap_or_else(register);
    line.sum.store(line.sum.load(Relaxed).wrapping_add(value), Relaxed);
    line.count.store(line.count.load(Relaxed) + 1, Release);
}

#[cold]
fn register() -> &'static Line {
    let line = crate::leak(Line::default());
    LINES.lock().expect("nothing panics under this lock").push(line);
    OWN_LINE.set(Some(line));
    line
}

/// Once `tasks` tasks have been recorded, returns the sum of their values and starts afresh.
fn try_collect(tasks: usize) -> Option<u64> {
    let lines = LINES.try_lock().ok()?;
    let finished: u64 = lines.iter().map(|line| line.count.load(Acquire)).sum();
    (finished >= tasks as u64).then(|| {
        crate::checksum(lines.iter().map(|line| {
            line.count.store(0, Relaxed);
            line.sum.swap(0, Relaxed)
        }))
    })
}

/// Waits until `tasks` tasks have been recorded, and returns the sum of their values.
pub fn collect(tasks: usize) -> u64 {
    loop {
        match try_collect(tasks) {
            Some(sum) => return sum,
            None => std::thread::sleep(POLL_PERIOD),
        }
    }
}
