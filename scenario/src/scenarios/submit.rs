//! `submit` returns before the work is done; `execute` and `submit` report a failure differently.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use workcrew::prelude::*;

use super::kit::{latch, ms, wait_until};
use crate::session::{Stage, Watch};

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let reports = Arc::new(AtomicU32::new(0));
    let counter = reports.clone();
    let on_error = move |_: &TaskError| {
        counter.fetch_add(1, SeqCst);
    };
    let pool =
        ThreadPool::builder().watched(stage).name("worker").max_threads(2).on_error(on_error).build()?;

    let (open, gate) = latch();
    stage.label("answer");
    let answer = pool.submit_fallible(move || gate.get().map(|()| 6 * 7))?;
    stage.check("submit returned before the work was done", !answer.is_done());
    current::sleep(ms(400))?;
    open.complete(());
    stage.check("The handle gave the value", answer.get()? == 42);

    stage.label("submitted");
    let broken = pool.submit(|| -> u32 {
        let _ = current::sleep(ms(200));
        panic!("out of paper")
    })?;
    stage.check(
        "A submitted task's panic came through its handle",
        matches!(broken.get(), Err(TaskError::Panicked(_))),
    );
    stage.check("Its handle was read, so on_error heard nothing", reports.load(SeqCst) == 0);

    stage.label("executed");
    pool.execute(|| {
        let _ = current::sleep(ms(200));
        panic!("out of ink")
    })?;
    wait_until(|| reports.load(SeqCst) > 0)?;
    pool.close()?;
    stage.check("An executed task's panic went to on_error, once", reports.load(SeqCst) == 1);
    Ok(())
}
