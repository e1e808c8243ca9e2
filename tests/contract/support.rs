//! Pools in known states, and tasks with known outcomes.

use std::pin::Pin;
pub use std::sync::Arc;
use std::sync::atomic::AtomicBool;
pub use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
pub use std::task::Poll;
use std::task::{Context, Waker};
use std::thread::ThreadId;
pub use std::time::Duration;

pub use macro_rules_attribute::apply;
pub use web_time::Instant;
pub use workcrew::prelude::*;
pub use workcrew_tests::*;

pub const HOUR: Duration = Duration::from_secs(3600);
pub const FULL: TaskError = TaskError::Rejected(RejectReason::QueueFull);
pub const SHUT_DOWN: TaskError = TaskError::Rejected(RejectReason::Shutdown);
pub const CANCELLED: TaskError = TaskError::Cancelled;
pub const POLICIES: [WhenFull; 5] =
    [WhenFull::Abort, WhenFull::CallerRuns, WhenFull::Discard, WhenFull::DiscardOldest, WhenFull::Block];

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// How often to repeat a race. Unoptimised WebAssembly is that much slower.
pub const fn scaled(native: usize) -> usize {
    if cfg!(target_arch = "wasm32") { native / 20 } else { native }
}

pub fn thread_id() -> ThreadId {
    std::thread::current().id()
}

pub fn sized(core: usize, max: usize, queue: Queue) -> ThreadPoolBuilder {
    ThreadPool::builder().core_threads(core).max_threads(max).queue(queue)
}

pub fn workers(count: usize) -> ThreadPoolBuilder {
    sized(count, count, Queue::Unbounded)
}

/// The pool, and what reaches its `on_error`.
pub fn reporting(builder: ThreadPoolBuilder) -> (ThreadPool, Log<TaskError>) {
    let errors = Log::default();
    (builder.on_error(errors.hook()).build().unwrap(), errors)
}

/// Holds `count` workers at a gate.
#[track_caller]
pub fn occupy(executor: &impl Executor, count: usize) -> Gate {
    let gate = Gate::default();
    for held in 1..=count {
        executor.execute(gate.task()).unwrap();
        gate.wait_for(held);
    }
    gate
}

/// A pool whose core workers are all held at the gate.
#[track_caller]
pub fn busy(builder: ThreadPoolBuilder) -> (ThreadPool, Gate) {
    let pool = builder.build().unwrap();
    let gate = occupy(&pool, pool.stats().core_threads);
    (pool, gate)
}

/// One busy worker and a queue with this many free places.
#[track_caller]
pub fn busy_with_places(places: usize, policy: WhenFull) -> (ThreadPool, Gate) {
    busy(sized(1, 1, Queue::Bounded(places)).when_full(policy))
}

/// One busy worker and a full queue of one.
#[track_caller]
pub fn saturated(policy: WhenFull) -> (ThreadPool, Gate) {
    let (pool, gate) = busy_with_places(1, policy);
    pool.execute(|| ()).unwrap();
    (pool, gate)
}

pub fn closed_pool() -> ThreadPool {
    let pool = executors::fixed(1).unwrap();
    pool.close().unwrap();
    pool
}

/// Runs `body` as one of the pool's own tasks.
#[track_caller]
pub fn on_worker<T: Send + 'static>(
    pool: &ThreadPool,
    body: impl FnOnce(&ThreadPool) -> T + Send + 'static,
) -> T {
    let own = pool.clone();
    pool.submit(move || body(&own)).unwrap().get().unwrap()
}

/// Waits until nothing is left in the pool, and checks that each submission is counted exactly once.
#[track_caller]
pub fn at_rest(pool: &ThreadPool) -> Stats {
    let start = Instant::now();
    loop {
        let stats = pool.stats();
        let ended = stats.completed + stats.caller_ran + stats.rejected + stats.cancelled + stats.returned;
        if stats.active + stats.queued + stats.suspended + stats.starting == 0 && stats.submitted == ended {
            return stats;
        }
        assert!(start.elapsed() < PATIENCE, "the pool never came to rest: {stats:?}");
        std::thread::sleep(ms(1));
    }
}

/// The reason why a submission was refused.
#[track_caller]
pub fn refusal<T, F>(result: Result<T, Rejected<F>>) -> RejectReason {
    result.err().expect("the task was accepted").reason()
}

/// The outcome of a handle that must have settled already.
#[track_caller]
pub fn settled<T: Send + 'static>(handle: Handle<T>) -> Result<T, TaskError> {
    assert!(handle.is_done(), "the handle has not settled");
    handle.get()
}

pub fn pending() -> (Promise<u32>, Handle<u32>) {
    Promise::new()
}

pub fn failed(text: &str) -> TaskError {
    TaskError::failed(text)
}

pub fn fails() -> Result<u32, &'static str> {
    Err("no")
}

pub fn succeeds(value: u32) -> Result<u32, &'static str> {
    Ok(value)
}

pub fn boom<T>() -> T {
    panic!("boom")
}

pub fn is_boom(error: &TaskError) -> bool {
    matches!(error, TaskError::Panicked(message) if message.contains("boom"))
}

#[track_caller]
pub fn assert_boom<T>(outcome: Result<T, TaskError>) {
    let error = outcome.err();
    assert!(error.as_ref().is_some_and(is_boom), "expected the panic, got {error:?}");
}

/// A task that opens `started`, sleeps until it is cancelled, and then opens `interrupted`.
#[derive(Default)]
pub struct Sleeper {
    pub started: Latch,
    pub interrupted: Latch,
}

impl Sleeper {
    pub fn task(&self) -> impl Fn() + Clone + Send + use<> {
        let (started, interrupted) = (self.started.clone(), self.interrupted.clone());
        move || {
            started.open();
            if current::sleep(HOUR) == Err(CANCELLED) && current::is_cancelled() {
                interrupted.open();
            }
        }
    }

    /// Submits the task and waits until it runs.
    #[track_caller]
    pub fn start(executor: &impl Executor) -> (Self, Handle<()>) {
        let sleeper = Self::default();
        let handle = executor.submit(sleeper.task()).unwrap();
        sleeper.started.wait();
        (sleeper, handle)
    }
}

/// Counts the tokens that closures and results own.
#[derive(Clone, Default)]
pub struct Tokens {
    made: Counter,
    dropped: Counter,
}

/// Calls its closure when dropped.
pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

pub type Token = OnDrop<Box<dyn FnMut() + Send + Sync>>;

impl Tokens {
    pub fn make(&self) -> Token {
        self.made.add();
        OnDrop(Box::new(self.dropped.task()))
    }

    /// A task that owns a token.
    pub fn task(&self) -> impl FnMut() + Send + use<> {
        let token = self.make();
        move || _ = std::hint::black_box(&token)
    }

    #[track_caller]
    pub fn alive(&self) -> usize {
        let dropped = self.dropped.get();
        self.made.get().checked_sub(dropped).expect("a token was dropped twice")
    }
}

/// Notices two bodies that run at once.
#[derive(Clone, Default)]
pub struct Exclusive(Arc<(AtomicBool, AtomicBool)>);

impl Exclusive {
    pub fn run(&self, body: impl FnOnce()) {
        let (inside, overlapped) = &*self.0;
        overlapped.fetch_or(inside.swap(true, Relaxed), Relaxed);
        body();
        inside.store(false, Relaxed);
    }

    pub fn overlapped(&self) -> bool {
        self.0.1.load(Relaxed)
    }
}

/// Runs `body(index)` on each of `count` threads, which start together.
pub fn race<T: Send + 'static>(count: usize, body: impl Fn(usize) -> T + Clone + Send + 'static) -> Vec<T> {
    let meet = Counter::default().meeting(count);
    let start = |index| {
        let (meet, body) = (meet.clone(), body.clone());
        Thread::spawn(move || {
            meet();
            body(index)
        })
    };
    let threads: Vec<_> = (0..count).map(start).collect();
    threads.into_iter().map(Thread::join).collect()
}

pub fn poll_once<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

pub fn spin(turns: u32) {
    (0..turns).for_each(|_| std::hint::spin_loop());
}

/// Keeps `executor` busy with a task that resubmits itself, until `stop` opens.
pub fn churn(executor: impl Executor + Clone + 'static, laps: Counter, stop: Latch) {
    laps.add();
    if !stop.is_open() {
        _ = executor.clone().execute(move || churn(executor, laps, stop));
    }
}
