//! The built-in scenarios reach their goals.

use crate::*;

#[apply(contract)]
fn every_scenario_meets_its_goal() {
    let sessions =
        Scenario::ALL.map(|scenario| started(&Setup { scenario: Some(scenario), ..Setup::default() }));
    for (scenario, mut session) in Scenario::ALL.into_iter().zip(sessions) {
        let model = session.wait();
        assert_eq!(model.goal_met(), Some(true), "{scenario:?}: {:#?}", model.checks());
        assert!(model.checks().len() >= 2 && !model.tasks().is_empty());
        assert!(model.tasks().iter().all(|row| model.explain(row.id).ends_with('.')));
        assert!(Model::from_trace(model.to_trace().as_bytes())? == *model, "{scenario:?}");
    }
}

#[apply(contract)]
fn the_model_shows_what_the_policies_did() {
    let model = played(&setup("scenario=policies"));
    assert_eq!(states(&model), ["dddxx", "dddxx", "dxxdd", "ddddd", "ddddd"].concat());
    let caller = model.lanes().iter().find(|lane| lane.pool.is_none()).unwrap();
    let spans: Vec<_> = caller.spans.iter().map(|span| (span.task, span.kind)).collect();
    assert_eq!(spans[..3], [(18, SpanKind::Run), (19, SpanKind::Run), (23, SpanKind::Blocked)]);
    assert!(model.pools().iter().all(|pool| pool.capacity == Some(2) && pool.deepest >= 2));
}
