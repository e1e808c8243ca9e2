//! Borrowed data outlives every use of it, however a scope ends.

use crate::support::*;

/// Data to lend. It records the end of each loan, and then its own.
struct Lent(Log<&'static str>);

impl Lent {
    /// A task that is still using the data well after it is told to stop.
    fn slow_user(&self, started: &Latch) -> impl FnOnce() + Send + use<'_> {
        let start = started.opener();
        move || {
            start();
            _ = current::sleep(ms(30));
            give_it_a_chance();
            self.0.push("used");
        }
    }

    /// A value whose destructor uses the data.
    fn loan(&self) -> OnDrop<impl FnMut() + Send> {
        OnDrop(|| (give_it_a_chance(), self.0.push("used")).1)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.0.push("freed");
    }
}

/// Lends data to `body`, and checks that it was used `uses` times, all before it was freed.
#[track_caller]
fn lend(uses: usize, body: impl FnOnce(&Lent)) {
    let log = Log::default();
    body(&Lent(log.clone()));
    assert_eq!(log.take(), [vec!["used"; uses], vec!["freed"]].concat());
}

#[apply(contract)]
fn tasks_and_batches_in_a_scope_borrow_and_return_borrows() {
    let (pool, mut values, text) = (executors::fixed(2)?, [1; 100], String::from("two words"));
    let word = pool.scope(|scope| {
        let word = scope.submit(|| text.split(' ').next())?;
        let doubled = scope.invoke_all(values.chunks_mut(10).map(|chunk| move || chunk.fill(2)));
        assert_eq!(doubled.get()?.len(), 10);
        word.get()
    })??;
    assert_eq!((word, values), (Some("two"), [2; 100]));
}

#[apply(contract)]
fn a_scope_waits_for_a_task_whose_handle_is_dropped_forgotten_or_cancelled() {
    let pool = executors::fixed(1)?;
    for ending in 0..3 {
        lend(1, |data| {
            let started = Latch::default();
            let scoped = pool.scope(|scope| {
                let handle = scope.submit(data.slow_user(&started)).unwrap();
                started.wait();
                match ending {
                    0 => drop(handle),
                    1 => std::mem::forget(handle),
                    _ => _ = handle.cancel(),
                }
            });
            assert_eq!(scoped, Ok(()));
        });
    }
}

#[apply(contract)]
fn a_scope_waits_for_a_batch_that_is_forgotten_or_cancelled() {
    let pool = executors::fixed(2)?;
    for cancel in [false, true] {
        lend(2, |data| {
            let started = [Latch::default(), Latch::default()];
            let scoped = pool.scope(|scope| {
                let batch = scope.invoke_all(started.iter().map(|latch| data.slow_user(latch)));
                started.iter().for_each(Latch::wait);
                if cancel {
                    batch.cancel();
                }
                std::mem::forget(batch);
            });
            assert_eq!(scoped, Ok(()));
        });
    }
}

#[apply(contract)]
fn unread_results_that_borrow_are_dropped_before_the_scope_ends() {
    let pool = executors::fixed(2)?;
    lend(3, |data| {
        let scoped = pool.scope(|scope| {
            drop(scope.submit(|| data.loan()).unwrap());
            drop(scope.invoke_all([|| data.loan(); 2]));
        });
        assert_eq!(scoped, Ok(()));
    });
}

#[apply(contract)]
fn a_scope_waits_for_a_closure_that_another_thread_is_dropping() {
    let (pool, _gate) = busy(workers(1));
    let shared = pool.clone();
    let stopper = Thread::spawn(move || {
        eventually(|| shared.stats().queued == 1);
        shared.shutdown_now().len()
    });
    lend(1, |data| {
        let loan = data.loan();
        _ = pool.scope(|scope| drop(scope.submit(move || drop(loan)).unwrap()));
    });
    assert_eq!(stopper.join(), 0);
}

#[apply(contract)]
fn shutdown_now_hands_out_no_job_that_borrows() {
    let pool = executors::fixed(1)?;
    lend(1, |data| {
        let sleeper = Sleeper::default();
        let (sleep, use_data) = (sleeper.task(), data.slow_user(&Latch::default()));
        let scoped = pool.scope(|scope| {
            let _running = scope.submit(move || (sleep(), use_data())).unwrap();
            sleeper.started.wait();
            let (task, batch) =
                (scope.submit(|| data.0.push("ran")).unwrap(), scope.invoke_all([|| data.0.push("ran"); 3]));
            pool.shutdown_now().into_iter().for_each(|job| drop((job, data.0.push("returned"))));
            assert_eq!(task.get(), Err(CANCELLED));
            assert!(batch.get().into_iter().flatten().all(|outcome| outcome == Err(CANCELLED)));
        });
        assert_eq!(scoped, Ok(()));
    });
}

#[apply(contract)]
fn a_scope_waits_for_a_job_that_a_users_handler_has_kept() {
    let overflow = executors::fixed(1)?;
    let (pool, _gate) =
        busy(sized(1, 1, Queue::Handoff).when_full_with(move |job| overflow.execute_job(job)));
    let log = Log::default();
    let data = Lent(log.clone());
    let accepted = pool.scope(|scope| scope.submit(data.slow_user(&Latch::default())).is_ok())?;
    drop(data);
    assert_eq!(log.take(), if accepted { vec!["used", "freed"] } else { vec!["freed"] });
}

#[apply(contract)]
fn a_scope_waits_though_the_task_that_opened_it_is_cancelled() {
    let (pool, outer, started) = (executors::fixed(1)?, executors::fixed(1)?, Latch::default());
    let (log, start) = (Log::default(), started.clone());
    let data = Lent(log.clone());
    let opener = outer
        .submit(move || pool.scope(|scope| drop(scope.submit(data.slow_user(&start)))).map(|()| pool))?;
    started.wait();
    opener.cancel();
    assert_eq!(log.wait_for(2), ["used", "freed"]);
}

#[apply(contract)]
fn a_scope_waits_though_its_body_panics() {
    let (pool, (outer, _errors), log) = (executors::fixed(1)?, reporting(workers(1)), Log::default());
    let (shared, data) = (pool.clone(), Lent(log.clone()));
    let opener = outer.submit_fallible(move || {
        let started = Latch::default();
        shared.scope(|scope| {
            let _user = scope.submit(data.slow_user(&started));
            started.wait();
            boom::<()>()
        })
    })?;
    assert_boom(opener.get());
    assert_eq!(log.take()[0], "used");
}

#[apply(contract)]
fn a_panic_in_a_scoped_task_spares_its_siblings_and_is_not_lost() {
    let (pool, errors) = reporting(workers(2));
    lend(1, |data| {
        let scoped = pool.scope(|scope| {
            drop(scope.submit(data.slow_user(&Latch::default())));
            drop(scope.submit(boom::<()>));
        });
        scoped.unwrap_or_else(|error| errors.push(error));
    });
    assert!(is_boom(&errors.wait_for(1)[0]));
}

#[apply(contract)]
fn a_scope_on_the_pools_only_worker_runs_its_own_tasks() {
    let runs = on_worker(&executors::fixed(1)?, |pool| {
        let runs = AtomicUsize::new(0);
        let count = || _ = runs.fetch_add(1, Relaxed);
        pool.scope(|scope| drop((scope.submit(count), scope.invoke_all([count; 5])))).unwrap();
        runs.into_inner()
    });
    assert_eq!(runs, 6);
}

#[apply(contract)]
fn a_scope_ends_when_its_tasks_are_refused_or_evicted() {
    for policy in [WhenFull::Abort, WhenFull::Discard, WhenFull::DiscardOldest] {
        let (pool, _gate) = saturated(policy);
        lend(2, |data| {
            let (first, second) = (data.loan(), data.loan());
            let scoped = pool.scope(|scope| {
                drop(scope.submit(move || drop(first)));
                drop(scope.invoke_all([move || drop(second)]));
                _ = pool.execute(|| ());
            });
            assert_eq!(scoped, Ok(()));
        });
    }
}
