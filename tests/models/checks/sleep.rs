//! Sleep and wake: no task waits while a worker sleeps, and no waiter sleeps past its task's end.

use std::time::Duration;

use workcrew::prelude::*;
use workcrew::world::{self, Timing};

use crate::support::*;

/// Later submissions meet the worker while it runs, spins, falls asleep and sleeps.
#[test]
fn a_submission_and_its_waiter_are_never_left_asleep() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1));
        for round in 0..2 {
            assert_eq!(value(pool.submit(Parcel::task(round)).unwrap().get()), Ok(round + 1));
        }
        finish(&pool);
    });
}

#[test]
fn an_awaiter_is_never_left_asleep() {
    check(3, SLOW, || {
        let pool = sleeping(fixed(1));
        assert_eq!(value(world::block_on(pool.submit(Parcel::task(1)).unwrap())), Ok(2));
        finish(&pool);
    });
}

/// The second push wakes nobody if the first has left a worker searching, so that worker must pass it on.
#[test]
fn a_task_behind_a_blocked_one_gets_a_sleeping_worker() {
    check(3, SLOW, || {
        let pool = sleeping(fixed(2));
        let (blocker, rescuer) = blocker_and_rescuer();
        pool.execute(blocker).unwrap();
        pool.execute(rescuer).unwrap();
        world::let_others_rest();
        assert_eq!(pool.stats().completed, 2, "hang: a task waits beside a sleeping worker");
        finish(&pool);
    });
}

/// Tiny tasks make one worker the lookout, whom no push wakes. Its nap ends last of all, or in mid-race.
#[test]
fn the_lookout_takes_over_when_the_busy_worker_blocks() {
    for early_timeouts in 0..2 {
        check(2, Timing { tick: 1, early_timeouts }, || {
            let pool = sleeping(fixed(2));
            let (blocker, rescuer) = blocker_and_rescuer();
            pool.execute(|| ()).unwrap();
            pool.execute(blocker).unwrap();
            pool.execute(rescuer).unwrap();
            world::let_others_rest();
            assert_eq!(pool.stats().completed, 3, "hang: a task waits beside a sleeping worker");
            finish(&pool);
        });
    }
}

#[test]
fn a_submission_races_the_last_workers_keep_alive() {
    check(2, Timing { early_timeouts: 1, ..SLOW }, || {
        let pool = fixed(1).core_timeout(true).keep_alive(Duration::from_millis(1)).build().unwrap();
        pool.execute(|| ()).unwrap();
        assert_eq!(value(pool.submit(Parcel::task(1)).unwrap().get()), Ok(2));
        assert_eq!(finish(&pool).completed, 2);
    });
}

#[test]
fn a_submission_races_an_orderly_shutdown() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1));
        let other = pool.clone();
        let closer = world::spawn(move || other.shutdown());
        let accepted = pool.submit(Parcel::task(1)).ok();
        assert_eq!(finish(&pool).completed, accepted.iter().len() as u64);
        closer();
        let accepted = accepted.map(|handle| value(handle.try_get().expect("close waits for it")));
        assert!(matches!(accepted, None | Some(Ok(2))));
    });
}

#[test]
fn a_submitter_that_waits_for_room_is_woken() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1).queue(Queue::Bounded(1)).when_full(WhenFull::Block));
        pool.execute(|| ()).unwrap();
        pool.execute(|| ()).unwrap();
        assert_eq!(finish(&pool).completed, 2);
    });
}
