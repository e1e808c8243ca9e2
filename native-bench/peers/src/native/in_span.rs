//! Peers whose tasks run in the span that was current where they were submitted, as workcrew's do.

use futures_lite::future::block_on;
use tracing::{Instrument, Span};
use workcrew_bench_workload::flat::{self, Execute, Submit, await_all};
use workcrew_bench_workload::{Case, Entry, Task, leak};

use super::runtimes::joined;
use super::thread_pools::Threadpool;
use crate::rayon_pool::Rayon;
use crate::with_oneshot::WithOneshot;

pub fn enter(name: &str, case: Case) -> Entry {
    fn flat(pool: impl Execute + Submit, case: Case) -> Entry {
        let pool = leak(pool);
        flat::executing(pool, case).or_else(|| flat::submitting(pool, case))
    }
    match name {
        "rayon-in-span" => flat(InSpan(Rayon(super::rayon_threads(case))), case),
        "threadpool-in-span" => flat(InSpan(Threadpool(threadpool::ThreadPool::new(case.workers))), case),
        "tokio-in-span" => flat(Instrumented(super::runtimes::tokio_runtime(case)), case),
        _ => None,
    }
}

struct InSpan<P>(P);

impl<P: WithOneshot> WithOneshot for InSpan<P> {
    fn execute_once(&self, task: impl FnOnce() + Send + 'static) {
        let span = Span::current();
        self.0.execute_once(move || span.in_scope(task));
    }
}

impl<P: WithOneshot + Sync + 'static> Execute for InSpan<P> {
    fn execute(&self, task: impl Task<()>) {
        self.execute_once(task);
    }
}

impl<P: WithOneshot + Sync + 'static> Submit for InSpan<P> {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        self.receive_all(tasks)
    }
}

struct Instrumented(tokio::runtime::Runtime);

impl Execute for Instrumented {
    fn execute(&self, task: impl Task<()>) {
        self.0.spawn(async move { task() }.in_current_span());
    }
}

impl Submit for Instrumented {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        let handles = tasks.map(|task| joined(self.0.spawn(async move { task() }.in_current_span())));
        block_on(await_all(handles.collect()))
    }
}
