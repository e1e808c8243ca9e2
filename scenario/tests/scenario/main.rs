//! The playground's behaviour through its public API.

mod actions;
#[cfg(not(target_arch = "wasm32"))]
mod copy_as_rust;
mod files;
mod scenarios;
mod scripts;
mod studies;
mod tasks;
mod trace;

use std::time::Duration;

use macro_rules_attribute::apply;
use workcrew_scenario::*;
use workcrew_tests::contract;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_dedicated_worker);

/// The default set-up with these `field=text` changes, which are set apart by spaces.
fn setup(changes: &str) -> Setup {
    let mut setup = Setup::default();
    for (field, text) in changes.split_whitespace().map(|change| change.split_once('=').unwrap()) {
        setup.set(field, &text.replace('+', " ")).unwrap();
    }
    setup
}

fn started(setup: &Setup) -> Session {
    let mut session = Session::new().unwrap();
    session.play(setup).unwrap();
    session
}

fn played(setup: &Setup) -> Model {
    started(setup).wait().clone()
}

/// The watchdog ends this if the condition never holds.
fn until(session: &mut Session, condition: impl Fn(&Session) -> bool) {
    while !condition(session) {
        std::thread::sleep(Duration::from_millis(1));
        session.poll(usize::MAX);
    }
}

/// One letter for each task: the first of its state's name, and `x` for rejected.
fn states(model: &Model) -> String {
    let letter = |state| if state == TaskState::Rejected { "x" } else { &TaskState::name(state)[..1] };
    model.tasks().iter().map(|row| letter(row.state)).collect()
}

fn until_states(session: &mut Session, expected: &str) {
    until(session, |session| states(session.model()) == expected);
}

/// A hang is what the watchdog is for; this is a task that outlasts it.
const ENDLESS: &str = "tasks.kind=waiting tasks.size=60000";
