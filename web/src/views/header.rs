//! The bar at the top: the pages, and the ways to take a set-up away or bring one in.

use workcrew_scenario::Setup;
use yew::prelude::*;

use super::files;
use super::widgets::button;
use crate::browser;
use crate::state::{Page, State, Takeaway};
use crate::store::Store;

const PAGES: [(Page, &str); 4] = [
    (Page::Playground, "Playground"),
    (Page::Scenarios, "Scenarios"),
    (Page::Sizing, "Sizing"),
    (Page::ParallelCheck, "Parallel check"),
];

pub fn view(store: &Store, state: &State) -> Html {
    let link = |(page, label): (Page, &'static str)| {
        let onclick = store.on(move |state| state.visit(page));
        html! { <button aria-current={(state.page == page).then_some("page")} {onclick}>{label}</button> }
    };
    let share =
        take_away(store, "Share", "The link holds the whole set-up. It runs only on a click.", |setup| {
            browser::address_with(&setup.to_link())
        });
    let as_rust =
        take_away(store, "Copy as Rust", "A program that does the same on OS threads.", Setup::to_rust);
    html! {
        <header class="top">
            <h1><img src="icon.svg" alt="" width="26" height="26" />{"workcrew"}</h1>
            <nav aria-label="Pages">{for PAGES.map(link)}</nav>
            <div class="tools">
                {button("quiet", "Share", share)}
                {button("quiet", "Copy as Rust", as_rust)}
                {files::menu(store, state)}
            </div>
        </header>
    }
}

fn take_away(
    store: &Store,
    title: &'static str,
    hint: &'static str,
    write: fn(&Setup) -> String,
) -> Callback<MouseEvent> {
    store.on(move |state| {
        state.attempt(|state| {
            state.takeaway = Some(Takeaway { title, hint, text: write(&state.setup_to_take_away()?) });
            Ok(())
        })
    })
}
