//! Stages, promises and futures.

use std::future::{pending, poll_fn};
use std::task::Poll;

use workcrew::prelude::*;

use crate::client::Client;
use crate::work::{Value, check_error, moment};

/// Puts one more stage on a handle. Its function may panic.
pub fn chain(client: &mut Client) {
    let (source, spare, limit) = (client.take().handle, client.value(), moment(&mut client.rng));
    let (token, pool) = (client.ledger.token(), client.pool.downgrade());
    let pass = move |value: Value| {
        token.ledger.maybe_panic(10);
        value
    };
    let stage = match client.rng.u32(..9) {
        0 => source.map(pass),
        1 => source.map_on(&pool, pass),
        2 => source.recover(move |_| pass(spare)),
        3 => source.handle(move |outcome| pass(outcome.unwrap_or(spare))),
        4 => source.timeout(limit),
        5 => source.timeout_on(&pool, limit),
        6 => source.complete_on_timeout(spare, limit),
        7 => source.combine(client.take().handle, move |first, _| pass(first)),
        _ => {
            let work = client.work();
            source.and_then(move |_| pool.submit_fallible(|| work.run()))
        }
    };
    client.hold(stage);
}

fn several(client: &mut Client) -> Vec<Handle<Value>> {
    (0..client.rng.u32(..4)).map(|_| client.take().handle).collect()
}

pub fn gather(client: &mut Client) {
    let (inputs, spare) = (several(client), client.value());
    let count = inputs.len();
    let has_all = move |values: Vec<Value>| {
        assert_eq!(values.len(), count);
        spare
    };
    let gathered = match client.rng.u32(..3) {
        0 => all_of(inputs).map(has_all),
        1 => try_all_of(inputs).map(has_all),
        _ => any_of(inputs),
    };
    client.hold(gathered);
}

pub fn share(client: &mut Client) {
    let shared = client.take().handle.share();
    for _ in 0..client.rng.u32(..4) {
        client.hold(shared.clone().into_handle());
    }
    if client.rng.bool() {
        shared.cancel();
    }
}

/// Two tasks race to settle a promise. If neither runs, it is abandoned.
pub fn promise(client: &mut Client) {
    let (promise, handle) = Promise::new();
    for promise in [promise.clone(), promise] {
        let work = client.work();
        let _ = client.pool.execute(move || match work.run() {
            Ok(value) => _ = promise.complete(value),
            Err(cause) => _ = promise.fail(TaskError::failed(cause)),
        });
    }
    client.hold(handle);
}

pub fn in_completion_order(client: &mut Client) {
    let inputs = several(client);
    let count = inputs.len();
    let completions: Completions<_> = inputs.into_iter().collect();
    let mut indices: Vec<_> = completions.map(|(index, _)| index).collect();
    indices.sort_unstable();
    assert!(indices.into_iter().eq(0..count), "each handle completes once");
}

/// A future that wakes itself, and is then woken by another task or a timer.
pub fn spawn(client: &mut Client) {
    let (work, mut yields) = (client.work(), client.rng.u32(..3));
    let awaited = if client.rng.bool() {
        client.take().handle.map(drop)
    } else {
        client.pool.sleep(moment(&mut client.rng))
    };
    let spawned = client.pool.spawn(async move {
        poll_fn(|cx| {
            let Some(left) = yields.checked_sub(1) else { return Poll::Ready(()) };
            yields = left;
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        let _ = awaited.await.inspect_err(check_error);
        work.run()
    });
    spawned.into_iter().for_each(|handle| client.hold(handle.flatten()));
}

pub fn spawn_stuck(client: &mut Client) {
    let token = client.ledger.token();
    let spawned = client.pool.spawn(async move {
        pending::<()>().await;
        drop(token);
    });
    client.endless.extend(spawned.ok());
}
