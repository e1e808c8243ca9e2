//! The dialog that shows a link or a program, ready to copy.

use web_sys::HtmlDialogElement;
use yew::prelude::*;

use crate::browser;
use crate::state::Takeaway;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub shown: Takeaway,
    pub onclose: Callback<Event>,
}

#[function_component]
pub fn Dialog(Props { shown, onclose }: &Props) -> Html {
    let node = use_node_ref();
    let outcome = use_state(|| "");
    let copy = {
        let (text, outcome) = (shown.text.clone(), outcome.clone());
        Callback::from(move |()| {
            let (text, outcome) = (text.clone(), outcome.clone());
            wasm_bindgen_futures::spawn_local(async move {
                outcome.set(match browser::copy(&text).await {
                    Ok(()) => "Copied to the clipboard.",
                    Err(_) => "The clipboard is closed to this page. Select the text to copy it.",
                });
            });
        })
    };
    use_effect_with((), {
        let (node, copy) = (node.clone(), copy.clone());
        move |()| {
            _ = node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal());
            copy.emit(());
        }
    });
    html! {
        <dialog ref={node} aria-labelledby="takeaway-title" {onclose}>
            <h2 id="takeaway-title">{shown.title}</h2>
            <p class="muted">{shown.hint}</p>
            <pre data-testid="takeaway" role="region" aria-label="Text to copy" tabindex="0">{&shown.text}</pre>
            <form method="dialog">
                <p role="status">{*outcome}</p>
                <button type="button" onclick={copy.reform(drop)}>{"Copy"}</button>
                <button class="primary">{"Close"}</button>
            </form>
        </dialog>
    }
}
