//! Fork/join with work stealing.

use std::sync::Mutex;

use crate::support::*;

fn sum(cx: &mut Fork<'_>, values: &[u64]) -> u64 {
    if let [value] = values {
        return *value;
    }
    let (left, right) = values.split_at(values.len() / 2);
    let (left, right) = cx.join(|cx| sum(cx, left), |cx| sum(cx, right));
    left + right
}

#[apply(contract)]
fn recursion_over_borrowed_data_finishes_on_any_pool() {
    let values = Vec::from_iter(1..=20_000);
    let builders = [ThreadPoolBuilder::single(), workers(1), workers(4), sized(2, 2, Queue::Bounded(1))];
    for builder in builders {
        let pool = builder.build()?;
        assert_eq!(pool.fork_join(|cx| sum(cx, &values)), Ok(20_000 * 20_001 / 2));
        assert_eq!(on_worker(&pool, |pool| pool.fork_join(|cx| sum(cx, &[3, 4]))), Ok(7));
        assert_eq!(pollster::block_on(pool.submit_fork_join(|cx| sum(cx, &[3, 4]))?), Ok(7));
        at_rest(&pool);
    }
}

#[apply(contract)]
fn each_half_runs_once_and_its_writes_are_seen() {
    fn increment(cx: &mut Fork<'_>, values: &mut [usize]) {
        if let [value] = values {
            return (spin(20), *value += 1).0;
        }
        let (left, right) = values.split_at_mut(values.len().div_ceil(3));
        cx.join(|cx| increment(cx, left), |cx| increment(cx, right));
    }
    let (pool, mut values) = (executors::fixed(3)?, [0; 200]);
    for round in rounds(scaled(2000)) {
        pool.fork_join(|cx| increment(cx, &mut values))?;
        assert_eq!(values, [round + 1; 200]);
    }
}

#[apply(contract)]
fn long_halves_run_side_by_side_though_they_never_fork_again() {
    for builder in [workers(4), ThreadPoolBuilder::cached().max_threads(4)] {
        let pool = builder.build()?;
        for _ in rounds(scaled(500)) {
            let meet = Counter::default().meeting(4);
            let pair = |cx: &mut Fork<'_>| cx.join(|_| meet(), |_| meet());
            pool.fork_join(|cx| cx.join(pair, pair))?;
        }
    }
}

#[apply(contract)]
fn a_worker_that_becomes_free_later_takes_a_waiting_half() {
    let (pool, forked, meet) = (executors::fixed(2)?, Latch::default(), Counter::default().meeting(2));
    let (gate, announce) = (occupy(&pool, 1), forked.opener());
    let both = pool.submit_fork_join(move |cx| cx.join(|_| (announce(), meet()), |_| meet()))?;
    forked.wait();
    gate.open();
    both.get()?;
}

#[apply(contract)]
fn the_owner_takes_its_newest_half_and_a_thief_the_oldest() {
    let (pool, log) = (executors::fixed(1)?, Log::default());
    pool.fork_join(|cx| cx.join(|cx| cx.join(|_| log.push(1), |_| log.push(2)), |_| log.push(3)))?;
    assert_eq!(log.take(), [1, 2, 3]);

    let (pool, stolen) = (executors::fixed(2)?, Latch::default());
    let first = |_: &mut Fork<'_>| stolen.wait();
    pool.fork_join(|cx| cx.join(|cx| cx.join(first, |_| log.push(2)), |_| (log.push(3), stolen.open())))?;
    assert_eq!(log.take(), [3, 2]);
}

#[apply(contract)]
fn tasks_that_fork_while_holding_one_mutex_all_finish() {
    let (pool, total) = (executors::fixed(4)?, Arc::new(Mutex::new(0)));
    let tasks = (0..1000).map(|_| {
        let total = total.clone();
        let task = move |cx: &mut Fork<'_>| {
            let mut total = total.lock().unwrap();
            *total += sum(cx, &[1; 64]);
        };
        pool.submit_fork_join(task).unwrap()
    });
    try_all_of(tasks).get()?;
    assert_eq!(*total.lock().unwrap(), 64_000);
}

#[apply(contract)]
fn stack_depth_follows_the_programs_own_nesting() {
    thread_local!(static NESTED: Exclusive = Exclusive::default());
    let pool = workers(3).stack_size(128 * 1024).build()?;
    let tasks = rounds(scaled(100_000)).map(|_| {
        let own = pool.clone();
        let task = move |cx: &mut Fork<'_>| {
            NESTED.with(|nested| {
                nested.run(|| assert_eq!(own.submit(|| 1).unwrap().get(), Ok(sum(cx, &[1, 0, 0, 0]))));
                nested.overlapped()
            })
        };
        pool.submit_fork_join(task).unwrap()
    });
    assert!(!try_all_of(tasks).get()?.contains(&true));
}

#[apply(contract)]
fn forking_goes_on_in_a_full_pool_and_after_shutdown() {
    let (pool, gate) = (sized(1, 1, Queue::Bounded(1)).build()?, Gate::default());
    let stay = gate.task();
    let forking = pool.submit_fork_join(move |cx| (stay(), sum(cx, &[1; 500])).1)?;
    gate.wait_for(1);
    pool.execute(|| ())?;
    assert_eq!(pool.fork_join(|_| ()), Err(FULL));
    pool.shutdown();
    assert_eq!(pool.fork_join(|_| ()), Err(SHUT_DOWN));
    gate.open();
    assert_eq!(forking.get(), Ok(500));
}

#[apply(contract)]
fn a_panic_in_either_half_waits_for_the_other_and_fails_the_whole() {
    for panicking in 0..2 {
        let ((pool, _errors), meet) = (reporting(workers(2)), Counter::default().meeting(2));
        let finished = Latch::default();
        let half = |index| {
            meet();
            assert!(index != panicking, "boom");
            give_it_a_chance();
            finished.open();
        };
        assert_boom(pool.fork_join(|cx| cx.join(|_| half(0), |_| half(1))));
        assert!(finished.is_open());
        assert_eq!(pool.fork_join(|cx| sum(cx, &[3, 4])), Ok(7));
    }
}

#[cfg(panic = "unwind")]
#[apply(contract)]
fn a_panic_drops_the_other_half_or_its_result_once() {
    let ((pool, _errors), tokens) = (reporting(workers(2)), Tokens::default());
    for turns in 0..100 {
        let (first, second) = (tokens.make(), tokens.make());
        assert_boom(pool.fork_join(|cx| cx.join(|_| (spin(turns * 20), boom::<()>()), |_| first)));
        assert_boom(pool.fork_join(|cx| cx.join(|_| (spin(turns * 20), second), |_| boom::<()>())));
        assert_eq!(tokens.alive(), 0);
    }
}

#[apply(contract)]
fn cancellation_reaches_both_halves_and_the_borrower_waits_for_them() {
    for force in [false, true] {
        let (pool, outer, log) = (executors::fixed(2)?, executors::fixed(1)?, Log::default());
        let (started, shared, notes) = (Counter::default(), pool.clone(), log.clone());
        let start = started.task();
        let caller = outer.submit(move || {
            let half = |_: &mut Fork<'_>| {
                start();
                _ = current::sleep(HOUR);
                give_it_a_chance();
                notes.push("half");
            };
            _ = shared.fork_join(|cx| cx.join(half, half));
            notes.push("caller");
        })?;
        started.wait_for(2);
        assert!(if force { pool.shutdown_now().is_empty() } else { caller.cancel() });
        assert_eq!(log.wait_for(3), ["half", "half", "caller"]);
    }
}

#[apply(contract)]
fn shutdown_now_cancels_an_unstarted_borrower_instead_of_returning_it() {
    let (pool, _gate) = busy(workers(1));
    let shared = pool.clone();
    let caller = Thread::spawn(move || {
        let values = [3, 4];
        shared.fork_join(|cx| sum(cx, &values))
    });
    eventually(|| pool.stats().queued == 1);
    assert!(pool.shutdown_now().is_empty());
    assert_eq!(caller.join(), Err(CANCELLED));
}
