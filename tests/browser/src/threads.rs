//! Which thread may do what, and when.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use wasm_bindgen::prelude::*;
use workcrew::platform::{self, Mode};
use workcrew::prelude::*;
use workcrew::web::init;

use crate::{Outcome, meet};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn own_milliseconds() -> f64;
}

pub async fn the_main_thread_never_traps_under_load() -> Outcome {
    init().await?;
    let rivals = executors::fixed(2)?;
    for round in 0..12 {
        let builder = ThreadPool::builder().core_threads(2).max_threads(4).queue(Queue::Bounded(64));
        let pool = builder.when_full(WhenFull::Block).build()?;
        let load = rivals.invoke_all(
            [pool.clone(), pool.clone()].map(|pool| move || while pool.execute(|| ()).is_ok() {}),
        );
        let mut handles = Vec::new();
        for index in 0..1000 {
            match pool.submit(move || index) {
                Ok(handle) => handles.push((index, handle)),
                Err(refusal) => assert_eq!(refusal.reason(), RejectReason::WouldBlock),
            }
            if index % 3 == 0 {
                handles.last().map(|(_, handle)| handle.cancel());
            }
            if index % 100 == 0 {
                pool.resize(1 + index % 3, 4)?;
                pool.schedule(Duration::from_secs(3600), || ())?.cancel();
                pool.submit_when_room(|| ()).await?.await?;
            }
        }
        assert_eq!(pool.await_termination(Duration::from_secs(1)), Err(TaskError::WouldBlock));
        if round % 2 == 0 {
            pool.shutdown()
        } else {
            drop(pool.shutdown_now())
        }
        pool.terminated().await?;
        assert_eq!(load.await?, [Ok(()), Ok(())]);
        for (index, handle) in handles {
            assert!([Ok(index), Err(TaskError::Cancelled)].contains(&handle.await));
        }
    }
    let (_promise, pending) = Promise::<()>::new();
    assert_eq!(pending.get(), Err(TaskError::WouldBlock));
    assert_eq!(current::sleep(Duration::from_secs(1)), Err(TaskError::WouldBlock));
    Ok(())
}

pub async fn a_worker_blocks_on_a_cold_pool() -> Outcome {
    /// Deeper than the spare Worker can serve.
    fn nest(depth: u32) -> Result<u32, TaskError> {
        if depth == 0 { Ok(0) } else { Ok(executors::fixed(1)?.submit(move || nest(depth - 1))?.get()?? + 1) }
    }
    init().await?;
    assert_eq!(executors::fixed(1)?.submit(|| nest(6))?.await?, Ok(6));
    Ok(())
}

pub async fn the_three_ways_to_submit() -> Outcome {
    init().await?;
    assert_eq!(platform::mode(), Mode::Workers);
    let pool = executors::fixed(3)?;
    assert_eq!(pool.submit(|| 6 * 7)?.await?, 42);
    assert_eq!(pool.invoke_all((1..=3).map(|n| move || n * n)).await?, [Ok(1), Ok(4), Ok(9)]);
    assert_eq!(pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u8>())).await?, 7);
    meet(&pool, 3).await
}

/// For an application that lives in a dedicated Worker.
pub async fn the_caller_may_block() -> Outcome {
    init().await?;
    let pools = (0..4).map(|_| executors::fixed(1)).collect::<Result<Vec<_>, _>>()?;
    for pool in &pools {
        assert_eq!(pool.schedule(Duration::from_millis(1), || 42)?.get()?, 42);
    }
    Ok(pools.iter().try_for_each(ThreadPool::close)?)
}

/// Also run with Workers whose `timeOrigin` is an hour out, as after the machine has slept.
pub async fn all_threads_share_one_clock() -> Outcome {
    init().await?;
    let pool = executors::fixed(3)?;
    meet(&pool, 3).await?;
    let (start, own_start) = (pool.now(), own_milliseconds());
    for _ in 0..300 {
        let (before, clock) = (pool.now(), pool.clone());
        let theirs = pool.submit(move || clock.now())?.await?;
        assert!(before <= theirs && theirs <= pool.now());
    }
    // A Worker that is behind would never find this due, and one that is ahead would drag the clock along.
    pool.schedule(Duration::from_millis(20), || ())?.await?;
    let drift = (pool.now() - start).as_secs_f64() - (own_milliseconds() - own_start) / 1e3;
    assert!(drift.abs() < 60.0 && pool.now() < Duration::from_secs(600), "the clock is {drift} s out");
    Ok(())
}

pub async fn timers_fire_while_every_worker_is_busy() -> Outcome {
    init().await?;
    let pool = executors::fixed(2)?;
    let stop = Arc::new(AtomicBool::new(false));
    let spinning =
        pool.invoke_all([stop.clone(), stop.clone()].map(|stop| move || while !stop.load(Relaxed) {}));
    let starved = pool.submit(|| ())?.timeout(Duration::from_millis(50));
    assert_eq!(starved.await, Err(TaskError::TimedOut));
    stop.store(true, Relaxed);
    assert_eq!(spinning.await?, [Ok(()), Ok(())]);
    Ok(())
}
