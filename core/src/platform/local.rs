//! The little that workcrew keeps for each thread.

use core::cell::Cell;
use core::ptr;

use crate::sync::Patience;

/// One thread's current-task slot. It needs no destructor, because Workers never run them.
#[derive(Debug)]
pub struct Local {
    /// The innermost task on this thread's stack.
    pub(crate) frame: Cell<*const ()>,
    /// The innermost context binding.
    pub(crate) context: Cell<*const ()>,
    /// How many stages are running inline on this thread, one inside the other.
    pub(crate) depth: Cell<u32>,
    /// Where stages wait that would nest too deeply.
    pub(crate) trampoline: Cell<*const ()>,
    /// The pool that this thread works or worked for.
    pub(crate) employer: Cell<*const ()>,
    /// The innermost clean-up for a trap.
    pub(super) rescue: Cell<*const ()>,
    /// Calls of `get` on this thread since one last had to wait.
    pub(crate) gets: Cell<u32>,
    /// How well spinning has paid off for this thread's waits.
    pub(crate) patience: Cell<Patience>,
}

impl Local {
    /// The slot of a thread that runs no task.
    #[expect(clippy::new_without_default, reason = "only useful in a constant")]
    pub const fn new() -> Self {
        Self {
            frame: Cell::new(ptr::null()),
            context: Cell::new(ptr::null()),
            depth: Cell::new(0),
            trampoline: Cell::new(ptr::null()),
            employer: Cell::new(ptr::null()),
            rescue: Cell::new(ptr::null()),
            gets: Cell::new(0),
            patience: Cell::new(Patience::NEW),
        }
    }
}
