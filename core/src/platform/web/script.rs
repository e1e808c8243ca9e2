//! What Rust calls in JavaScript.

use alloc::format;
use alloc::string::String;
use core::sync::atomic::Ordering::{Acquire, Release};

use wasm_bindgen::prelude::*;

use super::free_lists;
use super::roster::READY;
use crate::platform::browser::InitError;

/// Raise it, here and in `worker.js`, with any change to what the two expect of each other. The script's URL has no
/// content hash, so a cache may hold an old one.
const PROTOCOL: u32 = 1;

#[wasm_bindgen(module = "/src/platform/web/worker.js")]
extern "C" {
    /// Milliseconds on the clock that all threads share.
    pub(super) fn now() -> f64;
    pub(super) fn cores() -> usize;
    #[wasm_bindgen(js_name = mayWait)]
    pub(super) fn may_wait() -> bool;
    #[wasm_bindgen(js_name = lastError)]
    pub(super) fn last_error() -> String;
    #[wasm_bindgen(js_name = isShared)]
    fn is_shared(memory: &JsValue) -> bool;
    #[wasm_bindgen(js_name = isIsolated)]
    fn is_isolated() -> bool;
    #[wasm_bindgen(catch, js_name = startSpawner)]
    async fn start_spawner(
        protocol: u32,
        glue: &JsValue,
        module: &JsValue,
        memory: &JsValue,
    ) -> Result<(), JsValue>;
}

#[wasm_bindgen]
extern "C" {
    /// wasm-bindgen puts this expression in the program's own script, which each Worker has to import.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static GLUE_URL: JsValue;
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub(super) fn console_error(message: &str);
}

/// Starts the spawner and waits until it has started a Worker in turn.
pub(in crate::platform) async fn launch() -> Result<(), InitError> {
    if READY.load(Acquire) {
        return Ok(());
    }
    let memory = wasm_bindgen::memory();
    if !is_shared(&memory) {
        return Err(InitError::MemoryNotShared);
    }
    if !is_isolated() {
        return Err(InitError::NotIsolated);
    }
    free_lists::open();
    let glue = GLUE_URL.with(JsValue::clone);
    match start_spawner(PROTOCOL, &glue, &wasm_bindgen::module(), &memory).await {
        Ok(()) => {
            READY.store(true, Release);
            Ok(())
        }
        Err(reason) => Err(InitError::Worker(reason.as_string().unwrap_or_else(|| format!("{reason:?}")))),
    }
}
