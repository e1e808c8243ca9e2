//! Serial lanes keep order over a shared pool; bounded-elastic beside parallel on blocking work.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use workcrew::prelude::*;

use super::kit::{latch, ms, wait_until};
use crate::session::{Stage, Watch};

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let pool = ThreadPool::builder().watched(stage).name("shared").max_threads(3).build()?;
    let mut accounts = Vec::new();
    for _ in 0..2 {
        let (lane, finished) = (pool.serial(), Arc::new(AtomicU32::new(0)));
        let mut places = Vec::new();
        stage.label(["account A", "account B"][accounts.len()]);
        // Earlier tasks are slower, so on the bare pool later ones would overtake them.
        for length in [200, 150, 100, 50, 20] {
            let finished = finished.clone();
            places.push(lane.submit_fallible(move || {
                current::sleep(ms(length)).map(|()| finished.fetch_add(1, SeqCst))
            })?);
        }
        accounts.push(all_of(places));
    }
    stage.check("Each lane finished its tasks in order", all_of(accounts).get()? == [[0, 1, 2, 3, 4]; 2]);
    pool.close()?;

    // Parallel has a thread for each processor; this is how it looks on a machine with two.
    let parallel = ThreadPoolBuilder::parallel()
        .watched(stage)
        .name("parallel")
        .core_threads(2)
        .max_threads(2)
        .build()?;
    let elastic = ThreadPoolBuilder::bounded_elastic().watched(stage).name("elastic").build()?;
    let (reply, replied) = latch();
    let mut calls = Vec::new();
    stage.label("blocking call");
    for pool in [&parallel, &elastic] {
        for _ in 0..6 {
            let replied = replied.clone();
            calls.push(pool.submit_fallible(move || {
                replied.get()?;
                current::sleep(ms(250)).map(|()| "replied")
            })?);
        }
    }
    wait_until(|| {
        parallel.stats().active == 2 && elastic.stats().queued == 0 && elastic.stats().starting == 0
    })?;
    stage.check("On parallel, four calls waited behind two blocked threads", parallel.stats().queued == 4);
    stage.check("Bounded-elastic gave each call a thread", elastic.stats().threads == 6);
    reply.complete(());
    all_of(calls).get()?;
    parallel.close()?;
    elastic.close()
}
