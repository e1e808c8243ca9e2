//! Sizing: one seeded load is offered to pools of several sizes, to find the smallest that meets a target.

mod load;
mod theory;
mod trial;

use crate::log::micros;
use crate::setup::text::named;
use crate::study::Study;
use crate::{Histogram, Micros, Setup, SetupError, limits};

named! {
    /// The clock that a sweep runs on. The pool is real on both.
    SizingClock {
        /// Tasks really wait and compute.
        Real = "real",
        /// Time jumps from one arrival or completion to the next, as if every thread had a processor.
        Virtual = "virtual",
    }
}

/// The `sizing.*` fields. [`FIELDS`](crate::FIELDS) describes each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct SizingSetup {
    pub arrivals_per_second: u32,
    pub burst: u32,
    pub cost_ms: u32,
    pub waiting_percent: u32,
    pub target_p99_ms: u32,
    pub arrivals: u32,
    pub threads: Vec<u32>,
    pub queue_capacities: Vec<u32>,
    pub seed: u32,
    pub clock: SizingClock,
}

impl Default for SizingSetup {
    fn default() -> Self {
        Self {
            arrivals_per_second: 300,
            burst: 1,
            cost_ms: 10,
            waiting_percent: 90,
            target_p99_ms: 80,
            arrivals: 300,
            threads: vec![2, 3, 4, 6, 8],
            queue_capacities: vec![4, 64],
            seed: 1,
            clock: SizingClock::Real,
        }
    }
}

impl SizingSetup {
    /// Threads and queue capacity, from the smallest pool to the largest.
    fn pools(&self) -> Vec<(u32, u32)> {
        let with_queues = |&threads| self.queue_capacities.iter().map(move |&capacity| (threads, capacity));
        let mut pools: Vec<_> = self.threads.iter().flat_map(with_queues).collect();
        pools.sort_unstable();
        pools.dedup();
        pools
    }

    pub(crate) fn check_length(&self) -> Result<(), SetupError> {
        let arriving = f64::from(self.arrivals) / f64::from(self.arrivals_per_second);
        let trial = |(threads, capacity): (u32, u32)| {
            let serving =
                |tasks: u32| f64::from(tasks) * f64::from(self.cost_ms) / 1000.0 / f64::from(threads);
            serving(self.arrivals).clamp(arriving, arriving + serving(threads + capacity))
        };
        let (seconds, most) =
            (self.pools().into_iter().map(trial).sum::<f64>() as u64, limits::SWEEP_SECONDS);
        if self.clock == SizingClock::Real && seconds > most {
            let remedy = "use fewer arrivals or pools, or the virtual clock";
            let message = format!("the sweep would take about {seconds} s and the limit is {most}; {remedy}");
            return Err(SetupError::new("sizing.arrivals", message));
        }
        Ok(())
    }
}

/// How one pool did. Latency counts from a task's intended arrival to its end, over the tasks that ran.
#[derive(Clone, Debug, PartialEq)]
pub struct SizingPoint {
    /// Its threads.
    pub threads: u32,
    /// Its queue's capacity.
    pub queue_capacity: u32,
    /// Tasks finished a second.
    pub throughput: f64,
    /// The mean latency.
    pub mean: Micros,
    /// The median latency.
    pub p50: Micros,
    /// The 95th percentile.
    pub p95: Micros,
    /// The 99th percentile.
    pub p99: Micros,
    /// The share of arrivals that it refused.
    pub rejected_percent: f64,
    /// It refused nothing, and its p99 is within the target.
    pub meets_target: bool,
    /// The long-run mean latency of an M/M/c/K queue, unless arrivals come in bursts.
    pub theory_mean: Option<Micros>,
}

/// A sweep in progress, on a thread of its own. Dropping it cancels it.
pub struct Sweep {
    study: Study<Vec<SizingPoint>>,
    total: usize,
}

impl Sweep {
    /// Checks the set-up and starts.
    pub fn start(setup: &SizingSetup) -> Result<Self, SetupError> {
        Setup { sizing: setup.clone(), ..Setup::default() }.check_fields("sizing")?;
        setup.check_length()?;
        let (setup, pools) = (setup.clone(), setup.pools());
        let total = pools.len();
        let study = Study::start(Vec::new(), move |mut points, publisher| {
            let (load, work) = (load::arrivals(&setup), trial::Work::calibrated(setup.waiting_percent));
            for (threads, capacity) in pools {
                let ends = match setup.clock {
                    SizingClock::Real => trial::on_real_clock(&load, threads, capacity, work)?,
                    SizingClock::Virtual => trial::on_virtual_clock(&load, threads, capacity)?,
                };
                points.push(judge(&setup, threads, capacity, &ends));
                publisher.publish(&points);
            }
            Ok(())
        })?;
        Ok(Self { study, total })
    }

    /// Takes in new results, and returns whether there were any.
    pub fn poll(&mut self) -> bool {
        self.study.poll()
    }

    /// The pools tried so far, by threads and then by queue capacity.
    pub fn points(&self) -> &[SizingPoint] {
        &self.study.findings
    }

    /// How many pools it tries in all.
    pub fn total(&self) -> usize {
        self.total
    }

    /// Whether it has ended.
    pub fn is_done(&self) -> bool {
        self.study.is_done()
    }

    /// Why it ended early.
    pub fn error(&self) -> Option<&str> {
        self.study.error.as_deref()
    }

    /// The pool with the fewest threads, and then the shortest queue, that meets the target.
    pub fn best(&self) -> Option<&SizingPoint> {
        self.points().iter().find(|point| point.meets_target)
    }
}

fn judge(setup: &SizingSetup, threads: u32, queue_capacity: u32, served: &[trial::Served]) -> SizingPoint {
    let mut latencies = Histogram::default();
    served.iter().for_each(|task| latencies.record(micros(task.ended.saturating_sub(task.arrived))));
    let last_end = served.iter().map(|task| task.ended).max().unwrap_or_default();
    let (rejected, p99) = (setup.arrivals - served.len() as u32, latencies.percentile(99.0));
    SizingPoint {
        threads,
        queue_capacity,
        throughput: served.len() as f64 / last_end.as_secs_f64().max(1e-6),
        mean: latencies.mean(),
        p50: latencies.percentile(50.0),
        p95: latencies.percentile(95.0),
        p99,
        rejected_percent: 100.0 * f64::from(rejected) / f64::from(setup.arrivals),
        meets_target: rejected == 0 && p99 <= Micros::from(setup.target_p99_ms) * 1000,
        theory_mean: (setup.burst == 1).then(|| {
            let (rate, cost) = (f64::from(setup.arrivals_per_second), f64::from(setup.cost_ms) / 1000.0);
            (theory::mean_latency(rate, cost, threads, queue_capacity) * 1e6).round() as Micros
        }),
    }
}
