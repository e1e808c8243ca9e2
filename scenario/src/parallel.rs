//! The parallel check. Overlapping bars prove nothing, so this measures whether threads really run at once.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use workcrew::prelude::*;

use crate::bench::{Bench, churn};
use crate::log::{clock, micros};
use crate::study::{Publisher, Study};
use crate::tasks::script;
use crate::{Micros, SetupError, limits};

/// An unoptimised build does less, so that the check takes a few seconds either way.
const EFFORT: u32 = if cfg!(debug_assertions) { 1 } else { 20 };
/// Fixed work is cut into this many tasks, which 1, 2, 3, 4, 6, 8, 12, 16, 24 and 48 threads share evenly.
const PIECES: u64 = 48;
const ROUNDS_PER_PIECE: u32 = 100_000 * EFFORT;
const SCRIPT_SIZE: u32 = 30 * EFFORT;
const TINY_TASKS: u32 = 10_000 * EFFORT;
/// Each figure is the best of this many runs, the first of which also warms the code up.
const REPEATS: u32 = 3;
const BARRIER_PATIENCE: Duration = Duration::from_secs(20);
/// Less than this is within the noise of one processor.
const REAL_SPEED_UP: f64 = 1.25;

/// Every round allocates, so an allocator with one lock would keep it from scaling.
const ALLOCATING_SCRIPT: &str = "
    fn spell(n) { if n < 10 { `${n}` } else { spell(n / 10) + `-${n % 10}` } }
    let letters = 0;
    for n in 0..size { let words = [spell(n * 997 + index), spell(n)]; letters += words[0].len + words[1].len; }
    letters";

/// The same work on some number of threads.
#[derive(Clone, Debug, PartialEq)]
pub struct SpeedUp {
    /// How many.
    pub workers: u32,
    /// How long it took.
    pub time: Micros,
    /// The time on one thread over this time.
    pub speed_up: f64,
    /// A sum over every piece's result.
    pub checksum: u64,
}

/// How fast a library gets through tasks that do next to nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Throughput {
    /// `workcrew` or `rayon`.
    pub library: &'static str,
    /// Submitted from one outside thread and finished.
    pub tasks_per_second: f64,
}

/// What the check has found so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParallelReport {
    /// The threads asked for.
    pub workers: u32,
    /// The threads that started.
    pub ready: Option<u32>,
    /// Whether that many tasks were all inside a barrier at once.
    pub barrier_met: Option<bool>,
    /// Pure computation on more and more threads.
    pub compute: Vec<SpeedUp>,
    /// A script that allocates, on more and more threads.
    pub script: Vec<SpeedUp>,
    /// workcrew beside rayon, on the same threads.
    pub tiny_tasks: Vec<Throughput>,
}

impl ParallelReport {
    /// Whether every number of threads computed the same results.
    pub fn checksums_agree(&self) -> bool {
        [&self.compute, &self.script]
            .iter()
            .all(|runs| runs.iter().all(|run| run.checksum == runs[0].checksum))
    }

    /// The findings in a sentence.
    pub fn verdict(&self) -> String {
        match self.compute.iter().max_by(|a, b| a.speed_up.total_cmp(&b.speed_up)) {
            _ if !self.checksums_agree() => {
                "The checksums differ: results depend on the number of workers.".into()
            }
            _ if self.barrier_met == Some(false) => {
                format!("{} tasks could not all run at once here.", self.workers)
            }
            None => "Not measured yet.".into(),
            Some(SpeedUp { speed_up, workers, .. }) if *speed_up >= REAL_SPEED_UP => {
                format!(
                    "Really parallel: {speed_up:.1} times as fast on {workers} workers, with the same results."
                )
            }
            Some(_) => "No speed-up here: more workers did not finish the same work sooner.".into(),
        }
    }
}

/// A check in progress, on a thread of its own. Dropping it cancels it.
pub struct ParallelCheck(Study<ParallelReport>);

impl ParallelCheck {
    /// Starts a check with up to this many threads.
    pub fn start(workers: u32) -> Result<Self, SetupError> {
        if !(1..=limits::THREADS).contains(&workers) {
            let allowed = format!("a whole number from 1 to {}", limits::THREADS);
            return Err(SetupError::not_allowed("workers", &workers.to_string(), allowed));
        }
        Study::start(ParallelReport { workers, ..Default::default() }, measure).map(Self)
    }

    /// Takes in new findings, and returns whether there were any.
    pub fn poll(&mut self) -> bool {
        self.0.poll()
    }

    /// The findings so far.
    pub fn report(&self) -> &ParallelReport {
        &self.0.findings
    }

    /// Whether it has ended.
    pub fn is_done(&self) -> bool {
        self.0.is_done()
    }

    /// Why it ended early.
    pub fn error(&self) -> Option<&str> {
        self.0.error.as_deref()
    }
}

fn measure(mut report: ParallelReport, publisher: &Publisher<ParallelReport>) -> Result<(), TaskError> {
    let workers = report.workers;
    let bench = |threads| {
        Bench::ready(ThreadPool::builder().stack_size(limits::SCRIPT_STACK_KIB as usize * 1024), threads)
    };
    let Bench(pool) = &bench(workers)?;
    report.ready = Some(pool.stats().threads as u32);
    report.barrier_met = Some(meet(pool, workers)?);
    publisher.publish(&report);

    for threads in
        (1..=workers).filter(|&threads| PIECES.is_multiple_of(threads.into()) || threads == workers)
    {
        let Bench(pool) = &bench(threads)?;
        let compute = |piece| Ok(churn(piece * 2, ROUNDS_PER_PIECE));
        let script = |piece| {
            let letters = script::run(ALLOCATING_SCRIPT, piece as u32, SCRIPT_SIZE, |_| ())?;
            letters.parse().map_err(TaskError::failed)
        };
        report.compute.push(speed_up(pool, threads, report.compute.first(), compute)?);
        report.script.push(speed_up(pool, threads, report.script.first(), script)?);
        publisher.publish(&report);
    }

    report.tiny_tasks.push(throughput("workcrew", |tally| Ok(pool.execute(move || tally.count())?))?);
    publisher.publish(&report);
    // rayon's threads are this pool's tasks, so both libraries are measured on the very same threads.
    let lend = |thread: rayon_core::ThreadBuilder| Ok(pool.execute(|| thread.run())?);
    let rayon =
        rayon_core::ThreadPoolBuilder::new().num_threads(workers as usize).spawn_handler(lend).build();
    let rayon = rayon.map_err(TaskError::failed)?;
    report.tiny_tasks.push(throughput("rayon", |tally| {
        rayon.spawn(move || tally.count());
        Ok(())
    })?);
    publisher.publish(&report);
    Ok(())
}

/// No task can leave the barrier until all are inside, so taking turns on one thread cannot pass.
fn meet(pool: &ThreadPool, tasks: u32) -> Result<bool, TaskError> {
    let (open, all_inside) = Promise::<()>::new();
    let (all_inside, inside) = (all_inside.share(), Arc::new(AtomicU32::new(0)));
    let guests = (0..tasks).map(|_| {
        let (open, all_inside, inside) = (open.clone(), all_inside.clone(), inside.clone());
        move || {
            if inside.fetch_add(1, Relaxed) + 1 == tasks {
                open.complete(());
            }
            all_inside.wait_timeout(BARRIER_PATIENCE)
        }
    });
    Ok(pool.invoke_all_fallible(guests).get()?.iter().all(Result::is_ok))
}

/// The shortest time of several runs, and the last result.
fn best_of<T>(mut run: impl FnMut() -> Result<T, TaskError>) -> Result<(Duration, T), TaskError> {
    let mut timed = || {
        let start = clock();
        let value = if current::is_cancelled() { Err(TaskError::Cancelled) } else { run() }?;
        Ok(((clock() - start).max(Duration::from_micros(1)), value))
    };
    let first = timed()?;
    (1..REPEATS).try_fold(first, |(best, _), _| timed().map(|(time, value)| (best.min(time), value)))
}

fn speed_up(
    pool: &ThreadPool,
    workers: u32,
    on_one: Option<&SpeedUp>,
    work: fn(u64) -> Result<u64, TaskError>,
) -> Result<SpeedUp, TaskError> {
    let (time, checksum) = best_of(|| {
        let results = pool.invoke_all_fallible((0..PIECES).map(|piece| move || work(piece))).get()?;
        results.into_iter().try_fold(0_u64, |sum, result| Ok(sum.rotate_left(7) ^ result?))
    })?;
    let time = micros(time);
    Ok(SpeedUp {
        workers,
        time,
        speed_up: on_one.map_or(time, |run| run.time) as f64 / time as f64,
        checksum,
    })
}

/// Counts finished tasks and tells the submitter of the last.
struct Tally {
    finished: AtomicU64,
    last: Promise<()>,
}

impl Tally {
    fn count(&self) {
        if self.finished.fetch_add(1, Relaxed) + 1 == u64::from(TINY_TASKS) {
            self.last.complete(());
        }
    }
}

fn throughput(
    library: &'static str,
    submit: impl Fn(Arc<Tally>) -> Result<(), TaskError>,
) -> Result<Throughput, TaskError> {
    let (time, ()) = best_of(|| {
        let (last, done) = Promise::new();
        let tally = Arc::new(Tally { finished: AtomicU64::new(0), last });
        (0..TINY_TASKS).try_for_each(|_| submit(tally.clone()))?;
        done.get()
    })?;
    Ok(Throughput { library, tasks_per_second: f64::from(TINY_TASKS) / time.as_secs_f64() })
}
