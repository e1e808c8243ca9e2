//! Memory levels off, comes back and stays intact.

use std::time::Duration;

use workcrew::prelude::*;
use workcrew::web::init;

use crate::{Outcome, heap, meet, until};

const THREADS: usize = 4;

fn shrinking_pool() -> ThreadPoolBuilder {
    ThreadPool::builder().core_threads(THREADS).core_timeout(true).keep_alive(Duration::from_millis(1))
}

async fn grow_and_shrink(pool: &ThreadPool) -> Outcome {
    meet(pool, THREADS).await?;
    until(|| pool.stats().threads == 0).await
}

pub async fn growing_and_shrinking_levels_off() -> Outcome {
    init().await?;
    let pool = shrinking_pool().build()?;
    for _ in 0..10 {
        grow_and_shrink(&pool).await?;
    }
    let (bytes, reserved) = (heap::bytes(), heap::reserved());
    for _ in 0..200 {
        grow_and_shrink(&pool).await?;
    }
    // A cycle can begin before the last one's Workers are free again, which adds one more set at most.
    let (bytes, reserved) = (heap::bytes().saturating_sub(bytes), heap::reserved() - reserved);
    assert!(bytes < 32 << 10, "{bytes} more bytes are live");
    assert!(reserved < (THREADS + 1) * (3 << 20), "memory grew by {reserved} bytes");
    Ok(())
}

pub async fn idle_workers_close_and_leave_nothing() -> Outcome {
    /// The spawner, the spare, and the threads that `until` keeps alive.
    fn resident() -> usize {
        3 + executors::parallel().stats().threads + executors::bounded_elastic().stats().threads
    }
    init().await?;
    let pool = shrinking_pool().core_threads(24).stack_size(256 << 10).build()?;
    let mut bytes = Vec::with_capacity(2);
    for _ in 0..2 {
        meet(&pool, 24).await?;
        assert!(heap::stacks() > 24);
        until(|| heap::stacks() <= resident()).await?;
        bytes.push(heap::bytes());
    }
    assert!(bytes[1] < bytes[0] + 1024, "24 Workers came and went, and live bytes were {bytes:?}");
    Ok(())
}

pub async fn memory_grows_while_the_main_thread_awaits() -> Outcome {
    init().await?;
    let pool = executors::fixed(2)?;
    let before = heap::reserved();
    let mut kept = Vec::new();
    for round in 0..32u8 {
        let grown = pool.submit(move || (vec![round; 4 << 20], format!("round {round}")))?;
        let (block, text) = grown.await?;
        // The text lies wherever memory has grown to, and JavaScript has to see it there.
        assert_eq!(wasm_bindgen::JsValue::from_str(&text).as_string(), Some(format!("round {round}")));
        assert_eq!((block[0], block[block.len() - 1]), (round, round));
        kept.push(block);
    }
    assert!(heap::reserved() - before > 100 << 20);
    Ok(())
}

pub async fn blocks_keep_their_contents_across_threads() -> Outcome {
    fn make(seed: usize) -> Vec<Vec<u8>> {
        (0..1500).map(|index| vec![(seed + index) as u8; (seed * 31 + index * index) % 600]).collect()
    }
    fn check(seed: usize, mut blocks: Vec<Vec<u8>>) -> bool {
        for block in blocks.iter_mut().step_by(3) {
            block.reserve_exact(seed % 40);
            block.shrink_to_fit();
        }
        blocks == make(seed)
    }
    init().await?;
    let (makers, checkers) = (executors::fixed(2)?, executors::fixed(2)?);
    let mut checks = Vec::new();
    for seed in 0..100 {
        checks.push(makers.submit(move || make(seed))?.map_on(&checkers, move |blocks| check(seed, blocks)));
    }
    assert_eq!(try_all_of(checks).await?, [true; 100]);
    Ok(())
}
