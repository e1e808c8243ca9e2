//! tokio and async-executor.

use std::future::pending;
use std::thread;
use std::time::Duration;

use async_executor::{Executor, StaticExecutor};
use futures_lite::future::block_on;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};
use workcrew_bench_workload::flat::{self, Execute, Spawn, Submit, await_all};
use workcrew_bench_workload::timing::{self, Schedule};
use workcrew_bench_workload::{Case, Entry, Task, Workload, leak, value_of};

/// How many tasks a lane takes from its channel at once.
const LANE_BATCH: usize = 256;

pub fn tokio_runtime(case: Case) -> Runtime {
    let mut builder = Builder::new_multi_thread();
    // The time driver makes parking dearer, so only the workloads that need it have it.
    if matches!(case.workload, Workload::Timers | Workload::Lateness) {
        builder.enable_time();
    }
    builder.worker_threads(case.workers).build().expect("tokio starts")
}

/// Tasks as futures on the multi-threaded runtime.
pub fn tokio(case: Case) -> Entry {
    let pool = leak(Tokio(tokio_runtime(case)));
    match case.workload {
        Workload::Serial => flat::in_lanes(case, || TokioLane::new(&pool.0)),
        Workload::InvokeAny => flat::racing(case, move |index| {
            pool.0.block_on(async {
                let mut racers: JoinSet<u64> =
                    (0..case.batch).map(|_| async move { value_of(index) }).collect();
                racers.join_next().await.expect("the batch is not empty").expect("tasks succeed")
            })
        }),
        _ => flat::executing(pool, case)
            .or_else(|| flat::submitting(pool, case))
            .or_else(|| flat::spawning(pool, case))
            .or_else(|| timing::scheduling(pool, case)),
    }
}

struct Tokio(Runtime);

pub async fn joined(handle: JoinHandle<u64>) -> u64 {
    handle.await.expect("tasks succeed")
}

impl Execute for Tokio {
    fn execute(&self, task: impl Task<()>) {
        self.0.spawn(async move { task() });
    }
}

impl Submit for Tokio {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        block_on(await_all(tasks.map(|task| joined(self.0.spawn(async move { task() }))).collect()))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        block_on(joined(self.0.spawn(async move { task() })))
    }
}

impl Spawn for Tokio {
    fn spawn(&self, future: impl Future<Output = u64> + Send + 'static) -> impl Future<Output = u64> + Send {
        joined(self.0.spawn(future))
    }

    fn block_on(&self, future: impl Future<Output = u64>) -> u64 {
        block_on(future)
    }
}

impl Schedule for Tokio {
    type Timer = JoinHandle<()>;

    fn schedule(&self, delay: Duration, task: impl Task<()>) -> Self::Timer {
        self.0.spawn(async move {
            tokio::time::sleep(delay).await;
            task();
        })
    }

    fn cancel_all(&self, timers: Vec<Self::Timer>) -> usize {
        timers.iter().for_each(JoinHandle::abort);
        timers.into_iter().map(block_on).filter(Result::is_err).count()
    }
}

/// A task that runs what arrives on a channel.
struct TokioLane(mpsc::UnboundedSender<Box<dyn FnOnce() + Send>>);

impl TokioLane {
    fn new(runtime: &Runtime) -> Self {
        let (sender, mut receiver) = mpsc::unbounded_channel::<Box<dyn FnOnce() + Send>>();
        runtime.spawn(async move {
            let mut tasks = Vec::new();
            while receiver.recv_many(&mut tasks, LANE_BATCH).await > 0 {
                tasks.drain(..).for_each(|task| task());
            }
        });
        Self(sender)
    }
}

impl Execute for TokioLane {
    fn execute(&self, task: impl Task<()>) {
        assert!(self.0.send(Box::new(task)).is_ok(), "the lane has ended");
    }
}

/// Tasks through `spawn_blocking`, which is what tokio recommends for closures.
pub fn tokio_blocking(case: Case) -> Entry {
    let runtime =
        Builder::new_current_thread().max_blocking_threads(case.workers).build().expect("tokio starts");
    let pool = leak(TokioBlocking(runtime));
    flat::executing(pool, case).or_else(|| flat::submitting(pool, case))
}

struct TokioBlocking(Runtime);

impl Execute for TokioBlocking {
    fn execute(&self, task: impl Task<()>) {
        self.0.spawn_blocking(task);
    }
}

impl Submit for TokioBlocking {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        block_on(await_all(tasks.map(|task| joined(self.0.spawn_blocking(task))).collect()))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        block_on(joined(self.0.spawn_blocking(task)))
    }
}

/// The leaked executor, which keeps no list of its tasks and so spawns single ones fastest.
pub fn async_executor(case: Case) -> Entry {
    let executor = Executor::new().leak();
    for _ in 0..case.workers {
        thread::spawn(|| block_on(executor.run(pending::<()>())));
    }
    let pool = leak(Leaked(executor));
    flat::executing(pool, case)
        .or_else(|| flat::submitting(pool, case))
        .or_else(|| flat::spawning(pool, case))
}

struct Leaked(&'static StaticExecutor);

impl Execute for Leaked {
    fn execute(&self, task: impl Task<()>) {
        self.0.spawn(async move { task() }).detach();
    }
}

impl Submit for Leaked {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        block_on(await_all(tasks.map(|task| self.0.spawn(async move { task() })).collect()))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        block_on(self.0.spawn(async move { task() }))
    }
}

impl Spawn for Leaked {
    fn spawn(&self, future: impl Future<Output = u64> + Send + 'static) -> impl Future<Output = u64> + Send {
        self.0.spawn(future)
    }

    fn block_on(&self, future: impl Future<Output = u64>) -> u64 {
        block_on(future)
    }
}

/// The ordinary executor, which alone has `spawn_many`.
pub fn async_executor_many(case: Case) -> Entry {
    let pool = leak(SpawnMany(Executor::new()));
    for _ in 0..case.workers {
        thread::spawn(|| block_on(pool.0.run(pending::<()>())));
    }
    flat::submitting(pool, case)
}

struct SpawnMany(Executor<'static>);

impl Submit for SpawnMany {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        let mut handles = Vec::new();
        self.0.spawn_many(tasks.map(|task| async move { task() }), &mut handles);
        block_on(await_all(handles))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.submit_all([task].into_iter())
    }
}
