//! A host without a barrier.

pub(crate) const BADGES: usize = 0;

pub(crate) fn prepare() {}

pub(crate) fn is_ready() -> bool {
    false
}

pub(crate) fn fence_all_threads() {
    unreachable!("this host has no barrier");
}

#[inline(always)]
pub(crate) fn badge() -> u8 {
    u8::MAX
}

pub(crate) fn earn_badge() -> Option<u8> {
    None
}
