//! One outcome for many consumers.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll, Waker};
use core::time::Duration;

use super::IntoHandle;
use crate::error::TaskError;
use crate::executor::Executor;
use crate::sync::{Arc, AtomicBool, Lock, Relaxed};
use crate::task::trampoline::{self, Deferred};
use crate::task::{
    Asker, Body, Handle, Home, Kind, Listener, Outcome, Start, TaskRef, Until, create, report,
};

/// A handle that can be cloned. Each clone is a consumer of its own, and gets a copy of the outcome.
///
/// Cancelling a clone, or a stage on it, cancels the work only if no other consumer is left.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let settings = executors::parallel().submit(|| String::from("verbose"))?.share();
/// let length = settings.clone().map(|text| text.len());
/// assert_eq!((settings.get()?.as_str(), length.get()?), ("verbose", 7));
/// # Ok::<(), TaskError>(())
/// ```
pub struct SharedHandle<T> {
    store: Arc<Store<T>>,
    /// The stage that fills the store.
    filler: TaskRef,
    consumer: Lock<Consumer>,
}

#[derive(Default)]
struct Consumer {
    /// One reference for each consumer that has not cancelled.
    interest: Option<Arc<()>>,
    /// What blocked threads wait for. It settles with the filler, unless this consumer is cancelled first.
    gate: Option<Arc<Handle<()>>>,
    /// The waker of whoever awaits this consumer.
    listener: Option<Listener>,
}

struct Store<T> {
    outcome: Lock<Option<Arc<Outcome<T>>>>,
    was_read: AtomicBool,
    home: Option<Home>,
}

impl<T> Drop for Store<T> {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.outcome.get_mut().as_deref()
            && !self.was_read.load(Relaxed)
            && !error.is_expected()
        {
            report(self.home.as_ref(), error);
        }
    }
}

impl<T: Clone + Send + Sync + 'static> Handle<T> {
    /// A handle to the same work that can be cloned.
    #[doc(alias = "cache")]
    pub fn share(self) -> SharedHandle<T> {
        let home = self.task().home().as_deref().cloned();
        let store = Arc::new(Store { outcome: Lock::new(None), was_read: AtomicBool::new(false), home });
        let filled = store.clone();
        let filler =
            self.handle(move |outcome| *filled.outcome.lock() = Some(Arc::new(outcome))).task().clone();
        SharedHandle::new(store, filler, Some(Arc::new(())))
    }
}

impl<T> SharedHandle<T> {
    fn new(store: Arc<Store<T>>, filler: TaskRef, interest: Option<Arc<()>>) -> Self {
        Self { store, filler, consumer: Lock::new(Consumer { interest, ..Consumer::default() }) }
    }

    /// Whether this clone has its outcome.
    pub fn is_done(&self) -> bool {
        self.filler.is_done() || self.consumer.lock().interest.is_none()
    }

    /// Settles this clone as cancelled, and the work too if no other consumer is left.
    pub fn cancel(&self) -> bool {
        let mut consumer = self.consumer.lock();
        if self.filler.is_done() || consumer.interest.is_none() {
            return false;
        }
        let Consumer { interest, gate, listener } = core::mem::take(&mut *consumer);
        drop(consumer);
        gate.inspect(|gate| _ = gate.cancel());
        listener.inspect(Listener::wake);
        if interest.and_then(Arc::into_inner).is_some() {
            trampoline::perform(Deferred::Cancel(self.filler.clone()));
        }
        true
    }

    /// Like [`Handle::wait_timeout`].
    pub fn wait_timeout(&self, limit: Duration) -> Result<(), TaskError> {
        self.wait(Some(limit))
    }

    fn wait(&self, limit: Option<Duration>) -> Result<(), TaskError> {
        if self.is_done() {
            return Ok(());
        }
        let new = Arc::new(self.filler.observe(Until::Done));
        let mut consumer = self.consumer.lock();
        let gate = consumer.interest.is_some().then(|| consumer.gate.get_or_insert(new.clone()).clone());
        drop(consumer);
        gate.map_or(Ok(()), |gate| gate.task().wait(limit))
    }
}

impl<T: Clone + Send + Sync + 'static> SharedHandle<T> {
    /// Like [`Handle::get`], any number of times.
    pub fn get(&self) -> Result<T, TaskError> {
        self.wait(None)?;
        self.read()
    }

    fn read(&self) -> Outcome<T> {
        if self.consumer.lock().interest.is_none() {
            return Err(TaskError::Cancelled);
        }
        self.store.was_read.store(true, Relaxed);
        let outcome = self.store.outcome.lock().clone();
        outcome.map_or(Err(TaskError::Cancelled), |outcome| Outcome::clone(&outcome))
    }

    /// The outcome, or else a wake-up when there is one.
    fn poll_with(&mut self, until: Until, waker: &Waker) -> Poll<Outcome<T>> {
        if self.is_done() {
            return Poll::Ready(self.read());
        }
        self.consumer.get_mut().listener = Some(self.filler.listen(until, waker.clone()));
        Poll::Pending
    }

    /// This consumer as an ordinary handle.
    pub fn into_handle(self) -> Handle<T> {
        let start = Start::at(self.filler.home().as_deref().cloned());
        let (relay, ticket) = create(Relay(self), start);
        relay.0.wake();
        ticket.into()
    }

    /// Like [`Handle::map`].
    pub fn map<U: Send + 'static>(self, transform: impl FnOnce(T) -> U + Send + 'static) -> Handle<U> {
        self.into_handle().map(transform)
    }

    /// Like [`Handle::map_on`].
    pub fn map_on<U: Send + 'static>(
        self,
        executor: &(impl Executor + Clone + 'static),
        transform: impl FnOnce(T) -> U + Send + 'static,
    ) -> Handle<U> {
        self.into_handle().map_on(executor, transform)
    }

    /// Like [`Handle::and_then`].
    pub fn and_then<H: IntoHandle>(self, next: impl FnOnce(T) -> H + Send + 'static) -> Handle<H::Value> {
        self.into_handle().and_then(next)
    }

    /// Like [`Handle::recover`].
    pub fn recover(self, fallback: impl FnOnce(TaskError) -> T + Send + 'static) -> Handle<T> {
        self.into_handle().recover(fallback)
    }

    /// Like [`Handle::timeout`].
    pub fn timeout(self, limit: Duration) -> Handle<T> {
        self.into_handle().timeout(limit)
    }
}

impl<T: Clone + Send + Sync + 'static> IntoHandle for SharedHandle<T> {
    type Value = T;

    fn into_handle(self) -> Handle<T> {
        self.into_handle()
    }
}

impl<T> Clone for SharedHandle<T> {
    fn clone(&self) -> Self {
        Self::new(self.store.clone(), self.filler.clone(), self.consumer.lock().interest.clone())
    }
}

impl<T: Clone + Send + Sync + 'static> Future for SharedHandle<T> {
    type Output = Result<T, TaskError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let polled = self.poll_with(Until::Done, cx.waker());
        if polled.is_pending() {
            self.filler.reveal_to_poller();
        }
        polled
    }
}

impl<T> fmt::Debug for SharedHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedHandle").field("done", &self.is_done()).finish_non_exhaustive()
    }
}

/// A consumer as an ordinary handle. Dropping that handle is like dropping a clone: it leaves nothing behind.
struct Relay<T>(SharedHandle<T>);

impl<T: Clone + Send + Sync + 'static> Body for Relay<T> {
    type Output = T;
    const KIND: Kind = Kind::Relay;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<T>> {
        self.0.filler.home().inspect(|home| _ = task.adopt(home));
        task.with_waker(|waker| self.0.poll_with(Until::Announced, waker))
    }

    fn reveal(&mut self, task: &TaskRef, asker: Asker<'_>) {
        if self.0.filler.is_done() {
            asker.watcher.note_overdue(task);
        }
        asker.tell(&self.0.filler);
    }

    fn abort(&mut self, _: &TaskRef, error: &TaskError) {
        if matches!(error, TaskError::Cancelled) {
            self.0.cancel();
        }
    }
}
