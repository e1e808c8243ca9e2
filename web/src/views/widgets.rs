//! Small pieces of HTML that several views use.

use web_sys::HtmlSelectElement;
use workcrew_scenario::{TaskId, TaskState};
use yew::prelude::*;

use crate::notation::glyph;
use crate::state::Run;
use crate::store::Store;

pub fn badge(state: TaskState) -> Html {
    html! {
        <span class={classes!("state", state.name())}><i aria-hidden="true">{glyph(state)}</i>{state.name()}</span>
    }
}

/// A claim with its outcome; `None` while that is open.
pub fn check(holds: Option<bool>, claim: impl Into<AttrValue>) -> Html {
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

pub fn button(class: &'static str, label: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button {class} {onclick}>{label}</button> }
}

pub fn empty(text: &'static str) -> Html {
    html! { <p class="empty">{text}</p> }
}

/// Figures under their names.
pub fn figures(items: impl IntoIterator<Item = (&'static str, String)>) -> Html {
    let figure = |(name, value): (&'static str, String)| html! { <div><dt>{name}</dt><dd>{value}</dd></div> };
    html! { <dl class="figures">{for items.into_iter().map(figure)}</dl> }
}

/// A table that scrolls, by keyboard too.
pub fn table(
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

pub fn row(cells: impl IntoIterator<Item = String>) -> Html {
    html! { <tr>{for cells.into_iter().map(|cell| html! { <td>{cell}</td> })}</tr> }
}

/// A task's name, to select it by.
pub fn chip(store: &Store, run: &Run, id: TaskId) -> Html {
    let state = run.model().tasks().get(id as usize).and_then(|task| run.state_of(task));
    html! {
        <button class={classes!("chip", state.map(TaskState::name))} aria-pressed={(run.selected == Some(id)).to_string()}
            title={state.map(TaskState::name)} onclick={store.on_run(move |run| run.select(id))}>
            {run.model().label(id)}
        </button>
    }
}

/// Settings that stay out of sight until they are wanted.
pub fn folded(summary: &'static str, content: Html) -> Html {
    html! { <details class="more"><summary>{summary}</summary>{content}</details> }
}

#[derive(Properties, PartialEq)]
pub struct SelectProps {
    pub id: &'static str,
    /// Each option's value and text.
    pub options: Vec<(&'static str, String)>,
    pub value: AttrValue,
    pub onchange: Callback<String>,
}

/// A `<select>` that follows `value` even after it has been used, which the `selected` attribute does not achieve.
#[function_component]
pub fn Select(SelectProps { id, options, value, onchange }: &SelectProps) -> Html {
    let node = use_node_ref();
    use_effect_with(value.clone(), {
        let node = node.clone();
        move |value| node.cast::<HtmlSelectElement>().into_iter().for_each(|select| select.set_value(value))
    });
    let onchange = onchange.reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value());
    html! {
        <select ref={node} id={*id} {onchange}>
            {for options.iter().map(|(value, text)| html! { <option key={*value} value={*value}>{text}</option> })}
        </select>
    }
}
