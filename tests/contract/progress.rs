//! No queued task is left waiting while a worker could run it.

use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Wake, Waker};

use crate::support::*;

#[apply(contract)]
fn a_million_round_trips_with_random_pauses_never_stall() {
    let (pool, mut random) = (executors::fixed(2)?, fastrand::Rng::with_seed(7));
    for round in rounds(scaled(1_000_000)) {
        // Now and then either side pauses for up to a few hundred microseconds, so that the other is caught
        // at every point between spinning and sleeping.
        let mut pause = || if random.u8(..) < 4 { 1 << random.u32(..13) | random.u32(..64) } else { 0 };
        let (inside, outside) = (pause(), pause());
        assert_eq!(pool.submit(move || (spin(inside), round).1)?.get(), Ok(round));
        spin(outside);
    }
}

#[apply(contract)]
fn another_worker_runs_the_child_of_a_task_that_blocks_on_a_channel() {
    let pool = executors::fixed(2)?;
    for _ in rounds(scaled(5000)) {
        on_worker(&pool, |pool| {
            let (sender, receiver) = mpsc::channel();
            pool.execute(move || sender.send(()).unwrap()).unwrap();
            receiver.recv().unwrap();
        });
    }
}

#[apply(contract)]
fn a_burst_wakes_as_many_idle_workers_as_it_needs() {
    let (pool, mut random) = (executors::fixed(4)?, fastrand::Rng::with_seed(8));
    for round in rounds(scaled(2000)) {
        let meetings = vec![Counter::default().meeting(4); 4];
        match round % 3 {
            0 => drop(pool.invoke_all(meetings).get()?),
            1 => drop(try_all_of(meetings.into_iter().map(|task| pool.submit(task).unwrap())).get()?),
            _ => {
                drop(try_all_of(meetings.into_iter().map(|task| pool.schedule(ms(0), task).unwrap())).get()?)
            }
        }
        spin(random.u32(..3000));
    }
}

#[apply(contract)]
fn a_worker_that_blocks_hides_no_task_from_the_others() {
    for (as_batch, position) in [(false, 0), (false, 700), (true, 0), (true, 700), (true, 1990)] {
        let (pool, start) = busy(workers(2));
        let (done, gate) = (Counter::default(), Gate::default());
        let task = |index| {
            let (count, stay) = (done.task(), gate.task());
            move || if index == position { stay() } else { count() }
        };
        if as_batch {
            pool.invoke_all((0..2000).map(task)).detach();
        } else {
            (0..2000).try_for_each(|index| pool.execute(task(index)))?;
        }
        start.open();
        done.wait_for(1999);
    }
}

#[apply(contract)]
fn tasks_that_resubmit_themselves_starve_no_outsider_and_no_timer() {
    let (pool, laps, stop) = (executors::fixed(2)?, Counter::default(), Latch::default());
    (0..4).for_each(|_| churn(pool.clone(), laps.clone(), stop.clone()));
    laps.wait_for(1000);
    assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
    assert_eq!(pool.schedule(ms(1), || 8)?.get(), Ok(8));
    stop.open();
    pool.close()?;
}

/// Spawns a future that wakes itself at every poll, and waits until it is in its stride.
fn start_restless_future(pool: &ThreadPool) -> Handle<()> {
    let polls = Counter::default();
    let count = polls.task();
    let restless = pool.spawn(std::future::poll_fn(move |cx| {
        count();
        cx.waker().wake_by_ref();
        Poll::Pending
    }));
    polls.wait_for(100);
    restless.unwrap()
}

#[apply(contract)]
fn a_future_that_keeps_waking_itself_starves_no_outsider() {
    let pool = executors::fixed(1)?;
    let restless = start_restless_future(&pool);
    assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
    assert!(restless.cancel());
    at_rest(&pool);
}

#[apply(contract)]
fn an_overrunning_series_starves_no_outsider() {
    let (pool, runs) = (executors::fixed(1)?, Counter::default());
    let always_due = Periodic::fixed_rate(ms(0), Duration::from_nanos(1)).missed_runs(MissedRuns::Replay);
    let series = pool.schedule_periodic(always_due, runs.task())?;
    runs.wait_for(20);
    assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
    assert!(series.cancel());
}

#[apply(contract)]
fn work_that_was_admitted_before_cannot_starve_a_submitter_at_a_hand_off_queue() {
    let pool = sized(1, 1, Queue::Handoff).when_full(WhenFull::Block).build()?;
    let restless = start_restless_future(&pool);
    assert_eq!(pool.submit(|| 7)?.get(), Ok(7));
    assert!(restless.cancel());
}

#[apply(contract)]
fn a_waker_that_parks_does_not_cost_the_worker_its_wake_up() {
    struct Parks;
    impl Wake for Parks {
        fn wake(self: Arc<Self>) {
            let _ = current::sleep(ms(1));
        }
    }
    let pool = ThreadPool::builder().max_threads(1).queue(Queue::Handoff).build()?;
    let waker = Waker::from(Arc::new(Parks));
    let rest = || {
        eventually(|| pool.stats().idle == 1);
        std::thread::sleep(ms(2));
    };
    // After a few vain spins the worker goes straight to sleep, which is the case that matters.
    for vain_spins in rounds(8) {
        for _ in 0..vain_spins {
            pool.submit(|| ())?.get()?;
            rest();
        }
        let (gate, ran) = (Gate::default(), Latch::default());
        pool.execute(gate.task())?;
        gate.wait_for(1);
        let mut waiting = pin!(pool.submit_when_room(ran.opener()));
        assert!(waiting.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        gate.open();
        ran.wait();
        rest();
    }
}
