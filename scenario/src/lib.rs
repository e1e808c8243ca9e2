//! The playground without its drawing, on OS threads and on Web Workers alike.
//!
//! A [`Setup`] says what to run. A [`Session`] runs it on real pools and logs what happens. The [`Model`] folded
//! from that log feeds every view and the trace, so they cannot disagree.
//!
//! ```
//! use workcrew_scenario::{Session, Setup, TaskState};
//!
//! let setup = Setup::from_toml(b"format = 1\n[tasks]\nkind = 'primes'\ncount = 4\nsize = 100")?;
//! let mut session = Session::new()?;
//! session.play(&setup)?;
//! let model = session.wait();
//! assert_eq!(model.count(TaskState::Done), 4);
//! assert_eq!(model.tasks()[0].text, "25 primes in 0..100");
//! # Ok::<(), workcrew_scenario::SetupError>(())
//! ```
//!
//! Only [`Session::wait`] and [`expected_value`] block. Everything else is safe on the browser's main thread.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod as_rust;
mod bench;
mod error;
mod event;
pub mod limits;
mod log;
mod model;
mod parallel;
mod scenarios;
mod session;
mod setup;
mod sizing;
mod study;
mod tasks;

pub use error::SetupError;
pub use event::{Micros, TaskId};
pub use model::{
    Bar, Batch, BatchKind, Check, Histogram, Lane, Line, Model, Note, PlacedTile, PoolTrack, Span, SpanKind,
    TaskRow, TaskState, format_micros,
};
pub use parallel::{ParallelCheck, ParallelReport, SpeedUp, Throughput};
pub use scenarios::Scenario;
pub use session::{PoolStatus, Session};
pub use setup::{Action, FIELDS, Field, Input, PoolSetup, Preset, QueueKind, Setup, Timing};
pub use sizing::{SizingClock, SizingPoint, SizingSetup, Sweep};
pub use tasks::{PICTURE_HEIGHT, PICTURE_WIDTH, TaskKind, TaskSetup, Tile, expected_value};
