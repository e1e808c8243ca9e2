//! Stages: what happens to a handle's outcome next.
//!
//! A stage is a task that owns its source's handle and is woken by it. It runs inline: on the thread that settles
//! the source, or on the one that attaches it if that is over. Another stage that waits for it just then may run it
//! too, and so may a waiting task if it is held up behind another consumer of a shared handle.
//! Cancelling a stage cancels its source.

use core::task::Poll;

use crate::error::{BoxError, Rejected, TaskError};
use crate::executor::{Executor, agenda_of};
use crate::platform::contain;
use crate::task::trampoline::{self, Deferred};
use crate::task::{
    Asker, Body, Call, Frame, Handle, Kind, Outcome, Plain, Start, TaskRef, Work, create, report,
};

/// What can stand for a handle: a [`Handle`], a [`SharedHandle`](crate::SharedHandle), or what `submit` returns.
pub trait IntoHandle {
    /// The type of its value.
    type Value: Send + 'static;

    /// The handle. A refusal becomes one that has failed.
    fn into_handle(self) -> Handle<Self::Value>;
}

impl<T: Send + 'static> IntoHandle for Handle<T> {
    type Value = T;

    fn into_handle(self) -> Self {
        self
    }
}

impl<T: Send + 'static, F> IntoHandle for Result<Handle<T>, Rejected<F>> {
    type Value = T;

    fn into_handle(self) -> Handle<T> {
        self.unwrap_or_else(|rejected| Handle::settled(Err(rejected.into())))
    }
}

impl<T> Handle<T> {
    /// The outcome, or else a wake-up for `stage` when there is one.
    #[inline]
    pub(super) fn poll_for(&mut self, stage: &TaskRef) -> Poll<Outcome<T>> {
        // A chain that began with no executor belongs to the first that it meets, whose `on_error` hears of it.
        self.task().home().inspect(|home| _ = stage.adopt(home));
        if !self.is_done() {
            self.task().wake_when_done(stage.clone().into_waker());
        }
        self.take().map_or(Poll::Pending, Poll::Ready)
    }

    /// Cancels the task, in constant stack however long the chain behind it is.
    pub(super) fn cancel_upstream(&self) {
        trampoline::perform(Deferred::Cancel(self.task().clone()));
    }

    /// Makes a stage that first runs when this handle settles.
    #[inline]
    pub(super) fn attach<B: Body + 'static>(self, body: impl FnOnce(Self) -> B) -> Handle<B::Output> {
        let source = self.task().clone();
        let (stage, ticket) = create(body(self), Start::at(source.home().as_deref().cloned()));
        source.wake_when_done(stage.0.into_waker());
        ticket.into()
    }
}

impl<T: Send + 'static> Handle<T> {
    #[inline]
    pub(super) fn then<U: Send + 'static>(
        self,
        step: impl FnOnce(Outcome<T>) -> Outcome<U> + Send + 'static,
    ) -> Handle<U> {
        self.attach(|source| Then { source, step: Some(step) })
    }

    /// Transforms the value. A failure passes through.
    #[doc(alias("thenApply", "thenAccept", "thenRun"))]
    #[inline]
    pub fn map<U: Send + 'static>(self, transform: impl FnOnce(T) -> U + Send + 'static) -> Handle<U> {
        if self.can_share_stage(&transform) {
            return self.map_in_run(transform);
        }
        self.then(|outcome| outcome.map(transform))
    }

    /// Like `map`, for a step that can fail.
    pub fn try_map<U, E>(self, transform: impl FnOnce(T) -> Result<U, E> + Send + 'static) -> Handle<U>
    where
        U: Send + 'static,
        E: Into<BoxError>,
    {
        self.then(|outcome| transform(outcome?).map_err(TaskError::failed))
    }

    /// Like `map`, as a task of `executor`. If that refuses it, the stage fails as rejected.
    #[doc(alias("thenApplyAsync", "publishOn"))]
    pub fn map_on<U: Send + 'static>(
        self,
        executor: &(impl Executor + Clone + 'static),
        transform: impl FnOnce(T) -> U + Send + 'static,
    ) -> Handle<U> {
        let agenda = agenda_of(executor);
        let fallback = self.task().home().is_none().then(|| agenda.home().clone());
        // For a lane, whose last clone may be gone before the stage runs.
        let lease = agenda.home().lease();
        let stage = self.and_then(move |value| {
            let _lease = lease;
            let home = agenda.home();
            let (task, ticket) = create(Call::<_, Plain>::new(move || transform(value)), Start::at(None));
            Frame::current(|frame| frame?.task.map(|stage| stage.stand_for(&task.0)));
            let verdict = home.admit(home, Work::Task(&task.0));
            task.or_reclaim(ticket, verdict)
        });
        fallback.inspect(|home| _ = stage.task().adopt(home));
        stage
    }

    /// Starts more work with the value, and takes on that work's outcome.
    #[doc(alias("thenCompose", "flatMap"))]
    pub fn and_then<H: IntoHandle>(self, next: impl FnOnce(T) -> H + Send + 'static) -> Handle<H::Value> {
        self.attach(|source| Compose::Source(source, Some(|value| next(value).into_handle())))
    }

    /// Turns a failure, a cancelled source included, into a value.
    #[doc(alias("exceptionally", "onErrorReturn"))]
    pub fn recover(self, fallback: impl FnOnce(TaskError) -> T + Send + 'static) -> Self {
        self.then(|outcome| Ok(outcome.unwrap_or_else(fallback)))
    }

    /// Turns any outcome into a value.
    pub fn handle<U: Send + 'static>(
        self,
        transform: impl FnOnce(Result<T, TaskError>) -> U + Send + 'static,
    ) -> Handle<U> {
        self.then(|outcome| Ok(transform(outcome)))
    }

    /// Looks at the outcome and passes it on. If `look` panics, a value becomes that panic, and a failure stays.
    #[doc(alias("whenComplete", "doFinally"))]
    pub fn when_complete(self, look: impl FnOnce(&Result<T, TaskError>) + Send + 'static) -> Self {
        let home = self.task().home().as_deref().cloned();
        self.then(move |outcome| match (contain(|| look(&outcome)).map_err(TaskError::from_panic), outcome) {
            (Err(panic), Ok(_)) => Err(panic),
            (looked, outcome) => {
                looked.unwrap_or_else(|panic| report(home.as_ref(), &panic));
                outcome
            }
        })
    }

    /// Waits for both handles and merges their values. If both fail, this one's failure is passed on.
    #[doc(alias("thenCombine", "zipWith"))]
    pub fn combine<H: IntoHandle, V: Send + 'static>(
        self,
        other: H,
        merge: impl FnOnce(T, H::Value) -> V + Send + 'static,
    ) -> Handle<V> {
        self.attach(|left| Both { left, right: other.into_handle(), merge: Some(merge) })
    }
}

impl<T: Send + 'static, E: Into<BoxError> + Send + 'static> Handle<Result<T, E>> {
    /// Makes the value's error the handle's failure, so that it is reported if nobody reads it.
    pub fn flatten(self) -> Handle<T> {
        self.try_map(|result| result)
    }
}

const ONCE: &str = "a stage calls its closure once";

struct Then<T, F> {
    source: Handle<T>,
    step: Option<F>,
}

impl<T: Send, U: Send, F: FnOnce(Outcome<T>) -> Outcome<U> + Send> Body for Then<T, F> {
    type Output = U;
    const KIND: Kind = Kind::Stage;

    #[inline]
    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<U>> {
        self.source.poll_for(task).map(|outcome| self.step.take().expect(ONCE)(outcome))
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        asker.tell(self.source.task());
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.source.cancel_upstream();
    }
}

enum Compose<T, U, F> {
    Source(Handle<T>, Option<F>),
    Inner(Handle<U>),
}

impl<T: Send, U: Send, F: FnOnce(T) -> Handle<U> + Send> Body for Compose<T, U, F> {
    type Output = U;
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<U>> {
        loop {
            match self {
                Self::Inner(inner) => return inner.poll_for(task),
                Self::Source(source, next) => {
                    let value = core::task::ready!(source.poll_for(task))?;
                    *self = Self::Inner(next.take().expect(ONCE)(value));
                }
            }
        }
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        match self {
            Self::Source(source, _) => asker.tell(source.task()),
            Self::Inner(inner) => asker.tell(inner.task()),
        }
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        match self {
            Self::Source(source, _) => source.cancel_upstream(),
            Self::Inner(inner) => inner.cancel_upstream(),
        }
    }
}

struct Both<T, U, F> {
    left: Handle<T>,
    right: Handle<U>,
    merge: Option<F>,
}

impl<T: Send, U: Send, V: Send, F: FnOnce(T, U) -> V + Send> Body for Both<T, U, F> {
    type Output = V;
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<V>> {
        let pending = [self.left.task(), self.right.task()].into_iter().find(|input| !input.is_done());
        if let Some(first) = pending {
            first.wake_when_done(task.clone().into_waker());
            return Poll::Pending;
        }
        // A failure on the right that is not taken is reported when its handle drops.
        let left = core::task::ready!(self.left.poll_for(task))?;
        self.right.poll_for(task).map_ok(|right| self.merge.take().expect(ONCE)(left, right))
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        let inputs = [self.left.task(), self.right.task()];
        // Once both have settled, the step is on its way, and a race must know that.
        let is_due = inputs.iter().all(|input| input.is_done());
        inputs.into_iter().filter(|input| is_due || !input.is_done()).for_each(|input| asker.tell(input));
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.left.cancel_upstream();
        self.right.cancel_upstream();
    }
}
