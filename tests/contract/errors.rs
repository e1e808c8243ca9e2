//! What errors keep, say and convert to.

use std::io;

use crate::support::*;

#[apply(contract)]
fn a_failure_keeps_its_type_and_our_own_errors_are_never_wrapped() {
    let pool = executors::fixed(1)?;
    let Err(TaskError::Failed(cause)) = pool.submit_fallible(|| "x".parse::<u8>())?.map(|n| n).get() else {
        panic!("expected a failure")
    };
    assert!(cause.downcast_ref::<std::num::ParseIntError>().is_some());
    assert_eq!(pool.submit_fallible(|| Err::<(), _>(TaskError::TimedOut))?.get(), Err(TaskError::TimedOut));
    assert_eq!(pool.submit_fallible(|| Err::<(), _>(failed("no")))?.get(), Err(failed("no")));
    assert_eq!(pool.submit_fallible(|| closed_pool().execute(|| ()))?.get(), Err(SHUT_DOWN));
    let boxed =
        || -> Result<(), Box<dyn std::error::Error + Send + Sync>> { Ok(closed_pool().execute(|| ())?) };
    assert_eq!(pool.submit_fallible(boxed)?.get(), Err(SHUT_DOWN));
}

#[apply(contract)]
fn question_marks_convert_between_our_errors_and_io_errors() {
    fn to_io<E>(error: E) -> io::Error
    where
        io::Error: From<E>,
    {
        error.into()
    }
    assert_eq!(to_io(TaskError::TimedOut).kind(), io::ErrorKind::TimedOut);
    assert_eq!(TaskError::from(to_io(CANCELLED)), CANCELLED);
    assert_eq!(TaskError::from(to_io(closed_pool().execute(|| ()).unwrap_err())), SHUT_DOWN);
    assert!(TaskError::from(io::Error::other("disk full")).to_string().contains("disk full"));
    let bad = || ThreadPool::builder().max_threads(0).build().err().unwrap();
    assert!(TaskError::from(bad()).to_string().contains("max_threads"));
    assert!(to_io(bad()).to_string().contains("max_threads"));
}

#[apply(contract)]
fn would_block_says_to_await() {
    assert!(TaskError::WouldBlock.to_string().contains(".await"));
    assert!(RejectReason::WouldBlock.to_string().contains(".await"));
}
