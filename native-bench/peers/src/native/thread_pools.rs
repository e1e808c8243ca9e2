//! threadpool, affinitypool, qubit-thread-pool, and plain threads on a bounded channel.

use std::convert::Infallible;
use std::thread;

use futures_lite::future::block_on;
use qubit_executor::service::ExecutorService;
use qubit_thread_pool::FixedThreadPool;
use workcrew_bench_workload::flat::{self, Execute, Submit, await_all};
use workcrew_bench_workload::{Case, Entry, QUEUE_CAPACITY, Task, Workload, checksum, leak};

use crate::with_oneshot::WithOneshot;

pub fn threadpool(case: Case) -> Entry {
    let pool = leak(Threadpool(threadpool::ThreadPool::new(case.workers)));
    flat::executing(pool, case).or_else(|| flat::submitting(pool, case))
}

pub struct Threadpool(pub threadpool::ThreadPool);

impl Execute for Threadpool {
    fn execute(&self, task: impl Task<()>) {
        self.0.execute(task);
    }
}

impl WithOneshot for Threadpool {
    fn execute_once(&self, task: impl FnOnce() + Send + 'static) {
        self.0.execute(task);
    }
}

impl Submit for Threadpool {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        self.receive_all(tasks)
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.send(task).recv().expect("tasks succeed")
    }
}

/// Dropping one of its futures cancels the task, so it has no fire and forget.
pub fn affinitypool(case: Case) -> Entry {
    flat::submitting(leak(Affinitypool(affinitypool::Threadpool::new(case.workers))), case)
}

struct Affinitypool(affinitypool::Threadpool);

impl Submit for Affinitypool {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        block_on(await_all(tasks.map(|task| self.0.spawn(task)).collect()))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        block_on(self.0.spawn(task))
    }
}

pub fn qubit(case: Case) -> Entry {
    let builder = FixedThreadPool::builder().pool_size(case.workers);
    let builder = match case.workload {
        Workload::CallerRuns | Workload::Block => builder.queue_capacity(QUEUE_CAPACITY),
        _ => builder.unbounded_queue(),
    };
    let caller_runs = case.workload == Workload::CallerRuns;
    let pool = leak(Qubit { pool: builder.build().expect("qubit starts"), caller_runs });
    flat::executing(pool, case).or_else(|| flat::submitting(pool, case))
}

struct Qubit {
    pool: FixedThreadPool,
    caller_runs: bool,
}

impl Execute for Qubit {
    /// It only refuses when full, so the caller supplies the policy.
    fn execute(&self, task: impl Task<()>) {
        let runnable = move || {
            task();
            Ok::<(), Infallible>(())
        };
        while self.pool.submit(runnable).is_err() {
            if self.caller_runs {
                return task();
            }
            thread::yield_now();
        }
    }
}

impl Qubit {
    fn submit<T: Task<u64>>(&self, task: T) -> impl FnOnce() -> u64 + use<T> {
        let handle =
            self.pool.submit_callable(move || Ok::<u64, Infallible>(task())).expect("the queue has no bound");
        move || handle.get().expect("tasks succeed")
    }
}

impl Submit for Qubit {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        let results: Vec<_> = tasks.map(|task| self.submit(task)).collect();
        checksum(results.into_iter().map(|get| get()))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.submit(task)()
    }
}

/// The bounded pool that Rust programmers write by hand: no life cycle, no statistics, no care for panics.
pub fn crossbeam_channel(case: Case) -> Entry {
    let (sender, receiver) = crossbeam_channel::bounded::<Box<dyn FnOnce() + Send>>(QUEUE_CAPACITY);
    for receiver in vec![receiver; case.workers] {
        thread::spawn(move || receiver.into_iter().for_each(|task| task()));
    }
    flat::executing(leak(Channel { sender, caller_runs: case.workload == Workload::CallerRuns }), case)
}

struct Channel {
    sender: crossbeam_channel::Sender<Box<dyn FnOnce() + Send>>,
    caller_runs: bool,
}

impl Execute for Channel {
    fn execute(&self, task: impl Task<()>) {
        if !self.caller_runs {
            self.sender.send(Box::new(task)).expect("the workers never end");
        } else if let Err(full) = self.sender.try_send(Box::new(task)) {
            full.into_inner()();
        }
    }
}
