//! Delayed and periodic tasks on the real clock. Exact times are tested in `virtual_time`.

use crate::support::*;

#[apply(contract)]
fn timers_never_fire_early() {
    let (pool, mut random) = (executors::scheduled(2)?, fastrand::Rng::with_seed(9));
    let timers = (0..500).map(|_| {
        let (delay, clock) = (Duration::from_nanos(random.u64(..30_000_000)), pool.clone());
        let due = pool.now() + delay;
        pool.schedule(delay, move || clock.now() >= due).unwrap()
    });
    assert_eq!(try_all_of(timers).get()?, [true; 500]);
    let start = Instant::now();
    pool.sleep(ms(20)).get()?;
    assert!(start.elapsed() >= ms(19));
}

#[apply(contract)]
fn equal_delays_fire_in_submission_order() {
    let (single, pool) = (executors::scheduled(1)?, executors::scheduled(3)?);
    for scheduler in [Arc::new(single) as Arc<dyn Scheduler>, Arc::new(pool.serial())] {
        let log = Log::default();
        (0..500).try_for_each(|index| scheduler.schedule(ms(5), log.task(index)).map(drop))?;
        assert_eq!(log.wait_for(500), Vec::from_iter(0..500));
    }
}

#[apply(contract)]
fn a_timer_starts_a_thread_in_a_pool_that_has_none() {
    let pool = sized(0, 1, Queue::Unbounded).keep_alive(ms(1)).build()?;
    assert_eq!(pool.schedule(ms(30), || 7)?.get(), Ok(7));
    assert_eq!(executors::scheduled(0)?.schedule(ms(1), || 7)?.get(), Ok(7));
}

#[apply(contract)]
fn a_newly_earliest_timer_is_not_held_up_by_distant_ones() {
    let pool = executors::scheduled(1)?;
    let distant = [HOUR, Duration::from_nanos(u64::MAX), Duration::MAX]
        .map(|delay| pool.schedule(delay, || 0).unwrap());
    give_it_a_chance();
    assert_eq!(pool.schedule(ms(1), || 7)?.get(), Ok(7));
    assert!(distant.iter().all(|timer| timer.remaining_delay() > Some(HOUR / 2) && timer.cancel()));
}

#[apply(contract)]
fn an_overdue_timer_has_no_delay_left_and_a_plain_task_has_none_at_all() {
    let (pool, _gate) = busy(workers(1));
    let timer = pool.schedule(ms(1), || ())?;
    eventually(|| timer.remaining_delay() == Some(Duration::ZERO));
    assert_eq!(pool.submit(|| ())?.remaining_delay(), None);
}

#[apply(contract)]
fn a_zero_period_is_an_error_that_names_it() {
    let pool = executors::scheduled(1)?;
    assert_eq!(refusal(pool.schedule_at_fixed_rate(ms(1), ms(0), || ())), RejectReason::ZeroPeriod);
    assert_eq!(refusal(pool.schedule_with_fixed_delay(ms(1), ms(0), || ())), RejectReason::ZeroPeriod);
    assert!(RejectReason::ZeroPeriod.to_string().contains("period"));
}

#[apply(contract)]
fn runs_of_a_series_never_overlap_and_see_each_others_writes() {
    let (pool, log, exclusive) = (executors::scheduled(4)?, Log::default(), Exclusive::default());
    let (notes, alone, mut runs) = (log.clone(), exclusive.clone(), 0);
    let overrunning = Periodic::fixed_rate(ms(0), Duration::from_micros(1)).missed_runs(MissedRuns::Replay);
    let series = pool.schedule_periodic(overrunning, move || {
        alone.run(|| spin(500));
        notes.push(runs);
        runs += 1;
    })?;
    assert_eq!(log.wait_for(100)[..100], Vec::from_iter(0..100));
    assert!(series.cancel() && !exclusive.overlapped());
}

#[apply(contract)]
fn cancelling_during_a_run_interrupts_it_and_prevents_the_next() {
    let (pool, sleeper, runs) = (executors::scheduled(1)?, Sleeper::default(), Counter::default());
    let (count, sleep) = (runs.task(), sleeper.task());
    let series = pool.schedule_at_fixed_rate(ms(0), ms(1), move || (count(), sleep()).1)?;
    sleeper.started.wait();
    assert!(series.cancel());
    series.canceller().exited().get()?;
    give_it_a_chance();
    assert_eq!((sleeper.interrupted.is_open(), runs.get(), at_rest(&pool).submitted), (true, 1, 1));
}

#[apply(contract)]
fn cancelling_a_timer_drops_its_closure_at_once() {
    let (pool, tokens) = (executors::scheduled(1)?, Tokens::default());
    let timers =
        [pool.schedule(HOUR, tokens.task())?, pool.schedule_at_fixed_rate(HOUR, HOUR, tokens.task())?];
    assert_eq!((pool.stats().suspended, pool.stats().queued), (2, 0));
    assert!(timers.iter().all(Handle::cancel));
    assert_eq!((pool.stats().suspended, tokens.alive(), at_rest(&pool).cancelled), (0, 0, 2));
}

#[apply(contract)]
fn timers_that_race_their_cancellation_are_counted_and_dropped_once() {
    let (pool, tokens, mut random) =
        (executors::scheduled(2)?, Tokens::default(), fastrand::Rng::with_seed(10));
    for _ in rounds(20) {
        let delay = || Duration::from_micros(random.u64(..2000));
        let delays = std::iter::repeat_with(delay).take(200);
        let timers: Vec<_> = delays.map(|delay| pool.schedule(delay, tokens.task()).unwrap()).collect();
        for timer in timers {
            let cancelled = timer.cancel();
            assert_eq!(timer.get().is_err(), cancelled);
            spin(100);
        }
    }
    pool.close()?;
    assert_eq!((at_rest(&pool).submitted, tokens.alive()), (4000, 0));
}

#[apply(contract)]
fn by_default_shutdown_keeps_delayed_tasks_and_cancels_periodic_ones() {
    let pool = executors::scheduled(1)?;
    let (soon, distant) = (pool.schedule(ms(20), || 7)?, pool.schedule(HOUR, || ())?);
    let series = pool.schedule_at_fixed_rate(HOUR, HOUR, || ())?;
    pool.shutdown();
    assert_eq!((settled(series), soon.get()), (Err(CANCELLED), Ok(7)));
    assert_eq!(pool.await_termination(ms(10)), Err(TaskError::TimedOut));
    assert!(distant.cancel());
    pool.await_termination(PATIENCE)?;
}

#[apply(contract)]
fn shutdown_ends_a_series_that_is_running_or_already_due() {
    let (pool, gate, runs) = (executors::scheduled(1)?, Gate::default(), Counter::default());
    let running = pool.schedule_at_fixed_rate(ms(0), ms(1), gate.task())?;
    gate.wait_for(1);
    let due = pool.schedule_at_fixed_rate(ms(1), ms(1), runs.task())?;
    give_it_a_chance();
    pool.shutdown();
    gate.open();
    pool.await_termination(PATIENCE)?;
    assert_eq!([running.get(), due.get()], [Err(CANCELLED), Err(CANCELLED)]);
    assert_eq!((gate.entered(), runs.get()), (1, 0));
}

#[apply(contract)]
fn shutdown_can_cancel_just_the_timers_that_are_not_yet_due() {
    let (pool, gate) = busy(workers(1).run_delayed_after_shutdown(false));
    let (due, later) = (pool.schedule(Duration::from_nanos(1), || 7)?, pool.schedule(HOUR, || 8)?);
    eventually(|| due.remaining_delay() == Some(Duration::ZERO));
    pool.shutdown();
    gate.open();
    assert_eq!((settled(later), due.get()), (Err(CANCELLED), Ok(7)));
    pool.await_termination(PATIENCE)?;
}

#[apply(contract)]
fn a_series_can_outlast_shutdown_until_it_is_cancelled_or_stopped() {
    for force in [false, true] {
        let (pool, runs) = (workers(1).run_periodic_after_shutdown(true).build()?, Counter::default());
        let series = pool.schedule_with_fixed_delay(ms(1), ms(1), runs.task())?;
        pool.shutdown();
        runs.wait_for(runs.get() + 3);
        if force {
            drop(pool.shutdown_now());
        } else {
            series.cancel();
        }
        pool.await_termination(PATIENCE)?;
        assert_eq!(series.get(), Err(CANCELLED));
    }
}

#[apply(contract)]
fn shutdown_now_returns_timers_whether_due_or_not() {
    let (pool, gate) = busy(workers(1));
    let timers =
        [pool.schedule(ms(1), || 1)?, pool.schedule(HOUR, || 2)?, pool.schedule(Duration::MAX, || 3)?];
    let series = pool.schedule_at_fixed_rate(HOUR, HOUR, || ())?;
    let jobs = pool.shutdown_now();
    gate.open();
    pool.await_termination(PATIENCE)?;
    assert_eq!((jobs.len(), series.is_done()), (4, false));
    jobs.into_iter().for_each(Job::run);
    assert_eq!((timers.map(settled), settled(series)), ([Ok(1), Ok(2), Ok(3)], Err(CANCELLED)));
    assert_eq!(at_rest(&pool).returned, 4);
}

#[apply(contract)]
fn every_pool_and_thread_reads_one_monotonic_clock() {
    let (first, second) = (executors::fixed(2)?, executors::fixed(2)?);
    for _ in 0..100 {
        let readings =
            [first.now(), on_worker(&second, |pool| pool.now()), first.serial().now(), Immediate.now()];
        assert!(readings.is_sorted(), "{readings:?}");
    }
}

#[apply(contract)]
fn a_deadline_fires_while_every_worker_is_busy_and_after_shutdown() {
    let (pool, _gate) = busy(workers(1));
    let (first, second) = (pool.submit(|| ())?, pool.submit(|| ())?);
    assert_eq!(first.timeout_on(&pool, ms(5)).get(), Err(TaskError::TimedOut));
    let second = second.timeout_on(&pool, ms(20));
    pool.shutdown();
    assert_eq!(second.get(), Err(TaskError::TimedOut));
    let (_promise, never) = pending();
    assert_eq!(never.timeout(ms(5)).get(), Err(TaskError::TimedOut));
}

#[apply(contract)]
fn a_stage_that_blocks_after_a_deadline_does_not_stop_the_clock() {
    let (pool, gate, (_promise, never)) = (executors::fixed(1)?, Gate::default(), pending());
    let (stay, (start, signal)) = (gate.task(), Promise::<Handle<u32>>::new());
    let blocked = signal.and_then(|timed| timed).recover(move |_| (stay(), 0).1);
    let starter = Thread::spawn(move || start.complete(never.timeout(ms(20))));
    gate.wait_for(1);
    let (_promise, never) = pending();
    assert_eq!(never.timeout(ms(1)).get(), Err(TaskError::TimedOut));
    assert_eq!(pool.schedule(ms(1), || 7)?.get(), Ok(7));
    gate.open();
    assert!(starter.join() && blocked.get().is_ok());
}
