//! Running tests on Web Workers.

use std::sync::LazyLock;

use workcrew::prelude::*;

use crate::watchdog::{Pulse, TICK, Unexpected, with_same_pulse};

#[doc(hidden)]
#[macro_export]
macro_rules! host_test {
    ($(#[$attribute:meta])* $name:ident, $body:expr) => {
        $(#[$attribute])*
        #[wasm_bindgen_test::wasm_bindgen_test]
        async fn $name() {
            $crate::under_watchdog($body).await;
        }
    };
}

/// Runs `body` on a Worker of its own, and fails if it hangs. A panic or a hang there spares the later tests.
pub async fn under_watchdog(body: fn() -> Result<(), Unexpected>) {
    workcrew::web::init().await.unwrap();
    let pulse = Pulse::default();
    let test = Thread::spawn(pulse.watch(body)).0.share();
    loop {
        match test.clone().timeout(TICK).await {
            Ok(()) => return,
            Err(TaskError::TimedOut) => pulse.tick(),
            Err(error) => panic!("{error}"),
        }
    }
}

/// A thread outside the pool under test.
pub struct Thread<T>(Handle<T>);

impl<T: Send + 'static> Thread<T> {
    pub fn spawn(body: impl FnOnce() -> T + Send + 'static) -> Self {
        static THREADS: LazyLock<ThreadPool> =
            LazyLock::new(|| ThreadPoolBuilder::cached().name("test").stack_size(2 << 20).build().unwrap());
        Self(THREADS.submit(with_same_pulse(body)).unwrap())
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_done()
    }

    /// Waits for the thread's value, and passes its panic on.
    pub fn join(self) -> T {
        // Timed, because a plain `get` might run the body on this thread.
        while self.0.wait_timeout(TICK).is_err() {}
        self.0.get().unwrap()
    }
}
