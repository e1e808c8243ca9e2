//! One control for any field of the set-up, chosen by the field's own description.

use web_sys::{HtmlInputElement, HtmlTextAreaElement};
use workcrew_scenario::{Field, Input, TaskKind};
use yew::prelude::*;

use super::widgets::Select;
use crate::state::State;
use crate::store::Store;

/// The controls of those named fields that apply, two to a row where they fit.
pub fn group(store: &Store, state: &State, names: &[&'static str]) -> Html {
    let control = |&name: &&'static str| {
        let mistake = state.form.mistake(name);
        let text = mistake.map_or_else(|| state.form.setup.get(name), |mistake| mistake.text.clone());
        let error = mistake.map(|mistake| mistake.error.message.clone());
        let kind = state.form.setup.tasks.kind;
        let unit = (name == "tasks.size" && kind != TaskKind::Script).then(|| kind.size_unit());
        html! { <Control key={name} store={store.clone()} {name} {text} {error} {unit} /> }
    };
    html! { <div class="fields">{for names.iter().filter(|name| state.form.shows(name)).map(control)}</div> }
}

#[derive(Properties, PartialEq)]
struct ControlProps {
    store: Store,
    name: &'static str,
    text: String,
    error: Option<String>,
    unit: Option<&'static str>,
}

/// A component, so that redrawing the page during a run leaves half-typed text alone.
#[function_component]
fn Control(ControlProps { store, name, text, error, unit }: &ControlProps) -> Html {
    let (id, value) = (*name, text.clone());
    let field = Field::named(id).expect("the views name only fields that exist");
    let edit = store.on_event(move |state, text| state.edit(id, text));
    let input = |event: Event| event.target_unchecked_into::<HtmlInputElement>();
    let (invalid, help) = (error.is_some().then_some("true"), format!("{id}-help"));
    let line = |mode: &'static str, placeholder: Option<&'static str>| {
        html! {
            <input {id} value={value.clone()} inputmode={mode} {placeholder} autocomplete="off" spellcheck="false"
                aria-invalid={invalid} aria-describedby={help.clone()}
                onchange={edit.reform(move |event| input(event).value())} />
        }
    };
    let (class, control) = match field.input {
        Input::Number { optional, .. } => ("", line("numeric", optional.then_some("none"))),
        Input::Text => ("", line("text", None)),
        Input::List => ("wide", line("text", None)),
        Input::Choice(choices) => {
            let options: Vec<_> = choices.iter().map(|choice| (*choice, choice_text(id, choice))).collect();
            ("wide", html! { <Select {id} {options} {value} onchange={edit} /> })
        }
        Input::Flag => {
            let onchange = edit.reform(move |event| input(event).checked().to_string());
            ("wide flag", html! { <input {id} type="checkbox" checked={value == "true"} {onchange} /> })
        }
        Input::Script => {
            let onchange =
                edit.reform(|event: Event| event.target_unchecked_into::<HtmlTextAreaElement>().value());
            let area = html! {
                <textarea {id} {value} rows="9" spellcheck="false" autocapitalize="off" aria-invalid={invalid}
                    aria-describedby={help.clone()} {onchange} />
            };
            ("wide explained", area)
        }
    };
    html! {
        <div class={classes!("field", class)} title={field.help}>
            <label for={id}>{field.label}{unit.map(|unit| format!(" ({unit})"))}</label>
            {control}
            if let Some(error) = error {
                <p id={help} class="mistake" role="alert">{format!("{}: {error}", field.label)}</p>
            } else {
                <p id={help} class="help">{field.help}</p>
            }
        </div>
    }
}

fn choice_text(field: &str, choice: &str) -> String {
    let kind = TaskKind::ALL.into_iter().find(|kind| field == "tasks.kind" && kind.name() == choice);
    kind.map_or_else(
        || choice[..1].to_uppercase() + choice[1..].replace('_', " ").as_str(),
        |kind| kind.label().to_owned(),
    )
}
