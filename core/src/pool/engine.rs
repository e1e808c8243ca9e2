//! The shared inside of a pool, and how its tasks see it.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::task::Waker;

use super::crew::{Counter, Crew};
use super::lifecycle::Life;
use super::lobby::Lobby;
use super::settings::{Settings, Sizing};
use super::stats::Tally;
use super::thread_pool::Open;
use crate::error::{RejectReason, TaskError};
use crate::platform::{self, Joiner, contain, on_trap};
use crate::queue::{self, Queue};
use crate::sync::{Arc, AtomicBool, AtomicU64, CachePadded, Relaxed, Weak};
use crate::task::{
    BatchRef, Blocks, Clock, Home, Host, Kind, Lead, Lease, Promised, Refused, Roster, Seat, Start, TaskRef,
    Typed, Watcher, Why, Work, create, for_each_surely,
};
use crate::time;

const SEGMENT_BYTES: usize = 16 << 10;
/// With one CPU the two ends of the queue never contend, and memory may be scarce.
const SMALL_SEGMENT_BYTES: usize = 512;

pub(crate) struct Pool {
    pub(super) queue: Queue<Control>,
    /// Whether there are more threads than the maximum.
    pub(super) surplus: AtomicBool,
    /// Whether there are fewer threads than the core.
    pub(super) short: AtomicBool,
    pub(super) settings: Settings,
    pub(super) roster: CachePadded<Roster>,
    /// Timers and suspended futures that were cancelled. Those need not take the queue's lock.
    pub(super) cancelled_outside: AtomicU64,
    pub(super) ended: Typed<Promised<()>>,
    pub(super) me: Weak<Pool>,
    pub(super) open: Weak<Open>,
}

/// Everything that admission, sleep and the life cycle decide on. It lives under the lock of the queue's tail.
pub(super) struct Control {
    /// While fewer places than this have been given out, a task needs no other check. Zero is always safe.
    pub(super) fast_limit: u64,
    pub(super) blocks: Blocks,
    pub(super) crew: Crew,
    pub(super) sizing: Sizing,
    pub(super) life: Life,
    pub(super) lobby: Lobby,
    pub(super) tally: Tally,
    /// The batches in the queue, oldest first, and some that have left it.
    pub(super) batches: VecDeque<BatchRef>,
    /// Workers that wait on the pool itself, and whether each has a last resort.
    pub(super) stalled: Vec<(Arc<Watcher>, bool)>,
    pub(super) threads_named: u64,
    pub(super) last_start_failed: bool,
    /// Threads that have left the crew and are still running their stop hook.
    pub(super) leaving: usize,
    /// Each thread that leaves waits for the one before, so joining the last one joins them all.
    pub(super) last_to_leave: Option<Joiner>,
}

pub(super) type Tail<'a> = queue::Tail<'a, Control>;

/// What has been decided under the lock and must be done after it.
#[must_use]
#[derive(Default)]
pub(super) struct Errands {
    pub(super) worker: Option<Waker>,
    pub(super) wakers: Vec<Waker>,
    pub(super) starts: Vec<(usize, Counter, u64)>,
}

impl Pool {
    pub(super) fn new(settings: Settings, sizing: Sizing, open: Weak<Open>) -> Arc<Self> {
        let control = Control {
            fast_limit: 0,
            blocks: Blocks::default(),
            crew: Crew::default(),
            sizing,
            life: Life::Running,
            lobby: Lobby::default(),
            tally: Tally::default(),
            batches: VecDeque::new(),
            stalled: Vec::new(),
            threads_named: 0,
            last_start_failed: false,
            leaving: 0,
            last_to_leave: None,
        };
        let segment_bytes = if platform::parallelism() > 1 { SEGMENT_BYTES } else { SMALL_SEGMENT_BYTES };
        Arc::new_cyclic(|me| Self {
            queue: Queue::new(control, segment_bytes),
            surplus: AtomicBool::new(false),
            short: AtomicBool::new(sizing.core > 0),
            settings,
            roster: Roster::default().into(),
            cancelled_outside: AtomicU64::new(0),
            ended: create(Promised(PhantomData), Start::at(None)).0,
            me: me.clone(),
            open,
        })
    }

    pub(super) fn arc(&self) -> Arc<Self> {
        self.me.upgrade().expect("a pool that is in use is alive")
    }

    /// Unlocks, and does what was decided. A thread that fails to start is dealt with as a late failure.
    #[inline]
    pub(super) fn run_errands(&self, tail: Tail<'_>, errands: Errands) {
        drop(tail);
        errands.worker.into_iter().for_each(Waker::wake);
        if !errands.wakers.is_empty() {
            for_each_surely(errands.wakers, |waker| self.shield(|| waker.wake()));
        }
        if !errands.starts.is_empty() {
            self.launch_all(errands.starts, |id, cause| self.start_failed(id, &cause, false));
        }
    }

    /// Calls a user's hook, and reports its panic.
    pub(super) fn shield(&self, hook: impl FnOnce()) {
        if let Err(panic) = on_trap(|message| self.report(&TaskError::panicked(message)), || contain(hook)) {
            self.report(&TaskError::from_panic(panic));
        }
    }

    pub(super) fn on_reject(&self, reason: RejectReason) {
        if let Some(hook) = &self.settings.on_reject {
            self.shield(|| hook(reason));
        }
    }

    /// Whether what has a pass needs a new thread, once `more` such entries are queued.
    #[inline]
    fn grows_for_pass(&self, tail: &Tail<'_>, more: usize) -> bool {
        let (threads, sizing) = (tail.crew.threads(), tail.sizing);
        let outrun = || self.settings.grows_at_once() && Self::demand(tail) + more > Self::spare(tail);
        threads < sizing.max && (threads < sizing.core.max(1) || outrun())
    }

    /// If every worker waits on the pool, has one of them take its last resort.
    pub(super) fn break_stall(tail: &Tail<'_>) {
        let mut stalled = tail.stalled.iter().filter(|(watcher, _)| !watcher.is_woken());
        if stalled.clone().count() >= tail.crew.threads() {
            stalled.find(|(_, has_resort)| *has_resort).inspect(|(watcher, _)| watcher.rouse());
        }
    }
}

/// Calls an `on_error` hook. Its own panic has nowhere to go but the default output.
pub(crate) fn call_on_error(hook: Option<&super::OnError>, error: &TaskError) {
    let Some(hook) = hook else { return platform::print_error(error) };
    if let Err(panic) = contain(|| hook(error)) {
        let panic = TaskError::from_panic(panic);
        platform::print_error(&format_args!("on_error was given \"{error}\", and then: {panic}"));
    }
}

impl Host for Pool {
    fn admit(&self, home: &Home, work: Work<'_>) -> Result<(), Refused> {
        self.admit_work(home, work)
    }

    fn resume(&self, task: TaskRef) {
        let mut tail = self.queue.tail();
        if task.kind() == Kind::Turn && !task.state().has_started() {
            tail.tally.submitted += 1;
        }
        if tail.life > Life::Shutdown {
            drop(tail);
            // The stop hands back what is on the roster.
            let state = task.state();
            if state.is_hosted() && !state.is_enlisted() {
                task.abort(TaskError::Cancelled, true);
            }
        } else if task.take_seat(Seat::Pass) {
            tail.push(Lead::Task(task), Seat::Pass);
            let mut errands = Errands { worker: tail.crew.wake_one(), ..Errands::default() };
            if self.grows_for_pass(&tail, 0) {
                self.grow(&mut tail, 1, &mut errands);
            }
            self.run_errands(tail, errands);
        }
    }

    fn resume_yielded(&self, task: TaskRef) {
        let requeued = if self.settings.grows_at_once() { Err(task) } else { self.queue.requeue(task) };
        requeued.unwrap_or_else(|task| self.resume(task));
    }

    fn queue_turn(&self, make: &mut dyn FnMut(&mut Blocks) -> TaskRef) -> Option<Waker> {
        let mut tail = self.queue.tail();
        if tail.life != Life::Running || self.grows_for_pass(&tail, 1) {
            return None;
        }
        let turn = make(&mut tail.blocks);
        tail.tally.submitted += 1;
        tail.push(Lead::Task(turn), Seat::Pass);
        tail.crew.wake_one()
    }

    fn roster(&self) -> &Roster {
        &self.roster
    }

    fn clock(&self) -> &dyn Clock {
        &time::SystemClock
    }

    fn release(&self, seat: Option<Seat>, count: u64, why: Why) {
        if let (None, Why::Cancelled) = (seat, why) {
            self.cancelled_outside.fetch_add(count, Relaxed);
            return;
        }
        let mut tail = self.queue.tail();
        tail.tally.add(why, count);
        let mut errands = Errands::default();
        if let Some(seat) = seat {
            tail.withdraw(seat);
            Self::forget_started_batches(&mut tail);
            self.admit_from_lobby(&mut tail, &mut errands);
        }
        self.run_errands_and_check_end(tail, errands);
    }

    fn roster_emptied(&self) {
        let tail = self.queue.tail();
        let errands = Errands { wakers: tail.crew.parked().collect(), ..Errands::default() };
        self.run_errands_and_check_end(tail, errands);
    }

    fn timer_offered(&self, refusal: Option<RejectReason>) {
        match refusal {
            Some(reason) => self.on_reject(reason),
            // So that the timer does not have to wait for a thread to start.
            None if self.short.load(Relaxed) => _ = self.prestart(),
            None => {}
        }
    }

    fn report(&self, error: &TaskError) {
        call_on_error(self.settings.on_error.as_deref(), error);
    }

    fn keep_open(&self) -> Option<Lease> {
        Some(self.open.upgrade()?)
    }

    fn nudge(&self) {
        if self.queue.entries() > 0 {
            let lookout = self.queue.tail().crew.wake_lookout();
            self.queue.step_back();
            lookout.into_iter().for_each(Waker::wake);
        }
    }

    fn is_serial(&self) -> bool {
        self.settings.serial
    }

    fn ends_with(&self, task: &TaskRef) -> bool {
        self.ended.0.is(task)
    }

    fn backlog(&self) -> Option<u64> {
        // A thread that should retire is wanted back too.
        Some(self.queue.entries() + u64::from(self.surplus.load(Relaxed)))
    }

    fn stall(&self, watcher: &Arc<Watcher>, has_resort: bool) -> bool {
        let mut tail = self.queue.tail();
        let mut errands = Errands { worker: tail.crew.wake_lookout(), ..Errands::default() };
        let others = tail.stalled.iter().filter(|(other, _)| !other.is_woken()).count();
        if has_resort && others + 1 >= tail.crew.threads() {
            if tail.crew.threads() >= tail.sizing.max || tail.last_start_failed || self.queue.entries() == 0 {
                return true;
            }
            self.grow(&mut tail, 1, &mut errands);
        }
        tail.stalled.push((watcher.clone(), has_resort));
        Self::break_stall(&tail);
        self.run_errands(tail, errands);
        false
    }

    fn unstall(&self, watcher: &Arc<Watcher>) {
        self.queue.tail().stalled.retain(|(other, _)| !Arc::ptr_eq(other, watcher));
    }
}
