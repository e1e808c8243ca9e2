//! A task's story in words, made only when someone asks.

use super::{Model, TaskRow, TaskState};
use crate::event::{CALLER, Load, Shape};
use crate::{Micros, TaskId};

/// A time for people, such as `12.3 ms`.
pub fn format_micros(time: Micros) -> String {
    match time {
        0..1000 => format!("{time} µs"),
        1000..999_950 => format!("{:.1} ms", time as f64 / 1e3),
        _ => format!("{:.2} s", time as f64 / 1e6),
    }
}

fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Model {
    /// A task's short name: `t7`, and what a scenario called it.
    pub fn label(&self, task: TaskId) -> String {
        match self.tasks.get(task as usize).and_then(|row| row.label.as_ref()) {
            Some(label) => format!("t{task} {label}"),
            None => format!("t{task}"),
        }
    }

    /// Why a task waited or was refused, and how it ended if that needs saying.
    pub fn explain(&self, task: TaskId) -> String {
        let Some(row) = self.tasks.get(task as usize) else { return String::new() };
        [Some(self.arrival(row)), self.fate(row), self.aftermath(row)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn arrival(&self, row: &TaskRow) -> String {
        let load = match (row.shape, row.load) {
            (Shape::Delayed(delay), _) => {
                return format!(
                    "It was scheduled {} ahead; a timer takes no queue place.",
                    format_micros(delay)
                );
            }
            (Shape::Series, _) => {
                return format!("It is a periodic series with {}.", counted(row.runs, "run"));
            }
            (Shape::Forked, _) => return "It is a forked piece, which any free worker may take.".into(),
            (_, None) => {
                return format!("It went to {}, which runs one task at a time.", self.pools[row.pool].name);
            }
            (_, Some(load)) => load,
        };
        let Load { active, idle, starting, queued, blocks } = load;
        let before_it = row.batch.map_or(0, |batch| row.id - self.batches[batch].tasks.start);
        let ahead = queued.saturating_add(before_it);
        let mut text = match (active, idle, starting) {
            (0, 0, 0) => "When it arrived the pool had no thread yet".to_owned(),
            _ if idle > ahead => return "A thread was idle when it arrived.".into(),
            (_, 0, 0) => format!("When it arrived every thread was busy ({active})"),
            _ => format!(
                "When it arrived the pool's threads were {active} busy, {idle} idle and {starting} starting"
            ),
        };
        if ahead > 0 {
            text += &format!(", with {} ahead of it", counted(ahead, "task"));
        }
        text + if blocks { ". The pool was full, so the caller waited for room." } else { "." }
    }

    fn fate(&self, row: &TaskRow) -> Option<String> {
        let lane = row.lane.map(|lane| &self.lanes[lane]);
        Some(match (row.state, lane) {
            (TaskState::Rejected, _) if row.enqueued.is_some() => {
                "It was the oldest in a full queue, and was evicted to make room.".into()
            }
            (TaskState::Rejected, _) => format!("The pool did not take it ({}).", row.text),
            (TaskState::Cancelled, None) => format!("It never started ({}).", row.text),
            (_, None) => return None,
            (_, Some(_)) if matches!(row.shape, Shape::Series | Shape::Forked) => return None,
            (_, Some(lane)) if lane.name == CALLER && row.load.is_some() => {
                "The pool was full, so the caller ran it.".into()
            }
            (_, Some(lane)) => {
                let wait = format_micros(row.wait()?);
                let is_first = lane.born >= row.submitted && lane.spans.first()?.task == row.id;
                format!("It waited {wait} for {}{}.", lane.name, if is_first { " to start" } else { "" })
            }
        })
    }

    fn aftermath(&self, row: &TaskRow) -> Option<String> {
        let winner = row.batch.and_then(|batch| self.batches[batch].winner);
        Some(match (winner, row.state) {
            (Some(winner), _) if winner == row.id => "It was the first to succeed, so it won.".into(),
            (_, TaskState::Cancelled) if row.open_span.is_some() => {
                "It is cancelled, but holds its thread until its body returns.".into()
            }
            (Some(winner), TaskState::Cancelled) => format!("It was cancelled because t{winner} won."),
            _ if !row.state.is_final() && !self.can_cancel(row) => {
                "It went to execute, so it has no handle to cancel; shutdown_now stops it.".into()
            }
            _ => return None,
        })
    }
}
