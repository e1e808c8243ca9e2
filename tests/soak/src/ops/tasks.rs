//! Single tasks and batches.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use workcrew::prelude::*;

use crate::client::Client;
use crate::work::{Ending, Record, Work, check_error, moment};

pub fn execute(client: &mut Client) {
    let work = client.work();
    let record = Arc::clone(&work.record);
    client.ledger.counts.offered.bump();
    if client.pool.execute(|| drop(work.run())).is_err() {
        record.bar();
    }
}

pub fn submit(client: &mut Client) {
    client.ledger.counts.offered.bump();
    client.offer(|client, work| client.pool.submit_fallible(|| work.run()));
}

/// Enough tasks to cross the queue's block boundaries, some too large to be stored inline.
pub fn burst(client: &mut Client) {
    for _ in 0..client.rng.u32(..client.ledger.host.most_operations) {
        if client.rng.u32(..8) > 0 {
            execute(client);
            continue;
        }
        let ballast = [client.rng.u64(..); 40];
        client.ledger.counts.offered.bump();
        client.offer(|client, work| {
            client.pool.submit_fallible(move || {
                assert_eq!(ballast, [ballast[0]; 40]);
                work.run()
            })
        });
    }
}

/// Now and then, enough tiny tasks for a thread to become a lock's favourite, or for a batch's chunks to grow long.
pub fn flood(client: &mut Client) {
    let most = client.ledger.host.most_operations.pow(2) / 4;
    let count = if client.rng.u32(..16) == 0 { client.rng.u32(..most) } else { 0 };
    let task = |_| {
        let token = client.ledger.token();
        move || drop(token)
    };
    let tasks: Vec<_> = (0..count).map(task).collect();
    if client.rng.bool() {
        return tasks.into_iter().for_each(|task| _ = client.pool.execute(task));
    }
    let (all, value) = (client.pool.invoke_all(tasks), client.value());
    client.hold(all.map(move |outcomes| (assert_eq!(outcomes.len(), count as usize), value).1));
}

pub fn settle(client: &mut Client) {
    let held = client.take();
    client.settle(held);
}

pub fn cancel(client: &mut Client) {
    let held = client.take();
    if held.handle.cancel() {
        assert!(!held.handle.cancel(), "a handle is cancelled twice");
        assert!(matches!(held.handle.try_get(), Ok(Err(TaskError::Cancelled))), "a cancel did not stick");
    } else {
        client.settle(held);
    }
}

pub fn cancel_and_await_exit(client: &mut Client) {
    let held = client.take();
    let canceller = held.handle.canceller();
    let join = (client.ledger.host.spawn)(Box::new(move || {
        canceller.cancel();
        canceller.exited().get().expect("every body exits");
    }));
    client.settle(held);
    join();
}

pub fn detach(client: &mut Client) {
    client.take().handle.detach();
}

/// A closure and a result whose destructors panic, wherever the pool drops them.
pub fn panic_in_drop(client: &mut Client) {
    let fuse = Arc::new(AtomicBool::new(true));
    let token = client.ledger.token().with_fuse(&fuse);
    match client.pool.submit(|| token) {
        Err(_refused) => fuse.store(false, Relaxed),
        Ok(handle) if client.rng.bool() => _ = handle.cancel(),
        Ok(handle) => handle.detach(),
    }
}

/// Waits for room, or gives up after one poll.
pub fn submit_when_room(client: &mut Client) {
    let (work, pool) = (client.work(), client.pool.clone());
    let mut admission = pin!(pool.submit_when_room(|| work.run()));
    let admitted = match admission.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(admitted) => admitted,
        Poll::Pending if client.rng.bool() => return,
        Poll::Pending => client.block_on(admission),
    };
    admitted.into_iter().for_each(|handle| client.hold(handle.flatten()));
}

fn batch(client: &mut Client) -> (Vec<Arc<Record>>, Vec<impl FnOnce() -> Ending + use<>>) {
    let most = if client.rng.u32(..8) == 0 { client.ledger.host.most_operations } else { 4 };
    let member = |work: Work| (Arc::clone(&work.record), || work.run());
    (0..client.rng.u32(..most)).map(|_| member(client.work())).unzip()
}

pub fn invoke_all(client: &mut Client) {
    let (records, members) = batch(client);
    let all = if client.rng.bool() {
        client.pool.invoke_all_fallible(members)
    } else {
        let flatten = |outcome: Result<Result<_, _>, _>| outcome?.map_err(TaskError::failed);
        let timed = client.pool.invoke_all_timeout(members, moment(&mut client.rng));
        timed.map(move |outcomes| outcomes.into_iter().map(flatten).collect())
    };
    let value = client.value();
    client.hold(all.map(move |outcomes| {
        assert_eq!(outcomes.len(), records.len());
        records.iter().zip(&outcomes).for_each(|(record, outcome)| record.check(outcome));
        value
    }));
}

pub fn invoke_any(client: &mut Client) {
    let (records, members) = batch(client);
    let any = if client.rng.bool() {
        client.pool.invoke_any(members)
    } else {
        client.pool.invoke_any_timeout(members, moment(&mut client.rng))
    };
    client.hold(any.when_complete(move |outcome| match outcome {
        Ok(value) => {
            records.iter().find(|record| record.id == *value.id).expect("a member won").check(outcome)
        }
        Err(TaskError::AllFailed(causes)) => assert_eq!(causes.len(), records.len()),
        Err(error) => check_error(error),
    }));
}
