//! Rounds of random operations on one pool from many threads, with injected panics and failed thread starts.
//!
//! A round checks that every handle settles with an outcome that fits what its task did, that the pool's
//! counts add up, and that everything given to the pool is dropped once. The seed fixes the settings and each
//! client's choices. The interleaving is up to the [`Host`]: the operating system, or a model checker.
#![allow(clippy::result_large_err, reason = "a refusal hands the closure back")]

pub(crate) mod client;
pub(crate) mod ledger;
pub(crate) mod ops;
pub(crate) mod round;
pub(crate) mod settings;
pub(crate) mod work;

use std::pin::Pin;

pub use round::{Round, Totals};

/// Code to run on a thread, or to wait for that thread's end.
pub type Action = Box<dyn FnOnce() + Send>;
/// A future that a client waits for.
pub type Wait<'a> = Pin<&'a mut dyn Future<Output = ()>>;

/// Where a round's own threads come from, and how much they do.
#[derive(Clone, Copy)]
pub struct Host {
    pub most_clients: usize,
    /// For each client.
    pub most_operations: u32,
    pub injects_panics: bool,
    /// Starts a thread and returns the means to join it.
    pub spawn: fn(Action) -> Action,
    pub yield_now: fn(),
    pub block_on: fn(Wait<'_>),
}
