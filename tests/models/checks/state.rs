//! The state word: whoever races for a task, it has one outcome, and its body and value are dropped once.

use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use workcrew::prelude::*;
use workcrew::world;

use crate::support::*;

/// Keeps the job, so that a model can race for it with no pool in the way.
#[derive(Default)]
struct Holder(Mutex<Option<Job>>);

impl Executor for Holder {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        *self.0.lock().unwrap() = Some(job);
        Ok(())
    }
}

fn loose_task() -> (Job, Handle<Parcel>) {
    let holder = Holder::default();
    let handle = holder.submit(Parcel::task(1)).unwrap();
    (holder.0.into_inner().unwrap().unwrap(), handle)
}

#[test]
fn running_races_cancelling() {
    check(4, SLOW, || {
        let (job, handle) = loose_task();
        let runner = world::spawn(|| job.run());
        let expected = if handle.cancel() { Err(TaskError::Cancelled) } else { Ok(2) };
        assert_eq!(value(handle.get()), expected);
        runner();
    });
}

#[test]
fn running_races_dropping_the_handle() {
    check(5, SLOW, || {
        let (job, handle) = loose_task();
        let runner = world::spawn(|| job.run());
        drop(handle);
        runner();
    });
}

#[test]
fn a_cancelled_body_has_let_go_once_it_has_exited() {
    check(3, SLOW, || {
        let (holder, lent) = (Holder::default(), Arc::new(Parcel::new(0)));
        let borrowed = Arc::clone(&lent);
        let canceller = holder.submit(move || borrowed.add(1)).unwrap().canceller();
        let runner = world::spawn(move || holder.0.into_inner().unwrap().unwrap().run());
        canceller.cancel();
        canceller.exited().get().unwrap();
        assert!(Arc::into_inner(lent).expect("the body is gone").add(0) <= 1);
        runner();
    });
}

#[test]
fn a_promise_has_one_outcome() {
    check(5, SLOW, || {
        let (promise, handle) = Promise::new();
        let other = promise.clone();
        let rival = world::spawn(move || other.complete(Parcel::new(2)));
        let is_ours = promise.complete(Parcel::new(1));
        let outcome = value(world::block_on(handle));
        assert_eq!((is_ours, rival()), (outcome == Ok(1), outcome == Ok(2)));
        assert!(outcome.is_ok());
    });
}

#[test]
fn a_stage_is_attached_and_cancelled_while_its_source_ends() {
    check(2, SLOW, || {
        let (job, handle) = loose_task();
        let runner = world::spawn(|| job.run());
        let step = Parcel::new(10);
        let stage = handle.map(move |parcel| Parcel::new(step.add(parcel.add(0))));
        let expected = if stage.cancel() { Err(TaskError::Cancelled) } else { Ok(12) };
        assert_eq!(value(stage.get()), expected);
        runner();
    });
}

#[test]
fn a_future_that_is_woken_during_its_poll_is_polled_again() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1));
        let (promise, mut awaited) = Promise::new();
        let polls = Parcel::new(0);
        let future = poll_fn(move |cx| -> Poll<Result<Parcel, _>> {
            polls.add(1);
            std::pin::Pin::new(&mut awaited).poll(cx)
        });
        let spawned = pool.spawn(future).unwrap();
        promise.complete(Parcel::new(7));
        assert_eq!(value(spawned.get().unwrap()), Ok(7));
        finish(&pool);
    });
}

#[test]
fn a_waiting_worker_races_another_for_its_child() {
    check(3, SLOW, || {
        let pool = sleeping(fixed(2));
        let own = pool.downgrade();
        pool.execute(move || assert_eq!(value(own.submit(Parcel::task(1)).unwrap().get()), Ok(2))).unwrap();
        assert_eq!(finish(&pool).completed, 2);
    });
}

#[test]
fn adding_to_a_run_of_maps_races_its_source() {
    check(3, SLOW, || {
        let (promise, source) = Promise::<Parcel>::new();
        let add = |handle: Handle<Parcel>| handle.map(|parcel| (parcel.add(1), parcel).1);
        let run = add(add(source));
        let settler = world::spawn(move || promise.complete(Parcel::new(0)));
        assert_eq!(value(add(add(run)).get()), Ok(4));
        settler();
    });
}

#[test]
fn a_waiting_worker_asks_a_stage_while_its_source_ends() {
    check(2, SLOW, || {
        let (pool, (promise, source)) = (sleeping(fixed(1)), Promise::<Parcel>::new());
        let stage = source.and_then(Handle::ready);
        let waiter = pool.submit_fallible(|| stage.get()).unwrap();
        promise.complete(Parcel::new(1));
        finish(&pool);
        assert_eq!(value(waiter.get()), Ok(1));
    });
}
