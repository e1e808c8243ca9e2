//! Workloads of timers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Case, Entry, Outcome, Task, Workload, entry, tally};

/// A delay that no benchmark outlives.
pub const DISTANT: Duration = Duration::from_secs(3600);
/// The first deadline of the lateness workload, by when every timer has been scheduled.
const FIRST_DEADLINE: Duration = Duration::from_millis(5);
/// The step between its deadlines: not a round number, so that they fall all over a timer's tick.
const DEADLINE_STEP: Duration = Duration::from_micros(137);

/// A pool with timers.
pub trait Schedule: 'static {
    type Timer;

    fn schedule(&self, delay: Duration, task: impl Task<()>) -> Self::Timer;

    /// Cancels each timer, and counts those that had not run.
    fn cancel_all(&self, timers: Vec<Self::Timer>) -> usize;
}

/// Enters a pool for the workloads that need only [`Schedule`].
pub fn scheduling(pool: &'static impl Schedule, case: Case) -> Entry {
    match case.workload {
        Workload::Timers => entry(move || {
            let timer = |index| pool.schedule(scattered_delay(index), move || tally::record(index as u64));
            pool.cancel_all((0..case.tasks).map(timer).collect()) as u64
        }),
        Workload::Lateness => {
            let lateness = Vec::from_iter((0..case.tasks).map(|_| AtomicU64::new(0))).leak();
            entry(|| measure_lateness(pool, lateness))
        }
        _ => None,
    }
}

/// Delays spread over a minute, out of order: sorted ones would be a heap's best case.
fn scattered_delay(index: usize) -> Duration {
    DISTANT + Duration::from_millis(index as u64 * 7919 % 60_000)
}

fn measure_lateness(pool: &impl Schedule, lateness: &'static [AtomicU64]) -> Outcome {
    let mut delay = FIRST_DEADLINE;
    let mut timers = Vec::with_capacity(lateness.len());
    for slot in lateness {
        delay += DEADLINE_STEP;
        let deadline = Instant::now() + delay;
        timers.push(pool.schedule(delay, move || {
            let late = Instant::now().checked_duration_since(deadline);
            slot.store(late.unwrap_or_default().as_nanos() as u64, Relaxed);
            // A timer that fires early spoils the answer.
            tally::record(late.is_some().into());
        }));
    }
    thread::sleep(delay);
    let answer = tally::collect(lateness.len());
    let mut sorted: Vec<u64> = lateness.iter().map(|slot| slot.load(Relaxed)).collect();
    sorted.sort_unstable();
    Outcome { answer, lateness_ns: sorted[sorted.len() * 99 / 100] }
}
