//! A round's own books, kept apart from the pool's.
//!
//! Every access is relaxed, so that the books order nothing and hide no race from a sanitizer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::{fmt, panic, thread};

use fastrand::Rng;

use crate::Host;

pub const INJECTED: &str = "an injected panic";

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// Returns the count before.
    pub fn bump(&self) -> u64 {
        self.0.fetch_add(1, Relaxed)
    }

    /// Returns the count before.
    pub fn raise_to(&self, count: u64) -> u64 {
        self.0.fetch_max(count, Relaxed)
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

impl fmt::Debug for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

#[derive(Debug, Default)]
pub struct Counts {
    pub operations: Counter,
    pub tokens_made: Counter,
    pub tokens_dropped: Counter,
    /// Calls of `execute` and `submit`, accepted or not.
    pub offered: Counter,
    pub bodies_run: Counter,
    pub jobs_returned: Counter,
    pub returned_jobs_run: Counter,
    pub panics: Counter,
    pub failed_starts: Counter,
    pub threads_started: Counter,
    pub threads_stopped: Counter,
    pub before_task: Counter,
    pub after_task: Counter,
    pub terminations: Counter,
}

pub struct Ledger {
    pub host: Host,
    pub counts: Counts,
    seed: u64,
    draws: Counter,
}

impl Ledger {
    pub fn new(seed: u64, host: Host) -> Arc<Self> {
        Arc::new(Self { host, counts: Counts::default(), seed, draws: Counter::default() })
    }

    /// Randomness for code that any thread may run.
    pub fn rng(&self) -> Rng {
        Rng::with_seed(self.seed.rotate_left(32) ^ self.draws.bump())
    }

    /// Panics so many times in a hundred, without calling the panic hook.
    pub fn maybe_panic(&self, percent: u32) {
        if self.host.injects_panics && self.rng().u32(..100) < percent && !thread::panicking() {
            self.counts.panics.bump();
            panic::resume_unwind(Box::new(INJECTED));
        }
    }

    pub fn token(self: &Arc<Self>) -> Token {
        self.counts.tokens_made.bump();
        Token { ledger: Arc::clone(self), fuse: None }
    }
}

/// Travels in every closure and result, so that each drop is counted.
pub struct Token {
    pub ledger: Arc<Ledger>,
    /// While this is set, the drop panics.
    fuse: Option<Arc<AtomicBool>>,
}

impl Token {
    pub fn with_fuse(mut self, fuse: &Arc<AtomicBool>) -> Self {
        self.fuse = Some(Arc::clone(fuse));
        self
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        self.ledger.token()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        let counts = &self.ledger.counts;
        counts.tokens_dropped.bump();
        if self.fuse.as_ref().is_some_and(|fuse| fuse.load(Relaxed)) {
            self.ledger.maybe_panic(100);
        }
    }
}

/// Fails if two threads are ever inside at once.
#[derive(Default)]
pub struct Exclusive(AtomicBool);

impl Exclusive {
    pub fn visit(&self, host: &Host) {
        assert!(!self.0.swap(true, Relaxed), "two runs that must be serial overlap");
        (host.yield_now)();
        self.0.store(false, Relaxed);
    }
}
