//! A rayon pool as an executor, and rayon's threads started by our platform.

use alloc::boxed::Box;
use alloc::format;
use core::task::Waker;
use std::io;

use rayon_core::{ThreadBuilder, ThreadPool};

use crate::platform::{self, Activity, Mode, NewThread, StartError, Step};
use crate::{Executor, Job, Promise, Rejected};

/// Gives a rayon pool handles, cancellation and batches. It never refuses a task.
impl Executor for ThreadPool {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.spawn_fifo(|| job.run());
        Ok(())
    }
}

/// A spawn handler that starts rayon's threads as workcrew starts its own, so that `par_iter` works on Web Workers.
///
/// rayon blocks and takes `std`'s locks, so in a browser build, use and drop its pool inside a task, never on the
/// main thread. Where there are no threads, this fails with [`io::ErrorKind::Unsupported`].
///
/// ```
/// # use rayon_core as rayon;
/// let pool = rayon::ThreadPoolBuilder::new()
///     .num_threads(workcrew::platform::parallelism())
///     .spawn_handler(workcrew::interop::spawn_rayon_thread)
///     .build()?;
/// assert_eq!(pool.join(|| 1, || 2), (1, 2));
/// # Ok::<(), rayon::ThreadPoolBuildError>(())
/// ```
pub fn spawn_rayon_thread(thread: ThreadBuilder) -> io::Result<()> {
    if !matches!(platform::mode(), Mode::Threads | Mode::Workers) {
        return Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "rayon needs threads, and this build has none",
        ));
    }
    let name = thread.name().map_or_else(|| format!("rayon-{}", thread.index() + 1), Into::into);
    let stack_size = thread.stack_size();
    let (started, start) = Promise::new();
    let activity = Box::new(RayonThread { thread: Some(thread), started });
    if let Err(cause) = NewThread::new(name, stack_size, activity).start() {
        // Read, so that the same failure is not reported a second time.
        drop(start.try_get());
        return Err(io::Error::other(cause));
    }
    // A Worker can fail to start later, and rayon would then wait for it for ever.
    if platform::can_block() {
        start.get()?;
    }
    Ok(())
}

struct RayonThread {
    thread: Option<ThreadBuilder>,
    started: Promise<()>,
}

impl Activity for RayonThread {
    fn step(&mut self, _: &Waker) -> Step {
        self.started.complete(());
        if let Some(thread) = self.thread.take() {
            thread.run();
        }
        Step::Done
    }

    fn never_started(self: Box<Self>, cause: StartError) {
        self.started.fail(cause);
    }
}
