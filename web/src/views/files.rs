//! The File menu: opening and saving scenario files and traces.

use web_sys::{Element, HtmlInputElement};
use workcrew_scenario::limits;
use yew::prelude::*;

use super::widgets::button;
use crate::browser;
use crate::notation::grouped;
use crate::state::{Notice, State};
use crate::store::Store;

pub fn menu(store: &Store, state: &State) -> Html {
    html! {
        <details class="menu" onclick={close_menu} onkeydown={close_menu_on_escape}>
            <summary>{"File"}</summary>
            <div>
                <label>
                    {"Open a scenario or trace…"}
                    <input type="file" accept=".toml,.json" class="unseen" onchange={open(store)} />
                </label>
                {button("", "Save scenario", store.on(save_scenario))}
                <button disabled={state.run.is_none()} onclick={store.on(export_trace)}>{"Export trace"}</button>
            </div>
        </details>
    }
}

pub fn save_scenario(state: &mut State) {
    let mut file = None;
    state.attempt(|state| state.setup_to_take_away().map(|setup| file = Some(setup.to_toml())));
    save(state, "scenario.toml", file);
}

fn export_trace(state: &mut State) {
    let trace = state.run.as_ref().map(|run| run.model().to_trace());
    save(state, "workcrew-trace.json", trace);
}

fn save(state: &mut State, name: &str, text: Option<String>) {
    if text.is_some_and(|text| browser::download(name, &text).is_err()) {
        state.notice = Some(Notice::Error(format!("The browser refused to download {name}.")));
    }
}

fn open(store: &Store) -> Callback<Event> {
    let store = store.clone();
    Callback::from(move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
        // Otherwise choosing the same file again, once mended, would go unnoticed.
        input.set_value("");
        let (store, name) = (store.clone(), file.name());
        let is_trace = name.to_lowercase().ends_with(".json");
        let limit = if is_trace { limits::TRACE_BYTES } else { limits::FILE_BYTES };
        if file.size() > limit as f64 {
            let why = format!("It is larger than the {} bytes allowed.", grouped(limit));
            return store.update(|state| state.refuse(&name, why));
        }
        wasm_bindgen_futures::spawn_local(async move {
            let bytes = browser::read(&file).await;
            store.update(|state| match bytes {
                Ok(bytes) if is_trace => state.open_trace(&name, &bytes),
                Ok(bytes) => state.open_scenario_file(&name, &bytes),
                Err(_) => state.refuse(&name, "The browser could not read it."),
            });
        });
    })
}

fn close_menu(event: MouseEvent) {
    close(event.target_unchecked_into(), ".menu > div");
}

fn close_menu_on_escape(event: KeyboardEvent) {
    if event.key() == "Escape" {
        close(event.target_unchecked_into(), ".menu");
    }
}

/// Folds the menu away if the event came from the part of it that `within` selects.
fn close(target: Element, within: &str) {
    if let (Ok(Some(_)), Ok(Some(menu))) = (target.closest(within), target.closest(".menu")) {
        _ = menu.remove_attribute("open");
    }
}
