//! Extra threads appear only when the queue is full, and leave after the keep-alive.

use workcrew::prelude::*;

use super::kit::{latch, ms, wait_until};
use crate::session::{Stage, Watch};

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let keep_alive = ms(600);
    let builder = ThreadPool::builder().watched(stage).name("worker").core_threads(1).max_threads(3);
    let pool = builder.queue(Queue::Bounded(2)).keep_alive(keep_alive).build()?;

    let (open, gate) = latch();
    let (mut handles, mut threads) = (Vec::new(), Vec::new());
    for number in 1..=5 {
        let gate = gate.clone();
        handles.push(pool.submit_fallible(move || {
            gate.get()?;
            current::sleep(ms(150)).map(|()| number)
        })?);
        threads.push(pool.stats().threads);
        current::sleep(ms(200))?;
    }
    stage.check("One thread served while the queue had room", threads[..3] == [1, 1, 1]);
    stage.check("Each task that found the queue full added a thread", threads[3..] == [2, 3]);

    let opened = pool.now();
    open.complete(());
    all_of(handles).get()?;
    wait_until(|| pool.stats().threads < 3)?;
    stage.check("No thread left before the keep-alive", pool.now() - opened >= keep_alive);
    wait_until(|| pool.stats().threads < 2)?;
    current::sleep(ms(300))?;
    stage.check("The extra threads left and the core thread stayed", pool.stats().threads == 1);
    pool.close()
}
