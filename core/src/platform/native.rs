//! The host for operating-system threads.

use core::cell::Cell;
use core::fmt::Display;
use core::task::Waker;
use core::time::Duration;
use std::io::Write;
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::task::Wake;
use std::thread::{self, JoinHandle, Thread};
use std::time::Instant;

use super::{Local, Mode, NewThread, StartError};

/// What runs a pool's tasks in this program.
pub fn mode() -> Mode {
    Mode::Threads
}

/// How many threads can run at once: the default size of a pool.
pub fn parallelism() -> usize {
    static COUNT: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}

/// In a caller-driven program, gives each worker of each pool one turn and fires the timers that are due.
///
/// It returns how long the main loop may sleep unless [`Platform::wake`](super::Platform::wake) is called, where
/// `None` is for ever. In any other [`Mode`] it does nothing.
pub fn drive() -> Option<Duration> {
    None
}

/// Nanoseconds on the one monotonic clock that all threads share.
#[inline]
pub(crate) fn now() -> u64 {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    ORIGIN.elapsed().as_nanos() as u64
}

#[inline]
pub(crate) fn with_local<R>(read: impl FnOnce(&Local) -> R) -> R {
    std::thread_local!(static LOCAL: Local = const { Local::new() });
    LOCAL.with(read)
}

/// Whether this thread may call [`park`].
#[inline]
pub(crate) fn can_block() -> bool {
    true
}

/// A waker that ends this thread's current or next [`park`]. Any thread may wake it.
pub(crate) fn thread_waker() -> Waker {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
        fn wake_by_ref(self: &Arc<Self>) {
            self.0.unpark();
        }
    }
    fn fresh() -> Waker {
        Arc::new(Unpark(thread::current())).into()
    }
    std::thread_local!(static WAKER: Waker = fresh());
    // A thread-local's destructor may wait on a pool after ours has run.
    WAKER.try_with(Waker::clone).unwrap_or_else(|_| fresh())
}

/// Sleeps until woken or for `limit`. It may return early.
pub(crate) fn park(limit: Option<Duration>) {
    match limit {
        Some(limit) => thread::park_timeout(limit),
        None => thread::park(),
    }
}

/// Lets the holder of a lock run, after spinning for it has failed `round` times.
pub(crate) fn relax(round: u32) {
    /// Yielding is cheap, but only sleeping lets a thread of lower priority run.
    const YIELDS: u32 = 16;
    if round < YIELDS { thread::yield_now() } else { thread::sleep(Duration::from_micros(50)) }
}

/// Keeps interrupt handlers out while a lock is held. Threads have none.
pub(crate) struct Critical;

impl Critical {
    pub(crate) const NEW: Self = Self;

    /// Runs `try_lock` with interrupts off, and leaves them off if it succeeds.
    #[inline]
    pub(crate) fn enter(&self, try_lock: impl FnOnce() -> bool) -> bool {
        try_lock()
    }

    /// Runs `unlock` and undoes the `enter` that succeeded.
    #[inline]
    pub(crate) fn leave(&self, unlock: impl FnOnce()) {
        unlock();
    }
}

pub(crate) fn print_error(message: &dyn Display) {
    // A closed standard error must not turn a report into a panic.
    let _ = writeln!(std::io::stderr(), "workcrew: {message}");
}

/// The means to wait until a thread has gone and its thread-locals are dropped.
#[derive(Clone, Default)]
pub(crate) struct Joiner(Arc<Exit>);

#[derive(Default)]
struct Exit {
    handle: Mutex<Option<JoinHandle<()>>>,
    /// Never set for a thread that a factory made itself.
    has_locals: Mutex<bool>,
    changed: Condvar,
}

/// A thread's first thread-local. They are dropped in reverse, so it marks the end of the users' destructors.
struct LastLocal(Joiner);

impl Drop for LastLocal {
    fn drop(&mut self) {
        *lock(&self.0.0.has_locals) = false;
        self.0.0.changed.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Joiner {
    /// Waits for the thread, but for no longer than `limit` while its thread-locals are being dropped.
    pub(crate) fn join(&self, limit: Option<Duration>) {
        let Exit { handle, has_locals, changed } = &*self.0;
        if let Some(limit) = limit
            && changed.wait_timeout_while(lock(has_locals), limit, |has| *has).is_ok_and(|(has, _)| *has)
        {
            return;
        }
        std::thread_local!(static ID: thread::ThreadId = thread::current().id());
        // Held during the join, so that a second caller waits too.
        let mut slot = lock(handle);
        if let Some(handle) = slot.take_if(|handle| handle.thread().id() != ID.with(|id| *id)) {
            let _ = handle.join();
        }
    }
}

/// Starts the thread. A failure, now or later, also reaches [`NewThread::fail`] or its drop.
pub(super) fn start(new: NewThread) -> Result<(), StartError> {
    let mut builder = thread::Builder::new().name(new.name().into());
    if let Some(bytes) = new.stack_size() {
        builder = builder.stack_size(bytes);
    }
    let joiner = new.activity.as_ref().and_then(|activity| activity.joiner()).unwrap_or_default();
    let own = joiner.clone();
    let run = || {
        std::thread_local!(static LAST: Cell<Option<LastLocal>> = const { Cell::new(None) });
        *lock(&own.0.has_locals) = true;
        LAST.set(Some(LastLocal(own)));
        new.run();
    };
    let mut slot = lock(&joiner.0.handle);
    *slot = Some(builder.spawn(run)?);
    Ok(())
}
