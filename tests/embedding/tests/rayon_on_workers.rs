//! `par_iter` on Web Workers that workcrew starts.
#![cfg(all(target_arch = "wasm32", target_feature = "atomics"))]

use rayon::prelude::*;
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};
use workcrew::prelude::*;

wasm_bindgen_test_configure!(run_in_browser);

#[wasm_bindgen_test]
async fn par_iter_runs_on_two_workers() {
    workcrew::web::init().await.unwrap();
    let pool = executors::single().unwrap();
    let outcome = pool.submit_fallible(|| {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(2);
        let rayon = builder.spawn_handler(workcrew::interop::spawn_rayon_thread).build()?;
        // Only two real threads can both get past this.
        let barrier = std::sync::Barrier::new(2);
        rayon.broadcast(|_| _ = barrier.wait());
        let sum = rayon.install(|| (1..=1000u32).into_par_iter().sum::<u32>());
        Ok::<_, rayon::ThreadPoolBuildError>((sum, rayon.submit(|| 42).map(Handle::get).ok()))
    });
    assert_eq!(outcome.unwrap().await, Ok((500_500, Some(Ok(42)))));
}
