//! A round's pool: random settings, hooks that count and panic, and a thread factory that fails.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use workcrew::prelude::*;

use crate::ledger::{Counter, Counts, Ledger};

pub const MOST_THREADS: usize = 4;

#[derive(Debug)]
pub struct Settings {
    queue: Queue,
    growth: Growth,
    when_full: WhenFull,
    sizes: (usize, usize),
    keep_alive: Duration,
    delayed_after_shutdown: bool,
    periodic_after_shutdown: bool,
    failed_start_percent: u32,
    hook_panic_percent: u32,
    /// Without hooks, tasks take the pool's fastest path.
    has_task_hooks: bool,
}

pub fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn keep_alive(rng: &mut Rng) -> Duration {
    Duration::from_micros(one_of(rng, &[1, 50, 1_000, 3_600_000_000]))
}

fn sizes(rng: &mut Rng, queue: Queue, growth: Growth) -> (usize, usize) {
    let core = rng.usize(..=MOST_THREADS);
    let can_grow = queue != Queue::Unbounded || growth == Growth::BeforeQueueing;
    (core, if can_grow { rng.usize(core.max(1)..=MOST_THREADS) } else { core.max(1) })
}

impl Settings {
    pub fn random(rng: &mut Rng) -> Self {
        use {Queue::*, WhenFull::*};
        let queue =
            one_of(rng, &[Unbounded, Unbounded, Unbounded, Handoff, Bounded(1), Bounded(3), Bounded(40)]);
        let growth = one_of(rng, &[Growth::WhenQueueFull, Growth::BeforeQueueing]);
        Self {
            queue,
            growth,
            when_full: one_of(rng, &[Abort, CallerRuns, Discard, DiscardOldest, Block, Block]),
            sizes: sizes(rng, queue, growth),
            keep_alive: keep_alive(rng),
            delayed_after_shutdown: rng.bool(),
            periodic_after_shutdown: rng.bool(),
            failed_start_percent: one_of(rng, &[0, 0, 0, 20, 70]),
            hook_panic_percent: one_of(rng, &[0, 0, 10]),
            has_task_hooks: rng.bool(),
        }
    }

    /// A valid core and max for this pool.
    pub fn new_sizes(&self, rng: &mut Rng) -> (usize, usize) {
        sizes(rng, self.queue, self.growth)
    }

    pub fn build(&self, ledger: &Arc<Ledger>) -> ThreadPool {
        let hook = |counter: fn(&Counts) -> Option<&Counter>| {
            let (ledger, percent) = (Arc::clone(ledger), self.hook_panic_percent);
            move || {
                counter(&ledger.counts).map(Counter::bump);
                ledger.maybe_panic(percent);
            }
        };
        let started = hook(|counts| Some(&counts.threads_started));
        let stopped = hook(|counts| Some(&counts.threads_stopped));
        let (rejected, failed, after) =
            (hook(|_| None), hook(|_| None), hook(|counts| Some(&counts.after_task)));
        let (factory_ledger, percent) = (Arc::clone(ledger), self.failed_start_percent);
        let mut builder = ThreadPool::builder()
            .core_threads(self.sizes.0)
            .max_threads(self.sizes.1)
            .keep_alive(self.keep_alive)
            .queue(self.queue)
            .growth(self.growth)
            .when_full(self.when_full)
            .run_delayed_after_shutdown(self.delayed_after_shutdown)
            .run_periodic_after_shutdown(self.periodic_after_shutdown)
            .thread_factory(move |thread| start(thread, &factory_ledger, percent))
            .on_thread_start(move |_| started())
            .on_thread_stop(move |_| stopped())
            .on_reject(move |_| rejected())
            .on_error(move |_| failed())
            .on_terminated(hook(|counts| Some(&counts.terminations)));
        if self.has_task_hooks {
            builder =
                builder.before_task(hook(|counts| Some(&counts.before_task))).after_task(move |_| after());
        }
        builder.build().expect("the settings are valid")
    }
}

/// Starts the thread, or fails in one of the ways that a factory can.
fn start(thread: NewThread, ledger: &Ledger, failure_percent: u32) -> Result<(), StartError> {
    let mut rng = ledger.rng();
    if rng.u32(..100) >= failure_percent {
        return thread.start();
    }
    ledger.counts.failed_starts.bump();
    let cause = StartError::new("an injected failure");
    match rng.u32(..4) {
        0 => return Err(cause),
        1 => ledger.maybe_panic(100),
        2 => thread.fail(cause),
        _ => drop((ledger.host.spawn)(Box::new(|| thread.fail(cause)))),
    }
    Ok(())
}
