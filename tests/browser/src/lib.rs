//! The cases that `hazards.test.mjs` runs, each in a fresh page. They start on a thread that awaits.
#![cfg(target_arch = "wasm32")]

mod heap;
mod memory;
mod starting;
mod threads;
mod traps;

use std::cell::Cell;
use std::error::Error;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use workcrew::prelude::*;

type Outcome = Result<(), Box<dyn Error>>;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = failCase)]
    fn fail_case(message: &str);
}

thread_local!(static RUNS_THE_CASE: Cell<bool> = const { Cell::new(false) });

/// Sets a panic hook that fails the case, but lets tasks panic.
fn report_failed_assertions() {
    RUNS_THE_CASE.set(true);
    panic::set_hook(Box::new(|info| {
        if RUNS_THE_CASE.get() {
            fail_case(&info.to_string());
        }
    }));
}

macro_rules! cases {
    ($($module:ident: $($case:ident)*;)*) => {
        async fn dispatch(name: &str) -> Outcome {
            match name {
                $($(stringify!($case) => $module::$case().await,)*)*
                _ => Err(format!("there is no case {name}").into()),
            }
        }
    };
}

cases! {
    memory: growing_and_shrinking_levels_off idle_workers_close_and_leave_nothing
        memory_grows_while_the_main_thread_awaits blocks_keep_their_contents_across_threads;
    starting: init_alone a_task_before_init_is_refused init_may_be_called_twice_at_once a_late_failure_reaches_the_handle
        a_stack_too_large_for_memory_fails_only_its_pool;
    threads: the_main_thread_never_traps_under_load a_worker_blocks_on_a_cold_pool the_three_ways_to_submit
        the_caller_may_block all_threads_share_one_clock timers_fire_while_every_worker_is_busy;
    traps: panics_keep_their_messages_and_leak_little a_replaced_panic_hook_loses_no_message
        a_trapped_stack_outlives_its_borrowers small_frames_overflow large_frames_overflow
        allocating_frames_overflow submitting_frames_overflow nested_tasks_overflow;
}

#[wasm_bindgen]
pub fn run(name: String) -> JsValue {
    report_failed_assertions();
    let case = async move {
        dispatch(&name)
            .await
            .map(|()| JsValue::UNDEFINED)
            .map_err(|error| JsError::new(&error.to_string()).into())
    };
    future_to_promise(AssertUnwindSafe(case)).into()
}

/// Finishes only if the pool runs `count` tasks at once.
async fn meet(pool: &ThreadPool, count: usize) -> Outcome {
    let barrier = Arc::new(Barrier::new(count));
    let tasks = (0..count).map(|_| barrier.clone()).map(|barrier| move || _ = barrier.wait());
    Ok(pool.invoke_all(tasks).await?.into_iter().collect::<Result<(), _>>()?)
}

/// Waits for a state that nothing announces. The test's time limit is the watchdog.
async fn until(mut reached: impl FnMut() -> bool) -> Outcome {
    while !reached() {
        executors::parallel().sleep(Duration::from_millis(2)).await?;
    }
    Ok(())
}
