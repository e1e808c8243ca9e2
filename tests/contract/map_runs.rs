//! `map`s that keep their type share a stage, and behave as if each had its own.

use crate::support::*;

fn digits(source: Handle<u32>, digits: impl Iterator<Item = u32>) -> Handle<u32> {
    digits.fold(source, |handle, digit| handle.map(move |n| n * 10 + digit))
}

#[apply(contract)]
fn maps_run_in_order_whenever_the_source_settles() {
    let pool = executors::fixed(1)?;
    for round in rounds(scaled(20_000)) {
        let source = pool.submit(move || (spin(round as u32 % 200), 0).1)?;
        assert_eq!(digits(source, 1..=9).get(), Ok(123_456_789));
    }
}

#[apply(contract)]
fn a_panic_skips_the_later_maps_and_reaches_recover() {
    let (promise, source) = pending();
    let broken = digits(digits(source, 1..=3).map(|_| boom::<u32>()), 4..=6);
    let mended = digits(broken.recover(|error| is_boom(&error).into()), 7..=9);
    executors::fixed(1)?.execute(move || _ = promise.complete(0))?;
    assert_eq!(mended.get(), Ok(1789));
}

#[apply(contract)]
fn a_canceller_taken_midway_cancels_only_that_far() {
    let (promise, source) = pending();
    let first = digits(source, 1..=3);
    let canceller = first.canceller();
    let second = digits(first, 4..=6);
    assert!(canceller.cancel() && promise.is_done() && !second.is_cancelled());
    assert_eq!(second.get(), Err(CANCELLED));
}

#[apply(contract)]
fn a_cancel_stops_the_maps_behind_a_running_one_and_drops_what_they_own() {
    let (gate, ran): (&Gate, &Counter) = (Box::leak(Box::default()), Box::leak(Box::default()));
    let (pool, tokens, (promise, source)) = (executors::fixed(1)?, Tokens::default(), pending());
    let token = tokens.make();
    let blocked = digits(source, 1..=2).map(move |n| gate.then(|| n)());
    let last = blocked.map(move |n| n + ran.add() as u32).map(move |n| (drop(token), n).1);
    pool.execute(move || _ = promise.complete(0))?;
    gate.wait_for(1);
    assert!(last.cancel() && tokens.alive() == 0);
    gate.open();
    pool.close()?;
    assert_eq!(ran.get(), 0);
}

#[apply(contract)]
fn each_map_sees_the_context_that_it_was_attached_in() {
    let add = |handle: Handle<u32>| handle.map(|n| n * 10 + context::get::<u32>().map_or(9, |digit| *digit));
    let (promise, source) = pending();
    let last = add(add(context::bind(1u32, || add(add(add(add(add(source))).map(|n| n))))));
    let last = add(context::bind(2u32, || add(last)));
    promise.complete(0);
    assert_eq!(last.get(), Ok(111_119_929));
}

#[apply(contract)]
fn a_map_that_was_attached_in_time_runs_on_the_completing_thread() {
    let (pool, attacher) = (executors::fixed(1)?, thread_id());
    for round in rounds(scaled(20_000)) {
        let (promise, source) = pending();
        let first = digits(source, 1..=2).map(move |_| u32::from(thread_id() == attacher));
        pool.execute(move || _ = promise.complete(0))?;
        let last = (0..round % 200).fold(first, |handle, _| handle.map(|n| n));
        last.wait_timeout(PATIENCE)?;
        assert_eq!(last.get(), Ok(0));
    }
}
