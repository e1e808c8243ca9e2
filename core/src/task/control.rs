//! What can be done to a task of any type: waking, seating, cancelling, and paying its debts to its host.

use super::roster::Entry;
use super::run::{self, Runner};
use super::state::{self, Snapshot};
use super::trampoline::{self, Deferred};
use super::{Home, Kind, Seat, TaskRef, Why};
use crate::error::TaskError;

impl TaskRef {
    #[inline]
    pub(crate) fn is_done(&self) -> bool {
        self.state().is_done()
    }

    /// Runs foreign code on this task's behalf, and reports its panic.
    #[inline]
    pub(crate) fn shield(&self, foreign: impl FnOnce()) {
        run::shield(self.home().as_deref(), foreign);
    }

    /// Keeps the task's failure from `on_error`.
    pub(crate) fn hush(&self) {
        self.header().state.mark(state::QUIET);
    }

    /// Errors after a forced stop are as expected as those after a cancel.
    #[cold]
    pub(super) fn hush_if_stopped(&self, runner: &Runner<'_>) {
        if runner.home.is_some_and(|home| home.roster().is_stopped()) {
            self.hush();
        }
    }

    #[inline]
    fn mark_woken(&self) -> bool {
        let phase = if self.kind().runs_on_host() { state::QUEUED } else { state::RUNNING };
        self.header().state.wake(phase)
    }

    #[inline]
    pub(crate) fn wake(self) {
        if self.mark_woken() {
            self.dispatch();
        }
    }

    pub(crate) fn wake_by_ref(&self) {
        if self.mark_woken() {
            self.clone().dispatch();
        }
    }

    #[inline]
    fn dispatch(self) {
        match self.kind() {
            Kind::Stage | Kind::Observer | Kind::Relay => {
                trampoline::perform(Deferred::Run(self.assume_claimed()))
            }
            kind if kind.runs_on_host() => self.resume_on(None),
            _ => self.assume_claimed().run(&Runner::default()),
        }
    }

    /// Hands a ready task back to its host, which may be `running_for`, the one that has just run it.
    #[inline]
    pub(super) fn resume_on(self, running_for: Option<&Home>) {
        let Some(home) = self.home() else { return };
        if self.kind() == Kind::Future && home.ancestry().any(|home| home.roster().is_abandoned()) {
            return self.cut_short();
        }
        if let Some(own) = running_for.filter(|own| own.is(&**home)) {
            return own.resume_yielded(self);
        }
        // A clone, because a worker may finish the task and free its home before the host's method returns.
        home.resume(self.clone());
    }

    /// Records that the host is putting the task in its queue. Fails if it has been cancelled or handed back.
    #[inline]
    pub(crate) fn take_seat(&self, seat: Seat) -> bool {
        self.header().state.take_seat(seat).inspect(|before| self.tell_watchers_if(*before)).is_some()
    }

    pub(crate) fn give_place_back(&self) -> bool {
        self.header().state.give_place_back()
    }

    /// Runs a ready task that is in no queue of ours on this thread.
    pub(crate) fn run_loose(self, runner: &Runner<'_>) {
        if self.header().state.claim_loose() {
            self.assume_claimed().run(runner);
        }
    }

    /// Takes a waiting task away from its host, to which the caller owes what the result says.
    pub(crate) fn unhost(&self) -> Option<Snapshot> {
        self.header().state.unhost()
    }

    /// Settles the task as cancelled, unless it is done.
    pub(crate) fn cancel(&self) -> bool {
        self.header().state.cancel().map(|before| self.cancelled(before)).is_some()
    }

    /// Cancels the task if it is suspended, or when it next is. A ready one is spared only if `spare_ready`.
    pub(super) fn doom(&self, spare_ready: bool) -> bool {
        self.header().state.doom(spare_ready).map(|before| self.cancelled(before)).is_some()
    }

    fn cancelled(&self, before: Snapshot) {
        if !before.is_running() {
            // First, because the closure's destructor may wait for the pool to end.
            self.pay(before, Why::Cancelled);
            self.clone().assume_claimed().abort(TaskError::Cancelled);
        } else if before.has_waiters() {
            self.notify(false);
        }
    }

    /// Settles a task that is not running with `error`. Do it quietly if the user asked for that outcome.
    pub(crate) fn abort(&self, error: TaskError, quietly: bool) -> bool {
        let Ok(before) = self.header().state.claim_to_end(false) else { return false };
        self.pay(before, Why::of(&error));
        if quietly {
            self.hush();
        }
        self.clone().assume_claimed().abort(error);
        true
    }

    /// Tells the host about the debts of a task that ends, or leaves, without a worker finishing it.
    pub(crate) fn pay(&self, before: Snapshot, why: Why) {
        if let Some(home) = self.home().filter(|_| before.is_hosted()) {
            home.release(before.seat(), 1, why);
        }
        self.leave_roster_and_clock(before);
    }

    #[inline]
    pub(crate) fn leave_roster_and_clock(&self, before: Snapshot) {
        let Some(home) = self.home() else { return };
        if before.is_armed() {
            home.clock().forget();
        }
        if before.is_enlisted() {
            home.ancestry().filter(|home| home.roster().leave()).for_each(|home| home.roster_emptied());
        }
    }

    /// Marks a task as over that leaves no outcome.
    pub(super) fn end(self) -> Snapshot {
        let before = self.header().state.end(run::exit_flag(self.kind()));
        self.announce(before);
        before
    }

    /// Tells everybody that the task is done.
    pub(super) fn announce(self, before: Snapshot) {
        self.leave_roster_and_clock(before);
        if before.has_waiters() || before.has_context() {
            self.notify(self.kind() != Kind::Batch);
        }
    }

    /// The last member of a batch has exited.
    pub(super) fn mark_exited(&self) {
        let before = self.header().state.mark(state::EXITED);
        if before.has_waiters() || before.has_context() {
            self.notify(true);
        }
    }

    /// The handle is gone, and the task goes on.
    pub(super) fn detached(&self, before: Snapshot) {
        if before.has_waiters() {
            self.forget_waker();
        }
        match self.kind() {
            Kind::Alarm | Kind::Observer => _ = self.cancel(),
            // Through the trampoline, so that it comes after a cancel that waits there.
            Kind::Relay => trampoline::perform(Deferred::Abandon(self.clone())),
            _ => {}
        }
    }

    /// Puts a task on the roster before it waits outside the queue, or dooms it if its host is closed.
    #[inline]
    pub(super) fn prepare_to_suspend(&self) {
        if !matches!(self.kind(), Kind::Future | Kind::Periodic) {
            return;
        }
        let state = self.state();
        // One that only yields goes straight back to the queue.
        if state.is_enlisted() || state.is_hosted() && state.is_notified() {
            return;
        }
        self.header().state.mark(state::HOSTED | state::ENLISTED);
        let entry = if state.is_hosted() { Entry::Admitted } else { Entry::New };
        if self.home().is_none_or(|home| super::roster::enlist(&home, self, entry).is_err()) {
            self.doom(true);
        }
    }

    /// Cancels a task that wanted to go on after its host closed.
    pub(crate) fn cut_short(&self) {
        let homes = self.home().filter(|_| !self.is_done());
        homes.iter().flat_map(|home| home.ancestry()).for_each(|home| home.roster().count_cut());
        self.cancel();
    }
}
