//! What the sweep and the parallel check measure with: a pool that is ready, and fixed work.

use workcrew::prelude::*;

/// A pool for one measurement. Leaving early cancels its tasks instead of waiting for them.
pub(crate) struct Bench(pub ThreadPool);

impl Bench {
    /// Waits until the threads are up: a Worker takes long enough to start to spoil a measurement.
    pub fn ready(builder: ThreadPoolBuilder, threads: u32) -> Result<Self, TaskError> {
        let pool =
            builder.name("measured").core_threads(threads as usize).max_threads(threads as usize).build()?;
        pool.prestart_all();
        crate::scenarios::wait_until(|| pool.stats().idle == pool.stats().threads)?;
        Ok(Self(pool))
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        drop(self.0.shutdown_now());
    }
}

/// Fixed work that touches no memory and cannot be optimised away. Returns a checksum.
// Browsers optimise a function only for its next call, so the hot loop is a call of its own.
#[inline(never)]
pub(crate) fn churn(seed: u64, rounds: u32) -> u64 {
    let mut state = std::hint::black_box(seed | 1);
    for _ in 0..rounds {
        state = (state ^ state >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    std::hint::black_box(state)
}
