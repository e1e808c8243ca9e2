//! Fixed rate beside fixed delay, and a day of timers on virtual time.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use workcrew::prelude::*;

use super::kit::{ms, wait_until};
use crate::session::{Stage, Watch};

/// Work that takes this long, and a count of its runs.
fn counted(length: Duration) -> (impl FnMut() -> Result<(), TaskError>, impl Fn() -> u32) {
    let runs = Arc::new(AtomicU32::new(0));
    let counter = runs.clone();
    let work = move || {
        counter.fetch_add(1, SeqCst);
        current::sleep(length)
    };
    (work, move || runs.load(SeqCst))
}

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let rate_pool = ThreadPool::builder().watched(stage).name("rate").max_threads(1).build()?;
    let delay_pool = ThreadPool::builder().watched(stage).name("delay").max_threads(1).build()?;
    let (period, length, start) = (ms(200), ms(100), rate_pool.now());
    let ((rate_work, rate_runs), (delay_work, delay_runs)) = (counted(length), counted(length));
    stage.label("fixed rate");
    let rate = rate_pool.schedule_periodic(Periodic::fixed_rate(period, period), rate_work)?;
    stage.label("fixed delay");
    let delay = delay_pool.schedule_periodic(Periodic::fixed_delay(period, period), delay_work)?;

    wait_until(|| rate_runs() >= 5)?;
    stage
        .check("Five runs at a fixed rate took at least five periods", rate_pool.now() - start >= 5 * period);
    wait_until(|| delay_runs() >= 5)?;
    stage.check(
        "With a fixed delay they took four runs' work more",
        rate_pool.now() - start >= 5 * period + 4 * length,
    );
    rate.cancel();
    delay.cancel();
    rate_pool.close()?;
    delay_pool.close()?;

    let hour = Duration::from_secs(3600);
    let runs_in_a_day = |periodic| {
        let (clock, (work, runs)) = (VirtualScheduler::new().watched(stage), counted(hour / 6));
        let series = clock.schedule_periodic(periodic, work)?;
        clock.advance(24 * hour);
        series.cancel();
        Ok::<_, TaskError>(runs())
    };
    stage.label("a day at a fixed rate");
    stage.check(
        "A virtual day held 24 runs at a fixed rate",
        runs_in_a_day(Periodic::fixed_rate(hour, hour))? == 24,
    );
    stage.label("a day with a fixed delay");
    stage.check("It held 20 with a fixed delay", runs_in_a_day(Periodic::fixed_delay(hour, hour))? == 20);
    Ok(())
}
