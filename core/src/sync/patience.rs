//! Spinning before a sleep, for as long as that has been paying off.

use super::spin_loop;
use crate::platform;

/// The longest spin, in nanoseconds. It outlasts the waking of a parked thread, or two threads that answer
/// each other would never get back to spinning; all of it is wasted when nothing comes.
const SPIN_LIMIT: u64 = 50_000;
/// After `n` vain spins in a row, the next `2^n - 1` waits sleep at once. This caps `n`.
const MOST_FAILURES: u16 = 8;
/// Looks between two readings of the clock.
const LOOKS_PER_READING: u32 = 16;

/// One thread's record of how its recent spins ended.
#[derive(Clone, Copy, Default)]
pub(crate) struct Patience {
    skips: u16,
    failures: u16,
}

impl Patience {
    /// Spins for `ready` on this thread's own record, if that is worth trying.
    pub(crate) fn spin_on_this_thread(ready: impl FnMut() -> bool) -> bool {
        let (skips, failures) = platform::with_local(|local| local.patience.get());
        let mut patience = Self { skips, failures };
        let ready = patience.is_worth_trying() && patience.spin(ready);
        platform::with_local(|local| local.patience.set((patience.skips, patience.failures)));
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
    pub(crate) fn spin(&mut self, mut ready: impl FnMut() -> bool) -> bool {
        let mut give_up = None;
        loop {
            for _ in 0..LOOKS_PER_READING {
                if ready() {
                    self.failures /= 2;
                    return true;
                }
                spin_loop();
            }
            let now = platform::now();
            if now >= *give_up.get_or_insert(now + SPIN_LIMIT) {
                self.skips = (1 << self.failures) - 1;
                self.failures = MOST_FAILURES.min(self.failures + 1);
                return false;
            }
        }
    }
}

/// Keeps off all shared memory for this many nanoseconds.
pub(crate) fn pause_for(nanos: u64) {
    let until = platform::now() + nanos;
    while platform::now() < until {
        spin_loop();
    }
}
