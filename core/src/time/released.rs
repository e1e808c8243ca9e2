//! Stages that the thread which released them cannot run. They go to a small elastic pool of their own, so that they
//! run even while every other pool is busy. The timer driver keeps an eye on them.

use alloc::boxed::Box;
use alloc::collections::VecDeque;

use once_cell::race::OnceBox;

use crate::platform;
use crate::sync::Lock;
use crate::task::trampoline::{self, Deferred};
use crate::task::{NEVER, for_each_surely};
use crate::{ExecutorExt, ThreadPool, ThreadPoolBuilder};

/// Released stages run one at a time, in order. If none starts for this many nanoseconds, one of them is
/// blocking, and another thread takes over the rest.
const STAGE_PATIENCE: u64 = 2_000_000;
/// The room that the list keeps while it is empty.
const IDLE_CAPACITY: usize = 256;

struct Released {
    stages: VecDeque<Deferred>,
    /// Threads that have been asked to run them and have not yet begun, and those that have.
    called: usize,
    running: usize,
    last_start: u64,
}

static RELEASED: Lock<Released> =
    Lock::new(Released { stages: VecDeque::new(), called: 0, running: 0, last_start: 0 });

pub(super) fn add(stages: VecDeque<Deferred>) {
    RELEASED.lock().stages.extend(stages);
}

pub(super) fn take_all() -> VecDeque<Deferred> {
    core::mem::take(&mut RELEASED.lock().stages)
}

/// Sees that somebody is running the stages, and returns when to check on that.
pub(super) fn attend(now: u64) -> u64 {
    static POOL: OnceBox<ThreadPool> = OnceBox::new();
    let mut released = RELEASED.lock();
    if released.stages.is_empty() {
        return NEVER;
    }
    let is_stuck = released.running == 0 || now.saturating_sub(released.last_start) >= STAGE_PATIENCE;
    if is_stuck && released.called == 0 {
        released.called += 1;
        drop(released);
        let build = || ThreadPoolBuilder::cached().name("workcrew-deadline").build();
        let pool = POOL.get_or_init(|| Box::new(build().expect("the preset is valid")));
        // If no thread can be had, the call is dropped and the next check makes another.
        let call = Call;
        let _ = pool.execute(move || call.answer());
    }
    now + STAGE_PATIENCE
}

/// A request for a thread to run the released stages.
struct Call;

impl Call {
    fn answer(self) {
        let mut released = RELEASED.lock();
        (released.running, released.last_start) = (released.running + 1, platform::now());
        drop(released);
        drop(self);
        let next = || {
            let mut released = RELEASED.lock();
            released.last_start = platform::now();
            let stage = released.stages.pop_front();
            if stage.is_none() {
                released.running -= 1;
                released.stages.shrink_to(IDLE_CAPACITY);
            }
            stage
        };
        for_each_surely(core::iter::from_fn(next), trampoline::perform);
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        RELEASED.lock().called -= 1;
    }
}
