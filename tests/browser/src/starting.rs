//! Starts that go wrong.

use workcrew::prelude::*;
use workcrew::web::init;

use crate::{Outcome, meet};

pub async fn init_alone() -> Outcome {
    Ok(init().await?)
}

pub async fn a_task_before_init_is_refused() -> Outcome {
    let pool = executors::fixed(1)?;
    assert_eq!(pool.submit(|| 1).err().map(|refusal| refusal.reason()), Some(RejectReason::NoThread));
    init().await?;
    assert_eq!(pool.submit(|| 2)?.await?, 2);
    Ok(())
}

pub async fn init_may_be_called_twice_at_once() -> Outcome {
    let (promise, other) = Promise::new();
    wasm_bindgen_futures::spawn_local(async move { _ = promise.complete(init().await) });
    init().await?;
    other.await??;
    init().await?;
    meet(&executors::fixed(2)?, 2).await
}

/// The server stops serving the Worker script once `init` has had it.
pub async fn a_late_failure_reaches_the_handle() -> Outcome {
    init().await?;
    let unserved = ThreadPool::builder().core_threads(1).stack_size(64 << 10).build()?;
    let error = unserved.submit(|| 1)?.await.unwrap_err().to_string();
    assert!(error.contains("worker.js did not load"), "{error}");
    // One of its two threads gets the spare Worker, and does all the work.
    let pool = executors::fixed(2)?;
    assert_eq!(pool.invoke_all((0..4).map(|n| move || n)).await?, [Ok(0), Ok(1), Ok(2), Ok(3)]);
    Ok(())
}

pub async fn a_stack_too_large_for_memory_fails_only_its_pool() -> Outcome {
    init().await?;
    let with_stack = |bytes| ThreadPool::builder().core_threads(1).stack_size(bytes).build();
    let error = with_stack(1 << 30)?.submit(|| 1)?.await.unwrap_err().to_string();
    assert!(error.contains("no memory for a stack"), "{error}");
    let refusal = with_stack(usize::MAX)?.submit(|| 1).err().map(|refusal| refusal.reason());
    assert_eq!(refusal, Some(RejectReason::NoThread));
    meet(&executors::fixed(3)?, 3).await
}
