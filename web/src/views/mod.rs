//! The page's HTML. A view is a function of the state; its handlers change the state through the store.

mod chart;
mod field;
mod files;
mod gestures;
mod header;
mod panels;
mod parallel;
mod playground;
mod results;
mod scenarios;
mod settings;
mod sizing;
mod takeaway;
mod timeline;
mod widgets;

use widgets::button;
use yew::prelude::*;

use crate::state::{Notice, Page, State};
use crate::store::Store;

pub fn page(store: &Store, state: &State) -> Html {
    let (key, content) = match state.page {
        Page::Playground => ("playground", playground::view(store, state)),
        Page::Scenarios => ("scenarios", scenarios::gallery(store)),
        Page::Sizing => ("sizing", sizing::view(store, state)),
        Page::ParallelCheck => ("parallel", parallel::view(store, state)),
    };
    html! {
        <>
            {header::view(store, state)}
            <main>
                {state.notice.as_ref().map(|shown| notice(store, shown))}
                <div {key}>{content}</div>
            </main>
            if let Some(shown) = &state.takeaway {
                <takeaway::Dialog shown={shown.clone()} onclose={store.on(|state| state.takeaway = None)} />
            }
        </>
    }
}

fn notice(store: &Store, notice: &Notice) -> Html {
    let (class, role, text) = match notice {
        Notice::Error(text) => ("error", "alert", text),
        Notice::Loaded(text) => ("loaded", "status", text),
    };
    html! {
        <div class={classes!("notice", class)}>
            <p {role}>{text}</p>
            if matches!(notice, Notice::Loaded(_)) { {button("primary", "Play it", store.on(State::play))} }
            {button("quiet", "Dismiss", store.on(|state| state.notice = None))}
        </div>
    }
}
