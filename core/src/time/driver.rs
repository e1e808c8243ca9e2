//! The real clock, and the one thread that keeps time for the process.
//!
//! The driver runs none of the users' closures. Due tasks go to their hosts, and stages to [`released`].

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::task::Waker;

use super::{Alarms, released};
use crate::error::TaskError;
use crate::platform::{self, Activity, NewThread, StartError, Step, on_trap};
use crate::sync::{Guard, Lock, Patience, pause_for};
use crate::task::trampoline::{self, Deferred};
use crate::task::{Clock, NEVER, TaskRef, for_each_surely};

/// A timed sleep lasts about this many nanoseconds too long. The driver asks for that much less, and spins if it
/// then wakes early. It never spins without a sleep first, or dense timers would keep it busy.
const OVERSLEEP: u64 = 60_000;
/// Alarms fired in one step, which bounds how long their stages wait to be handed on.
const STEP_ALARMS: usize = 256;

struct Shared {
    alarms: Alarms,
    driver: Driving,
    /// When the driver will next look by itself.
    next_look: u64,
}

enum Driving {
    Nobody,
    Starting,
    Thread(Waker),
}

static SHARED: Lock<Shared> =
    Lock::new(Shared { alarms: Alarms::new(), driver: Driving::Nobody, next_look: NEVER });

pub(crate) struct SystemClock;

impl Clock for SystemClock {
    #[inline]
    fn now(&self) -> u64 {
        platform::now()
    }

    fn arm(&self, deadline: u64, rank: Option<u64>, task: TaskRef) {
        let mut shared = SHARED.lock();
        shared.alarms.insert(deadline, rank, task);
        look_by(shared, deadline);
    }

    fn new_rank(&self) -> u64 {
        SHARED.lock().alarms.new_rank()
    }

    fn forget(&self) {
        let dead = SHARED.lock().alarms.forget();
        drop(dead);
    }
}

/// Has the driver look no later than `deadline`.
fn look_by(mut shared: Guard<'_, Shared>, deadline: u64) {
    if deadline < shared.next_look {
        shared.next_look = deadline;
        match &shared.driver {
            Driving::Thread(waker) => {
                let waker = waker.clone();
                drop(shared);
                waker.wake();
            }
            Driving::Starting => {}
            Driving::Nobody => {
                shared.driver = Driving::Starting;
                drop(shared);
                start_driver();
            }
        }
    }
}

/// Has another thread run `stages`.
pub(crate) fn run_elsewhere(stages: VecDeque<Deferred>) {
    released::add(stages);
    look_by(SHARED.lock(), 0);
}

fn start_driver() {
    // A failure reaches `never_started`.
    let _ = NewThread::new("workcrew-timer".into(), None, Box::new(Driver { hurrying_for: NEVER })).start();
}

/// Whether this is the thread that keeps time. Every deadline would wait with it.
pub(crate) fn is_driver() -> bool {
    platform::with_local(|local| core::ptr::addr_eq(local.employer.get(), &raw const SHARED))
}

struct Driver {
    /// The deadline that it last set out to wake early for.
    hurrying_for: u64,
}

impl Driver {
    fn sleep_until(&mut self, deadline: u64, now: u64) -> Step {
        let left = deadline - now;
        if left > OVERSLEEP && Patience::is_possible() {
            self.hurrying_for = deadline;
            return Step::Sleep(Some(deadline - OVERSLEEP));
        }
        if self.hurrying_for == deadline {
            pause_for(left);
            return Step::Again;
        }
        Step::Sleep(Some(deadline))
    }
}

impl Activity for Driver {
    fn step(&mut self, waker: &Waker) -> Step {
        platform::with_local(|local| local.employer.set((&raw const SHARED).cast()));
        let now = platform::now();
        let due: Vec<_> = {
            let mut shared = SHARED.lock();
            if !matches!(shared.driver, Driving::Thread(_)) {
                shared.driver = Driving::Thread(waker.clone());
            }
            // So that a request that comes during this step is not lost.
            shared.next_look = NEVER;
            core::iter::from_fn(|| shared.alarms.pop_due(now)).take(STEP_ALARMS).collect()
        };
        let replace = |_: &str| {
            SHARED.lock().driver = Driving::Starting;
            start_driver();
        };
        let stages =
            on_trap(replace, || trampoline::collect(|| for_each_surely(due, |alarm| alarm.task.wake())));
        released::add(stages);
        let next_check = released::attend(now);
        let mut shared = SHARED.lock();
        shared.next_look = shared.next_look.min(shared.alarms.earliest()).min(next_check);
        let next_look = shared.next_look;
        drop(shared);
        match next_look {
            NEVER => Step::Sleep(None),
            next if next <= now => Step::Again,
            next => self.sleep_until(next, now),
        }
    }

    /// With no clock the alarms would never fire, so their tasks fail. The next alarm tries again.
    fn never_started(self: Box<Self>, cause: StartError) {
        let mut shared = SHARED.lock();
        (shared.driver, shared.next_look) = (Driving::Nobody, NEVER);
        let alarms = shared.alarms.take_all();
        drop(shared);
        for_each_surely(alarms, |alarm| {
            if !alarm.task.abort(TaskError::failed(cause.clone()), false) {
                alarm.task.cancel();
            }
        });
        for_each_surely(released::take_all(), trampoline::perform);
    }
}
