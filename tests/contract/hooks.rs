//! Watching a pool through its hooks and its statistics.

use std::sync::OnceLock;

use crate::support::*;

#[apply(contract)]
fn hooks_run_in_order_on_the_worker() {
    let log = Log::default();
    let note = |event: &'static str| {
        let log = log.clone();
        move || log.push((event, thread_id()))
    };
    let (start, after, stop) = (note("start"), note("after"), note("stop"));
    let pool = workers(1)
        .on_thread_start(move |_: &str| start())
        .before_task(note("before"))
        .after_task(move |_| after())
        .on_thread_stop(move |_: &str| stop())
        .on_terminated(note("terminated"))
        .build()?;
    pool.execute(note("task"))?;
    pool.close()?;
    let (events, threads): (Vec<_>, Vec<_>) = log.take().into_iter().unzip();
    assert_eq!(events, ["start", "before", "task", "after", "stop", "terminated"]);
    assert!(threads[..5].iter().all(|thread| *thread == threads[0] && *thread != thread_id()));
}

#[apply(contract)]
fn hooks_surround_each_member_of_a_batch_and_no_cancelled_task() {
    let (before, after) = (Counter::default(), Counter::default());
    let count = after.task();
    let (pool, gate) = busy(workers(1).before_task(before.task()).after_task(move |_| count()));
    pool.submit(|| ())?.cancel();
    pool.invoke_all([|| (); 100]).detach();
    gate.open();
    pool.close()?;
    assert_eq!((before.get(), after.get()), (101, 101));
}

#[apply(contract)]
fn the_after_hook_sees_the_real_outcome() {
    let outcomes = Log::default();
    let log = outcomes.clone();
    let (pool, _errors) = reporting(workers(1).after_task(move |outcome| log.push(outcome.err().cloned())));
    pool.submit(|| 7)?.get()?;
    _ = pool.submit_fallible(fails)?.get();
    _ = pool.invoke_all_fallible([fails]).get();
    _ = pool.submit(boom::<()>)?.get();
    pool.execute(boom::<()>)?;
    let outcomes = outcomes.wait_for(5);
    assert_eq!(outcomes[..3], [None, Some(failed("no")), Some(failed("no"))]);
    assert!(outcomes[3..].iter().all(|error| error.as_ref().is_some_and(is_boom)), "{outcomes:?}");
}

#[apply(contract)]
fn the_after_hook_sees_each_failing_run_of_a_series_that_continues() {
    let outcomes = Log::default();
    let log = outcomes.clone();
    let (pool, _errors) = reporting(workers(1).after_task(move |outcome| log.push(outcome.err().cloned())));
    let periodic = Periodic::fixed_delay(ms(0), ms(1)).on_failure(OnFailure::Continue);
    let series = pool.schedule_periodic(periodic, || fails().map(drop))?;
    assert_eq!(outcomes.wait_for(2)[..2], [Some(failed("no")), Some(failed("no"))]);
    assert!(series.cancel());
}

#[apply(contract)]
fn the_terminated_hook_runs_once_and_before_waiters_wake() {
    let gate = Gate::default();
    let pool = workers(3).on_terminated(gate.task()).build()?;
    let (held, end) = (occupy(&pool, 3), pool.terminated());
    pool.shutdown();
    held.open();
    gate.wait_for(1);
    assert_eq!((end.is_done(), pool.await_termination(ms(10))), (false, Err(TaskError::TimedOut)));
    gate.open();
    end.get()?;
    pool.shutdown_now();
    assert_eq!(gate.entered(), 1);
}

#[apply(contract)]
fn hooks_handlers_and_destructors_may_call_back_into_the_pool() {
    let (slot, calls) = (Arc::new(OnceLock::<ThreadPool>::new()), Log::default());
    let reenter = |hook: &'static str| {
        let (slot, calls) = (Arc::downgrade(&slot), calls.clone());
        move || {
            if let Some(pool) = slot.upgrade().and_then(|slot| slot.get().cloned()) {
                pool.stats();
                _ = pool.resize(1, 1);
                pool.terminated().detach();
                calls.push(hook);
            }
        }
    };
    let [factory, start, stop, after, reject, error] =
        ["factory", "start", "stop", "after", "reject", "error"].map(reenter);
    let pool = sized(1, 1, Queue::Bounded(1))
        .when_full(WhenFull::DiscardOldest)
        .thread_factory(move |thread: NewThread| (factory(), thread.start()).1)
        .on_thread_start(move |_: &str| start())
        .on_thread_stop(move |_: &str| stop())
        .before_task(reenter("before"))
        .after_task(move |_| after())
        .on_reject(move |_| reject())
        .on_error(move |_: &TaskError| error())
        .on_terminated(reenter("terminated"))
        .build()?;
    let pool = slot.get_or_init(|| pool);
    let gate = occupy(pool, 1);
    let owning = |name| {
        let guard = OnDrop(reenter(name));
        move || drop(guard)
    };
    pool.submit(owning("cancelled"))?.cancel();
    pool.schedule(HOUR, owning("timer"))?.cancel();
    pool.execute(owning("evicted"))?;
    pool.submit_fallible(fails)?.detach();
    gate.open();
    pool.close()?;
    let calls = std::collections::BTreeSet::from_iter(calls.take());
    assert_eq!(calls.len(), 11, "{calls:?}");
}

#[apply(contract)]
fn statistics_follow_the_pool_from_start_to_end() {
    let pool = sized(1, 3, Queue::Bounded(2)).keep_alive(HOUR).build()?;
    let gate = Gate::default();
    (0..3).try_for_each(|_| pool.execute(gate.task()))?;
    let (failing, cancelled) = (pool.submit_fallible(fails)?, pool.submit(|| ())?);
    _ = pool.execute(|| ());
    gate.wait_for(3);
    let stats = pool.stats();
    assert_eq!((stats.threads, stats.active, stats.idle, stats.queued), (3, 3, 0, 2));
    assert_eq!((stats.submitted, stats.completed, stats.rejected), (6, 0, 1));
    cancelled.cancel();
    assert_eq!((pool.stats().queued, pool.stats().cancelled), (1, 1));
    gate.open();
    assert!(failing.get().is_err());
    assert_eq!(at_rest(&pool).completed, 4);
    pool.close()?;
    assert_eq!((pool.stats().threads, pool.stats().largest, pool.stats().completed), (0, 3, 4));
}

#[apply(contract)]
fn the_completed_count_never_falls_while_threads_come_and_go() {
    let pool =
        sized(0, 3, Queue::Unbounded).growth(Growth::BeforeQueueing).keep_alive(Duration::ZERO).build()?;
    let mut last = 0;
    for _ in rounds(scaled(1000)) {
        pool.invoke_all([|| (); 3]).get()?;
        let completed = pool.stats().completed;
        assert!(completed >= last);
        last = completed;
    }
    assert_eq!(at_rest(&pool).completed, 3 * scaled(1000) as u64);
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
