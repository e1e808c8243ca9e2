//! In place of `platform/barrier.rs`. The checkers have no barrier, so each side passes a fence of its own.

pub(crate) fn is_ready() -> bool {
    false
}

pub(crate) fn fence_all_threads() {
    unreachable!("a model has no barrier");
}
