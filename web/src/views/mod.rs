//! The page's HTML. A view is a function of the state; its handlers change the state through the store.

mod chart;
mod field;
mod header;
mod panels;
mod parallel;
mod playground;
mod results;
mod scenarios;
mod settings;
mod sizing;
mod takeaway;
mod timeline;

use workcrew_scenario::TaskState;
use yew::prelude::*;

use crate::state::{Notice, Page, State};
use crate::store::Store;

pub fn page(store: &Store, state: &State) -> Html {
    let (key, content) = match state.page {
        Page::Playground => ("playground", playground::view(store, state)),
        Page::Scenarios => ("scenarios", scenarios::gallery(store)),
        Page::Sizing => ("sizing", sizing::view(store, state)),
        Page::ParallelCheck => ("parallel", parallel::view(store, state)),
    };
    html! {
        <>
            {header::view(store, state)}
            <main>
                {state.notice.as_ref().map(|shown| notice(store, shown))}
                <div {key}>{content}</div>
            </main>
            if let Some(shown) = &state.takeaway {
                <takeaway::Dialog shown={shown.clone()} onclose={store.on(|state| state.takeaway = None)} />
            }
        </>
    }
}

/// The sign that goes with a state's colour, so that colour never speaks alone.
pub fn glyph(state: TaskState) -> &'static str {
    match state {
        TaskState::Queued => "…",
        TaskState::Running => "▸",
        TaskState::Done => "✓",
        TaskState::Failed => "✕",
        TaskState::Cancelled => "⊘",
        TaskState::Rejected => "↩\u{fe0e}",
    }
}

fn badge(state: TaskState) -> Html {
    html! {
        <span class={classes!("state", state.name())}><i aria-hidden="true">{glyph(state)}</i>{state.name()}</span>
    }
}

/// A claim with its outcome; `None` while that is open.
fn check(holds: Option<bool>, claim: impl Into<AttrValue>) -> Html {
    let (state, outcome) = match holds {
        Some(true) => (TaskState::Done, "holds"),
        Some(false) => (TaskState::Failed, "does not hold"),
        None => (TaskState::Queued, "open"),
    };
    html! {
        <li class={classes!("state", state.name())}>
            <i role="img" aria-label={outcome}>{glyph(state)}</i><span>{claim.into()}</span>
        </li>
    }
}

fn button(class: &'static str, label: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button {class} {onclick}>{label}</button> }
}

fn empty(text: &'static str) -> Html {
    html! { <p class="empty">{text}</p> }
}

/// Figures under their names.
fn figures(items: impl IntoIterator<Item = (&'static str, String)>) -> Html {
    let figure = |(name, value): (&'static str, String)| html! { <div><dt>{name}</dt><dd>{value}</dd></div> };
    html! { <dl class="figures">{for items.into_iter().map(figure)}</dl> }
}

/// A table that scrolls, by keyboard too.
fn table(
    id: &'static str,
    label: &'static str,
    columns: &[&'static str],
    rows: impl Iterator<Item = Html>,
) -> Html {
    html! {
        <div class="scroller" role="region" aria-label={label} tabindex="0">
            <table data-testid={id}>
                <thead><tr>{for columns.iter().map(|column| html! { <th scope="col">{*column}</th> })}</tr></thead>
                <tbody>{for rows}</tbody>
            </table>
        </div>
    }
}

fn row(cells: impl IntoIterator<Item = String>) -> Html {
    html! { <tr>{for cells.into_iter().map(|cell| html! { <td>{cell}</td> })}</tr> }
}

/// 100000 as "100,000".
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

fn notice(store: &Store, notice: &Notice) -> Html {
    let (class, role, text) = match notice {
        Notice::Error(text) => ("error", "alert", text),
        Notice::Loaded(text) => ("loaded", "status", text),
    };
    html! {
        <div class={classes!("notice", class)}>
            <p {role}>{text}</p>
            if matches!(notice, Notice::Loaded(_)) { {button("primary", "Play it", store.on(State::play))} }
            {button("quiet", "Dismiss", store.on(|state| state.notice = None))}
        </div>
    }
}
