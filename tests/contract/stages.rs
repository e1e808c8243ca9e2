//! Promises and the stages that follow a handle.

use crate::support::*;

#[apply(contract)]
fn the_first_of_complete_fail_and_cancel_wins() {
    for (first, expected) in [Ok(7), Err(failed("no")), Err(CANCELLED)].into_iter().enumerate() {
        let (promise, handle) = pending();
        let attempt = |way| match way % 3 {
            0 => promise.complete(7),
            1 => promise.fail(failed("no")),
            _ => handle.cancel(),
        };
        assert_eq!([0, 1, 2, 3].map(|later| attempt(first + later)), [true, false, false, false]);
        assert_eq!((promise.is_done(), settled(handle)), (true, expected));
    }
}

#[apply(contract)]
fn completing_races_attaching_and_each_stage_still_runs_once() {
    let (pool, mut random) = (executors::fixed(2)?, fastrand::Rng::with_seed(11));
    for _ in rounds(scaled(10_000)) {
        let ((promise, handle), runs) = (pending(), Counter::default());
        let rivals =
            pool.invoke_all([(promise.clone(), 0), (promise, 1)].map(|(own, n)| move || own.complete(n)));
        spin(random.u32(..200));
        let winner = handle.map(move |n| (n, runs.add())).get()?;
        assert_eq!((rivals.get()?, 1), (vec![Ok(winner.0 == 0), Ok(winner.0 == 1)], winner.1));
    }
}

#[apply(contract)]
fn dropping_the_last_promise_abandons_its_handle() {
    let (promise, handle) = pending();
    let (clone, tail) = (promise.clone(), handle.map(|n| n));
    drop(promise);
    assert!(!tail.is_done());
    drop(clone);
    assert_eq!(settled(tail), Err(TaskError::Abandoned));
}

#[apply(contract)]
fn a_stage_runs_on_the_attaching_or_else_the_completing_thread() {
    assert_eq!(settled(Handle::ready(1).map(|_| thread_id())), Ok(thread_id()));
    let (promise, handle) = pending();
    let stage = handle.map(|_| thread_id());
    let completer = Thread::spawn(move || (promise.complete(1), thread_id()).1).join();
    assert_eq!(settled(stage), Ok(completer));
}

#[apply(contract)]
fn each_dependent_of_a_shared_handle_runs_once() {
    let ((promise, handle), runs) = (pending(), Counter::default());
    let shared = handle.share();
    let attach = || {
        let count = runs.task();
        shared.clone().map(move |n| (count(), n).1)
    };
    let mut stages: Vec<_> = (0..50).map(|_| attach()).collect();
    promise.complete(7);
    stages.push(attach());
    assert_eq!((settled(try_all_of(stages))?, runs.get()), (vec![7; 51], 51));
}

#[apply(contract)]
fn map_on_runs_on_the_executor_that_it_is_given() {
    let (source, target) = (executors::fixed(1)?, workers(1).name("target").build()?);
    for handle in [Handle::ready(1), source.schedule(ms(1), || 1)?] {
        assert_eq!(handle.map_on(&target, |_| current::thread_name()).get()?.as_deref(), Some("target-1"));
    }
}

#[apply(contract)]
fn a_stage_on_a_full_or_closed_pool_fails_the_chain_as_rejected() {
    let ((aborting, _first), (discarding, _second)) =
        (saturated(WhenFull::Abort), saturated(WhenFull::Discard));
    for (pool, expected) in [(&aborting, FULL), (&discarding, FULL), (&closed_pool(), SHUT_DOWN)] {
        let (promise, later) = pending();
        let chains = [Handle::ready(1), later].map(|source| source.map_on(pool, |n| n).map(|n| n));
        promise.complete(1);
        assert_eq!(chains.map(settled), [Err(expected.clone()), Err(expected.clone())]);
        let own = pool.clone();
        if pool.is_shutdown() {
            assert_eq!(settled(Handle::ready(1).and_then(move |n| own.submit(move || n))), Err(expected));
        }
    }
}

#[apply(contract)]
fn a_failure_skips_value_stages_unwrapped_and_without_their_executor() {
    let (pool, runs, (promise, handle)) = (executors::fixed(1)?, Counter::default(), pending());
    let [a, b, c, d] = [(); 4].map(|()| runs.clone());
    let chain = handle
        .map(move |_| a.add())
        .map_on(&pool, move |_| b.add())
        .and_then(move |_| Handle::ready(c.add()))
        .try_map(move |_| Ok::<_, TaskError>(d.add()));
    promise.fail(failed("no"));
    assert_eq!((settled(chain), runs.get(), pool.stats().submitted), (Err(failed("no")), 0, 0));
}

#[apply(contract)]
fn handle_always_runs_and_recover_only_on_failure() {
    for outcome in [Ok(7), Err(failed("no")), Err(CANCELLED)] {
        let source = || outcome.clone().map_or_else(Handle::failed, Handle::ready);
        assert_eq!(settled(source().handle(|seen| seen)), Ok(outcome.clone()));
        assert_eq!(settled(source().recover(|_| 0)), Ok(outcome.clone().unwrap_or(0)));
    }
    let (_promise, source) = pending();
    let canceller = source.canceller();
    let recovered = source.map(|n| n).recover(|error| u32::from(error == CANCELLED));
    canceller.cancel();
    assert_eq!(settled(recovered), Ok(1));
}

#[apply(contract)]
fn when_complete_sees_the_outcome_and_preserves_it() {
    for outcome in [Ok(7), Err(failed("no"))] {
        let (log, source) = (Log::default(), outcome.clone().map_or_else(Handle::failed, Handle::ready));
        assert_eq!(settled(source.when_complete(log.hook())), outcome);
        assert_eq!(log.take(), [outcome]);
    }
}

#[apply(contract)]
fn and_then_and_flatten_adopt_the_inner_outcome() {
    for outcome in [Ok(7), Err(failed("no"))] {
        let (promise, inner) = pending();
        let outer = Handle::ready(()).and_then(move |()| inner);
        assert!(!outer.is_done());
        outcome.clone().map_or_else(|error| promise.fail(error), |value| promise.complete(value));
        assert_eq!(settled(outer), outcome);
        assert_eq!(settled(Handle::ready(outcome.clone()).flatten()), outcome);
    }
}

#[apply(contract)]
fn cancelling_the_tail_of_any_chain_interrupts_an_unshared_source() {
    type Chain = fn(&ThreadPool, Handle<()>) -> Handle<()>;
    let chains: [(&str, Chain); 10] = [
        ("map", |_, source| source.map(drop).recover(drop).handle(drop).when_complete(|_| ())),
        ("map_on", |pool, source| source.map_on(pool, drop)),
        ("and_then's source", |_, source| source.and_then(Handle::ready)),
        ("and_then's inner", |_, source| Handle::ready(()).and_then(move |()| source)),
        ("timeout", |_, source| source.timeout(HOUR)),
        ("share", |_, source| source.share().into_handle()),
        ("combine", |_, source| Handle::ready(()).combine(source, |(), ()| ())),
        ("all_of", |_, source| all_of([source]).map(drop)),
        ("try_all_of", |_, source| try_all_of([source]).map(drop)),
        ("any_of", |_, source| any_of([source])),
    ];
    let pool = executors::fixed(1)?;
    for (kind, chain) in chains {
        let (sleeper, source) = Sleeper::start(&pool);
        let exited = source.canceller().exited();
        let tail = chain(&pool, source);
        assert!(tail.cancel(), "{kind}");
        assert_eq!((kind, exited.wait_timeout(PATIENCE), settled(tail)), (kind, Ok(()), Err(CANCELLED)));
        assert!(sleeper.interrupted.is_open());
    }
}

#[apply(contract)]
fn cancelling_a_stage_interrupts_its_own_running_body() {
    let (pool, sleeper) = (executors::fixed(1)?, Sleeper::default());
    let sleep = sleeper.task();
    let tail = Handle::ready(()).map_on(&pool, move |()| sleep()).map(drop);
    sleeper.started.wait();
    tail.cancel();
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn the_exit_of_a_source_can_be_awaited_after_its_chain_is_cancelled() {
    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    let source = pool.submit(gate.task())?;
    let canceller = source.canceller();
    gate.wait_for(1);
    source.map(drop).timeout(HOUR).cancel();
    assert_eq!(canceller.exited().wait_timeout(ms(10)), Err(TaskError::TimedOut));
    gate.open();
    canceller.exited().get()?;
}

#[apply(contract)]
fn a_shared_source_goes_on_until_its_last_consumer_cancels() {
    for last_cancels in [false, true] {
        let (promise, source) = pending();
        let shared = source.share();
        let (first, timed) = (shared.clone().map(|n| n), shared.clone().timeout(ms(1)));
        let last = shared.map(|n| n);
        assert!(first.cancel());
        assert_eq!((timed.get(), promise.is_done()), (Err(TaskError::TimedOut), false));
        if last_cancels {
            last.cancel();
            eventually(|| promise.is_done());
        } else {
            promise.complete(7);
            assert_eq!(settled(last), Ok(7));
        }
    }
}

#[apply(contract)]
fn a_cancelled_stage_is_dropped_at_once_and_frees_its_place() {
    let ((pool, gate), tokens) = (busy_with_places(1, WhenFull::Abort), Tokens::default());
    let (_promise, source) = pending();
    let shared = source.share();
    let owning = || {
        let token = tokens.make();
        move |_: u32| drop(token)
    };
    let stages = [shared.clone().map(owning()).map(drop), Handle::ready(1).map_on(&pool, owning())];
    assert!(stages.iter().all(Handle::cancel));
    assert_eq!((tokens.alive(), pool.stats().queued), (0, 0));
    gate.open();
    assert_eq!(at_rest(&pool).completed, 1);
}

#[apply(contract)]
fn all_of_and_combine_wait_for_every_input_and_report_the_leftmost_failure() {
    type Join = fn(Handle<u32>, Handle<u32>) -> Handle<Vec<u32>>;
    let joins: [Join; 2] = [|a, b| all_of([a, b]), |a, b| a.combine(b, |a, b| vec![a, b])];
    for join in joins {
        let ((left, a), (right, b)) = (pending(), pending());
        let both = join(a, b);
        right.complete(2);
        left.complete(1);
        assert_eq!(settled(both)?, [1, 2]);

        let (left, a) = pending();
        let both = join(a, Handle::failed(TaskError::TimedOut));
        assert!(!both.is_done() && left.fail(failed("left")));
        assert_eq!(settled(both), Err(failed("left")));
    }
}

#[apply(contract)]
fn try_all_of_fails_fast_and_leaves_the_other_inputs_running() {
    let ((slow, a), (failing, b)) = (pending(), pending());
    let both = try_all_of([a, b]);
    failing.fail(failed("no"));
    assert_eq!((settled(both), slow.is_done()), (Err(failed("no")), false));
}

#[apply(contract)]
fn any_of_takes_the_first_outcome_and_leaves_the_losers_running() {
    for outcome in [Ok(7), Err(failed("no"))] {
        let ((loser, a), (winner, b)) = (pending(), pending());
        let race = any_of([a, b]);
        outcome.clone().map_or_else(|error| winner.fail(error), |value| winner.complete(value));
        assert_eq!((settled(race), loser.is_done()), (outcome, false));
    }
    assert_eq!(settled(any_of([1, 2].map(|n| Handle::ready(n).share()))), Ok(1));
}

#[apply(contract)]
fn with_no_inputs_all_of_succeeds_and_any_of_fails() {
    let none = Vec::<Handle<u32>>::new;
    assert_eq!([settled(all_of(none())), settled(try_all_of(none()))], [Ok(vec![]), Ok(vec![])]);
    assert!(settled(any_of(none())).is_err());
}

#[apply(contract)]
fn a_timeout_interrupts_the_work_behind_it() {
    let pool = executors::fixed(1)?;
    let (sleeper, source) = Sleeper::start(&pool);
    assert_eq!(source.map(drop).timeout(ms(1)).get(), Err(TaskError::TimedOut));
    sleeper.interrupted.wait();
    let (sleeper, source) = Sleeper::start(&pool);
    assert_eq!(source.map(|()| 1).complete_on_timeout(7, ms(1)).get(), Ok(7));
    sleeper.interrupted.wait();
    assert_eq!(settled(Handle::ready(7).timeout(Duration::ZERO)), Ok(7));
}

#[apply(contract)]
fn a_slow_stage_on_a_shared_handle_does_not_hold_up_those_who_wait_for_it() {
    let (pool, before, gate) = (executors::fixed(1)?, Gate::default(), Gate::default());
    let shared = pool.submit(before.then(|| 7))?.share();
    let stay = gate.task();
    let slow = shared.clone().map(move |_| stay());
    let awaited = executors::parallel().spawn(shared.clone())?;
    let blocked = Thread::spawn(move || shared.get());
    give_it_a_chance();
    before.open();
    assert_eq!((blocked.join(), awaited.get()), (Ok(7), Ok(Ok(7))));
    gate.open();
    assert_eq!(slow.get(), Ok(()));
}

#[apply(contract)]
fn a_task_that_waits_for_a_stage_does_not_run_it() {
    let (waiters, settlers) = (executors::fixed(1)?, executors::fixed(1)?);
    for round in rounds(scaled(5_000)) {
        let (promise, source) = pending();
        let stage = source.map(|_| thread_id());
        let waiter = waiters.submit(move || stage.get() != Ok(thread_id()))?;
        settlers.execute(move || (spin(round as u32 % 500), _ = promise.complete(0)).1)?;
        assert_eq!(waiter.get(), Ok(true));
    }
}

#[apply(contract)]
fn a_stage_may_wait_for_a_later_stage_of_the_same_shared_handle() {
    let ((promise, source), (give, sibling)) = (pending(), Promise::<Handle<u32>>::new());
    let shared = source.share();
    let first = shared.clone().map(|_| sibling.get()?.get());
    give.complete(shared.map(|n| n + 1));
    promise.complete(1);
    assert_eq!(settled(first), Ok(Ok(2)));
}
