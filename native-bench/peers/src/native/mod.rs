//! The peers on OS threads.

mod chili_pool;
#[cfg(feature = "tracing")]
mod in_span;
mod runtimes;
mod thread_pools;

use workcrew_bench_workload::{Case, Entry};

/// Sets up the peer of this name for a case.
pub fn enter(name: &str, case: Case) -> Entry {
    match name {
        "rayon" => crate::enter_rayon(rayon_threads(case), case),
        "chili" => chili_pool::chili(case),
        "tokio" => runtimes::tokio(case),
        "tokio-blocking" => runtimes::tokio_blocking(case),
        "async-executor" => runtimes::async_executor(case),
        "async-executor-many" => runtimes::async_executor_many(case),
        "threadpool" => thread_pools::threadpool(case),
        "affinitypool" => thread_pools::affinitypool(case),
        "qubit" => thread_pools::qubit(case),
        "crossbeam-channel" => thread_pools::crossbeam_channel(case),
        #[cfg(feature = "tracing")]
        _ if name.ends_with("-in-span") => in_span::enter(name, case),
        _ => None,
    }
}

fn rayon_threads(case: Case) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(case.workers).build().expect("rayon starts")
}
