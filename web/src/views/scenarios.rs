//! The scenarios: a gallery to choose from, and the story of the one being played.

use workcrew_scenario::Scenario;
use yew::prelude::*;

use super::widgets::{button, check};
use crate::state::State;
use crate::store::Store;

pub fn gallery(store: &Store) -> Html {
    let card = |(index, scenario): (usize, Scenario)| {
        html! {
            <li>
                <button class="route" data-scenario={scenario.name()} onclick={store.on(move |state| state.play_scenario(scenario))}>
                    <b class="number">{index + 1}</b>
                    <strong>{scenario.title()}</strong>
                    <span>{scenario.goal()}</span>
                </button>
            </li>
        }
    };
    html! {
        <>
            <div class="intro">
                <h2>{"How executors behave"}</h2>
                <p>{"One click plays a scenario on real Workers, and then it checks what it claims."}</p>
            </div>
            <ol class="gallery">{for Scenario::ALL.into_iter().enumerate().map(card)}</ol>
        </>
    }
}

pub fn story(store: &Store, state: &State, scenario: Scenario) -> Html {
    let model = state.run.as_ref().map(|run| run.model());
    let index = Scenario::ALL.iter().position(|other| *other == scenario).unwrap_or(0);
    let (outcome, verdict) = match model.map(|model| model.goal_met()) {
        None => ("open", "Goal"),
        Some(None) => ("open", "Playing…"),
        Some(Some(true)) => ("met", "Goal met"),
        Some(Some(false)) => ("missed", "Goal missed"),
    };
    let checks = model.into_iter().flat_map(|model| model.checks());
    html! {
        <aside class="side" aria-label="Scenario">
            <section class="card story">
                <p class="muted small">{format!("Scenario {} of {}", index + 1, Scenario::ALL.len())}</p>
                <h2>{scenario.title()}</h2>
                <p>{scenario.story()}</p>
                <div class={classes!("verdict", outcome)} data-testid="goal" data-goal={outcome}>
                    <h3 aria-live="polite">{verdict}</h3>
                    <p>{scenario.goal()}</p>
                </div>
                <ul class="checks">{for checks.map(|made| check(Some(made.holds), made.claim.clone()))}</ul>
                <div class="buttons">
                    if let Some(&next) = Scenario::ALL.get(index + 1) {
                        {button("primary", "Next", store.on(move |state| state.play_scenario(next)))}
                    }
                    {button("", "Play again", store.on(State::play))}
                    {button("quiet", "Leave", store.on(State::reset))}
                </div>
            </section>
        </aside>
    }
}
