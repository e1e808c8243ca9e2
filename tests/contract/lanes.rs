//! `Serial` and `Immediate`.

use crate::support::*;
use crate::traits::{Manual, ThreadPerTask};

#[apply(contract)]
fn a_lane_runs_one_task_at_a_time_in_order_over_any_executor() {
    let pool = executors::fixed(4)?;
    let lanes = [
        pool.serial(),
        pool.serial().serial(),
        Serial::new(Immediate),
        Serial::new(ThreadPerTask::default()),
    ];
    for lane in lanes {
        let (log, exclusive) = (Log::default(), Exclusive::default());
        let (notes, alone) = (log.clone(), exclusive.clone());
        race(3, move |submitter| {
            for index in rounds(scaled(1000)) {
                let (note, alone) = (notes.task((submitter, index)), alone.clone());
                lane.execute(move || alone.run(note)).unwrap();
            }
        });
        let mut next = [0; 3];
        for (submitter, index) in log.wait_for(3 * scaled(1000)) {
            assert_eq!(index, next[submitter]);
            next[submitter] += 1;
        }
        assert!(!exclusive.overlapped());
    }
}

#[apply(contract)]
fn a_lanes_timers_batches_and_futures_wait_for_its_running_task() {
    let (pool, runs) = (executors::fixed(3)?, Counter::default());
    let (lane, count) = (pool.serial(), runs.task());
    let gate = occupy(&lane, 1);
    lane.schedule(ms(1), runs.task())?.detach();
    lane.invoke_all([runs.task(), runs.task()]).detach();
    lane.spawn(async move { count() })?.detach();
    give_it_a_chance();
    assert_eq!(runs.get(), 0);
    gate.open();
    runs.wait_for(4);
}

#[apply(contract)]
fn an_idle_lane_holds_no_thread_and_any_thread_will_do() {
    let pool = executors::fixed(2)?;
    let lanes: Vec<_> = (0..50).map(|_| pool.serial()).collect();
    let visit = || try_all_of(lanes.iter().map(|lane| lane.submit(|| ()).unwrap())).get();
    visit()?;
    at_rest(&pool);
    let _gate = occupy(&pool.serial(), 1);
    visit()?;
}

#[apply(contract)]
fn a_busy_lane_does_not_starve_its_neighbours() {
    let (pool, laps, stop) = (executors::fixed(1)?, Counter::default(), Latch::default());
    churn(pool.serial(), laps.clone(), stop.clone());
    laps.wait_for(100);
    assert_eq!((pool.serial().submit(|| 7)?.get(), pool.submit(|| 8)?.get()), (Ok(7), Ok(8)));
    stop.open();
}

#[apply(contract)]
fn disposing_a_lane_cancels_its_own_tasks_alone() {
    let (pool, tokens) = (executors::fixed(1)?, Tokens::default());
    let (lane, neighbour) = (pool.serial(), pool.serial());
    let (sleeper, _running) = Sleeper::start(&lane);
    let own = [
        lane.submit(tokens.task())?,
        lane.schedule(HOUR, tokens.task())?,
        lane.schedule_at_fixed_rate(HOUR, HOUR, tokens.task())?,
    ];
    let others = [neighbour.submit(current::is_cancelled)?, pool.submit(current::is_cancelled)?];
    lane.clone().dispose();
    assert_eq!((own.map(settled), tokens.alive()), ([const { Err(CANCELLED) }; 3], 0));
    sleeper.interrupted.wait();
    assert_eq!(try_all_of(others).get()?, [false, false]);
    assert!(lane.is_disposed() && !neighbour.is_disposed());
    assert_eq!(
        [refusal(lane.execute(|| ())), refusal(lane.schedule(ms(1), || ()))],
        [RejectReason::Shutdown; 2]
    );
    pool.close()?;
}

#[apply(contract)]
fn a_lane_has_a_bound_of_its_own_and_cancelling_frees_a_place() {
    let pool = sized(1, 1, Queue::Bounded(1)).build()?;
    let lane = Serial::bounded(pool.clone(), 3);
    let gate = occupy(&lane, 1);
    let waiting = [(); 3].map(|()| lane.submit(|| ()).unwrap());
    assert_eq!(refusal(lane.execute(|| ())), RejectReason::QueueFull);
    waiting[1].cancel();
    let last = lane.submit(|| 7)?;
    gate.open();
    assert_eq!(last.get(), Ok(7));
}

#[apply(contract)]
fn a_full_or_shut_down_pool_does_not_stop_a_lane_that_it_admitted() {
    for policy in POLICIES {
        let pool = sized(1, 1, Queue::Bounded(1)).when_full(policy).build()?;
        let (lane, runs) = (pool.serial(), Counter::default());
        let gate = occupy(&lane, 1);
        (0..5000).try_for_each(|_| lane.execute(runs.task()))?;
        pool.execute(|| ())?;
        pool.shutdown();
        gate.open();
        pool.await_termination(PATIENCE)?;
        assert_eq!(runs.get(), 5000, "{policy:?}");
    }
}

#[apply(contract)]
fn a_lane_refuses_new_tasks_once_its_pool_is_shut_down() {
    let pool = executors::fixed(1)?;
    let (idle, working) = (pool.serial(), pool.serial());
    let _gate = occupy(&working, 1);
    pool.shutdown();
    assert_eq!(idle.submit(|| 7).err().unwrap().into_task()(), 7);
    assert_eq!(refusal(idle.schedule(HOUR, || ())), RejectReason::Shutdown);
    assert_eq!(refusal(working.execute(|| ())), RejectReason::Shutdown);
}

#[apply(contract)]
fn a_lane_answers_to_its_own_bound_and_not_its_pools() {
    let (pool, gate) = saturated(WhenFull::Abort);
    let task = pool.serial().submit(|| 7)?;
    gate.open();
    assert_eq!(task.get(), Ok(7));
}

#[apply(contract)]
fn when_a_foreign_executor_drops_a_lanes_turn_its_tasks_are_rejected() {
    let executor = Manual::default();
    let lane = Serial::new(executor.clone());
    let handles = [lane.submit(|| 1)?, lane.submit(|| 2)?];
    assert_eq!(executor.take().len(), 1);
    assert!(handles.map(settled).iter().all(|outcome| matches!(outcome, Err(TaskError::Rejected(_)))));
    let next = lane.submit(|| 3)?;
    executor.run_all();
    assert_eq!(settled(next), Ok(3));
}

#[apply(contract)]
fn shutdown_now_strands_no_task_of_a_lane() {
    let pool = executors::fixed(1)?;
    let (running, queued) = (pool.serial(), pool.serial());
    let (sleeper, _handle) = Sleeper::start(&running);
    let handles = [running.submit(|| ())?, queued.submit(|| ())?, queued.schedule(HOUR, || ())?];
    drop(pool.shutdown_now());
    sleeper.interrupted.wait();
    pool.await_termination(PATIENCE)?;
    assert!(handles.map(Handle::get).iter().all(Result::is_err));
}

#[apply(contract)]
fn a_lane_goes_on_after_a_panic() {
    let (pool, errors) = reporting(workers(2));
    let (lane, gate) = (pool.serial(), Gate::default());
    lane.execute(gate.then(boom::<()>))?;
    let next = lane.submit(|| 7)?;
    gate.open();
    assert_eq!(next.get(), Ok(7));
    assert!(is_boom(&errors.wait_for(1)[0]));
}

#[apply(contract)]
fn a_lane_over_an_inline_executor_queues_instead_of_nesting() {
    fn count_down(lane: Serial, left: usize, done: Latch) {
        match left {
            0 => done.open(),
            _ => lane.clone().execute(move || count_down(lane, left - 1, done)).unwrap(),
        }
    }
    let done = Latch::default();
    count_down(Serial::new(Immediate), scaled(50_000), done.clone());
    assert!(done.is_open());
}

#[apply(contract)]
fn immediate_runs_inline_and_nests() {
    let log = Log::default();
    let notes = log.clone();
    let outer = Immediate.submit(move || {
        Immediate.execute(notes.task("inner")).unwrap();
        notes.push("outer");
        thread_id()
    })?;
    assert_eq!((settled(outer), log.take()), (Ok(thread_id()), vec!["inner", "outer"]));
}

#[apply(contract)]
fn immediate_refuses_timers_even_with_no_delay() {
    for delay in [Duration::ZERO, HOUR] {
        assert_eq!(refusal(Immediate.schedule(delay, || ())), RejectReason::NoTimers);
        assert_eq!(refusal(Immediate.schedule_at_fixed_rate(delay, HOUR, || ())), RejectReason::NoTimers);
        assert_eq!(settled(Immediate.sleep(delay)), Err(TaskError::Rejected(RejectReason::NoTimers)));
    }
    let lane = Immediate.serial();
    assert_eq!(refusal(lane.schedule(HOUR, || ())), RejectReason::NoTimers);
    lane.dispose();
    assert_eq!(refusal(lane.execute(|| ())), RejectReason::Shutdown);
}

#[apply(contract)]
fn a_lanes_tasks_that_shutdown_now_returns_run_on_another_pool() {
    let (new, (old, _gate)) = (executors::fixed(1)?, busy(workers(1)));
    let handle = old.serial().submit(|| 1)?;
    for job in old.shutdown_now() {
        new.execute_job(job)?;
    }
    assert_eq!(handle.get(), Ok(1));
}

#[apply(contract)]
fn a_lane_keeps_the_users_executor_beneath_the_lane_that_it_runs_on() {
    let inner = Serial::new(Immediate).serial();
    assert_eq!(inner.submit(|| 7)?.get(), Ok(7));
}

#[apply(contract)]
fn a_stage_on_a_dropped_lane_keeps_the_users_executor_beneath_it() {
    let (promise, source) = pending();
    let stage = source.map_on(&Serial::new(Immediate), |n| n + 1);
    promise.complete(6);
    assert_eq!(stage.get(), Ok(7));
}
