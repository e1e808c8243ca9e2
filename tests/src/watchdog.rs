//! The part of the watchdog that both platforms share.

use std::cell::RefCell;
use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How long a test waits for something that must happen. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

/// Longer than [`PATIENCE`], so that a wait that can name its line fails first.
pub(crate) const SILENCE: Duration = Duration::from_secs(40);

thread_local!(static PULSE: RefCell<Pulse> = RefCell::default());

/// A long test's sign of life.
#[derive(Clone, Default)]
pub(crate) struct Pulse(Arc<AtomicBool>);

impl Pulse {
    /// Wraps a test's body so that its [`rounds`] feed this pulse.
    pub(crate) fn watch(&self, body: fn() -> Result<(), Unexpected>) -> impl FnOnce() + Send + use<> {
        let pulse = self.clone();
        move || {
            PULSE.set(pulse);
            let Ok(()) = body();
        }
    }

    /// Fails the test unless it has begun a round since the last call.
    pub(crate) fn check(&self) {
        assert!(self.0.swap(false, Ordering::Relaxed), "the test hung: no progress for {SILENCE:?}");
    }
}

/// `0..count`. Each round tells the watchdog that the test is alive, so a slow machine is not taken for a hang.
pub fn rounds(count: usize) -> impl Iterator<Item = usize> {
    let pulse = PULSE.with_borrow(Pulse::clone);
    (0..count).inspect(move |_| pulse.0.store(true, Ordering::Relaxed))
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
