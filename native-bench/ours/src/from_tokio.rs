//! Handles awaited inside a tokio runtime.

use std::ops::Range;

use workcrew::prelude::*;
use workcrew_bench_workload::{Case, Entry, Task, flat, leak};

use crate::{ADMITTED, awaited, batch_checksum, submit_and_await};

pub fn enter(pool: ThreadPool, case: Case) -> Entry {
    let runtime = tokio::runtime::Builder::new_current_thread().build().expect("tokio starts");
    flat::submitting(leak(FromTokio { pool, runtime }), case)
}

struct FromTokio {
    pool: ThreadPool,
    runtime: tokio::runtime::Runtime,
}

impl flat::Submit for FromTokio {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        self.runtime.block_on(submit_and_await(&self.pool, tasks))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.runtime.block_on(awaited(self.pool.submit(task).expect(ADMITTED)))
    }

    fn invoke_all(&self, indices: Range<usize>, work: impl Fn(usize) -> u64 + Copy + Send + 'static) -> u64 {
        let batch = self.pool.invoke_all(indices.map(|index| move || work(index)));
        batch_checksum(self.runtime.block_on(batch))
    }
}
