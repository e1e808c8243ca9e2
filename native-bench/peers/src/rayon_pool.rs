//! rayon, on OS threads or on Web Workers.

use std::ops::Range;

use rayon::prelude::*;
use workcrew_bench_workload::flat::{self, Execute, Submit};
use workcrew_bench_workload::fork::{self, Join};
use workcrew_bench_workload::{Case, Entry, Task, Workload, checksum, leak, value_of};

use crate::with_oneshot::WithOneshot;

/// Enters a rayon pool whose threads the caller has started.
pub fn enter_rayon(threads: rayon::ThreadPool, case: Case) -> Entry {
    let pool = leak(Rayon(threads));
    if case.workload == Workload::InvokeAny {
        return flat::racing(case, move |index| {
            let first = || (0..case.batch).into_par_iter().find_map_any(|_| Some(value_of(index)));
            pool.0.install(first).expect("the batch is not empty")
        });
    }
    flat::executing(pool, case).or_else(|| flat::submitting(pool, case)).or_else(|| fork::joining(pool, case))
}

pub(crate) struct Rayon(pub(crate) rayon::ThreadPool);

impl Execute for Rayon {
    fn execute(&self, task: impl Task<()>) {
        self.0.spawn(task);
    }
}

impl WithOneshot for Rayon {
    fn execute_once(&self, task: impl FnOnce() + Send + 'static) {
        self.0.spawn(task);
    }
}

impl Submit for Rayon {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        self.receive_all(tasks)
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.0.install(task)
    }

    fn invoke_all(&self, indices: Range<usize>, work: impl Fn(usize) -> u64 + Send + Sync) -> u64 {
        checksum(self.0.install(|| indices.into_par_iter().map(work).collect::<Vec<_>>()))
    }
}

impl Join for Rayon {
    type Context<'a> = ();

    fn enter<T: Send>(&self, root: impl FnOnce(&mut ()) -> T + Send) -> T {
        self.0.install(|| root(&mut ()))
    }

    #[inline]
    fn join<A: Send, B: Send>(
        _: &mut (),
        left: impl FnOnce(&mut ()) -> A + Send,
        right: impl FnOnce(&mut ()) -> B + Send,
    ) -> (A, B) {
        rayon::join(|| left(&mut ()), || right(&mut ()))
    }
}
