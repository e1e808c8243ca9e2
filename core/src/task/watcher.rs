//! How a task waits without hanging its pool: it follows what it waits for, and runs what is still queued.
//!
//! The wait starts from one task. When asked, a stage or a future reveals the handles that it is waiting for,
//! and so on upstream. Each task met is watched, so that the worker hears when it is queued
//! later. The worker runs those, and nothing else.

use alloc::collections::VecDeque;
use alloc::task::Wake;
use alloc::vec::Vec;
use core::task::Waker;
use core::time::Duration;

use super::race::{Prospect, Race, Way};
use super::wait::park_until;
use super::{Frame, Home, Kind, Lead, Runner, TaskRef, Why, after, current, trampoline};
use crate::error::TaskError;
use crate::platform;
use crate::sync::{Arc, AtomicBool, Lock, Patience, SeqCst};

/// How long a wait lets other threads get on with their stages before it follows a race afresh, or runs one
/// that is overdue.
const SECOND_LOOK: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// The wait cannot end without it.
    Certain,
    /// It is one runner in a race. It may take far longer than the winner, so it is run only as a last resort.
    Possible,
}

/// A waiting worker that asks a task what it waits for, and how much it needs that task.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub(crate) watcher: &'a Arc<Watcher>,
    pub(crate) need: Need,
}

impl Asker<'_> {
    /// The same worker, which needs what it is told no more than `need`.
    pub(crate) fn at_most(self, need: Need) -> Self {
        Self { need: self.need.max(need), ..self }
    }

    pub(crate) fn tell(self, task: &TaskRef) {
        self.watcher.tell(Lead::Task(task.clone()), self.need);
    }
}

/// A blocked thread, as the tasks that it waits for and its pool see it.
pub(crate) struct Watcher {
    news: Lock<VecDeque<(Lead, Need)>>,
    /// Consumers of a shared handle that has settled. Their thread may be stuck in the stages of another consumer.
    overdue: Lock<Vec<TaskRef>>,
    /// Kept from one wait to the next.
    race: Lock<Race>,
    woken: AtomicBool,
    thread: Waker,
}

impl Wake for Watcher {
    fn wake(self: Arc<Self>) {
        self.rouse();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.rouse();
    }
}

/// What a wait amounts to for the waiting worker's own pool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stake {
    /// It ends whatever the other workers do.
    Elsewhere,
    /// It ends only if another worker gets on.
    OnPool,
    /// The same, and it is given up if none can.
    ForRoom,
}

impl Watcher {
    /// A watcher for the calling thread.
    pub(crate) fn new() -> Arc<Self> {
        let thread = platform::thread_waker();
        Arc::new(Self {
            news: Lock::default(),
            overdue: Lock::default(),
            race: Lock::default(),
            woken: AtomicBool::new(false),
            thread,
        })
    }

    pub(crate) fn is_for_this_thread(&self) -> bool {
        self.thread.will_wake(&platform::thread_waker())
    }

    pub(crate) fn rouse(&self) {
        self.woken.store(true, SeqCst);
        self.thread.wake_by_ref();
    }

    pub(crate) fn is_woken(&self) -> bool {
        self.woken.load(SeqCst)
    }

    pub(crate) fn tell(&self, lead: Lead, need: Need) {
        self.news.lock().push_back((lead, need));
        self.rouse();
    }

    pub(crate) fn note_overdue(&self, relay: &TaskRef) {
        self.overdue.lock().push(relay.clone());
        self.rouse();
    }

    /// The workers that wait for the stages which this thread is blocked in. It is roused when there is another.
    pub(crate) fn dependents(self: &Arc<Self>) -> Vec<(Arc<Self>, Need)> {
        Frame::current(|frame| {
            frame.into_iter().flat_map(Frame::stages).flat_map(|stage| stage.watchers_for(self)).collect()
        })
    }

    /// Like `wait_regardless`, but gives up once the current task is cancelled.
    pub(crate) fn wait(
        self: &Arc<Self>,
        stake: impl Fn() -> Stake,
        mut ready: impl FnMut() -> bool,
    ) -> Result<(), TaskError> {
        let _listeners = current::listen(&self.clone().into());
        let mut is_cancelled = false;
        self.wait_regardless(stake, || {
            ready() || {
                is_cancelled = current::is_cancelled();
                is_cancelled
            }
        })?;
        if is_cancelled { Err(TaskError::Cancelled) } else { Ok(()) }
    }

    /// Blocks until `ready`, which the caller has arranged to be followed by a wake-up of this watcher.
    ///
    /// It returns early if what it was [told](Self::tell) is out of date. The caller then starts again with a new watcher.
    pub(crate) fn wait_regardless(
        self: &Arc<Self>,
        stake: impl Fn() -> Stake,
        ready: impl FnMut() -> bool,
    ) -> Result<(), TaskError> {
        let mut race = core::mem::take(&mut *self.race.lock());
        let waited = Frame::current(|frame| self.follow_until(frame, &mut race, stake, ready));
        *self.race.lock() = race;
        waited
    }

    fn follow_until(
        self: &Arc<Self>,
        frame: Option<&Frame<'_>>,
        race: &mut Race,
        stake: impl Fn() -> Stake,
        mut ready: impl FnMut() -> bool,
    ) -> Result<(), TaskError> {
        let pool = frame.and_then(Frame::worker).map(|(_, home)| home);
        let mut may_spin = true;
        loop {
            self.woken.swap(false, SeqCst);
            trampoline::flush();
            if ready() {
                return Ok(());
            }
            let news = self.news.lock().pop_front();
            if let Some((lead, need)) = news {
                let way = self.follow(frame, &lead, need)?;
                race.note(lead, way);
                continue;
            }
            if !self.overdue.lock().is_empty() {
                if !platform::can_block() || !self.is_woken_soon() {
                    let overdue = core::mem::take(&mut *self.overdue.lock());
                    overdue.into_iter().for_each(TaskRef::wake);
                }
                continue;
            }
            let has_resort = race.has_resort();
            let _listener = match race.prospect() {
                Prospect::None => return Err(TaskError::Deadlock),
                _ if !platform::can_block() && !has_resort => return Err(TaskError::WouldBlock),
                Prospect::Stale => {
                    self.is_woken_soon();
                    return Ok(());
                }
                Prospect::RestsOn(hope, until) => Some(hope.listen(until, self.clone().into())),
                Prospect::Good => None,
            };
            if core::mem::take(&mut may_spin) && Patience::spin_on_this_thread(|| self.is_woken()) {
                continue;
            }
            let stake = stake();
            let stalls = stake != Stake::Elsewhere || has_resort;
            if self.sleep(pool.filter(|_| stalls), stake == Stake::ForRoom || has_resort) {
                continue;
            }
            let Some(resort) = race.take_resort() else {
                return if ready() { Ok(()) } else { Err(TaskError::Deadlock) };
            };
            self.follow(frame, &resort, Need::Certain)?;
            // It may only have been suspended, or another worker may have got to it first.
            race.note(resort, Way::Open);
        }
    }

    /// Sleeps until woken, or for [`SECOND_LOOK`].
    fn is_woken_soon(&self) -> bool {
        // One park would not do: this thread's own news has left it a wake-up.
        park_until(after(platform::now(), SECOND_LOOK), || self.is_woken())
    }

    /// Sleeps until woken. Returns `false` instead if it is time for the last resort.
    fn sleep(self: &Arc<Self>, pool: Option<&Home>, has_resort: bool) -> bool {
        if !platform::can_block() || pool.is_some_and(|pool| pool.stall(self, has_resort)) {
            return self.is_woken();
        }
        while !self.is_woken() {
            platform::park(None);
        }
        pool.inspect(|pool| pool.unstall(self));
        true
    }

    /// Has `task` reveal what it waits for. Returns `false` if that is left to the thread that has it now.
    fn ask(self: &Arc<Self>, frame: Option<&Frame<'_>>, task: &TaskRef, need: Need) -> bool {
        if task.kind() == Kind::Future {
            task.wake_by_ref();
            return true;
        }
        // The thread of a stage may have yet to wake the other stages of the same source.
        let mut stack = frame.into_iter().flat_map(Frame::outwards).filter_map(|frame| frame.task);
        if task.kind() != Kind::Batch && stack.any(|own| own.kind() == Kind::Stage) {
            task.wake_by_ref();
            trampoline::flush();
        }
        task.ask(Asker { watcher: self, need })
    }

    /// Does what can be done about `lead`.
    fn follow(
        self: &Arc<Self>,
        frame: Option<&Frame<'_>>,
        lead: &Lead,
        need: Need,
    ) -> Result<Way, TaskError> {
        let task = lead.as_work().task();
        let may_win = |is_runner| if is_runner && need == Need::Possible { Way::Open } else { Way::Passed };
        if task.is_done() {
            let is_leaving = need == Need::Possible && !task.state().has_exited();
            return Ok(if is_leaving { Way::Leaving } else { may_win(true) });
        }
        let (mut is_carried, mut is_busy) = (false, false);
        if let Lead::Task(task) = lead {
            if task.kind() != Kind::Promise && task.watch(self, need) && task.kind().can_be_asked() {
                is_busy = !self.ask(frame, task, need);
            }
            if task.kind() == Kind::Stage {
                task.awaited(self, need).into_iter().for_each(|awaited| self.tell(Lead::Task(awaited), need));
            }
            is_carried = task.carrier().map(|carrier| self.tell(Lead::Task(carrier), need)).is_some();
        }
        let state = task.state();
        let (seated, needs_host) = match lead {
            Lead::Task(_) => (state.seat().is_some(), state.is_hosted()),
            Lead::Batch(batch) => (batch.is_placed(), batch.is_placed()),
        };
        let home = task.home();
        let beneath_us = frame.iter().flat_map(|frame| frame.outwards()).any(|frame| {
            frame.task.is_some_and(|own| own.is(task))
                || frame.runner.home.is_some_and(|own| own.ends_with(task))
        });
        let behind_us = home.iter().flat_map(|home| home.ancestry()).any(|host| {
            (needs_host && host.is_serial() || task.due().is_some() && host.is_simulated())
                && Frame::is_inside(&**host)
        });
        if beneath_us || behind_us {
            return if need == Need::Certain { Err(TaskError::Deadlock) } else { Ok(Way::Barred) };
        }
        let way = match task.kind() {
            // Another thread has it, so it may have more to reveal.
            kind if kind.can_be_asked() && (is_busy || state.is_running()) => Way::Open,
            Kind::Future => may_win(true),
            _ if matches!(lead, Lead::Batch(_)) || task.due().is_some() || state.is_done() => may_win(true),
            kind => may_win(!kind.can_be_asked() && !is_carried),
        };
        let Some(home) = home.filter(|_| seated) else { return Ok(way) };
        match frame.and_then(Frame::worker).filter(|(_, pool)| pool.is(&**home)) {
            Some(_) if need == Need::Possible => return Ok(Way::Resort),
            Some((runner, _)) => match lead {
                Lead::Task(task) => help(task),
                Lead::Batch(batch) if batch.join() => batch.work(&Runner { surplus: None, ..*runner }),
                Lead::Batch(_) => {}
            },
            None => home.turn().into_iter().for_each(|turn| self.tell(Lead::Task(turn), need)),
        }
        Ok(way)
    }
}

/// Runs `task` here if it is queued in the pool that this thread works for, and may be taken out of turn.
pub(super) fn help(task: &TaskRef) {
    Frame::current(|frame| {
        let Some((runner, pool)) = frame.and_then(Frame::worker) else { return };
        if task.home().is_some_and(|home| home.is(&**pool))
            && !pool.is_serial()
            && let Some((claim, seat)) = task.clone().claim_seated()
        {
            pool.release(Some(seat), 0, Why::Cancelled);
            claim.run(runner);
        }
    });
}
