//! The part of the watchdog that both platforms share.

use std::cell::RefCell;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// How long a test waits for something that must happen. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Waits count ticks instead of reading the clock, so a process that was suspended is not taken for a hung one.
pub(crate) const TICK: Duration = Duration::from_secs(1);

/// More than [`PATIENCE`], so that a wait that can name its line fails first.
const SILENT_TICKS: u64 = PATIENCE.as_secs() + 10;

thread_local!(static PULSE: RefCell<Pulse> = RefCell::default());

/// The ticks since a test's last sign of life.
#[derive(Clone, Default)]
pub(crate) struct Pulse(Arc<AtomicU64>);

impl Pulse {
    /// Wraps a test's body so that its [`rounds`] feed this pulse.
    pub(crate) fn watch(&self, body: fn() -> Result<(), Unexpected>) -> impl FnOnce() + Send + use<> {
        let pulse = self.clone();
        move || {
            PULSE.set(pulse);
            let Ok(()) = body();
        }
    }

    /// Fails the test if it has begun no round for too long.
    pub(crate) fn tick(&self) {
        let silence = self.0.fetch_add(1, Ordering::Relaxed);
        assert!(silence < SILENT_TICKS, "the test hung: no progress for {silence} s");
    }
}

/// Wraps the body of a thread that a test starts, so that its [`rounds`] feed that test's pulse.
pub(crate) fn with_same_pulse<T>(body: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let pulse = PULSE.with_borrow(Pulse::clone);
    move || {
        PULSE.set(pulse);
        body()
    }
}

/// `0..count`. Each round tells the watchdog that the test is alive, so a slow machine is not taken for a hang.
pub fn rounds(count: usize) -> impl Iterator<Item = usize> {
    let pulse = PULSE.with_borrow(Pulse::clone);
    (0..count).inspect(move |_| pulse.0.store(0, Ordering::Relaxed))
}

/// What `?` converts to in a test: the conversion panics, which names the line.
#[derive(Debug)]
pub enum Unexpected {}

impl<E: Error> From<E> for Unexpected {
    #[track_caller]
    fn from(error: E) -> Self {
        panic!("unexpected error: {error} ({error:?})")
    }
}

/// Makes a function a test on both platforms: `#[apply(contract)] fn name() { .. }`.
///
/// The body runs under the watchdog on a thread that may block, and `?` fails the test.
#[macro_export]
macro_rules! contract {
    ($(#[$attribute:meta])* fn $name:ident() $body:block) => {
        $crate::host_test! {
            $(#[$attribute])* $name, || {
                let () = $body;
                Ok(())
            }
        }
    };
}
