//! How much memory waiting work holds.

use std::hint::black_box;

use macro_rules_attribute::apply;
use workcrew::prelude::*;
use workcrew_tests::{Counter, eventually, rounds};

use crate::counting::{Meter, measured};
use crate::{HOUR, MILLION, RESERVE, WORKERS, assert_at_most, blocked_pool};

#[apply(measured)]
fn a_queued_small_task_takes_at_most_64_bytes() {
    let (pool, _gate) = blocked_pool();
    let meter = Meter::start();
    for index in rounds(MILLION) {
        let words = [index; 4];
        pool.execute(move || _ = black_box(words))?;
    }
    assert_eq!(pool.stats().queued, MILLION);
    // Rounded down: the links between the queue's blocks add a fraction of a byte.
    assert_at_most(meter.held() / MILLION, 64, "bytes for each task");
}

#[apply(measured)]
fn a_pending_timer_takes_at_most_128_bytes_beyond_its_closure() {
    let pool = executors::scheduled(WORKERS)?;
    let mut timers = Vec::with_capacity(MILLION);
    let meter = Meter::start();
    for index in rounds(MILLION) {
        timers.push(pool.schedule(HOUR * (1 + index as u32 % 1000), move || index)?);
    }
    assert_eq!(pool.stats().suspended, MILLION);
    assert_at_most(meter.held().div_ceil(MILLION), 128 + size_of::<usize>(), "bytes for each timer");
    assert!(timers.iter().all(Handle::cancel));
}

#[apply(measured)]
fn a_million_suspended_futures_fit_in_256_mib() {
    let pool = executors::fixed(WORKERS)?;
    let meter = Meter::start();
    let spawn = |index| {
        let (promise, offset) = Promise::<usize>::new();
        (promise, pool.spawn(async move { index + offset.await.unwrap() }).unwrap())
    };
    let futures: Vec<_> = rounds(MILLION).map(spawn).collect();
    eventually(|| pool.stats().suspended == MILLION);
    assert_at_most(
        meter.held(),
        256 << 20,
        "bytes for the futures, their handles and the promises they await",
    );
    for (promise, _) in &futures {
        promise.complete(1);
    }
    for (index, (_, future)) in rounds(MILLION).zip(futures) {
        assert_eq!(future.get()?, index + 1);
    }
}

#[apply(measured)]
fn a_million_futures_that_await_one_shared_handle_fit_in_256_mib() {
    let (pool, (promise, offset)) = (executors::fixed(WORKERS)?, Promise::<usize>::new());
    let (offset, meter) = (offset.share(), Meter::start());
    let spawn = |index| {
        let offset = offset.clone();
        pool.spawn(async move { index + offset.await.unwrap() }).unwrap()
    };
    let futures: Vec<_> = rounds(MILLION).map(spawn).collect();
    eventually(|| pool.stats().suspended == MILLION);
    assert_at_most(meter.held(), 256 << 20, "bytes for the futures and their handles");
    promise.complete(1);
    for (index, future) in rounds(MILLION).zip(futures) {
        assert_eq!(future.get()?, index + 1);
    }
}

/// Runs a burst that takes a great deal of memory, then waits for the pool to give it back.
fn assert_given_back<T>(start_burst: impl FnOnce(&ThreadPool) -> T, finish_burst: impl FnOnce(T)) {
    let (pool, gate) = blocked_pool();
    let meter = Meter::start();
    let burst = start_burst(&pool);
    assert!(meter.held() > 8 * RESERVE);
    gate.open();
    finish_burst(burst);
    eventually(|| meter.held() <= RESERVE);
    assert_eq!(pool.stats().threads, WORKERS);
}

#[apply(measured)]
fn an_idle_pool_gives_back_a_burst_of_execute() {
    let finished = Counter::default();
    assert_given_back(
        |pool| rounds(MILLION).for_each(|_| pool.execute(finished.task()).unwrap()),
        |()| finished.wait_for(MILLION),
    );
}

#[apply(measured)]
fn an_idle_pool_gives_back_a_burst_of_submit() {
    assert_given_back(
        |pool| Vec::from_iter(rounds(MILLION / 4).map(|index| pool.submit(move || index).unwrap())),
        |handles| assert!(handles.into_iter().map(Handle::get).eq((0..MILLION / 4).map(Ok))),
    );
}

#[apply(measured)]
fn an_idle_pool_gives_back_a_burst_of_timers() {
    assert_given_back(
        |pool| Vec::from_iter(rounds(MILLION / 4).map(|_| pool.schedule(HOUR, || ()).unwrap())),
        |timers| assert!(timers.into_iter().all(|timer| timer.cancel())),
    );
}
