//! The real clock, and the one thread that keeps time for the process.
//!
//! The driver runs none of the users' closures. Due tasks go to their hosts. The stages that a deadline releases
//! go to a small elastic pool of their own, so that they run even while every other pool is busy.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::task::Waker;

use once_cell::race::OnceBox;

use super::Alarms;
use crate::error::TaskError;
use crate::platform::{self, Activity, NewThread, StartError, Step, on_trap};
use crate::sync::{Lock, Patience, pause_for};
use crate::task::trampoline::{self, Deferred};
use crate::task::{Clock, NEVER, TaskRef, for_each_surely};
use crate::{ExecutorExt, ThreadPool, ThreadPoolBuilder};

/// Released stages run one at a time, in order. If none starts for this many nanoseconds, one of them is
/// blocking, and another thread takes over the rest.
const STAGE_PATIENCE: u64 = 2_000_000;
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

    fn new_rank(&self) -> u64 {
        SHARED.lock().alarms.new_rank()
    }

    fn forget(&self) {
        let dead = SHARED.lock().alarms.forget();
        drop(dead);
    }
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
            core::iter::from_fn(|| shared.alarms.pop_due(now)).take(STEP_ALARMS).collect()
        };
        let replace = |_: &str| {
            SHARED.lock().driver = Driving::Starting;
            start_driver();
        };
        let stages =
            on_trap(replace, || trampoline::collect(|| for_each_surely(due, |alarm| alarm.task.wake())));
        let next_check = Released::hand_on(stages, now);
        let mut shared = SHARED.lock();
        shared.next_look = shared.alarms.earliest().min(next_check);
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
    }
}

/// The stages that deadlines have released.
struct Released {
    stages: VecDeque<Deferred>,
    /// Threads that have been asked to run them and have not yet begun, and those that have.
    called: usize,
    running: usize,
    last_start: u64,
}

static RELEASED: Lock<Released> =
    Lock::new(Released { stages: VecDeque::new(), called: 0, running: 0, last_start: 0 });

impl Released {
    /// Sees that somebody is running the stages, and returns when to check on that.
    fn hand_on(stages: VecDeque<Deferred>, now: u64) -> u64 {
        static POOL: OnceBox<ThreadPool> = OnceBox::new();
        let mut released = RELEASED.lock();
        released.stages.extend(stages);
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
                released.stages.shrink_to(STEP_ALARMS);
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
