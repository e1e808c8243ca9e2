//! The event log: many threads write it, and the session's owner drains it.

use std::collections::VecDeque;
use std::time::Duration;

use workcrew::prelude::*;

use crate::error::shorten;
use crate::event::{Event, Micros, Offer};
use crate::{TaskId, limits};

/// A lock that the browser's main thread may take: it spins, and never waits on an atomic.
pub(crate) type Lock<T> = spin::mutex::SpinMutex<T, spin::Yield>;

/// The time on the library's clock, which all threads and Workers share.
pub(crate) fn clock() -> Duration {
    Immediate.now()
}

pub(crate) fn micros(time: Duration) -> Micros {
    time.as_micros().try_into().unwrap_or(Micros::MAX)
}

/// A task has a handful of events of its own, which are always kept, and sessions limit their tasks.
/// Everything that could go on without end is an extra, and extras are dropped and counted past their limit.
pub(crate) struct Log {
    origin: Duration,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    unread: VecDeque<(Micros, Event)>,
    tasks: TaskId,
    pools: usize,
    extras: u32,
    dropped: u64,
    closed: bool,
}

impl Log {
    pub fn new() -> Self {
        Self { origin: clock(), state: Lock::default() }
    }

    pub fn now(&self) -> Micros {
        micros(clock().saturating_sub(self.origin))
    }

    pub fn push(&self, event: Event) {
        self.push_if(event, |_| true);
    }

    /// Returns whether there was room for it.
    pub fn push_extra(&self, event: Event) -> bool {
        self.push_if(event, |state| {
            let room = state.extras < limits::EXTRA_EVENTS;
            state.extras += u32::from(room);
            state.dropped += u64::from(!room);
            room
        })
    }

    pub fn note(&self, text: impl ToString) {
        self.push_extra(Event::Note(shorten(text.to_string(), limits::TEXT_CHARS)));
    }

    /// Announces a pool and returns its number.
    pub fn add_pool(&self, name: &str, capacity: Option<u32>) -> usize {
        let mut number = 0;
        self.push_if(Event::Pool { name: name.into(), capacity }, |state| {
            number = state.pools;
            state.pools += 1;
            true
        });
        number
    }

    /// Announces tasks and returns the number of the first.
    pub fn offer(&self, offer: Offer) -> TaskId {
        let (count, mut first) = (offer.count, 0);
        self.push_if(Event::Offered(Box::new(offer)), |state| {
            first = state.tasks;
            state.tasks += count;
            true
        });
        first
    }

    /// `admit` runs under the lock, so that numbers are given out in the order of the events.
    fn push_if(&self, event: Event, admit: impl FnOnce(&mut State) -> bool) -> bool {
        let at = self.now();
        let mut state = self.state.lock();
        let keep = admit(&mut state) && !state.closed;
        if keep {
            state.unread.push_back((at, event));
        }
        keep
    }

    /// Trades an empty buffer for the unread events, and says how many have been dropped so far.
    ///
    /// It gives up if a writer has the lock: one that has lost its core would keep the page spinning for a time slice.
    pub fn try_take(&self, empty: &mut VecDeque<(Micros, Event)>) -> Option<u64> {
        let mut state = self.state.try_lock()?;
        std::mem::swap(&mut state.unread, empty);
        Some(state.dropped)
    }

    /// How many tasks have been offered.
    pub fn tasks(&self) -> TaskId {
        self.state.lock().tasks
    }

    pub fn is_empty(&self) -> bool {
        self.state.lock().unread.is_empty()
    }

    /// Keeps nothing from now on. A task that aborts never lets go of the log, so it must not stay large.
    pub fn close(&self) {
        let mut state = self.state.lock();
        (state.closed, state.unread) = (true, VecDeque::new());
    }
}
