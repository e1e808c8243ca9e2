//! The schedulers that are not pools.

mod immediate;
mod lane;
mod serial;
mod simulated;

pub use immediate::Immediate;
pub(crate) use lane::Lane;
pub use serial::Serial;
pub use simulated::VirtualScheduler;
