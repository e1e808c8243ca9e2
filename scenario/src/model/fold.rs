//! How each event changes the model.
//!
//! Events also come from trace files, so nothing here trusts an index or an order.

use super::*;
use crate::event::{Offer, Outcome};
use crate::limits;

impl Model {
    /// Folds one event in. `None` means that it contradicts the earlier ones.
    pub(crate) fn apply(&mut self, at: Micros, event: Event) -> Option<()> {
        // A thread reads the clock before it takes the log's lock, so times can be slightly out of order.
        let at = at.max(self.end());
        match &event {
            Event::Pool { name, capacity } => {
                self.pools.push(PoolTrack {
                    name: name.clone(),
                    capacity: *capacity,
                    depth: Vec::new(),
                    deepest: 0,
                });
            }
            Event::ThreadStarted { pool, name } => {
                self.pools.get(*pool)?;
                let lane = self.lane(name, at);
                (self.lanes[lane].pool, self.lanes[lane].retired) = (Some(*pool), None);
            }
            Event::ThreadStopped { name } => {
                let lane = self.lane(name, at);
                self.lanes[lane].retired = Some(at);
            }
            Event::Offered(offer) => self.offer(at, offer)?,
            Event::Handed(first) => self.hand_over(at, *first)?,
            Event::Started(task, thread) => self.start(at, *task, thread)?,
            Event::Exited(task, outcome) => self.exit(at, *task, outcome)?,
            Event::Settled(task, outcome) => self.settle(at, *task, outcome)?,
            Event::BatchEnded { first, winner, result, rest } => {
                self.end_batch(at, *first, *winner, result, rest)?
            }
            Event::Drew(task, tile) => {
                let lane = self.tasks.get(*task as usize)?.lane?;
                self.tiles.push(PlacedTile { task: *task, lane, at, tile: tile.clone() });
            }
            Event::Printed(task, text) => {
                self.tasks.get(*task as usize)?;
                self.output.push(Line { at, task: *task, text: text.clone() });
            }
            Event::Note(text) => self.notes.push(Note { at, text: text.clone() }),
            Event::Checked { claim, holds } => {
                self.checks.push(Check { claim: claim.clone(), holds: *holds })
            }
            Event::ScenarioEnded => self.scenario_ended = true,
            Event::CallerBusy => {
                self.lane(CALLER, at);
                self.unfinished += 1;
            }
            Event::CallerDone => {
                self.unblock(at);
                self.unfinished = self.unfinished.checked_sub(1)?;
            }
        }
        while self.tasks.get(self.begun_by.len()).is_some_and(|row| row.started.or(row.ended).is_some()) {
            self.begun_by.push(at);
        }
        self.events.push((at, event));
        Some(())
    }

    /// The number of the lane of this name, which is added if it is new.
    fn lane(&mut self, name: &str, born: Micros) -> usize {
        if let Some(&number) = self.lane_numbers.get(name) {
            return number;
        }
        self.lane_numbers.insert(name.into(), self.lanes.len());
        self.lanes.push(Lane {
            name: name.into(),
            pool: None,
            born,
            retired: None,
            spans: Vec::new(),
            open: 0,
        });
        self.lanes.len() - 1
    }

    fn offer(&mut self, at: Micros, offer: &Offer) -> Option<()> {
        self.pools.get(offer.pool)?;
        let first = self.tasks.len() as TaskId;
        let end =
            first.checked_add(offer.count).filter(|&end| first < end && end <= limits::SESSION_TASKS)?;
        let kind = match offer.shape {
            Shape::All => Some(BatchKind::All),
            Shape::Any => Some(BatchKind::Any),
            _ => None,
        };
        let batch = kind.map(|kind| {
            self.batches.push(Batch {
                kind,
                tasks: first..end,
                finish_order: Vec::new(),
                winner: None,
                result: None,
            });
            self.unfinished += 1;
            self.batches.len() - 1
        });
        self.tasks.extend((first..end).map(|id| TaskRow {
            id,
            pool: offer.pool,
            batch,
            state: TaskState::Queued,
            lane: None,
            submitted: at,
            started: None,
            ended: None,
            runs: 0,
            text: String::new(),
            label: offer.label.clone(),
            shape: offer.shape,
            load: offer.load,
            handed: false,
            settled: false,
            enqueued: None,
            open_span: None,
            busy: None,
        }));
        self.counts[TaskState::Queued as usize] += offer.count as usize;
        if offer.load.is_some_and(|load| load.blocks) && self.blocked.is_none() {
            let caller = self.lane(CALLER, at);
            self.blocked = Some((first, self.open_span(at, caller, first, SpanKind::Blocked)));
        }
        Some(())
    }

    /// Only now is it known that the tasks were not refused, so only now do they count as waiting.
    fn hand_over(&mut self, at: Micros, first: TaskId) -> Option<()> {
        let row = self.tasks.get(first as usize).filter(|row| !row.handed)?;
        let members = row.batch.map_or(first..first + 1, |batch| self.batches[batch].tasks.clone());
        for row in &mut self.tasks[members.start as usize..members.end as usize] {
            let takes_a_place =
                matches!(row.shape, Shape::Single | Shape::Executed | Shape::All | Shape::Any);
            if !std::mem::replace(&mut row.handed, true) && takes_a_place && row.state == TaskState::Queued {
                row.enqueued = Some(at);
                self.pools[row.pool].change_depth(at, 1);
            }
        }
        if self.blocked.is_some_and(|(task, _)| task == first) {
            self.unblock(at);
        }
        Some(())
    }

    fn unblock(&mut self, at: Micros) {
        if let Some((_, span)) = self.blocked.take() {
            let caller = self.lane(CALLER, at);
            self.close_span(at, caller, span);
        }
    }

    fn start(&mut self, at: Micros, task: TaskId, thread: &str) -> Option<()> {
        self.tasks.get(task as usize).filter(|row| row.open_span.is_none())?;
        let lane = self.lane(thread, at);
        let span = self.open_span(at, lane, task, SpanKind::Run);
        let row = &mut self.tasks[task as usize];
        (row.lane, row.open_span, row.runs) = (Some(lane), Some(span), row.runs + 1);
        if row.started.is_none() {
            row.started = Some(at);
            if row.shape != Shape::Series {
                self.wait_times.record(at.saturating_sub(row.due()));
            }
        }
        // A cancellation can be logged just before the start that it came too late for.
        if !row.state.is_final() {
            self.set_state(at, task, TaskState::Running);
        }
        Some(())
    }

    fn exit(&mut self, at: Micros, task: TaskId, outcome: &Outcome) -> Option<()> {
        let row = self.tasks.get_mut(task as usize)?;
        let is_series = row.shape == Shape::Series;
        (is_series || outcome.0.is_final()).then_some(())?;
        if let Some((lane, span)) = row.lane.zip(row.open_span.take()) {
            let length = at - self.lanes[lane].spans[span].start;
            row.busy = Some(row.busy.unwrap_or(0) + length);
            self.run_times.record(length);
            if !is_series && matches!(outcome.0, TaskState::Done | TaskState::Failed) {
                self.latencies.record(at.saturating_sub(row.due()));
                if let Some(batch) = row.batch {
                    self.batches[batch].finish_order.push(task);
                }
            }
            self.close_span(at, lane, span);
        }
        let row = &mut self.tasks[task as usize];
        match (row.settled, is_series) {
            (true, _) => {}
            (false, true) => {
                row.text.clone_from(&outcome.1);
                self.set_state(at, task, TaskState::Queued);
            }
            (false, false) => self.conclude(at, task, outcome),
        }
        Some(())
    }

    fn settle(&mut self, at: Micros, task: TaskId, outcome: &Outcome) -> Option<()> {
        self.tasks.get_mut(task as usize).filter(|_| outcome.0.is_final())?.settled = true;
        self.conclude(at, task, outcome);
        Some(())
    }

    fn end_batch(
        &mut self,
        at: Micros,
        first: TaskId,
        winner: Option<TaskId>,
        result: &str,
        rest: &Outcome,
    ) -> Option<()> {
        let batch = &mut self.batches[self.tasks.get(first as usize)?.batch?];
        (batch.result.is_none() && winner.is_none_or(|winner| batch.tasks.contains(&winner))).then_some(())?;
        (batch.winner, batch.result) = (winner, Some(result.into()));
        let is_cut_short = batch.finish_order.len() < batch.tasks.len();
        for task in if is_cut_short { batch.tasks.clone() } else { 0..0 } {
            let row = &self.tasks[task as usize];
            if !row.settled && !matches!(row.state, TaskState::Done | TaskState::Failed) {
                self.settle(at, task, rest)?;
            }
        }
        self.unfinished = self.unfinished.checked_sub(1)?;
        Some(())
    }

    fn conclude(&mut self, at: Micros, task: TaskId, Outcome(state, text): &Outcome) {
        self.set_state(at, task, *state);
        let row = &mut self.tasks[task as usize];
        row.text.clone_from(text);
        row.ended.get_or_insert(at);
    }

    fn set_state(&mut self, at: Micros, task: TaskId, state: TaskState) {
        let row = &mut self.tasks[task as usize];
        if row.state == TaskState::Queued && row.enqueued.is_some() {
            self.pools[row.pool].change_depth(at, -1);
        }
        self.counts[row.state as usize] -= 1;
        self.counts[state as usize] += 1;
        row.state = state;
    }

    fn open_span(&mut self, start: Micros, lane: usize, task: TaskId, kind: SpanKind) -> usize {
        let lane = &mut self.lanes[lane];
        lane.spans.push(Span {
            task,
            start,
            end: None,
            kind,
            depth: lane.open.try_into().unwrap_or(u8::MAX),
        });
        lane.open += 1;
        self.unfinished += 1;
        lane.spans.len() - 1
    }

    fn close_span(&mut self, at: Micros, lane: usize, span: usize) {
        let lane = &mut self.lanes[lane];
        lane.spans[span].end = Some(at);
        lane.open -= 1;
        self.unfinished = self.unfinished.saturating_sub(1);
    }
}
