//! How often the hot paths allocate.

use std::fmt::Debug;
use std::hint::black_box;

use macro_rules_attribute::apply;
use workcrew::prelude::*;
use workcrew_tests::{Counter, eventually, rounds};

use crate::counting::{Meter, measured};
use crate::{WORKERS, assert_at_most, blocked_pool};

/// The backlog of the steady state, and how many times it builds up and drains.
const BURST: usize = 100;
const BURSTS: usize = 300;

/// A pool whose threads have started, and whose queue has held a larger backlog than it will again.
fn warm_pool() -> ThreadPool {
    let (pool, gate) = blocked_pool();
    for _ in 0..10 * BURST {
        pool.submit(|| ()).unwrap().detach();
    }
    gate.open();
    eventually(|| pool.stats().idle == WORKERS && pool.stats().queued == 0);
    pool
}

/// The fewest of three runs. Once in a process, a thread is started to set up the barrier, and may touch two of them.
fn fewest_allocations(mut run: impl FnMut()) -> usize {
    let measure = |_| {
        let meter = Meter::start();
        run();
        meter.allocations()
    };
    (0..3).map(measure).min().unwrap()
}

#[apply(measured)]
fn the_meter_sees_a_worker_allocate() {
    let pool = warm_pool();
    let meter = Meter::start();
    pool.submit(|| drop(black_box(vec![0u8; 1 << 20])))?.get()?;
    assert!(meter.allocations() >= 1 && meter.peak() >= 1 << 19 && meter.held() < 1 << 19);
}

#[apply(measured)]
fn execute_of_a_small_closure_allocates_nothing_in_steady_state() {
    let (pool, finished) = (warm_pool(), Counter::default());
    let run_bursts = || {
        for _ in rounds(BURSTS) {
            let target = finished.get() + BURST;
            for _ in 0..BURST {
                let (finish, words) = (finished.task(), [0usize; 3]);
                pool.execute(move || (finish(), black_box(words)).0).unwrap();
            }
            finished.wait_for(target);
        }
    };
    run_bursts();
    assert_at_most(fewest_allocations(run_bursts), 0, "allocations");
}

/// The allocations of submitting and running tasks that capture and return `value`, in steady state.
fn allocations_of_submit<T: Copy + Debug + PartialEq + Send + 'static>(value: T) -> usize {
    let pool = warm_pool();
    let mut handles = Vec::with_capacity(BURST);
    let mut run_bursts = || {
        for _ in rounds(BURSTS) {
            handles.extend((0..BURST).map(|_| pool.submit(move || value).unwrap()));
            handles.drain(..).for_each(|handle| assert_eq!(handle.get(), Ok(value)));
        }
    };
    run_bursts();
    fewest_allocations(run_bursts)
}

#[apply(measured)]
fn submit_allocates_at_most_once() {
    assert_at_most(allocations_of_submit(7u64), BURSTS * BURST, "allocations for small tasks");
    assert_at_most(allocations_of_submit([7u64; 64]), BURSTS * BURST, "allocations for large tasks");
}

#[apply(measured)]
fn invoke_all_allocates_a_constant_number_of_times() {
    // Closures, outcomes, members and handle; then what depends on timing: a chunk for each worker and their list,
    // and the queue's own growth.
    const PER_CALL: usize = 4 + WORKERS + 1 + 3;
    let pool = warm_pool();
    for members in [1, 64, 4096, 262_144] {
        let fewest = fewest_allocations(|| {
            let results = pool.invoke_all((0..members).map(|index| move || index)).get().unwrap();
            assert!(results.into_iter().eq((0..members).map(Ok)));
        });
        assert_at_most(fewest, PER_CALL, &format!("allocations for {members} tasks"));
    }
}
