//! Every action of a live session, and what the model makes of it.

use workcrew::PoolState;

use crate::*;

/// One thread, busy with t0 for good, and a queue of two.
fn held(changes: &str) -> (Session, Setup) {
    let small = "pool.core_threads=1 pool.max_threads=1 pool.queue=bounded pool.queue_capacity=2";
    let setup = setup(&format!("{ENDLESS} {small} tasks.count=1 actions=submit {changes}"));
    let mut session = started(&setup);
    until_states(&mut session, "r");
    (session, setup)
}

fn quick(count: u32) -> Setup {
    setup(&format!("tasks.kind=waiting tasks.size=0 tasks.count={count}"))
}

#[apply(contract)]
fn every_way_of_submitting_gives_the_values_of_a_plain_run() {
    for action in ["submit", "execute", "invoke_all", "schedule"] {
        let tasks = "tasks.kind=primes tasks.size=500 tasks.count=12 tasks.spread_percent=50 tasks.failure_percent=30";
        let setup = setup(&format!("{tasks} timing.delay_ms=5 actions={action}"));
        let model = played(&setup);
        assert_eq!(model.tasks().len(), 12);
        assert!(model.count(TaskState::Failed) > 0 && model.count(TaskState::Done) > 0);
        for row in model.tasks() {
            let shown =
                if row.state == TaskState::Done { Ok(row.text.clone()) } else { Err(row.text.clone()) };
            assert_eq!(shown, expected_value(&setup.tasks, row.id), "{action}");
            assert!(model.lanes()[row.lane.unwrap()].name.starts_with("worker-"));
        }
        assert_eq!((model.latencies().count(), model.pools()[0].depth_at(model.end())), (12, 0));
    }
}

#[apply(contract)]
fn a_panic_fails_its_row_and_frees_its_lane() {
    for action in ["submit", "execute", "invoke_all", "invoke_any"] {
        let model =
            played(&setup(&format!("tasks.kind=panicking tasks.size=0 tasks.count=2 actions={action}")));
        assert_eq!(states(&model), "ff", "{action}");
        assert_eq!(model.tasks()[0].text, "task panicked: waited 0 ms and broke");
        assert!(model.lanes().iter().flat_map(|lane| &lane.spans).all(|span| span.end.is_some()));
    }
}

#[apply(contract)]
fn invoke_any_marks_the_winner_and_cancels_the_losers() {
    let mut setup = setup("tasks.kind=script tasks.count=4 actions=invoke_any");
    setup.set("tasks.script", r#"if index != 2 { sleep(1e9) } "found""#)?;
    let model = played(&setup);
    assert_eq!(states(&model), "ccdc");
    assert_eq!((model.batches()[0].winner, model.batches()[0].result.as_deref()), (Some(2), Some("found")));
    assert!(model.explain(0).contains("because t2 won") && model.explain(2).contains("so it won"));
}

#[apply(contract)]
fn a_time_limit_cuts_each_action_short() {
    for action in ["submit", "invoke_all", "invoke_any"] {
        let model = played(&setup(&format!("{ENDLESS} tasks.count=6 timing.limit_ms=20 actions={action}")));
        assert_eq!(states(&model), "cccccc", "{action}");
    }
}

#[apply(contract)]
fn a_full_pool_follows_its_policy() {
    for action in [Action::Submit, Action::Execute] {
        for (policy, waiting, task, why) in [
            ("abort", "rqqxx", 3, "did not take it"),
            ("discard", "rqqxx", 4, "did not take it"),
            ("discard_oldest", "rxxqq", 1, "evicted"),
            ("caller_runs", "rqqdd", 3, "the caller ran it"),
        ] {
            let (mut session, _) = held(&format!("pool.when_full={policy}"));
            session.act(&quick(4), action)?;
            until_states(&mut session, waiting);
            session.act(&quick(4), Action::Cancel(0))?;
            let model = session.wait();
            assert_eq!(states(model), waiting.replace('r', "c").replace('q', "d"), "{policy} {action}");
            assert!(model.explain(task).contains(why), "{}", model.explain(task));
        }
    }
}

#[apply(contract)]
fn a_blocked_caller_shows_on_its_lane_and_the_page_can_still_act() {
    let (mut session, _) = held("pool.when_full=block");
    session.act(&quick(3), Action::Submit)?;
    until(&mut session, |session| {
        session.pools()[0].stats.blocked_submitters == 1 && states(session.model()) == "rqqq"
    });
    let (model, while_blocked) = (session.model(), session.model().end());
    assert_eq!(model.queued_at(0, while_blocked, 10), [1, 2]);
    assert!(
        model.explain(2).contains("every thread was busy (1), with 1 task ahead"),
        "{}",
        model.explain(2)
    );

    until(&mut session, |session| session.now() > while_blocked);
    session.act(&quick(3), Action::Cancel(0))?;
    let model = session.wait();
    assert_eq!(states(model), "cddd");
    let caller = model.lanes().iter().find(|lane| lane.pool.is_none()).unwrap();
    assert_eq!(
        caller.spans.iter().map(|span| (span.task, span.kind)).collect::<Vec<_>>(),
        [(3, SpanKind::Blocked)]
    );
    assert!(model.explain(3).contains("waited for room"));
    assert_eq!(model.queued_at(0, while_blocked, 10), [1, 2]);
}

#[apply(contract)]
fn a_cancellation_that_comes_before_the_handle_is_not_lost() {
    let (mut session, setup) = held("pool.when_full=block pool.queue=handoff");
    session.act(&setup, Action::Submit)?;
    until_states(&mut session, "rq");
    session.act(&setup, Action::Cancel(1))?;
    session.act(&setup, Action::Cancel(0))?;
    assert_eq!(states(session.wait()), "cc");
}

#[apply(contract)]
fn a_task_that_the_caller_runs_can_be_stopped() {
    let (mut session, setup) = held("pool.when_full=caller_runs pool.queue=handoff");
    session.act(&setup, Action::Submit)?;
    until_states(&mut session, "rr");
    session.act(&setup, Action::Cancel(1))?;
    until_states(&mut session, "rc");
    // A reset ends it too, and the rest of its batch.
    session
        .act(&Setup { tasks: TaskSetup { count: 2, ..setup.tasks.clone() }, ..setup }, Action::InvokeAll)?;
    until_states(&mut session, "rcrq");
}

#[apply(contract)]
fn resize_cancel_and_both_shutdowns_act_on_a_busy_pool() {
    let (mut session, setup) = held("pool.queue=unbounded");
    for _ in 0..4 {
        session.act(&setup, Action::Submit)?;
    }
    until(&mut session, |session| session.model().pools()[0].deepest == 4);
    session.act(&setup, Action::Cancel(2))?;
    until_states(&mut session, "rqcqq");
    session.act(&setup, Action::Resize { core: 3, max: 3 })?;
    until_states(&mut session, "rrcrq");
    assert_eq!(session.act(&setup, Action::Resize { core: 3, max: 2 }).unwrap_err().field, "actions");

    session.act(&setup, Action::Shutdown)?;
    assert_eq!(session.pools()[0].state, PoolState::Shutdown);
    session.act(&setup, Action::Submit)?;
    session.act(&setup, Action::InvokeAll)?;
    until_states(&mut session, "rrcrqxx");
    session.act(&setup, Action::ShutdownNow)?;
    assert_eq!(states(session.wait()), "cccccxx");
    until(&mut session, |session| {
        session.model().lanes().iter().filter(|lane| lane.retired.is_some()).count() == 3
    });
}

#[apply(contract)]
fn shutdown_now_cancels_tasks_that_have_no_handle_of_their_own() {
    for action in ["execute", "invoke_all", "invoke_any"] {
        let setup = setup(&format!("{ENDLESS} tasks.count=6 actions={action}"));
        let mut session = started(&setup);
        until(&mut session, |session| {
            session.model().count(TaskState::Running) == 4 && session.pools()[0].stats.queued == 2
        });
        session.act(&setup, Action::ShutdownNow)?;
        assert_eq!(states(session.wait()), "cccccc", "{action}");
    }
}

#[apply(contract)]
fn only_a_task_with_a_handle_offers_to_be_cancelled() {
    let (mut session, setup) = held("");
    session.act(&setup, Action::Execute)?;
    until_states(&mut session, "rq");
    let model = session.model();
    assert_eq!(model.tasks().iter().map(|row| model.can_cancel(row)).collect::<Vec<_>>(), [true, false]);
    assert!(model.explain(1).contains("no handle to cancel"), "{}", model.explain(1));
}

#[apply(contract)]
fn a_stubborn_task_keeps_its_thread_after_its_cancellation() {
    let setup = setup("tasks.kind=stubborn tasks.size=100 tasks.count=1 actions=submit");
    let mut session = started(&setup);
    until(&mut session, |session| session.model().tasks().first().is_some_and(|row| row.started.is_some()));
    session.act(&setup, Action::Cancel(0))?;
    assert!(session.wait().tasks()[0].run_time() >= Some(99_000));
}

#[apply(contract)]
fn a_series_stops_after_its_runs_or_its_first_failure() {
    for action in ["fixed_rate", "fixed_delay"] {
        for (changes, state, runs) in [
            ("tasks.kind=waiting", "c", 5),
            ("tasks.kind=failing", "f", 1),
            ("tasks.kind=failing timing.on_failure=continue", "c", 5),
        ] {
            let timing = "timing.delay_ms=0 timing.period_ms=1 timing.runs=5";
            let model = played(&setup(&format!("{changes} tasks.size=0 {timing} actions={action}")));
            assert_eq!((states(&model).as_str(), model.tasks()[0].runs), (state, runs), "{action} {changes}");
            assert_eq!(model.run_times().count(), u64::from(runs));
        }
    }
}

#[apply(contract)]
fn dropping_a_session_stops_what_it_runs() {
    drop(held("").0);
    for scenario in Scenario::ALL {
        let mut session = started(&Setup { scenario: Some(scenario), ..Setup::default() });
        until(&mut session, |session| session.model().tasks().iter().any(|row| row.started.is_some()));
    }
}

#[apply(contract)]
fn a_session_takes_its_limit_of_tasks_and_no_more() {
    let setup = quick(limits::TASKS);
    let mut session = started(&setup);
    session.play(&setup)?;
    assert!(session.play(&quick(1)).unwrap_err().message.contains("reset"));
    assert_eq!(std::iter::repeat_with(|| session.poll(2)).find(|&folded| folded >= 2), Some(2));
    let model = session.wait();
    assert_eq!((model.count(TaskState::Done), model.dropped_events()), (limits::SESSION_TASKS as usize, 0));
    assert_eq!(
        model.lanes().iter().map(|lane| lane.spans.len()).sum::<usize>(),
        limits::SESSION_TASKS as usize
    );
    assert_eq!(
        model.latencies().bars().iter().map(|bar| bar.count).sum::<u64>(),
        u64::from(limits::SESSION_TASKS)
    );
}
