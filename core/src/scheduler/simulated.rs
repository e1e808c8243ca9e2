//! A scheduler whose clock moves only when it is told to.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::fmt;
use core::time::Duration;

use crate::error::{RejectReason, TaskError};
use crate::executor::{Agenda, Shortcut, builtin_scheduler};
use crate::platform::on_trap;
use crate::pool::{OnError, call_on_error};
use crate::sync::{Arc, Backoff, Lock, Relaxed, Weak};
use crate::task::{
    Clock, Frame, Home, Host, Kind, Lead, Lease, NEVER, Refused, Roster, Runner, Seat, TaskRef, Work, after,
    for_each_surely, trampoline,
};
use crate::time::Alarms;

/// A scheduler for tests. Time starts at zero and moves only when it is advanced; tasks run on the calling thread.
///
/// Its timers, sleeps, lanes and the timeouts on its handles all follow that clock. A task with no delay runs
/// before `submit` returns, or after the task that submits it. [`current::sleep`](crate::current::sleep) in a task
/// moves the clock, as a stall would. Dropping the last clone disposes of it.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let clock = VirtualScheduler::new();
/// let reminder = clock.schedule(Duration::from_secs(3600), || "an hour has passed")?;
/// clock.advance(Duration::from_secs(3599));
/// assert!(!reminder.is_done());
/// clock.advance(Duration::from_secs(1));
/// assert_eq!(reminder.get()?, "an hour has passed");
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias = "VirtualTimeScheduler")]
#[derive(Clone)]
pub struct VirtualScheduler(Arc<Open>);

struct Open {
    world: Arc<World>,
    agenda: Agenda,
}

struct World {
    state: Lock<State>,
    roster: Roster,
    on_error: Option<Box<OnError>>,
    me: Weak<World>,
    open: Weak<Open>,
}

struct State {
    now: u64,
    alarms: Alarms,
    ready: VecDeque<Lead>,
    /// Some thread is running the tasks, and will run any that arrive.
    is_running: bool,
    is_disposed: bool,
}

impl VirtualScheduler {
    /// A scheduler at time zero.
    pub fn new() -> Self {
        Self::build(None)
    }

    /// The same, with a hook for failures that no handle delivers.
    pub fn with_on_error(hook: impl Fn(&TaskError) + Send + Sync + 'static) -> Self {
        Self::build(Some(Box::new(hook)))
    }

    fn build(on_error: Option<Box<OnError>>) -> Self {
        let state = State {
            now: 0,
            alarms: Alarms::new(),
            ready: VecDeque::new(),
            is_running: false,
            is_disposed: false,
        };
        Self(Arc::new_cyclic(|open| {
            let (state, roster, open) = (Lock::new(state), Roster::default(), open.clone());
            let world = Arc::new_cyclic(|me| World { state, roster, on_error, me: me.clone(), open });
            Open { agenda: Agenda::of(Home::new(world.clone())), world }
        }))
    }

    /// Moves the clock on by `time`, and runs everything that is due on the way, each task at its own deadline.
    #[doc(alias = "advanceTimeBy")]
    pub fn advance(&self, time: Duration) {
        self.0.world.advance_to(after(self.0.world.now(), time));
    }

    /// The same, to `time` since zero. The clock never goes back.
    #[doc(alias = "advanceTimeTo")]
    pub fn advance_to(&self, time: Duration) {
        self.0.world.advance_to(after(0, time));
    }

    /// Advances until no timer is left but periodic series and those that are never due.
    pub fn run_until_idle(&self) {
        let world = &self.0.world;
        // One alarm at a time, because each may cancel those after it.
        while let Some(last) = world.last_one_shot() {
            while last.state().is_armed() && world.advance_to_next_alarm(&last) {}
        }
    }

    /// Cancels every task and timer, and refuses new ones.
    pub fn dispose(&self) {
        self.0.world.dispose();
    }
}

builtin_scheduler!(VirtualScheduler, |this| &this.0.agenda, Shortcut::None);

impl Drop for Open {
    fn drop(&mut self) {
        self.world.dispose();
    }
}

impl Default for VirtualScheduler {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for VirtualScheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VirtualScheduler").field("now", &Duration::from_nanos(self.0.world.now())).finish()
    }
}

impl World {
    fn advance_to(&self, target: u64) {
        if Frame::is_inside(self) {
            self.skip_to(target, &|| false);
            return;
        }
        let mut backoff = Backoff::default();
        while !self.try_run_to(target) {
            backoff.wait();
        }
    }

    /// The timer that is due last, of those that fire once.
    fn last_one_shot(&self) -> Option<TaskRef> {
        let state = self.state.lock();
        let once = state
            .alarms
            .live()
            .filter(|alarm| alarm.task.kind() != Kind::Periodic && alarm.deadline != NEVER);
        once.max_by_key(|alarm| alarm.deadline).map(|alarm| alarm.task.clone())
    }

    /// Returns `false` instead if the next alarm is due after `last`.
    fn advance_to_next_alarm(&self, last: &TaskRef) -> bool {
        let next = self.state.lock().alarms.earliest();
        let is_in_time = last.due().is_some_and(|due| next <= due.load(Relaxed));
        if is_in_time {
            self.advance_to(next);
        }
        is_in_time
    }

    /// Runs what is ready or due by `target`, unless another call is doing so.
    fn try_run_to(&self, target: u64) -> bool {
        if core::mem::replace(&mut self.state.lock().is_running, true) {
            return false;
        }
        let home = Home::new(self.me.upgrade().expect("a scheduler that is in use is alive"));
        let runner = Runner { home: Some(&home), ..Runner::default() };
        let trapped = |_: &str| self.state.lock().is_running = false;
        on_trap(trapped, || Frame::enter(None, &runner, || while self.step(target, &runner) {}));
        true
    }

    fn step(&self, target: u64, runner: &Runner<'_>) -> bool {
        trampoline::flush();
        let mut state = self.state.lock();
        let target = target.max(state.now);
        if let Some(work) = state.ready.pop_front() {
            drop(state);
            match work {
                Lead::Task(task) => task.claim_seated().into_iter().for_each(|(claim, _)| claim.run(runner)),
                Lead::Batch(batch) => batch.work(runner),
            }
        } else if let Some(task) = state.reach_next_alarm(target) {
            drop(state);
            task.wake();
        } else {
            (state.now, state.is_running) = (target.min(NEVER - 1), false);
            return false;
        }
        true
    }

    /// Queues work if `seat` agrees, and runs it unless a task is running.
    fn enqueue(&self, work: Lead, seat: impl FnOnce() -> bool) -> Result<(), RejectReason> {
        let mut state = self.state.lock();
        if state.is_disposed {
            return Err(RejectReason::Shutdown);
        }
        if seat() {
            state.ready.push_back(work);
        }
        drop(state);
        self.try_run_to(0);
        Ok(())
    }

    fn dispose(&self) {
        let mut state = self.state.lock();
        state.is_disposed = true;
        let (ready, alarms) = (core::mem::take(&mut state.ready), state.alarms.take_all());
        drop(state);
        for_each_surely(self.roster.stop(), drop);
        for_each_surely(ready, |work| _ = work.as_work().task().cancel());
        for_each_surely(alarms, |alarm| _ = alarm.task.cancel());
    }
}

impl State {
    fn reach_next_alarm(&mut self, target: u64) -> Option<TaskRef> {
        let alarm = self.alarms.pop_due(target)?;
        self.now = self.now.max(alarm.deadline);
        Some(alarm.task)
    }
}

impl Host for World {
    fn admit(&self, home: &Home, work: Work<'_>) -> Result<(), Refused> {
        Ok(self.enqueue(work.to_owned(), || work.take_place(home))?)
    }

    fn resume(&self, task: TaskRef) {
        if self.enqueue(Lead::Task(task.clone()), || task.take_seat(Seat::Pass)).is_err() {
            task.abort(TaskError::Cancelled, true);
        }
    }

    fn roster(&self) -> &Roster {
        &self.roster
    }

    fn clock(&self) -> &dyn Clock {
        self
    }

    fn report(&self, error: &TaskError) {
        call_on_error(self.on_error.as_deref(), error);
    }

    fn keep_open(&self) -> Option<Lease> {
        Some(self.open.upgrade()?)
    }

    fn is_serial(&self) -> bool {
        true
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn backlog(&self) -> Option<u64> {
        Some(self.state.lock().ready.len() as u64)
    }
}

impl Clock for World {
    fn now(&self) -> u64 {
        self.state.lock().now
    }

    fn arm(&self, deadline: u64, rank: Option<u64>, task: TaskRef) {
        let mut state = self.state.lock();
        if state.is_disposed {
            drop(state);
            task.cancel();
            return;
        }
        state.alarms.insert(deadline, rank, task);
        if deadline <= state.now {
            drop(state);
            self.try_run_to(0);
        }
    }

    fn new_rank(&self) -> u64 {
        self.state.lock().alarms.new_rank()
    }

    fn forget(&self) {
        let dead = self.state.lock().alarms.forget();
        drop(dead);
    }

    /// Deadlines fire on the way, but the tasks that they release wait for the running one.
    fn skip_to(&self, deadline: u64, interrupted: &dyn Fn() -> bool) -> bool {
        while !interrupted() {
            let mut state = self.state.lock();
            let Some(task) = state.reach_next_alarm(deadline) else {
                // Only another thread can end a sleep for ever.
                state.now = if deadline == NEVER { state.now } else { state.now.max(deadline) };
                return deadline != NEVER;
            };
            drop(state);
            task.wake();
            trampoline::flush();
        }
        true
    }
}
