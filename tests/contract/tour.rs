//! The whole public API as a user writes it: with the prelude alone, and with no more type annotations.

use std::error::Error;
use std::time::Duration;

use macro_rules_attribute::apply;
use workcrew::prelude::*;
use workcrew_tests::{Latch, contract};

const LIMIT: Duration = Duration::from_secs(3600);

fn alarm(reason: RejectReason) {
    eprintln!("{reason}");
}

fn send() {}

fn fetch(mirror: &str) -> std::io::Result<u64> {
    mirror.parse().map_err(std::io::Error::other)
}

fn fetch_a(mirror: String) -> std::io::Result<u64> {
    fetch(&mirror)
}

fn fetch_b(parts: Vec<u64>) -> std::io::Result<u64> {
    Ok(parts.into_iter().sum())
}

fn render(value: u64) -> String {
    value.to_string()
}

fn other_handle(text: String) -> Handle<usize> {
    Handle::ready(text.len())
}

#[apply(contract)]
#[expect(clippy::redundant_closure, reason = "closures must work as well as functions")]
fn building_and_submitting() {
    let pool: ThreadPool = ThreadPool::builder()
        .core_threads(2)
        .max_threads(5)
        .keep_alive(Duration::from_secs(60))
        .queue(Queue::Bounded(100))
        .growth(Growth::WhenQueueFull)
        .when_full(WhenFull::CallerRuns)
        .name("notify")
        .stack_size(256 * 1024)
        .thread_factory(|thread: NewThread| thread.start())
        .on_error(|error: &TaskError| eprintln!("{error}"))
        .on_reject(|reason: RejectReason| alarm(reason))
        .build()?;
    executors::fixed(4)?;
    executors::cached()?;
    executors::single()?;
    executors::scheduled(2)?;
    executors::parallel();
    executors::bounded_elastic();

    pool.execute(|| send())?;
    let h: Handle<u64> = pool.submit(|| 6 * 7)?;
    assert_eq!(h.get(), Ok(42));
    let h: Handle<u64> = pool.submit_fallible(|| "42".parse::<u64>())?;
    assert_eq!(h.get(), Ok(42));
    let h: Handle<u64> = pool.spawn(async { 42 })?;
    assert_eq!(h.get(), Ok(42));
    let h: Handle<Vec<Result<u64, TaskError>>> = pool.invoke_all((0..9).map(|i| move || i * i));
    assert_eq!(h.get()?[8], Ok(64));
    let mirrors = ["down", "42", "down"];
    let h: Handle<u64> = pool.invoke_any(mirrors.map(|m| move || fetch(m)));
    assert_eq!(h.get(), Ok(42));
    let tasks = mirrors.map(|m| move || fetch(m));
    assert_eq!(pool.invoke_all_timeout(tasks, LIMIT).get()?.len(), 3);
    assert_eq!(pool.invoke_any_timeout(tasks, LIMIT).get(), Ok(42));
    let (a, b) = (String::from("1"), vec![1, 1]);
    assert_eq!(pool.invoke_all_fallible(tasks![|| fetch_a(a), || fetch_b(b)]).get()?, [Ok(1), Ok(2)]);
}

#[apply(contract)]
#[expect(clippy::redundant_closure, reason = "closures must work as well as functions")]
fn handles_and_stages() {
    let (pool, scheduler) = (executors::fixed(2)?, VirtualScheduler::new());
    let h = pool.submit(|| 9u64)?;
    h.wait_timeout(LIMIT)?;
    assert!(!h.cancel() && h.is_done());
    let canceller = h.canceller().clone();
    assert!(!canceller.cancel());
    let exited: Handle<()> = canceller.exited();
    exited.detach();
    let chain = h
        .map(|v| v + 1)
        .map_on(&pool, render)
        .and_then(|v| other_handle(v))
        .recover(|_error| 0)
        .timeout(LIMIT);
    assert_eq!(chain.share().clone().get(), Ok(2));
    assert_eq!(pool.submit(|| fetch("7"))?.flatten().timeout_on(&scheduler, LIMIT).get(), Ok(7));
    let own = pool.clone();
    assert_eq!(Handle::ready(7).and_then(move |v| own.submit(move || v)).get(), Ok(7));
    assert_eq!(Handle::<u64>::failed(TaskError::TimedOut).get(), Err(TaskError::TimedOut));

    let handles = || vec![Handle::ready(1), Handle::ready(2)];
    assert_eq!([all_of(handles()).get()?, try_all_of(handles()).get()?], [[1, 2], [1, 2]]);
    assert_eq!(any_of(handles()).get(), Ok(1));
    let (promise, h) = Promise::<u64>::new();
    promise.complete(7);
    promise.fail(TaskError::Cancelled);
    assert_eq!(h.get(), Ok(7));
}

#[apply(contract)]
fn inside_a_task_and_shutting_down() {
    let (pool, socket) = (executors::fixed(2)?, Latch::default());
    let h = pool.submit_fallible(|| {
        current::sleep(Duration::from_millis(1))?;
        let _guard = current::on_cancel(move || socket.open());
        Ok::<_, TaskError>(current::is_cancelled())
    })?;
    assert_eq!(h.get(), Ok(false));

    pool.downgrade();
    pool.resize(3, 3)?;
    let stats = pool.stats();
    let _: ([usize; 3], [u64; 2]) =
        ([stats.threads, stats.active, stats.queued], [stats.completed, stats.rejected]);
    pool.shutdown();
    let unstarted: Vec<Job> = pool.shutdown_now();
    assert!(unstarted.is_empty());
    let end: Handle<()> = pool.terminated();
    let outcomes: [Result<(), TaskError>; 3] = [pool.await_termination(LIMIT), end.get(), pool.close()];
    assert_eq!(outcomes, [Ok(()), Ok(()), Ok(())]);
}

#[apply(contract)]
fn scheduling_and_forking() {
    fn fib(cx: &mut Fork<'_>, n: u32) -> u64 {
        if n < 2 {
            return n.into();
        }
        let (a, b) = cx.join(|cx| fib(cx, n - 1), |cx| fib(cx, n - 2));
        a + b
    }
    let (pool, delay, mut polls) = (executors::scheduled(2)?, Duration::from_millis(1), 0);
    assert_eq!(pool.schedule(delay, || 1)?.get(), Ok(1));
    let poll: Handle<()> =
        pool.schedule_at_fixed_rate(delay, delay, move || polls = std::hint::black_box(polls) + 1)?;
    let sync = pool.schedule_with_fixed_delay(delay, delay, move || fetch("1").map(drop))?;
    pool.sleep(delay).get()?;
    assert!(pool.now() >= delay && poll.cancel() && sync.cancel());
    let lane: Serial = pool.serial();
    assert_eq!(lane.submit(|| 1)?.get(), Ok(1));
    let clock = VirtualScheduler::new();
    clock.advance(Duration::from_secs(3600));
    assert_eq!(clock.now(), LIMIT);
    assert_eq!(pool.fork_join(|cx| fib(cx, 32))?, 2_178_309);
}

#[apply(contract)]
fn a_refusal_is_a_shareable_error_whatever_its_closure_holds() {
    fn is_shareable<T: Clone + Send + Sync + 'static>() {}
    is_shareable::<(ThreadPool, WeakPool, Serial, VirtualScheduler, Canceller, TaskError, SharedHandle<u8>)>(
    );

    let pool = executors::fixed(1)?;
    pool.shutdown();
    let refuse = || {
        let not_sync = std::cell::Cell::new(1);
        pool.submit(move || not_sync.get())
    };
    let boxed = || -> Result<_, Box<dyn Error + Send + Sync>> { Ok(refuse()?) };
    let any = || -> anyhow::Result<_> { Ok(refuse()?) };
    let message = refuse().unwrap_err().to_string();
    assert_eq!([boxed().unwrap_err().to_string(), any().unwrap_err().to_string()], [message.as_str(); 2]);
}
