//! `futures_task::Spawn`, for libraries that ask for any executor in that way.

use futures_task::{FutureObj, Spawn, SpawnError};

use crate::{
    ExecutorExt, ExecutorService, Handle, Serial, SharedScheduler, ThreadPool, VirtualScheduler, WeakPool,
};

macro_rules! spawn {
    ($($executor:ty $(: $is_shutdown:path)?),+) => {$(
        /// `SpawnError` has only one kind, so a full queue is reported as a shutdown too.
        impl Spawn for $executor {
            fn spawn_obj(&self, future: FutureObj<'static, ()>) -> Result<(), SpawnError> {
                self.spawn(future).map(Handle::detach).map_err(|_| SpawnError::shutdown())
            }

            $(fn status(&self) -> Result<(), SpawnError> {
                if $is_shutdown(self) { Err(SpawnError::shutdown()) } else { Ok(()) }
            })?
        }
    )+};
}

spawn!(ThreadPool: ThreadPool::is_shutdown, Serial: Serial::is_disposed, SharedScheduler, VirtualScheduler, WeakPool);
