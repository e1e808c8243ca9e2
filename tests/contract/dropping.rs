//! Dropping a pool's last clone, and what does not keep a pool open.

use crate::support::*;

/// The pool, and a latch that opens as it ends. A handle from `terminated` may settle just after a waiter wakes.
fn with_end(builder: ThreadPoolBuilder) -> (ThreadPool, Latch) {
    let ended = Latch::default();
    (reporting(builder.on_terminated(ended.opener())).0, ended)
}

#[apply(contract)]
fn dropping_the_last_clone_finishes_the_queue_and_waits() {
    let ((pool, ended), runs) = (with_end(workers(2)), Counter::default());
    drop(pool.clone());
    assert!(!pool.is_shutdown());
    (0..500).try_for_each(|_| pool.execute(runs.task()))?;
    let handle = pool.submit(|| 7)?;
    drop(pool);
    assert_eq!((runs.get(), settled(handle), ended.is_open()), (500, Ok(7), true));
}

#[apply(contract)]
fn dropping_cancels_later_timers_and_suspended_futures_and_says_how_many() {
    let (pool, errors) = reporting(workers(1).name("plain"));
    let mut handles: Vec<_> = (0..4).map(|_| pool.schedule(HOUR, || ()).unwrap()).collect();
    handles.extend((0..3).map(|_| pool.spawn(std::future::pending()).unwrap()));
    eventually(|| pool.stats().suspended == 7);
    drop(pool);
    assert!(handles.into_iter().all(|handle| settled(handle) == Err(CANCELLED)));
    let reports: Vec<_> = errors.take().iter().map(TaskError::to_string).collect();
    let says = |count| reports.iter().any(|text| text.contains(count));
    assert!(says('7') || says('4') && says('3'), "{reports:?}");
}

#[apply(contract)]
fn dropping_cancels_a_future_that_suspends_afterwards() {
    let (pool, errors) = reporting(workers(1));
    let (gate, weak) = (occupy(&pool, 1), pool.downgrade());
    let (stuck, ready) = (pool.spawn(std::future::pending::<()>())?, pool.spawn(async { 7 })?);
    let dropper = Thread::spawn(move || drop(pool));
    eventually(|| weak.execute(|| ()).is_err());
    gate.open();
    dropper.join();
    assert_eq!((settled(stuck), settled(ready), errors.take().len()), (Err(CANCELLED), Ok(7), 1));
}

#[apply(contract)]
fn dropping_a_pool_with_nothing_left_reports_nothing() {
    let (pool, errors) = reporting(workers(1));
    pool.schedule(HOUR, || ())?.cancel();
    pool.spawn(async {})?.get()?;
    drop(pool);
    assert_eq!(errors.take(), []);
}

#[apply(contract)]
fn the_last_clone_may_be_dropped_on_the_pools_own_worker() {
    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    let (last, end) = (pool.clone(), pool.terminated());
    let handles = [pool.submit(gate.then(move || drop(last)))?, pool.submit(|| ())?, end];
    drop(pool);
    gate.open();
    try_all_of(handles).get()?;
}

#[apply(contract)]
fn the_last_clone_may_be_dropped_with_a_cancelled_closure() {
    let holders: [fn(&ThreadPool, ThreadPool) -> Handle<()>; 4] = [
        |pool, last| pool.schedule(HOUR, move || drop(last)).unwrap(),
        |pool, last| pool.schedule_at_fixed_rate(HOUR, HOUR, move || _ = last.stats()).unwrap(),
        |pool, last| pool.spawn(async move { _ = last.sleep(HOUR).await }).unwrap(),
        |pool, last| pool.schedule(HOUR, || ()).unwrap().map(move |()| drop(last)),
    ];
    for hold in holders {
        let pool = executors::fixed(1)?;
        let (holder, end) = (hold(&pool, pool.clone()), pool.terminated());
        drop(pool);
        assert!(holder.cancel());
        end.get()?;
    }
}

#[cfg(panic = "unwind")]
#[apply(contract)]
fn dropping_while_panicking_does_not_wait() {
    let (pool, gate) = busy(workers(1));
    let end = pool.terminated();
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(move || (pool, boom::<()>())));
    assert!(unwound.is_err() && !end.is_done());
    gate.open();
    end.get()?;
}

#[apply(contract)]
fn a_weak_reference_works_but_does_not_keep_the_pool_open() {
    let (pool, ended) = with_end(workers(1));
    let weak = pool.downgrade();
    assert_eq!(weak.schedule(ms(1), || 7)?.get(), Ok(7));
    assert_eq!(weak.upgrade().unwrap().submit(|| 8)?.get(), Ok(8));
    drop(pool);
    assert!(ended.is_open() && weak.upgrade().is_none());
    assert_eq!(
        [refusal(weak.execute(|| ())), refusal(weak.schedule(HOUR, || ()))],
        [RejectReason::Shutdown; 2]
    );
}

#[apply(contract)]
fn handles_and_their_stages_never_keep_a_pool_open() {
    let (pool, ended) = with_end(workers(1));
    let (promise, input) = pending();
    let (stage, future) = (input.map_on(&pool, |value| value), pool.spawn(std::future::pending::<()>())?);
    let (end, _canceller) = (pool.terminated(), future.canceller());
    drop(pool);
    assert_eq!((ended.is_open(), end.get()), (true, Ok(())));
    promise.complete(7);
    assert_eq!(stage.get(), Err(SHUT_DOWN));
}

#[apply(contract)]
fn the_timer_thread_does_not_wait_for_a_pool_that_it_drops() {
    struct Owner(ThreadPool);
    impl Executor for Owner {
        fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
            self.0.execute_job(job)
        }
    }
    let (clock, pool) = (executors::parallel(), executors::fixed(1)?);
    // Among many live alarms, a cancelled one stays until it is due.
    let _live: Vec<_> = (0..64).map(|_| clock.sleep(HOUR)).collect();
    let waits = pool.submit(move || clock.sleep(ms(60)).get())?;
    let lane = Serial::new(Owner(pool));
    drop(lane.sleep(ms(20)));
    drop(lane);
    assert_eq!(waits.get()?, Ok(()));
}

#[apply(contract)]
fn a_wrapper_lives_as_long_as_its_tasks_and_not_their_handles() {
    #[derive(Clone)]
    struct Wrapper(ThreadPool);
    impl Executor for Wrapper {
        fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
            self.0.execute_job(job)
        }
    }
    type Start = fn(Wrapper, Handle<u32>) -> Handle<u32>;
    let starts: [Start; 4] = [
        |wrapper, go| wrapper.spawn(go).unwrap().flatten(),
        |wrapper, go| go.map_on(&wrapper, |n| n),
        |wrapper, go| Serial::new(wrapper).spawn(go).unwrap().flatten(),
        |wrapper, go| Serial::new(wrapper).schedule_fallible(ms(1), || go.get()).unwrap(),
    ];
    for start in starts {
        let (pool, (promise, go)) = (executors::fixed(1)?, pending());
        let ended = pool.terminated();
        let handle = start(Wrapper(pool), go);
        give_it_a_chance();
        promise.complete(7);
        ended.get()?;
        assert_eq!(handle.get(), Ok(7));
    }
}
