//! Cancelling a task: what it sees, which waits end, and when its body has exited.

use crate::support::*;

#[apply(contract)]
fn a_cancel_that_races_the_task_agrees_with_the_outcome() {
    let (pool, tokens, mut random) = (executors::fixed(2)?, Tokens::default(), fastrand::Rng::with_seed(5));
    for _ in rounds(scaled(20_000)) {
        let token = tokens.make();
        let handle = pool.submit(move || token)?;
        spin(random.u32(..100));
        let cancelled = handle.cancel();
        assert_eq!(handle.get().err(), cancelled.then_some(CANCELLED));
    }
    pool.close()?;
    assert_eq!((at_rest(&pool).submitted, tokens.alive()), (scaled(20_000) as u64, 0));
}

#[apply(contract)]
fn cancelling_a_queued_task_drops_it_and_frees_its_place_at_once() {
    let (pool, gate) = busy_with_places(1, WhenFull::Abort);
    let (tokens, runs) = (Tokens::default(), Counter::default());
    for _ in 0..1000 {
        let (token, count) = (tokens.make(), runs.task());
        let handle = pool.submit(move || (count(), token))?;
        assert!(handle.cancel());
        assert_eq!((tokens.alive(), pool.stats().queued), (0, 0));
    }
    gate.open();
    assert_eq!((at_rest(&pool).cancelled, runs.get()), (1000, 0));
}

#[apply(contract)]
fn cancelling_a_running_task_settles_at_once_and_exited_waits_for_the_body() {
    let (pool, tokens, gate) = (executors::fixed(1)?, Tokens::default(), Gate::default());
    let token = tokens.make();
    let handle = pool.submit(gate.then(move || token))?;
    let canceller = handle.canceller();
    let waiter = Thread::spawn(move || handle.get().err());
    gate.wait_for(1);
    assert!(canceller.clone().cancel());
    assert_eq!(waiter.join(), Some(CANCELLED));
    let exited = canceller.exited();
    assert_eq!(exited.wait_timeout(ms(10)), Err(TaskError::TimedOut));
    gate.open();
    exited.get()?;
    eventually(|| tokens.alive() == 0);
}

#[apply(contract)]
fn exited_settles_for_a_task_that_finished_or_never_started() {
    let (pool, gate) = busy(workers(1));
    let (finishing, cancelled) = (pool.submit(|| ())?.canceller(), pool.submit(|| ())?.canceller());
    let early = [finishing.exited(), cancelled.exited()];
    cancelled.cancel();
    assert_eq!(early.each_ref().map(Handle::is_done), [false, true]);
    gate.open();
    try_all_of(early).get()?;
    assert_eq!([settled(finishing.exited()), settled(cancelled.exited())], [Ok(()), Ok(())]);
}

#[apply(contract)]
fn exited_waits_for_the_closures_of_map_on_and_of_a_timed_batch() {
    let (pool, gate) = (executors::fixed(3)?, Gate::default());
    let body = gate.task();
    let cancellers = [
        Handle::ready(()).map_on(&pool, move |()| body()).canceller(),
        pool.invoke_all_timeout([gate.task()], HOUR).canceller(),
        pool.invoke_any_timeout([gate.then(|| succeeds(1))], HOUR).canceller(),
    ];
    gate.wait_for(3);
    assert!(cancellers.iter().all(Canceller::cancel));
    let exits = cancellers.map(|canceller| canceller.exited());
    assert!(!exits.iter().any(Handle::is_done));
    gate.open();
    all_of(exits).get()?;
}

#[apply(contract)]
fn a_task_that_its_caller_runs_is_cancelled_with_that_caller() {
    let (pool, (full, gate), sleeper) =
        (executors::fixed(1)?, saturated(WhenFull::CallerRuns), Sleeper::default());
    let (full_too, sleeping) = (full.clone(), sleeper.task());
    let caller = pool.submit(move || full_too.execute(sleeping).is_ok())?;
    sleeper.started.wait();
    caller.cancel();
    sleeper.interrupted.wait();
    gate.open();
    assert_eq!(at_rest(&full).caller_ran, 1);
}

#[apply(contract)]
fn cancellation_is_sticky_for_its_task_and_never_reaches_the_next() {
    let (pool, gate, log) = (executors::fixed(1)?, Gate::default(), Log::default());
    let seen = log.clone();
    let observe = move || (0..2).for_each(|_| seen.push((current::sleep(HOUR), current::is_cancelled())));
    let cancelled = pool.submit(gate.then(observe))?;
    let next = pool.submit(|| (current::sleep(ms(1)), current::is_cancelled()))?;
    gate.wait_for(1);
    cancelled.cancel();
    gate.open();
    assert_eq!(next.get(), Ok((Ok(()), false)));
    assert_eq!(log.take(), [(Err(CANCELLED), true), (Err(CANCELLED), true)]);
}

#[apply(contract)]
fn sleep_lasts_its_time_unless_the_task_is_cancelled() {
    let pool = executors::fixed(1)?;
    let start = Instant::now();
    on_worker(&pool, |_| current::sleep(ms(20)))?;
    assert!(start.elapsed() >= ms(19));
    let (sleeper, handle) = Sleeper::start(&pool);
    give_it_a_chance();
    handle.cancel();
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn on_cancel_fires_once_and_only_while_its_guard_lives() {
    let (pool, gate, log) = (executors::fixed(1)?, Gate::default(), Log::default());
    let (stay, notes) = (gate.task(), log.clone());
    let handle = pool.submit(move || {
        drop(current::on_cancel(notes.task("dropped")));
        let _guards = [current::on_cancel(notes.task("held")), current::on_cancel(notes.task("held"))];
        stay();
        let _late = current::on_cancel(notes.task("late"));
    })?;
    gate.wait_for(1);
    handle.cancel();
    assert_eq!(log.take(), ["held", "held"]);
    pool.shutdown_now();
    gate.open();
    pool.close()?;
    assert_eq!(log.take(), ["late"]);
}

#[apply(contract)]
fn shutdown_now_fires_on_cancel_for_a_task_with_no_handle() {
    let (pool, started, released) = (executors::fixed(1)?, Latch::default(), Latch::default());
    let (start, own) = (started.opener(), released.clone());
    pool.execute(move || {
        let _guard = current::on_cancel(own.opener());
        start();
        own.wait();
    })?;
    started.wait();
    pool.shutdown_now();
    assert!(released.is_open());
}

#[apply(contract)]
fn cancelling_a_waiter_ends_its_wait_and_leaves_the_awaited_task_alone() {
    let (pool, log, started) = (executors::fixed(1)?, Log::default(), Latch::default());
    let (promise, awaited) = pending();
    let (seen, start) = (log.clone(), started.opener());
    let waiter = pool.submit(move || {
        start();
        seen.push(awaited.get());
        seen.push(Handle::ready(7).get());
    })?;
    started.wait();
    give_it_a_chance();
    waiter.cancel();
    assert_eq!(log.wait_for(2), [Err(CANCELLED), Ok(7)]);
    assert!(!promise.is_done());
}

#[apply(contract)]
fn cancel_and_shutdown_now_end_every_kind_of_wait() {
    type Wait = fn(&ThreadPool, Handle<u32>) -> Option<TaskError>;
    let waits: [(Wait, TaskError); 7] = [
        (|_, never| never.get().err(), CANCELLED),
        (|_, never| never.wait_timeout(HOUR).err(), CANCELLED),
        (|_, never| never.share().get().err(), CANCELLED),
        (|_, never| Completions::from_iter([never]).next()?.1.err(), CANCELLED),
        (|full, _| full.await_termination(HOUR).err(), CANCELLED),
        (|full, _| full.execute(|| ()).err().map(TaskError::from), FULL),
        (|full, _| full.fork_join(|_| ()).err(), FULL),
    ];
    let (full, _gate) = saturated(WhenFull::Block);
    for ((wait, expected), force) in waits.into_iter().flat_map(|case| [(case.clone(), false), (case, true)])
    {
        let (pool, log, (_promise, never)) = (executors::fixed(1)?, Log::default(), pending());
        let (seen, full) = (log.clone(), full.clone());
        let waiter = pool.submit(move || (seen.push(None), seen.push(wait(&full, never))))?;
        assert_eq!(log.wait_for(1), [None]);
        give_it_a_chance();
        assert!(if force { pool.shutdown_now().is_empty() } else { waiter.cancel() });
        assert_eq!(log.wait_for(1), [Some(expected)]);
    }
}
