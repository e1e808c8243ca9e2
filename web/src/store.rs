//! Shares the state with the views, and drives the frames.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use yew::{Callback, NodeRef};

use crate::browser;
use crate::canvas::Painter;
use crate::state::{Run, State};

/// Text changes this often at most: faster is unreadable and costs layout.
const TEXT_INTERVAL_MS: f64 = 125.0;
/// A resting page asks for no frames and a hidden one gets none, so a timer also reads the event log.
const HEARTBEAT_MS: i32 = 200;

#[derive(Clone)]
pub struct Store(Rc<Shared>);

struct Shared {
    state: RefCell<State>,
    painter: RefCell<Painter>,
    render: Callback<()>,
    rendered_at: Cell<f64>,
    text_is_stale: Cell<bool>,
    frame_requested: Cell<bool>,
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Store {
    /// `render` is called whenever the HTML should be built again. The store lives as long as the page.
    pub fn start(render: Callback<()>) -> Self {
        let store = Self(Rc::new(Shared {
            state: RefCell::default(),
            painter: RefCell::default(),
            render,
            rendered_at: Cell::default(),
            text_is_stale: Cell::default(),
            frame_requested: Cell::default(),
        }));
        let beating = store.clone();
        let heartbeat = Closure::<dyn Fn()>::new(move || {
            if browser::document().hidden() {
                beating.0.state.borrow_mut().studies.skip_frames();
                beating.advance();
                if beating.0.text_is_stale.get() {
                    beating.render();
                }
            } else if !beating.0.frame_requested.get() {
                beating.advance();
            }
        });
        browser::window()
            .set_interval_with_callback_and_timeout_and_arguments_0(
                heartbeat.into_js_value().unchecked_ref(),
                HEARTBEAT_MS,
            )
            .expect("the heartbeat is a function");
        store
    }

    pub fn state(&self) -> Ref<'_, State> {
        self.0.state.borrow()
    }

    pub fn timeline_canvas(&self) -> NodeRef {
        self.0.painter.borrow().timeline.clone()
    }

    pub fn picture_canvas(&self) -> NodeRef {
        self.0.painter.borrow().picture.clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.state.borrow_mut());
        self.render();
        self.request_frame();
    }

    /// A handler that changes the state.
    pub fn on<E>(&self, change: impl Fn(&mut State) + 'static) -> Callback<E> {
        self.on_event(move |state, _| change(state))
    }

    /// A handler that changes how the run is watched.
    pub fn on_run<E>(&self, change: impl Fn(&mut Run) + 'static) -> Callback<E> {
        self.on(move |state| state.with_run(&change))
    }

    /// A handler that changes the state according to its event.
    pub fn on_event<E>(&self, change: impl Fn(&mut State, E) + 'static) -> Callback<E> {
        let store = self.clone();
        Callback::from(move |event| store.update(|state| change(state, event)))
    }

    /// Reads the canvases' colours from the style sheet again.
    pub fn restyle(&self) {
        self.0.painter.borrow_mut().forget_colours();
        self.request_frame();
    }

    pub fn request_frame(&self) {
        if self.0.frame_requested.replace(true) {
            return;
        }
        let store = self.clone();
        let frame = Closure::once_into_js(move || store.frame());
        browser::window().request_animation_frame(frame.unchecked_ref()).expect("the frame is a function");
    }

    /// A frame does either the text or the event log and the canvases, since both together could make it late.
    fn frame(&self) {
        self.0.frame_requested.set(false);
        let now = browser::now_ms();
        self.0.state.borrow_mut().studies.count_frame(now);
        if self.0.text_is_stale.get() && now - self.0.rendered_at.get() >= TEXT_INTERVAL_MS {
            self.render();
            return self.request_frame();
        }
        self.advance();
        if self.0.painter.borrow_mut().paint(&self.state()) {
            self.request_frame();
        }
    }

    fn advance(&self) {
        if self.0.state.borrow_mut().advance(browser::now_ms()) {
            self.0.text_is_stale.set(true);
        }
        if self.0.text_is_stale.get() {
            self.request_frame();
        }
    }

    fn render(&self) {
        self.0.text_is_stale.set(false);
        self.0.rendered_at.set(browser::now_ms());
        self.0.render.emit(());
    }
}
