//! A panic anywhere in the user's code is contained.
//!
//! A Worker that is built to abort loses its whole stack, so the tests that need a panic to stop part-way
//! up a stack run only where panics unwind.

use crate::support::*;

#[track_caller]
fn assert_reported_and_well(pool: &ThreadPool, errors: &Log<TaskError>) {
    let errors = errors.wait_for(1);
    assert!(errors.iter().all(|error| error.to_string().contains("boom")), "{errors:?}");
    assert_eq!(pool.submit(|| 7).unwrap().get(), Ok(7));
    assert_eq!(at_rest(pool).threads, 1);
    pool.close().unwrap();
}

/// Panics the first time that it is called.
fn boom_once() -> impl Fn() + Clone + Send + Sync {
    let calls = Counter::default();
    move || assert!(calls.add() > 1, "boom")
}

fn bomb() -> OnDrop<fn()> {
    OnDrop(boom)
}

#[apply(contract)]
fn a_panic_reaches_the_handle_with_its_message() {
    let (pool, errors) = reporting(workers(1));
    assert_boom(pool.submit(boom::<()>)?.get());
    let error = pool.submit(|| panic!("task {} broke", std::hint::black_box(7)))?.get().unwrap_err();
    assert!(error.to_string().contains("task 7 broke"), "{error}");
    let odd = pool.submit(|| std::panic::panic_any(7))?.get();
    assert!(matches!(odd, Err(TaskError::Panicked(_))));
    pool.close()?;
    assert_eq!(errors.take(), []);
}

#[apply(contract)]
fn a_panic_with_no_handle_is_reported_and_the_pool_keeps_its_size() {
    let (pool, errors) = reporting(workers(1));
    pool.execute(boom::<()>)?;
    assert_reported_and_well(&pool, &errors);
}

#[apply(contract)]
fn the_queue_drains_after_a_panic_during_shutdown() {
    let ((pool, _errors), gate) = (reporting(workers(1)), Gate::default());
    pool.execute(gate.then(boom::<()>))?;
    let queued = pool.submit(|| 7)?;
    pool.shutdown();
    gate.open();
    assert_eq!(queued.get(), Ok(7));
    pool.await_termination(PATIENCE)?;
}

#[apply(contract)]
fn a_panic_in_a_task_hook_is_reported_and_the_handle_still_settles() {
    let (after, start) = (boom_once(), boom_once());
    let builders = [
        workers(1).before_task(boom_once()),
        workers(1).after_task(move |_| after()),
        workers(1).on_thread_start(move |_: &str| start()),
    ];
    for builder in builders {
        let (pool, errors) = reporting(builder);
        match pool.submit(|| 7)?.get() {
            Ok(value) => assert_eq!(value, 7),
            Err(error) => errors.push(error),
        }
        assert_reported_and_well(&pool, &errors);
    }
}

#[apply(contract)]
fn termination_completes_though_its_hooks_panic() {
    for builder in [workers(1).on_thread_stop(|_: &str| boom()), workers(1).on_terminated(boom)] {
        let (pool, errors) = reporting(builder);
        let gate = occupy(&pool, 1);
        pool.shutdown();
        gate.open();
        pool.await_termination(PATIENCE)?;
        assert!(is_boom(&errors.wait_for(1)[0]));
    }
}

#[apply(contract)]
fn a_panic_in_on_error_is_contained() {
    let pool = workers(1).on_error(|_: &TaskError| boom()).build()?;
    let gate = occupy(&pool, 1);
    pool.submit_fallible(fails)?.detach();
    pool.execute(boom::<()>)?;
    gate.open();
    assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
}

#[apply(contract)]
fn a_panic_in_the_drop_of_an_unread_result_is_reported() {
    let (pool, errors) = reporting(workers(1));
    let gate = occupy(&pool, 1);
    pool.submit(bomb)?.detach();
    gate.open();
    assert_reported_and_well(&pool, &errors);
}

#[apply(contract)]
fn a_panic_in_a_timer_a_future_or_a_batch_settles_its_handle() {
    let (pool, _errors) = reporting(workers(1));
    assert_boom(pool.schedule(ms(1), boom::<()>)?.get());
    assert_boom(pool.schedule_at_fixed_rate(ms(1), ms(1), boom::<()>)?.get());
    assert_boom(pool.spawn(async { boom::<()>() })?.get());
    assert_boom(Handle::ready(1).map_on(&pool, |_| boom::<()>()).get());
    let mut outcomes =
        pool.invoke_all((0..50).map(|index| move || if index == 3 { boom() } else { index })).get()?;
    assert_boom(outcomes.remove(3));
    assert!(outcomes.iter().all(Result::is_ok));
    assert_eq!(pool.invoke_any(tasks![boom, || succeeds(7)]).get(), Ok(7));
    at_rest(&pool);
}

#[apply(contract)]
fn a_panic_in_a_stage_that_a_worker_runs_fails_the_rest_of_the_chain() {
    let (pool, gate) = busy(workers(1));
    let chain = pool.submit(|| 1)?.map(|_| boom::<u32>()).map(|value| value + 1);
    gate.open();
    assert_boom(chain.get());
    assert_eq!(at_rest(&pool).threads, 1);
}

#[apply(contract)]
fn a_panic_in_a_task_that_a_waiting_worker_runs_settles_both_handles() {
    let (pool, _errors) = reporting(workers(1));
    let own = pool.clone();
    assert_boom(pool.submit_fallible(move || own.submit(boom::<()>)?.get())?.get());
    at_rest(&pool);
}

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

#[cfg(panic = "unwind")]
mod unwinding {
    use std::pin::Pin;
    use std::task::{Context, Wake, Waker};

    use super::*;

    #[apply(contract)]
    fn a_panic_under_caller_runs_does_not_reach_the_caller() {
        let (pool, errors) = reporting(sized(1, 1, Queue::Handoff).when_full(WhenFull::CallerRuns));
        let _gate = occupy(&pool, 1);
        assert_boom(settled(pool.submit(boom::<()>)?));
        pool.execute(boom::<()>)?;
        assert!(matches!(&errors.take()[..], [error] if is_boom(error)));
    }

    #[apply(contract)]
    fn a_panic_in_anything_that_runs_inline_settles_the_handle() {
        assert_boom(settled(Immediate.submit(boom::<()>)?));
        assert_boom(settled(Handle::ready(1).map(|_| boom::<()>())));
        assert_boom(settled(Handle::ready(1).and_then(|_| boom::<Handle<()>>())));
        assert_boom(settled(Handle::<()>::failed(CANCELLED).recover(|_| boom())));
        assert_boom(settled(Handle::ready(1).when_complete(|_| boom())));
        assert_eq!(settled(Handle::<()>::failed(failed("no")).when_complete(|_| boom())), Err(failed("no")));
        let (pool, _gate) = busy(workers(1));
        let returned = pool.submit(boom::<()>)?;
        pool.shutdown_now().into_iter().for_each(Job::run);
        assert_boom(settled(returned));
    }

    #[apply(contract)]
    fn a_panic_in_a_rejection_hook_or_handler_is_contained() {
        let full = || sized(1, 1, Queue::Handoff);
        for builder in [full().on_reject(|_| boom()), full().when_full_with(|_| boom())] {
            let (pool, errors) = reporting(builder);
            let gate = occupy(&pool, 1);
            assert!(pool.submit(|| 7).ok().is_none_or(|handle| settled(handle).is_err()));
            assert!(is_boom(&errors.take()[0]));
            gate.open();
            at_rest(&pool);
        }
    }

    #[apply(contract)]
    fn a_panic_in_the_drop_of_an_unstarted_closure_is_reported() {
        for ending in ["cancel", "cancel a timer", "evict", "drop the job"] {
            let (pool, errors) = reporting(sized(1, 1, Queue::Bounded(1)).when_full(WhenFull::DiscardOldest));
            let (_gate, bomb) = (occupy(&pool, 1), bomb());
            let task = move || drop(bomb);
            let handle =
                if ending == "cancel a timer" { pool.schedule(HOUR, task)? } else { pool.submit(task)? };
            match ending {
                "evict" => pool.execute(|| ())?,
                "drop the job" => drop(pool.shutdown_now()),
                _ => assert!(handle.cancel()),
            }
            assert!(settled(handle).is_err(), "{ending}");
            assert!(errors.take().iter().any(is_boom), "{ending}");
        }
    }

    #[apply(contract)]
    fn a_panic_in_the_drop_of_a_panics_payload_is_contained() {
        let (pool, _errors) = reporting(workers(1));
        let outcome = pool.submit(|| std::panic::panic_any(bomb()))?.get();
        assert!(matches!(outcome, Err(TaskError::Panicked(_))));
        assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
    }

    #[apply(contract)]
    fn a_panic_in_a_cancel_callback_or_a_waker_is_contained() {
        struct Bomb;
        impl Wake for Bomb {
            fn wake(self: Arc<Self>) {
                boom()
            }
        }
        let ((pool, _errors), gate) = (reporting(workers(1)), Gate::default());
        let stay = gate.task();
        let guarded = pool.submit(move || {
            let _guard = current::on_cancel(boom::<()>);
            stay();
        })?;
        gate.wait_for(1);
        assert!(guarded.cancel());
        let (mut watched, waker) = (pool.submit(|| 7)?, Waker::from(Arc::new(Bomb)));
        assert!(Pin::new(&mut watched).poll(&mut Context::from_waker(&waker)).is_pending());
        gate.open();
        assert_eq!((pool.submit(|| 8)?.get(), watched.get()), (Ok(8), Ok(7)));
    }

    #[apply(contract)]
    fn a_panic_in_a_batchs_iterator_submits_nothing() {
        let (pool, tokens) = (executors::fixed(1)?, Tokens::default());
        let members = (0..10).map(|index| if index == 5 { boom() } else { tokens.task() });
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| pool.invoke_all(members).detach()));
        assert_eq!((at_rest(&pool).completed, tokens.alive()), (0, 0));
    }
}
