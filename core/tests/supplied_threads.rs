//! The host for a real-time operating system, with `std`'s threads standing in for its tasks.
//!
//! It needs `--no-default-features`: with `std`, a supplied platform is ignored.
#![cfg(not(feature = "std"))]

use std::fmt::Display;
use std::ptr::NonNull;
use std::sync::{Arc, Barrier, LazyLock, mpsc};
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use workcrew::platform::{self, Local, Mode, NewThread, Platform, StartError, Threads};
use workcrew::prelude::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

static ERRORS: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());

struct Rtos;

// SAFETY: nothing here runs in a signal handler, and there are always threads.
unsafe impl Platform for Rtos {
    fn now(&self) -> Duration {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        ORIGIN.elapsed()
    }

    fn in_interrupt(&self) -> bool {
        false
    }

    fn print_error(&self, message: &dyn Display) {
        ERRORS.lock().unwrap().push(message.to_string());
    }

    fn threads(&self) -> Option<&dyn Threads> {
        Some(self)
    }
}

// SAFETY: the slot is a thread-local with no destructor.
unsafe impl Threads for Rtos {
    fn start(&self, new: NewThread) -> Result<(), StartError> {
        if new.name().starts_with("refused") {
            return Err(StartError::new("out of task slots"));
        }
        thread::Builder::new().spawn(|| new.run()).map(drop).map_err(StartError::new)
    }

    fn local(&self) -> NonNull<Local> {
        thread_local!(static LOCAL: Local = const { Local::new() });
        LOCAL.with(|local| local.into())
    }

    fn park(&self, limit: Option<Duration>) {
        limit.map_or_else(thread::park, thread::park_timeout);
    }

    fn waker(&self) -> Waker {
        Arc::new(Semaphore(thread::current())).into()
    }

    fn parallelism(&self) -> usize {
        3
    }
}

struct Semaphore(Thread);

impl Wake for Semaphore {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

workcrew::set_platform!(Rtos);

fn under_watchdog(test: fn() -> Result<(), TaskError>) {
    let (done, outcome) = mpsc::channel();
    thread::spawn(move || done.send(test()));
    outcome.recv_timeout(PATIENCE).expect("the test hung or panicked").unwrap();
}

#[test]
fn a_default_pool_runs_as_many_tasks_at_once_as_the_system_says() {
    under_watchdog(|| {
        assert_eq!(platform::mode(), Mode::Threads);
        let (pool, barrier) = (ThreadPool::builder().build()?, Arc::new(Barrier::new(3)));
        let meetings = std::iter::repeat_n(barrier, 3).map(|barrier| move || barrier.wait().is_leader());
        assert_eq!(pool.invoke_all(meetings).get()?.iter().filter(|led| **led == Ok(true)).count(), 1);
        assert_eq!(pool.stats().largest, 3);
        pool.close()
    });
}

#[test]
fn a_task_may_sleep_and_wait_for_a_timer() {
    under_watchdog(|| {
        let (pool, delay) = (executors::fixed(2)?, Duration::from_millis(5));
        let (start, timer) = (pool.now(), pool.schedule(delay, || 7)?);
        assert_eq!(pool.submit_fallible(move || current::sleep(delay).and_then(|()| timer.get()))?.get()?, 7);
        assert!(pool.now() - start >= delay);
        pool.close()
    });
}

#[test]
fn submitters_on_many_threads_lose_nothing() {
    under_watchdog(|| {
        let pool = ThreadPool::builder().queue(Queue::Bounded(4)).when_full(WhenFull::Block).build()?;
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..500).for_each(|_| pool.execute(|| ()).unwrap()));
            }
        });
        pool.close()?;
        assert_eq!(pool.stats().completed, 2000);
        Ok(())
    });
}

#[test]
fn a_refused_thread_refuses_the_task_and_an_unread_failure_is_printed() {
    under_watchdog(|| {
        let refused = ThreadPool::builder().name("refused").build()?;
        assert_eq!(refused.execute(|| ()).map_err(|refusal| refusal.reason()), Err(RejectReason::NoThread));

        let pool = executors::single()?;
        pool.submit_fallible(|| Err::<(), _>("sensor offline"))?.detach();
        pool.close()?;
        assert!(ERRORS.lock().unwrap().iter().any(|error| error.contains("sensor offline")));
        Ok(())
    });
}
