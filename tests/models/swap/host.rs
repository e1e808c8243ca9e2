//! In place of `platform/native.rs`: the model's threads and time.

use core::fmt::Display;
use core::time::Duration;
use std::sync::{Arc, OnceLock};

use super::{Local, Mode, NewThread, StartError, Step};
use crate::world::{self, Latch};
pub(crate) use crate::world::{now, park, waker as thread_waker};

pub fn mode() -> Mode {
    Mode::Threads
}

pub fn parallelism() -> usize {
    2
}

pub fn drive() -> Option<Duration> {
    None
}

pub(crate) fn with_local<R>(read: impl FnOnce(&Local) -> R) -> R {
    crate::checker::thread_local!(static LOCAL: Local = Local::new());
    LOCAL.with(read)
}

pub(crate) fn can_block() -> bool {
    true
}

pub(crate) fn relax(_round: u32) {
    world::yield_now();
}

pub(crate) struct Critical;

pub(crate) fn print_error(_message: &dyn Display) {}

#[derive(Clone, Default)]
pub(crate) struct Joiner(Arc<OnceLock<Latch>>);

crate::checker::thread_local!(static OWN: OnceLock<Joiner> = OnceLock::new());

impl Joiner {
    pub(crate) fn join(&self, _limit: Option<Duration>) {
        if !OWN.with(|own| own.get().is_some_and(|own| Arc::ptr_eq(&own.0, &self.0))) {
            self.0.get().inspect(|ended| ended.wait());
        }
    }
}

pub(super) fn start(mut new: NewThread) -> Result<(), StartError> {
    let joiner = new.activity.as_ref().and_then(|activity| activity.joiner()).unwrap_or_default();
    let ended = joiner.0.get_or_init(Latch::default).clone();
    let is_process_wide = new.name().starts_with("workcrew-");
    world::start(is_process_wide, move || {
        OWN.with(|own| _ = own.set(joiner));
        if is_process_wide {
            serve_until_over(new)
        } else {
            new.run()
        }
        ended.open();
    });
    Ok(())
}

/// Like `NewThread::run`, for a thread that would otherwise never end.
fn serve_until_over(mut new: NewThread) {
    let mut activity = new.activity.take().expect("it has not run");
    while !world::is_over() {
        match activity.step(&thread_waker()) {
            Step::Again => {}
            Step::Sleep(until) => park(until.map(|until| Duration::from_nanos(until.saturating_sub(now())))),
            Step::Done => return,
        }
    }
}
