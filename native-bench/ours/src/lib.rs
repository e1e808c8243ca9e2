//! workcrew as a contestant, through its public API and with its default settings.

#[cfg(not(target_family = "wasm"))]
mod from_tokio;

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use workcrew::prelude::*;
use workcrew_bench_workload::flat::{self, await_all};
use workcrew_bench_workload::timing::DISTANT;
use workcrew_bench_workload::{
    Case, Entry, QUEUE_CAPACITY, Task, Workload, checksum, entry, fork, leak, timing, value_of,
};

const ADMITTED: &str = "the pool admits every task";
const SUCCEEDS: &str = "tasks succeed";

/// Sets up one of our ways in for a case.
pub fn enter(name: &str, case: Case) -> Entry {
    let builder = ThreadPool::builder().core_threads(case.workers);
    let builder = match case.workload {
        Workload::CallerRuns => builder.queue(Queue::Bounded(QUEUE_CAPACITY)).when_full(WhenFull::CallerRuns),
        Workload::Block => builder.queue(Queue::Bounded(QUEUE_CAPACITY)).when_full(WhenFull::Block),
        _ => builder,
    };
    let build = |builder: ThreadPoolBuilder| builder.build().expect("the settings are valid");
    match name {
        "workcrew" | "workcrew-in-span" => direct(build(builder), case),
        "workcrew-hooks" => direct(build(builder.before_task(|| ()).after_task(|_| ())), case),
        "workcrew-dyn" => through(Arc::new(build(builder)) as Arc<dyn Executor>, case),
        #[cfg(not(target_family = "wasm"))]
        "workcrew-await" => from_tokio::enter(build(builder), case),
        // `try_map` keeps a stage for each step, as any chain does whose type changes.
        "workcrew-separate" => {
            chain(case, |stage| stage.try_map(|value| Ok::<_, TaskError>(flat::chain_step(value))))
        }
        _ => None,
    }
}

fn through(executor: impl Executor + 'static, case: Case) -> Entry {
    let ours = leak(Ours(executor));
    flat::executing(ours, case).or_else(|| flat::submitting(ours, case))
}

fn chain(case: Case, link: impl Fn(Handle<u64>) -> Handle<u64> + 'static) -> Entry {
    entry(move || {
        let (promise, head) = Promise::new();
        let tail = (0..case.tasks).fold(head, |stage, _| link(stage));
        promise.complete(0);
        tail.get().expect(SUCCEEDS)
    })
}

fn direct(pool: ThreadPool, case: Case) -> Entry {
    let ours = leak(Ours(pool.clone()));
    match case.workload {
        Workload::InvokeAny => flat::racing(case, move |index| {
            let racers = (0..case.batch).map(|_| move || Ok::<u64, TaskError>(value_of(index)));
            pool.invoke_any(racers).get().expect(SUCCEEDS)
        }),
        Workload::Chain => chain(case, |stage| stage.map(flat::chain_step)),
        Workload::Serial => flat::in_lanes(case, || Ours(pool.serial())),
        Workload::Idle => {
            pool.schedule(DISTANT, || ()).expect(ADMITTED).detach();
            through(pool, case)
        }
        _ => through(pool, case)
            .or_else(|| flat::spawning(ours, case))
            .or_else(|| fork::joining(ours, case))
            .or_else(|| timing::scheduling(ours, case)),
    }
}

/// An executor or a lane, as the workloads see it.
pub struct Ours<E>(pub E);

impl<E: Executor + 'static> flat::Execute for Ours<E> {
    fn execute(&self, task: impl Task<()>) {
        self.0.execute(task).expect(ADMITTED);
    }
}

impl<E: Executor + 'static> flat::Submit for Ours<E> {
    fn submit_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        let handles: Vec<_> = tasks.map(|task| self.0.submit(task).expect(ADMITTED)).collect();
        checksum(handles.into_iter().map(|handle| handle.get().expect(SUCCEEDS)))
    }

    fn round_trip(&self, task: impl Task<u64>) -> u64 {
        self.0.submit(task).expect(ADMITTED).get().expect(SUCCEEDS)
    }

    fn invoke_all(&self, indices: Range<usize>, work: impl Fn(usize) -> u64 + Copy + Send + 'static) -> u64 {
        batch_checksum(self.0.invoke_all(indices.map(|index| move || work(index))).get())
    }
}

fn batch_checksum(batch: Result<Vec<Result<u64, TaskError>>, TaskError>) -> u64 {
    checksum(batch.expect(ADMITTED).into_iter().map(|result| result.expect(SUCCEEDS)))
}

/// Submits every task, then awaits each result.
pub async fn submit_and_await(pool: &ThreadPool, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
    await_all(tasks.map(|task| awaited(pool.submit(task).expect(ADMITTED))).collect()).await
}

async fn awaited(handle: Handle<u64>) -> u64 {
    handle.await.expect(SUCCEEDS)
}

impl flat::Spawn for Ours<ThreadPool> {
    fn spawn(&self, future: impl Future<Output = u64> + Send + 'static) -> impl Future<Output = u64> + Send {
        awaited(self.0.spawn(future).expect(ADMITTED))
    }

    fn block_on(&self, future: impl Future<Output = u64>) -> u64 {
        futures_lite::future::block_on(future)
    }
}

impl fork::Join for Ours<ThreadPool> {
    type Context<'a> = Fork<'a>;

    fn enter<T: Send>(&self, root: impl FnOnce(&mut Fork<'_>) -> T + Send) -> T {
        self.0.fork_join(root).expect(SUCCEEDS)
    }

    #[inline]
    fn join<A: Send, B: Send>(
        fork: &mut Fork<'_>,
        left: impl FnOnce(&mut Fork<'_>) -> A + Send,
        right: impl FnOnce(&mut Fork<'_>) -> B + Send,
    ) -> (A, B) {
        fork.join(left, right)
    }
}

impl timing::Schedule for Ours<ThreadPool> {
    type Timer = Handle<()>;

    fn schedule(&self, delay: Duration, task: impl Task<()>) -> Handle<()> {
        self.0.schedule(delay, task).expect(ADMITTED)
    }

    fn cancel_all(&self, timers: Vec<Handle<()>>) -> usize {
        timers.into_iter().filter(Handle::cancel).count()
    }
}
