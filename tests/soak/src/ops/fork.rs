//! Fork/join and scopes, which lend the client's own data to the pool.

use std::sync::Arc;

use workcrew::prelude::*;

use crate::client::Client;
use crate::ledger::{Ledger, Token};
use crate::work::check_error;

/// Adds one to every cell, and counts them.
fn raise(cx: &mut Fork<'_>, cells: &mut [u32], token: Token) -> (usize, Token) {
    if let [cell] = cells {
        (token.ledger.host.yield_now)();
        token.ledger.maybe_panic(1);
        *cell += 1;
        return (1, token);
    }
    let (left, right) = cells.split_at_mut(cells.len() / 2);
    let other = token.clone();
    let (left, right) = cx.join(|cx| raise(cx, left, token), |cx| raise(cx, right, other));
    (left.0 + right.0, left.1)
}

fn cells(client: &mut Client) -> Vec<u32> {
    vec![0; client.rng.usize(1..5 + client.ledger.host.most_operations as usize / 5)]
}

/// Fails if a borrower is still at work, or has yet to be dropped, when the loan is over.
fn assert_all_returned(loan: Arc<()>) {
    assert_eq!(Arc::strong_count(&loan), 1, "a closure outlives the call that lent it data");
}

pub fn fork_join(client: &mut Client) {
    let (mut cells, token, loan) = (cells(client), client.ledger.token(), Arc::new(()));
    let borrower = Arc::clone(&loan);
    let outcome = client.pool.fork_join(|cx| {
        let _borrower = borrower;
        raise(cx, &mut cells, token)
    });
    assert_all_returned(loan);
    match outcome {
        Ok((count, _)) => assert_eq!(cells, vec![1; count]),
        Err(error) => check_error(&error),
    }
    assert!(cells.iter().all(|&cell| cell <= 1), "a half runs twice");
}

pub fn submit_fork_join(client: &mut Client) {
    let (mut cells, token, value) = (cells(client), client.ledger.token(), client.value());
    let submitted = client.pool.submit_fork_join(move |cx| {
        let (count, _) = raise(cx, &mut cells, token);
        assert_eq!(cells, vec![1; count]);
        value
    });
    submitted.into_iter().for_each(|handle| client.hold(handle));
}

fn borrower<'a>(cell: &'a mut u32, ledger: &Arc<Ledger>, loan: &Arc<()>) -> impl FnOnce() + Send + use<'a> {
    let (token, loan) = (ledger.token(), Arc::clone(loan));
    move || {
        let _loan = loan;
        (token.ledger.host.yield_now)();
        token.ledger.maybe_panic(5);
        *cell += 1;
    }
}

pub fn scope(client: &mut Client) {
    let (mut cells, loan) = (cells(client), Arc::new(()));
    let Client { pool, ledger, rng, .. } = client;
    let split = rng.usize(..=cells.len());
    let (singles, batch) = cells.split_at_mut(split);
    let scoped = std::panic::AssertUnwindSafe(|| {
        pool.scope(|scope| {
            for cell in singles {
                match (scope.submit(borrower(cell, ledger, &loan)), rng.u32(..3)) {
                    (Ok(handle), 0) => _ = handle.cancel(),
                    (Ok(handle), 1) => _ = handle.get().inspect_err(check_error),
                    _ => {}
                }
            }
            drop(scope.invoke_all(batch.iter_mut().map(|cell| borrower(cell, ledger, &loan))));
            ledger.maybe_panic(10);
        })
    });
    if let Ok(Err(error)) = std::panic::catch_unwind(scoped) {
        check_error(&error);
    }
    assert_all_returned(loan);
    assert!(cells.iter().all(|&cell| cell <= 1), "a borrowing task runs twice");
}
