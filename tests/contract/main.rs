//! One test for each promised behaviour. The same tests run on OS threads and on Web Workers.

mod admission;
mod batches;
mod cancellation;
mod completions;
mod context;
mod deep_chains;
mod dropping;
mod endings;
mod errors;
mod fork_join;
mod futures;
mod handles;
mod hooks;
mod lanes;
mod large_batches;
mod lifecycle;
mod map_runs;
#[cfg(not(target_arch = "wasm32"))]
mod os_threads;
mod own_pool;
mod panics;
mod progress;
mod races;
mod rejection;
mod reporting;
mod scope;
mod settings;
mod sizing;
mod stages;
mod support;
mod thread_factory;
mod timers;
mod tour;
mod traits;
mod virtual_time;

#[cfg(target_arch = "wasm32")]
wasm_bindgen_test::wasm_bindgen_test_configure!(run_in_dedicated_worker);
