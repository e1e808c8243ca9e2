//! Where submitters wait for room. Whoever frees a place moves the oldest waiting task into it, so a newcomer
//! cannot jump the line and a submitter that gives up takes no place with it.

use alloc::collections::BTreeMap;
use core::future::poll_fn;
use core::task::{Poll, Waker};

use super::Queue;
use super::engine::{Errands, Pool, Tail};
use super::lifecycle::Life;
use crate::error::{RejectReason, Rejected, TaskError};
use crate::platform;
use crate::sync::Arc;
use crate::task::{
    Call, Frame, Handle, Home, Lead, Plain, Refused, Seat, Stake, Start, TaskRef, Until, Watcher, Work,
    create,
};

#[derive(Default)]
pub(super) struct Lobby {
    waiting: BTreeMap<u64, Waiting>,
    next_key: u64,
}

struct Waiting {
    work: Lead,
    home: Home,
    waker: Waker,
}

impl Lobby {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn take_wakers(&mut self) -> impl Iterator<Item = Waker> {
        self.waiting.values_mut().map(|waiting| core::mem::replace(&mut waiting.waker, Waker::noop().clone()))
    }
}

impl Pool {
    fn enter_lobby(&self, mut tail: Tail<'_>, home: &Home, work: Work<'_>, waker: Waker) -> u64 {
        let key = tail.lobby.next_key;
        tail.lobby.next_key += 1;
        tail.lobby.waiting.insert(key, Waiting { work: work.to_owned(), home: home.clone(), waker });
        tail.fast_limit = 0;
        tail.set_room_wanted(true);
        // A worker may have made room before it could know that anybody wanted it.
        let mut errands = Errands::default();
        self.admit_from_lobby(&mut tail, &mut errands);
        self.run_errands(tail, errands);
        self.queue.step_back();
        key
    }

    #[inline]
    pub(super) fn admit_from_lobby(&self, tail: &mut Tail<'_>, errands: &mut Errands) {
        while tail.life == Life::Running
            && let Some((_, first)) = tail.lobby.waiting.first_key_value()
            && let may_grow = (!tail.last_start_failed || tail.crew.threads() == 0)
            && let Some(starts) = self.threads_for(tail, first.work.as_work().len(), may_grow)
        {
            self.admit_first(tail, starts, errands);
        }
    }

    /// The same, after a worker has been to the queue. If it took a timer or a woken future, a hand-off queue lets
    /// one submitter line up behind those: they might otherwise leave no worker idle, ever.
    pub(super) fn admit_after_take(&self, tail: &mut Tail<'_>, took_pass: bool, errands: &mut Errands) {
        self.admit_from_lobby(tail, errands);
        let is_passed_over = took_pass && self.settings.queue == Queue::Handoff && tail.life == Life::Running;
        if is_passed_over && tail.waiting(Seat::Place) == 0 {
            self.admit_first(tail, 0, errands);
        }
    }

    fn admit_first(&self, tail: &mut Tail<'_>, starts: usize, errands: &mut Errands) {
        let Some((_, first)) = tail.lobby.waiting.pop_first() else { return };
        self.place(tail, &first.home, first.work.as_work(), starts, errands);
        errands.wakers.push(first.waker);
        if tail.lobby.is_empty() {
            tail.set_room_wanted(false);
        }
    }

    /// Gives up waiting. If the work has not been admitted, it is refused for `reason` or for a shutdown.
    fn leave_lobby(&self, key: u64, reason: Option<RejectReason>) -> Result<(), Refused> {
        let mut tail = self.queue.tail();
        let Some(waiting) = tail.lobby.waiting.remove(&key) else { return Ok(()) };
        if tail.lobby.is_empty() {
            tail.set_room_wanted(false);
        }
        match reason.or((tail.life != Life::Running).then_some(RejectReason::Shutdown)) {
            Some(reason) => Err(self.refuse(tail, waiting.work.as_work(), reason.into())),
            None => {
                drop(tail);
                Ok(())
            }
        }
    }

    /// Whether there is no more to wait for. If there is, `waker` takes the place of the one in the lobby.
    fn is_wait_over(&self, key: u64, waker: &mut Option<Waker>) -> bool {
        let mut tail = self.queue.tail();
        let is_open = tail.life == Life::Running;
        let Some(waiting) = tail.lobby.waiting.get_mut(&key).filter(|_| is_open) else { return true };
        if let Some(waker) = waker {
            core::mem::swap(&mut waiting.waker, waker);
        }
        false
    }

    pub(super) fn wait_for_room(&self, tail: Tail<'_>, home: &Home, work: Work<'_>) -> Result<(), Refused> {
        if !platform::can_block() {
            return Err(self.refuse(tail, work, RejectReason::WouldBlock.into()));
        }
        let watcher = Watcher::new();
        let key = self.enter_lobby(tail, home, work, watcher.clone().into());
        // A deadline may end a batch while it waits here.
        let _listener = work.task().listen(Until::Done, watcher.clone().into());
        let stake = if Frame::is_inside(self) { Stake::ForRoom } else { Stake::Elsewhere };
        let waited = watcher.wait(|| stake, || work.task().is_done() || self.is_wait_over(key, &mut None));
        let reason = waited.err().map(|error| match error {
            TaskError::Deadlock => RejectReason::Deadlock,
            // The submitter was cancelled, and waits no longer.
            _ => RejectReason::QueueFull,
        });
        self.give_workers_a_head_start();
        self.leave_lobby(key, reason)
    }

    pub(super) fn submit_when_room<F, T>(
        self: Arc<Self>,
        home: &Home,
        closure: F,
    ) -> impl Future<Output = Result<Handle<T>, Rejected<F>>> + use<F, T>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        let (task, ticket) = create(Call::<F, Plain>::new(closure), Start::at(None));
        let work = Work::Task(&task.0);
        let entered = self.admit_if_room(home, work);
        let key =
            entered.map(|full| full.map(|tail| self.enter_lobby(tail, home, work, Waker::noop().clone())));
        let mut visit =
            Visit { pool: self, key: key.as_ref().ok().copied().flatten(), task: Some(task.0.clone()) };
        async move {
            let mut verdict = key.map(drop);
            if let Some(key) = visit.key {
                let is_over = |waker: &Waker| visit.pool.is_wait_over(key, &mut Some(waker.clone()));
                poll_fn(|cx| if is_over(cx.waker()) { Poll::Ready(()) } else { Poll::Pending }).await;
                verdict = visit.pool.leave_lobby(key, None);
            }
            visit.finish();
            task.or_reclaim(ticket, verdict).map_err(|rejected| rejected.map(Call::into_closure))
        }
    }
}

/// Withdraws a task whose submitter stops waiting.
struct Visit {
    pool: Arc<Pool>,
    key: Option<u64>,
    task: Option<TaskRef>,
}

impl Visit {
    fn finish(&mut self) {
        (self.key, self.task) = (None, None);
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let _ = self.key.map(|key| self.pool.leave_lobby(key, None));
        self.task.as_ref().map(TaskRef::cancel);
    }
}
