//! Tasks that wait instead of computing, and end in different ways.

use std::time::Duration;

use workcrew::{TaskError, current};

/// Waits, but not past a cancellation.
pub fn wait(ms: u32) -> Result<String, TaskError> {
    current::sleep(Duration::from_millis(ms.into()))?;
    Ok(format!("waited {ms} ms"))
}

/// Waits, then returns an error.
pub fn wait_and_fail(ms: u32) -> Result<String, TaskError> {
    Err(TaskError::failed(format!("{} and gave up", wait(ms)?)))
}

/// Waits, then panics.
pub fn wait_and_panic(ms: u32) -> Result<String, TaskError> {
    wait(ms)?;
    // Where a panic aborts, no destructor runs, so own as little as possible here.
    panic!("waited {ms} ms and broke")
}

/// Waits for the whole time: a plain sleep knows nothing of cancellation.
pub fn wait_stubbornly(ms: u32) -> String {
    std::thread::sleep(Duration::from_millis(ms.into()));
    format!("waited {ms} ms regardless")
}
