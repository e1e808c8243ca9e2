//! The pool: its settings, admission, workers and life cycle.

mod admission;
mod builder;
mod crew;
mod engine;
mod fast_path;
mod lifecycle;
mod lobby;
mod settings;
mod stats;
mod thread_pool;
mod threads;
mod traffic;
mod worker;

pub use builder::{CACHED_MAX_THREADS, ThreadPoolBuilder};
pub(crate) use engine::{Pool, call_on_error};
pub use lifecycle::PoolState;
pub(crate) use settings::OnError;
pub use settings::{Growth, Queue, WhenFull};
pub use stats::Stats;
pub use thread_pool::{ThreadPool, WeakPool};
