//! loom models of the real source, through the public API, and the faults that they must find.
//!
//! Each explores every schedule with up to a few preemptions. `LOOM_MAX_PREEMPTIONS` sets that bound for all.

extern crate workcrew_models as workcrew;

mod batch;
mod fork;
mod queue;
mod sleep;
mod state;
mod support;

use std::env;
use std::process::Command;

/// Runs one model in a process of its own with the fault switched on, and checks how it fails.
fn assert_found(fault: &str, model: &str, symptom: &str) {
    let mut test = Command::new(env::current_exe().unwrap());
    let output = test.args(["--exact", model]).env("WORKCREW_FAULT", fault).output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success(), "{model} does not find the fault {fault}");
    assert!(complaint.contains(symptom), "{model} fails for another reason: {complaint}");
}

macro_rules! faults {
    ($($fault:ident: $module:ident::$model:ident, $symptom:literal;)*) => {
        mod finds {
            $(#[test]
            fn $fault() {
                let model = concat!(stringify!($module), "::", stringify!($model));
                super::assert_found(stringify!($fault), model, $symptom);
            })*
        }
    };
}

faults! {
    woken_worker_wakes_nobody: sleep::a_task_behind_a_blocked_one_gets_a_sleeping_worker, "hang";
    lookout_never_wakes: sleep::the_lookout_takes_over_when_the_busy_worker_blocks, "hang";
    waiter_misses_the_end: sleep::an_awaiter_is_never_left_asleep, "hang";
    state_word_is_relaxed: state::a_promise_has_one_outcome, "Causality violation";
    state_word_is_not_atomic: state::running_races_cancelling, "model failed";
    queue_publishes_relaxed: queue::a_worker_follows_a_submitter_across_segments, "Causality violation";
    owner_ignores_a_recall: batch::two_workers_run_each_member_once, "model failed";
    favour_ends_without_the_barrier: queue::a_favoured_submitter_and_another_thread_take_turns_at_the_tail, "Causality violation";
    claim_ignores_an_asker: state::a_waiting_worker_asks_a_stage_while_its_source_ends, "Causality violation";
    thief_does_not_rouse_the_joiner: fork::a_half_is_stolen_or_taken_back, "hang";
}
