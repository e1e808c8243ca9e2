//! Checks the caller-driven host on the emulated board, with real interrupts.
#![no_std]
#![no_main]

extern crate alloc;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use core::time::Duration;

use cortex_m::peripheral::SYST;
use cortex_m_rt::{entry, exception};
use cortex_m_semihosting::hprintln;
use critical_section::Mutex;
use workcrew::platform::{self, Mode};
use workcrew::prelude::*;

type Outcome = Result<(), TaskError>;
type Handler = Box<dyn FnMut() + Send>;

const MS: Duration = Duration::from_millis(1);
/// The board's watchdog: its load register, then its value, then its control register.
const WATCHDOG: *mut u32 = 0x4000_8000 as _;
/// The run has hung if it lasts a minute of the board's time.
const WATCHDOG_CYCLES: u32 = 60 * 25_000_000;

/// What the next interrupts do besides keeping time.
static HANDLER: Mutex<RefCell<Option<Handler>>> = Mutex::new(RefCell::new(None));

fn on_each_tick(handler: Option<Handler>) {
    drop(critical_section::with(|section| HANDLER.replace(section, handler)));
}

fn counter() -> (Arc<AtomicU32>, impl Fn() + Clone + Send + 'static) {
    let count = Arc::new(AtomicU32::new(0));
    (count.clone(), move || _ = count.fetch_add(1, Relaxed))
}

fn nothing_runs_until_the_caller_drives() -> Outcome {
    assert_eq!(platform::mode(), Mode::CallerDriven);
    let pool = executors::fixed(2)?;
    let answer = pool.submit(|| 6 * 7)?;
    assert!(!answer.is_done());
    while platform::drive() == Some(Duration::ZERO) {}
    assert!(answer.is_done());
    assert_eq!(answer.get()?, 42);
    Ok(())
}

fn batches_stages_futures_and_joins_give_their_values() -> Outcome {
    let pool = executors::fixed(2)?;
    assert_eq!(pool.invoke_all((1..4).map(|n| move || n * n)).get()?, [Ok(1), Ok(4), Ok(9)]);
    assert_eq!(pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u32>())).get()?, 7);
    assert_eq!(pool.submit(|| 20)?.map(|n| n + 1).map_on(&pool, |n| n * 2).get()?, 42);
    let nap = pool.sleep(2 * MS);
    assert_eq!(pool.spawn(async { nap.await.map(|()| 5) })?.get()?, Ok(5));
    assert_eq!(pool.fork_join(|cx| cx.join(|_| 1, |_| 2))?, (1, 2));
    Ok(())
}

fn timers_fire_in_order_and_never_early() -> Outcome {
    let pool = executors::scheduled(1)?;
    let start = pool.now();
    let mut timers = Completions::new();
    for delay in [30 * MS, 10 * MS, 20 * MS] {
        let clock = pool.clone();
        timers.push(pool.schedule(delay, move || assert!(clock.now() - start >= delay))?);
    }
    assert_eq!(Vec::from_iter(timers), [(1, Ok(())), (2, Ok(())), (0, Ok(()))]);
    Ok(())
}

fn drive_says_how_long_to_sleep() -> Outcome {
    let pool = executors::scheduled(1)?;
    let timer = pool.schedule(500 * MS, || ())?;
    let rest = core::iter::repeat_with(platform::drive).find(|rest| *rest != Some(Duration::ZERO)).flatten();
    assert!(rest.is_some_and(|rest| rest <= 501 * MS), "{rest:?}");
    timer.cancel();
    Ok(())
}

fn a_deadline_fires_while_tasks_keep_coming() -> Outcome {
    fn resubmit(pool: WeakPool) {
        _ = pool.clone().execute(move || resubmit(pool));
    }
    let pool = executors::fixed(1)?;
    resubmit(pool.downgrade());
    let (_promise, never) = Promise::<()>::new();
    assert_eq!(never.timeout(5 * MS).get(), Err(TaskError::TimedOut));
    pool.close()
}

fn a_task_helps_its_own_pool_but_cannot_wait_for_anything_else() -> Outcome {
    let pool = executors::fixed(1)?;
    let inner = pool.clone();
    assert_eq!(pool.submit_fallible(move || inner.submit(|| 3)?.get())?.get(), Ok(3));
    let (_promise, never) = Promise::<()>::new();
    assert_eq!(pool.submit(move || never.get())?.get()?, Err(TaskError::WouldBlock));
    Ok(())
}

fn an_interrupt_wakes_the_main_loop_and_cannot_wait() -> Outcome {
    let (promise, from_handler) = Promise::new();
    on_each_tick(Some(Box::new(move || {
        let (_promise, never) = Promise::<()>::new();
        promise.complete((never.get(), context::get::<u8>()));
    })));
    let seen = context::bind(1u8, || from_handler.get())?;
    on_each_tick(None);
    assert_eq!(seen, (Err(TaskError::WouldBlock), None));
    Ok(())
}

fn interrupts_that_land_inside_the_pool_lose_no_task() -> Outcome {
    const FROM_HANDLER: u32 = 5_000;
    for queue in [Queue::Unbounded, Queue::Bounded(4)] {
        let pool = ThreadPool::builder().core_threads(2).queue(queue).build()?;
        let ((ran, run), (accepted, accept), (ticks, tick)) = (counter(), counter(), counter());
        let submit = {
            let pool = pool.clone();
            move || _ = pool.execute(run.clone()).map(|()| accept())
        };
        let in_handler = submit.clone();
        on_each_tick(Some(Box::new(move || {
            in_handler();
            tick();
        })));
        while ticks.load(Relaxed) < FROM_HANDLER {
            submit();
            while platform::drive() == Some(Duration::ZERO) {}
        }
        on_each_tick(None);
        pool.close()?;
        assert!(accepted.load(Relaxed) > FROM_HANDLER);
        assert_eq!(ran.load(Relaxed), accepted.load(Relaxed));
    }
    Ok(())
}

fn interrupts_may_cancel_whatever_the_main_loop_is_waiting_for() -> Outcome {
    static VICTIM: Mutex<RefCell<Option<Canceller>>> = Mutex::new(RefCell::new(None));
    fn expose<T>(handle: Handle<T>) -> bool {
        drop(critical_section::with(|section| VICTIM.replace(section, Some(handle.canceller()))));
        handle.get().is_err_and(|error| error == TaskError::Cancelled)
    }
    on_each_tick(Some(Box::new(|| {
        critical_section::with(|section| VICTIM.take(section)).inspect(|victim| _ = victim.cancel());
    })));
    let pool = executors::fixed(2)?;
    let (lane, mut cancelled) = (pool.serial(), 0);
    while cancelled < 3_000 {
        cancelled += u32::from(expose(pool.submit(|| 1)?.map(|n| n + 1)))
            + u32::from(expose(pool.invoke_all([|| (); 3])))
            + u32::from(expose(pool.schedule(Duration::ZERO, || ())?))
            + u32::from(expose(lane.submit(|| ())?));
    }
    on_each_tick(None);
    pool.close()?;
    let stats = pool.stats();
    assert_eq!(stats.submitted, stats.completed + stats.cancelled);
    Ok(())
}

fn closed_pools_give_their_memory_back() -> Outcome {
    let used_after_a_pool = || {
        let pool = executors::fixed(2)?;
        all_of((0..50).map(|_| pool.sleep(MS))).get()?;
        drop(pool);
        while platform::drive() == Some(Duration::ZERO) {}
        Ok::<_, TaskError>(board::HEAP.used())
    };
    // The shared timer list keeps a little spare room. The smallest leak in each pool would outgrow that.
    const POOLS: usize = 500;
    const SMALLEST_BLOCK: usize = 8;
    let first = used_after_a_pool()?;
    for _ in 0..POOLS {
        assert!(used_after_a_pool()? < first + POOLS * SMALLEST_BLOCK / 2);
    }
    Ok(())
}

macro_rules! run {
    ($($test:ident,)*) => {$(
        $test().expect(stringify!($test));
        hprintln!("test {} ... ok", stringify!($test));
    )*};
}

#[entry]
fn main() -> ! {
    board::init();
    // SAFETY: these are the watchdog's registers on this board, and nothing else uses them.
    unsafe {
        WATCHDOG.write_volatile(WATCHDOG_CYCLES);
        WATCHDOG.add(2).write_volatile(1);
    }
    run![
        nothing_runs_until_the_caller_drives,
        batches_stages_futures_and_joins_give_their_values,
        timers_fire_in_order_and_never_early,
        drive_says_how_long_to_sleep,
        a_deadline_fires_while_tasks_keep_coming,
        a_task_helps_its_own_pool_but_cannot_wait_for_anything_else,
        an_interrupt_wakes_the_main_loop_and_cannot_wait,
        interrupts_that_land_inside_the_pool_lose_no_task,
        interrupts_may_cancel_whatever_the_main_loop_is_waiting_for,
        closed_pools_give_their_memory_back,
    ];
    board::exit(true)
}

/// The watchdog's interrupt, which ends even a hang inside a handler or a critical section.
#[exception]
unsafe fn NonMaskableInt() {
    panic!("the tests have hung");
}

#[exception]
fn SysTick() {
    static TICKS: AtomicU32 = AtomicU32::new(0);
    let ticks = TICKS.fetch_add(1, Relaxed);
    // An uneven beat, so that interrupts land on many different instructions.
    // SAFETY: nothing else uses the timer after `init`.
    unsafe { (*SYST::PTR).rvr.write(25_000 + ticks * 37 % 1009) };
    board::tick();
    // Taken out, so that the handler runs outside a critical section, as a real one would.
    if let Some(mut handler) = critical_section::with(|section| HANDLER.take(section)) {
        handler();
        on_each_tick(Some(handler));
    }
}
