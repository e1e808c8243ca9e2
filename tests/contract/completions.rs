//! Outcomes in the order in which they settle.

use std::pin::Pin;

use futures_core::Stream;

use crate::support::*;

#[apply(contract)]
fn completions_yield_every_outcome_once_in_completion_order() {
    let (pool, _gate) = busy_with_places(1, WhenFull::DiscardOldest);
    let ((last, a), (failing, b)) = (pending(), pending());
    let (evicted, timer) = (pool.submit(|| 1)?, pool.schedule(HOUR, || 2)?);
    let canceller = timer.canceller();
    let mut completions = Completions::from_iter([a, b, evicted, timer]);
    assert_eq!((completions.len(), completions.try_next()), (4, None));
    canceller.cancel();
    failing.fail(failed("no"));
    assert_eq!(completions.push(Handle::ready(5)), 4);
    pool.execute(|| ())?;
    last.complete(7);
    let expected = [(3, Err(CANCELLED)), (1, Err(failed("no"))), (4, Ok(5)), (2, Err(FULL)), (0, Ok(7))];
    assert_eq!(Vec::from_iter(completions.by_ref()), expected);
    assert!(completions.is_empty());
}

#[apply(contract)]
fn completions_wait_as_an_iterator_or_a_stream_and_end_when_none_is_left() {
    let pool = executors::fixed(2)?;
    let mut completions: Completions<_> = (0..30).map(|n| pool.schedule(ms(n), move || n).unwrap()).collect();
    let mut seen: Vec<_> = (0..30)
        .map(|turn| match turn % 3 {
            0 => completions.next(),
            1 => pollster::block_on(completions.next_done()),
            _ => pollster::block_on(std::future::poll_fn(|cx| Pin::new(&mut completions).poll_next(cx))),
        })
        .map(|item| item.map(|(index, outcome)| (index as u64, outcome.unwrap())))
        .collect();
    seen.sort();
    assert_eq!(seen, Vec::from_iter((0..30).map(|n| Some((n, n)))));
    assert_eq!((completions.next(), pollster::block_on(completions.next_done())), (None, None));
}
