//! Fork/join and scopes: borrowed data is used by one thread at a time, and never after the call returns.

use workcrew::prelude::*;

use crate::support::*;

/// Runs `body` on a worker with nobody waiting outside, which would only multiply the schedules.
fn on_two_workers(body: impl FnOnce(&mut Fork<'_>) + Send + 'static) {
    let pool = sleeping(fixed(2));
    let root = pool.submit_fork_join(body).unwrap();
    workcrew::world::let_others_rest();
    assert!(root.is_done(), "hang: a join never ends");
    finish(&pool);
    root.get().unwrap();
}

#[test]
fn a_half_is_stolen_or_taken_back() {
    check(3, SLOW, || {
        on_two_workers(|cx| {
            let (left, right) = (Parcel::new(1), Parcel::new(2));
            let (sum, made) = cx.join(|_| left.add(1), |_| Parcel::new(right.add(1)));
            assert_eq!((sum, made.add(0), right.add(0)), (2, 3, 3));
        });
    });
}

#[test]
fn a_joiner_helps_with_its_stolen_half() {
    check(2, SLOW, || {
        on_two_workers(|cx| {
            let ((wait, open), (inner_wait, inner_open)) = (blocker_and_rescuer(), blocker_and_rescuer());
            let parcel = Parcel::new(0);
            // Each first half waits until its second has started, so both must change hands.
            let stolen = |cx: &mut Fork<'_>| {
                open();
                cx.join(|_| inner_wait(), |_| (parcel.add(1), inner_open()));
            };
            cx.join(|_| wait(), stolen);
            assert_eq!(parcel.add(0), 1);
        });
    });
}

#[test]
fn a_scope_waits_for_a_cancelled_borrower() {
    check(1, SLOW, || {
        let (pool, lent) = (sleeping(fixed(1)), Parcel::new(0));
        let (wait_for_start, started) = blocker_and_rescuer();
        let borrower = || {
            started();
            lent.add(1)
        };
        let lend = pool.scope(|scope| {
            let handle = scope.submit(borrower).unwrap();
            wait_for_start();
            handle.cancel();
        });
        assert_eq!((lend, lent.add(0)), (Ok(()), 1));
        finish(&pool);
    });
}
