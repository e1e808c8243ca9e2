//! Cancelling a task without holding its handle.

use core::fmt;
use core::task::Poll;

use super::{Asker, Body, Handle, Kind, Listener, Outcome, Start, TaskRef, Until, create};

/// A cloneable way to cancel a task, and to wait for its body to exit.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let stuck = executors::bounded_elastic().submit(|| current::sleep(Duration::MAX))?;
/// let canceller = stuck.canceller();
/// assert!(canceller.cancel());
/// canceller.exited().get()?;
/// # Ok::<(), TaskError>(())
/// ```
#[derive(Clone)]
pub struct Canceller(TaskRef);

impl Canceller {
    pub(crate) fn new(task: TaskRef) -> Self {
        Self(task)
    }

    /// The same as [`Handle::cancel`].
    pub fn cancel(&self) -> bool {
        self.0.cancel()
    }

    /// Settles once the task's body has returned or will never run, and has been dropped.
    ///
    /// A cancelled handle settles at once, while its body may still be running. This waits for the body: that of a
    /// task, of every member of a batch, or of a stage's own closure, but not that of a stage's source.
    pub fn exited(&self) -> Handle<()> {
        self.0.observe(Until::Exited)
    }
}

impl fmt::Debug for Canceller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Canceller").field("done", &self.0.is_done()).finish_non_exhaustive()
    }
}

impl TaskRef {
    /// A handle that settles once the condition holds. Cancelling or dropping it leaves this task alone.
    pub(crate) fn observe(&self, until: Until) -> Handle<()> {
        let observer = Observer { observed: self.clone(), until, listener: None };
        let (stage, ticket) = create(observer, Start::at(self.home().as_deref().cloned()));
        stage.0.wake();
        ticket.into()
    }
}

struct Observer {
    observed: TaskRef,
    until: Until,
    listener: Option<Listener>,
}

impl Body for Observer {
    type Output = ();
    const KIND: Kind = Kind::Observer;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<()>> {
        while self.until.holds(self.observed.state()) {
            match self.observed.behind().filter(|_| self.until == Until::Exited) {
                Some(next) => (self.observed, self.listener) = (next, None),
                None => return Poll::Ready(Ok(())),
            }
        }
        self.listener.get_or_insert_with(|| self.observed.listen(self.until, task.clone().into_waker()));
        Poll::Pending
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        asker.tell(&self.observed);
    }
}
