//! Shutting down, terminating and closing a pool.

use crate::support::*;

#[apply(contract)]
fn states_only_advance_and_repeated_requests_are_harmless() {
    let (pool, gate) = busy(workers(1));
    let view = || (pool.state(), pool.is_shutdown(), pool.is_terminated());
    assert_eq!(view(), (PoolState::Running, false, false));
    pool.shutdown();
    pool.shutdown();
    assert_eq!(view(), (PoolState::Shutdown, true, false));
    pool.shutdown_now();
    pool.shutdown();
    assert_eq!(view(), (PoolState::Stopping, true, false));
    gate.open();
    pool.terminated().get()?;
    pool.shutdown();
    assert!(pool.shutdown_now().is_empty());
    pool.close()?;
    assert_eq!(view(), (PoolState::Terminated, true, true));
}

#[apply(contract)]
fn shutdown_lets_running_and_queued_tasks_finish_uncancelled() {
    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    let handles = [pool.submit(gate.then(current::is_cancelled))?, pool.submit(current::is_cancelled)?];
    gate.wait_for(1);
    pool.shutdown();
    gate.open();
    assert_eq!(try_all_of(handles).get()?, [false, false]);
}

#[apply(contract)]
fn after_shutdown_the_pools_own_tasks_cannot_submit() {
    let reason = on_worker(&executors::fixed(2)?, |pool| {
        pool.shutdown();
        refusal(pool.execute(|| ()))
    });
    assert_eq!(reason, RejectReason::Shutdown);
}

#[apply(contract)]
fn shutdown_now_cancels_running_tasks_and_returns_the_rest_in_order() {
    for orderly_first in [false, true] {
        let (pool, log) = (executors::fixed(2)?, Log::default());
        let (submitted, _handle) = Sleeper::start(&pool);
        let executed = Sleeper::default();
        pool.execute(executed.task())?;
        executed.started.wait();
        (0..200).try_for_each(|index| pool.execute(log.task(index)))?;
        if orderly_first {
            pool.shutdown();
        }
        let jobs = pool.shutdown_now();
        submitted.interrupted.wait();
        executed.interrupted.wait();
        pool.await_termination(PATIENCE)?;
        assert!(log.take().is_empty());
        jobs.into_iter().for_each(Job::run);
        assert_eq!((log.take(), at_rest(&pool).returned), (Vec::from_iter(0..200), 200));
    }
}

#[apply(contract)]
fn a_returned_job_settles_its_handle_when_run_dropped_or_rejected() {
    let (pool, _gate) = busy(workers(1));
    let handles = [(); 4].map(|()| pool.submit(current::is_cancelled).unwrap());
    let mut jobs = pool.shutdown_now();
    assert!(!handles.iter().any(Handle::is_done));
    jobs.remove(0).run();
    drop(jobs.remove(0));
    jobs.remove(0).reject(RejectReason::Shutdown);
    let other = executors::fixed(1)?;
    other.execute_job(jobs.remove(0))?;
    assert_eq!(handles.map(Handle::get), [Ok(false), Err(CANCELLED), Err(SHUT_DOWN), Ok(false)]);
}

#[apply(contract)]
fn a_returned_job_that_is_cancelled_does_not_run_and_is_counted_once() {
    let (pool, gate) = busy(workers(1));
    let runs = Counter::default();
    let (before, after) = (pool.submit(runs.task())?, pool.submit(runs.task())?);
    before.cancel();
    let jobs = pool.shutdown_now();
    assert!(jobs.len() == 1 && after.cancel());
    jobs.into_iter().for_each(Job::run);
    gate.open();
    let stats = at_rest(&pool);
    assert_eq!((runs.get(), stats.cancelled, stats.returned), (0, 1, 1));
}

#[apply(contract)]
fn a_task_that_slips_past_shutdown_now_still_sees_the_cancellation() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in rounds(scaled(1000)) {
        let pool = executors::fixed(2)?;
        (0..4).try_for_each(|_| pool.execute(|| _ = current::sleep(HOUR)))?;
        spin(random.u32(..5000));
        pool.shutdown_now();
        pool.await_termination(PATIENCE)?;
    }
}

#[apply(contract)]
fn a_task_that_ignores_cancellation_delays_termination() {
    let (pool, gate) = busy(workers(1));
    pool.shutdown_now();
    assert_eq!(pool.await_termination(ms(20)), Err(TaskError::TimedOut));
    gate.open();
    assert_eq!((pool.await_termination(Duration::MAX), pool.stats().threads), (Ok(()), 0));
}

#[apply(contract)]
fn waiting_for_termination_does_not_ask_for_it() {
    let pool = executors::fixed(1)?;
    let (end, cancelled_end) = (pool.terminated(), pool.terminated());
    cancelled_end.cancel();
    for limit in [Duration::ZERO, ms(10)] {
        assert_eq!(pool.await_termination(limit), Err(TaskError::TimedOut));
    }
    assert!(!pool.is_shutdown() && !end.is_done());
    pool.shutdown();
    assert_eq!(end.get(), Ok(()));
}

#[apply(contract)]
fn a_pool_that_never_started_a_thread_terminates_at_once() {
    let (orderly, forced) = (executors::fixed(4)?, executors::fixed(4)?);
    orderly.shutdown();
    forced.shutdown_now();
    for pool in [orderly, forced] {
        assert!(pool.is_terminated());
        assert_eq!(pool.await_termination(Duration::ZERO), Ok(()));
    }
}

#[apply(contract)]
fn close_waits_for_every_task_whatever_clones_exist() {
    let (pool, gate) = busy(workers(1));
    let (queued, clone) = (pool.submit(|| 7)?, pool.clone());
    let closer = Thread::spawn(move || clone.close());
    eventually(|| pool.is_shutdown());
    give_it_a_chance();
    assert!(!closer.is_finished());
    gate.open();
    closer.join()?;
    assert_eq!((pool.is_terminated(), settled(queued)), (true, Ok(7)));
}

#[apply(contract)]
fn cancelling_a_task_that_is_closing_a_pool_forces_the_stop() {
    let (pool, outer) = (executors::fixed(1)?, executors::fixed(1)?);
    let (sleeper, _handle) = Sleeper::start(&pool);
    let (queued, clone) = (pool.submit(|| 7)?, pool.clone());
    let closer = outer.submit(move || clone.close())?;
    eventually(|| pool.is_shutdown());
    let canceller = closer.canceller();
    canceller.cancel();
    sleeper.interrupted.wait();
    canceller.exited().get()?;
    assert_eq!((pool.is_terminated(), settled(queued)), (true, Err(CANCELLED)));
}

#[apply(contract)]
fn stop_yields_nothing_when_the_pool_ends_within_the_grace_period() {
    let (pool, gate) = busy(workers(1));
    let (queued, stopped) = (pool.submit(|| 7)?, pool.stop(HOUR));
    assert!(pool.is_shutdown() && !stopped.is_done());
    gate.open();
    assert_eq!((stopped.get()?.len(), settled(queued)), (0, Ok(7)));
}

#[apply(contract)]
fn stop_forces_the_end_after_the_grace_period() {
    let pool = executors::fixed(1)?;
    let (sleeper, _handle) = Sleeper::start(&pool);
    pool.execute(|| ())?;
    assert_eq!(pool.stop(ms(10)).get()?.len(), 1);
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn a_submission_that_races_a_shutdown_is_run_or_refused_or_returned() {
    const TASKS: usize = 8;
    let (submitters, mut random) = (executors::fixed(2)?, fastrand::Rng::with_seed(4));
    // Each round starts threads, which takes a Worker a thousand times as long.
    for round in rounds(scaled(scaled(10_000))) {
        let queue = if round % 4 < 2 { Queue::Unbounded } else { Queue::Bounded(3) };
        let (pool, runs, begun) = (sized(2, 2, queue).build()?, Counter::default(), Latch::default());
        let (shared, task, begin) = (pool.clone(), runs.task(), begun.opener());
        let submit = move || {
            begin();
            (0..TASKS).filter(|_| shared.execute(task.clone()).is_err()).count()
        };
        let refusals = submitters.invoke_all([submit.clone(), submit]);
        begun.wait();
        spin(random.u32(..1000));
        let returned = if round % 2 == 0 {
            pool.shutdown_now().len()
        } else {
            pool.shutdown();
            0
        };
        pool.await_termination(PATIENCE)?;
        let ran = runs.get();
        let refused: usize = refusals.get()?.into_iter().flatten().sum();
        assert_eq!(ran + refused + returned, 2 * TASKS, "round {round}");
        assert_eq!(at_rest(&pool).submitted, 2 * TASKS as u64);
    }
}

#[apply(contract)]
fn a_stage_that_a_shutdown_releases_can_wait_for_the_end() {
    let ways: [fn(&ThreadPool); 2] = [ThreadPool::shutdown, |pool| drop(pool.shutdown_now())];
    for shut_down in ways {
        let pool = executors::fixed(1)?;
        let series = pool.schedule_at_fixed_rate(HOUR, HOUR, || ())?;
        let future = pool.spawn(pool.sleep(HOUR))?;
        // A future counts as suspended just before its poll ends, and until then its worker would release the stage.
        eventually(|| matches!(pool.stats(), Stats { suspended: 2, active: 0, .. }));
        let (first, second) = (pool.clone(), pool.clone());
        let canceller = future.canceller();
        let after_series = series.handle(move |_| {
            canceller.cancel();
            first.close()
        });
        let after_future = future.handle(move |_| second.close());
        shut_down(&pool);
        assert_eq!((after_series.get()?, after_future.get()?), (Ok(()), Ok(())));
    }
}
