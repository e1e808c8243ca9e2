//! chili.

use std::num::NonZero;

use workcrew_bench_workload::fork::{self, Join};
use workcrew_bench_workload::{Case, Entry, leak};

pub fn chili(case: Case) -> Entry {
    // The count includes the calling thread, which works too. The heartbeat thread is extra.
    let config = chili::Config { thread_count: NonZero::new(case.workers), ..Default::default() };
    fork::joining(leak(Chili(chili::ThreadPool::with_config(config))), case)
}

struct Chili(chili::ThreadPool);

impl Join for Chili {
    type Context<'a> = chili::Scope<'a>;

    fn enter<T: Send>(&self, root: impl FnOnce(&mut chili::Scope<'_>) -> T + Send) -> T {
        root(&mut self.0.scope())
    }

    #[inline]
    fn join<A: Send, B: Send>(
        scope: &mut chili::Scope<'_>,
        left: impl FnOnce(&mut chili::Scope<'_>) -> A + Send,
        right: impl FnOnce(&mut chili::Scope<'_>) -> B + Send,
    ) -> (A, B) {
        scope.join(left, right)
    }
}
