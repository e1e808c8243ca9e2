//! Every way in which the models' copy of the source differs from the real one.

/// A file, and the one in `swap/` that takes its place.
pub const SWAPS: [(&str, &str); 4] = [
    ("platform/native.rs", "host.rs"),
    ("platform/barrier/mod.rs", "barrier.rs"),
    ("sync/lock.rs", "lock.rs"),
    ("sync/primitives.rs", "primitives.rs"),
];

/// Tuning constants, made so small that a few tasks reach the paths that take thousands in earnest.
pub const CONSTANTS: &[(&str, &str, u32)] = &[
    ("sync", "SPIN_LIMIT", 0),
    ("sync", "LOOKS_PER_READING", 1),
    ("task", "CHUNK_LIFE", 0),
    ("queue", "FEW_TOMBSTONES", 0),
    ("sync", "STREAM_PAUSE", 1),
    ("sync", "STREAK", 1),
    ("sync", "SHORTEST_STREAK", 1),
    ("sync", "LOOKS", 1),
    ("queue", "FIRST_SEGMENT_WORDS", 12),
    ("pool", "SAMPLE", 1),
    ("pool", "FIRST_PROBE", 1),
    ("pool", "PROBE", 1),
];

/// Choices that take more tasks or time than a model has, and what it chooses instead.
pub const CHOICES: &[(&str, &str, &str)] = &[
    ("task", "ledger.common.len() > GROWTH", "true"),
    ("task", "cursor.last_claim.is_some_and(|(size, _)| size >= LONG_CHUNK)", "true"),
    ("task", "cursor.plan(ledger.common.len(), now)", "(ledger.common.len().min(3), false)"),
];

/// Deliberate faults, which the models must find. Each is off unless `WORKCREW_FAULT` names it.
///
/// A name, a file or folder, an expression in it, and what the fault makes of that expression.
pub const FAULTS: &[(&str, &str, &str, &str)] = &[
    ("woken_worker_wakes_nobody", "pool/worker.rs", "errands.worker = tail.crew.wake_one()", "()"),
    ("lookout_never_wakes", "pool/worker.rs", "Some(platform::now() + NAP)", "None"),
    (
        "waiter_misses_the_end",
        "task",
        "self.header().state.mark(state::WAITERS).is_done()",
        "self.header().state.mark(state::WAITERS); false",
    ),
    (
        "state_word_is_relaxed",
        "task/state.rs",
        "self.0.fetch_update(AcqRel, Acquire, next)",
        "self.0.fetch_update(Relaxed, Relaxed, next)",
    ),
    (
        "state_word_is_not_atomic",
        "task/state.rs",
        "self.0.fetch_update(AcqRel, Acquire, next)",
        "let (old, mut next) = (self.0.load(Acquire), next); \
         next(old).map(|new| self.0.swap(new, AcqRel)).map(|_| old).ok_or(old)",
    ),
    (
        "queue_publishes_relaxed",
        "queue",
        "self.queue.published.store(self.data.entries, Release)",
        "self.queue.published.store(self.data.entries, Relaxed)",
    ),
    ("owner_ignores_a_recall", "task", "self.claims.was_left_to_owner(chunk, self.index)", "false"),
    ("favour_ends_without_the_barrier", "sync", "barrier::fence_all_threads()", "()"),
    ("claim_ignores_an_asker", "task/cell/rights.rs", "drop(self.0.header().waiters.lock())", "()"),
    ("thief_does_not_rouse_the_joiner", "fork", "watcher.rouse()", "drop(watcher)"),
];
