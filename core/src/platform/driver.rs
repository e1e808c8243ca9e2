//! Threads for hosts that have none: each [`Activity`] takes turns on the program's only stack.
//!
//! A step is never interrupted by another step, so a task that would have to wait gets `WouldBlock`
//! rather than a nested loop that could bury the very task it waits for.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::task::Wake;
use core::cell::Cell;
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::Waker;
use core::time::Duration;

use super::{now, wake_driver, with_roster};
use crate::platform::{Activity, Local, NewThread, Step};

/// The threads that are waiting for a turn, next first. The host guards it.
pub(super) type Roster = VecDeque<Thread>;

pub(super) struct Thread {
    activity: Box<dyn Activity>,
    local: Local,
    signal: Arc<Signal>,
    /// The time at which it wants a turn even if nothing wakes it.
    alarm: Option<u64>,
}

// SAFETY: only `Local` is not `Send`. It is empty while an interrupt handler can hold it, and after that
// only the one thread that calls `round` touches it.
unsafe impl Send for Thread {}

/// Whether a thread has been woken since its last step began.
struct Signal(AtomicBool);

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.store(true, Ordering::Release);
        wake_driver();
    }
}

/// The state of the program's one real thread.
struct Stack {
    own: Local,
    /// The slot of the thread whose step is running, or null.
    borrower: Cell<*const Local>,
}

// SAFETY: the functions that touch it require that they run on the program's only thread.
unsafe impl Sync for Stack {}

static STACK: Stack = Stack { own: Local::new(), borrower: Cell::new(ptr::null()) };

/// Gives the stack back when a step ends, even by unwinding.
struct Loan;

impl Drop for Loan {
    fn drop(&mut self) {
        // SAFETY: only `round` makes a loan, and its caller promises the same.
        unsafe { end_step() }
    }
}

/// Takes the stack back from the thread whose step is open. If that step trapped, the thread is forgotten.
///
/// # Safety
///
/// It runs on the program's only thread, outside interrupt handlers.
pub(super) unsafe fn end_step() {
    STACK.borrower.set(ptr::null());
}

/// There are no thread-locals here whose destructors a caller could wait for.
#[derive(Clone, Default)]
pub(crate) struct Joiner(());

impl Joiner {
    pub(crate) fn join(&self, _limit: Option<Duration>) {}
}

/// Gives `new` its first turn in the next round. An interrupt handler may call this.
pub(super) fn enrol(mut new: NewThread) {
    let Some(activity) = new.activity.take() else { return };
    let signal = Arc::new(Signal(AtomicBool::new(true)));
    with_roster(|roster| roster.push_back(Thread { activity, local: Local::new(), signal, alarm: None }));
    wake_driver();
}

/// Reads the slot of the thread whose turn it is, or else the program's own.
///
/// # Safety
///
/// It runs on the program's only thread, outside interrupt handlers.
pub(super) unsafe fn with_local<R>(read: impl FnOnce(&Local) -> R) -> R {
    // SAFETY: a borrower's slot stays in `round`'s frame until the `Loan` ends, and this call is within it.
    read(unsafe { STACK.borrower.get().as_ref() }.unwrap_or(&STACK.own))
}

/// Whether the caller is inside a step.
///
/// # Safety
///
/// It runs on the program's only thread, outside interrupt handlers.
pub(super) unsafe fn is_stepping() -> bool {
    !STACK.borrower.get().is_null()
}

/// Gives one step to each thread that wants one, and says how long the caller may sleep unless it is woken.
/// From inside a step it does nothing.
///
/// # Safety
///
/// It runs on the program's only thread, outside interrupt handlers.
pub(super) unsafe fn round(before_step: impl Fn()) -> Option<Duration> {
    // SAFETY: the caller promises the same.
    if unsafe { is_stepping() } {
        return None;
    }
    let mut first_alarm = None;
    let mut stepped = false;
    for _ in 0..with_roster(|roster| roster.len()) {
        let Some(mut thread) = with_roster(Roster::pop_front) else { break };
        if thread.signal.0.swap(false, Ordering::Acquire) || thread.alarm.is_some_and(|at| at <= now()) {
            stepped = true;
            before_step();
            let loan = Loan;
            STACK.borrower.set(&thread.local);
            let step = thread.activity.step(&Waker::from(thread.signal.clone()));
            drop(loan);
            thread.alarm = match step {
                Step::Again => Some(0),
                Step::Sleep(until) => until,
                Step::Done => continue,
            };
        }
        first_alarm = first_alarm.into_iter().chain(thread.alarm).min();
        with_roster(|roster| roster.push_back(thread));
    }
    if stepped {
        // A step may have woken a thread whose turn had passed.
        return Some(Duration::ZERO);
    }
    first_alarm.map(|at| Duration::from_nanos(at.saturating_sub(now())))
}
