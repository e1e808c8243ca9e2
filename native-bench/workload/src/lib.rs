//! The work that the benchmark measures, written once for every Rust contestant.
//!
//! A contestant implements the small traits of [`flat`] and [`fork`] in its own best idiom. The functions there turn
//! a [`Case`] into a [`Round`], which the harness times again and again.

mod case;
pub mod flat;
pub mod fork;
mod kernel;
pub mod tally;
pub mod timing;

pub use case::{CLOSURE_SIZES, Case, QUEUE_CAPACITY, Workload};
pub use kernel::{Kernel, set_tiny_effort, value_of};

/// What a pool is given to run. `Copy` lets a peer retry a refused task, or take it as `FnMut`, at no cost.
pub trait Task<T>: Fn() -> T + Copy + Send + Sync + 'static {}

impl<T, F: Fn() -> T + Copy + Send + Sync + 'static> Task<T> for F {}

/// What one round produced.
pub struct Outcome {
    /// A checksum that must equal [`Case::answer`].
    pub answer: u64,
    /// The 99th percentile of timer lateness, for the workload that measures it.
    pub lateness_ns: u64,
}

impl From<u64> for Outcome {
    fn from(answer: u64) -> Self {
        Self { answer, lateness_ns: 0 }
    }
}

/// One contestant, set up for one case.
pub trait Round {
    /// Restores the input. This is not timed.
    fn reset(&mut self) {}

    /// Does the work once.
    fn run(&mut self) -> Outcome;
}

impl<T: Into<Outcome>, F: FnMut() -> T> Round for F {
    fn run(&mut self) -> Outcome {
        self().into()
    }
}

/// A contestant's entry for a case; `None` if it has no way to do that work.
pub type Entry = Option<Box<dyn Round>>;

/// Enters a closure that needs no reset.
pub fn entry<T: Into<Outcome>>(run: impl FnMut() -> T + 'static) -> Entry {
    Some(Box::new(run))
}

/// Keeps a pool for the rest of the process, so that no contestant pays for a reference count.
pub fn leak<T>(pool: T) -> &'static T {
    Box::leak(Box::new(pool))
}

/// Adds up results into an answer.
pub fn checksum(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, u64::wrapping_add)
}
