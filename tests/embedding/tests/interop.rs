//! The bridges to rayon, tracing and futures-task, with the real crates.
#![cfg(not(target_arch = "wasm32"))]

use std::time::Duration;

use futures_task::{FutureObj, Spawn};
use macro_rules_attribute::apply;
use rayon::prelude::*;
use tracing::{Span, info_span};
use tracing_subscriber::layer::{Identity, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};
use workcrew::interop::spawn_rayon_thread;
use workcrew::prelude::*;
use workcrew_tests::{Gate, Log, contract};

fn rayon_pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(spawn_rayon_thread).build().unwrap()
}

#[apply(contract)]
fn a_rayon_pool_gets_handles_and_batches() {
    let pool = rayon_pool(2);
    assert!(pool.submit(rayon::current_thread_index)?.get()?.is_some());
    assert_eq!(pool.invoke_all((1..4).map(|n| move || n * n)).get()?, [Ok(1), Ok(4), Ok(9)]);
    assert_eq!(pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u8>())).get()?, 7);
}

#[apply(contract)]
fn a_panic_on_a_rayon_pool_settles_its_handle_and_does_not_abort() {
    let pool = rayon_pool(1);
    let failed = pool.submit(|| -> u8 { panic!("no luck") })?.get();
    assert!(matches!(failed, Err(TaskError::Panicked(message)) if &*message == "no luck"));
    assert_eq!(pool.submit(|| 1)?.get()?, 1);
}

#[apply(contract)]
fn a_task_cancelled_in_rayons_queue_never_runs_and_the_rest_keep_their_order() {
    let (pool, gate, log) = (rayon_pool(1), Gate::default(), Log::default());
    pool.execute(gate.task())?;
    let [first, second, third] = [1, 2, 3].map(|n| pool.submit(log.task(n)).unwrap());
    assert!(second.cancel());
    gate.open();
    all_of([first, third]).get()?;
    assert_eq!(log.take(), [1, 3]);
}

#[apply(contract)]
fn par_iter_runs_on_threads_that_the_platform_started() {
    let pool = rayon_pool(2);
    assert_eq!(pool.install(|| (1..=1000u32).into_par_iter().sum::<u32>()), 500_500);
    assert_eq!(pool.broadcast(|_| std::thread::current().name().unwrap().to_owned()), ["rayon-1", "rayon-2"]);
}

#[apply(contract)]
fn a_rayon_thread_that_cannot_start_fails_the_build() {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(usize::MAX / 4);
    let error = builder.spawn_handler(spawn_rayon_thread).build().unwrap_err();
    assert!(error.to_string().contains("could not start a thread"), "{error}");
}

fn subscribe() {
    // Only the first test to get here succeeds, which serves them all. Without a layer, spans never close.
    _ = tracing::subscriber::set_global_default(Registry::default().with(Identity::new()));
}

fn span_name() -> Option<&'static str> {
    Span::current().metadata().map(|span| span.name())
}

#[apply(contract)]
fn a_span_follows_every_kind_of_task() {
    subscribe();
    let pool = executors::fixed(2)?;
    let (promise, later) = Promise::new();
    let entered = info_span!("request").entered();
    let nap = pool.sleep(Duration::from_millis(1));
    let (inner, batch) = (pool.clone(), pool.invoke_all([span_name; 2]));
    let handles = [
        pool.submit(span_name)?,
        pool.submit_fallible(move || inner.submit(span_name)?.get())?,
        pool.schedule(Duration::from_millis(1), span_name)?,
        pool.serial().submit(span_name)?,
        pool.spawn(async { nap.await.ok().and_then(|()| span_name()) })?,
        pool.submit_fork_join(|cx| cx.join(|_| (), |_| span_name()).1)?,
        later.map(|()| span_name()),
        Handle::ready(()).map_on(&pool, |()| span_name()),
    ];
    drop(entered);
    promise.complete(());
    assert_eq!(all_of(handles).get()?, [Some("request"); 8]);
    assert_eq!(batch.get()?, [Ok(Some("request")), Ok(Some("request"))]);
}

#[apply(contract)]
fn a_span_never_reaches_the_workers_next_task() {
    subscribe();
    let pool = executors::single()?;
    let panics = info_span!("first").in_scope(|| pool.submit(|| -> u8 { panic!("inside a span") }))?;
    assert!(panics.get().is_err());
    assert_eq!(pool.submit(span_name)?.get()?, None);
}

#[apply(contract)]
fn a_span_closes_with_its_task_even_if_the_handle_is_kept() {
    subscribe();
    let (pool, gate) = (executors::single()?, Gate::default());
    let span = info_span!("request");
    let id = span.id().unwrap();
    let is_open = || {
        tracing::dispatcher::get_default(|all| all.downcast_ref::<Registry>().unwrap().span(&id).is_some())
    };
    let kept = span.in_scope(|| pool.submit(gate.task()))?;
    drop(span);
    assert!(is_open());
    gate.open();
    pool.close()?;
    assert!(kept.is_done() && !is_open());
}

#[apply(contract)]
fn a_span_and_a_context_value_travel_together() {
    subscribe();
    let pool = executors::single()?;
    let read = || (span_name(), context::get::<u8>().as_deref().copied());
    let both = context::bind(7u8, || info_span!("request").in_scope(|| pool.submit(read)))?;
    assert_eq!(both.get()?, (Some("request"), Some(7)));
}

fn spawn_on(spawner: &dyn Spawn) -> Result<Handle<Option<String>>, futures_task::SpawnError> {
    let (promise, thread) = Promise::new();
    let future = async move { _ = promise.complete(current::thread_name()) };
    spawner.spawn_obj(FutureObj::new(Box::new(future))).map(|()| thread)
}

#[apply(contract)]
fn code_written_against_spawn_runs_on_each_scheduler() {
    let pool = ThreadPool::builder().core_threads(1).name("futures").build()?;
    assert_eq!(spawn_on(&pool)?.get()?.as_deref(), Some("futures-1"));
    assert_eq!(spawn_on(&pool.serial())?.get()?.as_deref(), Some("futures-1"));
    assert!(spawn_on(&executors::parallel())?.get()?.is_some());
    assert_eq!(spawn_on(&VirtualScheduler::new())?.get()?, None);
}

#[apply(contract)]
fn a_pool_that_is_shut_down_says_so_to_spawn() {
    let pool = executors::single()?;
    assert!(pool.status().is_ok());
    pool.shutdown();
    assert!(pool.status().is_err_and(|error| error.is_shutdown()));
    assert!(spawn_on(&pool).is_err_and(|error| error.is_shutdown()));
}
