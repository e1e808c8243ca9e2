//! The scheduler with no thread and no queue.

use alloc::boxed::Box;

use once_cell::race::OnceBox;

use crate::error::Rejected;
use crate::executor::{Agenda, Executor, Scheduler};
use crate::task::Job;

/// Runs each task on the thread that submits it, before the call returns. It refuses timers.
#[doc(alias("immediate", "directExecutor"))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Immediate;

impl Executor for Immediate {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        job.run();
        Ok(())
    }
}

impl Scheduler for Immediate {
    fn agenda(&self) -> &Agenda {
        static AGENDA: OnceBox<Agenda> = OnceBox::new();
        AGENDA.get_or_init(|| Box::new(Agenda::foreign(Self, false)))
    }
}
