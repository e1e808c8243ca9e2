//! `execute` and `submit` on a pool that has room and needs no new thread: one lock, and one comparison under it.

use core::task::Waker;

use super::engine::{Pool, Tail};
use super::lifecycle::Life;
use super::{Queue, WhenFull};
use crate::error::RejectReason;
use crate::queue;
use crate::sync::{Patience, STREAM_PAUSE, pause_for};
use crate::task::context::{self, Context};
use crate::task::{Body, Frame, Handle, Home, Lead, Runner, Seat, create_placed};

/// With fewer places than this, the workers might run dry while a submitter pauses.
const ROOMY: usize = 256;

/// The room for one more task, with no new thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Enough,
    Little,
    None,
}

impl Pool {
    /// Queues a small closure with no allocation, or gives it back for the general path.
    #[inline(always)]
    pub(crate) fn try_execute<F: FnOnce() + Send + 'static>(&self, closure: F) -> Result<(), F> {
        match context::capture() {
            None => self.try_inline(closure, |closure| closure),
            Some(context) => self.try_execute_in(context, closure),
        }
    }

    #[inline(never)]
    fn try_execute_in<F: FnOnce() + Send + 'static>(&self, context: Context, closure: F) -> Result<(), F> {
        // The hooks see the context too, which takes a cell.
        if self.settings.task_hooks.if_any().is_some() {
            return Err(closure);
        }
        // It stays out here unless it is used, so that it is not dropped under the lock.
        let mut context = Some(context);
        self.try_inline(closure, |closure| {
            let context = context.take();
            move || context::enter_once(context, closure)
        })
    }

    #[inline(always)]
    fn try_inline<F, W: FnOnce() + Send + 'static>(
        &self,
        closure: F,
        wrap: impl FnOnce(F) -> W,
    ) -> Result<(), F> {
        if !queue::fits::<W>() {
            return Err(closure);
        }
        let mut tail = self.queue.tail();
        let room = self.room(&mut tail);
        if room == Room::None {
            if !self.leaves_to_caller(tail) {
                return Err(closure);
            }
            Frame::enter(None, &Runner::caller(), || self.shield(wrap(closure)));
            return Ok(());
        }
        tail.push_closure(wrap(closure));
        Self::wake_and_unlock(tail);
        if room == Room::Little {
            self.give_workers_a_head_start();
        }
        Ok(())
    }

    /// Queues a task in one of the pool's blocks, or gives it back for the general path.
    #[inline(always)]
    pub(crate) fn try_submit<B: Body + 'static>(&self, home: &Home, body: B) -> Result<Handle<B::Output>, B> {
        let context = context::capture();
        let mut tail = self.queue.tail();
        if self.room(&mut tail) == Room::None {
            return Err(body);
        }
        let (task, ticket) = create_placed(body, context, home, &mut tail.blocks);
        tail.push(Lead::Task(task.0), Seat::Place);
        Self::wake_and_unlock(tail);
        Ok(ticket.into())
    }

    #[inline(always)]
    fn wake_and_unlock(mut tail: Tail<'_>) {
        let worker = tail.crew.wake_one();
        drop(tail);
        worker.into_iter().for_each(Waker::wake);
    }

    /// Slows a submitter that has caught up with the workers, if the policy is one that slows submitters. Were it to
    /// fill each place as it came free, the two ends of the queue would trade cache lines for every task.
    #[cold]
    pub(super) fn give_workers_a_head_start(&self) {
        let pushes_back = matches!(self.settings.when_full, WhenFull::CallerRuns | WhenFull::Block);
        if pushes_back && matches!(self.settings.queue, Queue::Bounded(ROOMY..)) && Patience::is_possible() {
            self.queue.step_back();
            pause_for(STREAM_PAUSE);
        }
    }

    #[inline(always)]
    fn room(&self, tail: &mut Tail<'_>) -> Room {
        if tail.seated(Seat::Place) < tail.fast_limit { Room::Enough } else { self.recount_room(tail) }
    }

    #[cold]
    fn recount_room(&self, tail: &mut Tail<'_>) -> Room {
        if tail.life != Life::Running || !tail.lobby.is_empty() || self.threads_for(tail, 1, true) != Some(0)
        {
            return Room::None;
        }
        let may_grow = self.settings.grows_at_once() && tail.crew.threads() < tail.sizing.max;
        tail.fast_limit = match self.settings.queue {
            Queue::Unbounded if !may_grow => u64::MAX,
            Queue::Bounded(places) if !may_grow => {
                (tail.seated(Seat::Place) - tail.waiting(Seat::Place)).saturating_add(places as u64)
            }
            _ => 0,
        };
        match tail.fast_limit.checked_sub(tail.seated(Seat::Place)) {
            Some(free) if free <= ROOMY as u64 / 2 => Room::Little,
            _ => Room::Enough,
        }
    }

    /// Whether a task that found no room is the caller's to run. If so, it has been counted.
    #[cold]
    fn leaves_to_caller(&self, mut tail: Tail<'_>) -> bool {
        let at_max = tail.crew.threads() >= tail.sizing.max;
        let leaves = self.settings.when_full == WhenFull::CallerRuns && tail.life == Life::Running && at_max;
        if leaves {
            tail.tally.submitted += 1;
            tail.tally.caller_ran += 1;
            self.turn_away(tail, RejectReason::QueueFull);
        }
        leaves
    }
}
