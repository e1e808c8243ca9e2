//! The Rust contestants on Web Workers. They share one module, one allocator and one way of starting Workers.
//!
//! rayon blocks, so it is driven from a Worker. workcrew is driven from a Worker in just the same way, and also
//! from the main thread.
#![cfg(target_family = "wasm")]

use std::cell::RefCell;

use wasm_bindgen::prelude::*;
use workcrew::prelude::*;
use workcrew_bench_ours::{Ours, submit_and_await};
use workcrew_bench_workload::{Case, Entry, Workload, flat, set_tiny_effort, tally, value_of};

#[global_allocator]
static ALLOCATOR: workcrew::web::Allocator = workcrew::web::Allocator;

thread_local! {
    /// The contestant, on the Worker that drives it.
    static ENTRY: RefCell<Entry> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub struct Contestant {
    case: Case,
    /// One Worker, outside the pool being measured, that may block.
    driver: ThreadPool,
    /// The pool being measured, if the main thread submits to it.
    from_main_thread: Option<ThreadPool>,
}

#[wasm_bindgen]
impl Contestant {
    /// Sets up the contestant of this name for a case, given as JSON.
    pub async fn enter(name: String, case: String) -> Result<Contestant, JsError> {
        workcrew::web::init().await?;
        let case: Case = serde_json::from_str(&case)?;
        set_tiny_effort(case.effort);
        let driver = executors::single()?;
        if name == "workcrew-main-thread" {
            return Ok(Self { case, driver, from_main_thread: Some(executors::fixed(case.workers)?) });
        }
        driver.submit(move || ENTRY.set(enter_on_worker(&name, case)))?.await?;
        Ok(Self { case, driver, from_main_thread: None })
    }

    /// Does the work once and gives its answer.
    pub async fn run(&self) -> Result<u64, JsError> {
        let tasks = self.case.tasks;
        let Some(pool) = &self.from_main_thread else {
            let round = || ENTRY.with_borrow_mut(|entry| entry.as_mut().map(|round| round.run().answer));
            return self
                .driver
                .submit(round)?
                .await?
                .ok_or_else(|| JsError::new("there is no such contestant"));
        };
        if self.case.workload == Workload::Submit {
            return Ok(submit_and_await(pool, (0..tasks).map(|index| move || value_of(index))).await);
        }
        flat::execute_each::<1>(&Ours(pool.clone()), 0..tasks);
        // The main thread cannot sleep between looks at the tally.
        Ok(self.driver.submit(move || tally::collect(tasks))?.await?)
    }
}

fn enter_on_worker(name: &str, case: Case) -> Entry {
    if name != "rayon" {
        return workcrew_bench_ours::enter(name, case);
    }
    let builder = rayon::ThreadPoolBuilder::new().num_threads(case.workers);
    let threads = builder.spawn_handler(workcrew::interop::spawn_rayon_thread).build();
    workcrew_bench_peers::enter_rayon(threads.expect("rayon starts"), case)
}
