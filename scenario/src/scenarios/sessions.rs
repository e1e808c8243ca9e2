//! Monitor sessions on a hand-off queue: rejection at max; closing a session frees its thread.

use std::time::Duration;

use workcrew::prelude::*;

use super::kit::{ms, wait_until};
use crate::session::{Stage, Watch};

/// Watches until the session is closed, which cancels the task.
fn monitor() -> Result<&'static str, TaskError> {
    current::sleep(Duration::MAX).map(|()| "ended by itself")
}

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let builder = ThreadPool::builder().watched(stage).name("monitor").core_threads(0).max_threads(3);
    let pool = builder.queue(Queue::Handoff).keep_alive(Duration::from_secs(3600)).build()?;

    stage.label("session");
    let mut sessions = Vec::new();
    for open in 1..=3 {
        sessions.push(pool.submit_fallible(monitor)?);
        wait_until(|| pool.stats().active == open)?;
        current::sleep(ms(200))?;
    }
    let refusal = pool.submit_fallible(monitor).err().map(|rejected| rejected.reason());
    stage.check("With three open, a fourth session was refused", refusal == Some(RejectReason::QueueFull));

    current::sleep(ms(200))?;
    sessions[1].cancel();
    // A cancelled handle settles at once, but its thread is free only when the body has returned.
    wait_until(|| pool.stats().idle == 1)?;
    current::sleep(ms(200))?;
    let retry = pool.submit_fallible(monitor);
    stage.check("Closing one made room for another", retry.is_ok());
    sessions.push(retry?);
    wait_until(|| pool.stats().active == 3)?;
    stage.check("It reused the freed thread", pool.stats().largest == 3);

    current::sleep(ms(400))?;
    for session in &sessions {
        session.cancel();
    }
    pool.close()
}
