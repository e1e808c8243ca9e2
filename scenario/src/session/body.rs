//! What a task's body logs about itself.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::{Arc, Once};

use workcrew::prelude::*;

use crate::error::shorten;
use crate::event::{CALLER, Event, Outcome};
use crate::log::Log;
use crate::{TaskId, TaskState, Tile, limits};

/// The name of the caller's pool. The brackets keep it apart from any name that a user may choose.
pub(super) const CALLER_POOL: &str = "(caller)";

thread_local! {
    /// The innermost logged body on this thread.
    static RUNNING: Cell<Option<(Arc<Log>, TaskId)>> = const { Cell::new(None) };
}

/// This thread's name, unless it is the caller's.
fn worker_name() -> Option<String> {
    current::thread_name().filter(|name| !name.starts_with(CALLER_POOL))
}

pub(super) fn started(task: TaskId) -> Event {
    Event::Started(task, worker_name().unwrap_or_else(|| CALLER.into()))
}

/// The running task, if it is the caller that runs it.
pub(super) fn run_by_caller() -> Option<TaskId> {
    let mut running = None;
    with_running(|_, task| running = Some(task));
    running.filter(|_| worker_name().is_none())
}

pub(super) fn outcome<T: Display>(result: &Result<T, TaskError>) -> Outcome {
    result.as_ref().map_or_else(Outcome::of_error, |value| Outcome::new(TaskState::Done, value))
}

/// Runs a body whose start is logged already, and logs its exit.
pub(super) fn finish<R>(
    log: &Arc<Log>,
    task: TaskId,
    body: impl FnOnce() -> R,
    judge: fn(&R) -> Outcome,
) -> R {
    struct Restore(Option<(Arc<Log>, TaskId)>);
    impl Drop for Restore {
        fn drop(&mut self) {
            RUNNING.set(self.0.take());
        }
    }
    let _outer = Restore(RUNNING.replace(Some((log.clone(), task))));
    let result = body();
    log.push(Event::Exited(task, judge(&result)));
    result
}

/// Runs a body, and logs its start and exit.
pub(super) fn run<T: Display>(
    log: &Arc<Log>,
    task: TaskId,
    body: impl FnOnce() -> Result<T, TaskError>,
) -> Result<T, TaskError> {
    log.push(started(task));
    finish(log, task, body, outcome)
}

/// Logs the exit of bodies that panic. Where a panic aborts, no destructor could: only the hook runs.
pub(super) fn watch_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if let Ok(Some((log, task))) = RUNNING.try_with(Cell::take) {
                let payload = panic.payload();
                let owned = payload.downcast_ref::<String>().map(String::as_str);
                let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
                log.push(Event::Exited(
                    task,
                    Outcome::new(TaskState::Failed, format!("task panicked: {message}")),
                ));
            }
            previous(panic);
        }));
    });
}

fn with_running(write: impl FnOnce(&Log, TaskId)) {
    if let Some((log, task)) = RUNNING.take() {
        write(&log, task);
        RUNNING.set(Some((log, task)));
    }
}

/// Logs a line for the running body.
pub(super) fn print(line: &str) {
    with_running(|log, task| {
        log.push_extra(Event::Printed(task, shorten(line.into(), limits::TEXT_CHARS)));
    });
}

/// Logs a tile for the running body.
pub(super) fn draw(tile: Tile) {
    with_running(|log, task| log.push(Event::Drew(task, Arc::new(tile))));
}
