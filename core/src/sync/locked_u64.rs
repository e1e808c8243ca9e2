//! `AtomicU64` for processors that have none.
//!
//! portable-atomic's stand-in spins without keeping interrupts out, so a handler that meets the main loop
//! inside it never returns. Our lock is a critical section wherever there are handlers.

use core::sync::atomic::Ordering;

use super::Lock;

/// Every access takes the lock, which orders it at least as strongly as its `Ordering` asks.
#[derive(Default)]
pub(crate) struct AtomicU64(Lock<u64>);

macro_rules! read_modify_write {
    ($($name:ident = $operation:expr;)+) => {$(
        pub(crate) fn $name(&self, operand: u64, _: Ordering) -> u64 {
            let mut value = self.0.lock();
            let after = $operation(*value, operand);
            core::mem::replace(&mut *value, after)
        }
    )+};
}

impl AtomicU64 {
    pub(crate) const fn new(value: u64) -> Self {
        Self(Lock::new(value))
    }

    pub(crate) fn load(&self, _: Ordering) -> u64 {
        *self.0.lock()
    }

    pub(crate) fn store(&self, value: u64, _: Ordering) {
        *self.0.lock() = value;
    }

    read_modify_write! {
        fetch_add = u64::wrapping_add;
        fetch_sub = u64::wrapping_sub;
        fetch_or = core::ops::BitOr::bitor;
    }

    pub(crate) fn fetch_update(
        &self,
        _: Ordering,
        _: Ordering,
        mut next: impl FnMut(u64) -> Option<u64>,
    ) -> Result<u64, u64> {
        let mut value = self.0.lock();
        let after = next(*value).ok_or(*value)?;
        Ok(core::mem::replace(&mut *value, after))
    }
}
