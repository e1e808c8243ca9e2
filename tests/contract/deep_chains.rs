//! Chains of stages need constant stack, however long they are.

use crate::support::*;

const LONG: usize = scaled(1_000_000);

fn on_a_small_stack(body: impl FnOnce() + Send + 'static) {
    on_worker(&workers(1).stack_size(256 * 1024).build().unwrap(), |_| body());
}

#[apply(contract)]
fn a_million_stages_complete_cancel_and_drop_on_a_small_stack() {
    for ending in rounds(3) {
        on_a_small_stack(move || {
            let (promise, source) = pending();
            let tail = (0..LONG).fold(source, |handle, _| handle.map(|n| n + 1));
            match ending {
                0 => assert!(promise.complete(0) && tail.get() == Ok(LONG as u32)),
                1 => assert!(tail.cancel() && promise.is_done()),
                _ => drop((tail, promise.fail(CANCELLED))),
            }
        });
    }
}

#[apply(contract)]
fn long_chains_of_every_kind_use_constant_stack() {
    type Link = fn(Handle<u32>) -> Handle<u32>;
    let links: [Link; 8] = [
        |handle| handle.map(u64::from).map(|n| n as u32),
        |handle| handle.and_then(Handle::ready),
        |handle| Handle::ready(()).and_then(move |()| handle),
        |handle| handle.map_on(&Immediate, |n| n),
        |handle| handle.share().into_handle(),
        |handle| any_of([handle]),
        |handle| handle.combine(Handle::ready(0), |n, _| n),
        |handle| handle.timeout(HOUR),
    ];
    for case in rounds(2 * links.len()) {
        on_a_small_stack(move || {
            let (promise, source) = pending();
            let tail = (0..LONG / 50).fold(source, |handle, _| links[case / 2](handle));
            match case % 2 {
                0 => assert!(promise.complete(7) && tail.get() == Ok(7)),
                _ => assert!(tail.cancel() && promise.is_done()),
            }
        });
    }
}

#[apply(contract)]
fn recursion_over_finished_stages_uses_constant_stack() {
    fn count_down(left: usize) -> Handle<usize> {
        if left == 0 { Handle::ready(7) } else { Handle::ready(left - 1).and_then(count_down) }
    }
    on_a_small_stack(|| assert_eq!(count_down(LONG / 10).get(), Ok(7)));
}

#[apply(contract)]
fn a_stage_may_wait_for_stages_of_its_own_at_any_depth() {
    fn nest(depth: u32) -> u32 {
        let (promise, source) = pending();
        let stage = source.map(|depth| if depth == 0 { 0 } else { nest(depth - 1) + 1 });
        promise.complete(depth);
        stage.get().unwrap()
    }
    assert_eq!(nest(100), 100);
}

#[apply(contract)]
fn a_worker_helps_through_a_long_chain_in_constant_stack() {
    let pool = workers(1).stack_size(256 * 1024).build()?;
    let tail = on_worker(&pool, |pool| {
        let source = pool.submit(|| 0).unwrap();
        (0..LONG / 50).fold(source, |handle, _| handle.map_on(pool, |n| n + 1)).get()
    });
    assert_eq!(tail, Ok(LONG / 50));
}

#[apply(contract)]
fn stages_that_a_shutdown_releases_do_not_nest_when_they_wait() {
    let pool = executors::fixed(1)?;
    let waits = |_| current::sleep(Duration::ZERO).unwrap();
    let stage = |_| pool.schedule_at_fixed_rate(HOUR, HOUR, || ()).unwrap().recover(waits);
    let stages: Vec<_> = (0..scaled(20_000)).map(stage).collect();
    pool.shutdown();
    assert!(stages.iter().all(Handle::is_done));
}

fn at_depth(depth: u32, body: Box<dyn FnOnce() -> Handle<Vec<u32>> + Send>) -> Handle<Vec<u32>> {
    if depth == 0 { body() } else { Handle::ready(()).and_then(move |()| at_depth(depth - 1, body)) }
}

#[apply(contract)]
fn thousands_of_deep_stages_that_each_wait_use_constant_stack() {
    const STAGES: usize = scaled(5_000);
    for depth in rounds(4).map(|round| 6 + round as u32) {
        on_a_small_stack(move || {
            let waiting = |_| Handle::ready(()).try_map(|()| executors::parallel().submit(|| 7)?.get());
            let all = at_depth(depth, Box::new(move || all_of((0..STAGES).map(waiting))));
            assert_eq!(all.get(), Ok(vec![7; STAGES]));
        });
    }
}

#[apply(contract)]
fn many_deep_stages_may_each_wait_for_the_pool_of_the_only_worker() {
    const STAGES: usize = 100;
    for depth in 6..10 {
        let all = on_worker(&executors::fixed(1)?, move |pool| {
            let pool = pool.clone();
            let waiting = move |_| {
                let pool = pool.clone();
                Handle::ready(()).try_map(move |()| pool.submit(|| 7)?.get())
            };
            at_depth(depth, Box::new(move || all_of((0..STAGES).map(waiting)))).get()
        });
        assert_eq!(all, Ok(vec![7; STAGES]));
    }
}
