//! Shared values that a test can wait on, so that events, not sleeps, put it in order.

use std::fmt::Debug;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use web_time::Instant;

use crate::watchdog::{PATIENCE, TICK};

#[derive(Default)]
struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// `Condvar::wait_timeout_while` would do, but it reads a clock that Workers lack.
    #[track_caller]
    fn wait_until(&self, ready: impl Fn(&T) -> bool)
    where
        T: Debug,
    {
        let (mut value, mut waited) = (self.lock(), Duration::ZERO);
        while !ready(&value) {
            let (guard, wait) =
                self.changed.wait_timeout(value, TICK).unwrap_or_else(PoisonError::into_inner);
            value = guard;
            waited += TICK * u32::from(wait.timed_out());
            if waited > PATIENCE {
                // A Worker's panic runs no destructor, so unlock first.
                let last = format!("{value:?}");
                drop(value);
                panic!("gave up waiting at {last}");
            }
        }
    }
}

/// A count that only rises.
#[derive(Clone, Default)]
pub struct Counter(Arc<Watched<usize>>);

impl Counter {
    /// Adds one and returns the new count.
    pub fn add(&self) -> usize {
        self.0.update(|count| {
            *count += 1;
            *count
        })
    }

    pub fn get(&self) -> usize {
        *self.0.lock()
    }

    #[track_caller]
    pub fn wait_for(&self, at_least: usize) {
        self.0.wait_until(|count| *count >= at_least);
    }

    /// A task that adds one.
    pub fn task(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let counter = self.clone();
        move || _ = counter.add()
    }

    /// A task that ends only once `parties` such tasks have run at the same time.
    pub fn meeting(&self, parties: usize) -> impl Fn() + Clone + Send + Sync + use<> {
        let counter = self.clone();
        move || {
            counter.add();
            counter.wait_for(parties);
        }
    }
}

/// Opens once and stays open.
#[derive(Clone, Default)]
pub struct Latch(Counter);

impl Latch {
    pub fn open(&self) {
        self.0.add();
    }

    pub fn is_open(&self) -> bool {
        self.0.get() > 0
    }

    #[track_caller]
    pub fn wait(&self) {
        self.0.wait_for(1);
    }

    /// A task that opens the latch.
    pub fn opener(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        self.0.task()
    }
}

/// Holds tasks in their bodies, deaf to cancellation, until it is opened or dropped.
#[derive(Default)]
pub struct Gate {
    entered: Counter,
    open: Latch,
}

impl Gate {
    /// A task that stays at the gate.
    pub fn task(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let (entered, open) = (self.entered.clone(), self.open.clone());
        move || {
            entered.add();
            open.wait();
        }
    }

    /// A task that stays at the gate and then runs `rest`.
    pub fn then<T, F: FnOnce() -> T>(&self, rest: F) -> impl FnOnce() -> T + use<T, F> {
        let stay = self.task();
        move || {
            stay();
            rest()
        }
    }

    /// How many tasks have reached the gate.
    pub fn entered(&self) -> usize {
        self.entered.get()
    }

    #[track_caller]
    pub fn wait_for(&self, tasks: usize) {
        self.entered.wait_for(tasks);
    }

    pub fn open(&self) {
        self.open.open();
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.open();
    }
}

/// Events in the order in which they happened.
pub struct Log<T>(Arc<Watched<Vec<T>>>);

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Debug> Log<T> {
    pub fn push(&self, event: T) {
        self.0.update(|events| events.push(event));
    }

    /// Removes and returns the events so far.
    pub fn take(&self) -> Vec<T> {
        self.0.update(std::mem::take)
    }

    /// Waits for this many events, then takes all that there are.
    #[track_caller]
    pub fn wait_for(&self, at_least: usize) -> Vec<T> {
        self.0.wait_until(|events| events.len() >= at_least);
        self.take()
    }

    /// A task that logs `event`.
    pub fn task(&self, event: T) -> impl Fn() + Clone + use<T>
    where
        T: Clone,
    {
        let log = self.clone();
        move || log.push(event.clone())
    }

    /// A hook that logs its argument.
    pub fn hook(&self) -> impl Fn(&T) + use<T>
    where
        T: Clone,
    {
        let log = self.clone();
        move |event| log.push(event.clone())
    }
}

/// Polls for a state that announces itself to nobody, such as a pool's size.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let (mut last, mut waited) = (Instant::now(), Duration::ZERO);
    while !holds() {
        assert!(waited < PATIENCE, "the condition never held");
        thread::sleep(Duration::from_micros(200));
        waited += TICK.min(last.elapsed());
        last = Instant::now();
    }
}

/// Leaves time for something that must not happen. A slow machine can hide a fault here, but cannot fail a test.
pub fn give_it_a_chance() {
    thread::sleep(Duration::from_millis(20));
}
