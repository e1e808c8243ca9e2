//! One burst under each rejection policy, side by side.

use workcrew::prelude::*;

use super::kit::{latch, ms, wait_until};
use crate::session::{Stage, Watch};

/// Each policy, its pool's name, the tasks that run, how many of them the caller runs, and that in words.
const POLICIES: [(WhenFull, &str, &[u32], u64, &str); 5] = [
    (WhenFull::Abort, "abort", &[0, 1, 2], 0, "Abort refused the last two with an error"),
    (WhenFull::Discard, "discard", &[0, 1, 2], 0, "Discard dropped the last two, and their handles said so"),
    (
        WhenFull::DiscardOldest,
        "discard-oldest",
        &[0, 3, 4],
        0,
        "DiscardOldest dropped the two that were waiting",
    ),
    (WhenFull::CallerRuns, "caller-runs", &[0, 1, 2, 3, 4], 2, "CallerRuns made the caller run the last two"),
    (WhenFull::Block, "block", &[0, 1, 2, 3, 4], 0, "Block made the caller wait, and lost nothing"),
];

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let (open, gate) = latch();
    let mut bursts = Vec::new();
    for (policy, name, ..) in POLICIES {
        let builder = ThreadPool::builder().watched(stage).name(name).max_threads(1);
        let pool = builder.queue(Queue::Bounded(2)).when_full(policy).build()?;

        // The first task of every pool holds its thread until the caller is stuck on the last pool.
        let (gate, own_pool) = (gate.clone(), pool.downgrade());
        let open = (policy == WhenFull::Block).then(|| open.clone());
        let first = pool.submit_fallible(move || {
            if let Some(open) = open {
                wait_until(|| own_pool.upgrade().is_none_or(|pool| pool.stats().blocked_submitters > 0))?;
                current::sleep(ms(400))?;
                open.complete(());
            }
            gate.get().map(|()| 0)
        })?;
        wait_until(|| pool.stats().active == 1)?;

        let mut handles = vec![first];
        for index in 1..5 {
            handles.extend(pool.submit_fallible(move || current::sleep(ms(150)).map(|()| index)).ok());
        }
        bursts.push((pool, handles));
    }
    drop(open);

    for ((pool, handles), (policy, _, expected, by_caller, claim)) in bursts.into_iter().zip(POLICIES) {
        let refused = handles.len() < 5;
        let ran: Vec<u32> = handles.into_iter().filter_map(|handle| handle.get().ok()).collect();
        pool.close()?;
        let holds =
            ran == expected && pool.stats().caller_ran == by_caller && refused == (policy == WhenFull::Abort);
        stage.check(claim, holds);
    }
    Ok(())
}
