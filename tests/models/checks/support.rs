//! What the loom models share.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, AtomicU64, Ordering::Relaxed};

use loom::cell::UnsafeCell;
use workcrew::prelude::*;
use workcrew::world::{self, Latch, Timing};

/// The pool finds its tasks slow, and so keeps no lookout.
pub const SLOW: Timing = Timing { tick: 10_000, early_timeouts: 0 };

thread_local! {
    /// Not loom's, so that counting orders nothing.
    static LIVE_PARCELS: AtomicIsize = const { AtomicIsize::new(0) };
}

/// Explores `model` with up to so many preemptions. Every [`Parcel`] must be dropped by its end.
pub fn check(preemptions: usize, timing: Timing, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(preemptions);
    builder.max_branches = 5_000;
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    let label = format!("{name} with {timing:?}");
    world::LABEL.set(Box::new(move || label.clone()));
    let (model, schedules) = (Arc::new(model), Arc::new(AtomicU64::new(0)));
    let counter = Arc::clone(&schedules);
    builder.check(move || {
        counter.fetch_add(1, Relaxed);
        let model = Arc::clone(&model);
        // loom's first thread has a small stack of a fixed size.
        let whole = move || {
            world::run(timing, &*model);
            assert_eq!(LIVE_PARCELS.with(|live| live.load(Relaxed)), 0, "a value leaks or is dropped twice");
        };
        loom::thread::Builder::new().stack_size(1 << 15).spawn(whole).unwrap();
    });
    println!("{name}: {} schedules", schedules.load(Relaxed));
}

/// Plain data. loom fails the model unless each use of it happens after the one before.
pub struct Parcel(UnsafeCell<u32>);

impl Parcel {
    pub fn new(value: u32) -> Self {
        LIVE_PARCELS.with(|live| live.fetch_add(1, Relaxed));
        let parcel = Self(UnsafeCell::new(0));
        parcel.add(value);
        parcel
    }

    /// Returns the sum.
    pub fn add(&self, more: u32) -> u32 {
        // SAFETY: loom checks that no other access is concurrent.
        self.0.with_mut(|value| unsafe {
            *value += more;
            *value
        })
    }

    /// A task that adds one and hands the parcel back.
    pub fn task(value: u32) -> impl FnOnce() -> Self + Send + 'static {
        let parcel = Self::new(value);
        move || {
            parcel.add(1);
            parcel
        }
    }
}

// SAFETY: as in `add`.
unsafe impl Sync for Parcel {}

impl Drop for Parcel {
    fn drop(&mut self) {
        self.add(0);
        LIVE_PARCELS.with(|live| live.fetch_sub(1, Relaxed));
    }
}

pub fn value(outcome: Result<Parcel, TaskError>) -> Result<u32, TaskError> {
    outcome.map(|parcel| parcel.add(0))
}

/// A pool whose workers have all started and gone to sleep. Their start is not explored.
pub fn sleeping(builder: ThreadPoolBuilder) -> ThreadPool {
    loom::stop_exploring();
    let pool = builder.build().unwrap();
    pool.prestart_all();
    world::let_others_rest();
    loom::explore();
    pool
}

pub fn fixed(threads: usize) -> ThreadPoolBuilder {
    ThreadPool::builder().max_threads(threads)
}

/// Closes the pool, on one schedule only, and checks its accounts.
pub fn finish(pool: &ThreadPool) -> Stats {
    world::let_others_rest();
    loom::stop_exploring();
    pool.close().unwrap();
    let stats = pool.stats();
    let ended = stats.completed + stats.caller_ran + stats.rejected + stats.cancelled + stats.returned;
    assert_eq!((stats.submitted, stats.threads, stats.queued), (ended, 0, 0), "{stats:?}");
    stats
}

/// A task that blocks its worker, and the task that frees it.
pub fn blocker_and_rescuer() -> (impl FnOnce() + Send + 'static, impl FnOnce() + Send + 'static) {
    let latch = Latch::default();
    let other = latch.clone();
    (move || latch.wait(), move || other.open())
}
