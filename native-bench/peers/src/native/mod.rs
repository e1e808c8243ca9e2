//! The peers on OS threads.

mod chili_pool;
mod runtimes;
mod thread_pools;

use workcrew_bench_workload::{Case, Entry};

/// Sets up the peer of this name for a case.
pub fn enter(name: &str, case: Case) -> Entry {
    match name {
        "rayon" => {
            let threads = rayon::ThreadPoolBuilder::new().num_threads(case.workers).build();
            crate::enter_rayon(threads.expect("rayon starts"), case)
        }
        "chili" => chili_pool::chili(case),
        "tokio" => runtimes::tokio(case),
        "tokio-blocking" => runtimes::tokio_blocking(case),
        "async-executor" => runtimes::async_executor(case),
        "async-executor-many" => runtimes::async_executor_many(case),
        "threadpool" => thread_pools::threadpool(case),
        "affinitypool" => thread_pools::affinitypool(case),
        "qubit" => thread_pools::qubit(case),
        "crossbeam-channel" => thread_pools::crossbeam_channel(case),
        _ => None,
    }
}
