//! A worker's side of the queue: what it takes, and how it runs that.

use super::ring::Slot;
use crate::error::TaskError;
use crate::platform::on_trap;
use crate::task::{Claim, Runner, report};

/// What one worker needs to take from a queue.
pub(crate) struct Taker {
    pub(super) slot: Slot,
    /// Takes since the queue was last empty.
    pub(super) run_length: u64,
    /// Entries that left by this worker's hand.
    pub(crate) departures: u64,
    /// Whether a submitter was waiting for room at the last take.
    pub(crate) room_wanted: bool,
    /// Whether that take was of an entry with a pass.
    pub(crate) took_pass: bool,
    /// How often the head was busy.
    pub(crate) collisions: u32,
}

#[must_use]
pub(crate) enum Taken {
    /// It is in the [`Taker`].
    Closure,
    Task(Claim),
    /// It stays at the head, for other workers to join, until its last member starts.
    /// The [`Taker`] has a reference to it.
    Batch,
}

impl Taker {
    pub(crate) const NEW: Self = Self {
        slot: Slot::EMPTY,
        run_length: 0,
        departures: 0,
        room_wanted: false,
        took_pass: false,
        collisions: 0,
    };

    /// Runs what was taken. The current frame is that of `runner`.
    #[inline(always)]
    pub(crate) fn run(&mut self, taken: Taken, runner: &Runner<'_>) {
        match taken {
            Taken::Closure => {
                let trapped = |message: &str| {
                    let error = TaskError::panicked(message);
                    runner.count(1);
                    report(runner.home, &error);
                    runner.after(Err(&error));
                };
                let call = || {
                    self.slot.call();
                    Ok(())
                };
                let outcome = on_trap(
                    trapped,
                    #[inline(always)]
                    || runner.call_once(call),
                );
                runner.count(1);
                if let Err(error) = outcome {
                    report(runner.home, &error);
                }
            }
            Taken::Task(claim) => claim.run(runner),
            Taken::Batch => self.slot.batch.take().iter().for_each(|batch| batch.work(runner)),
        }
    }
}
