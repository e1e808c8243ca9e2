//! Outcomes in the order they arrive.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::task::Wake;
use alloc::vec::Vec;
use core::fmt;
use core::future::poll_fn;
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use super::IntoHandle;
use crate::error::TaskError;
use crate::sync::{Arc, Lock, Weak};
use crate::task::{Asker, Frame, Handle, Home, Need, TaskRef, Watcher};

/// A set of handles that yields each outcome as it arrives, with the number that `push` gave its handle.
///
/// It is an [`Iterator`] that blocks, and a [`Stream`](futures_core::Stream). Both end when nothing is outstanding.
/// If the iterator cannot wait, it yields [`TaskError::WouldBlock`] or [`TaskError::Deadlock`] once and then ends;
/// the handles stay in the set. A worker that iterates runs the queued tasks itself only as a last resort, as for
/// `invoke_any`, because one of them might take far longer than the next arrival.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let (promise, slow) = Promise::new();
/// let mut done = Completions::from_iter([slow, Handle::ready("quick")]);
/// assert_eq!(done.next(), Some((1, Ok("quick"))));
/// promise.complete("slow");
/// assert_eq!(done.next(), Some((0, Ok("slow"))));
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("ExecutorCompletionService", "CompletionService"))]
pub struct Completions<T> {
    outstanding: BTreeMap<usize, Handle<T>>,
    pushed: usize,
    arrivals: Arc<Lock<Arrivals>>,
    /// The waiting workers that know of the handles, with what need, and of how many.
    told: Vec<(Weak<Watcher>, Need, usize)>,
    /// The iterator's own, kept so that it follows each handle only once.
    watcher: Option<Arc<Watcher>>,
    gave_up: bool,
}

#[derive(Default)]
struct Arrivals {
    numbers: VecDeque<usize>,
    waker: Option<Waker>,
}

struct Arrival(Arc<Lock<Arrivals>>, usize);

impl Wake for Arrival {
    fn wake(self: Arc<Self>) {
        let mut arrivals = self.0.lock();
        arrivals.numbers.push_back(self.1);
        let waker = arrivals.waker.take();
        drop(arrivals);
        waker.into_iter().for_each(Waker::wake);
    }
}

impl<T> Completions<T> {
    /// An empty set.
    pub fn new() -> Self {
        let arrivals = Arc::default();
        Self {
            outstanding: BTreeMap::new(),
            pushed: 0,
            arrivals,
            told: Vec::new(),
            watcher: None,
            gave_up: false,
        }
    }

    /// Adds a handle, and returns its number. They count up from zero.
    pub fn push(&mut self, handle: impl IntoHandle<Value = T>) -> usize {
        let (handle, number) = (handle.into_handle(), self.pushed);
        self.pushed += 1;
        handle.task().wake_when_done(Arc::new(Arrival(self.arrivals.clone(), number)).into());
        self.outstanding.insert(number, handle);
        number
    }

    /// How many outcomes have not been taken.
    pub fn len(&self) -> usize {
        self.outstanding.len()
    }

    /// Whether all have been.
    pub fn is_empty(&self) -> bool {
        self.outstanding.is_empty()
    }

    /// The next outcome, if one has arrived.
    #[doc(alias = "poll")]
    pub fn try_next(&mut self) -> Option<(usize, Result<T, TaskError>)> {
        let (number, mut handle) = self.next_settled(None)?;
        Some((number, handle.take()?))
    }

    /// Waits for the next outcome without blocking the thread.
    #[doc(alias = "take")]
    pub async fn next_done(&mut self) -> Option<(usize, Result<T, TaskError>)> {
        poll_fn(|cx| futures_core::Stream::poll_next(Pin::new(self), cx)).await
    }

    /// The next handle that has settled. If there is none, `waker` is woken when there is.
    pub(super) fn next_settled(&mut self, mut waker: Option<Waker>) -> Option<(usize, Handle<T>)> {
        let mut arrivals = self.arrivals.lock();
        let number = arrivals.numbers.pop_front();
        if number.is_none() && waker.is_some() {
            core::mem::swap(&mut arrivals.waker, &mut waker);
        }
        drop(arrivals);
        self.outstanding.remove_entry(&number?)
    }

    pub(super) fn handles(&self) -> impl Iterator<Item = &Handle<T>> {
        self.outstanding.values()
    }

    pub(super) fn first_home(&self) -> Option<Home> {
        self.handles().find_map(|handle| handle.task().home().as_deref().cloned())
    }

    /// How much a wait for the next outcome needs each handle.
    fn need(&self) -> Need {
        if self.len() == 1 { Need::Certain } else { Need::Possible }
    }

    /// Blocks until a handle has settled. `None` means that the wait must start again.
    fn wait_for_next(&mut self, oldest: usize) -> Result<Option<(usize, Handle<T>)>, TaskError> {
        let watcher =
            self.watcher.take().filter(|watcher| watcher.is_for_this_thread()).unwrap_or_else(Watcher::new);
        if Frame::current(|frame| frame.is_some()) {
            self.reveal(Asker { watcher: &watcher, need: self.need() });
        }
        let awaited = self.outstanding[&oldest].task().clone();
        let mut arrived = None;
        let has_arrived = || {
            arrived = self.next_settled(Some(watcher.clone().into()));
            if arrived.is_none() {
                self.reveal_to_all(watcher.dependents());
            }
            arrived.is_some()
        };
        watcher.wait(|| awaited.stake(), has_arrived)?;
        self.watcher = arrived.is_some().then_some(watcher);
        Ok(arrived)
    }

    /// Tells the workers that wait for a task which waits for the next outcome.
    fn reveal_to_all(&mut self, watchers: Vec<(Arc<Watcher>, Need)>) {
        for (watcher, need) in watchers {
            self.reveal(Asker { watcher: &watcher, need }.at_most(self.need()));
        }
    }

    /// Tells a waiting worker about the handles that are new to it.
    pub(super) fn reveal(&mut self, asker: Asker<'_>) {
        self.told.retain(|(other, ..)| other.strong_count() > 0);
        let is_askers = |(other, need, _): &(Weak<_>, _, _)| {
            other.as_ptr() == Arc::as_ptr(asker.watcher) && *need == asker.need
        };
        let known = self.told.iter().position(is_askers).map_or(0, |at| self.told.swap_remove(at).2);
        self.outstanding.range(known..).for_each(|(_, handle)| asker.tell(handle.task()));
        self.told.push((Arc::downgrade(asker.watcher), asker.need, self.pushed));
    }
}

impl<T> Iterator for Completions<T> {
    type Item = (usize, Result<T, TaskError>);

    fn next(&mut self) -> Option<Self::Item> {
        let oldest = *self.outstanding.first_key_value()?.0;
        if let Some(arrived) = self.try_next() {
            return Some(arrived);
        }
        if core::mem::take(&mut self.gave_up) {
            return None;
        }
        loop {
            match self.wait_for_next(oldest) {
                Ok(Some((number, mut handle))) => return Some((number, handle.take()?)),
                Ok(None) => {}
                Err(error) => {
                    self.gave_up = true;
                    return Some((oldest, Err(error)));
                }
            }
        }
    }
}

impl<T> futures_core::Stream for Completions<T> {
    type Item = (usize, Result<T, TaskError>);

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.is_empty() {
            return Poll::Ready(None);
        }
        if let Some((number, mut handle)) = self.next_settled(Some(cx.waker().clone())) {
            return Poll::Ready(handle.take().map(|outcome| (number, outcome)));
        }
        self.reveal_to_all(Frame::current(|frame| frame?.task.map(TaskRef::watchers)).unwrap_or_default());
        Poll::Pending
    }
}

impl<H: IntoHandle> FromIterator<H> for Completions<H::Value> {
    fn from_iter<I: IntoIterator<Item = H>>(handles: I) -> Self {
        let mut set = Self::new();
        handles.into_iter().for_each(|handle| _ = set.push(handle));
        set
    }
}

impl<T> Default for Completions<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Completions<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Completions").field("len", &self.len()).finish_non_exhaustive()
    }
}
