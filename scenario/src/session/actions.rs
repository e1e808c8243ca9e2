//! Carries out an action on a pool.

use std::sync::Arc;

use workcrew::prelude::*;

use super::body;
use super::watched::Watched;
use crate::setup::{millis, pool_error};
use crate::{Action, SetupError, TaskSetup, Timing};

/// Does what never has to wait, on whichever thread asks. Returns whether `action` was of that sort.
pub(super) fn control(pool: &Watched<ThreadPool>, action: Action) -> Result<bool, SetupError> {
    let stage = &pool.track.stage;
    match action {
        Action::Cancel(task) if task < stage.log.tasks() => {
            stage.log.note(format!("cancel t{task}"));
            stage.cancellers.cancel(task);
        }
        Action::Cancel(task) => stage.log.note(format!("cancel t{task}: there is no such task")),
        Action::Resize { core, max } => {
            pool.resize(core as usize, max as usize).map_err(pool_error)?;
            stage.log.note(format!("resize to core {core}, max {max}"));
        }
        Action::Shutdown => {
            stage.log.note(action);
            pool.shutdown();
        }
        Action::ShutdownNow => {
            let unstarted = pool.shutdown_now().len();
            stage.log.note(format!("shutdown_now returned {unstarted} unstarted"));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Does any action on the caller's thread. It does not wait for the tasks.
pub(super) fn perform(
    pool: &Watched<ThreadPool>,
    action: Action,
    tasks: &Arc<TaskSetup>,
    timing: &Timing,
) -> Result<(), TaskError> {
    if control(pool, action).map_err(TaskError::failed)? {
        return Ok(());
    }
    pool.track.stage.log.note(action);
    let limit = timing.limit_ms.map(millis);
    let all = (0..tasks.count).map(|index| {
        let (tasks, track) = (tasks.clone(), pool.track.clone());
        move || track.stage.cancellers.cancellable(move || work(&tasks, index, true))
    });
    // A reset cancels the caller. A refusal is in the log already, and does not stop the tasks after it.
    let each = all.clone().take_while(|_| !current::is_cancelled());
    match action {
        Action::Submit => each.flat_map(|task| pool.submit_within(limit, task)).for_each(read),
        Action::Execute => each.for_each(|task| drop(pool.execute_fallible(task))),
        Action::Schedule => {
            each.flat_map(|task| pool.schedule_fallible(millis(timing.delay_ms), task)).for_each(read)
        }
        Action::InvokeAll => read(pool.invoke_all_within(limit, all)),
        Action::InvokeAny => read(pool.invoke_any_within(limit, all)),
        Action::FixedRate | Action::FixedDelay => {
            start_series(pool, timing.periodic(action), tasks.clone(), timing.runs)
        }
        Action::Pause { ms } => current::sleep(millis(ms))?,
        _ => {}
    }
    Ok(())
}

fn work(tasks: &TaskSetup, index: u32, draw: bool) -> Result<String, TaskError> {
    let (value, tile) = tasks.run(index, body::print)?;
    tile.into_iter().filter(|_| draw).for_each(body::draw);
    Ok(value)
}

/// The results table reads every handle, so no failure counts as unread.
fn read<T: Send + 'static>(handle: Handle<T>) {
    handle.handle(drop).detach();
}

fn start_series(pool: &Watched<ThreadPool>, periodic: Periodic, tasks: Arc<TaskSetup>, runs: u32) {
    // The last run cancels its own series, and may get there before the handle exists.
    let (promise, canceller) = Promise::<Canceller>::new();
    let (mut canceller, mut run) = (Some(canceller.handle(Result::ok)), 0);
    let series = pool.schedule_showing(periodic, move || {
        run += 1;
        // Later rounds would only draw the same tiles again.
        let result = work(&tasks, (run - 1) % tasks.count, run <= tasks.count);
        if let Some(canceller) = canceller.take_if(|_| run == runs).and_then(|last| last.get().ok()?) {
            canceller.cancel();
        }
        result
    });
    if let Ok(series) = series {
        promise.complete(series.canceller());
        read(series);
    }
}
