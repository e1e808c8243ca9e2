//! A worker that waits on its own pool finishes or gets `Deadlock`. It never hangs.

use crate::support::*;

type Wait = fn(&ThreadPool) -> Result<u32, TaskError>;

/// Ways to wait for work of the pool that has not started. Each yields 7.
const WAITS: [(&str, Wait); 16] = [
    ("a task", |pool| pool.submit(|| 7)?.get()),
    ("stages", |pool| pool.submit(|| 5)?.map(|n| n + 1).recover(|_| 0).map(|n| n + 1).get()),
    ("a stage on the pool", |pool| pool.submit(|| 6)?.map_on(pool, |n| n + 1).get()),
    ("a stage that submits", |pool| {
        let own = pool.clone();
        pool.submit(|| 6)?.and_then(move |n| own.submit(move || n + 1)).get()
    }),
    ("a stage on another pool's task", |pool| {
        executors::bounded_elastic().schedule(ms(5), || 6)?.map_on(pool, |n| n + 1).get()
    }),
    ("a shared handle", |pool| pool.submit(|| 7)?.share().get()),
    ("combine", |pool| pool.submit(|| 3)?.combine(pool.submit(|| 4)?, |a, b| a + b).get()),
    ("all_of", |pool| Ok(all_of([3, 4].map(|n| pool.submit(move || n).unwrap())).get()?.iter().sum())),
    ("any_of", |pool| any_of([pool.submit(|| 7)?, pool.submit(|| 7)?]).get()),
    ("invoke_all", |pool| pool.invoke_all([|| 1; 7]).get()?.into_iter().sum()),
    ("invoke_any", |pool| pool.invoke_any(tasks![fails, || succeeds(7)]).get()),
    ("completions", |pool| Completions::from_iter([pool.submit(|| 7)?]).next().unwrap().1),
    ("a timer", |pool| pool.schedule(ms(5), || 7)?.get()),
    ("a future", |pool| pool.spawn(executors::bounded_elastic().schedule(ms(5), || 7)?)?.get()?),
    ("a lane", |pool| pool.serial().submit(|| 7)?.get()),
    ("a scope", |pool| pool.scope(|scope| scope.submit(|| 7)?.get())?),
];

#[apply(contract)]
fn the_only_worker_runs_the_work_that_it_waits_for() {
    for (kind, wait) in WAITS {
        let pool = executors::fixed(1)?;
        let own = pool.clone();
        let waiter = pool.submit_fallible(move || wait(&own))?;
        assert_eq!((kind, waiter.timeout(PATIENCE).get()), (kind, Ok(7)));
        at_rest(&pool);
    }
}

#[apply(contract)]
fn workers_that_all_wait_on_their_pool_all_finish() {
    for (kind, wait) in WAITS {
        let (pool, meet) = (executors::fixed(3)?, Counter::default().meeting(3));
        let own = pool.clone();
        let waiters = pool.invoke_all_fallible(vec![move || (meet(), wait(&own)).1; 3]);
        assert_eq!((kind, waiters.timeout(PATIENCE).get()), (kind, Ok(vec![Ok(7); 3])));
    }
}

#[apply(contract)]
fn a_single_pool_answers_a_wait_on_later_work_with_deadlock() {
    for (kind, wait) in WAITS {
        let pool = executors::single()?;
        let own = pool.clone();
        let waiter = pool.submit_fallible(move || wait(&own))?;
        assert_eq!((kind, waiter.timeout(PATIENCE).get()), (kind, Err(TaskError::Deadlock)));
    }
}

#[apply(contract)]
fn after_a_deadlock_the_later_work_still_runs_in_its_turn() {
    let (pool, log) = (executors::single()?, Log::default());
    let (earlier, notes) = (pool.submit(|| 7)?, log.clone());
    let outcomes = on_worker(&pool, move |pool| {
        let outcomes = (earlier.get(), pool.submit(notes.task("later")).unwrap().get());
        notes.push("waiter");
        outcomes
    });
    assert_eq!(outcomes, (Ok(7), Err(TaskError::Deadlock)));
    assert_eq!(log.wait_for(2), ["waiter", "later"]);
}

#[apply(contract)]
fn a_lane_answers_a_wait_on_its_own_later_work_with_deadlock() {
    let pool = executors::fixed(2)?;
    for lane in [pool.serial(), Serial::new(Immediate), VirtualScheduler::new().serial()] {
        let own = lane.clone();
        let waiter = lane.submit_fallible(move || own.submit(|| 7)?.map(|n| n).get())?;
        assert_eq!(waiter.get(), Err(TaskError::Deadlock));
    }
}

#[apply(contract)]
fn a_waiting_worker_runs_nothing_unrelated() {
    let (pool, log) = (executors::fixed(1)?, Log::default());
    let notes = log.clone();
    on_worker(&pool, move |pool| {
        pool.execute(notes.task("unrelated")).unwrap();
        pool.submit(notes.task("task")).unwrap().get().unwrap();
        pool.invoke_all([notes.task("member")]).get().unwrap();
        notes.push("waiter");
    });
    assert_eq!(log.wait_for(4), ["task", "member", "waiter", "unrelated"]);
}

#[apply(contract)]
fn a_task_that_its_waiter_runs_gives_its_place_back() {
    let pool = sized(1, 1, Queue::Bounded(1)).build()?;
    let sum =
        on_worker(&pool, |pool| (0..100).map(|_| pool.submit(|| 1).unwrap().get().unwrap()).sum::<u64>());
    assert_eq!((sum, at_rest(&pool).completed), (100, 101));
}

#[apply(contract)]
fn cancelling_a_task_that_its_waiter_runs_does_not_cancel_the_waiter() {
    let (pool, sleeper, (promise, canceller)) = (executors::fixed(1)?, Sleeper::default(), Promise::new());
    let (own, sleep) = (pool.clone(), sleeper.task());
    let waiter = pool.submit(move || {
        let child = own.submit(sleep).unwrap();
        promise.complete(child.canceller());
        (child.get(), current::is_cancelled())
    })?;
    sleeper.started.wait();
    canceller.get()?.cancel();
    assert_eq!(waiter.get(), Ok((Err(CANCELLED), false)));
}

#[apply(contract)]
fn shutdown_now_reaches_a_task_that_its_waiter_runs() {
    let (pool, sleeper) = (executors::fixed(1)?, Sleeper::default());
    let (own, sleep) = (pool.clone(), sleeper.task());
    pool.execute(move || _ = own.submit(sleep).unwrap().get())?;
    sleeper.started.wait();
    assert!(pool.shutdown_now().is_empty());
    sleeper.interrupted.wait();
}

#[apply(contract)]
fn invoke_any_is_left_to_a_worker_that_will_be_free_or_can_start() {
    let race =
        |pool: &ThreadPool| pool.invoke_any([|| Ok::<_, TaskError>(thread_id())]).get() != Ok(thread_id());
    let pool = executors::fixed(2)?;
    let (gate, own) = (occupy(&pool, 1), pool.clone());
    let waiter = pool.submit(move || race(&own))?;
    assert_eq!(waiter.wait_timeout(ms(30)), Err(TaskError::TimedOut));
    gate.open();
    assert_eq!(waiter.get(), Ok(true));
    assert!(on_worker(&executors::cached()?, race));
    assert!(on_worker(&sized(1, 2, Queue::Bounded(10)).build()?, race));
}

#[apply(contract)]
fn timed_waits_never_run_anything() {
    let outcomes = on_worker(&executors::fixed(1)?, |pool| {
        [
            pool.submit(|| ()).unwrap().wait_timeout(ms(5)),
            pool.submit(|| ()).unwrap().timeout(ms(5)).get(),
            pool.invoke_all_timeout([|| ()], ms(5)).get().and_then(|mut results| results.remove(0)),
            pool.invoke_any_timeout([|| succeeds(7)], ms(5)).get().map(drop),
        ]
    });
    assert_eq!(outcomes, [const { Err(TaskError::TimedOut) }; 4]);
}

#[apply(contract)]
fn waiting_for_the_pools_own_end_is_a_deadlock() {
    let pool = executors::fixed(2)?;
    let outcomes = on_worker(&pool, |pool| {
        [pool.terminated().map(|()| ()).get(), pool.close(), pool.await_termination(Duration::MAX)]
    });
    assert_eq!(outcomes, [const { Err(TaskError::Deadlock) }; 3]);
    pool.await_termination(PATIENCE)?;
}

#[apply(contract)]
fn a_task_that_waits_for_itself_gets_deadlock() {
    let (pool, log, (promise, itself)) = (executors::fixed(2)?, Log::default(), Promise::<Handle<()>>::new());
    let seen = log.clone();
    promise.complete(pool.submit(move || seen.push(itself.get().unwrap().get()))?);
    assert_eq!(log.wait_for(1), [Err(TaskError::Deadlock)]);
}

#[apply(contract)]
fn waiting_for_room_that_no_worker_can_make_is_a_deadlock() {
    for size in [1, 3] {
        let pool = sized(size, size, Queue::Bounded(1)).when_full(WhenFull::Block).build()?;
        let (gate, log) = (Gate::default(), Log::default());
        for _ in 0..size {
            let (own, log) = (pool.clone(), log.clone());
            pool.execute(gate.then(move || log.push(own.execute(|| ()).map_err(TaskError::from))))?;
        }
        gate.wait_for(size);
        pool.execute(|| ())?;
        gate.open();
        let refusals: Vec<_> = log.wait_for(size).into_iter().filter_map(Result::err).collect();
        assert_eq!(refusals, [TaskError::Deadlock]);
    }
}

#[apply(contract)]
fn a_timer_that_waits_for_room_while_the_other_worker_waits_for_it_is_a_deadlock() {
    let pool = sized(2, 2, Queue::Bounded(1)).when_full(WhenFull::Block).build()?;
    let (gate, own) = (Gate::default(), pool.clone());
    let timer = pool.schedule_fallible(Duration::ZERO, gate.then(move || own.execute(|| ())))?;
    gate.wait_for(1);
    let waiter = pool.submit_fallible(gate.then(move || timer.get()))?;
    gate.wait_for(2);
    pool.execute(|| ())?;
    gate.open();
    assert_eq!(waiter.get(), Err(TaskError::Deadlock));
}

#[apply(contract)]
fn a_worker_waits_for_room_that_another_worker_can_make() {
    let pool = sized(2, 2, Queue::Handoff).when_full(WhenFull::Block).build()?;
    let (gate, own) = (occupy(&pool, 1), pool.clone());
    let submitter = pool.submit_fallible(move || own.execute(|| ()))?;
    eventually(|| pool.stats().blocked_submitters == 1);
    gate.open();
    assert_eq!(submitter.get(), Ok(()));
}

#[apply(contract)]
fn a_tree_of_tasks_that_wait_for_their_children_finishes_on_any_pool() {
    fn leaves(pool: &ThreadPool, depth: u32) -> u32 {
        if depth == 0 {
            return 1;
        }
        let children = [pool.clone(), pool.clone()].map(|own| pool.submit(move || leaves(&own, depth - 1)));
        children.into_iter().map(|child| child.unwrap().get().unwrap()).sum()
    }
    for size in [1, 2, 4] {
        assert_eq!(on_worker(&executors::fixed(size)?, |pool| leaves(pool, 10)), 1024);
    }
}

#[apply(contract)]
fn a_worker_that_waits_for_a_lanes_task_runs_no_later_one() {
    let pool = executors::fixed(1)?;
    let lane = pool.serial();
    let outer = pool.submit(move || {
        let go_on = Latch::default();
        let (first, waits) = (lane.submit(|| 1).unwrap(), go_on.clone());
        let later = lane.submit(move || waits.wait()).unwrap();
        let value = first.get();
        assert!(!later.is_done());
        go_on.open();
        (value, later.get())
    })?;
    assert_eq!(outer.get()?, (Ok(1), Ok(())));
}

#[apply(contract)]
fn a_race_among_later_tasks_of_the_same_lane_is_a_deadlock() {
    let pool = executors::fixed(2)?;
    pool.prestart_all();
    let lane = pool.serial();
    let own = lane.clone();
    let races = lane.submit(move || {
        let later = || own.submit(|| 1).unwrap().map(|value| value + 1);
        [own.invoke_any([|| succeeds(1)]).get(), any_of([later(), later()]).get()]
    })?;
    assert_eq!(races.get()?, [const { Err(TaskError::Deadlock) }; 2]);
}

#[apply(contract)]
fn a_race_that_something_else_can_win_is_no_deadlock() {
    let won = on_worker(&executors::single()?, |pool| {
        any_of([pool.submit(|| 1).unwrap(), pool.sleep(ms(20)).map(|()| 2)]).get()
    });
    assert_eq!(won, Ok(2));
}

#[apply(contract)]
fn a_future_that_awaits_a_cancelled_clone_does_not_need_the_shared_work() {
    let elsewhere = executors::fixed(1)?;
    let outcome = on_worker(&executors::single()?, move |pool| {
        let shared = pool.submit(|| 7).unwrap().share();
        let cancelled = shared.clone();
        cancelled.cancel();
        let future = elsewhere.spawn(async move {
            give_it_a_chance();
            let outcome = cancelled.await;
            give_it_a_chance();
            outcome
        });
        future.unwrap().get()
    });
    assert_eq!(outcome, Ok(Err(CANCELLED)));
}

#[apply(contract)]
fn a_stage_may_wait_for_a_task_that_waits_for_its_sibling() {
    let (pool, (promise, source)) = (executors::fixed(1)?, pending());
    let (shared, (give, sibling)) = (source.share(), Promise::<Handle<u32>>::new());
    let first = shared.clone().map(move |_| pool.submit_fallible(|| sibling.get()?.get())?.get());
    give.complete(shared.map(|n| n + 1));
    executors::fixed(1)?.execute(move || _ = promise.complete(1))?;
    assert_eq!(first.get(), Ok(Ok(2)));
}

#[apply(contract)]
fn the_only_worker_may_wait_for_a_stage_whose_sibling_waits_for_the_pool() {
    let (pool, (promise, source)) = (executors::fixed(1)?, pending());
    let (shared, own) = (source.share(), pool.clone());
    let first = shared.clone().map(move |_| own.submit(|| 7)?.get());
    let second = shared.map(|n| n + 1);
    let waiter = pool.submit_fallible(|| second.get())?;
    give_it_a_chance();
    promise.complete(1);
    assert_eq!((first.get(), waiter.get()), (Ok(Ok(7)), Ok(2)));
}

#[apply(contract)]
fn the_only_worker_may_wait_for_a_stage_that_iterates_over_its_tasks() {
    for waiter_is_late in [false, true] {
        let (pool, (promise, source)) = (executors::fixed(1)?, pending());
        let (own, in_stage) = (pool.clone(), Latch::default());
        let entered = in_stage.opener();
        let stage = source.try_map(move |_| {
            let done = Completions::from_iter([3, 4].map(|n| own.submit(move || n)));
            entered();
            done.map(|(_, outcome)| outcome).sum::<Result<u32, _>>()
        });
        let waiter = pool.submit_fallible(move || {
            if waiter_is_late {
                in_stage.wait();
                give_it_a_chance();
            }
            stage.get()
        })?;
        give_it_a_chance();
        promise.complete(0);
        assert_eq!(waiter.get(), Ok(7));
    }
}
