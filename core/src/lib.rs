//! Java's Executor framework and Reactor's schedulers for Rust, on OS threads, on Web Workers and without `std`.
//!
//! There is one pool, [`ThreadPool`], and one kind of result, [`Handle`]. An accepted task runs at most once, and its
//! handle settles whatever happens to it. Call `get` on a handle where a thread may block, or `.await` it anywhere.
//!
//! ```
//! use workcrew::prelude::*;
//!
//! let pool = executors::fixed(4)?;
//! let answer = pool.submit(|| 6 * 7)?;
//! let squares = pool.invoke_all((1..=3).map(|n| move || n * n));
//! let first_ok = pool.invoke_any(["x", "7"].map(|text| move || text.parse::<u8>()));
//!
//! assert_eq!(answer.get()?, 42);
//! assert_eq!(squares.get()?, [Ok(1), Ok(4), Ok(9)]);
//! assert_eq!(first_ok.get()?, 7);
//! pool.close()?;
//! # Ok::<(), TaskError>(())
//! ```
//!
//! Those methods come from [`ExecutorExt`] and [`ExecutorService`], so import the [`prelude`]. Java's and Reactor's
//! names, such as `thenApply`, work in the search box.
//!
//! # Limits and overload
//!
//! [`executors`] has ready-made pools, and [`ThreadPoolBuilder`] has every setting. A refused task comes back in
//! [`Rejected`], unless a [`WhenFull`] policy says otherwise.
//!
//! ```
//! # use {core::time::Duration, workcrew::prelude::*};
//! let pool = ThreadPool::builder().core_threads(1).queue(Queue::Handoff).build()?;
//! let session = pool.submit(|| current::sleep(Duration::MAX))?;
//! assert_eq!(pool.execute(|| ()).unwrap_err().reason(), RejectReason::QueueFull);
//! session.cancel(); // ends the sleep: see `current`
//! # Ok::<(), TaskError>(())
//! ```
//!
//! # Composition
//!
//! Stages on a handle run without a thread waiting for them, and cancelling one cancels the work behind it. See also
//! [`all_of`], [`Promise`], [`Completions`] and [`context`].
//!
//! ```
//! # use {core::time::Duration, workcrew::prelude::*};
//! let page = executors::bounded_elastic()
//!     .submit_fallible(|| "21".parse::<u32>())?
//!     .map_on(&executors::parallel(), |n| format!("total: {}", n * 2))
//!     .timeout(Duration::from_secs(30))
//!     .recover(|error| format!("sorry: {error}"));
//! assert_eq!(page.get()?, "total: 42");
//! # Ok::<(), TaskError>(())
//! ```
//!
//! # Time and order
//!
//! Every pool is a [`Scheduler`], with the timers of [`SchedulerExt`] and with [`Serial`] lanes. In tests, a
//! [`VirtualScheduler`] takes its place and a day passes at once.
//!
//! ```
//! # use {core::time::Duration, workcrew::prelude::*};
//! const DAY: Duration = Duration::from_secs(24 * 3600);
//! let clock = VirtualScheduler::new();
//! let tomorrow = clock.schedule(DAY, || "good morning")?;
//! clock.advance(DAY);
//! assert_eq!(tomorrow.get()?, "good morning");
//! # Ok::<(), TaskError>(())
//! ```
//!
//! # Borrowing
//!
//! [`ThreadPool::fork_join`] splits work between the workers, and [`ThreadPool::scope`] runs tasks that borrow.
//!
//! ```
//! # use {core::time::Duration, workcrew::prelude::*};
//! let values = [1, 2, 3, 4];
//! let (left, right) = values.split_at(2);
//! let sum = |half: &[u32]| half.iter().sum::<u32>();
//! assert_eq!(executors::fixed(2)?.fork_join(|cx| cx.join(|_| sum(left), |_| sum(right)))?, (3, 7));
//! # Ok::<(), TaskError>(())
//! ```
//!
//! # Features
//!
//! | Feature | What it adds |
//! |---|---|
//! | `std` (default) | OS threads, or the event loop in plain WebAssembly. Without it, supply a [`platform::Platform`] |
//! | `web` | The module `web`, for pools on Web Workers |
//! | `rayon`, `tracing`, `futures-task` | See [`interop`] |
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
