//! How a pool shrinks, prestarts and resizes.

use crate::support::*;

/// A pool that has grown to `max` threads, all held at the gate.
fn grown(core: usize, max: usize, keep_alive: Duration) -> (ThreadPool, Gate) {
    let pool = sized(core, max, Queue::Handoff).keep_alive(keep_alive).build().unwrap();
    let gate = occupy(&pool, max);
    (pool, gate)
}

fn idle(core: usize, max: usize, keep_alive: Duration) -> ThreadPool {
    let (pool, gate) = grown(core, max, keep_alive);
    gate.open();
    eventually(|| pool.stats().idle == max);
    pool
}

#[track_caller]
fn settles_at(pool: &ThreadPool, threads: usize) {
    eventually(|| pool.stats().threads <= threads);
    give_it_a_chance();
    assert_eq!(pool.stats().threads, threads);
}

#[apply(contract)]
fn threads_that_expire_together_never_undershoot_core() {
    for _ in rounds(5) {
        let (pool, gate) = grown(2, 6, ms(2));
        gate.open();
        settles_at(&pool, 2);
    }
}

#[apply(contract)]
fn the_first_thread_may_retire_like_any_other() {
    let stopped = Log::default();
    let log = stopped.clone();
    let builder = sized(1, 2, Queue::Handoff).name("any").keep_alive(ms(1));
    let (pool, first) = busy(builder.on_thread_stop(move |name: &str| log.push(name.to_owned())));
    let _second = occupy(&pool, 1);
    first.open();
    assert_eq!(stopped.wait_for(1), ["any-1"]);
}

#[apply(contract)]
fn a_surplus_thread_stays_for_the_whole_keep_alive() {
    let (pool, gate) = grown(1, 2, ms(50));
    let start = Instant::now();
    gate.open();
    eventually(|| pool.stats().threads == 1);
    assert!(start.elapsed() >= ms(49));
}

#[apply(contract)]
fn zero_keep_alive_retires_surplus_threads_once_the_queue_is_empty() {
    let (pool, gate) = grown(1, 3, Duration::ZERO);
    gate.open();
    settles_at(&pool, 1);
}

#[apply(contract)]
fn shortening_keep_alive_reaches_threads_that_are_already_idle() {
    let pool = idle(1, 3, HOUR);
    settles_at(&pool, 3);
    pool.set_keep_alive(ms(1))?;
    settles_at(&pool, 1);
}

#[apply(contract)]
fn core_timeout_lets_the_pool_reach_zero_threads_and_start_again() {
    let pool = idle(2, 2, ms(1));
    pool.set_core_timeout(true)?;
    settles_at(&pool, 0);
    assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
    settles_at(&pool, 0);
}

#[apply(contract)]
fn the_last_thread_never_retires_from_a_waiting_task() {
    let pool = sized(0, 1, Queue::Unbounded).keep_alive(Duration::from_micros(20)).build()?;
    let mut random = fastrand::Rng::with_seed(1);
    for round in rounds(scaled(3000)) {
        assert_eq!(pool.submit(move || round)?.get(), Ok(round));
        spin(random.u32(..4000));
    }
}

#[apply(contract)]
fn prestart_says_how_many_threads_it_started() {
    let pool = sized(3, 5, Queue::Bounded(1)).build()?;
    assert!(pool.prestart());
    assert_eq!(pool.prestart_all(), 2);
    assert_eq!((pool.prestart(), pool.prestart_all(), pool.stats().threads), (false, 0, 3));
    assert!(!closed_pool().prestart());
}

#[apply(contract)]
fn a_bad_resize_changes_nothing() {
    let pool = executors::fixed(2)?;
    for (core, max) in [(3, 2), (0, 0), (2, 5)] {
        let error = pool.resize(core, max).unwrap_err();
        assert!(error.to_string().contains(error.setting()));
        assert_eq!((pool.stats().core_threads, pool.stats().max_threads), (2, 2));
    }
}

#[apply(contract)]
fn one_resize_moves_both_limits_in_either_direction() {
    let pool = executors::fixed(2)?;
    for size in [6, 1] {
        pool.resize(size, size)?;
        assert_eq!((pool.stats().core_threads, pool.stats().max_threads), (size, size));
    }
}

#[apply(contract)]
fn raising_core_starts_threads_for_queued_tasks_only() {
    for (queued, core, threads) in [(2, 5, 3), (5, 3, 3), (0, 4, 1)] {
        let (pool, gate) = busy(workers(1));
        for _ in 0..queued {
            pool.execute(gate.task())?;
        }
        pool.resize(core, core)?;
        assert_eq!(pool.stats().threads, threads);
        gate.wait_for(threads);
    }
}

#[apply(contract)]
fn raising_max_starts_no_thread() {
    let (pool, gate) = saturated(WhenFull::Abort);
    pool.resize(1, 4)?;
    assert_eq!(pool.stats().threads, 1);
    pool.execute(gate.task())?;
    assert_eq!(pool.stats().threads, 2);
}

#[apply(contract)]
fn lowering_core_lets_idle_threads_expire() {
    let pool = idle(3, 3, ms(1));
    pool.resize(1, 3)?;
    settles_at(&pool, 1);
}

#[apply(contract)]
fn lowering_max_retires_idle_threads_at_once() {
    let pool = idle(1, 4, HOUR);
    pool.resize(1, 2)?;
    settles_at(&pool, 2);
}

#[apply(contract)]
fn lowering_max_retires_busy_threads_after_their_task_without_cancelling_it() {
    let pool = workers(3).keep_alive(HOUR).build()?;
    let (first, second) = (Gate::default(), Gate::default());
    let running: Vec<_> = (0..3).map(|_| pool.submit(first.then(current::is_cancelled)).unwrap()).collect();
    first.wait_for(3);
    pool.invoke_all(vec![second.task(); 5]).detach();
    pool.resize(1, 1)?;
    assert_eq!(pool.stats().threads, 3);
    first.open();
    assert_eq!(try_all_of(running).get()?, [false; 3]);
    second.wait_for(1);
    settles_at(&pool, 1);
    assert_eq!(second.entered(), 1);
}

#[apply(contract)]
fn a_trickle_does_not_keep_the_threads_of_a_burst_alive() {
    let pool = sized(1, 6, Queue::Unbounded).growth(Growth::BeforeQueueing).keep_alive(ms(100)).build()?;
    drop(occupy(&pool, 6));
    eventually(|| {
        pool.submit(|| ()).unwrap().get().unwrap();
        at_rest(&pool).threads == 1
    });
}

#[apply(contract)]
fn after_a_thousand_rejections_the_pool_drains_and_shrinks() {
    let (pool, gate) = grown(1, 3, ms(1));
    assert!((0..1000).all(|_| pool.submit(|| ()).is_err()));
    gate.open();
    let stats = at_rest(&pool);
    assert_eq!((stats.completed, stats.rejected), (3, 1000));
    settles_at(&pool, 1);
}

#[apply(contract)]
fn resizing_under_load_loses_no_task() {
    let pool = workers(2).keep_alive(ms(1)).build()?;
    let (done, mut random) = (Counter::default(), fastrand::Rng::with_seed(2));
    for round in rounds(scaled(1000)) {
        pool.invoke_all(vec![done.task(); 3]).detach();
        let size = random.usize(1..=4);
        pool.resize(size, size)?;
        pool.execute(done.task())?;
        done.wait_for(4 * round);
    }
    at_rest(&pool);
    assert_eq!(done.get(), 4 * scaled(1000));
}
