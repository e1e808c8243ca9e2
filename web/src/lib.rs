//! The playground's page. `workcrew-scenario` runs the pools and keeps the event log; this crate draws it.
//!
//! [`state`] holds what the page knows, [`store`] shares it and drives the frames, [`views`] turns it into
//! HTML a few times a second, and [`canvas`] paints the timeline and the picture on the frames between.
#![cfg(target_arch = "wasm32")]

mod app;
mod browser;
mod canvas;
mod notation;
mod state;
mod store;
mod views;

// Scripts allocate at every step, and the default allocator's one lock would stop them from scaling.
#[global_allocator]
static ALLOCATOR: workcrew::web::Allocator = workcrew::web::Allocator;

/// Starts the Workers, then replaces the splash screen with the page or with the reason it cannot run.
pub fn start() {
    // A task's panic belongs in its row. Only the page's own are errors for the console.
    yew::set_custom_panic_hook(Box::new(|panic| {
        if web_sys::window().is_some() {
            console_error_panic_hook::hook(panic);
        }
    }));
    wasm_bindgen_futures::spawn_local(async {
        let element = |id| browser::document().get_element_by_id(id).expect("index.html has this element");
        match workcrew::web::init().await {
            Ok(()) => drop(yew::Renderer::<app::App>::with_root(element("app")).render()),
            Err(error) => element("boot-status").set_text_content(Some(&error.to_string())),
        }
    });
}
