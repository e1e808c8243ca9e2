//! Promises that only operating-system threads can make.

use std::process::Command;

use crate::support::*;

/// Runs the calling test again as the only one in a new process. There it runs `body` and returns `None`;
/// here it returns that process's standard error.
fn in_a_process_of_its_own(test: &str, body: impl FnOnce()) -> Option<String> {
    const MARK: &str = "WORKCREW_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        body();
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([&format!("os_threads::{test}"), "--exact", "--nocapture"]).env(MARK, "1");
    let process = Thread::spawn(move || command.output().unwrap());
    // That process has a watchdog of its own.
    rounds(usize::MAX).take_while(|_| !process.is_finished()).for_each(|_| give_it_a_chance());
    let output = process.join();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{errors}");
    Some(errors)
}

#[apply(contract)]
fn threads_get_the_pools_name_and_stack_size() {
    let pool = workers(1).name("roomy").stack_size(32 << 20).build()?;
    let name = on_worker(&pool, |_| {
        std::hint::black_box(&mut [0u8; 8 << 20]);
        std::thread::current().name().map(str::to_owned)
    });
    assert_eq!((name.as_deref(), current::thread_name()), (Some("roomy-1"), None));
}

#[cfg(target_os = "linux")]
#[apply(contract)]
fn a_thread_that_the_system_refuses_is_a_refused_task() {
    let (pool, _errors) = reporting(workers(1).stack_size(usize::MAX / 4));
    assert_eq!(refusal(pool.submit(|| ())), RejectReason::NoThread);
    pool.close()?;
}

#[apply(contract)]
fn once_a_pool_has_ended_its_threads_locals_are_dropped() {
    thread_local!(static LOCAL: std::cell::Cell<Option<Token>> = const { std::cell::Cell::new(None) });
    let endings: [fn(ThreadPool); 3] = [
        |pool| (pool.shutdown(), pool.await_termination(PATIENCE).unwrap()).1,
        |pool| pool.close().unwrap(),
        drop,
    ];
    for (end, retire_early) in endings.into_iter().flat_map(|end| [(end, false), (end, true)]) {
        let (pool, dropped) =
            (workers(3).keep_alive(ms(1)).core_timeout(retire_early).build()?, Counter::default());
        let (meet, count) = (Counter::default().meeting(3), dropped.task());
        let keep = move || {
            meet();
            LOCAL.set(Some(OnDrop(Box::new(move || (give_it_a_chance(), count()).1))));
        };
        pool.invoke_all(vec![keep; 3]).get()?;
        eventually(|| !retire_early || pool.stats().threads == 0);
        end(pool);
        assert_eq!(dropped.get(), 3);
    }
}

#[apply(contract)]
fn by_default_an_unread_failure_goes_to_standard_error_once() {
    let errors = in_a_process_of_its_own("by_default_an_unread_failure_goes_to_standard_error_once", || {
        let pool = executors::fixed(1).unwrap();
        pool.submit_fallible(|| Err::<(), _>("nobody reads this")).unwrap().detach();
        pool.submit_fallible(|| Err::<(), _>("this is read")).unwrap().get().unwrap_err();
        Handle::ready(()).try_map(|()| Err::<(), _>("no pool owns this")).detach();
        // The shared pools must not keep the process alive either.
        executors::parallel().schedule(HOUR, || ()).unwrap().detach();
    });
    if let Some(errors) = errors {
        let counts = ["nobody reads this", "this is read", "no pool owns this"]
            .map(|text| errors.matches(text).count());
        assert_eq!(counts, [1, 0, 1], "{errors}");
    }
}

#[cfg(target_os = "linux")]
mod cpu {
    use super::*;

    /// The nanoseconds on a CPU of each live thread of an unnamed pool, and of the clock.
    fn usage() -> Vec<u64> {
        let of_thread = |folder: std::path::PathBuf| {
            let read = |file| std::fs::read_to_string(folder.join(file)).ok();
            read("comm").filter(|name| name.starts_with("pool-") || name.starts_with("workcrew-"))?;
            read("schedstat")?.split(' ').next()?.parse().ok()
        };
        let threads = std::fs::read_dir("/proc/self/task").unwrap();
        threads.filter_map(|thread| of_thread(thread.ok()?.path())).collect()
    }

    #[apply(contract)]
    fn an_idle_pool_with_a_distant_timer_never_wakes() {
        const WORKERS_AND_CLOCK: usize = 5;
        in_a_process_of_its_own("cpu::an_idle_pool_with_a_distant_timer_never_wakes", || {
            let pool = executors::scheduled(4).unwrap();
            pool.invoke_all([|| (); 1000]).get().unwrap();
            let timers = [HOUR, Duration::MAX].map(|delay| pool.schedule(delay, || ()).unwrap());
            // Threads may take any time to fall asleep. Each turn that one of them gets starts the count again.
            let (mut last, mut quiet_since) = (usage(), Instant::now());
            eventually(|| {
                std::thread::sleep(ms(100));
                let (quiet_for, now) = (quiet_since.elapsed(), usage());
                if now != last || now.len() != WORKERS_AND_CLOCK {
                    (last, quiet_since) = (now, Instant::now());
                    return false;
                }
                quiet_for > Duration::from_secs(5)
            });
            assert!(timers.iter().all(Handle::cancel));
        });
    }

    #[apply(contract)]
    fn a_chain_of_a_million_tasks_uses_about_one_core() {
        fn link(pool: ThreadPool, left: usize, done: Promise<()>) {
            match left {
                0 => _ = done.complete(()),
                _ => pool.clone().execute(move || link(pool, left - 1, done)).unwrap(),
            }
        }
        in_a_process_of_its_own("cpu::a_chain_of_a_million_tasks_uses_about_one_core", || {
            let pool = executors::fixed(4).unwrap();
            let start = Instant::now();
            pool.prestart_all();
            for _ in rounds(10) {
                let (done, end) = Promise::new();
                link(pool.clone(), 100_000, done);
                end.get().unwrap();
            }
            let cores = usage().iter().sum::<u64>() as f64 / start.elapsed().as_nanos() as f64;
            assert!(cores > 0.0 && cores < 1.5, "{cores:.2} cores");
        });
    }
}

#[apply(contract)]
fn a_thread_local_that_blocks_does_not_hold_up_a_wait_with_a_limit() {
    thread_local!(static LOCAL: std::cell::Cell<Option<Token>> = const { std::cell::Cell::new(None) });
    let (pool, gate) = (executors::fixed(1)?, Gate::default());
    let block = gate.task();
    pool.execute(move || LOCAL.set(Some(OnDrop(Box::new(block)))))?;
    pool.shutdown();
    gate.wait_for(1);
    assert_eq!(pool.await_termination(ms(5)), Ok(()));
    gate.open();
}
