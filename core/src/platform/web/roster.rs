//! Matches the threads that pools want with the Workers that are free.
//!
//! No thread is left waiting: every available Worker is either in `idle` or about to look at `waiting`; it joins
//! `idle` only when nothing waits; each new thread takes one Worker out of `idle`; and the spawner makes Workers
//! until there are as many available as there are threads waiting.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicBool, AtomicI32};
use core::task::Waker;
use core::time::Duration;
use std::sync::{Mutex, MutexGuard, TryLockError};

use super::{now, park, parker, relax, stack, thread_waker};
use crate::platform::{NewThread, StartError};

/// How long a Worker without a thread stays. Starting another takes tens of milliseconds; staying costs its stack.
const LINGER: Duration = Duration::from_secs(10);

/// Whether the spawner runs.
pub(super) static READY: AtomicBool = AtomicBool::new(false);

/// Changes whenever the spawner has something to do.
pub(super) static BELL: AtomicI32 = AtomicI32::new(0);

static CREWS: Mutex<Vec<Crew>> = Mutex::new(Vec::new());

/// The Workers that have one size of stack.
#[derive(Default)]
struct Crew {
    stack: usize,
    waiting: VecDeque<NewThread>,
    /// The most recently used is last, so that the others time out.
    idle: Vec<Waker>,
    /// The Workers that are starting or have no thread.
    available: usize,
    /// Whether to keep one Worker in hand, so that the next thread starts at once.
    spare: bool,
}

impl Crew {
    fn wanted(&self) -> usize {
        self.waiting.len() + usize::from(self.spare)
    }
}

/// Never waits on the atomic, which the main thread may not do.
fn lock() -> MutexGuard<'static, Vec<Crew>> {
    stack::check_room_to_lock();
    let mut round = 0;
    loop {
        match CREWS.try_lock() {
            Ok(crews) => return crews,
            Err(TryLockError::Poisoned(crews)) => return crews.into_inner(),
            Err(TryLockError::WouldBlock) => relax(round),
        }
        round = round.saturating_add(1);
    }
}

fn with_crew<R>(stack: usize, change: impl FnOnce(&mut Crew) -> R) -> R {
    let mut crews = lock();
    let index = crews.iter().position(|crew| crew.stack == stack).unwrap_or_else(|| {
        crews.push(Crew { stack, ..Crew::default() });
        crews.len() - 1
    });
    change(&mut crews[index])
}

/// Starts the thread. A failure, now or later, also reaches [`NewThread::fail`].
pub(in crate::platform) fn start(new: NewThread) -> Result<(), StartError> {
    let stack = match READY.load(Acquire) {
        true => stack::allocation_for(new.stack_size()),
        false => Err(StartError::new("await `workcrew::web::init()` before the first task")),
    };
    let stack = match stack {
        Ok(stack) => stack,
        Err(cause) => {
            new.fail(cause.clone());
            return Err(cause);
        }
    };
    let (idle, short) = with_crew(stack, |crew| {
        crew.waiting.push_back(new);
        crew.spare = stack == stack::USUAL_ALLOCATION;
        (crew.idle.pop(), crew.wanted() > crew.available)
    });
    if let Some(worker) = idle {
        worker.wake();
    }
    if short {
        BELL.fetch_add(1, Release);
        parker::notify(&BELL);
    }
    Ok(())
}

pub(super) fn ask_for_spare() {
    with_crew(stack::USUAL_ALLOCATION, |crew| crew.spare = true);
}

/// The stack size of a Worker that the spawner must now start, or else report to [`order_failed`].
pub(super) fn next_order() -> Option<usize> {
    let mut crews = lock();
    let crew = crews.iter_mut().find(|crew| crew.wanted() > crew.available)?;
    crew.available += 1;
    Some(crew.stack)
}

/// Fails the thread that is left without a Worker, if there is one.
pub(super) fn order_failed(stack: usize, cause: StartError) {
    let unserved = with_crew(stack, |crew| {
        crew.available -= 1;
        // Or the spawner would try for ever.
        crew.spare = false;
        if crew.waiting.len() > crew.available { crew.waiting.pop_front() } else { None }
    });
    if let Some(new) = unserved {
        new.fail(cause);
    }
}

/// Waits for this available Worker's next thread. `None` means that it should close.
pub(super) fn next_thread(stack: usize) -> Option<NewThread> {
    let waker = thread_waker();
    let leave_at = now() + LINGER.as_nanos() as u64;
    loop {
        let left = Duration::from_nanos(leave_at.saturating_sub(now()));
        let decided = with_crew(stack, |crew| {
            crew.idle.retain(|idle| idle.data() != waker.data());
            let new = crew.waiting.pop_front();
            if new.is_some() || (left.is_zero() && crew.available > crew.wanted()) {
                crew.available -= 1;
                return Some(new);
            }
            crew.idle.push(waker.clone());
            None
        });
        match decided {
            Some(new) => return new,
            None => park(Some(left).filter(|left| !left.is_zero())),
        }
    }
}

/// This Worker's thread has ended. It calls [`next_thread`] next.
pub(super) fn available_again(stack: usize) {
    with_crew(stack, |crew| crew.available += 1);
}
