//! Workers claim short members in chunks. A claimed member has not started, and every promise still holds for it.

use crate::support::*;

const MEMBERS: usize = 20_000;
/// Members that block: at the start, where chunks are still growing, and in the middle of long ones.
const BLOCKERS: [usize; 5] = [1, 70, 700, 9_000, MEMBERS - 2];

/// A batch of tiny members that yield their index, of which the one at `blocker` first calls `block`.
fn with_blocker(
    pool: &ThreadPool,
    blocker: usize,
    block: impl Fn() + Send + 'static,
) -> Handle<Vec<Result<usize, TaskError>>> {
    let mut block = Some(Box::new(block));
    pool.invoke_all((0..MEMBERS).map(|index| {
        let block = block.take_if(|_| index == blocker);
        move || block.map_or(index, |block| (block(), index).1)
    }))
}

#[apply(contract)]
fn members_behind_one_that_blocks_are_run_by_another_worker() {
    let pool = executors::fixed(2)?;
    for (round, blocker) in (1..).zip(BLOCKERS) {
        let gate = Gate::default();
        let batch = with_blocker(&pool, blocker, gate.task());
        eventually(|| pool.stats().completed == (round * MEMBERS - 1) as u64);
        gate.open();
        assert!(batch.get()?.into_iter().eq((0..MEMBERS).map(Ok)));
    }
}

#[apply(contract)]
fn members_behind_one_that_blocks_are_queued_and_handed_back_in_order() {
    for blocker in BLOCKERS {
        let (pool, gate) = (executors::fixed(1)?, Gate::default());
        let batch = with_blocker(&pool, blocker, gate.task());
        gate.wait_for(1);
        assert_eq!(pool.stats().queued, MEMBERS - blocker - 1);
        let mut jobs = pool.shutdown_now();
        assert_eq!(jobs.len(), MEMBERS - blocker - 1);
        drop(jobs.pop());
        jobs.into_iter().for_each(Job::run);
        gate.open();
        assert!(batch.get()?.into_iter().eq((0..MEMBERS - 1).map(Ok).chain([Err(CANCELLED)])));
    }
}

#[apply(contract)]
fn no_member_starts_after_a_running_one_has_seen_the_cancellation() {
    for blocker in BLOCKERS {
        let (pool, started) = (executors::fixed(1)?, Latch::default());
        let start = started.opener();
        let batch = with_blocker(&pool, blocker, move || {
            start();
            while !current::is_cancelled() {}
        });
        started.wait();
        assert!(batch.cancel());
        assert_eq!(at_rest(&pool).completed, blocker as u64 + 1);
    }
}

#[apply(contract)]
fn a_forced_stop_at_any_moment_runs_each_member_once() {
    const MEMBERS: usize = 4_000;
    const ROUNDS: usize = 40;
    for round in rounds(ROUNDS) {
        let pool = executors::fixed(2)?;
        let (runs, started) =
            (Arc::new(Vec::from_iter((0..MEMBERS).map(|_| AtomicUsize::new(0)))), Latch::default());
        let member = |index: usize| {
            let (runs, start) = (runs.clone(), (index == round * MEMBERS / ROUNDS).then(|| started.opener()));
            move || (start.map(|start| start()), runs[index].fetch_add(1, Relaxed)).1
        };
        let batch = pool.invoke_all((0..MEMBERS).map(member));
        started.wait();
        pool.shutdown_now().into_iter().for_each(Job::run);
        assert_eq!(batch.get()?, vec![Ok(0); MEMBERS]);
        assert_eq!(at_rest(&pool).submitted, MEMBERS as u64);
    }
}

#[apply(contract)]
fn one_worker_keeps_the_order_of_the_members_behind_one_that_panics() {
    let pool = executors::fixed(1)?;
    for breaker in BLOCKERS {
        let started = Arc::new(AtomicUsize::new(0));
        let member = |index| {
            let started = started.clone();
            move || Some(started.fetch_add(1, Relaxed)).filter(|_| index != breaker).unwrap_or_else(boom)
        };
        let outcomes = pool.invoke_all((0..MEMBERS).map(member)).get()?;
        let is_in_turn = |(index, outcome)| outcome == Ok(index) || index == breaker;
        assert!(outcomes.into_iter().enumerate().all(is_in_turn));
    }
}
