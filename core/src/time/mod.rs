//! Time: the alarms that real and virtual clocks share, the driver of the real one, and periodic series.

mod alarms;
mod driver;
mod periodic;
mod released;

pub(crate) use alarms::Alarms;
pub(crate) use driver::{SystemClock, is_driver, run_elsewhere};
pub(crate) use periodic::Series;
pub use periodic::{MissedRuns, OnFailure, Periodic, RunResult};
