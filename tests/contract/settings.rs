//! The builder's checks and the presets.

use crate::support::*;

#[track_caller]
fn assert_names<T>(result: Result<T, BuildError>, settings: &[&str]) -> String {
    let error = result.err().expect("the setting was accepted");
    let message = error.to_string();
    assert!(settings.contains(&error.setting()) && message.contains(error.setting()), "{message}");
    message
}

#[apply(contract)]
fn a_bad_size_is_an_error_that_names_the_setting() {
    let either = ["core_threads", "max_threads"];
    assert_names(ThreadPool::builder().max_threads(0).build(), &["max_threads"]);
    assert_names(sized(3, 2, Queue::Bounded(1)).build(), &either);
    assert_names(executors::fixed(0), &either);
    assert_names(ThreadPoolBuilder::bounded_elastic().max_threads(0).build(), &["max_threads"]);
}

#[apply(contract)]
fn extreme_settings_work_or_are_named_but_never_panic() {
    let extremes = [
        sized(1, usize::MAX, Queue::Handoff),
        sized(usize::MAX, usize::MAX, Queue::Unbounded),
        sized(1, 1, Queue::Bounded(usize::MAX)),
        sized(1, 1, Queue::Bounded(0)),
        sized(0, 1, Queue::Unbounded).keep_alive(Duration::MAX),
        ThreadPool::builder().core_threads(0),
        workers(1).name(""),
        workers(1).name("nul\0byte"),
        workers(1).stack_size(0),
    ];
    for builder in extremes {
        match builder.build() {
            Ok(pool) => assert_eq!(pool.submit(|| 7)?.get(), Ok(7)),
            Err(error) => assert!(error.to_string().contains(error.setting()), "{error}"),
        }
    }
}

#[apply(contract)]
fn a_max_that_can_never_be_reached_is_refused_with_the_remedy() {
    let message = assert_names(sized(2, 5, Queue::Unbounded).build(), &["max_threads"]);
    assert!(message.contains("Bounded") && message.contains("BeforeQueueing"), "{message}");
}

#[apply(contract)]
fn core_timeout_and_zero_keep_alive_exclude_each_other_in_either_order() {
    let either = ["keep_alive", "core_timeout"];
    assert_names(workers(1).core_timeout(true).keep_alive(Duration::ZERO).build(), &either);
    assert_names(
        workers(1).core_timeout(true).keep_alive(HOUR).build()?.set_keep_alive(Duration::ZERO),
        &either,
    );
    assert_names(workers(1).keep_alive(Duration::ZERO).build()?.set_core_timeout(true), &either);
}

#[apply(contract)]
fn a_size_that_is_left_out_follows_the_other_or_the_cpu_count() {
    let cpus = workcrew::platform::parallelism();
    let cases = [
        (ThreadPool::builder(), cpus),
        (ThreadPoolBuilder::parallel(), cpus),
        (ThreadPool::builder().core_threads(7), 7),
        (ThreadPool::builder().max_threads(9), 9),
    ];
    for (builder, size) in cases {
        let stats = builder.build()?.stats();
        assert_eq!((stats.core_threads, stats.max_threads), (size, size));
    }
}

#[apply(contract)]
fn fixed_and_scheduled_pools_keep_their_size_and_queue_without_limit() {
    for pool in [executors::fixed(2)?, executors::scheduled(2)?] {
        let _gate = occupy(&pool, 2);
        for _ in 0..5000 {
            pool.execute(|| ())?;
        }
        assert_eq!((pool.stats().threads, pool.stats().queued), (2, 5000));
    }
}

#[apply(contract)]
fn a_cached_pool_starts_a_thread_only_when_none_is_idle() {
    let pool = executors::cached()?;
    assert_eq!(pool.stats().core_threads, 0);
    drop(occupy(&pool, 5));
    eventually(|| pool.stats().idle == 5);
    let _gate = occupy(&pool, 5);
    assert_eq!(pool.stats().largest, 5);
}

#[apply(contract)]
fn a_cached_pool_grows_to_its_cap_and_then_queues() {
    assert_eq!(executors::cached()?.stats().max_threads, executors::CACHED_MAX_THREADS);
    let pool = ThreadPoolBuilder::cached().max_threads(3).build()?;
    let gate = occupy(&pool, 3);
    let extra = pool.submit(|| 7)?;
    assert_eq!((pool.stats().threads, pool.stats().queued), (3, 1));
    gate.open();
    assert_eq!(extra.get(), Ok(7));
}

#[apply(contract)]
fn a_single_pool_cannot_be_resized() {
    let pool = executors::single()?;
    assert!(pool.resize(2, 2).is_err());
    assert_eq!(pool.stats().max_threads, 1);
}

#[apply(contract)]
fn a_single_pool_keeps_its_order_across_a_panic() {
    let (pool, _errors) = reporting(ThreadPoolBuilder::single());
    let log = Log::default();
    for index in 0..20 {
        pool.execute(log.task(index))?;
        if index == 10 {
            pool.execute(boom::<()>)?;
        }
    }
    assert_eq!(log.wait_for(20), Vec::from_iter(0..20));
}

#[apply(contract)]
fn threads_are_numbered_from_one_after_the_pools_name() {
    let pool = workers(2).name("notify").build()?;
    let gate = Gate::default();
    let names = pool.invoke_all([gate.then(current::thread_name), gate.then(current::thread_name)]);
    gate.wait_for(2);
    gate.open();
    let mut names: Vec<_> = names.get()?.into_iter().flatten().flatten().collect();
    names.sort();
    assert_eq!(names, ["notify-1", "notify-2"]);
}

#[apply(contract)]
fn the_threads_of_unnamed_pools_can_be_told_apart() {
    let name = || on_worker(&executors::fixed(1).unwrap(), |_| current::thread_name()).unwrap();
    let (first, second) = (name(), name());
    assert!(first != second && first.ends_with("-1") && second.ends_with("-1"), "{first}, {second}");
}

#[apply(contract)]
fn bounded_elastic_has_reactors_default_limits() {
    let private = ThreadPoolBuilder::bounded_elastic().build()?;
    for stats in [private.stats(), executors::bounded_elastic().stats()] {
        assert_eq!((stats.core_threads, stats.max_threads), (0, 10 * workcrew::platform::parallelism()));
    }
    let _gate = occupy(&private, 4);
    assert_eq!(private.stats().threads, 4);
}

#[apply(contract)]
fn the_shared_schedulers_outlive_their_users() {
    for shared in [executors::parallel, executors::bounded_elastic] {
        let later = shared().schedule(ms(5), || 7)?;
        assert_eq!(later.get(), Ok(7));
        let before = shared().stats().submitted;
        assert_eq!(shared().serial().submit(|| 8)?.get(), Ok(8));
        assert!(shared().stats().submitted > before);
    }
}
