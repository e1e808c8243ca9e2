//! The two views that change too much for HTML: the timeline and the picture.

mod layout;
mod picture;
mod timeline;

use wasm_bindgen::JsCast;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};
use workcrew_scenario::TaskState;
use yew::NodeRef;

pub use layout::Layout;

use crate::browser;
use crate::state::State;

#[derive(Default)]
pub struct Painter {
    pub timeline: NodeRef,
    pub picture: NodeRef,
    colours: Option<Colours>,
    pixels: picture::Pixels,
}

impl Painter {
    pub fn forget_colours(&mut self) {
        self.colours = None;
    }

    /// Returns whether it needs another frame to finish.
    pub fn paint(&mut self, state: &State) -> bool {
        let Some(run) = &state.run else { return false };
        if let Some((canvas, context)) = surface(&self.timeline) {
            timeline::paint(&canvas, &context, run, self.colours.get_or_insert_with(Colours::read));
        }
        surface(&self.picture)
            .is_some_and(|(canvas, context)| self.pixels.paint(canvas, &context, run, state.run_number))
    }
}

fn surface(node: &NodeRef) -> Option<(HtmlCanvasElement, CanvasRenderingContext2d)> {
    let canvas = node.cast::<HtmlCanvasElement>().filter(|canvas| canvas.is_connected())?;
    let context = canvas.get_context("2d").ok()??.unchecked_into();
    Some((canvas, context))
}

/// The style sheet's colours, so that a state looks the same on a canvas as in a table.
struct Colours {
    states: [String; TaskState::ALL.len()],
    on_state: String,
    text: String,
    muted: String,
    line: String,
    track: String,
    surface: String,
    font: String,
}

impl Colours {
    fn read() -> Self {
        let style =
            browser::document().body().and_then(|body| browser::window().get_computed_style(&body).ok()?);
        let read = |name: &str| {
            style.as_ref().and_then(|style| style.get_property_value(name).ok()).unwrap_or_default()
        };
        Self {
            states: TaskState::ALL.map(|state| read(&format!("--{}", state.name()))),
            on_state: read("--on-state"),
            text: read("--text"),
            muted: read("--muted"),
            line: read("--line"),
            track: read("--sunken"),
            surface: read("--surface"),
            font: format!("11px {}", read("font-family")),
        }
    }

    fn of(&self, state: TaskState) -> &str {
        &self.states[state as usize]
    }
}
