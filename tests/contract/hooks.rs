//! Hooks, statistics and the reporting of failures that nobody reads.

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
fn a_failure_is_reported_once_whenever_its_handle_is_dropped() {
    let (pool, errors) = reporting(workers(1));
    let gate = occupy(&pool, 1);
    pool.submit_fallible(|| Err::<(), _>("before"))?.detach();
    let late = pool.submit_fallible(|| Err::<(), _>("after"))?;
    gate.open();
    pool.close()?;
    late.wait_timeout(PATIENCE)?;
    assert_eq!(errors.take(), [failed("before")]);
    drop(late);
    assert_eq!(errors.take(), [failed("after")]);
}

#[apply(contract)]
fn an_unread_failure_is_reported_once_through_every_kind_of_handle() {
    type DropUnread = fn(&ThreadPool, Handle<u32>);
    let drop_unread: [(&str, DropUnread); 9] = [
        ("map", |_, handle| handle.map(|value| value).map(|value| value).detach()),
        ("map_on", |pool, handle| handle.map_on(pool, |value| value).detach()),
        ("and_then", |_, handle| Handle::ready(()).and_then(move |()| handle).detach()),
        ("timeout", |_, handle| handle.timeout(HOUR).detach()),
        ("share", |_, handle| drop(vec![handle.share(); 3])),
        ("all_of", |_, handle| all_of([Handle::ready(1), handle]).detach()),
        ("try_all_of", |_, handle| try_all_of([handle]).detach()),
        ("any_of", |_, handle| any_of([handle]).detach()),
        ("completions", |_, handle| drop(Completions::from_iter([handle]))),
    ];
    for (kind, drop_unread) in drop_unread {
        for settled_first in [false, true] {
            let ((pool, errors), gate) = (reporting(workers(1)), Gate::default());
            let handle = pool.submit_fallible(gate.then(fails))?;
            if settled_first {
                gate.open();
                handle.wait_timeout(PATIENCE)?;
            }
            drop_unread(&pool, handle);
            gate.open();
            pool.close()?;
            assert_eq!(errors.take(), [failed("no")], "{kind}, settled first: {settled_first}");
        }
    }
}

#[apply(contract)]
fn unread_failures_of_batches_timers_lanes_and_stages_are_reported() {
    let (pool, errors) = reporting(workers(1));
    let fail = |text: &'static str| move || Err::<(), _>(text);
    pool.invoke_all_fallible([fail("member 1"), fail("member 2")]).detach();
    pool.schedule_fallible(ms(1), fail("timer"))?.detach();
    pool.serial().submit_fallible(fail("lane"))?.detach();
    pool.submit(fail("flattened"))?.flatten().detach();
    pool.submit(|| ())?.try_map(move |()| fail("stage")()).detach();
    pool.close()?;
    let mut texts: Vec<_> = errors.take().iter().map(TaskError::to_string).collect();
    for expected in ["member 1", "member 2", "timer", "lane", "flattened", "stage"] {
        let position = texts.iter().position(|text| text.contains(expected));
        texts.remove(position.unwrap_or_else(|| panic!("`{expected}` is not among {texts:?}")));
    }
    assert_eq!(texts, [""; 0]);
}

#[apply(contract)]
fn a_failure_that_all_of_does_not_deliver_is_reported() {
    let (pool, errors) = reporting(workers(1));
    let handles = ["first", "second"].map(|text| pool.submit_fallible(move || Err::<(), _>(text)).unwrap());
    assert_eq!(all_of(handles).get(), Err(failed("first")));
    pool.close()?;
    assert_eq!(errors.take(), [failed("second")]);
}

#[apply(contract)]
fn a_failure_that_is_delivered_is_not_reported() {
    let (pool, errors) = reporting(workers(1));
    let failing = || pool.submit_fallible(fails).unwrap();
    assert!(failing().get().is_err() && pollster::block_on(failing()).is_err());
    assert!(failing().share().clone().get().is_err());
    failing().recover(|_| 0).detach();
    failing().handle(|_| ()).detach();
    assert!(pool.invoke_all_fallible([fails]).get()?[0].is_err());
    assert!(pool.invoke_any([fails]).get().is_err());
    pool.close()?;
    assert_eq!(errors.take(), []);
}

#[apply(contract)]
fn errors_after_a_cancel_and_those_of_a_races_losers_are_not_reported() {
    let ((pool, errors), gate) = (reporting(workers(3)), Gate::default());
    let cancelled = pool.submit_fallible(gate.then(fails))?;
    gate.wait_for(1);
    cancelled.cancel();
    drop(cancelled);
    let meet = Counter::default().meeting(2);
    let (late_loser, arrive) = (gate.then(fails), meet.clone());
    let race = tasks![fails, move || (arrive(), late_loser()).1, move || (meet(), succeeds(7)).1];
    assert_eq!(pool.invoke_any(race).get(), Ok(7));
    gate.open();
    pool.close()?;
    assert_eq!(errors.take(), []);
}
