//! Panics and stack overflows on Workers.

use std::hint::black_box;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use workcrew::prelude::*;
use workcrew::web::init;

use crate::{Outcome, heap, meet, report_failed_assertions, until};

fn message<T>(outcome: Result<T, TaskError>) -> String {
    match outcome {
        Err(TaskError::Panicked(message)) => message.to_string(),
        Err(other) => panic!("expected a panic, not {other:?}"),
        Ok(_) => panic!("expected a panic, not a result"),
    }
}

pub async fn panics_keep_their_messages_and_leak_little() -> Outcome {
    const PANICS: usize = 200;
    init().await?;
    let pool = executors::fixed(2)?;
    meet(&pool, 2).await?;
    let bytes = heap::bytes();
    let outcomes =
        pool.invoke_all((0..PANICS).map(|index| move || assert!(index >= PANICS, "task {index}"))).await?;
    for (index, outcome) in outcomes.into_iter().enumerate() {
        assert_eq!(message(outcome), format!("task {index}"));
    }
    meet(&pool, 2).await?;
    assert_eq!(pool.stats().threads, 2);
    let leaked = heap::bytes().saturating_sub(bytes) / PANICS;
    assert!(leaked < 1024, "each panic leaked {leaked} bytes");
    until(|| heap::stacks() < 12).await
}

pub async fn a_replaced_panic_hook_loses_no_message() -> Outcome {
    init().await?;
    let pool = executors::fixed(1)?;
    for round in 0..3 {
        pool.submit(|| ())?.await?;
        report_failed_assertions();
        assert_eq!(
            message(pool.submit(move || assert!(round > 3, "round {round}"))?.await),
            format!("round {round}")
        );
    }
    Ok(())
}

pub async fn a_trapped_stack_outlives_its_borrowers() -> Outcome {
    static INTACT: AtomicBool = AtomicBool::new(false);
    init().await?;
    let pool = executors::fixed(2)?;
    let forked = pool.submit_fork_join(|cx| {
        let (lent, borrowing) = ([7u8; 4096], AtomicBool::new(false));
        cx.join(
            |_| {
                while !borrowing.load(SeqCst) {
                    std::hint::spin_loop();
                }
                panic!("the lender failed")
            },
            |_| {
                borrowing.store(true, SeqCst);
                // Time for the lender's stack to be freed, were it not waiting for us.
                std::thread::sleep(Duration::from_millis(300));
                let scribbles: Vec<_> = (0..8).map(|_| vec![1u8; (2 << 20) + (64 << 10)]).collect();
                INTACT.store(black_box(&lent).iter().all(|byte| *byte == 7), SeqCst);
                black_box(scribbles);
            },
        );
    })?;
    assert_eq!(message(forked.await), "the lender failed");
    assert!(
        INTACT.load(SeqCst),
        "the handle settled before the borrower had finished, or the stack was reused"
    );
    meet(&pool, 2).await
}

/// Runs `task` twice on a small stack, with the heap around it watched.
async fn overflows(task: fn(&ThreadPool) -> usize) -> Outcome {
    init().await?;
    let pool = ThreadPool::builder().core_threads(1).stack_size(256 << 10).build()?;
    for _ in 0..2 {
        let neighbour = vec![0x5A_u8; 4 << 20];
        let own = pool.clone();
        let message = message(pool.submit(move || task(&own))?.await);
        assert!(message.starts_with("stack overflow"), "{message}");
        assert!(black_box(&neighbour).iter().all(|byte| *byte == 0x5A));
        assert_eq!(pool.submit(|| vec![1; 1000].len())?.await?, 1000);
    }
    Ok(())
}

#[inline(never)]
fn recurse<const FRAME: usize>(depth: usize, each: fn(usize)) -> usize {
    let frame = [depth as u8; FRAME];
    each(depth);
    if depth == 0 { 0 } else { recurse::<FRAME>(depth - 1, each) + usize::from(black_box(&frame)[0]) }
}

pub async fn small_frames_overflow() -> Outcome {
    overflows(|_| recurse::<1>(10_000_000, drop)).await
}

/// Few enough frames for the engine to allow, so only a check of the stack in memory can stop them.
pub async fn large_frames_overflow() -> Outcome {
    overflows(|_| recurse::<1024>(1500, drop)).await
}

/// The deepest call is inside the allocator, whose lock must not be left held.
pub async fn allocating_frames_overflow() -> Outcome {
    fn deep<const FRAME: usize>(_: &ThreadPool) -> usize {
        recurse::<FRAME>(10_000_000, |depth| drop(black_box(vec![0u8; 1000 + depth % 7])))
    }
    overflows(deep::<1>).await?;
    overflows(deep::<100>).await
}

/// The deepest call is inside a pool, whose locks must not be left held.
pub async fn submitting_frames_overflow() -> Outcome {
    fn submit(_: usize) {
        executors::parallel().schedule(Duration::from_secs(3600), || ()).map(|timer| timer.cancel()).ok();
    }
    overflows(|_| recurse::<256>(10_000_000, submit)).await?;
    Ok(executors::parallel().sleep(Duration::from_millis(1)).await?)
}

/// Each task waits for the next, and so runs it on the same stack.
pub async fn nested_tasks_overflow() -> Outcome {
    fn nest(pool: &ThreadPool) -> usize {
        let (frame, own) = ([0u8; 1024], pool.clone());
        let inner = pool.submit(move || nest(&own)).map(Handle::get);
        match inner {
            Ok(Ok(depth)) => depth + usize::from(black_box(&frame)[0]),
            Ok(Err(error)) => panic!("{}", message::<()>(Err(error))),
            Err(refusal) => panic!("{refusal}"),
        }
    }
    overflows(nest).await
}
