//! A run of `map`s that keep the value's type, as one stage.
//!
//! Long chains are built in loops, so their type repeats. Each such `map` then costs an entry in a list instead of a
//! task. Outcomes are the same, because only the last handle of the run is left, and a failure passes through them all.
//! A wait for that handle's exit also covers an earlier `map` of the run that is still running.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::task::{Poll, ready};

use crate::error::TaskError;
use crate::task::{Asker, Body, Handle, Kind, Outcome, TaskRef, context};

type Map<T> = Box<dyn FnOnce(T) -> T + Send>;

struct Maps<T> {
    source: Handle<T>,
    maps: Vec<Map<T>>,
}

impl<T: Send + 'static> Body for Maps<T> {
    type Output = T;
    const KIND: Kind = Kind::Stage;
    const EXTENSIBLE: Option<fn() -> TypeId> = Some(TypeId::of::<Self>);

    fn step(&mut self, task: &TaskRef) -> Poll<Outcome<T>> {
        let value = ready!(self.source.poll_for(task))?;
        let apply =
            |value, map: Map<T>| if task.is_done() { Err(TaskError::Cancelled) } else { Ok(map(value)) };
        Poll::Ready(core::mem::take(&mut self.maps).into_iter().try_fold(value, apply))
    }

    fn reveal(&mut self, _: &TaskRef, asker: Asker<'_>) {
        asker.tell(self.source.task());
    }

    fn abort(&mut self, _: &TaskRef, _: &TaskError) {
        self.source.cancel_upstream();
    }
}

/// `value` under the other name of its type.
#[inline(always)]
fn retyped<T: 'static, U: 'static>(value: T) -> U {
    let mut value = Some(value);
    (&mut value as &mut dyn Any).downcast_mut().and_then(Option::take).expect("the types are the same")
}

impl<T: Send + 'static> Handle<T> {
    /// Whether `transform` can share a stage with the `map`s around it.
    ///
    /// One that owns something cannot: a cancellation must drop that at once, even while an earlier `map` runs.
    #[inline]
    pub(super) fn can_share_stage<U: 'static, F: FnOnce(T) -> U>(&self, _transform: &F) -> bool {
        TypeId::of::<T>() == TypeId::of::<U>()
            && !core::mem::needs_drop::<F>()
            && self.task().kind() == Kind::Stage
            && !self.is_done()
            && context::capture().is_none()
    }

    /// `map`, where it [can share a stage](Self::can_share_stage).
    #[inline]
    pub(super) fn map_in_run<U: Send + 'static>(
        self,
        transform: impl FnOnce(T) -> U + Send + 'static,
    ) -> Handle<U> {
        retyped(self.add_to_run(Box::new(move |value| retyped(transform(value)))))
    }

    fn add_to_run(mut self, map: Map<T>) -> Self {
        match self.extend(map, |run: &mut Maps<T>, map| run.maps.push(map)) {
            Ok(()) => self,
            Err(map) => self.attach(|source| Maps { source, maps: vec![map] }),
        }
    }
}
