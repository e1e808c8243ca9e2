//! The seeded load that every pool of a sweep is given.

use std::time::Duration;

use super::SizingSetup;

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// When it is meant to arrive, however the pool is doing.
    pub at: Duration,
    pub cost: Duration,
}

/// Bursts arrive as a Poisson process and have geometric sizes. Costs are exponential.
pub(super) fn arrivals(setup: &SizingSetup) -> Vec<Arrival> {
    let mut random = fastrand::Rng::with_seed(setup.seed.into());
    let exponential = |random: &mut fastrand::Rng, mean: f64| {
        Duration::from_secs_f64(mean * (1.0 - random.f64()).ln().abs())
    };
    let gap = f64::from(setup.burst) / f64::from(setup.arrivals_per_second);
    let mut at = Duration::ZERO;
    let next = |_| {
        if random.u32(0..setup.burst) == 0 {
            at += exponential(&mut random, gap);
        }
        Arrival { at, cost: exponential(&mut random, f64::from(setup.cost_ms) / 1000.0) }
    };
    (0..setup.arrivals).map(next).collect()
}
