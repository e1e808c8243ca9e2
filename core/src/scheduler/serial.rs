//! A lane as its users hold it.

use core::fmt;

use super::Lane;
use crate::executor::{Agenda, Executor, Shortcut, builtin_scheduler};
use crate::sync::Arc;
use crate::task::{Home, Lease};

/// A lane over any executor: its tasks run one at a time, in the order they came, each seeing the last one's writes.
///
/// It holds a thread only while it has work, and gives it up in turn when others are waiting. Clones share one lane
/// and keep the executor open; dropping them lets the tasks run on. A task that waits for a later one of its own
/// lane gets [`TaskError::Deadlock`](crate::TaskError::Deadlock).
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let lane = executors::parallel().serial();
/// let (log, order) = std::sync::mpsc::channel();
/// for step in 0..3 {
///     let log = log.clone();
///     lane.execute(move || _ = log.send(step))?;
/// }
/// assert!(order.iter().take(3).eq(0..3));
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("Worker", "SerialExecutor", "newSequentialExecutor"))]
#[derive(Clone)]
pub struct Serial {
    lane: Arc<Lane>,
    agenda: Agenda,
    _beneath: (Agenda, Option<Lease>),
}

impl Serial {
    /// A lane over `executor`, with no limit on waiting tasks.
    pub fn new(executor: impl Executor + 'static) -> Self {
        Self::over(Agenda::new(executor), None)
    }

    /// A lane that refuses a task when `places` are waiting already.
    pub fn bounded(executor: impl Executor + 'static, places: usize) -> Self {
        Self::over(Agenda::new(executor), Some(places))
    }

    pub(crate) fn over(beneath: Agenda, places: Option<usize>) -> Self {
        let lane = Lane::new(beneath.home().clone(), places);
        let open = beneath.home().ancestry().find_map(|home| home.keep_open().or_else(|| home.lease()));
        Self { agenda: Agenda::of(Home::new(lane.clone())), lane, _beneath: (beneath, open) }
    }

    /// Cancels this lane's tasks and timers, the running one included, and refuses new ones.
    pub fn dispose(&self) {
        self.lane.dispose(self.agenda.home());
    }

    /// Whether it has been disposed of.
    #[doc(alias = "isDisposed")]
    pub fn is_disposed(&self) -> bool {
        self.agenda.home().roster().is_closed()
    }
}

builtin_scheduler!(Serial, |this| &this.agenda, Shortcut::Lane(&this.lane));

impl fmt::Debug for Serial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Serial").field("disposed", &self.is_disposed()).finish_non_exhaustive()
    }
}
