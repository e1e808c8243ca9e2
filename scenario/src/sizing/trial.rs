//! Offers a load to one real pool. Arrivals never wait for completions.

use std::collections::BTreeMap;
use std::time::Duration;

use workcrew::prelude::*;

use super::load::Arrival;
use crate::bench::{Bench, churn};
use crate::log::clock;

/// A task that the pool accepted. Times count from the start of the trial.
pub(super) struct Served {
    pub arrived: Duration,
    pub ended: Duration,
}

/// Rounds of computing between two looks at the cancellation flag.
const SLICE: u32 = 200_000;

/// Turns a cost into waiting and computing.
#[derive(Clone, Copy)]
pub(super) struct Work {
    waiting: f64,
    rounds_per_second: f64,
}

impl Work {
    /// Computing is an amount of work and not a span of time, so that it slows down when processors run out.
    pub fn calibrated(waiting_percent: u32) -> Self {
        const SAMPLES: u64 = 20;
        let time = |sample| {
            let start = clock();
            churn(sample, SLICE);
            clock() - start
        };
        let fastest =
            (0..SAMPLES).map(time).filter(|time| !time.is_zero()).min().unwrap_or(Duration::from_micros(1));
        Self {
            waiting: f64::from(waiting_percent) / 100.0,
            rounds_per_second: f64::from(SLICE) / fastest.as_secs_f64(),
        }
    }

    fn spend(self, cost: Duration) -> Result<(), TaskError> {
        let mut rounds = (cost.as_secs_f64() * (1.0 - self.waiting) * self.rounds_per_second) as u64;
        while rounds > 0 && !current::is_cancelled() {
            let slice = rounds.min(SLICE.into());
            churn(rounds, slice as u32);
            rounds -= slice;
        }
        current::sleep(cost.mul_f64(self.waiting))
    }
}

fn bench(threads: u32, capacity: u32) -> Result<Bench, TaskError> {
    let queue = if capacity == 0 { Queue::Handoff } else { Queue::Bounded(capacity as usize) };
    Bench::ready(ThreadPool::builder().queue(queue), threads)
}

pub(super) fn on_real_clock(
    load: &[Arrival],
    threads: u32,
    capacity: u32,
    work: Work,
) -> Result<Vec<Served>, TaskError> {
    let Bench(pool) = &bench(threads, capacity)?;
    let origin = clock();
    let mut accepted = Vec::with_capacity(load.len());
    for &Arrival { at, cost } in load {
        current::sleep((origin + at).saturating_sub(clock()))?;
        let task = move || work.spend(cost).map(|()| Served { arrived: at, ended: clock() - origin });
        accepted.extend(pool.submit_fallible(task).ok());
    }
    let served = all_of(accepted);
    // Unlike `get`, a sleep is sure to notice that the sweep has been cancelled.
    while !served.is_done() {
        current::sleep(Duration::from_millis(5))?;
    }
    served.get()
}

/// The pool admits, queues and starts tasks as ever, but a started task only holds its thread until this
/// function's clock reaches its end. The clock moves when the pool has come to rest, so the result is exact.
pub(super) fn on_virtual_clock(
    load: &[Arrival],
    threads: u32,
    capacity: u32,
) -> Result<Vec<Served>, TaskError> {
    let Bench(pool) = &bench(threads, capacity)?;
    let (mut starts, mut running) = (Completions::new(), BTreeMap::new());
    let (mut arrivals, mut served) = (load.iter().copied().peekable(), Vec::new());
    while !current::is_cancelled() {
        let next_end = running.first_key_value().map(|(&(end, _), _)| end);
        let now =
            if let Some(arrival) = arrivals.next_if(|arrival| next_end.is_none_or(|end| arrival.at < end)) {
                let ((start, started), (release, released)) = (Promise::new(), Promise::<()>::new());
                // A task that is refused never starts, and that is no failure to report.
                let started = started.handle(Result::ok);
                let task = move || {
                    start.complete((arrival, release));
                    let _ = released.get();
                };
                if pool.execute(task).is_ok() {
                    starts.push(started);
                }
                arrival.at
            } else if let Some(((ended, _), (arrived, release))) = running.pop_first() {
                served.push(Served { arrived, ended });
                Promise::complete(&release, ());
                ended
            } else {
                return Ok(served);
            };

        if running.len() < threads as usize
            && let Some((number, started)) = starts.next()
        {
            let (Arrival { at, cost }, release): (Arrival, Promise<()>) =
                started?.ok_or(TaskError::Abandoned)?;
            running.insert((now + cost, number), (at, release));
        }
        // A released thread takes a moment to become idle, and a hand-off would notice.
        while capacity == 0
            && pool.stats().idle + running.len() < threads as usize
            && !current::is_cancelled()
        {
            std::thread::yield_now();
        }
    }
    Err(TaskError::Cancelled)
}
