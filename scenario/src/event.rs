//! What happened, as the log holds it and a trace stores it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use workcrew::TaskError;

use crate::error::shorten;
use crate::{TaskState, Tile, limits};

/// Microseconds, counted from the start of the session where it is a point in time.
pub type Micros = u64;
/// A task's place among all of its session's tasks.
pub type TaskId = u32;

/// The name of the caller's lane.
pub(crate) const CALLER: &str = "caller";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Event {
    /// A pool, a serial lane or a virtual clock. They are numbered in the order of these events.
    Pool {
        name: String,
        capacity: Option<u32>,
    },
    ThreadStarted {
        pool: usize,
        name: String,
    },
    ThreadStopped {
        name: String,
    },
    /// Tasks are about to be handed over. They are numbered in the order of these events.
    Offered(Box<Offer>),
    /// The call that handed over the task, or the batch that begins with it, has returned.
    Handed(TaskId),
    Started(TaskId, String),
    /// The body has ended, or never will begin. The outcome holds unless the handle says otherwise.
    Exited(TaskId, Outcome),
    /// What the task's handle says.
    Settled(TaskId, Outcome),
    /// The handle of the batch that begins with this task has settled. `rest` befell the members cut short.
    BatchEnded {
        first: TaskId,
        winner: Option<TaskId>,
        result: String,
        rest: Outcome,
    },
    Drew(TaskId, #[serde(with = "crate::model::stored_tile")] Arc<Tile>),
    Printed(TaskId, String),
    Note(String),
    Checked {
        claim: String,
        holds: bool,
    },
    ScenarioEnded,
    /// The caller has been given something to do.
    CallerBusy,
    CallerDone,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offer {
    pub pool: usize,
    pub count: u32,
    pub shape: Shape,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Arc<str>>,
    /// Only thread pools have one.
    pub load: Option<Load>,
}

/// How tasks were handed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Shape {
    #[default]
    Single,
    /// Singly, and without a handle.
    Executed,
    All,
    Any,
    Delayed(Micros),
    Series,
    Forked,
}

/// How busy a pool was just before an offer. A trace has one for each task, so it is stored as a list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "([u32; 4], bool)", into = "([u32; 4], bool)")]
pub(crate) struct Load {
    pub active: u32,
    pub idle: u32,
    pub starting: u32,
    pub queued: u32,
    /// It was full, and its policy is to make the caller wait.
    pub blocks: bool,
}

impl From<([u32; 4], bool)> for Load {
    fn from(([active, idle, starting, queued], blocks): ([u32; 4], bool)) -> Self {
        Self { active, idle, starting, queued, blocks }
    }
}

impl From<Load> for ([u32; 4], bool) {
    fn from(load: Load) -> Self {
        ([load.active, load.idle, load.starting, load.queued], load.blocks)
    }
}

/// A task's state and its value or error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcome(pub TaskState, pub String);

impl Outcome {
    pub fn new(state: TaskState, text: impl ToString) -> Self {
        Self(state, shorten(text.to_string(), limits::TEXT_CHARS))
    }

    pub fn of_error(error: &TaskError) -> Self {
        let state = match error {
            TaskError::Cancelled | TaskError::TimedOut => TaskState::Cancelled,
            TaskError::Rejected(_) => TaskState::Rejected,
            _ => TaskState::Failed,
        };
        Self::new(state, error)
    }
}
