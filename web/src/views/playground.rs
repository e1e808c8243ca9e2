//! The main page: set-up at the side; actions, timeline, results and panels beside it.

use workcrew::PoolState;
use workcrew_scenario::{Action, PoolStatus, TaskKind};
use yew::prelude::*;

use super::widgets::{button, row, table};
use super::{panels, results, scenarios, settings, timeline};
use crate::notation::grouped;
use crate::state::{Page, Run, State, Studies};
use crate::store::Store;

const ACTIONS: [(&str, Action, &str); 5] = [
    ("invoke_all", Action::InvokeAll, "Run every task and collect the results in input order"),
    ("invoke_any", Action::InvokeAny, "Take the first success and cancel the rest"),
    ("submit", Action::Submit, "Hand the tasks over one by one, each with a handle of its own"),
    ("execute", Action::Execute, "Hand the tasks over and keep no handles"),
    ("schedule", Action::Schedule, "Run the tasks after a delay"),
];

const STATISTICS: [&str; 12] = [
    "Pool",
    "State",
    "Threads",
    "Active",
    "Largest",
    "Queued",
    "Timers",
    "Completed",
    "Caller ran",
    "Rejected",
    "Cancelled",
    "Handed back",
];

pub fn view(store: &Store, state: &State) -> Html {
    let scenario = state.form.setup.scenario;
    html! {
        <div class={classes!("split", scenario.map(|_| "side-first"))}>
            <div class="stage">
                if scenario.is_none() { {actions(store, state.run.as_ref())} }
                if let Some(run) = &state.run {
                    {timeline::view(store, run)}
                    <div class="pair">{results::view(store, run)}{panels::view(store, state.panel, run)}</div>
                    {pools(run)}
                } else {
                    {welcome(store, state)}
                }
            </div>
            {scenario.map_or_else(|| settings::view(store, state), |shown| scenarios::story(store, state, shown))}
        </div>
    }
}

fn actions(store: &Store, run: Option<&Run>) -> Html {
    let start = |(label, action, title): (&'static str, Action, &'static str)| {
        // On the first screen the welcome holds the one thing to press.
        let class = classes!("code", (run.is_some() && action == Action::InvokeAll).then_some("primary"));
        html! { <button {class} {title} onclick={store.on(move |state| state.submit(action))}>{label}</button> }
    };
    let stop = |label: &'static str, action: Action, title: &'static str| {
        let (disabled, onclick) =
            (!run.is_some_and(Run::is_steerable), store.on(move |state| state.steer(action)));
        html! { <button class="code quiet" {title} {disabled} {onclick}>{label}</button> }
    };
    html! {
        <div class="actions" role="group" aria-label="Actions">
            <div class="buttons">{for ACTIONS.map(start)}</div>
            <div class="buttons">
                {stop("shutdown", Action::Shutdown, "Take no more tasks, and finish the accepted ones")}
                {stop("shutdown_now", Action::ShutdownNow, "Cancel the running tasks and hand back the queued ones")}
                <button class="code quiet" disabled={run.is_none()} onclick={store.on(State::reset)}>{"reset"}</button>
            </div>
        </div>
    }
}

fn welcome(store: &Store, state: &State) -> Html {
    let setup = &state.form.setup;
    let (label, onclick) = match (setup.scenario, setup.tasks.kind) {
        (Some(_), _) => ("Play the scenario", store.on(State::play)),
        (None, kind) => (
            if kind == TaskKind::Mandelbrot { "Render the Mandelbrot set" } else { "Run the tasks" },
            store.on(|state| state.submit(Action::InvokeAll)),
        ),
    };
    let visit = |page, title: &'static str, text: &'static str| {
        html! {
            <button class="route" onclick={store.on(move |state| state.visit(page))}>
                <strong>{title}</strong><span>{text}</span>
            </button>
        }
    };
    html! {
        <section class="card welcome">
            <div class="motif" aria-hidden="true"><i /><i /><i /><i /></div>
            <h2>{"Watch a real thread pool at work"}</h2>
            <p>{"Rust tasks run on Web Workers in this tab, at full speed. \
                 You see every wait, run and refusal, and can replay them slowly."}</p>
            {button("primary large", label, onclick)}
            <p class="muted small">{Studies::machine()}</p>
            <div class="routes">
                {visit(Page::Scenarios, "Learn how executors behave", "Eleven short scenarios that check themselves.")}
                {visit(Page::Sizing, "Size a pool", "Find the smallest one that meets your latency target.")}
                {visit(Page::ParallelCheck, "Is it really parallel?", "Measure the speed-up on this machine.")}
            </div>
        </section>
    }
}

/// What `ThreadPool::stats` says right now.
fn pools(run: &Run) -> Html {
    let status = |PoolStatus { name, state, stats }: &PoolStatus| {
        let state = match state {
            PoolState::Running => "running",
            PoolState::Shutdown => "shut down",
            PoolState::Stopping => "stopping",
            PoolState::Terminated => "terminated",
        };
        let sizes = [stats.threads, stats.active, stats.largest, stats.queued, stats.suspended].map(grouped);
        let totals =
            [stats.completed, stats.caller_ran, stats.rejected, stats.cancelled, stats.returned].map(grouped);
        row([name.clone(), state.to_owned()].into_iter().chain(sizes).chain(totals))
    };
    html! {
        if !run.pools.is_empty() {
            <section class="card">
                <h2>{"Live statistics"}</h2>
                {table("pools", "Live statistics", &STATISTICS, run.pools.iter().map(status))}
            </section>
        }
    }
}
