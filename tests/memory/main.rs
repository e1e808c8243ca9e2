//! Allocation counts and memory use, under an allocator that counts.
#![cfg(not(target_arch = "wasm32"))]

mod allocations;
mod counting;
mod flat;
mod sizes;

use std::time::Duration;

use workcrew::prelude::*;
use workcrew_tests::Gate;

const WORKERS: usize = 2;
const MILLION: usize = 1_000_000;
const HOUR: Duration = Duration::from_secs(3600);
/// What a pool may keep for reuse. A leak of one word for each of a million tasks is eight times this.
const RESERVE: usize = 1 << 20;

/// A pool whose workers all stay at the gate. The gate is dropped first, so that a failing test ends.
fn blocked_pool() -> (ThreadPool, Gate) {
    let (pool, gate) = (executors::fixed(WORKERS).unwrap(), Gate::default());
    for _ in 0..WORKERS {
        pool.execute(gate.task()).unwrap();
    }
    gate.wait_for(WORKERS);
    (pool, gate)
}

#[track_caller]
fn assert_at_most(measured: usize, limit: usize, what: &str) {
    println!("{measured} {what}");
    assert!(measured <= limit, "{measured} {what}; the limit is {limit}");
}
