//! Which submissions start a thread, which wait, and in what order they run.

use crate::support::*;

#[apply(contract)]
fn writes_are_visible_to_the_task_and_back() {
    let pool = executors::fixed(2)?;
    let cell = Arc::new(AtomicUsize::new(0));
    for round in rounds(2000) {
        cell.store(2 * round, Relaxed);
        let shared = cell.clone();
        let seen = pool.submit(move || shared.swap(2 * round + 1, Relaxed))?.get()?;
        assert_eq!((seen, cell.load(Relaxed)), (2 * round, 2 * round + 1));
    }
}

#[apply(contract)]
fn each_task_of_many_submitters_runs_exactly_once() {
    const EACH: usize = scaled(20_000);
    let pool = executors::fixed(3)?;
    let runs: Arc<[AtomicUsize]> = (0..4 * EACH).map(|_| AtomicUsize::new(0)).collect();
    let (shared, counts) = (pool.clone(), runs.clone());
    race(4, move |submitter| {
        for index in submitter * EACH..(submitter + 1) * EACH {
            let counts = counts.clone();
            shared.execute(move || _ = counts[index].fetch_add(1, Relaxed)).unwrap();
        }
    });
    pool.close()?;
    assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
    assert_eq!(at_rest(&pool).completed, 4 * EACH as u64);
}

#[apply(contract)]
fn closures_and_results_of_any_size_and_alignment_arrive_intact() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(256))]
    struct Aligned(u8);

    fn round_trip<T: Copy + PartialEq + Send + std::fmt::Debug + 'static>(pool: &ThreadPool, value: T) {
        let echo = move || {
            assert!(std::hint::black_box(&raw const value).is_aligned());
            value
        };
        let log = Log::default();
        let seen = log.clone();
        pool.execute(move || seen.push(echo())).unwrap();
        assert_eq!(log.wait_for(1), [value]);
        assert_eq!(pool.submit(echo).unwrap().get(), Ok(value));
        assert_eq!(pool.invoke_all([echo; 3]).get(), Ok(vec![Ok(value); 3]));
        assert_eq!(pool.schedule(ms(1), echo).unwrap().map(|value| value).get(), Ok(value));
    }
    let pool = executors::fixed(2)?;
    round_trip(&pool, ());
    round_trip(&pool, u128::MAX - 1);
    round_trip(&pool, [7u8; 33]);
    round_trip(&pool, [9u64; 512]);
    round_trip(&pool, Aligned(5));
}

#[apply(contract)]
fn building_starts_no_thread() {
    let requests = Counter::default();
    let count = requests.task();
    let factory = move |thread: NewThread| {
        count();
        thread.start()
    };
    let pool = workers(4).thread_factory(factory).build()?;
    assert_eq!((pool.stats().threads, requests.get()), (0, 0));
}

#[apply(contract)]
fn below_core_each_submission_starts_a_thread_though_others_are_idle() {
    let pool = executors::fixed(3)?;
    for expected in [1, 2, 3, 3] {
        pool.submit(|| ())?.get()?;
        assert_eq!(pool.stats().threads, expected);
        eventually(|| pool.stats().idle == expected);
    }
}

#[apply(contract)]
fn the_pool_fills_its_core_then_its_queue_then_grows_then_rejects() {
    let pool = sized(2, 5, Queue::Bounded(100)).build()?;
    let gate = Gate::default();
    for number in 1..=105 {
        pool.execute(gate.task())?;
        let expected = if number <= 102 { number.min(2) } else { number - 100 };
        assert_eq!(pool.stats().threads, expected, "after task {number}");
    }
    assert_eq!(refusal(pool.execute(gate.task())), RejectReason::QueueFull);
    gate.wait_for(5);
    assert_eq!(pool.stats().queued, 100);
    gate.open();
    assert_eq!(at_rest(&pool).completed, 105);
}

#[apply(contract)]
fn growing_before_queueing_reaches_max_with_an_unbounded_queue() {
    let pool = sized(1, 3, Queue::Unbounded).growth(Growth::BeforeQueueing).build()?;
    let gate = occupy(&pool, 3);
    pool.execute(gate.task())?;
    assert_eq!((pool.stats().threads, pool.stats().queued), (3, 1));
}

#[apply(contract)]
fn growing_before_queueing_prefers_an_idle_thread() {
    let pool = sized(1, 3, Queue::Unbounded).growth(Growth::BeforeQueueing).build()?;
    for _ in 0..10 {
        pool.submit(|| ())?.get()?;
        eventually(|| pool.stats().idle == pool.stats().threads);
    }
    assert_eq!(pool.stats().largest, 1);
}

#[apply(contract)]
fn a_burst_that_outnumbers_the_idle_threads_still_grows_the_pool() {
    for _ in rounds(scaled(200)) {
        let pool = sized(1, 4, Queue::Unbounded).growth(Growth::BeforeQueueing).build()?;
        pool.submit(|| ())?.get()?;
        let meet = Counter::default().meeting(4);
        try_all_of((0..4).map(|_| pool.submit(meet.clone()).unwrap())).get()?;
    }
}

#[apply(contract)]
fn with_no_core_one_thread_serves_until_the_queue_is_full() {
    let pool = sized(0, 3, Queue::Bounded(2)).build()?;
    let gate = occupy(&pool, 1);
    for expected in [1, 1, 2, 3] {
        pool.execute(gate.task())?;
        assert_eq!(pool.stats().threads, expected);
    }
}

#[apply(contract)]
fn a_hand_off_queue_accepts_only_for_a_waiting_worker() {
    let (pool, gate) = busy(sized(1, 1, Queue::Handoff));
    assert_eq!(refusal(pool.execute(|| ())), RejectReason::QueueFull);
    gate.open();
    eventually(|| pool.stats().idle == 1);
    let gate = Gate::default();
    pool.execute(gate.task())?;
    assert_eq!(refusal(pool.execute(|| ())), RejectReason::QueueFull);
}

#[apply(contract)]
fn a_bounded_queue_holds_exactly_its_capacity_under_many_submitters() {
    for _ in rounds(scaled(100)) {
        let (pool, gate) = busy(sized(2, 2, Queue::Bounded(8)));
        let shared = pool.clone();
        let refused = race(4, move |submitter| {
            let offer = |index| match shared.submit(move || (submitter, index)) {
                Ok(_) => 0,
                Err(rejected) => {
                    assert_eq!(rejected.into_task()(), (submitter, index));
                    1
                }
            };
            (0..10).map(offer).sum::<usize>()
        });
        assert_eq!((refused.iter().sum::<usize>(), pool.stats().queued), (32, 8));
        gate.open();
        assert_eq!(at_rest(&pool).completed, 10);
    }
}

#[apply(contract)]
fn a_queue_with_room_never_refuses() {
    let pool = sized(2, 2, Queue::Bounded(4)).build()?;
    race(4, move |_| {
        for _ in rounds(scaled(5000)) {
            pool.submit(|| ()).unwrap().get().unwrap();
        }
    });
}

#[apply(contract)]
fn no_more_than_max_tasks_run_at_once() {
    let pool =
        sized(1, 3, Queue::Bounded(2)).when_full(WhenFull::Block).keep_alive(Duration::ZERO).build()?;
    let gauge = Arc::new((AtomicUsize::new(0), AtomicUsize::new(0)));
    let (shared, watched) = (pool.clone(), gauge.clone());
    race(4, move |_| {
        for _ in rounds(scaled(1000)) {
            let gauge = watched.clone();
            let task = move || {
                let (running, peak) = &*gauge;
                peak.fetch_max(running.fetch_add(1, Relaxed) + 1, Relaxed);
                spin(200);
                running.fetch_sub(1, Relaxed);
            };
            shared.execute(task).unwrap();
        }
    });
    pool.close()?;
    assert!(gauge.1.load(Relaxed) <= 3 && pool.stats().largest <= 3, "{:?}", pool.stats());
}

#[apply(contract)]
fn one_worker_runs_tasks_of_every_kind_in_submission_order() {
    let pool = executors::fixed(1)?;
    let log = Log::default();
    for index in 0..2000 {
        let task = log.task(index);
        match index % 4 {
            0 => pool.execute(task)?,
            1 => pool.submit(task)?.detach(),
            2 => pool.invoke_all([task]).detach(),
            _ => pool.spawn(async move { task() })?.detach(),
        }
    }
    assert_eq!(log.wait_for(2000), Vec::from_iter(0..2000));
}

#[apply(contract)]
fn several_workers_take_the_oldest_tasks_first() {
    let (pool, first) = busy(workers(3));
    let (log, second) = (Log::default(), Gate::default());
    for index in 0..100 {
        let (note, stay) = (log.task(index), second.task());
        pool.execute(move || {
            note();
            stay();
        })?;
    }
    first.open();
    let mut started = log.wait_for(3);
    started.sort();
    assert_eq!(started, [0, 1, 2]);
}

#[apply(contract)]
fn an_outside_thread_that_waits_never_runs_the_task() {
    let (pool, gate) = busy(workers(1));
    let (task, batch) = (pool.submit(thread_id)?, pool.invoke_all([thread_id]));
    let waiters = [
        Thread::spawn(move || task.get() != Ok(thread_id())),
        Thread::spawn(move || batch.get() != Ok(vec![Ok(thread_id())])),
    ];
    give_it_a_chance();
    assert_eq!(pool.stats().queued, 2);
    gate.open();
    assert_eq!(waiters.map(Thread::join), [true, true]);
}

#[apply(contract)]
fn closures_of_every_size_come_through_sweeps_and_a_forced_stop_whole_and_in_order() {
    #[repr(align(64))]
    struct Aligned(u8);

    fn queue<const N: usize>(executor: &impl Executor, log: &Log<u8>, byte: u8) {
        let (bytes, log) = ([byte; N], log.clone());
        executor.execute(move || log.push(bytes.into_iter().fold(byte, |all, next| all & next))).unwrap();
    }

    fn fill(executor: &impl Executor, log: &Log<u8>) {
        for byte in 0..=u8::MAX {
            let (aligned, logged) = (Aligned(byte), log.clone());
            match byte % 8 {
                0 => queue::<0>(executor, log, byte),
                1 => queue::<9>(executor, log, byte),
                2 => queue::<48>(executor, log, byte),
                3 => queue::<49>(executor, log, byte),
                4 => queue::<500>(executor, log, byte),
                5 => queue::<505>(executor, log, byte),
                6 => queue::<5000>(executor, log, byte),
                _ => executor.execute(move || logged.push({ aligned }.0)).unwrap(),
            }
            (0..4).for_each(|_| assert!(executor.submit(|| ()).unwrap().cancel()));
        }
    }

    let (expected, log) = (Vec::from_iter(0..=u8::MAX), Log::default());
    let (pool, gate) = busy(workers(1));
    fill(&pool.serial(), &log);
    gate.open();
    assert_eq!(log.wait_for(expected.len()), expected);

    let ((pool, gate), log) = (busy(workers(1)), Log::default());
    fill(&pool, &log);
    pool.shutdown_now().into_iter().for_each(Job::run);
    gate.open();
    assert_eq!(log.take(), expected);
}
