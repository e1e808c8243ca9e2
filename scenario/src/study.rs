//! A measurement that runs on a thread of its own, and whose findings can be read as they come.

use std::sync::Arc;

use workcrew::prelude::*;

use crate::SetupError;
use crate::log::Lock;

/// Where the measuring thread leaves its findings so far.
pub(crate) struct Publisher<R>(Arc<Lock<Option<R>>>);

impl<R: Clone> Publisher<R> {
    pub fn publish(&self, findings: &R) {
        let findings = findings.clone();
        let _stale = self.0.lock().replace(findings);
    }
}

pub(crate) struct Study<R> {
    pub findings: R,
    pub error: Option<String>,
    latest: Arc<Lock<Option<R>>>,
    /// `None` once it is over.
    handle: Option<Handle<()>>,
    thread: ThreadPool,
}

impl<R: Clone + Send + 'static> Study<R> {
    pub fn start(
        findings: R,
        measure: impl FnOnce(R, &Publisher<R>) -> Result<(), TaskError> + Send + 'static,
    ) -> Result<Self, SetupError> {
        let thread = ThreadPoolBuilder::single()
            .name("study")
            .build()
            .map_err(|error| SetupError::new("session", error))?;
        let latest = Arc::new(Lock::new(None));
        let (empty, publisher) = (findings.clone(), Publisher(latest.clone()));
        let handle = thread.submit_fallible(move || measure(empty, &publisher));
        let handle = Some(handle.map_err(|rejected| SetupError::new("session", rejected.reason()))?);
        thread.shutdown();
        Ok(Self { findings, error: None, latest, handle, thread })
    }

    /// Returns whether anything changed.
    pub fn poll(&mut self) -> bool {
        // The handle is looked at first, so that the last findings are never missed.
        let ended = self.handle.take_if(|handle| handle.is_done()).map(Handle::get);
        let latest = self.latest.lock().take();
        let changed = ended.is_some() || latest.is_some();
        if let Some(findings) = latest {
            self.findings = findings;
        }
        if let Some(Err(error)) = ended {
            self.error = Some(error.to_string());
        }
        changed
    }

    pub fn is_done(&self) -> bool {
        self.handle.is_none()
    }
}

impl<R> Drop for Study<R> {
    fn drop(&mut self) {
        if let Some(handle) = &self.handle {
            handle.cancel();
        }
        drop(self.thread.shutdown_now());
    }
}
