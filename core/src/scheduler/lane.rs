//! The inside of a [`Serial`](super::Serial): a queue, and at most one task on the executor beneath that empties it.

use core::any::Any;
use core::task::{Poll, Waker};

use crate::error::{RejectReason, TaskError};
use crate::platform::{self, on_trap};
use crate::queue::{self, Queue, Taker};
use crate::sync::{Arc, AtomicBool};
use crate::task::{
    Body, Clock, Frame, Home, Host, Kind, Lead, Outcome, Refused, Roster, Runner, Seat, Start, TaskRef, Why,
    Work, context, create, create_passed, for_each_surely,
};

/// Tasks that a lane runs before it lets waiting neighbours have the thread. Fewer would be fairer and slower.
const TURN_TASKS: u32 = 32;
/// The most, however few neighbours it has: a worker must get back to its own loop now and then.
const LONGEST_TURN: u32 = 4096;
const SEGMENT_BYTES: usize = 4 << 10;

pub(crate) struct Lane {
    queue: Queue<State>,
    places: Option<usize>,
    beneath: Home,
    roster: Roster,
}

#[derive(Default)]
struct State {
    /// There is one whenever the queue has entries.
    turn: Option<TaskRef>,
    is_disposed: bool,
}

type Tail<'a> = queue::Tail<'a, State>;

impl Lane {
    pub(super) fn new(beneath: Home, places: Option<usize>) -> Arc<Self> {
        let (queue, roster) = (Queue::new(State::default(), SEGMENT_BYTES), Roster::default());
        Arc::new(Self { queue, places, beneath, roster })
    }

    /// Queues a small closure with no allocation, or gives it back for the general path.
    #[inline]
    pub(crate) fn try_execute<F: FnOnce() + Send + 'static>(&self, home: &Home, closure: F) -> Result<(), F> {
        if !queue::fits::<F>() || context::capture().is_some() {
            return Err(closure);
        }
        let Ok(mut tail) = self.tail_with_room() else { return Err(closure) };
        tail.push_closure(closure);
        self.ensure_turn(tail, home);
        Ok(())
    }

    #[inline(always)]
    fn tail_with_room(&self) -> Result<Tail<'_>, RejectReason> {
        let is_closed = self.beneath.ancestry().any(|home| home.roster().is_closed());
        let tail = self.queue.tail();
        if is_closed || tail.is_disposed {
            return Err(RejectReason::Shutdown);
        }
        // With no places, a task is still taken when the lane is idle.
        match self.places {
            Some(places) if tail.turn.is_some() && tail.waiting(Seat::Place) >= places as u64 => {
                Err(RejectReason::QueueFull)
            }
            _ => Ok(tail),
        }
    }

    #[inline]
    fn ensure_turn(&self, tail: Tail<'_>, home: &Home) {
        if tail.turn.is_none() {
            self.begin_turn(tail, home);
        }
    }

    fn begin_turn(&self, mut tail: Tail<'_>, home: &Home) {
        let mut made = None;
        let worker = self.beneath.queue_turn(&mut |blocks| {
            let [ours, queued] = create_passed(Turn(home.clone()), &self.beneath, blocks);
            made = Some(ours);
            queued
        });
        if made.is_some() {
            tail.turn = made;
            drop(tail);
            return worker.into_iter().for_each(Waker::wake);
        }
        let turn = create(Turn(home.clone()), Start::at(Some(self.beneath.clone())).hosted().quiet()).0.0;
        tail.turn = Some(turn.clone());
        drop(tail);
        turn.hold_executor();
        self.beneath.resume(turn);
    }

    fn end_turn_if_empty(&self) -> bool {
        let mut tail = self.queue.tail();
        let ended = tail.turn.take_if(|_| self.queue.entries() == 0);
        drop(tail);
        ended.inspect(|_| self.queue.trim()).is_some()
    }

    pub(super) fn dispose(&self, home: &Home) {
        let mut tail = self.queue.tail();
        tail.is_disposed = true;
        let queued = tail.drain(home);
        drop(tail);
        for_each_surely(queued, |work| _ = work.as_work().task().cancel());
        for_each_surely(self.roster.stop(), drop);
    }

    /// The turn will not go on, so neither will the tasks that are waiting for it.
    fn lose_turn(&self, home: &Home, error: &TaskError) {
        let mut tail = self.queue.tail();
        let (_turn, queued) = (tail.turn.take(), tail.drain(home));
        drop(tail);
        let was_dropped = *error == TaskError::Cancelled;
        let error = if was_dropped { &RejectReason::Shutdown.into() } else { error };
        for_each_surely(queued, |work| work.evict(error.clone(), was_dropped));
    }
}

impl Host for Lane {
    fn admit(&self, home: &Home, work: Work<'_>) -> Result<(), Refused> {
        let mut tail = self.tail_with_room()?;
        if work.take_place(home) {
            tail.push(work.to_owned(), Seat::Place);
            self.ensure_turn(tail, home);
        }
        Ok(())
    }

    fn resume(&self, task: TaskRef) {
        let mut tail = self.queue.tail();
        if tail.is_disposed {
            drop(tail);
            task.abort(TaskError::Cancelled, true);
        } else if let Some(home) = task.home().filter(|_| task.take_seat(Seat::Pass)) {
            tail.push(Lead::Task(task.clone()), Seat::Pass);
            self.ensure_turn(tail, &home);
        }
    }

    fn roster(&self) -> &Roster {
        &self.roster
    }

    fn clock(&self) -> &dyn Clock {
        self.beneath.clock()
    }

    fn release(&self, seat: Option<Seat>, _: u64, _: Why) {
        seat.inspect(|seat| self.queue.tail().withdraw(*seat));
    }

    fn timer_offered(&self, refusal: Option<RejectReason>) {
        if refusal.is_none() {
            self.beneath.timer_offered(None);
        }
    }

    fn parent(&self) -> Option<&Home> {
        Some(&self.beneath)
    }

    fn is_serial(&self) -> bool {
        true
    }

    fn turn(&self) -> Option<TaskRef> {
        self.queue.tail().turn.clone()
    }
}

/// It holds the lane's own home.
struct Turn(Home);

impl Turn {
    fn lane(&self) -> &Lane {
        (&*self.0 as &dyn Any).downcast_ref().expect("a turn is a lane's")
    }

    /// Runs tasks. Returns whether the turn is over, as opposed to giving way.
    fn run_tasks(&self, turn: &TaskRef, outer: &Runner<'_>) -> bool {
        let (lane, home) = (self.lane(), &self.0);
        // Like a worker, it leaves a batch between members where the host needs its turn too.
        let surplus = AtomicBool::new(false);
        let runner =
            Runner { home: Some(home), hooks: outer.hooks, surplus: Some(&surplus), ..Runner::default() };
        let is_stopped = || lane.beneath.ancestry().any(|home| home.roster().is_stopped());
        // A worker that waits for one of the tasks must not be caught in a later one.
        let is_helped = turn.watchers().iter().any(|(watcher, _)| watcher.is_for_this_thread());
        let is_alone = || lane.beneath.backlog() == Some(0);
        let mut taker = Taker::NEW;
        Frame::enter(None, &runner, || {
            for ran in 1.. {
                // A turn that `shutdown_now` handed back is run on purpose, and has nowhere to give way to.
                let is_stopped = is_stopped();
                if is_stopped && turn.state().is_hosted() {
                    lane.lose_turn(home, &TaskError::Cancelled);
                    break;
                }
                match lane.queue.take_from_stream(&mut taker, is_alone) {
                    Some(taken) => taker.run(taken, &runner),
                    None if lane.end_turn_if_empty() => break,
                    None => {}
                }
                if is_helped && !is_stopped {
                    return lane.end_turn_if_empty();
                }
                let is_due = ran % TURN_TASKS == 0 && (ran >= LONGEST_TURN || !is_alone());
                if !is_stopped && (is_due || !platform::can_block()) && lane.queue.entries() > 0 {
                    return false;
                }
            }
            true
        })
    }
}

impl Body for Turn {
    type Output = ();
    const KIND: Kind = Kind::Turn;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<()>> {
        let trapped = |_: &str| self.lane().begin_turn(self.lane().queue.tail(), &self.0);
        let run = || {
            Frame::current(|frame| {
                self.run_tasks(task, frame.map_or(&Runner::default(), |frame| frame.runner))
            })
        };
        let is_over = on_trap(trapped, run);
        self.lane().queue.step_back();
        if is_over {
            return Poll::Ready(Ok(()));
        }
        task.wake_by_ref();
        Poll::Pending
    }

    fn abort(&mut self, _: &TaskRef, error: &TaskError) {
        self.lane().lose_turn(&self.0, error);
    }
}
