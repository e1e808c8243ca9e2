//! How fast the other workers are emptying the queue, and so whether this one would help or get in their way.

use crate::platform;
use crate::sync::pause_for;

/// Below this many nanoseconds a task, sharing the queue between cores never pays.
const TINY: u64 = 60;
/// Above this many it always does.
const SIZEABLE: u64 = 1_000;
/// Below this many, tasks arrive faster than a thread can be woken.
const BRISK: u64 = 15_000;
/// Below this many, they would if no thread had to be: the wake-ups themselves may be what sets the pace.
const STEADY: u64 = 3 * BRISK;
/// Fewer departures than this say nothing about the pace.
const SAMPLE: u64 = 8;
/// How long a probe keeps off the queue, in nanoseconds.
const PROBE: u64 = 3_000;
/// Collisions at the head before a probe.
const FIRST_PROBE: u32 = 8;
/// Each probe that shows the worker to be useful doubles that number, up to this.
const RAREST_PROBE: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pace {
    Slow,
    /// Worth one nap, to see whether it gets brisk.
    Steady,
    Brisk,
    /// The others are faster without this worker.
    Tiny,
}

/// A moment, and a count of departures by then.
#[derive(Clone, Copy, Default)]
struct Mark {
    time: u64,
    departures: u64,
}

impl Mark {
    fn now(departures: u64) -> Self {
        Self { time: platform::now(), departures }
    }

    /// The departures and the nanoseconds since `earlier`.
    fn since(self, earlier: Self) -> (u64, u64) {
        (self.departures.saturating_sub(earlier.departures), self.time.saturating_sub(earlier.time))
    }
}

pub(super) struct Traffic {
    /// The start of the present sample of the other workers' departures.
    others: Mark,
    /// The first collision since the last probe, with everybody's departures.
    crowded: Option<Mark>,
    /// What a task cost, in nanoseconds, when this worker was last in the way.
    shared_cost: u64,
    probe_after: u32,
}

impl Traffic {
    pub(super) fn new() -> Self {
        Self { others: Mark::default(), crowded: None, shared_cost: TINY, probe_after: FIRST_PROBE }
    }

    /// The pace since the last sample, which goes on until it is large or old enough to tell.
    /// `by_others` counts the entries that other workers have ever taken.
    pub(super) fn pace(&mut self, by_others: u64) -> Pace {
        let now = Mark::now(by_others);
        let (tasks, time) = now.since(self.others);
        if tasks >= SAMPLE || time >= SAMPLE * STEADY {
            self.others = now;
        }
        match time.checked_div(tasks).filter(|_| tasks >= SAMPLE) {
            Some(cost) if cost < self.shared_cost => Pace::Tiny,
            Some(..BRISK) => Pace::Brisk,
            Some(cost) if cost < STEADY => Pace::Steady,
            _ => Pace::Slow,
        }
    }

    /// Called while there are collisions. After enough of them, it steps back for a moment, and returns whether
    /// the queue moves faster that way.
    #[inline]
    pub(super) fn is_in_the_way(&mut self, collisions: &mut u32, departed: impl Fn() -> u64) -> bool {
        let crowded = *self.crowded.get_or_insert_with(|| Mark::now(departed()));
        *collisions >= self.probe_after && {
            (*collisions, self.crowded) = (0, None);
            self.probe(crowded, departed)
        }
    }

    /// The worker has run out of tasks, so earlier collisions say nothing about later ones.
    pub(super) fn forget_collisions(&mut self, collisions: &mut u32) {
        (*collisions, self.crowded) = (0, None);
    }

    #[cold]
    fn probe(&mut self, crowded: Mark, departed: impl Fn() -> u64) -> bool {
        let cost = |(tasks, time): (u64, u64)| time.checked_div(tasks).unwrap_or(u64::MAX);
        let start = Mark::now(departed());
        let shared = cost(start.since(crowded));
        let in_the_way = shared < SIZEABLE && {
            pause_for(PROBE);
            cost(Mark::now(departed()).since(start)) < shared
        };
        (self.shared_cost, self.probe_after) = match in_the_way {
            true => (shared.max(TINY), FIRST_PROBE),
            false => (TINY, RAREST_PROBE.min(2 * self.probe_after)),
        };
        in_the_way
    }
}
