//! Thread factories, and threads that start late or never.

use crate::support::*;

/// Starts the threads whose number, counted from 1, is allowed, and refuses the others.
fn starting(builder: ThreadPoolBuilder, allowed: fn(usize) -> bool) -> ThreadPool {
    let requests = Counter::default();
    let factory = move |thread: NewThread| {
        if allowed(requests.add()) { thread.start() } else { Err(StartError::new("out of threads")) }
    };
    reporting(builder.thread_factory(factory)).0
}

/// A pool whose threads wait in the log until the test starts or fails them.
fn deferring(builder: ThreadPoolBuilder) -> (ThreadPool, Log<NewThread>) {
    let threads = Log::default();
    let log = threads.clone();
    let factory = move |thread| {
        log.push(thread);
        Ok(())
    };
    (reporting(builder.thread_factory(factory)).0, threads)
}

#[apply(contract)]
fn a_factory_sees_the_settings_and_may_use_a_thread_of_its_own() {
    let (pool, threads) = deferring(workers(1).name("own").stack_size(512 * 1024));
    let task = pool.submit(|| (thread_id(), current::thread_name()))?;
    let new = threads.wait_for(1).remove(0);
    assert_eq!((new.name(), new.stack_size()), ("own-1", Some(512 * 1024)));
    pool.shutdown();
    new.run();
    assert_eq!(settled(task), Ok((thread_id(), Some("own-1".into()))));
    pool.await_termination(PATIENCE)?;
}

#[apply(contract)]
fn existing_workers_carry_on_when_a_thread_cannot_start() {
    let pool = starting(workers(3), |number| number == 1);
    for index in 0..10 {
        assert_eq!(pool.submit(move || index)?.get(), Ok(index));
    }
    assert_eq!(at_rest(&pool).threads, 1);
}

#[apply(contract)]
fn a_full_pool_that_fails_to_grow_refuses_the_task() {
    let pool = starting(sized(1, 3, Queue::Bounded(1)), |number| number == 1);
    let _gate = occupy(&pool, 1);
    pool.execute(|| ())?;
    assert!(pool.execute(|| ()).is_err());
    assert_eq!((pool.stats().threads, pool.stats().queued), (1, 1));
}

#[apply(contract)]
fn with_no_thread_the_task_is_refused_and_never_runs_later() {
    for core in [0, 1] {
        let pool = starting(sized(core, 1, Queue::Unbounded), |number| number > 2);
        let runs = Counter::default();
        assert_eq!(refusal(pool.execute(runs.task())), RejectReason::NoThread);
        assert_eq!(refusal(pool.submit(runs.task())), RejectReason::NoThread);
        assert_eq!((pool.stats().threads, pool.stats().queued), (0, 0));
        pool.submit(|| ())?.get()?;
        pool.close()?;
        assert_eq!((runs.get(), at_rest(&pool).rejected), (0, 2));
    }
}

#[apply(contract)]
fn with_no_thread_batches_timers_lanes_and_futures_fail_too() {
    let pool = starting(workers(2), |_| false);
    assert!(pool.invoke_all([|| 1; 3]).get().is_err());
    assert!(pool.fork_join(|_| ()).is_err());
    let submissions = [
        pool.schedule(ms(1), || ()).ok(),
        pool.schedule_at_fixed_rate(ms(1), ms(1), || ()).ok(),
        pool.serial().submit(|| ()).ok(),
        pool.spawn(async {}).ok(),
    ];
    for accepted in submissions.into_iter().flatten() {
        assert!(accepted.get().is_err());
    }
    pool.close()?;
}

#[apply(contract)]
fn a_failed_start_may_drop_the_last_clone_with_a_queued_task() {
    let (pool, threads) = deferring(workers(1));
    let (weak, end) = (pool.downgrade(), pool.terminated());
    let handles = [weak.submit(move || drop(pool))?, weak.submit(|| ())?];
    threads.wait_for(1).remove(0).fail(StartError::new("quota reached"));
    assert!(handles.into_iter().all(|handle| handle.get().is_err()));
    end.get()?;
}

#[apply(contract)]
fn a_start_that_fails_later_fails_the_queued_handles_with_the_cause() {
    let (pool, threads) = deferring(workers(1));
    let handles = [pool.submit(|| 1)?, pool.submit(|| 2)?];
    pool.shutdown();
    threads.wait_for(1).remove(0).fail(StartError::new("quota reached"));
    for handle in handles {
        assert!(handle.get().unwrap_err().to_string().contains("quota reached"));
    }
    pool.await_termination(PATIENCE)?;
    at_rest(&pool);
}

#[apply(contract)]
fn a_start_that_fails_later_leaves_the_queue_to_another_thread() {
    let (pool, threads) = deferring(workers(2));
    let handles = [pool.submit(|| 1)?, pool.submit(|| 2)?];
    let mut threads = threads.wait_for(2);
    drop(threads.remove(0));
    threads.remove(0).start()?;
    assert_eq!(try_all_of(handles).get()?, [1, 2]);
}

#[apply(contract)]
fn a_starting_thread_adds_one_place_to_the_queue() {
    let (pool, threads) = deferring(sized(2, 2, Queue::Bounded(3)));
    assert_eq!((0..10).filter(|_| pool.execute(|| ()).is_ok()).count(), 5);
    assert_eq!((pool.stats().threads, pool.stats().starting), (2, 2));
    for thread in threads.take() {
        thread.start()?;
    }
    assert_eq!(at_rest(&pool).completed, 5);
}

#[apply(contract)]
fn shutdown_now_returns_the_task_of_a_thread_that_is_still_starting() {
    let (pool, threads) = deferring(workers(1));
    pool.execute(|| ())?;
    assert_eq!(pool.shutdown_now().len(), 1);
    assert!(!pool.is_terminated());
    threads.wait_for(1).remove(0).start()?;
    pool.await_termination(PATIENCE)?;
}

#[cfg(panic = "unwind")]
#[apply(contract)]
fn a_factory_that_panics_counts_as_a_refusal() {
    let pool = starting(workers(1), |number| number > 1 || boom());
    assert_eq!(refusal(pool.submit(|| 1)), RejectReason::NoThread);
    assert_eq!(pool.submit(|| 2)?.get(), Ok(2));
}

#[cfg(panic = "abort")]
#[apply(contract)]
fn a_factory_that_traps_fails_its_submitter_and_leaves_no_thread_counted() {
    let pool = starting(workers(1), |number| number > 1 || boom());
    let target = pool.downgrade();
    assert_boom(executors::fixed(1)?.submit(move || target.submit(|| 1).is_ok())?.get());
    assert_eq!(pool.stats().threads, 0);
    assert_eq!(pool.submit(|| 2)?.get(), Ok(2));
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
