//! The whole pool under shuttle: the soak's rounds, made small, on schedules that a seed decides.
//!
//! `WORKCREW_SEEDS=FIRST..END` chooses the rounds. Panics are not injected, because shuttle's threads share one
//! real thread and so would all seem to be panicking.

extern crate workcrew_models as workcrew;

#[expect(dead_code, reason = "only the soak's command reports a round")]
#[path = "../../soak/src/lib.rs"]
mod soak;

use std::ops::Range;

use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};
use soak::*;
use workcrew::world::{self, Timing};

const SEEDS: Range<u64> = 0..2_000;
const SCHEDULES_PER_ROUND: usize = 5;

const SHUTTLE: Host = Host {
    most_clients: 3,
    most_operations: 8,
    injects_panics: false,
    spawn: |body| Box::new(world::spawn(body)),
    yield_now: world::yield_now,
    block_on: |wait| world::block_on(wait),
};

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("WORKCREW_SEEDS") else { return SEEDS };
    let parsed = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    parsed.expect("WORKCREW_SEEDS is a range such as 100..200")
}

fn explore<S: Scheduler + 'static>(name: &'static str, scheduler: impl Fn(u64) -> S) {
    for seed in seeds() {
        let mut config = Config::new();
        config.stack_size = 1 << 20;
        config.max_steps = MaxSteps::FailAfter(300_000);
        config.failure_persistence = FailurePersistence::None;
        config.silence_warnings = true;
        let timing = Timing { tick: [1, 1_000, 20_000][seed as usize % 3], early_timeouts: seed as u32 % 7 };
        Runner::new(scheduler(seed), config).run(move || {
            let round = Round::new(seed, SHUTTLE);
            let shown = round.clone();
            world::LABEL
                .set(Box::new(move || format!("{name} with WORKCREW_SEEDS={seed}..{}\n{shown}", seed + 1)));
            world::run(timing, || {
                if seed % 2 == 1 {
                    world::use_barrier();
                }
                round.run(&mut Totals::default());
            });
            // The round holds the pool's memory, which must go while shuttle still runs.
            world::LABEL.set(Box::new(String::new));
        });
    }
}

#[test]
fn random_schedules() {
    explore("random_schedules", |seed| RandomScheduler::new_from_seed(seed, SCHEDULES_PER_ROUND));
}

/// One thread runs far ahead of the others, which even switching almost never brings about.
#[test]
fn priority_schedules() {
    explore("priority_schedules", |seed| PctScheduler::new_from_seed(seed, 4, SCHEDULES_PER_ROUND));
}
