//! A plain WebAssembly build, without atomics, in a real browser.
#![cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use wasm_bindgen::prelude::*;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use workcrew::platform::{self, Mode};
use workcrew::prelude::*;

wasm_bindgen_test_configure!(run_in_browser);

type Outcome = Result<(), TaskError>;

const MS: Duration = Duration::from_millis(1);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &JsValue, milliseconds: i32);
}

#[wasm_bindgen_test]
async fn init_succeeds_and_the_mode_tells_the_truth() {
    workcrew::web::init().await.unwrap();
    assert_eq!((platform::mode(), platform::parallelism()), (Mode::EventLoop, 1));
}

#[wasm_bindgen_test]
async fn submit_invoke_all_and_invoke_any_give_their_values() -> Outcome {
    let pool = executors::fixed(4)?;
    let answer = pool.submit(|| 6 * 7)?;
    assert!(!answer.is_done(), "a task must not run inside `submit`");
    assert_eq!(answer.await?, 42);
    assert_eq!(pool.invoke_all((1..4).map(|n| move || n * n)).await?, [Ok(1), Ok(4), Ok(9)]);
    assert_eq!(pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u8>())).await?, 7);
    pool.shutdown();
    pool.terminated().await
}

#[wasm_bindgen_test]
async fn stages_futures_lanes_and_joins_work() -> Outcome {
    let pool = executors::fixed(2)?;
    assert_eq!(pool.submit(|| 20)?.map(|n| n + 1).map_on(&executors::parallel(), |n| n * 2).await?, 42);
    assert_eq!(pool.spawn(pool.sleep(MS))?.await?, Ok(()));
    assert_eq!(pool.serial().submit(|| 3)?.await?, 3);
    assert_eq!(pool.submit_fork_join(|cx| cx.join(|_| 1, |_| 2))?.await?, (1, 2));
    Ok(())
}

#[wasm_bindgen_test]
async fn each_pool_thread_keeps_its_own_name_and_context() -> Outcome {
    let named = |name: &str| ThreadPool::builder().core_threads(1).name(name).build();
    let (left, right) = (named("left")?, named("right")?);
    let read = || (current::thread_name().unwrap(), context::get::<u8>().as_deref().copied());
    let both = all_of([context::bind(1u8, || left.submit(read))?, right.submit(read)?]).await?;
    assert_eq!(both, [("left-1".into(), Some(1)), ("right-1".into(), None)]);
    assert_eq!(current::thread_name(), None);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_wait_is_an_error_unless_the_task_can_do_the_work_itself() -> Outcome {
    let pool = executors::fixed(1)?;
    assert_eq!(pool.submit(|| 1)?.get(), Err(TaskError::WouldBlock));
    assert_eq!(pool.submit(|| current::sleep(MS))?.await?, Err(TaskError::WouldBlock));
    let inner = pool.clone();
    assert_eq!(pool.submit_fallible(move || inner.submit(|| 3)?.get())?.await, Ok(3));
    Ok(())
}

#[wasm_bindgen_test]
async fn timers_fire_in_order_and_never_early() -> Outcome {
    let pool = executors::scheduled(1)?;
    // Further off than `setTimeout` can count.
    let distant = pool.sleep(Duration::from_secs(365 * 24 * 3600));
    let (start, fired) = (pool.now(), Arc::new(AtomicU32::new(0)));
    let timers = [10 * MS, 20 * MS, 30 * MS].map(|delay| {
        let (clock, fired) = (pool.clone(), fired.clone());
        pool.schedule(delay, move || (fired.fetch_add(1, Relaxed), clock.now() - start >= delay)).unwrap()
    });
    assert_eq!(all_of(timers).await?, [(0, true), (1, true), (2, true)]);
    assert!(distant.cancel());
    Ok(())
}

#[wasm_bindgen_test]
async fn the_page_and_deadlines_get_turns_while_tasks_keep_coming() -> Outcome {
    fn resubmit(pool: WeakPool) {
        _ = pool.clone().execute(move || resubmit(pool));
    }
    let pool = executors::fixed(1)?;
    resubmit(pool.downgrade());
    let (promise, from_page) = Promise::new();
    set_timeout(&Closure::once_into_js(move || _ = promise.complete(())), 20);
    from_page.await?;
    let (_promise, never) = Promise::<()>::new();
    assert_eq!(never.timeout(MS).await, Err(TaskError::TimedOut));
    pool.shutdown();
    pool.terminated().await
}

#[wasm_bindgen_test]
async fn a_deadline_gets_a_turn_between_the_members_of_a_batch_on_a_lane() -> Outcome {
    let lane = executors::fixed(1)?.serial();
    let busy = |lane: Serial| {
        let until = lane.now() + MS;
        while lane.now() < until {}
    };
    let members = (0..5_000).map(|_| lane.clone()).map(|lane| move || busy(lane));
    assert_eq!(lane.invoke_all(members).timeout(50 * MS).await.err(), Some(TaskError::TimedOut));
    Ok(())
}

#[wasm_bindgen_test]
async fn a_panic_settles_its_handle_and_the_pool_goes_on() -> Outcome {
    // The test runner's own hook would fail the test. After one trap no hook can be set, so all are in this test.
    std::panic::set_hook(Box::new(|panic| wasm_bindgen_test::console_log!("{panic}")));
    let pool = executors::fixed(1)?;
    for round in 0..20 {
        let (failing, next) = (pool.submit(move || -> u8 { panic!("round {round}") })?, pool.submit(|| 1)?);
        assert_eq!(
            failing.await.map_err(|error| error.to_string().contains(&format!("round {round}"))),
            Err(true)
        );
        assert_eq!(next.await, Ok(1));

        // The same for a stage that an event handler releases, outside any pool's turn.
        let (promise, source) = Promise::new();
        let stage = source.map(|()| -> u8 { panic!("in a handler") }).recover(|_| 2);
        set_timeout(&Closure::once_into_js(move || _ = context::bind(1u8, || promise.complete(()))), 0);
        assert_eq!((stage.await, context::get::<u8>()), (Ok(2), None));
    }
    pool.shutdown();
    pool.terminated().await
}

#[wasm_bindgen_test]
fn rayon_is_refused_rather_than_left_to_freeze_the_page() {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(2);
    let error = builder.spawn_handler(workcrew::interop::spawn_rayon_thread).build().unwrap_err();
    assert!(error.to_string().contains("needs threads"), "{error}");
}
