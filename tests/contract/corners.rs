//! Places where two features meet, or where users' code runs at an awkward moment.

use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Wake, Waker};

use crate::support::*;

#[apply(contract)]
fn a_failure_that_panics_when_it_is_shown_is_contained() {
    #[derive(Debug)]
    struct Unprintable;
    impl std::fmt::Display for Unprintable {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("no words")
        }
    }
    impl std::error::Error for Unprintable {}

    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    pool.submit_fallible(gate.then(|| Err::<(), _>(Unprintable)))?.detach();
    gate.open();
    assert_eq!(pool.submit(|| 1)?.get()?, 1);
    pool.close()?;
}

#[apply(contract)]
fn a_job_that_the_handler_passes_on_later_belongs_to_the_pool_that_takes_it() {
    let spare = sized(1, 1, Queue::Bounded(1)).when_full(WhenFull::Block).build()?;
    let (other, submitter) = (spare.clone(), Arc::new(Mutex::new(None)));
    let slot = submitter.clone();
    let pass_on = move |job| {
        let pool = other.clone();
        *slot.lock().unwrap() = Some(Thread::spawn(move || pool.execute_job(job).is_ok()));
        eventually(|| other.stats().blocked_submitters == 1);
        Ok(())
    };
    let pool = sized(1, 1, Queue::Bounded(1)).when_full_with(pass_on).build()?;
    let (first, second) = (Gate::default(), Gate::default());
    spare.execute(first.task())?;
    pool.execute(second.task())?;
    first.wait_for(1);
    second.wait_for(1);
    spare.execute(second.task())?;
    pool.execute(|| ())?;

    let handle = pool.submit(|| ())?;
    first.open();
    assert!(submitter.lock().unwrap().take().unwrap().join());
    assert!(handle.cancel());
    assert_eq!((pool.stats().queued, spare.stats().queued), (1, 0));
}

#[apply(contract)]
fn a_future_that_the_handler_runs_goes_on_in_the_pool() {
    let run_here = |job: Job| {
        job.run();
        Ok(())
    };
    let (pool, gate) = (sized(1, 1, Queue::Bounded(1)).when_full_with(run_here).build()?, Gate::default());
    pool.execute(gate.task())?;
    gate.wait_for(1);
    pool.execute(|| ())?;
    let (promise, value) = Promise::new();
    let handle = pool.spawn(value)?;
    promise.complete(7);
    gate.open();
    assert_eq!(handle.get()?, Ok(7));
}

#[apply(contract)]
fn a_waker_that_parks_does_not_cost_the_worker_its_wake_up() {
    struct Parks;
    impl Wake for Parks {
        fn wake(self: Arc<Self>) {
            let _ = current::sleep(ms(1));
        }
    }
    let pool = ThreadPool::builder().max_threads(1).queue(Queue::Handoff).build()?;
    let waker = Waker::from(Arc::new(Parks));
    let rest = || {
        eventually(|| pool.stats().idle == 1);
        std::thread::sleep(ms(2));
    };
    // After a few vain spins the worker goes straight to sleep, which is the case that matters.
    for vain_spins in rounds(8) {
        for _ in 0..vain_spins {
            pool.submit(|| ())?.get()?;
            rest();
        }
        let (gate, ran) = (Gate::default(), Latch::default());
        pool.execute(gate.task())?;
        gate.wait_for(1);
        let mut waiting = pin!(pool.submit_when_room(ran.opener()));
        assert!(waiting.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        gate.open();
        ran.wait();
        rest();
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
fn a_lanes_tasks_that_shutdown_now_returns_run_on_another_pool() {
    let (old, new, gate) = (executors::fixed(1)?, executors::fixed(1)?, Gate::default());
    old.execute(gate.task())?;
    gate.wait_for(1);
    let handle = old.serial().submit(|| 1)?;
    for job in old.shutdown_now() {
        new.execute_job(job)?;
    }
    assert_eq!(handle.get(), Ok(1));
}

#[apply(contract)]
fn a_batch_that_fails_as_a_whole_reports_nothing_for_its_members() {
    let (errors, threads) = (Log::default(), Log::default());
    let asked = threads.clone();
    let keep = move |thread| {
        asked.push(thread);
        Ok(())
    };
    let pool = ThreadPool::builder().max_threads(1).thread_factory(keep).on_error(errors.hook()).build()?;
    let batch = pool.invoke_all([|| (); 3]);
    threads.take().into_iter().for_each(|thread| thread.fail(StartError::new("none left")));
    assert!(matches!(batch.get(), Err(TaskError::Failed(_))));
    assert_eq!(errors.take(), []);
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

#[apply(contract)]
fn stages_that_a_shutdown_releases_do_not_nest_when_they_wait() {
    let pool = executors::fixed(1)?;
    let waits = |_| current::sleep(Duration::ZERO).unwrap();
    let stage = |_| pool.schedule_at_fixed_rate(HOUR, HOUR, || ()).unwrap().recover(waits);
    let stages: Vec<_> = (0..scaled(20_000)).map(stage).collect();
    pool.shutdown();
    assert!(stages.iter().all(Handle::is_done));
}

#[apply(contract)]
fn the_last_hooks_of_a_stopped_pool_are_not_cancelled() {
    let seen = Log::default();
    let (at_stop, at_end) = (seen.clone(), seen.clone());
    let pool = workers(1)
        .on_thread_stop(move |_| at_stop.push(current::sleep(ms(1))))
        .on_terminated(move || at_end.push(current::sleep(ms(1))))
        .build()?;
    let _sleeper = Sleeper::start(&pool);
    assert!(pool.shutdown_now().is_empty());
    assert_eq!(seen.wait_for(2), [Ok(()), Ok(())]);
}

#[apply(contract)]
fn hooks_see_the_failures_of_jobs_from_another_pool() {
    let (old, _gate) = busy(workers(1));
    let (task, batch) = (old.submit_fallible(fails)?, old.invoke_all_fallible([fails]));
    let outcomes = Log::default();
    let seen = outcomes.clone();
    let new = workers(1).after_task(move |outcome| seen.push(outcome.map_err(Clone::clone))).build()?;
    for job in old.shutdown_now() {
        new.execute_job(job)?;
    }
    new.close()?;
    assert_eq!((task.get(), batch.get()?), (Err(failed("no")), vec![Err(failed("no"))]));
    assert_eq!(outcomes.take(), [Err(failed("no")), Err(failed("no"))]);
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
