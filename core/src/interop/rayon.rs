//! rayon's threads started by our platform.

use alloc::boxed::Box;
use alloc::format;
use core::task::Waker;
use std::io;

use rayon_core::ThreadBuilder;

use crate::platform::{self, Activity, Mode, NewThread, StartError, Step};

/// Starts one of rayon's threads as workcrew starts its own, so that `par_iter` works on Web Workers too.
pub fn spawn_rayon_thread(thread: ThreadBuilder) -> io::Result<()> {
    if !matches!(platform::mode(), Mode::Threads | Mode::Workers) {
        return Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "rayon needs threads, and this build has none",
        ));
    }
    let name = thread.name().map_or_else(|| format!("rayon-{}", thread.index() + 1), Into::into);
    NewThread::new(name, thread.stack_size(), Box::new(RayonThread(Some(thread))))
        .start()
        .map_err(io::Error::other)
}

struct RayonThread(Option<ThreadBuilder>);

impl Activity for RayonThread {
    fn step(&mut self, _: &Waker) -> Step {
        if let Some(thread) = self.0.take() {
            thread.run();
        }
        Step::Done
    }

    fn never_started(self: Box<Self>, cause: StartError) {
        platform::print_error(&cause);
    }
}
