//! The root component.

use gloo_events::EventListener;
use yew::prelude::*;

use crate::state::{Page, State};
use crate::store::Store;
use crate::{browser, views};

pub struct App {
    store: Store,
    page: Page,
    _listeners: Vec<EventListener>,
}

impl Component for App {
    type Message = ();
    type Properties = ();

    fn create(context: &Context<Self>) -> Self {
        let store = Store::start(context.link().callback(|()| ()));
        let open_link = |state: &mut State| state.open_link(&browser::fragment());
        store.update(open_link);

        let window = browser::window();
        let listen = |target: &web_sys::EventTarget, event: &'static str, react: Box<dyn Fn(&Store)>| {
            let store = store.clone();
            EventListener::new(target, event, move |_| react(&store))
        };
        let mut listeners = vec![
            listen(&window, "hashchange", Box::new(move |store| store.update(open_link))),
            listen(&window, "resize", Box::new(Store::request_frame)),
        ];
        if let Ok(Some(dark)) = window.match_media("(prefers-color-scheme: dark)") {
            listeners.push(listen(&dark, "change", Box::new(Store::restyle)));
        }
        Self { store, page: Page::default(), _listeners: listeners }
    }

    fn view(&self, _: &Context<Self>) -> Html {
        views::page(&self.store, &self.store.state())
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        let page = self.store.state().page;
        if std::mem::replace(&mut self.page, page) != page {
            browser::window().scroll_to_with_x_and_y(0.0, 0.0);
        }
    }
}
