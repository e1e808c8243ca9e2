//! The queue with a lock at each end: order, publication, exact bounds, and those who take both locks.

use std::sync::Arc;

use workcrew::prelude::*;
use workcrew::world;

use crate::support::*;

/// Queues tasks that fail unless they run in order, each after all the writes that came before it.
fn queue_in_order(pool: &ThreadPool, count: u32) {
    let turns = Arc::new(Parcel::new(0));
    for number in 1..=count {
        let (turns, own) = (Arc::clone(&turns), Box::new(Parcel::new(number)));
        pool.execute(move || assert_eq!(turns.add(1), own.add(0))).unwrap();
    }
    world::let_others_rest();
    assert_eq!(turns.add(0), count);
}

#[test]
fn a_worker_follows_a_submitter_across_segments() {
    check(3, SLOW, || {
        let pool = sleeping(fixed(1));
        queue_in_order(&pool, 4);
        finish(&pool);
    });
}

#[test]
fn two_submitters_cannot_share_the_last_place() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1).queue(Queue::Bounded(1)));
        let (blocker, rescuer) = blocker_and_rescuer();
        pool.execute(blocker).unwrap();
        let other = pool.clone();
        let rival = world::spawn(move || other.execute(|| ()).is_ok());
        let accepted = u64::from(pool.execute(|| ()).is_ok()) + u64::from(rival());
        assert!(accepted <= 1);
        rescuer();
        assert_eq!(finish(&pool).completed, 1 + accepted);
    });
}

#[test]
fn a_sweep_of_tombstones_races_the_worker() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1));
        let [first, kept, last] = [1, 2, 3].map(|number| pool.submit(Parcel::task(number)).unwrap());
        let cancelled = u64::from(first.cancel()) + u64::from(last.cancel());
        assert_eq!(value(kept.get()), Ok(3));
        assert!(finish(&pool).cancelled <= cancelled);
    });
}

#[test]
fn an_eviction_races_the_worker() {
    check(3, SLOW, || {
        let pool = sleeping(fixed(1).queue(Queue::Bounded(1)).when_full(WhenFull::DiscardOldest));
        let handles = [1, 2].map(|number| pool.submit(Parcel::task(number)).unwrap());
        let stats = finish(&pool);
        let outcomes = handles.map(|handle| value(handle.get()));
        assert!(matches!(outcomes, [Ok(2) | Err(TaskError::Rejected(RejectReason::QueueFull)), _]));
        assert_eq!(stats.completed, outcomes.iter().flatten().count() as u64);
        assert!(stats.completed > 0);
    });
}

#[test]
fn a_forced_stop_returns_exactly_what_has_not_started() {
    check(3, SLOW, || {
        let pool = sleeping(fixed(1));
        let (handle, closure) = (pool.submit(Parcel::task(1)).unwrap(), Parcel::task(5));
        pool.execute(|| drop(closure())).unwrap();
        let returned = pool.shutdown_now().into_iter().map(Job::run).count() as u64;
        assert_eq!(value(handle.get()), Ok(2));
        let stats = finish(&pool);
        assert_eq!((stats.completed + returned, stats.returned), (2, returned));
    });
}

#[test]
fn a_favoured_submitter_and_another_thread_take_turns_at_the_tail() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1).core_threads(0));
        world::use_barrier();
        pool.stats();
        let other = pool.clone();
        let rival = world::spawn(move || (0..2).try_for_each(|_| other.set_core_timeout(false)));
        (0..2).try_for_each(|_| pool.set_core_timeout(true)).and(rival()).unwrap();
        finish(&pool);
    });
}
