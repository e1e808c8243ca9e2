//! The side bar: the pool, its tasks and their timing.

use workcrew_scenario::{Action, Preset};
use yew::prelude::*;

use super::field::group;
use super::widgets::{Select, button, folded};
use crate::state::State;
use crate::store::Store;

const CUSTOM: &str = "custom";

pub fn view(store: &Store, state: &State) -> Html {
    html! {
        <aside class="side" aria-label="Set-up">
            <section class="card"><h2>{"Tasks"}</h2>{tasks(store, state)}</section>
            <section class="card"><h2>{"Pool"}</h2>{pool(store, state)}</section>
            <section class="card">{folded("Time limit and timers", timing(store, state))}</section>
        </aside>
    }
}

fn tasks(store: &Store, state: &State) -> Html {
    let names = ["tasks.kind", "tasks.count", "tasks.size", "tasks.script"];
    let more = group(store, state, &["tasks.spread_percent", "tasks.failure_percent", "tasks.seed"]);
    html! { <>{group(store, state, &names)}{folded("Spread and failures", more)}</> }
}

fn pool(store: &Store, state: &State) -> Html {
    let preset = state.form.preset();
    let presets = Preset::ALL.into_iter().map(|preset| (preset.name(), preset.label().to_owned()));
    let options: Vec<_> = presets.chain(preset.is_none().then(|| (CUSTOM, "Custom".to_owned()))).collect();
    let onchange = store.on_event(|state, name: String| {
        if let Some(preset) = Preset::ALL.into_iter().find(|preset| preset.name() == name) {
            state.form.choose(preset);
        }
    });
    let queue = ["pool.queue", "pool.queue_capacity", "pool.when_full", "pool.growth"];
    let threads = ["pool.name", "pool.keep_alive_ms", "pool.stack_kib", "pool.core_timeout", "pool.prestart"];
    html! {
        <>
            <div class="field">
                <label for="preset">{"Preset"}</label>
                <Select id="preset" {options} value={preset.map_or(CUSTOM, |preset| preset.name())} {onchange} />
            </div>
            {group(store, state, &["pool.core_threads", "pool.max_threads"])}
            {folded("Queue and rejection", group(store, state, &queue))}
            {folded("Thread life", group(store, state, &threads))}
        </>
    }
}

fn timing(store: &Store, state: &State) -> Html {
    let names = [
        "timing.limit_ms",
        "timing.delay_ms",
        "timing.period_ms",
        "timing.runs",
        "timing.missed_runs",
        "timing.on_failure",
        "pool.run_delayed_after_shutdown",
        "pool.run_periodic_after_shutdown",
    ];
    let start = |label, action| button("code", label, store.on(move |state| state.submit(action)));
    html! {
        <>
            {group(store, state, &names)}
            <div class="buttons stacked">
                {start("schedule_at_fixed_rate", Action::FixedRate)}
                {start("schedule_with_fixed_delay", Action::FixedDelay)}
            </div>
        </>
    }
}
