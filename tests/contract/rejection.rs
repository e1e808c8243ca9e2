//! What a full or closed pool does with a task.

use std::pin::pin;
use std::sync::Mutex;

use crate::support::*;

#[apply(contract)]
fn by_default_a_full_pool_hands_the_closure_back() {
    let (pool, _gate) = busy(sized(1, 1, Queue::Handoff));
    let text = String::from("intact");
    let rejected = pool.submit(move || text).err().unwrap();
    assert_eq!(rejected.reason(), RejectReason::QueueFull);
    assert_eq!(rejected.into_task()(), "intact");
}

#[apply(contract)]
fn after_shutdown_every_policy_refuses_and_leaves_the_queue_alone() {
    for policy in POLICIES {
        let (pool, gate) = busy_with_places(1, policy);
        let (queued, runs) = (pool.submit(|| 7)?, Counter::default());
        pool.shutdown();
        let reasons = [
            refusal(pool.execute(runs.task())),
            refusal(pool.submit(runs.task())),
            refusal(pool.submit_fallible(fails)),
            refusal(pool.spawn(async {})),
            refusal(pool.schedule(ms(1), runs.task())),
            refusal(pool.schedule_at_fixed_rate(ms(1), ms(1), runs.task())),
            refusal(pool.submit_fork_join(|_| ())),
        ];
        assert_eq!(reasons, [RejectReason::Shutdown; 7], "{policy:?}");
        assert_eq!(settled(pool.invoke_all([runs.task()])), Err(SHUT_DOWN));
        gate.open();
        assert_eq!((queued.get(), runs.get()), (Ok(7), 0));
        at_rest(&pool);
    }
}

#[apply(contract)]
fn on_reject_runs_on_the_submitter_for_saturation_and_shutdown() {
    let log = Log::default();
    let seen = log.clone();
    let (pool, _gate) = busy(sized(1, 1, Queue::Handoff).on_reject(move |why| seen.push((why, thread_id()))));
    _ = pool.execute(|| ());
    pool.shutdown();
    _ = pool.execute(|| ());
    assert_eq!(log.take(), [(RejectReason::QueueFull, thread_id()), (RejectReason::Shutdown, thread_id())]);
}

#[apply(contract)]
fn caller_runs_bypasses_the_hooks_and_the_thread_limit() {
    let hooks = Counter::default();
    let (pool, gate) =
        busy(sized(1, 1, Queue::Handoff).when_full(WhenFull::CallerRuns).before_task(hooks.task()));
    assert_eq!(settled(pool.submit(thread_id)?), Ok(thread_id()));
    gate.open();
    let stats = at_rest(&pool);
    assert_eq!((hooks.get(), stats.completed, stats.caller_ran, stats.rejected), (1, 1, 1, 0));
}

#[apply(contract)]
fn discard_settles_the_newcomer_as_rejected() {
    let (pool, _gate) = saturated(WhenFull::Discard);
    let tokens = Tokens::default();
    pool.execute(tokens.task())?;
    assert_eq!(settled(pool.submit(tokens.task())?), Err(FULL));
    assert_eq!((tokens.alive(), pool.stats().rejected), (0, 2));
}

#[apply(contract)]
fn discard_oldest_evicts_from_the_head_of_the_queue() {
    let (pool, gate) = busy_with_places(2, WhenFull::DiscardOldest);
    let handles: Vec<_> = (0..5).map(|index| pool.submit(move || index).unwrap()).collect();
    assert_eq!(handles.iter().map(Handle::is_done).collect::<Vec<_>>(), [true, true, true, false, false]);
    gate.open();
    assert_eq!(
        all_of(handles.into_iter().map(|h| h.handle(|outcome| outcome))).get()?,
        [Err(FULL), Err(FULL), Err(FULL), Ok(3), Ok(4)]
    );
    assert_eq!(at_rest(&pool).rejected, 3);
}

#[apply(contract)]
fn discard_oldest_passes_over_a_cancelled_task() {
    let (pool, gate) = busy_with_places(2, WhenFull::DiscardOldest);
    let (cancelled, oldest) = (pool.submit(|| 0)?, pool.submit(|| 1)?);
    cancelled.cancel();
    let kept = pool.submit(|| 2)?;
    assert!(!oldest.is_done());
    let newest = pool.submit(|| 3)?;
    assert_eq!((settled(oldest), pool.stats().queued), (Err(FULL), 2));
    gate.open();
    assert_eq!((kept.get(), newest.get()), (Ok(2), Ok(3)));
}

#[apply(contract)]
fn discard_oldest_with_nothing_to_evict_discards_the_newcomer() {
    let (pool, _gate) = busy(sized(1, 1, Queue::Handoff).when_full(WhenFull::DiscardOldest));
    assert_eq!(settled(pool.submit(|| 7)?), Err(FULL));
}

#[apply(contract)]
fn a_users_handler_may_send_the_job_elsewhere() {
    let overflow = workers(1).name("overflow").build()?;
    let (pool, _gate) =
        busy(sized(1, 1, Queue::Handoff).when_full_with(move |job| overflow.execute_job(job)));
    assert_eq!(pool.submit(current::thread_name)?.get()?.as_deref(), Some("overflow-1"));
    assert_eq!(pool.invoke_all([|| 7; 2]).get()?, [Ok(7), Ok(7)]);
}

#[apply(contract)]
fn a_users_handler_may_refuse_and_the_closure_comes_back() {
    let refuse = |job| Err(Rejected::new(RejectReason::QueueFull, job));
    let (pool, _gate) = busy(sized(1, 1, Queue::Handoff).when_full_with(refuse));
    assert_eq!(pool.submit(|| 7).err().unwrap().into_task()(), 7);
}

#[apply(contract)]
fn a_handler_that_keeps_the_job_and_returns_another_cannot_duplicate_the_closure() {
    let swap = |job: Job| {
        job.run();
        Err(Rejected::new(RejectReason::QueueFull, Job::new(|| ())))
    };
    let (pool, _gate) = busy(sized(1, 1, Queue::Handoff).when_full_with(swap));
    let (tokens, runs) = (Tokens::default(), Counter::default());
    let (token, count) = (tokens.make(), runs.task());
    let task = move || {
        drop(token);
        count();
    };
    assert!(pool.submit(task).is_ok(), "a refusal promises that the task never runs");
    assert_eq!((runs.get(), tokens.alive()), (1, 0));
}

#[apply(contract)]
fn block_waits_for_room() {
    for queue in [Queue::Bounded(1), Queue::Handoff] {
        let (pool, gate) = busy(sized(1, 1, queue).when_full(WhenFull::Block));
        let shared = pool.clone();
        let submitter = Thread::spawn(move || [1, 2, 3].map(|n| shared.submit(move || n).unwrap()));
        eventually(|| pool.stats().blocked_submitters == 1);
        assert!(!submitter.is_finished());
        gate.open();
        assert_eq!(try_all_of(submitter.join()).get()?, [1, 2, 3]);
        assert_eq!(at_rest(&pool).blocked_submitters, 0);
    }
}

#[apply(contract)]
fn many_blocked_submitters_all_get_through() {
    for queue in [Queue::Bounded(1), Queue::Bounded(16), Queue::Handoff] {
        let pool = sized(2, 2, queue).when_full(WhenFull::Block).build()?;
        let shared = pool.clone();
        race(4, move |_| rounds(scaled(2000)).for_each(|_| shared.execute(|| ()).unwrap()));
        assert_eq!(at_rest(&pool).completed, 4 * scaled(2000) as u64);
    }
}

#[apply(contract)]
fn a_cancel_or_a_larger_pool_makes_room_for_a_blocked_submitter() {
    for by_cancel in [true, false] {
        let (pool, _gate) = busy_with_places(1, WhenFull::Block);
        let (queued, shared) = (pool.submit(|| ())?, pool.clone());
        let submitter = Thread::spawn(move || shared.execute(|| ()).is_ok());
        eventually(|| pool.stats().blocked_submitters == 1);
        if by_cancel {
            queued.cancel();
        } else {
            pool.resize(2, 2)?;
        }
        assert!(submitter.join());
    }
}

#[apply(contract)]
fn shutdown_wakes_blocked_and_awaiting_submitters_with_an_error() {
    for force in [false, true] {
        let (pool, _gate) = saturated(WhenFull::Block);
        let (first, second) = (pool.clone(), pool.clone());
        let blocked = Thread::spawn(move || refusal(first.execute(|| ())));
        let awaiting = Thread::spawn(move || refusal(pollster::block_on(second.submit_when_room(|| ()))));
        eventually(|| pool.stats().blocked_submitters == 2);
        if force {
            assert_eq!(pool.shutdown_now().len(), 1);
        } else {
            pool.shutdown();
        }
        assert_eq!([blocked.join(), awaiting.join()], [RejectReason::Shutdown; 2]);
    }
}

#[apply(contract)]
fn room_can_be_awaited_under_every_policy() {
    for policy in POLICIES {
        let (pool, gate) = saturated(policy);
        let mut room = pin!(pool.submit_when_room(|| 7));
        assert!(poll_once(&mut room).is_pending(), "{policy:?}");
        gate.open();
        assert_eq!(pollster::block_on(room)?.get(), Ok(7));
        assert_eq!(at_rest(&pool).completed, 3);
    }
}

#[apply(contract)]
fn dropping_a_wait_for_room_leaks_no_place_and_passes_its_turn_on() {
    for room_came_first in [false, true] {
        let (pool, gate) = busy_with_places(1, WhenFull::Abort);
        let (queued, runs, tokens) = (pool.submit(|| ())?, Counter::default(), Tokens::default());
        let (count, token) = (runs.task(), tokens.make());
        let mut dropped = Box::pin(pool.submit_when_room(move || (count(), token)));
        assert!(poll_once(&mut dropped).is_pending());
        let shared = pool.clone();
        let next = Thread::spawn(move || pollster::block_on(shared.submit_when_room(|| 7)).unwrap());
        eventually(|| pool.stats().blocked_submitters == 2);
        if room_came_first {
            queued.cancel();
        }
        drop(dropped);
        queued.cancel();
        let next = next.join();
        assert_eq!((pool.stats().queued, tokens.alive()), (1, 0));
        gate.open();
        assert_eq!((next.get(), runs.get()), (Ok(7), 0));
        at_rest(&pool);
    }
}

#[apply(contract)]
fn work_that_was_admitted_once_is_neither_refused_nor_evicted() {
    for policy in POLICIES {
        let pool = sized(1, 1, Queue::Bounded(1)).when_full(policy).build()?;
        let (promise, input) = pending();
        let future = pool.spawn(input)?;
        eventually(|| pool.stats().suspended == 1 && pool.stats().queued == 0);
        let gate = occupy(&pool, 1);
        pool.execute(|| ())?;
        let timer = pool.schedule(ms(1), thread_id)?;
        promise.complete(7);
        eventually(|| pool.stats().queued == 3);
        if policy == WhenFull::DiscardOldest {
            (0..5).try_for_each(|_| pool.execute(|| ()))?;
        }
        pool.shutdown();
        gate.open();
        assert_eq!(future.get(), Ok(Ok(7)), "{policy:?}");
        assert_ne!(timer.get()?, thread_id());
    }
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
    let (pool, gate) = busy(sized(1, 1, Queue::Bounded(1)).when_full_with(run_here));
    pool.execute(|| ())?;
    let (promise, value) = Promise::new();
    let handle = pool.spawn(value)?;
    promise.complete(7);
    gate.open();
    assert_eq!(handle.get()?, Ok(7));
}
