//! Memory follows the live work, however much has been cancelled or has lost a race.

use std::future::pending;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use macro_rules_attribute::apply;
use workcrew::prelude::*;
use workcrew_tests::rounds;

use crate::counting::{Meter, measured};
use crate::{HOUR, MILLION, RESERVE, WORKERS, assert_at_most, blocked_pool};

/// For variations on the main cases: still enough that a leak of one word each exceeds the reserve.
const MANY: usize = MILLION / 5;

#[track_caller]
fn assert_flat(repeats: usize, step: impl FnMut(usize)) {
    let meter = Meter::start();
    rounds(repeats).for_each(step);
    assert_at_most(meter.peak(), RESERVE, "bytes at the peak");
}

#[apply(measured)]
fn scheduling_and_cancelling_a_million_timers() {
    let pool = executors::scheduled(WORKERS)?;
    // An earlier timer that stays keeps the cancelled ones from ever being the next due.
    let _earlier = pool.schedule(HOUR / 2, || ())?;
    assert_flat(MILLION, |index| assert!(pool.schedule(HOUR, move || index).unwrap().cancel()));
}

#[apply(measured)]
fn time_limits_that_are_not_reached() {
    assert_flat(MANY, |index| {
        let (promise, handle) = Promise::new();
        let limited = handle.timeout(HOUR);
        promise.complete(index);
        assert_eq!(limited.get(), Ok(index));
    });
}

#[apply(measured)]
fn a_million_races_against_a_handle_that_never_settles() {
    let (_unkept, never) = Promise::<usize>::new();
    let never = never.share();
    assert_flat(MILLION, |index| {
        let (promise, winner) = Promise::new();
        let race = any_of([never.clone().into_handle(), winner]);
        promise.complete(index);
        assert_eq!(race.get(), Ok(index));
    });
}

#[apply(measured)]
fn races_among_shared_handles_leave_the_loser_running() {
    let (promise, slow) = Promise::<usize>::new();
    let slow = slow.share();
    assert_flat(MANY, |index| {
        assert_eq!(any_of([slow.clone(), Handle::ready(index).share()]).get(), Ok(index))
    });
    // Not even the last consumer cancels the source by losing.
    assert_eq!(any_of([slow, Handle::ready(0).share()]).get(), Ok(0));
    assert!(promise.complete(1));
}

#[apply(measured)]
fn abandoned_waits_and_cancelled_stages_on_a_handle_that_never_settles() {
    let (_unkept, never) = Promise::<usize>::new();
    let never = never.share();
    assert_flat(MANY, |_| {
        assert!(pin!(never.clone().into_future()).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        assert_eq!(never.wait_timeout(Duration::ZERO), Err(TaskError::TimedOut));
        assert!(never.clone().map(|value| value + 1).cancel());
    });
}

#[apply(measured)]
fn submitting_and_cancelling_behind_blocked_workers() {
    let (pool, _gate) = blocked_pool();
    // A live task at the head, and each cancel made once another task is behind it, leave no end to trim from.
    let _head = pool.submit(|| 0)?;
    let mut last = pool.submit(|| 0)?;
    assert_flat(MILLION, |index| {
        assert!(std::mem::replace(&mut last, pool.submit(move || index).unwrap()).cancel());
    });
    assert_eq!(pool.stats().queued, 2);
}

#[apply(measured)]
fn cancelling_all_but_a_few_behind_blocked_workers() {
    const KEEP_ONE_IN: usize = 1000;
    /// Small tasks share blocks, and a survivor keeps its own block alive, but no other.
    const BYTES_FOR_A_SURVIVOR: usize = 8 << 10;
    let (pool, _gate) = blocked_pool();
    let meter = Meter::start();
    for index in rounds(MANY) {
        let handle = pool.submit(move || index)?;
        assert!(index % KEEP_ONE_IN == 0 || handle.cancel());
    }
    assert_at_most(meter.peak() / (MANY / KEEP_ONE_IN), BYTES_FOR_A_SURVIVOR, "bytes for each survivor");
    assert_eq!(pool.stats().queued, MANY / KEEP_ONE_IN);
}

#[apply(measured)]
fn cancelling_batches_and_futures_behind_blocked_workers() {
    let (pool, _gate) = blocked_pool();
    assert_flat(MANY, |index| {
        assert!(pool.invoke_all([move || index; 3]).cancel());
        assert!(pool.spawn(pending::<()>()).unwrap().cancel());
    });
}

#[apply(measured)]
fn submitting_and_cancelling_on_a_blocked_lane() {
    let (pool, _gate) = blocked_pool();
    let lane = pool.serial();
    let _head = lane.submit(|| 0)?;
    assert_flat(MANY, |index| assert!(lane.submit(move || index).unwrap().cancel()));
}

#[apply(measured)]
fn a_worker_that_waits_for_a_race_whose_runner_keeps_yielding() {
    let (pool, (_unkept, never)) = (executors::fixed(1)?, Promise::new());
    let (own, meter, mut left) = (pool.clone(), Meter::start(), MANY / 2);
    let yielding = std::future::poll_fn(move |cx| {
        left -= 1;
        cx.waker().wake_by_ref();
        if left == 0 { Poll::Ready(7) } else { Poll::Pending }
    });
    let won = pool.submit(move || any_of([own.spawn(yielding).unwrap(), never]).get())?;
    assert_eq!(won.get(), Ok(Ok(7)));
    assert_at_most(meter.peak(), RESERVE, "bytes at the peak");
}
