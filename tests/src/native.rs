//! Running tests on OS threads.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};

use crate::watchdog::{Pulse, TICK, Unexpected, with_same_pulse};

#[doc(hidden)]
#[macro_export]
macro_rules! host_test {
    ($(#[$attribute:meta])* $name:ident, $body:expr) => {
        $(#[$attribute])*
        #[test]
        fn $name() {
            $crate::under_watchdog($body);
        }
    };
}

/// Runs `body` on a thread of its own, and fails if it hangs.
pub fn under_watchdog(body: fn() -> Result<(), Unexpected>) {
    let pulse = Pulse::default();
    let body = pulse.watch(body);
    let (alive, ended) = mpsc::channel::<()>();
    let test = Thread::spawn(move || {
        let _alive = alive;
        body();
    });
    while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        pulse.tick();
    }
    test.join();
}

/// A thread outside the pool under test.
pub struct Thread<T>(JoinHandle<T>);

impl<T: Send + 'static> Thread<T> {
    pub fn spawn(body: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(thread::spawn(with_same_pulse(body)))
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// Waits for the thread's value, and passes its panic on.
    pub fn join(self) -> T {
        self.0.join().unwrap_or_else(|payload| resume_unwind(payload))
    }
}
