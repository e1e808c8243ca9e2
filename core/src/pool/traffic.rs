//! How fast the other workers are emptying the queue, and so whether this one would help or get in their way.

/// Below this many nanoseconds a task, moving the queue's cache lines between cores costs more than the task.
const TINY: u64 = 80;
/// Below this many, tasks arrive faster than a thread can be woken.
const BRISK: u64 = 5_000;
/// Fewer departures than this say nothing about the pace.
const SAMPLE: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pace {
    Slow,
    Brisk,
    Tiny,
}

#[derive(Default)]
pub(super) struct Traffic {
    since: u64,
    departures: u64,
}

impl Traffic {
    /// Starts a new sample. `departures` counts the entries that other workers have ever taken.
    pub(super) fn restart(&mut self, now: u64, departures: u64) {
        *self = Self { since: now, departures };
    }

    /// The pace since the last sample, which goes on until it is large or old enough to tell.
    pub(super) fn pace(&mut self, now: u64, departures: u64) -> Pace {
        let (tasks, time) = (departures.saturating_sub(self.departures), now.saturating_sub(self.since));
        if tasks >= SAMPLE || time >= SAMPLE * BRISK {
            self.restart(now, departures);
        }
        match time.checked_div(tasks).filter(|_| tasks >= SAMPLE) {
            Some(..TINY) => Pace::Tiny,
            Some(..BRISK) => Pace::Brisk,
            _ => Pace::Slow,
        }
    }
}
