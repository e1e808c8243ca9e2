//! What a session shares with its caller: the log, the pools, and the means to cancel tasks.

use std::sync::Arc;

use workcrew::prelude::*;

use super::body;
use super::cancel::Cancellers;
use super::watched::Watched;
use crate::event::{Event, Offer, Outcome, Shape};
use crate::log::{Lock, Log};
use crate::{TaskId, TaskState};

#[derive(Clone)]
pub(crate) struct Stage {
    pub(super) log: Arc<Log>,
    pub(super) cancellers: Arc<Cancellers>,
    /// What the next tasks are called.
    pub(super) label: Arc<Lock<Option<Arc<str>>>>,
    /// `None` once the session is over.
    pools: Arc<Lock<Option<Vec<Watched<ThreadPool>>>>>,
}

impl Stage {
    pub(super) fn new() -> Self {
        let pools = Arc::new(Lock::new(Some(Vec::new())));
        Self { log: Arc::new(Log::new()), cancellers: Arc::default(), label: Arc::default(), pools }
    }

    /// The stage without its pools, for a pool on the stage to hold without keeping itself alive.
    pub(super) fn recorder(&self) -> Self {
        Self { pools: Arc::default(), ..self.clone() }
    }

    pub(super) fn pools(&self) -> Vec<Watched<ThreadPool>> {
        self.pools.lock().clone().unwrap_or_default()
    }

    pub(super) fn add(&self, pool: &Watched<ThreadPool>) {
        let is_open = self.pools.lock().as_mut().map(|pools| pools.push(pool.clone())).is_some();
        if !is_open {
            pool.shutdown();
        }
    }

    /// Stops every pool, and any that the caller goes on to build.
    pub(super) fn close(&self) {
        self.log.close();
        let pools = self.pools.lock().take();
        pools.iter().flatten().for_each(|pool| drop(pool.shutdown_now()));
        self.cancellers.close();
    }

    /// Records one part of a scenario's goal.
    pub fn check(&self, claim: &str, holds: bool) {
        self.log.push(Event::Checked { claim: claim.into(), holds });
    }

    /// Names the tasks that follow.
    pub fn label(&self, label: &str) {
        *self.label.lock() = Some(label.into());
    }

    /// Shows a piece of a fork/join on the newest pool as a task, until the guard is dropped.
    pub fn piece(&self, label: String) -> impl Drop {
        struct Piece(Arc<Log>, TaskId);
        impl Drop for Piece {
            fn drop(&mut self) {
                self.0.push(Event::Exited(self.1, Outcome::new(TaskState::Done, "joined")));
            }
        }
        let pool = self.pools().last().map_or(0, |pool| pool.track.number);
        let task = self.log.offer(Offer {
            pool,
            count: 1,
            shape: Shape::Forked,
            label: Some(label.into()),
            load: None,
        });
        self.log.push(body::started(task));
        Piece(self.log.clone(), task)
    }
}
