//! A task on its way to an executor.

use core::fmt;
use core::task::Poll;

use super::{
    Body, Call, Handle, Home, Kind, Outcome, Plain, Refused, Runner, Start, TaskRef, Ticket, Typed, Work,
    create,
};
use crate::error::{RejectReason, Rejected, TaskError};

/// A task that has not run yet, whatever its type. Dropping it cancels its handle.
#[doc(alias = "Runnable")]
#[must_use = "dropping a job cancels it"]
pub struct Job {
    task: Option<TaskRef>,
    /// The pool that had no room for it, which becomes its home unless another host takes it.
    origin: Option<Home>,
}

impl Job {
    /// A job that calls `closure`, with no handle.
    pub fn new(closure: impl FnOnce() + Send + 'static) -> Self {
        Self::of(create(Call::<_, Plain>::new(closure), Start::at(None)).0.0)
    }

    pub(crate) fn of(task: TaskRef) -> Self {
        Self { task: Some(task), origin: None }
    }

    pub(crate) fn turned_away_by(mut self, home: &Home) -> Self {
        self.origin = Some(home.clone());
        self
    }

    pub(crate) fn into_task(mut self) -> TaskRef {
        self.task.take().expect("a job has its task until it is consumed")
    }

    /// Runs the task on this thread, unless it was cancelled, and settles its handle. A panic is contained.
    pub fn run(self) {
        if let (Some(task), Some(origin)) = (&self.task, &self.origin) {
            task.adopt(origin);
        }
        self.into_task().run_loose(&Runner::caller());
    }

    /// Drops the task, and settles its handle as rejected.
    pub fn reject(self, reason: RejectReason) {
        self.into_task().abort(reason.into(), true);
    }

    /// Offers the job to a host of this crate.
    pub(crate) fn submit_to(self, home: &Home) -> Result<(), Rejected<Self>> {
        let task = self.into_task();
        if task.home().is_none_or(|own| own.is(&**home) && !task.state().is_hosted()) {
            return home.admit(home, Work::Task(&task)).map_err(|refused| refused.into_rejected(task));
        }
        // A task has one home for life, so one from another host travels inside a task of this one.
        let (carrier, _) = create(Carrier(Some(Self::of(task.clone()))), Start::at(None));
        let Err(refused) = home.admit(home, Work::Task(&carrier.0)) else {
            task.set_carrier(carrier.0);
            return Ok(());
        };
        let job = carrier.reclaim().and_then(|carrier| carrier.0);
        job.map_or(Ok(()), |job| Err(Rejected::because(refused.refusal, job)))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if let Some(task) = &self.task {
            task.cancel();
        }
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job").finish_non_exhaustive()
    }
}

struct Carrier(Option<Job>);

impl Body for Carrier {
    type Output = ();
    const KIND: Kind = Kind::Call;
    const IS_RELAY: bool = true;

    fn step(&mut self, _: &TaskRef) -> Poll<Outcome<()>> {
        if let Some(job) = self.0.take() {
            Runner::with_nested(|runner| job.into_task().run_loose(runner));
        }
        Poll::Ready(Ok(()))
    }

    fn abort(&mut self, _: &TaskRef, error: &TaskError) {
        if let Some(job) = self.0.take_if(|_| *error != TaskError::Cancelled) {
            job.into_task().abort(error.clone(), true);
        }
    }
}

impl<B: Body> Typed<B> {
    /// The task's handle, or its body again if it was refused.
    pub(crate) fn or_reclaim(
        self,
        ticket: Ticket<B::Output>,
        verdict: Result<(), Refused>,
    ) -> Result<Handle<B::Output>, Rejected<B>> {
        match verdict.err().and_then(|refused| Some((self.reclaim()?, refused))) {
            Some((body, refused)) => Err(Rejected::because(refused.refusal, body)),
            // An executor that refuses a task after running or dropping it has settled the handle.
            None => Ok(ticket.into()),
        }
    }
}
