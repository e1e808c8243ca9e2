//! What every view shows, folded from the event log one event at a time.

mod explain;
mod fold;
mod histogram;
mod rows;
pub(crate) mod stored_tile;
mod trace;

use std::collections::BTreeMap;

pub use explain::format_micros;
pub use histogram::{Bar, Histogram};
pub use rows::*;

use crate::event::{CALLER, Event, Shape};
use crate::{Micros, TaskId};

/// A task that is handed over alone logs four events, and a member of a batch three.
const EVENTS_A_TASK: usize = 4;
/// Room for the events that belong to no task, such as a thread's start.
const SPARE_EVENTS: usize = 1000;

/// Everything that has happened in a session. Folding an event costs the same however many came before.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// Kept for the trace, so that opening one gives this very model again.
    events: Vec<(Micros, Event)>,
    pub(crate) dropped_events: u64,
    tasks: Vec<TaskRow>,
    /// For each leading task: the time by which it and all before it had started or ended.
    begun_by: Vec<Micros>,
    counts: [usize; TaskState::ALL.len()],
    lanes: Vec<Lane>,
    lane_numbers: BTreeMap<String, usize>,
    pools: Vec<PoolTrack>,
    batches: Vec<Batch>,
    tiles: Vec<PlacedTile>,
    output: Vec<Line>,
    notes: Vec<Note>,
    checks: Vec<Check>,
    scenario_ended: bool,
    /// The task that the caller is waiting to hand over, and its span.
    blocked: Option<(TaskId, usize)>,
    /// Open spans, unsettled batches and the caller's errands.
    unfinished: usize,
    wait_times: Histogram,
    run_times: Histogram,
    latencies: Histogram,
}

impl Model {
    /// Every task, in order of submission.
    pub fn tasks(&self) -> &[TaskRow] {
        &self.tasks
    }

    /// Every thread, in order of appearance.
    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// Every pool, in order of appearance.
    pub fn pools(&self) -> &[PoolTrack] {
        &self.pools
    }

    /// Every `invoke_all` and `invoke_any`.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// How many tasks are in this state now.
    pub fn count(&self, state: TaskState) -> usize {
        self.counts[state as usize]
    }

    /// The time of the latest event.
    pub fn end(&self) -> Micros {
        self.events.last().map_or(0, |&(at, _)| at)
    }

    /// How many events did not fit in the log: see [`limits::EXTRA_EVENTS`](crate::limits::EXTRA_EVENTS).
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    /// The first `most` tasks that were in a pool's queue at a time, oldest first.
    pub fn queued_at(&self, pool: usize, at: Micros, most: usize) -> Vec<TaskId> {
        let depth = self.pools.get(pool).map_or(0, |pool| pool.depth_at(at)) as usize;
        let submitted = &self.tasks[..self.tasks.partition_point(|row| row.submitted <= at)];
        let begun = self.begun_by.partition_point(|&time| time <= at);
        let waiting = submitted.iter().skip(begun).filter(|row| {
            row.pool == pool
                && row.enqueued.is_some_and(|enqueued| enqueued <= at)
                && row.state_at(at) == Some(TaskState::Queued)
        });
        waiting.take(most.min(depth)).map(|row| row.id).collect()
    }

    /// The picture's tiles, in finishing order.
    pub fn tiles(&self) -> &[PlacedTile] {
        &self.tiles
    }

    /// What scripts printed.
    pub fn output(&self) -> &[Line] {
        &self.output
    }

    /// Actions, reported failures and narration.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// What a scenario has checked so far.
    pub fn checks(&self) -> &[Check] {
        &self.checks
    }

    /// Whether every check held, once a scenario has ended.
    pub fn goal_met(&self) -> Option<bool> {
        self.scenario_ended.then(|| self.checks.iter().all(|check| check.holds))
    }

    /// From submission to start.
    pub fn wait_times(&self) -> &Histogram {
        &self.wait_times
    }

    /// From start to exit, for each run.
    pub fn run_times(&self) -> &Histogram {
        &self.run_times
    }

    /// From submission to a value or an error.
    pub fn latencies(&self) -> &Histogram {
        &self.latencies
    }

    /// Whether `cancel` would reach the task: one given to `execute` has no handle, unless the caller runs it.
    pub fn can_cancel(&self, row: &TaskRow) -> bool {
        let is_on_caller = row.lane.is_some_and(|lane| self.lanes[lane].name == CALLER);
        !row.state.is_final() && (row.shape != Shape::Executed || is_on_caller)
    }

    /// Grows for this many tasks in all, now, while there is little to copy. In mid-run that costs the page a frame.
    pub(crate) fn make_room(&mut self, tasks: usize) {
        self.tasks.reserve(tasks.saturating_sub(self.tasks.len()));
        self.events.reserve((tasks * EVENTS_A_TASK + SPARE_EVENTS).saturating_sub(self.events.len()));
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        self.unfinished + self.count(TaskState::Queued) + self.count(TaskState::Running) == 0
    }
}
