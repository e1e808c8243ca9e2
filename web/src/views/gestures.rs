//! The timeline's canvas as a control: what the pointer, the wheel and the keys do to it.

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::canvas::Layout;
use crate::state::Run;
use crate::store::Store;

pub const ZOOM_STEP: f64 = 2.0;
const WHEEL_PIXELS_A_DOUBLING: f64 = 150.0;
const KEY_PAN_SHARE: f64 = 0.2;
/// A pointer that moves further than this is dragging, not clicking.
const CLICK_SLACK: i32 = 4;

#[derive(Properties, PartialEq)]
pub struct CanvasProps {
    pub store: Store,
}

#[function_component]
pub fn Canvas(CanvasProps { store }: &CanvasProps) -> Html {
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
