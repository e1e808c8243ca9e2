//! Waiting for a task and reading its outcome.

use crate::support::*;

#[apply(contract)]
fn the_first_outcome_sticks() {
    let (pool, gate) = busy(workers(1));
    let handles = [pool.submit(|| 7)?, pool.submit_fallible(fails)?, pool.submit(|| 8)?];
    let handles = handles.map(|handle| handle.try_get().expect_err("the task has not run"));
    assert!(handles[2].cancel());
    gate.open();
    pool.close()?;
    assert!(handles.iter().all(|handle| handle.is_done() && !handle.cancel()));
    assert_eq!(handles.each_ref().map(Handle::is_cancelled), [false, false, true]);
    assert_eq!(
        handles.map(|handle| handle.try_get().ok().unwrap()),
        [Ok(7), Err(failed("no")), Err(CANCELLED)]
    );
}

#[apply(contract)]
fn any_number_of_threads_may_read_a_shared_handle_repeatedly() {
    for outcome in [Ok(7), Err(failed("no")), Err(CANCELLED)] {
        let (promise, handle) = pending();
        let (shared, expected) = (handle.share(), outcome.clone());
        race(4, move |index| {
            if index == 0 {
                give_it_a_chance();
                assert!(
                    outcome.clone().map_or_else(|error| promise.fail(error), |value| promise.complete(value))
                );
            }
            assert!((0..3).all(|_| shared.get() == expected));
        });
    }
}

#[apply(contract)]
fn several_threads_may_wait_on_one_handle() {
    let (promise, handle) = pending();
    let handle = Arc::new(handle);
    race(4, move |index| {
        if index == 0 {
            give_it_a_chance();
            promise.complete(7);
        }
        assert_eq!(handle.wait_timeout(HOUR), Ok(()));
    });
}

#[apply(contract)]
fn a_timed_wait_leaves_the_task_alone() {
    let (pool, gate) = busy(workers(1));
    let handle = pool.submit_fallible(fails)?;
    let start = Instant::now();
    for limit in [Duration::ZERO, Duration::from_nanos(1), ms(20)] {
        assert_eq!(handle.wait_timeout(limit), Err(TaskError::TimedOut));
    }
    assert!(start.elapsed() >= ms(19) && !handle.is_done());
    gate.open();
    assert_eq!([handle.wait_timeout(Duration::MAX), handle.wait_timeout(Duration::ZERO)], [Ok(()), Ok(())]);
    assert_eq!(handle.get(), Err(failed("no")));
}

#[apply(contract)]
fn dropping_a_handle_lets_the_task_run_on() {
    let (pool, gate) = busy(workers(1));
    let runs = Counter::default();
    drop(pool.submit(runs.task())?);
    let count = runs.task();
    drop(pool.submit(|| ())?.map(move |()| count()));
    drop(pool.invoke_all([runs.task()]));
    drop(pool.schedule(ms(1), runs.task())?.share());
    gate.open();
    runs.wait_for(4);
}
