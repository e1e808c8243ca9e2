//! Who waits for a task. Most tasks have at most their handle's waker; everything else goes in a box.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem;
use core::task::Waker;

use slab::Slab;

use super::context::Context;
use super::run::for_each_surely;
use super::state::{self, Snapshot};
use super::watcher::{Asker, Need, Watcher};
use super::{Frame, Lead, Lease, TaskRef};
use crate::sync::{Arc, Weak};

pub(super) enum Waiters {
    Handle(Waker),
    Rare(Option<Box<Rare>>),
}

#[derive(Default)]
pub(super) struct Rare {
    handle: Option<Waker>,
    /// Each entry stays until its [`Listener`] is dropped.
    listeners: Slab<(Until, Option<Waker>)>,
    watchers: Vec<(Weak<Watcher>, Need)>,
    context: Option<Context>,
    /// The task of another host that was last asked to run this one.
    carrier: Option<TaskRef>,
    /// The task that runs the user's closures for this stage, and may outlast it.
    behind: Option<TaskRef>,
    /// The task that this stage's closure is blocked on.
    awaited: Option<TaskRef>,
    /// The thread that is blocked in this stage's closure, if it tells each new watcher itself what it is blocked on.
    informant: Option<Weak<Watcher>>,
    lease: Option<Lease>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Until {
    Done,
    /// The same, but woken after those who wait for `Done`, because the waker runs stages that may take long.
    Announced,
    Exited,
}

impl Until {
    pub(crate) fn holds(self, state: Snapshot) -> bool {
        if self == Self::Exited { state.has_exited() } else { state.is_done() }
    }
}

impl Rare {
    fn live_watchers(&self) -> Vec<(Arc<Watcher>, Need)> {
        self.watchers.iter().filter_map(|(watcher, need)| Some((watcher.upgrade()?, *need))).collect()
    }

    /// Each need is followed apart: only a certain one runs the task, and only a possible one counts its runners.
    fn is_watched_by(&self, watcher: &Arc<Watcher>, need: Need) -> bool {
        self.watchers.iter().any(|(other, had)| other.as_ptr() == Arc::as_ptr(watcher) && *had == need)
    }
}

impl Waiters {
    #[inline(always)]
    pub(super) fn new(context: Option<Context>) -> Self {
        #[cold]
        fn boxed(context: Context) -> Box<Rare> {
            Box::new(Rare { context: Some(context), ..Rare::default() })
        }
        Self::Rare(context.map(boxed))
    }

    #[inline]
    fn replace_handle(&mut self, waker: Option<Waker>) -> Option<Waker> {
        if let Self::Rare(Some(rare)) = self {
            return mem::replace(&mut rare.handle, waker);
        }
        match mem::replace(self, waker.map_or(Self::Rare(None), Self::Handle)) {
            Self::Handle(old) => Some(old),
            Self::Rare(_) => None,
        }
    }

    fn rare(&mut self) -> &mut Rare {
        if !matches!(self, Self::Rare(Some(_))) {
            let handle = self.replace_handle(None);
            *self = Self::Rare(Some(Box::new(Rare { handle, ..Rare::default() })));
        }
        let Self::Rare(Some(rare)) = self else { unreachable!() };
        rare
    }
}

// A waiter stores its waker and then sets WAITERS; a finisher sets DONE and then takes the wakers. Both write
// the state word, so either the waiter sees DONE or the finisher sees WAITERS.
impl TaskRef {
    /// Sets the waker of the task's handle. If the task is done, it comes back unless it has been woken.
    #[inline]
    pub(super) fn set_waker(&self, waker: Waker) -> Result<(), Option<Waker>> {
        let old = self.header().waiters.lock().replace_handle(Some(waker));
        let done = self.header().state.mark(state::WAITERS).is_done();
        drop(old);
        if done { Err(self.header().waiters.lock().replace_handle(None)) } else { Ok(()) }
    }

    /// Has `waker` woken when the task settles, which may be at once. Only the holder of its handle may.
    #[inline]
    pub(crate) fn wake_when_done(&self, waker: Waker) {
        if let Err(Some(waker)) = self.set_waker(waker) {
            waker.wake();
        }
    }

    pub(super) fn forget_waker(&self) {
        let old = self.header().waiters.lock().replace_handle(None);
        self.shield(|| drop(old));
    }

    /// Wakes `waker` once the condition holds, which may be at once.
    pub(crate) fn listen(&self, until: Until, waker: Waker) -> Listener {
        let key = self.header().waiters.lock().rare().listeners.insert((until, Some(waker)));
        let listener = Listener { task: self.clone(), key };
        if until.holds(self.header().state.mark(state::WAITERS)) {
            listener.wake();
        }
        listener
    }

    /// Wakes those who wait for DONE, and for EXITED too if `exited`.
    #[inline]
    pub(super) fn notify(&self, exited: bool) {
        let mut waiters = self.header().waiters.lock();
        if matches!(*waiters, Waiters::Rare(Some(_))) {
            drop(waiters);
            return self.notify_rare(exited);
        }
        // A batch can exit just before it is done.
        let waker = if self.is_done() { waiters.replace_handle(None) } else { None };
        drop(waiters);
        if let Some(waker) = waker {
            self.shield(|| waker.wake());
        }
    }

    fn notify_rare(&self, exited: bool) {
        let done = self.is_done();
        let mut waiters = self.header().waiters.lock();
        let rare = waiters.rare();
        let due = |until| if until == Until::Exited { exited } else { done };
        let (mut wakers, mut last) = (Vec::new(), Vec::new());
        for (_, (until, waker)) in rare.listeners.iter_mut().filter(|(_, (until, _))| due(*until)) {
            if *until == Until::Announced { &mut last } else { &mut wakers }.extend(waker.take());
        }
        let first_held_up = wakers.len() + 1;
        wakers.append(&mut last);
        let held_up = first_held_up..wakers.len();
        wakers.extend(rare.handle.take_if(|_| done));
        let held = (rare.context.take_if(|_| exited), rare.lease.take_if(|_| exited));
        let carrier = rare.carrier.take();
        drop(waiters);
        for waker in wakers.get(held_up).unwrap_or_default() {
            Self::inspect_waker(waker, |relay| {
                // A write, so that either this sees a watcher, or the watcher sees that the source is done.
                relay.header().state.mark(0);
                relay.answer_watchers();
            });
        }
        // So that a cancelled task gives up its place there too.
        let _ = carrier.map(|carrier| carrier.doom(false));
        for_each_surely(wakers, |waker| self.shield(|| waker.wake()));
        self.shield(|| drop(held));
    }

    #[inline]
    pub(crate) fn context(&self) -> Option<Context> {
        self.state().has_context().then(|| self.header().waiters.lock().rare().context.clone())?
    }

    pub(super) fn set_carrier(&self, carrier: TaskRef) {
        let old = self.header().waiters.lock().rare().carrier.replace(carrier);
        drop(old);
        let before = self.header().state.mark(state::WAITERS);
        if before.is_done() {
            self.notify(false);
        }
        self.tell_watchers_if(before);
    }

    /// Keeps the foreign executor that the task will need, if there is one, until the task exits.
    #[inline]
    pub(crate) fn hold_executor(&self) {
        let Some(lease) = self.home().and_then(|home| home.lease()) else { return };
        let old = self.header().waiters.lock().rare().lease.replace(lease);
        drop(old);
        if self.header().state.mark(state::WAITERS).has_exited() {
            self.notify(true);
        }
    }

    /// Makes a wait for this stage's exit last until `worker` has exited too.
    pub(crate) fn stand_for(&self, worker: &TaskRef) {
        self.header().waiters.lock().rare().behind = Some(worker.clone());
    }

    pub(super) fn behind(&self) -> Option<TaskRef> {
        match &*self.header().waiters.lock() {
            Waiters::Rare(Some(rare)) => rare.behind.clone(),
            _ => None,
        }
    }

    pub(super) fn carrier(&self) -> Option<TaskRef> {
        self.header().waiters.lock().rare().carrier.clone()
    }

    /// Says what this stage's closure is blocked on, and returns what was said before.
    pub(super) fn replace_awaited(&self, awaited: Option<TaskRef>) -> Option<TaskRef> {
        let is_blocked = awaited.is_some();
        let old = mem::replace(&mut self.header().waiters.lock().rare().awaited, awaited);
        if is_blocked {
            self.tell_watchers_if(self.state());
        }
        old
    }

    /// What this stage's closure is blocked on, unless `watcher` follows that already.
    pub(super) fn awaited(&self, watcher: &Arc<Watcher>, need: Need) -> Option<TaskRef> {
        let awaited = self.header().waiters.lock().rare().awaited.clone();
        awaited.filter(|awaited| !awaited.header().waiters.lock().rare().is_watched_by(watcher, need))
    }

    /// Has `watcher` told when the task is queued, and what it waits for. Returns whether that is news.
    pub(super) fn watch(&self, watcher: &Arc<Watcher>, need: Need) -> bool {
        let mut waiters = self.header().waiters.lock();
        let rare = waiters.rare();
        rare.watchers.retain(|(watcher, _)| watcher.strong_count() > 0);
        let known = rare.is_watched_by(watcher, need);
        if !known {
            rare.watchers.push((Arc::downgrade(watcher), need));
        }
        let informant = rare.informant.as_ref().filter(|_| !known).and_then(Weak::upgrade);
        drop(waiters);
        self.header().state.mark(state::WATCHED);
        informant.inspect(|informant| informant.rouse());
        !known
    }

    /// The workers that wait for this task, each with how it needs it.
    pub(crate) fn watchers(&self) -> Vec<(Arc<Watcher>, Need)> {
        if !self.state().is_watched() {
            return Vec::new();
        }
        self.header().waiters.lock().rare().live_watchers()
    }

    /// The same, and `informant` is roused for each that comes later.
    pub(super) fn watchers_for(&self, informant: &Arc<Watcher>) -> Vec<(Arc<Watcher>, Need)> {
        let mut waiters = self.header().waiters.lock();
        waiters.rare().informant = Some(Arc::downgrade(informant));
        waiters.rare().live_watchers()
    }

    /// Tells the workers that wait for this task about something that it waits for.
    #[cold]
    pub(crate) fn reveal(&self, lead: &Lead, need: Need) {
        for (watcher, own) in self.watchers() {
            watcher.tell(lead.clone(), need.max(own));
        }
    }

    /// Tells the workers that wait for this stage what it waits for now.
    pub(super) fn answer_watchers(&self) {
        for (watcher, need) in self.watchers() {
            self.ask(Asker { watcher: &watcher, need });
            // A race may have rested on that step.
            watcher.rouse();
        }
    }

    /// Tells the workers that wait for the current task that it awaits this one, unless that is over.
    #[inline]
    pub(crate) fn reveal_to_poller(&self) {
        Frame::current(|frame| {
            let poller = frame?.task.filter(|poller| poller.state().is_watched() && !self.is_done());
            poller.map(|poller| poller.reveal(&Lead::Task(self.clone()), Need::Certain))
        });
    }

    #[inline]
    pub(super) fn tell_watchers_if(&self, before: Snapshot) {
        if before.is_watched() {
            self.reveal(&Lead::Task(self.clone()), Need::Certain);
        }
    }
}

/// A waker's place on a task. Dropping it gives the place up.
pub(crate) struct Listener {
    task: TaskRef,
    key: usize,
}

impl Listener {
    /// Wakes the waker now, unless it has been woken.
    pub(crate) fn wake(&self) {
        let waker = self.task.header().waiters.lock().rare().listeners[self.key].1.take();
        self.task.shield(|| waker.into_iter().for_each(Waker::wake));
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let entry = self.task.header().waiters.lock().rare().listeners.remove(self.key);
        drop(entry);
    }
}
