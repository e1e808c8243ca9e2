//! Logged `invoke_all` and `invoke_any`. Members have no handles, so the batch's result settles their rows.

use std::ops::Range;
use std::time::Duration;

use workcrew::prelude::*;

use super::body;
use super::watched::{Body, Value, Watched};
use crate::event::{Event, Outcome, Shape};
use crate::log::Log;
use crate::{TaskId, TaskState};

type Results<T> = Handle<Vec<Result<T, TaskError>>>;

impl<E: Scheduler + 'static> Watched<E> {
    pub fn invoke_all_fallible<T: Value>(&self, tasks: impl IntoIterator<Item: Body<T>>) -> Results<T> {
        self.invoke_all_within(None, tasks)
    }

    pub fn invoke_all_timeout<T: Value>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
        limit: Duration,
    ) -> Results<T> {
        self.invoke_all_within(Some(limit), tasks.into_iter().map(|task| move || Ok(task())))
    }

    pub fn invoke_all_within<T: Value>(
        &self,
        limit: Option<Duration>,
        tasks: impl IntoIterator<Item: Body<T>>,
    ) -> Results<T> {
        let (ids, members) = self.members(Shape::All, tasks);
        let members = members.into_iter().map(|(_, member)| member);
        let handle = match limit {
            None => (**self).invoke_all_fallible(members),
            Some(limit) => (**self)
                .invoke_all_timeout(members, limit)
                .map(|results| results.into_iter().map(|result| result?).collect()),
        };
        let first = ids.start;
        self.follow_batch(ids, handle, move |log, results| {
            for (id, result) in (first..).zip(results) {
                log.push(Event::Settled(id, body::outcome(result)));
            }
            let values = results.iter().filter(|result| result.is_ok()).count();
            (None, format!("{values} of {} returned a value", results.len()))
        })
    }

    pub fn invoke_any<T: Value>(&self, tasks: impl IntoIterator<Item: Body<T>>) -> Handle<T> {
        self.invoke_any_within(None, tasks)
    }

    pub fn invoke_any_within<T: Value>(
        &self,
        limit: Option<Duration>,
        tasks: impl IntoIterator<Item: Body<T>>,
    ) -> Handle<T> {
        let (ids, members) = self.members(Shape::Any, tasks);
        let members = members.into_iter().map(|(id, member)| move || member().map(|value| (id, value)));
        let handle = match limit {
            None => (**self).invoke_any(members),
            Some(limit) => (**self).invoke_any_timeout(members, limit),
        };
        let won = |log: &Log, (id, value): &(TaskId, T)| {
            let outcome = Outcome::new(TaskState::Done, value);
            log.push(Event::Settled(*id, outcome.clone()));
            (Some(*id), outcome.1)
        };
        self.follow_batch(ids, handle, won).map(|(_, value)| value)
    }

    fn members<T: Value, I: IntoIterator<Item: Body<T>>>(
        &self,
        shape: Shape,
        tasks: I,
    ) -> (Range<TaskId>, Vec<(TaskId, impl Body<T> + use<E, T, I>)>) {
        let tasks: Vec<_> = tasks.into_iter().collect();
        let (first, log) = self.offer(tasks.len(), shape);
        let ids = first..first + tasks.len() as TaskId;
        let members = ids.clone().zip(tasks).map(|(id, task)| {
            let log = log.clone();
            (id, move || {
                log.push(body::started(id));
                // A loser's value is thrown away, so its row must not show one.
                body::finish(&log, id, task, |result| match current::is_cancelled() {
                    true => Outcome::of_error(&TaskError::Cancelled),
                    false => body::outcome(result),
                })
            })
        });
        (ids, members.collect())
    }

    /// `succeeded` returns the winner, if any, and the result in words.
    fn follow_batch<R: Send + 'static>(
        &self,
        ids: Range<TaskId>,
        handle: Handle<R>,
        succeeded: impl FnOnce(&Log, &R) -> (Option<TaskId>, String) + Send + 'static,
    ) -> Handle<R> {
        let first = ids.start;
        let cancelled = || Outcome::of_error(&TaskError::Cancelled);
        let succeeded = move |log: &Log, value: &R| {
            let (winner, result) = succeeded(log, value);
            log.push(Event::BatchEnded { first, winner, result, rest: cancelled() });
        };
        let failed = move |log: &Log, error: &TaskError| {
            let outcome = Outcome::of_error(error);
            let rest = if matches!(error, TaskError::AllFailed(_)) { cancelled() } else { outcome.clone() };
            log.push(Event::BatchEnded { first, winner: None, result: outcome.1, rest });
        };
        let handle = self.on_settled(ids, handle, succeeded, failed);
        self.track.stage.log.push(Event::Handed(first));
        handle
    }
}
