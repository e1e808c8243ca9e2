//! What the seed decides about one task.

use workcrew::TaskError;

/// One task's size and fate. They depend on the seed and the index alone, not on who runs it or when.
pub struct Plan {
    pub index: u32,
    pub count: u32,
    pub size: u32,
    fails: bool,
}

impl Plan {
    pub fn new(
        index: u32,
        count: u32,
        size: u32,
        spread_percent: u32,
        failure_percent: u32,
        seed: u32,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(u64::from(seed) << 32 | u64::from(index)).fork();
        let fails = random.u32(0..100) < failure_percent;
        let spread = size * spread_percent / 100;
        Self { index, count, size: random.u32(size - spread..=size + spread), fails }
    }

    /// The task's result: its value, unless it was chosen to fail.
    pub fn finish(&self, value: String) -> Result<String, TaskError> {
        if self.fails { Err(TaskError::failed("chosen to fail by the failure rate")) } else { Ok(value) }
    }
}
