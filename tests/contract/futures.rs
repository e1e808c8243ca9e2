//! Futures on a pool, and handles in other runtimes.

use std::future::poll_fn;
use std::task::Waker;

use crate::support::*;

/// A future that logs its waker at each poll and is ready at poll number `polls`.
fn ready_at(polls: usize, wakers: &Log<Waker>) -> impl Future<Output = usize> + use<> {
    let (wakers, mut seen) = (wakers.clone(), 0);
    poll_fn(move |cx| {
        seen += 1;
        wakers.push(cx.waker().clone());
        if seen == polls { Poll::Ready(seen) } else { Poll::Pending }
    })
}

#[apply(contract)]
fn suspended_futures_hold_no_thread() {
    let (pool, (promise, signal)) = (executors::fixed(1)?, pending());
    let signal = signal.share();
    let futures: Vec<_> =
        (0..2000).map(|_| pool.spawn(signal.clone().into_handle()).unwrap().flatten()).collect();
    eventually(|| pool.stats().suspended == 2000);
    assert_eq!(pool.submit(|| 1)?.get(), Ok(1));
    promise.complete(7);
    assert_eq!((try_all_of(futures).get()?, at_rest(&pool).completed), (vec![7; 2000], 2001));
}

#[apply(contract)]
fn a_wake_is_never_lost_and_a_late_one_is_harmless() {
    const POLLS: usize = scaled(20_000);
    let (pool, wakers) = (executors::fixed(3)?, Log::default());
    let future = pool.spawn(ready_at(POLLS, &wakers))?;
    for _ in rounds(POLLS - 1) {
        wakers.wait_for(1).remove(0).wake();
    }
    assert_eq!(future.get(), Ok(POLLS));
    drop(pool);
    wakers.wait_for(1).remove(0).wake();
    assert!(wakers.take().is_empty());
}

#[apply(contract)]
fn many_wakes_before_a_poll_make_one_poll() {
    let (pool, wakers) = (executors::fixed(1)?, Log::default());
    let future = pool.spawn(ready_at(3, &wakers))?;
    let waker = wakers.wait_for(1).remove(0);
    let gate = occupy(&pool, 1);
    (0..10).for_each(|_| waker.wake_by_ref());
    gate.open();
    pool.submit(|| ())?.get()?;
    assert_eq!((wakers.take().len(), future.cancel()), (1, true));
}

#[apply(contract)]
fn a_future_holds_a_place_until_its_first_poll() {
    let ((pool, gate), wakers) = (busy_with_places(1, WhenFull::Abort), Log::default());
    let future = pool.spawn(ready_at(2, &wakers))?;
    let refused = pool.spawn(async { 7 }).err().unwrap();
    assert_eq!((refused.reason(), pollster::block_on(refused.into_task())), (RejectReason::QueueFull, 7));
    gate.open();
    let waker = wakers.wait_for(1).remove(0);
    let gate = occupy(&pool, 1);
    waker.wake();
    pool.execute(|| ())?;
    gate.open();
    assert_eq!(future.get(), Ok(2));
}

#[apply(contract)]
fn orderly_shutdown_waits_for_a_suspended_future() {
    let (pool, (promise, input)) = (workers(1).keep_alive(ms(1)).core_timeout(true).build()?, pending());
    let future = pool.spawn(input)?;
    pool.shutdown();
    assert_eq!(pool.await_termination(ms(20)), Err(TaskError::TimedOut));
    promise.complete(7);
    assert_eq!(future.get(), Ok(Ok(7)));
    pool.await_termination(PATIENCE)?;
}

#[apply(contract)]
fn cancel_and_shutdown_now_drop_a_suspended_future_at_once() {
    for force in [false, true] {
        let (pool, tokens) = (executors::fixed(1)?, Tokens::default());
        let token = tokens.make();
        let future = pool.spawn(async move { (std::future::pending::<()>().await, drop(token)) })?;
        pool.submit(|| ())?.get()?;
        assert!(if force { pool.shutdown_now().is_empty() } else { future.cancel() });
        assert_eq!((tokens.alive(), settled(future)), (0, Err(CANCELLED)));
        pool.close()?;
        assert_eq!(at_rest(&pool).cancelled, 1);
    }
}

#[apply(contract)]
fn a_future_that_is_cancelled_during_a_poll_is_dropped_after_it() {
    let (pool, tokens, gate) = (executors::fixed(1)?, Tokens::default(), Gate::default());
    let (token, stay) = (tokens.make(), gate.task());
    let future = pool.spawn(async move { (stay(), std::future::pending::<()>().await, drop(token)) })?;
    gate.wait_for(1);
    assert!(future.cancel() && tokens.alive() == 1);
    gate.open();
    future.canceller().exited().get()?;
    assert_eq!(tokens.alive(), 0);
}

#[apply(contract)]
fn a_returned_future_runs_until_it_would_suspend() {
    let (pool, _gate) = busy(workers(1));
    let handles = [pool.spawn(async { 7 })?, pool.spawn(std::future::pending())?];
    pool.shutdown_now().into_iter().for_each(Job::run);
    assert_eq!(handles.map(settled), [Ok(7), Err(CANCELLED)]);
}

#[apply(contract)]
fn a_handle_wakes_the_waker_of_its_latest_poll() {
    let (pool, (promise, mut handle)) = (executors::fixed(1)?, pending());
    assert!(poll_once(&mut handle).is_pending());
    let future = pool.spawn(handle)?;
    eventually(|| pool.stats().suspended == 1);
    promise.complete(7);
    assert_eq!(future.get(), Ok(Ok(7)));
}

/// Awaits every kind of handle, each of which is still pending at its first poll.
async fn await_everything(pool: ThreadPool) -> Result<u32, TaskError> {
    let gate = Gate::default();
    let mut task = pool.submit(gate.then(|| 1))?;
    let mut sum = poll_fn(|cx| (std::pin::Pin::new(&mut task).poll(cx), gate.open()).0).await?;
    sum += pool.schedule(ms(5), || 1)?.map(|n| n + 1).share().await?;
    sum += pool.invoke_all([|| 1; 3]).await?.into_iter().sum::<Result<u32, _>>()?;
    sum += pool.submit_when_room(|| 1).await?.await?;
    pool.shutdown();
    pool.terminated().await?;
    Ok(sum)
}

#[apply(contract)]
fn handles_can_be_awaited_from_another_pool() {
    let other = executors::fixed(1)?;
    assert_eq!(other.spawn(await_everything(executors::fixed(2)?))?.get(), Ok(Ok(7)));
}

#[cfg(not(target_arch = "wasm32"))]
#[apply(contract)]
fn handles_can_be_awaited_from_tokio() {
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let task = runtime.spawn(await_everything(executors::fixed(2)?));
    assert_eq!(runtime.block_on(task)?, Ok(7));
}

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen_test::wasm_bindgen_test]
async fn handles_can_be_awaited_from_wasm_bindgen_futures() {
    workcrew::web::init().await.unwrap();
    let (promise, sum) = Promise::new();
    let pool = executors::fixed(2).unwrap();
    wasm_bindgen_futures::spawn_local(async move { _ = promise.complete(await_everything(pool).await) });
    assert_eq!(sum.timeout(PATIENCE).await, Ok(Ok(7)));
}
