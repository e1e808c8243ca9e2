//! `invoke_all` keeps input order; with a time limit it keeps what finished.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use workcrew::prelude::*;

use super::kit::{ms, wait_until};
use crate::session::{Stage, Watch};

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let pool = ThreadPool::builder().watched(stage).name("worker").max_threads(4).build()?;
    // Each task waits for the one after it, so they finish last to first.
    let finished = Arc::new(AtomicU32::new(0));
    let tasks = (0..4).map(|index| {
        let finished = finished.clone();
        move || {
            wait_until(|| finished.load(SeqCst) == 3 - index)?;
            current::sleep(ms(150))?;
            finished.fetch_add(1, SeqCst);
            Ok::<_, TaskError>(index)
        }
    });
    let results = pool.invoke_all_fallible(tasks).get()?;
    stage.check(
        "They finished in reverse, and came back in input order",
        results == [Ok(0), Ok(1), Ok(2), Ok(3)],
    );
    pool.close()?;

    let single = ThreadPool::builder().watched(stage).name("limited").max_threads(1).build()?;
    let limit = ms(700);
    let deadline = Immediate.now() + limit;
    // There is one thread, so once a task starts in time, all those before it have finished in time.
    let finished_in_time = Arc::new(AtomicU32::new(0));
    let tasks = (0..4).map(|index| {
        let finished_in_time = finished_in_time.clone();
        move || {
            if Immediate.now() < deadline {
                finished_in_time.store(index, SeqCst);
            }
            let _ = current::sleep(if index < 2 { ms(100) } else { Duration::MAX });
            index
        }
    });
    let results = single.invoke_all_timeout(tasks, limit).get()?;
    let kept = (0..finished_in_time.load(SeqCst)).all(|index| results[index as usize] == Ok(index));
    stage.check("What finished in time kept its value", kept);
    stage.check("The rest timed out", results[2..].iter().all(|result| *result == Err(TaskError::TimedOut)));
    single.close()
}
