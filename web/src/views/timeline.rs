//! The timeline's card: the canvas, its controls, the queue and the selected task.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement};
use workcrew_scenario::{Action, Micros, TaskId, TaskState, format_micros};
use yew::prelude::*;

use super::field::Select;
use super::{badge, button, grouped};
use crate::canvas::Layout;
use crate::state::{Playhead, Run};
use crate::store::Store;

const ZOOM_STEP: f64 = 2.0;
const WHEEL_PIXELS_A_DOUBLING: f64 = 150.0;
const KEY_PAN_SHARE: f64 = 0.2;
/// A pointer that moves further than this is dragging, not clicking.
const CLICK_SLACK: i32 = 4;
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
    let can_cancel = run.is_steerable() && matches!(task.state, TaskState::Queued | TaskState::Running);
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

#[derive(Properties, PartialEq)]
struct CanvasProps {
    store: Store,
}

#[function_component]
fn Canvas(CanvasProps { store }: &CanvasProps) -> Html {
    let node = store.timeline_canvas();
    // Yew's own wheel listener is passive, and so could not keep Ctrl and the wheel from zooming the whole page.
    use_effect_with((), {
        let (store, node) = (store.clone(), node.clone());
        move |()| {
            let options = EventListenerOptions::enable_prevent_default();
            let listener = node.get().map(|canvas| {
                EventListener::new_with_options(&canvas, "wheel", options, move |event| {
                    wheel(&store, event.unchecked_ref())
                })
            });
            move || drop(listener)
        }
    });
    // Where the pointer went down, and where it was last.
    let drag = use_mut_ref(|| (0, 0));
    let onpointerdown = {
        let drag = drag.clone();
        move |event: PointerEvent| *drag.borrow_mut() = (event.client_x(), event.client_x())
    };
    let onpointermove = {
        let (store, drag) = (store.clone(), drag.clone());
        move |event: PointerEvent| {
            if event.buttons() == 1 {
                let moved = std::mem::replace(&mut drag.borrow_mut().1, event.client_x()) - event.client_x();
                point(&store, &event, |run, layout| {
                    run.viewport.pan(f64::from(moved) / layout.plot_width(), run.edge())
                });
            }
        }
    };
    let onclick = {
        let store = store.clone();
        move |event: MouseEvent| {
            if (event.client_x() - drag.borrow().0).abs() <= CLICK_SLACK {
                point(&store, &event, |run, layout| {
                    match layout.task_at(run.model(), event.offset_x().into(), event.offset_y().into()) {
                        Some(task) => run.select(task),
                        None => run.selected = None,
                    }
                });
            }
        }
    };
    let onkeydown = store.on_event(|state, event: KeyboardEvent| state.with_run(|run| press(run, &event)));
    let label = "Timeline, with a lane for each thread. Plus and minus zoom, the arrow keys pan and 0 fits. \
                 The results and lanes tables hold the same facts.";
    html! {
        <canvas ref={node} role="img" aria-label={label} tabindex="0" {onpointerdown} {onpointermove} {onclick} {onkeydown} />
    }
}

fn point(store: &Store, event: &Event, change: impl FnOnce(&mut Run, Layout)) {
    let width = f64::from(event.target_unchecked_into::<Element>().client_width());
    store.update(|state| state.with_run(|run| change(run, Layout::new(run, width))));
}

fn wheel(store: &Store, event: &WheelEvent) {
    if event.ctrl_key() || event.meta_key() {
        event.prevent_default();
        let factor = (-event.delta_y() / WHEEL_PIXELS_A_DOUBLING).exp2();
        point(store, event, |run, layout| {
            run.viewport.magnify(factor, layout.share(event.offset_x().into()), run.edge())
        });
    }
}

fn press(run: &mut Run, event: &KeyboardEvent) {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let edge = run.edge();
    match event.key().as_str() {
        "+" | "=" => run.viewport.magnify(ZOOM_STEP, 0.5, edge),
        "-" => run.viewport.magnify(1.0 / ZOOM_STEP, 0.5, edge),
        "ArrowLeft" => run.viewport.pan(-KEY_PAN_SHARE, edge),
        "ArrowRight" => run.viewport.pan(KEY_PAN_SHARE, edge),
        "0" => run.viewport.fit(),
        _ => return,
    }
    event.prevent_default();
}
