//! `invoke_all` and `invoke_any`.

use crate::support::*;

fn none<T>() -> [fn() -> T; 0] {
    []
}

#[apply(contract)]
fn invoke_all_keeps_input_order_at_every_size() {
    let pool = executors::fixed(3)?;
    for size in [1, 2, 3, 7, 63, 64, 65, 1000, scaled(100_000)] {
        let results = pool.invoke_all((0..size).map(|index| move || index)).get()?;
        assert!(results.into_iter().eq((0..size).map(Ok)), "size {size}");
    }
    let of_unknown_length = (0..100).filter(|index| index % 2 == 0).map(|index| move || index);
    assert_eq!(pool.invoke_all(of_unknown_length).get()?.len(), 50);
    at_rest(&pool);
}

#[apply(contract)]
fn one_failure_neither_cancels_the_others_nor_fails_invoke_all() {
    let (pool, gate) = (executors::fixed(2)?, Gate::default());
    let slow = gate.then(|| succeeds(current::is_cancelled().into()));
    let last = Latch::default();
    let reached = last.opener();
    let batch = pool.invoke_all_fallible(tasks![fails, slow, move || (reached(), succeeds(7)).1]);
    last.wait();
    assert!(!batch.is_done());
    gate.open();
    assert_eq!(batch.get()?, [Err(failed("no")), Ok(0), Ok(7)]);
}

#[apply(contract)]
fn with_no_tasks_invoke_all_succeeds_and_invoke_any_fails_at_once() {
    let (pool, _gate) = saturated(WhenFull::Block);
    assert_eq!(settled(pool.invoke_all(none::<()>())), Ok(vec![]));
    assert_eq!(settled(pool.invoke_all_timeout(none::<()>(), HOUR)), Ok(vec![]));
    assert!(settled(pool.invoke_any(none::<Result<(), TaskError>>())).is_err());
    assert!(settled(pool.invoke_any_timeout(none::<Result<(), TaskError>>(), HOUR)).is_err());
}

#[apply(contract)]
fn at_the_deadline_finished_results_are_kept_and_the_rest_time_out() {
    let (executor, tokens, sleeper) =
        (crate::traits::Manual::default(), Tokens::default(), Sleeper::default());
    let (start, limit) = (Immediate.now(), ms(200));
    let batch = executor.invoke_all_timeout(tasks![|| (), sleeper.task(), tokens.task()], limit);
    let mut jobs = executor.take().into_iter();
    jobs.next().unwrap().run();
    let in_time = Immediate.now() - start < limit;
    jobs.next().unwrap().run();
    let results = batch.get()?;
    assert_eq!(results[1..], [Err(TaskError::TimedOut), Err(TaskError::TimedOut)]);
    assert!(results[0].is_ok() || !in_time);
    assert_eq!(sleeper.interrupted.is_open(), sleeper.started.is_open());
    eventually(|| tokens.alive() == 0);
}

#[apply(contract)]
fn a_batchs_deadline_fires_while_every_worker_is_busy_and_frees_its_place() {
    let (pool, _gate) = busy_with_places(2, WhenFull::Abort);
    let all = pool.invoke_all_timeout([|| 7; 2], ms(10));
    let any = pool.invoke_any_timeout([|| succeeds(7); 2], ms(10));
    assert_eq!(all.get()?, [Err(TaskError::TimedOut), Err(TaskError::TimedOut)]);
    assert_eq!(any.get(), Err(TaskError::TimedOut));
    eventually(|| pool.stats().queued == 0);
    (0..2).try_for_each(|_| pool.execute(|| ()))?;
}

#[apply(contract)]
fn a_batch_that_ends_in_time_does_not_wait_for_its_deadline() {
    let pool = executors::fixed(2)?;
    for limit in [HOUR, Duration::MAX] {
        assert_eq!(pool.invoke_all_timeout([|| 7; 2], limit).get()?, [Ok(7), Ok(7)]);
        assert_eq!(pool.invoke_any_timeout([|| succeeds(7)], limit).get(), Ok(7));
    }
    pool.close()?;
}

#[apply(contract)]
fn a_zero_limit_times_a_waiting_batch_out() {
    let (pool, _gate) = busy(workers(1));
    assert_eq!(pool.invoke_all_timeout([|| 7], Duration::ZERO).get()?, [Err(TaskError::TimedOut)]);
}

#[apply(contract)]
fn a_batchs_deadline_covers_its_wait_for_room() {
    let (pool, _gate) = saturated(WhenFull::Block);
    let outcome = pool.invoke_all_timeout([|| 7], ms(10)).get();
    assert_eq!(outcome, Ok(vec![Err(TaskError::TimedOut)]));
}

#[apply(contract)]
fn a_refused_batch_fails_whole_and_runs_nothing() {
    for policy in [WhenFull::Abort, WhenFull::Discard] {
        let ((pool, gate), tokens) = (saturated(policy), Tokens::default());
        assert_eq!(settled(pool.invoke_all((0..5).map(|_| tokens.task()))), Err(FULL), "{policy:?}");
        assert_eq!(settled(pool.invoke_any([|| succeeds(7); 2])), Err(FULL), "{policy:?}");
        assert_eq!(tokens.alive(), 0);
        gate.open();
        assert_eq!(at_rest(&pool).completed, 2);
    }
}

#[apply(contract)]
fn cancelling_a_batch_cancels_running_members_and_drops_the_rest() {
    let (pool, sleeper, tokens) = (executors::fixed(1)?, Sleeper::default(), Tokens::default());
    let batch = pool.invoke_all(tasks![sleeper.task(), tokens.task(), tokens.task()]);
    sleeper.started.wait();
    assert!(batch.cancel());
    assert_eq!((tokens.alive(), pool.stats().queued), (0, 0));
    sleeper.interrupted.wait();
    assert_eq!((batch.get(), at_rest(&pool).cancelled), (Err(CANCELLED), 2));
}

#[apply(contract)]
fn cancelling_the_task_that_waits_for_a_batch_cancels_the_batch() {
    let (pool, outer, sleeper) = (executors::fixed(1)?, executors::fixed(1)?, Sleeper::default());
    let (shared, sleep) = (pool.clone(), sleeper.task());
    let waiter = outer.submit(move || shared.invoke_all([sleep]).get())?;
    sleeper.started.wait();
    waiter.cancel();
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn a_batch_holds_one_place_until_its_last_member_starts() {
    let (pool, first) = busy_with_places(1, WhenFull::Abort);
    let (middle, last) = (Gate::default(), Gate::default());
    let batch = pool.invoke_all(tasks![|| (), middle.task(), last.task()]);
    assert_eq!((pool.stats().queued, refusal(pool.execute(|| ()))), (3, RejectReason::QueueFull));
    first.open();
    middle.wait_for(1);
    assert_eq!(refusal(pool.execute(|| ())), RejectReason::QueueFull);
    middle.open();
    last.wait_for(1);
    pool.execute(|| ())?;
    last.open();
    batch.get()?;
}

#[apply(contract)]
fn a_batch_grows_the_pool_as_its_members_would() {
    let cases = [
        (workers(4), 3, 3),
        (workers(4), 9, 4),
        (sized(2, 5, Queue::Bounded(10)), 12, 2),
        (sized(2, 5, Queue::Bounded(10)), 14, 4),
        (sized(0, 5, Queue::Handoff), 9, 5),
        (ThreadPoolBuilder::cached(), 4, 4),
    ];
    for (builder, members, threads) in cases {
        let (pool, gate) = (builder.build()?, Gate::default());
        pool.invoke_all(vec![gate.task(); members]).detach();
        assert_eq!(pool.stats().threads, threads, "{members} members");
        gate.wait_for(threads);
    }
}

#[apply(contract)]
fn a_batch_follows_the_policy_of_a_full_pool() {
    let (pool, _gate) = saturated(WhenFull::CallerRuns);
    assert_eq!(settled(pool.invoke_all([thread_id; 2]))?, [Ok(thread_id()), Ok(thread_id())]);

    let (pool, gate) = saturated(WhenFull::Block);
    let shared = pool.clone();
    let submitter = Thread::spawn(move || shared.invoke_all([|| 7; 2]));
    eventually(|| pool.stats().blocked_submitters == 1);
    gate.open();
    assert_eq!(submitter.join().get()?, [Ok(7), Ok(7)]);

    let (pool, gate) = busy_with_places(1, WhenFull::DiscardOldest);
    let (evicted, kept) = (pool.invoke_all([|| 1; 2]), pool.invoke_all([|| 2]));
    assert_eq!(
        settled(evicted).and_then(|results| results.into_iter().collect::<Result<Vec<_>, _>>()),
        Err(FULL)
    );
    gate.open();
    assert_eq!((kept.get()?, at_rest(&pool).rejected), (vec![Ok(2)], 2));
}

#[apply(contract)]
fn shutdown_now_returns_each_unstarted_member_of_a_batch() {
    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    let stay = gate.task();
    let member = |index| {
        let stay = stay.clone();
        move || if index == 500 { (stay(), index).1 } else { index }
    };
    let all = pool.invoke_all((0..1000).map(member));
    let any = pool.invoke_any([|| succeeds(7); 2]);
    gate.wait_for(1);
    let mut jobs = pool.shutdown_now();
    assert_eq!(jobs.len(), 499 + 2);
    gate.open();
    jobs.remove(0).run();
    drop(jobs);
    let results = all.get()?;
    assert_eq!((&results[499], &results[501]), (&Ok(499), &Ok(501)));
    assert!(results[502..].iter().all(|result| *result == Err(CANCELLED)) && any.get().is_err());
    assert_eq!(at_rest(&pool).returned, 501);
}

#[apply(contract)]
fn invoke_any_yields_the_first_success_and_skips_later_members() {
    let (pool, runs) = (executors::fixed(1)?, Counter::default());
    let count = runs.task();
    let members = tasks![fails, fails, || succeeds(7), move || (count(), succeeds(8)).1];
    assert_eq!(pool.invoke_any(members).get(), Ok(7));
    assert_eq!((at_rest(&pool).cancelled, runs.get()), (1, 0));
}

#[apply(contract)]
fn when_all_members_fail_every_cause_is_kept_in_input_order() {
    let (pool, gate) = (executors::fixed(2)?, Gate::default());
    let race = pool.invoke_any(tasks![gate.then(|| Err::<(), _>("slow")), || Err("quick")]);
    eventually(|| pool.stats().completed == 1);
    gate.open();
    let Err(TaskError::AllFailed(causes)) = race.get() else { panic!("expected every member to fail") };
    assert_eq!(*causes, [failed("slow"), failed("quick")]);
}

#[apply(contract)]
fn invoke_any_cancels_the_losers_without_waiting_for_them() {
    let (pool, sleeper, deaf, winner) =
        (executors::fixed(3)?, Sleeper::default(), Gate::default(), Gate::default());
    let sleep = sleeper.task();
    let members =
        tasks![move || (sleep(), succeeds(1)).1, deaf.then(|| succeeds(2)), winner.then(|| succeeds(3))];
    let race = pool.invoke_any(members);
    sleeper.started.wait();
    deaf.wait_for(1);
    winner.open();
    assert_eq!(race.get(), Ok(3));
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn races_drop_every_closure_and_every_losing_value_once() {
    let (pool, tokens, mut random) = (executors::fixed(3)?, Tokens::default(), fastrand::Rng::with_seed(6));
    for round in rounds(scaled(3000)) {
        let members = (0..random.usize(1..40)).map(|_| {
            let token = tokens.make();
            move || Ok::<_, TaskError>(token)
        });
        if round % 2 == 0 {
            pool.invoke_any(members).get()?;
        } else {
            let batch = pool.invoke_all_fallible(members);
            spin(random.u32(..2000));
            batch.cancel();
        }
    }
    pool.close()?;
    at_rest(&pool);
    assert_eq!(tokens.alive(), 0);
}
