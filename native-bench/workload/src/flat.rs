//! Workloads of independent tasks.

use std::future::poll_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use crate::kernel::Tiny;
use crate::{Case, Entry, Task, Workload, checksum, entry, leak, tally, value_of};

const TRICKLE_PERIOD: Duration = Duration::from_millis(1);

/// A pool, or a lane, that runs tasks and returns nothing.
pub trait Execute: Sync + 'static {
    fn execute(&self, task: impl Task<()>);
}

/// A pool that returns results. Each method gives their [`checksum`].
pub trait Submit: Sync + 'static {
    /// Submits every task, then reads each result.
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64;

    /// Submits one task and reads its result.
    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.submit_all([task].into_iter())
    }

    /// Collects `work(index)` for every index, through the pool's batch interface if it has one.
    fn invoke_all(
        &self,
        indices: Range<usize>,
        work: impl Fn(usize) -> u64 + Copy + Send + Sync + 'static,
    ) -> u64 {
        self.submit_all(indices.map(|index| move || work(index)))
    }
}

/// A pool that runs futures.
pub trait Spawn: Sync + 'static {
    fn spawn(&self, future: impl Future<Output = u64> + Send + 'static) -> impl Future<Output = u64> + Send;

    /// Waits on a thread outside the pool.
    fn block_on(&self, future: impl Future<Output = u64>) -> u64;
}

/// Calls a function that is generic over the words in a closure, for one of [`crate::CLOSURE_SIZES`].
macro_rules! with_closure_size {
    ($function:ident($pool:ident, $case:ident)) => {
        match $case.closure_bytes {
            0 => $function::<0>($pool, $case),
            8 => $function::<1>($pool, $case),
            40 => $function::<5>($pool, $case),
            128 => $function::<16>($pool, $case),
            512 => $function::<64>($pool, $case),
            _ => None,
        }
    };
}

/// Enters a pool for the workloads that need only [`Execute`].
pub fn executing(pool: &'static impl Execute, case: Case) -> Entry {
    match case.workload {
        Workload::Execute | Workload::CallerRuns | Workload::Block | Workload::Idle => {
            with_closure_size!(execute(pool, case))
        }
        Workload::ExecuteInside => entry(move || {
            for Range { start, end } in shares(case.tasks, case.workers) {
                pool.execute(move || execute_each::<1>(pool, start..end));
            }
            tally::collect(case.tasks)
        }),
        Workload::Trickle => entry(move || {
            for index in 0..case.tasks {
                execute_each::<1>(pool, index..index + 1);
                thread::sleep(TRICKLE_PERIOD);
            }
            tally::collect(case.tasks)
        }),
        _ => None,
    }
}

fn execute<const WORDS: usize>(pool: &'static impl Execute, case: Case) -> Entry {
    entry(move || {
        from_submitters(&case, &|share| {
            execute_each::<WORDS>(pool, share);
            0
        });
        tally::collect(case.tasks)
    })
}

/// Executes the tiny task of each index, which records its value in the [`tally`].
pub fn execute_each<const WORDS: usize>(pool: &impl Execute, indices: Range<usize>) {
    for tiny in indices.map(Tiny::<WORDS>::new) {
        pool.execute(move || tally::record(tiny.run()));
    }
}

/// Enters a pool for the workloads that need only [`Submit`].
pub fn submitting(pool: &'static impl Submit, case: Case) -> Entry {
    let Case { tasks, batch, .. } = case;
    match case.workload {
        Workload::Submit => with_closure_size!(submit(pool, case)),
        Workload::RoundTrip => {
            entry(move || checksum((0..tasks).map(|index| pool.round_trip(move || value_of(index)))))
        }
        Workload::InvokeAll => entry(move || {
            checksum((0..tasks).step_by(batch).map(|start| pool.invoke_all(start..start + batch, value_of)))
        }),
        Workload::RealBatch => entry(move || pool.invoke_all(0..tasks, case.real_work())),
        _ => None,
    }
}

fn submit<const WORDS: usize>(pool: &'static impl Submit, case: Case) -> Entry {
    entry(move || {
        from_submitters(&case, &|share| {
            pool.submit_all(share.map(Tiny::<WORDS>::new).map(|tiny| move || tiny.run()))
        })
    })
}

/// Enters `first_of(index)`, which races a batch of tasks that all return [`value_of`] that index.
pub fn racing(case: Case, first_of: impl Fn(usize) -> u64 + 'static) -> Entry {
    entry(move || checksum((0..case.tasks).map(&first_of)))
}

/// Enters a pool for the workloads that need only [`Spawn`].
pub fn spawning(pool: &'static impl Spawn, case: Case) -> Entry {
    let spawn_all =
        move || await_all((0..case.tasks).map(move |index| pool.spawn(yield_once(index))).collect());
    match case.workload {
        Workload::Spawn => entry(move || pool.block_on(spawn_all())),
        Workload::SpawnInside => entry(move || pool.block_on(pool.spawn(async move { spawn_all().await }))),
        _ => None,
    }
}

/// Awaits results in order and gives their [`checksum`].
pub async fn await_all(results: Vec<impl Future<Output = u64>>) -> u64 {
    let mut sum = 0u64;
    for result in results {
        sum = sum.wrapping_add(result.await);
    }
    sum
}

fn yield_once(index: usize) -> impl Future<Output = u64> {
    let mut yielded = false;
    poll_fn(move |context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(value_of(index));
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
}

/// Enters lanes made by `new_lane`. A task that runs out of turn spoils the answer.
pub fn in_lanes<L: Execute>(case: Case, new_lane: impl Fn() -> L) -> Entry {
    #[derive(Default)]
    #[repr(align(128))]
    struct Turn(AtomicUsize);

    let lanes: Vec<(L, &Turn)> = (0..case.lanes).map(|_| (new_lane(), leak(Turn::default()))).collect();
    entry(move || {
        lanes.iter().for_each(|(_, turn)| turn.0.store(0, Relaxed));
        for (index, &(ref lane, turn)) in (0..case.tasks).zip(lanes.iter().cycle()) {
            lane.execute(move || {
                let in_order = turn.0.load(Relaxed) <= index;
                turn.0.store(index + 1, Relaxed);
                tally::record(if in_order { value_of(index) } else { 0 });
            });
        }
        tally::collect(case.tasks)
    })
}

/// What each stage of a chain does.
#[inline]
pub fn chain_step(value: u64) -> u64 {
    value.wrapping_mul(31).wrapping_add(1)
}

/// Splits `0..tasks` into `parts` nearly equal ranges.
fn shares(tasks: usize, parts: usize) -> impl Iterator<Item = Range<usize>> {
    (0..parts).map(move |part| tasks * part / parts..tasks * (part + 1) / parts)
}

/// Gives each submitter its share of the tasks. The calling thread is the first.
fn from_submitters(case: &Case, submit: &(dyn Fn(Range<usize>) -> u64 + Sync)) -> u64 {
    let mut shares = shares(case.tasks, case.submitters);
    let own = shares.next().expect("there is at least one submitter");
    thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(move || submit(share))).collect();
        submit(own).wrapping_add(checksum(
            others.into_iter().map(|other| other.join().expect("a submitter panicked")),
        ))
    })
}
