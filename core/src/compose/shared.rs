//! One outcome for many consumers.

use core::fmt;
use core::marker::PhantomData;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use super::IntoHandle;
use crate::error::TaskError;
use crate::executor::Executor;
use crate::sync::{Arc, AtomicBool, Lock, Relaxed};
use crate::task::trampoline::{self, Deferred};
use crate::task::{Body, Handle, Home, Kind, Outcome, Promised, Start, TaskRef, Until, create, report};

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
    /// Settles when the outcome is in the store, unless this consumer is cancelled first.
    gate: Handle<()>,
    consumer: Consumer<T>,
}

struct Consumer<T> {
    store: Arc<Store<T>>,
    /// The stage that fills the store.
    filler: TaskRef,
    /// One reference for each consumer that has not cancelled.
    interest: Lock<Option<Arc<()>>>,
}

struct Store<T> {
    outcome: Lock<Option<Arc<Outcome<T>>>>,
    was_read: AtomicBool,
    home: Option<Home>,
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
        let gate = filler.observe(Until::Done);
        SharedHandle { gate, consumer: Consumer { store, filler, interest: Lock::new(Some(Arc::new(()))) } }
    }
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

impl<T> Consumer<T> {
    fn read(&self) -> Outcome<T>
    where
        T: Clone,
    {
        self.store.was_read.store(true, Relaxed);
        let outcome = self.store.outcome.lock().clone();
        outcome.map_or(Err(TaskError::Cancelled), |outcome| Outcome::clone(&outcome))
    }

    fn withdraw(&self) {
        let interest = self.interest.lock().take();
        if interest.and_then(Arc::into_inner).is_some() && !self.filler.is_done() {
            trampoline::perform(Deferred::Cancel(self.filler.clone()));
        }
    }
}

/// A consumer as an ordinary handle. Dropping that handle is like dropping a clone: it leaves nothing behind.
struct Relay<T>(SharedHandle<T>);

impl<T: Clone + Send + Sync> Body for Relay<T> {
    type Output = T;
    const KIND: Kind = Kind::Relay;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<T>> {
        self.0.gate.poll_for(task).map(|opened| opened.and_then(|()| self.0.consumer.read()))
    }

    fn abort(&mut self, _: &TaskRef, error: &TaskError) {
        if matches!(error, TaskError::Cancelled) {
            self.0.consumer.withdraw();
        }
    }
}

impl<T: Clone + Send + Sync + 'static> SharedHandle<T> {
    /// Like [`Handle::get`], any number of times.
    pub fn get(&self) -> Result<T, TaskError> {
        self.gate.task().wait(None)?;
        self.read()
    }

    fn read(&self) -> Outcome<T> {
        if self.gate.is_cancelled() { Err(TaskError::Cancelled) } else { self.consumer.read() }
    }

    /// Like [`Handle::wait_timeout`].
    pub fn wait_timeout(&self, limit: Duration) -> Result<(), TaskError> {
        self.gate.wait_timeout(limit)
    }

    /// Whether this clone has its outcome.
    pub fn is_done(&self) -> bool {
        self.gate.is_done() || self.consumer.filler.is_done()
    }

    /// Settles this clone as cancelled, and the work too if no other consumer is left.
    pub fn cancel(&self) -> bool {
        let cancelled = !self.is_done() && self.gate.cancel();
        if cancelled {
            self.consumer.withdraw();
        }
        cancelled
    }

    /// This consumer as an ordinary handle.
    pub fn into_handle(self) -> Handle<T> {
        let Self { gate, consumer } = self;
        gate.attach(|gate| Relay(Self { gate, consumer }))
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
        let Consumer { store, filler, interest } = &self.consumer;
        let interest = interest.lock().clone();
        let gate = match interest {
            Some(_) => filler.observe(Until::Done),
            None => {
                let gate = Handle::from(create(Promised(PhantomData), Start::at(None)).1);
                gate.cancel();
                gate
            }
        };
        Self {
            gate,
            consumer: Consumer {
                store: store.clone(),
                filler: filler.clone(),
                interest: Lock::new(interest),
            },
        }
    }
}

impl<T: Clone + Send + Sync + 'static> Future for SharedHandle<T> {
    type Output = Result<T, TaskError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.gate).poll(cx).map(|_| self.read())
    }
}

impl<T> fmt::Debug for SharedHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedHandle").field("done", &self.gate.is_done()).finish_non_exhaustive()
    }
}
