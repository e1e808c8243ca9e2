//! The trace, for viewers and for reading back.

use serde_json::{Value, json};

use crate::*;

fn sample() -> Model {
    played(&setup(
        "tasks.kind=primes tasks.size=50 tasks.count=5 tasks.failure_percent=30 actions=submit,invoke_any,shutdown",
    ))
}

#[apply(contract)]
fn a_trace_reads_back_as_the_same_model() {
    for model in [sample(), played(&setup("tasks.size=2")), Model::default()] {
        assert!(Model::from_trace(format!("\u{feff}{}", model.to_trace()).as_bytes())? == model);
    }
}

#[apply(contract)]
fn viewers_get_a_slice_for_each_span_on_a_named_thread() {
    let model = sample();
    let text = model.to_trace();
    assert!(text.starts_with(r#"{"traceEvents":["#));
    let trace: Value = serde_json::from_str(&text)?;
    let events = trace["traceEvents"].as_array().unwrap();
    for lane in model.lanes() {
        let named =
            events.iter().find(|event| event["name"] == "thread_name" && event["args"]["name"] == lane.name);
        let slices =
            events.iter().filter(|event| event["ph"] == "X" && event["tid"] == named.unwrap()["tid"]);
        let slices: Vec<_> = slices.map(|slice| json!([slice["name"], slice["ts"], slice["dur"]])).collect();
        let spans = lane
            .spans
            .iter()
            .map(|span| json!([model.label(span.task), span.start, span.end.unwrap() - span.start]));
        assert_eq!(slices, spans.collect::<Vec<_>>());
    }
    assert_eq!(events.iter().filter(|event| event["ph"] == "C").count(), model.pools()[0].depth.len());
}

#[apply(contract)]
fn a_foreign_or_later_trace_is_refused_by_name() {
    for (text, expected) in [
        (r#"{"traceEvents": []}"#, "no workcrew log"),
        ("format = 1", "line 1"),
        (r#"{"workcrew": {"format": 2, "dropped_events": 0, "events": ["new"]}}"#, "format 2"),
        (r#"{"workcrew": {"format": 1, "dropped_events": 0, "events": [[0, {"Handed": 9}]]}}"#, "event 0"),
    ] {
        let error = Model::from_trace(text.as_bytes()).unwrap_err();
        assert!(error.field == "trace" && error.message.contains(expected), "{error}");
    }
}

#[apply(contract)]
fn a_trace_with_events_lost_doubled_or_moved_is_refused_or_safe_to_show() {
    let trace: Value = serde_json::from_str(&sample().to_trace())?;
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300 {
        let mut events = trace["workcrew"]["events"].as_array().unwrap().clone();
        let (from, to) = (random.usize(..events.len()), random.usize(..events.len()));
        events[to] = events[from].clone();
        let damaged = json!({ "workcrew": { "format": 1, "dropped_events": 0, "events": events } });
        let Ok(model) = Model::from_trace(damaged.to_string().as_bytes()) else {
            refused += 1;
            continue;
        };
        assert_eq!(TaskState::ALL.map(|state| model.count(state)).iter().sum::<usize>(), model.tasks().len());
        assert!(
            model.tasks().iter().all(|row| !model.explain(row.id).is_empty()) && !model.to_trace().is_empty()
        );
    }
    assert!(refused > 0);
}

#[apply(contract)]
fn the_past_can_be_looked_up() {
    let model = played(&setup("tasks.kind=waiting tasks.size=1 tasks.count=30 actions=submit"));
    for row in model.tasks() {
        let (start, end) = (row.started.unwrap(), row.ended.unwrap());
        let states = [row.submitted - 1, start, end].map(|at| row.state_at(at));
        assert_eq!(states, [None, Some(TaskState::Running), Some(TaskState::Done)]);
        let lane = &model.lanes()[row.lane.unwrap()];
        let visible = lane.spans_between(start + 1, end - 1);
        assert_eq!(visible.iter().map(|span| span.task).collect::<Vec<_>>(), [row.id]);
    }
    let mut times: Vec<_> = model.tasks().iter().flat_map(TaskRow::run_time).collect();
    times.sort_unstable();
    assert!(model.run_times().percentile(50.0).abs_diff(times[14]) <= times[14] / 100);
    assert_eq!(
        (model.run_times().max(), model.run_times().mean()),
        (times[29], times.iter().sum::<u64>() / 30)
    );
}
