//! One of a round's threads, and the handles that it holds.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use workcrew::prelude::*;

use crate::ledger::{Counter, Exclusive, Ledger};
use crate::ops;
use crate::round::Round;
use crate::work::{Record, Value, Work, check_error, moment};

/// A handle that must settle without help.
pub struct Held {
    pub handle: Handle<Value>,
    /// Present if the handle is the body's own, and not a stage.
    pub record: Option<Arc<Record>>,
}

/// A lane that all clients use.
#[derive(Clone)]
pub struct Lane {
    pub serial: Serial,
    pub exclusive: Arc<Exclusive>,
}

pub struct Client {
    pub round: Arc<Round>,
    pub ledger: Arc<Ledger>,
    pub pool: ThreadPool,
    pub rng: Rng,
    pub held: Vec<Held>,
    /// Far timers, series and stuck futures, which end only when cancelled.
    pub endless: Vec<Handle<()>>,
    pub lane: Lane,
    /// How many tasks this client has put on the lane, and how many of them have had their turn.
    pub lane_sent: u64,
    pub lane_reached: Arc<Counter>,
}

impl Client {
    /// Returns the endless work that it has not cancelled.
    pub fn run(mut self, index: usize) -> Vec<Handle<()>> {
        let round = Arc::clone(&self.round);
        for _ in 0..self.rng.u32(1..=self.ledger.host.most_operations) {
            let operation = self.rng.usize(..round.operations.len());
            round.doing[index].store(operation, Relaxed);
            self.ledger.counts.operations.bump();
            (round.operations[operation].1)(&mut self);
        }
        round.doing[index].store(ops::FINISHING, Relaxed);
        while let Some(held) = self.held.pop() {
            self.settle(held);
        }
        round.doing[index].store(ops::DONE, Relaxed);
        self.endless
    }

    pub fn work(&mut self) -> Work {
        let pool = (!self.round.is_plain).then(|| self.pool.downgrade());
        Work::new(&self.ledger, &mut self.rng, pool)
    }

    /// Gives new work to `submit`, and holds its handle.
    pub fn offer<F>(&mut self, submit: impl FnOnce(&mut Self, Work) -> Result<Handle<Value>, Rejected<F>>) {
        let work = self.work();
        let record = Arc::clone(&work.record);
        match submit(self, work) {
            Ok(handle) => self.held.push(Held { handle, record: Some(record) }),
            Err(_) => record.bar(),
        }
    }

    pub fn hold(&mut self, handle: Handle<Value>) {
        self.held.push(Held { handle, record: None });
    }

    /// One of the handles held, more often a recent one, which is likelier to be still in play.
    pub fn take(&mut self) -> Held {
        if self.held.is_empty() {
            return Held { handle: Handle::ready(self.value()), record: None };
        }
        let span = if self.rng.bool() { 1 } else { self.held.len() };
        self.held.swap_remove(self.held.len() - 1 - self.rng.usize(..span))
    }

    pub fn value(&self) -> Value {
        Value::new(0, self.ledger.token())
    }

    /// Waits in one of the three ways, and checks the outcome.
    pub fn settle(&mut self, Held { handle, record }: Held) {
        let outcome = match self.rng.u32(..4) {
            0 => self.block_on(handle),
            1 if handle.wait_timeout(moment(&mut self.rng)).is_ok() => {
                handle.try_get().unwrap_or_else(|_| panic!("a handle that settled is pending again"))
            }
            _ => handle.get(),
        };
        match record {
            Some(record) => record.check(&outcome),
            None => drop(outcome.inspect_err(check_error)),
        }
    }

    pub fn block_on<T>(&self, future: impl IntoFuture<Output = T>) -> T {
        let mut output = None;
        (self.ledger.host.block_on)(pin!(async { output = Some(future.await) }));
        output.expect("the future has ended")
    }
}
