//! The timeline's card: the canvas, its controls, the queue and the selected task.

use web_sys::HtmlInputElement;
use workcrew_scenario::{Action, Micros, TaskId, format_micros};
use yew::prelude::*;

use super::gestures::{Canvas, ZOOM_STEP};
use super::widgets::{Select, badge, button, chip};
use crate::notation::grouped;
use crate::state::{Playhead, Run};
use crate::store::Store;

const SCRUB_STEPS: Micros = 1000;
const QUEUE_PLACES_SHOWN: usize = 10;
const SLOWDOWNS: [&str; 4] = ["1", "4", "20", "200"];

pub fn view(store: &Store, run: &Run) -> Html {
    let model = run.model();
    let zoom = |label: &'static str, sign: &'static str, factor| {
        let onclick = store.on_run(move |run| run.viewport.magnify(factor, 0.5, run.edge()));
        html! { <button class="quiet square" aria-label={label} title={label} {onclick}>{sign}</button> }
    };
    let progress = match run.trace_name() {
        Some(name) => format!("From {name}"),
        None if run.is_busy() => "Working…".to_owned(),
        None => format!("{} in {}", tasks(model.tasks().len()), format_micros(run.edge())),
    };
    html! {
        <section class="card timeline" data-testid="run" data-busy={run.is_busy().to_string()}>
            <div class="heading">
                <h2>{"Timeline"}</h2>
                <p class="muted" role="status">{progress}</p>
                if model.dropped_events() > 0 {
                    <p class="mistake">{format!("{} events dropped", grouped(model.dropped_events()))}</p>
                }
                <div class="buttons">
                    {zoom("Zoom out", "−", 1.0 / ZOOM_STEP)}
                    {zoom("Zoom in", "+", ZOOM_STEP)}
                    <button class="quiet" disabled={!run.viewport.is_zoomed()} onclick={store.on_run(|run| run.viewport.fit())}>
                        {"Fit"}
                    </button>
                </div>
            </div>
            <Canvas store={store.clone()} />
            {transport(store, run)}
            <div class="detail">{run.selected.map_or_else(|| queues(store, run), |task| inspector(store, run, task))}</div>
        </section>
    }
}

fn tasks(count: usize) -> String {
    format!("{} task{}", grouped(count), if count == 1 { "" } else { "s" })
}

fn transport(store: &Store, run: &Run) -> Html {
    let playhead = run.viewport.playhead;
    let pause = store.on_run(|run| run.viewport.playhead = Playhead::Paused(run.time()));
    let replay = store.on_run(|run| run.viewport.replay(run.edge()));
    let (label, onclick) = match playhead {
        Playhead::Live if !run.is_busy() => ("Replay", replay),
        Playhead::Paused(_) => ("Play", replay),
        Playhead::Live | Playhead::Replaying { .. } => ("Pause", pause),
    };
    let scrub = store.on_event(|state, event: InputEvent| {
        let step = event.target_unchecked_into::<HtmlInputElement>().value_as_number() as Micros;
        state.with_run(|run| {
            let at = run.edge().saturating_mul(step) / SCRUB_STEPS;
            run.viewport.playhead = if step < SCRUB_STEPS { Playhead::Paused(at) } else { Playhead::Live };
        });
    });
    let slow = store.on_event(|state, slowdown: String| {
        state.with_run(|run| run.viewport.slowdown = slowdown.parse().unwrap_or(1));
    });
    let speed = |slowdown| {
        (slowdown, if slowdown == "1" { "Real time".into() } else { format!("{slowdown}× slower") })
    };
    let (time, step) =
        (format_micros(run.time()), run.time().saturating_mul(SCRUB_STEPS).div_ceil(run.edge()));
    html! {
        <div class="transport">
            {button("play", label, onclick)}
            <input type="range" aria-label="Moment shown" aria-valuetext={time.clone()} min="0"
                max={SCRUB_STEPS.to_string()} value={step.to_string()} oninput={scrub} />
            <span class="clock">{time}</span>
            <label class="unseen" for="slowdown">{"Replay speed"}</label>
            <Select id="slowdown" options={Vec::from(SLOWDOWNS.map(speed))} value={run.viewport.slowdown.to_string()} onchange={slow} />
            <button class="quiet" disabled={playhead == Playhead::Live}
                onclick={store.on_run(|run| run.viewport.playhead = Playhead::Live)}>{"Now"}</button>
        </div>
    }
}

fn queues(store: &Store, run: &Run) -> Html {
    let (model, at) = (run.model(), run.time());
    let queue = |(pool, track): (usize, &workcrew_scenario::PoolTrack)| {
        let depth = track.depth_at(at) as usize;
        let waiting = model.queued_at(pool, at, QUEUE_PLACES_SHOWN);
        let free = (track.capacity.unwrap_or(0) as usize).min(QUEUE_PLACES_SHOWN).saturating_sub(depth);
        let room =
            track.capacity.map_or_else(|| " waiting".to_owned(), |capacity| format!(" of {capacity} places"));
        html! {
            <div class="strip">
                <span class="muted">{format!("Queue of {}: {}{room}", track.name, grouped(depth))}</span>
                {for waiting.iter().map(|&task| chip(store, run, task))}
                {for (0..free).map(|_| html! { <i class="place" /> })}
                if depth > waiting.len() { <span class="muted">{"…"}</span> }
            </div>
        }
    };
    if run.is_busy() || run.viewport.cursor().is_some() {
        model.pools().iter().enumerate().map(queue).collect()
    } else {
        html! { <p class="muted">{"Select a bar or a row to learn why that task waited. Ctrl and the wheel zoom; dragging pans."}</p> }
    }
}

fn inspector(store: &Store, run: &Run, id: TaskId) -> Html {
    let model = run.model();
    let Some(task) = model.tasks().get(id as usize) else { return Html::default() };
    let can_cancel = run.is_steerable() && model.can_cancel(task);
    html! {
        <div class="inspector" data-testid="inspector">
            <strong>{model.label(id)}</strong>
            {badge(task.state)}
            <p>{model.explain(id)}<samp>{&task.text}</samp></p>
            if can_cancel {
                {button("", if task.batch.is_some() { "Cancel its batch" } else { "Cancel task" },
                    store.on(move |state| state.steer(Action::Cancel(id))))}
            }
            {button("quiet", "Deselect", store.on_run(|run| run.selected = None))}
        </div>
    }
}
