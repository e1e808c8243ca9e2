//! The most that a set-up, a file or a link may ask for. Anything more is refused before it runs.
//!
//! The limits on a running script are in `tasks/script.rs`, which Copy as Rust quotes whole.

/// Threads in one pool. Each is a Web Worker in the page.
pub(crate) const THREADS: u32 = 64;
/// Tasks in one action.
pub const TASKS: u32 = 100_000;
/// Tasks between two resets.
pub const SESSION_TASKS: u32 = 200_000;
/// Actions in a file or link.
pub const ACTIONS: usize = 100;
/// Any delay, period, pause or time limit, in milliseconds.
pub(crate) const MILLIS: u32 = 600_000;
/// Bytes in a scenario file or link.
pub const FILE_BYTES: usize = 64 * 1024;
/// Bytes in a script. A link spells a byte with up to three, and must still fit [`FILE_BYTES`].
pub const SCRIPT_BYTES: usize = 16 * 1024;
/// The smallest thread stack, in KiB, that may run scripts.
pub(crate) const SCRIPT_STACK_KIB: u32 = 2048;
/// Bytes in a trace that is opened.
pub const TRACE_BYTES: usize = 192 * 1024 * 1024;
/// Events that a session keeps besides each task's own: prints, notes, repeated runs and threads.
pub const EXTRA_EVENTS: u32 = 100_000;
/// Characters kept of a value, an error or a printed line.
pub(crate) const TEXT_CHARS: usize = 200;
/// Entries in each list that a sizing sweep goes through.
pub(crate) const SWEEP_STEPS: usize = 12;
/// The expected length of a sizing sweep on the real clock, in seconds.
pub(crate) const SWEEP_SECONDS: u64 = 600;
