//! One handle for many.

use alloc::vec::Vec;
use core::task::Poll;

use super::{Completions, IntoHandle};
use crate::error::TaskError;
use crate::task::{Asker, Body, Handle, Kind, Need, Outcome, Start, TaskRef, create};

/// Waits for every handle and yields their values in input order, or else the leftmost failure.
///
/// Other failures go to `on_error`. Cancelling the result cancels the inputs.
///
/// ```
/// # use {core::time::Duration, workcrew::prelude::*};
/// let doubled = all_of((1..=3).map(|n| executors::parallel().submit(move || n * 2)));
/// assert_eq!(doubled.get()?, [2, 4, 6]);
/// # Ok::<(), TaskError>(())
/// ```
#[doc(alias("allOf", "zip"))]
pub fn all_of<H: IntoHandle>(handles: impl IntoIterator<Item = H>) -> Handle<Vec<H::Value>> {
    gather(handles, |inputs| AllOf { inputs, settled: Vec::new(), fails_fast: false })
}

/// Like [`all_of`], but fails as soon as any input does. The others run on.
pub fn try_all_of<H: IntoHandle>(handles: impl IntoIterator<Item = H>) -> Handle<Vec<H::Value>> {
    gather(handles, |inputs| AllOf { inputs, settled: Vec::new(), fails_fast: true })
}

/// Takes on the first outcome, even a failure. The others run on. With no inputs it fails at once.
#[doc(alias("anyOf", "applyToEither"))]
pub fn any_of<H: IntoHandle>(handles: impl IntoIterator<Item = H>) -> Handle<H::Value> {
    gather(handles, AnyOf)
}

fn gather<H: IntoHandle, B: Body + 'static>(
    handles: impl IntoIterator<Item = H>,
    body: impl FnOnce(Completions<H::Value>) -> B,
) -> Handle<B::Output> {
    let inputs: Completions<_> = handles.into_iter().collect();
    let start = Start::at(inputs.first_home());
    let (stage, ticket) = create(body(inputs), start);
    stage.0.wake();
    ticket.into()
}

struct AllOf<T> {
    inputs: Completions<T>,
    /// A failure stays in its handle, which reports it if it is not the one passed on.
    settled: Vec<(usize, Handle<T>)>,
    fails_fast: bool,
}

impl<T: Send> Body for AllOf<T> {
    type Output = Vec<T>;
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<Vec<T>>> {
        while !self.inputs.is_empty() {
            let Some((number, mut handle)) = self.inputs.next_settled(Some(task.clone().into_waker())) else {
                return Poll::Pending;
            };
            if self.fails_fast && handle.has_failed() {
                return handle.poll_for(task).map_ok(|_| Vec::new());
            }
            self.settled.push((number, handle));
        }
        self.settled.sort_unstable_by_key(|(number, _)| *number);
        Poll::Ready(self.settled.iter_mut().filter_map(|(_, handle)| handle.take()).collect())
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        self.inputs.reveal(asker);
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.inputs.handles().for_each(Handle::cancel_upstream);
    }
}

struct AnyOf<T>(Completions<T>);

impl<T: Send> Body for AnyOf<T> {
    type Output = T;
    const KIND: Kind = Kind::Stage;

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<T>> {
        if self.0.is_empty() {
            return Poll::Ready(Err(TaskError::all_failed(Vec::new())));
        }
        let winner = self.0.next_settled(Some(task.clone().into_waker()));
        winner.map_or(Poll::Pending, |(_, mut winner)| winner.poll_for(task))
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        self.0.reveal(asker.at_most(Need::Possible));
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.0.handles().for_each(Handle::cancel_upstream);
    }
}
