//! Tasks: their state, their memory and their handles. Closures, futures, timers, stages and batches are all
//! bodies in the same kind of cell, so running, cancelling, helping and reporting are each written once.

mod batch;
mod body;
mod canceller;
mod cell;
pub mod context;
mod control;
pub mod current;
mod frame;
mod handle;
mod home;
mod host;
mod job;
mod race;
pub(crate) mod roster;
mod run;
mod state;
pub(crate) mod trampoline;
mod wait;
mod waiters;
mod watcher;
mod work;

pub use batch::Batch;
pub(crate) use batch::{All, Any, BatchRef, Kept, Sink, new_batch, new_borrowing_batch};
pub(crate) use body::{Body, Call, Fallible, Kind, Outcome, Plain, Promised, Shape, Spawned};
pub use canceller::Canceller;
pub(crate) use cell::{
    Claim, Start, TaskRef, Ticket, Typed, create, create_borrowing, create_passed, create_placed,
};
pub(crate) use frame::Frame;
pub use handle::Handle;
pub(crate) use home::{Blocks, Home};
pub(crate) use host::{Clock, Host, Lease, NEVER, Refused, Seat, Why, after};
pub use job::Job;
pub(crate) use roster::{Closing, Roster};
pub(crate) use run::{Runner, TaskHooks, for_each_surely, report};
pub(crate) use waiters::{Listener, Until};
pub(crate) use watcher::{Asker, Need, Stake, Watcher};
pub(crate) use work::{Lead, Work};
