//! Claiming the members of a batch.

use workcrew::prelude::*;
use workcrew::world;

use crate::support::*;

/// Enough members for one worker to claim a chunk, and for the other to run out and recall it.
#[test]
fn two_workers_run_each_member_once() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(2));
        let all = pool.invoke_all((0..4).map(Parcel::task));
        assert_eq!(finish(&pool).completed, 4);
        assert_eq!(all.get().unwrap().into_iter().map(value).collect::<Vec<_>>(), [1, 2, 3, 4].map(Ok));
    });
}

#[test]
fn a_recall_through_the_barrier_races_the_owner() {
    check(1, SLOW, || {
        let pool = sleeping(fixed(1));
        world::use_barrier();
        let all = pool.invoke_all((0..2).map(Parcel::task));
        pool.shutdown_now().into_iter().for_each(Job::run);
        assert_eq!(all.get().unwrap().into_iter().map(value).collect::<Vec<_>>(), [1, 2].map(Ok));
        finish(&pool);
    });
}

#[test]
fn a_cancel_races_the_claims() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1));
        let all = pool.invoke_all((0..2).map(Parcel::task));
        let cancelled = all.cancel();
        assert_eq!(
            all.get().map(|values| values.len()),
            if cancelled { Err(TaskError::Cancelled) } else { Ok(2) }
        );
        assert_eq!(finish(&pool).submitted, 2);
    });
}

#[test]
fn a_forced_stop_splits_off_the_unclaimed_members() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(1));
        let all = pool.invoke_all((0..2).map(Parcel::task));
        pool.shutdown_now().into_iter().for_each(Job::run);
        assert_eq!(all.get().unwrap().into_iter().map(value).collect::<Vec<_>>(), [1, 2].map(Ok));
        finish(&pool);
    });
}

#[test]
fn two_members_race_to_win() {
    check(2, SLOW, || {
        let pool = sleeping(fixed(2));
        let any = pool.invoke_any((0..2).map(Parcel::task).map(|task| || Ok::<_, TaskError>(task())));
        finish(&pool);
        assert!(matches!(value(any.get()), Ok(1 | 2)));
    });
}

#[test]
fn a_batch_whose_extra_thread_fails_is_run_whole_or_refused_whole() {
    check(2, SLOW, || {
        let only_one = |thread: NewThread| match thread.name() {
            "only-1" => thread.start(),
            _ => Err(StartError::new("no more")),
        };
        let pool =
            sleeping(fixed(2).core_threads(1).queue(Queue::Handoff).name("only").thread_factory(only_one));
        let all = pool.invoke_all((0..2).map(Parcel::task));
        let completed = finish(&pool).completed;
        assert_eq!(completed, all.get().map_or(0, |values| values.into_iter().flatten().count()) as u64);
    });
}
