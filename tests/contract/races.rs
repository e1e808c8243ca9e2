//! A task that waits for the first of several outcomes gets one, or `Deadlock` once none can come.

use crate::support::*;

/// Work that cannot start until the calling task of a `single` pool has returned.
fn later(pool: &ThreadPool) -> Handle<u32> {
    pool.submit(|| 1).unwrap()
}

/// Passes whole jobs on, one by one.
struct OneByOne(ThreadPool);

impl Executor for OneByOne {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.0.execute_job(job)
    }
}

#[apply(contract)]
fn a_runner_that_only_looks_able_to_win_does_not_hide_a_deadlock() {
    type Runner = fn(&ThreadPool) -> Handle<u32>;
    let runners: [Runner; 5] = [
        |pool| Handle::ready(0).combine(later(pool), |_, n| n),
        |pool| all_of([pool.sleep(ms(5)).map(|()| 0), later(pool)]).map(|_| 0),
        |pool| {
            let next = later(pool);
            pool.sleep(ms(5)).and_then(|()| next)
        },
        |pool| executors::parallel().submit(give_it_a_chance).unwrap().combine(later(pool), |(), n| n),
        |pool| OneByOne(pool.clone()).invoke_any([|| succeeds(1); 2]),
    ];
    for runner in runners {
        let won = on_worker(&executors::single()?, move |pool| any_of([runner(pool), later(pool)]).get());
        assert_eq!(won, Err(TaskError::Deadlock));
    }
}

#[apply(contract)]
fn a_runner_that_wins_in_several_steps_is_no_deadlock() {
    let won = on_worker(&executors::single()?, |pool| {
        let step = |n| executors::parallel().schedule(ms(2), move || n + 1);
        let slow = Handle::ready(0).and_then(step).map(|n| (give_it_a_chance(), n).1).and_then(step);
        any_of([later(pool), slow]).get()
    });
    assert_eq!(won, Ok(2));
}

#[apply(contract)]
fn completions_yield_what_can_arrive_before_they_report_a_deadlock() {
    let outcomes = on_worker(&executors::single()?, |pool| {
        Vec::from_iter(Completions::from_iter([later(pool), later(pool), pool.sleep(ms(5)).map(|()| 2)]))
    });
    assert_eq!(outcomes, [(2, Ok(2)), (0, Err(TaskError::Deadlock))]);
}

#[apply(contract)]
fn completions_on_the_only_worker_run_their_own_tasks() {
    let sum = on_worker(&executors::fixed(1)?, |pool| {
        let done = Completions::from_iter((0..1000u32).map(|n| pool.submit(move || n)));
        done.map(|(_, outcome)| outcome).sum::<Result<u32, _>>()
    });
    assert_eq!(sum, Ok(499_500));
}

#[apply(contract)]
fn a_worker_whose_race_rests_on_a_running_stage_counts_as_waiting() {
    let (pool, in_stage) = (executors::fixed(2)?, Latch::default());
    let (lane, (promise, source)) = (pool.serial(), pending());
    let (own, entered) = (pool.clone(), in_stage.opener());
    let stage = source.try_map(move |_| {
        entered();
        give_it_a_chance();
        own.invoke_any([|| succeeds(2); 2]).get()
    });
    let (own, other) = (lane.clone(), pool.clone());
    let won = lane.submit(move || {
        other.execute(move || _ = promise.complete(0)).unwrap();
        in_stage.wait();
        any_of([own.submit(|| 1).unwrap(), stage]).get()
    })?;
    assert_eq!(won.get(), Ok(Ok(2)));
}

#[apply(contract)]
fn a_race_that_rests_on_a_suspended_future_does_not_keep_polling_it() {
    let (pool, polls, waker) = (executors::fixed(1)?, Counter::default(), Log::default());
    let (lane, finish) = (pool.serial(), Latch::default());
    let (counted, last_waker, finished) = (polls.clone(), waker.clone(), finish.clone());
    let future = std::future::poll_fn(move |cx| {
        counted.add();
        last_waker.push(cx.waker().clone());
        if finished.is_open() { Poll::Ready(2) } else { Poll::Pending }
    });
    let (own, pool) = (lane.clone(), pool.clone());
    let won = lane.submit(move || any_of([pool.spawn(future).unwrap(), own.submit(|| 1).unwrap()]).get())?;
    let wakers = waker.wait_for(1);
    give_it_a_chance();
    assert_eq!(polls.get(), 1);
    finish.open();
    wakers[0].wake_by_ref();
    assert_eq!(won.get(), Ok(Ok(2)));
}

#[apply(contract)]
fn a_worker_whose_race_rests_on_the_exit_of_a_cancelled_task_counts_as_waiting() {
    let (pool, gate, elsewhere) = (executors::fixed(2)?, Gate::default(), executors::fixed(1)?);
    let cancelled = elsewhere.submit(gate.task())?;
    gate.wait_for(1);
    assert!(cancelled.cancel());
    let (lane, in_lane) = (pool.serial(), Latch::default());
    let (own, entered, exited) = (lane.clone(), in_lane.opener(), cancelled.canceller().exited());
    let won = lane.submit(move || {
        entered();
        any_of([own.submit(|| ()).unwrap(), exited]).get()
    })?;
    in_lane.wait();
    assert_eq!(on_worker(&pool, |pool| pool.invoke_any([|| succeeds(2); 2]).get()), Ok(2));
    gate.open();
    assert_eq!(won.get(), Ok(Ok(())));
}

#[apply(contract)]
fn a_runner_that_the_wait_also_needs_elsewhere_may_still_win() {
    let sum = on_worker(&executors::single()?, |pool| {
        let shared = all_of([0; 2].map(|_| pool.sleep(ms(20)))).map(|_| 2).share();
        shared.clone().into_handle().combine(any_of([later(pool), shared.into_handle()]), |a, b| a + b).get()
    });
    assert_eq!(sum, Ok(4));
}

#[apply(contract)]
fn a_runner_that_turns_out_to_be_needed_and_barred_is_a_deadlock() {
    let (_promise, never) = pending();
    let outcome = on_worker(&executors::single()?, |pool| {
        let shared = all_of([later(pool), later(pool)]).map(|_| 2).share();
        let far = (0..8).fold(shared.clone().into_handle(), |handle, _| handle.recover(|_| 0));
        any_of([never, shared.into_handle()]).combine(far, |a, b| a + b).get()
    });
    assert_eq!(outcome, Err(TaskError::Deadlock));
}
