//! What this machine charges for the things that a pool is made of.

use std::hint::{black_box, spin_loop};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use workcrew_bench_workload::fork::{fib_joins, serial_fib};

use crate::{machine, verdict};

/// Each figure is the median of this many measurements.
const REPEATS: usize = 15;
/// Long enough for a parking thread to be fully asleep.
const FALLING_ASLEEP: Duration = Duration::from_micros(100);

#[derive(Serialize, Deserialize)]
pub struct Floor {
    pub name: String,
    pub ns: f64,
}

pub fn measure() -> Vec<Floor> {
    let floor = |name: &str, measure: &dyn Fn() -> f64| {
        let [_, ns, _] =
            verdict::quartiles((0..REPEATS).map(|_| measure()).collect()).expect("there are repeats");
        Floor { name: name.to_owned(), ns }
    };
    let counter = AtomicU64::new(0);
    let mut floors = vec![
        floor("One locked instruction, uncontended", &|| each(200_000, || counter.fetch_add(1, AcqRel))),
        floor("Reading the clock", &|| each(100_000, Instant::now)),
        floor("Allocating and freeing 64 bytes on one thread", &|| each(200_000, || Box::new([1u8; 64]))),
        floor("Fibonacci on one core with no pool, per join", &|| {
            each(1, || serial_fib(black_box(28))) / fib_joins(28) as f64
        }),
        floor("Waking a parked thread, until it runs", &wake_up),
    ];
    if machine::cores() > 1 {
        floors.push(floor("A cache line from one core to another", &cross_core));
    }
    floors
}

/// The mean time of a call, in nanoseconds.
fn each<T>(calls: u32, mut call: impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    (0..calls).for_each(|_| drop(black_box(call())));
    start.elapsed().as_nanos() as f64 / f64::from(calls)
}

/// Two spinning threads take turns to count. Half of a round trip is one transfer.
fn cross_core() -> f64 {
    const TRIPS: u32 = 10_000;
    /// Far longer than a transfer: the other thread is waiting for this core.
    const SPINS_BEFORE_YIELDING: u32 = 10_000;
    let count = AtomicU64::new(0);
    let take_turn = |parity| {
        let mut spins = 0;
        while count.load(Acquire) % 2 != parity {
            spins += 1;
            if spins > SPINS_BEFORE_YIELDING { thread::yield_now() } else { spin_loop() }
        }
        count.store(count.load(Relaxed) + 1, Release);
    };
    thread::scope(|scope| {
        scope.spawn(|| (0..2 * TRIPS).for_each(|_| take_turn(1)));
        // The first half lets the scheduler move the threads apart.
        each(TRIPS, || take_turn(0));
        each(TRIPS, || take_turn(0)) / 2.0
    })
}

/// From `unpark` to the sleeper's first instruction.
fn wake_up() -> f64 {
    const WAKES: u32 = 100;
    let (sender, receiver) = std::sync::mpsc::channel::<Instant>();
    let sleeper = thread::spawn(move || receiver.iter().map(|sent| sent.elapsed()).sum::<Duration>());
    for _ in 0..WAKES {
        thread::sleep(FALLING_ASLEEP);
        sender.send(Instant::now()).expect("the sleeper outlives the sender");
    }
    drop(sender);
    sleeper.join().expect("the sleeper does not panic").as_nanos() as f64 / f64::from(WAKES)
}
