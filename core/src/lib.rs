//! Java's Executor framework and Reactor's schedulers for Rust.
#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]
// A build with WebAssembly's atomics rebuilds `std`, so its compiler accepts unstable features anyway.
#![cfg_attr(
    all(feature = "web", target_arch = "wasm32", target_feature = "atomics"),
    feature(stdarch_wasm_atomic_wait)
)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod compose;
mod error;
mod executor;
pub mod executors;
mod fork;
pub mod interop;
pub mod platform;
mod pool;
mod queue;
mod scheduler;
mod sync;
mod task;
mod time;
#[cfg(feature = "web")]
pub mod web;

#[doc(hidden)]
pub use executor::boxed_task;
pub use {
    compose::{Completions, IntoHandle, Promise, SharedHandle, all_of, any_of, try_all_of},
    error::{BoxError, BuildError, Causes, Failure, PanicMessage, RejectReason, Rejected, TaskError},
    executor::{
        Agenda, Executor, ExecutorExt, ExecutorService, ScheduledExecutorService, Scheduler, SchedulerExt,
    },
    executors::SharedScheduler,
    fork::{Fork, Scope},
    platform::{NewThread, StartError},
    pool::{Growth, PoolState, Queue, Stats, ThreadPool, ThreadPoolBuilder, WeakPool, WhenFull},
    scheduler::{Immediate, Serial, VirtualScheduler},
    task::{Batch, Canceller, Handle, Job, context, current},
    time::{MissedRuns, OnFailure, Periodic, RunResult},
};

/// Everything that a program usually needs: `use workcrew::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::{
        Agenda, Batch, BuildError, Canceller, Completions, Executor, ExecutorExt, ExecutorService, Fork,
        Growth, Handle, Immediate, Job, MissedRuns, NewThread, OnFailure, Periodic, PoolState, Promise,
        Queue, RejectReason, Rejected, ScheduledExecutorService, Scheduler, SchedulerExt, Scope, Serial,
        SharedHandle, SharedScheduler, StartError, Stats, TaskError, ThreadPool, ThreadPoolBuilder,
        VirtualScheduler, WeakPool, WhenFull, all_of, any_of, context, current, executors, tasks, try_all_of,
    };
}
