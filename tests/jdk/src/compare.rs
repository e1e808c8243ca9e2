//! Runs seeded programs on JDK 25 and on workcrew, and compares what can be seen after every step.
//!
//! `java/Difference.java` lists each allowed difference with its reason.

mod harness;
mod outcome;
mod pool;
mod stages;
mod timers;

use harness::{Mismatch, Subject, Trace};
use pool::PoolRun;
use stages::StageRun;
use timers::TimerRun;

fn assert_agreement<S: Subject + Default>(traces: &[Trace]) {
    for trace in traces {
        if let Err(mismatch) = trace.replay(S::default()) {
            panic!("{mismatch}");
        }
    }
}

#[test]
fn pools_admit_grow_and_end_as_thread_pool_executor_does() {
    assert_agreement::<PoolRun>(&harness::record("pool", 2_500, pool::program));
}

#[test]
fn timers_keep_the_order_and_shutdown_policies_of_the_scheduled_executor() {
    assert_agreement::<TimerRun>(&harness::record("timers", 400, timers::program));
}

#[test]
fn graphs_of_stages_settle_as_completable_futures_do() {
    assert_agreement::<StageRun>(&harness::record("stages", 2_000, stages::program));
}

#[test]
fn a_capacity_that_is_off_by_one_is_caught() {
    let traces = harness::record("pool", 300, pool::program);
    // Under Abort a wrong capacity shows in an answer, so there is no state to wait for in vain.
    let suspects = || traces.iter().filter(|trace| pool::aborts_at_a_fixed_size(trace.program()));
    for (error, jdk, ours) in [(1, "refused full", "accepted"), (-1, "accepted", "refused full")] {
        let caught = suspects().find_map(|trace| trace.replay(PoolRun::with_capacity_off_by(error)).err());
        let Some(Mismatch { expected, found, .. }) = caught else {
            panic!("an error of {error} went unnoticed")
        };
        assert_eq!((&*expected, &*found), (jdk, ours));
    }
}
