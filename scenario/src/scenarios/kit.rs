//! Helpers that scenarios share. Copy as Rust appends the ones that a scenario calls.

use std::time::Duration;

use workcrew::prelude::*;

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// Tasks wait for the handle until someone completes the promise, or drops it.
pub fn latch() -> (Promise<()>, SharedHandle<()>) {
    let (promise, handle) = Promise::new();
    (promise, handle.recover(drop).share())
}

/// Waits for something that has no handle, such as a pool's statistics. Gives up after a minute or more.
pub fn wait_until(condition: impl Fn() -> bool) -> Result<(), TaskError> {
    for _ in 0..12_000 {
        if condition() {
            return Ok(());
        }
        current::sleep(Duration::from_millis(5))?;
    }
    Err(TaskError::TimedOut)
}
