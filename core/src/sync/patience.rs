//! Spinning before a sleep, for as long as that has been paying off.

use super::spin_loop;
use crate::platform;

/// The longest spin, in nanoseconds. It outlasts the waking of a parked thread, or two threads that answer
/// each other would never get back to spinning; all of it is wasted when nothing comes.
const SPIN_LIMIT: u64 = 50_000;
/// After `n` vain spins in a row, the next `2^n - 1` waits sleep at once. This caps `n`.
const MOST_FAILURES: u16 = 8;
/// A yield that takes longer than this many nanoseconds let another thread run.
const SWITCHED: u64 = 1_000;
/// One that takes longer than this lost the core for a whole time slice.
const LOST_CORE: u64 = 500_000;
/// The spins that then do without yielding.
const UNYIELDING_SPINS: u16 = 256;
/// Looks between two readings of the clock.
const LOOKS_PER_READING: u32 = 16;

/// The most spins between two looks. Each look takes a cache line from the thread that is being waited for.
const WIDEST_GAP: u32 = 16;
/// The head start, in nanoseconds, that a thread gives another that it has caught up with in a stream of tasks. It
/// may delay a task by as much.
pub(crate) const STREAM_PAUSE: u64 = 3_000;

/// One thread's record of how its recent spins ended.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patience {
    skips: u16,
    failures: u16,
    unyielding: u16,
    /// The last spin ended because a yield let the awaited thread run: the two are on one core.
    shares_core: bool,
}

impl Patience {
    pub(crate) const NEW: Self = Self { skips: 0, failures: 0, unyielding: 0, shares_core: false };

    /// Spins for `ready` on this thread's own record, if that is worth trying.
    pub(crate) fn spin_on_this_thread(ready: impl FnMut() -> bool) -> bool {
        Self::spin_on_this_thread_unless(ready, || false)
    }

    /// The same, but it stops early once the core `is_needed` for other work.
    pub(crate) fn spin_on_this_thread_unless(
        ready: impl FnMut() -> bool,
        is_needed: impl Fn() -> bool,
    ) -> bool {
        let mut patience = platform::with_local(|local| local.patience.get());
        let is_still_needed = patience.failures > 0 && is_needed();
        let ready = !is_still_needed && patience.is_worth_trying() && patience.spin(ready, is_needed);
        platform::with_local(|local| local.patience.set(patience));
        ready
    }

    /// Whether this wait should start with a spin. Each refusal brings the next trial nearer.
    pub(crate) fn is_worth_trying(&mut self) -> bool {
        let skip = self.skips > 0;
        self.skips -= u16::from(skip);
        !skip && Self::is_possible()
    }

    /// Whether anything can happen while this thread spins.
    pub(crate) fn is_possible() -> bool {
        platform::can_block() && platform::parallelism() > 1
    }

    /// Spins until `ready`, or gives up and returns `false`.
    pub(crate) fn spin(&mut self, mut ready: impl FnMut() -> bool, is_needed: impl Fn() -> bool) -> bool {
        let (mut started, mut gap) = (None, 0);
        self.unyielding = self.unyielding.saturating_sub(1);
        loop {
            for _ in 0..if self.shares_core { 1 } else { LOOKS_PER_READING } {
                if ready() {
                    self.failures /= 2;
                    return true;
                }
                gap = WIDEST_GAP.min(gap + 1);
                (0..gap).for_each(|_| spin_loop());
            }
            let now = platform::now();
            if now - *started.get_or_insert(now) >= SPIN_LIMIT || is_needed() {
                self.skips = (1 << self.failures) - 1;
                self.failures = MOST_FAILURES.min(self.failures + 1);
                return false;
            }
            self.give_way(now);
        }
    }

    /// Yields, because the awaited thread may be waiting for this very core.
    fn give_way(&mut self, now: u64) {
        self.shares_core = self.unyielding == 0 && {
            platform::relax(0);
            let away = platform::now() - now;
            self.unyielding = if away > LOST_CORE { UNYIELDING_SPINS } else { 0 };
            (SWITCHED..LOST_CORE).contains(&away)
        };
    }
}

/// Keeps off all shared memory for this many nanoseconds.
pub(crate) fn pause_for(nanos: u64) {
    let until = platform::now() + nanos;
    while platform::now() < until {
        spin_loop();
    }
}
