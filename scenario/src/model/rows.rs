//! The parts of the model: tasks, lanes, pools and batches.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::event::{Load, Shape};
use crate::{Micros, TaskId, Tile};

/// Where a task is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TaskState {
    /// Waiting for a thread, for room or for its time.
    Queued,
    /// On a thread.
    Running,
    /// It returned a value.
    Done,
    /// It returned an error or panicked.
    Failed,
    /// It was cancelled or ran out of time. Its body may still be running.
    Cancelled,
    /// The pool refused, discarded or evicted it.
    Rejected,
}

impl TaskState {
    /// Every state.
    pub const ALL: [Self; 6] =
        [Self::Queued, Self::Running, Self::Done, Self::Failed, Self::Cancelled, Self::Rejected];

    /// The name, in lower case.
    pub fn name(self) -> &'static str {
        ["queued", "running", "done", "failed", "cancelled", "rejected"][self as usize]
    }

    /// Whether the task will stay in this state.
    pub fn is_final(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

/// One task, or one periodic series.
#[derive(Clone, Debug, PartialEq)]
pub struct TaskRow {
    /// Its index in [`Model::tasks`](crate::Model::tasks).
    pub id: TaskId,
    /// An index into [`Model::pools`](crate::Model::pools).
    pub pool: usize,
    /// An index into [`Model::batches`](crate::Model::batches).
    pub batch: Option<usize>,
    /// Its state now.
    pub state: TaskState,
    /// Where it last ran: an index into [`Model::lanes`](crate::Model::lanes).
    pub lane: Option<usize>,
    /// When it was offered.
    pub submitted: Micros,
    /// When it first ran.
    pub started: Option<Micros>,
    /// When it reached a final state.
    pub ended: Option<Micros>,
    /// How often it has started: more than once only for a series.
    pub runs: u32,
    /// Its value or error.
    pub text: String,
    pub(super) label: Option<Arc<str>>,
    pub(super) shape: Shape,
    pub(super) load: Option<Load>,
    /// The call that offered it has returned.
    pub(super) handed: bool,
    /// Its handle has spoken, so what its body says no longer counts.
    pub(super) settled: bool,
    /// When it began to count towards the queue's depth.
    pub(super) enqueued: Option<Micros>,
    /// Its span in `lane`, while its body runs.
    pub(super) open_span: Option<usize>,
    /// The length of its finished runs.
    pub(super) busy: Option<Micros>,
}

impl TaskRow {
    /// The time from its submission, or the end of its delay, to its start.
    pub fn wait(&self) -> Option<Micros> {
        self.started.map(|started| started.saturating_sub(self.due()))
    }

    /// How long its body ran, over all finished runs.
    pub fn run_time(&self) -> Option<Micros> {
        self.busy
    }

    /// Its state at an earlier time, if it existed then. A series counts as running between its runs.
    pub fn state_at(&self, at: Micros) -> Option<TaskState> {
        let passed = |time: Option<Micros>| time.is_some_and(|time| time <= at);
        (self.submitted <= at).then(|| match (passed(self.ended), passed(self.started)) {
            (true, _) => self.state,
            (false, true) => TaskState::Running,
            (false, false) => TaskState::Queued,
        })
    }

    pub(super) fn due(&self) -> Micros {
        match self.shape {
            Shape::Delayed(delay) => self.submitted.saturating_add(delay),
            Shape::Series => self.started.unwrap_or(self.submitted),
            _ => self.submitted,
        }
    }
}

/// One thread's history.
#[derive(Clone, Debug, PartialEq)]
pub struct Lane {
    /// The thread's name, or `caller`.
    pub name: String,
    /// An index into [`Model::pools`](crate::Model::pools); the caller has none.
    pub pool: Option<usize>,
    /// When the thread started.
    pub born: Micros,
    /// When it left.
    pub retired: Option<Micros>,
    /// What it did, in order of start.
    pub spans: Vec<Span>,
    /// Spans that have not ended.
    pub(super) open: u32,
}

impl Lane {
    /// A run of spans that includes all those that touch `from..=to`.
    pub fn spans_between(&self, from: Micros, to: Micros) -> &[Span] {
        let spans = &self.spans[..self.spans.partition_point(|span| span.start <= to)];
        let later = spans.partition_point(|span| span.start < from);
        // Of the earlier spans, only the last outermost one and those inside it can reach `from`.
        let outer = spans[..later].iter().rposition(|span| span.depth == 0);
        &spans[outer.filter(|&outer| spans[outer].end.is_none_or(|end| end >= from)).unwrap_or(later)..]
    }
}

/// A stretch of one thread's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The task that it ran, or waited to hand over.
    pub task: TaskId,
    /// When it began.
    pub start: Micros,
    /// When it ended.
    pub end: Option<Micros>,
    /// What the thread was doing.
    pub kind: SpanKind,
    /// How many spans of the same lane enclose it.
    pub depth: u8,
}

/// What a thread was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    /// Running a task.
    Run,
    /// Waiting for room in a full pool.
    Blocked,
}

/// One pool's queue over time. A serial lane and a virtual clock have one too.
#[derive(Clone, Debug, PartialEq)]
pub struct PoolTrack {
    /// The pool's name.
    pub name: String,
    /// The queue's capacity, if it has a limit. A batch takes one place, but each member adds to the depth.
    pub capacity: Option<u32>,
    /// Each change in the number of tasks that were accepted and had not started.
    pub depth: Vec<(Micros, u32)>,
    /// The greatest depth.
    pub deepest: u32,
}

impl PoolTrack {
    /// The depth at a time.
    pub fn depth_at(&self, at: Micros) -> u32 {
        self.depth[..self.depth.partition_point(|&(time, _)| time <= at)]
            .last()
            .map_or(0, |&(_, depth)| depth)
    }

    pub(super) fn change_depth(&mut self, at: Micros, by: i32) {
        let depth = self.depth.last().map_or(0, |&(_, depth)| depth).saturating_add_signed(by);
        self.depth.pop_if(|(time, _)| *time == at);
        self.depth.push((at, depth));
        self.deepest = self.deepest.max(depth);
    }
}

/// Which call made a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BatchKind {
    /// `invoke_all`.
    All,
    /// `invoke_any`.
    Any,
}

/// One `invoke_all` or `invoke_any`.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// Which of the two.
    pub kind: BatchKind,
    /// The members, in input order.
    pub tasks: Range<TaskId>,
    /// The members that returned a value or an error, in the order that they did.
    pub finish_order: Vec<TaskId>,
    /// The member whose value `invoke_any` returned.
    pub winner: Option<TaskId>,
    /// What the batch's handle said, once it settled.
    pub result: Option<String>,
}

/// A finished part of the picture.
#[derive(Clone, Debug, PartialEq)]
pub struct PlacedTile {
    /// The task that drew it.
    pub task: TaskId,
    /// The lane that the task ran on.
    pub lane: usize,
    /// When it was finished.
    pub at: Micros,
    /// Its place and pixels.
    pub tile: Arc<Tile>,
}

/// A line that a script printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// When.
    pub at: Micros,
    /// By which task.
    pub task: TaskId,
    /// The user's own text.
    pub text: String,
}

/// An action, a failure that reached `on_error`, or a scenario's narration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// When.
    pub at: Micros,
    /// What. It may quote the user's own text.
    pub text: String,
}

/// One part of a scenario's goal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// What should be true.
    pub claim: String,
    /// Whether it was.
    pub holds: bool,
}
