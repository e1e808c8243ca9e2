//! In place of `sync/primitives.rs`: the checker's atomics and cells.

use core::sync::atomic::Ordering::{self, SeqCst};

use crate::checker::sync::atomic;
pub(crate) use crate::checker::sync::atomic::fence;

/// Every spin that uses it gives up by itself.
pub(crate) fn spin_loop() {}

/// loom takes a `SeqCst` access for acquire and release alone, but does model a `SeqCst` fence.
fn after_write<T>(order: Ordering, result: T) -> T {
    if cfg!(feature = "loom") && order == SeqCst {
        fence(SeqCst);
    }
    result
}

macro_rules! atomic {
    ($name:ident $(<$generic:ident>)?, $value:ty, $($update:ident)*) => {
        pub(crate) struct $name$(<$generic>)?(atomic::$name$(<$generic>)?);

        impl$(<$generic>)? Default for $name$(<$generic>)? {
            fn default() -> Self {
                Self::new(Default::default())
            }
        }

        impl$(<$generic>)? $name$(<$generic>)? {
            #[track_caller]
            pub(crate) fn new(value: $value) -> Self {
                Self(atomic::$name::new(value))
            }

            #[track_caller]
            pub(crate) fn load(&self, order: Ordering) -> $value {
                self.0.load(order)
            }

            #[track_caller]
            pub(crate) fn store(&self, value: $value, order: Ordering) {
                // loom lets a plain store slip between the two halves of another thread's swap. No machine does.
                self.swap(value, order);
            }

            #[track_caller]
            pub(crate) fn compare_exchange(
                &self,
                old: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                after_write(success, self.0.compare_exchange(old, new, success, failure))
            }

            #[track_caller]
            pub(crate) fn fetch_update(
                &self,
                success: Ordering,
                failure: Ordering,
                next: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                after_write(success, self.0.fetch_update(success, failure, next))
            }

            $(#[track_caller]
            pub(crate) fn $update(&self, value: $value, order: Ordering) -> $value {
                after_write(order, self.0.$update(value, order))
            })*
        }
    };
}

atomic!(AtomicBool, bool, swap fetch_or fetch_and);
atomic!(AtomicPtr<T>, *mut T, swap);
atomic!(AtomicU8, u8, swap);
atomic!(AtomicU64, u64, swap fetch_or fetch_and fetch_add fetch_sub fetch_max);
atomic!(AtomicUsize, usize, swap fetch_or fetch_and fetch_add fetch_sub fetch_max);

#[cfg(feature = "loom")]
pub(crate) use loom::cell::UnsafeCell;

/// shuttle does not look for data races, so a plain cell will do.
#[cfg(not(feature = "loom"))]
pub(crate) struct UnsafeCell<T>(core::cell::UnsafeCell<T>);

#[cfg(not(feature = "loom"))]
impl<T> UnsafeCell<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(value.into())
    }

    pub(crate) fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}
