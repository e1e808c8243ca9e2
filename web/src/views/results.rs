//! The results table, a page at a time, with the latest batches' order above it.

use workcrew_scenario::{Batch, BatchKind, Micros, TaskId, TaskRow, TaskState, format_micros};
use yew::prelude::*;

use super::widgets::{badge, chip, empty, table};
use crate::notation::grouped;
use crate::state::{ROWS_A_PAGE, Run};
use crate::store::Store;

const BATCHES_SHOWN: usize = 2;
const ORDER_SHOWN: usize = 12;

pub fn view(store: &Store, run: &Run) -> Html {
    let counts = run.counts();
    let is_listed = |state: &TaskState| run.filter.is_none_or(|wanted| wanted == *state);
    let listed: usize = counts.iter().filter(|(state, _)| is_listed(state)).map(|(_, count)| count).sum();
    let page = run.table_page.min(listed.saturating_sub(1) / ROWS_A_PAGE);
    let shown = ROWS_A_PAGE.min(listed - page * ROWS_A_PAGE);
    let rows = run.listed().skip(page * ROWS_A_PAGE).take(shown).map(|(task, state)| {
        html! { <Row store={store.clone()} cells={Cells::of(run, task, state)} /> }
    });
    let filter = |(state, count): (TaskState, usize)| {
        let onclick = store.on_run(move |run| {
            run.filter = (run.filter != Some(state)).then_some(state);
            run.table_page = 0;
        });
        html! {
            <button class={classes!("count", (count == 0).then_some("none"))} data-count={state.name()}
                aria-pressed={(run.filter == Some(state)).to_string()} {onclick}>
                {badge(state)}<b>{grouped(count)}</b>
            </button>
        }
    };
    html! {
        <section class="card results">
            <div class="heading"><h2>{"Results"}</h2>{pager(store, page, listed)}</div>
            <div class="counts" role="group" aria-label="Show only one state">{for counts.map(filter)}</div>
            {for run.model().batches().iter().rev().take(BATCHES_SHOWN).rev().map(|batch| order(store, run, batch))}
            {table("results", "Results", &["Task", "State", "Worker", "Wait", "Run", "Value or error"], rows)}
            if listed == 0 && run.filter.is_some() { {empty("No task is in this state.")} }
        </section>
    }
}

fn pager(store: &Store, page: usize, listed: usize) -> Html {
    let (first, last) = (page * ROWS_A_PAGE + 1, listed.min((page + 1) * ROWS_A_PAGE));
    let turn = |label: &'static str, sign: &'static str, to: Option<usize>| {
        let onclick = store.on_run(move |run| run.table_page = to.unwrap_or(page));
        html! { <button class="quiet square" aria-label={label} title={label} disabled={to.is_none()} {onclick}>{sign}</button> }
    };
    html! {
        if listed > ROWS_A_PAGE {
            <div class="buttons">
                <span class="muted">{format!("{}–{} of {}", grouped(first), grouped(last), grouped(listed))}</span>
                {turn("First page", "«", (page > 0).then_some(0))}
                {turn("Previous page", "‹", page.checked_sub(1))}
                {turn("Next page", "›", (last < listed).then_some(page + 1))}
                {turn("Last page", "»", (last < listed).then_some((listed - 1) / ROWS_A_PAGE))}
            </div>
        }
    }
}

fn order(store: &Store, run: &Run, batch: &Batch) -> Html {
    let has_ended = |id: &TaskId| {
        let state = run.model().tasks().get(*id as usize).and_then(|task| run.state_of(task));
        state.is_some_and(TaskState::is_final)
    };
    let strip = |label: &'static str, tasks: Vec<TaskId>| {
        html! {
            <div class="strip">
                <span class="muted">{label}</span>
                {for tasks.into_iter().map(|task| chip(store, run, task))}
            </div>
        }
    };
    let content = match batch.kind {
        BatchKind::All => html! {
            <>
                {strip("Input order", batch.tasks.clone().take(ORDER_SHOWN).collect())}
                {strip("Finishing order", batch.finish_order.iter().copied().take(ORDER_SHOWN).filter(has_ended).collect())}
            </>
        },
        BatchKind::Any => match (batch.winner.filter(has_ended), &batch.result) {
            (Some(winner), _) => strip("Winner", vec![winner]),
            (None, Some(error)) if batch.winner.is_none() => {
                html! { <p class="outcome">{format!("No winner: {error}")}</p> }
            }
            (None, _) => html! { <p class="muted">{"Waiting for the first success…"}</p> },
        },
    };
    html! { <div class="order" data-testid="order">{content}</div> }
}

/// A row as it reads at the moment on screen.
#[derive(PartialEq)]
struct Cells {
    id: TaskId,
    label: String,
    state: TaskState,
    worker: Option<String>,
    wait: Option<Micros>,
    run_time: Option<Micros>,
    text: String,
    is_winner: bool,
    is_selected: bool,
}

impl Cells {
    fn of(run: &Run, task: &TaskRow, state: TaskState) -> Self {
        let model = run.model();
        let has_started =
            task.started.is_some_and(|started| run.viewport.cursor().is_none_or(|at| started <= at));
        let is_current = state == task.state;
        Self {
            id: task.id,
            label: model.label(task.id),
            state,
            worker: task.lane.filter(|_| has_started).map(|lane| model.lanes()[lane].name.clone()),
            wait: task.wait().filter(|_| has_started),
            run_time: task.run_time().filter(|_| is_current),
            text: if is_current { task.text.clone() } else { String::new() },
            is_winner: is_current
                && task.batch.is_some_and(|batch| model.batches()[batch].winner == Some(task.id)),
            is_selected: run.selected == Some(task.id),
        }
    }
}

#[derive(Properties, PartialEq)]
struct RowProps {
    store: Store,
    cells: Cells,
}

/// A component, so that only the rows that changed are built again.
#[function_component]
fn Row(RowProps { store, cells }: &RowProps) -> Html {
    let id = cells.id;
    let node = use_node_ref();
    use_effect_with(cells.is_selected, {
        let node = node.clone();
        move |is_selected| node.cast().filter(|_| *is_selected).into_iter().for_each(reveal)
    });
    html! {
        <tr ref={node} class={cells.is_selected.then_some("selected")} data-state={cells.state.name()}
            data-worker={cells.worker.clone()} onclick={store.on_run(move |run| run.select(id))}>
            <td><button class="name" aria-pressed={cells.is_selected.to_string()}>{&cells.label}</button></td>
            <td>{badge(cells.state)}if cells.is_winner { <span class="pill">{"winner"}</span> }</td>
            <td>{cells.worker.clone()}</td>
            <td>{cells.wait.map(format_micros)}</td>
            <td>{cells.run_time.map(format_micros)}</td>
            <td class="value" title={cells.text.clone()}>{&cells.text}</td>
        </tr>
    }
}

/// Scrolls the table to a row that is out of its sight. `scrollIntoView` would scroll the page as well.
fn reveal(row: web_sys::Element) {
    let Ok(Some(scroller)) = row.closest(".scroller") else { return };
    let (bounds, frame) = (row.get_bounding_client_rect(), scroller.get_bounding_client_rect());
    if bounds.top() < frame.top() + bounds.height() || bounds.bottom() > frame.bottom() {
        scroller.scroll_by_with_x_and_y(0.0, bounds.top() - frame.top() - frame.height() / 2.0);
    }
}
