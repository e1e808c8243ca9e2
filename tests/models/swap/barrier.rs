//! In place of `platform/barrier`. A light fence and the barrier order as two full fences do, so that is what they are.

use std::cell::Cell;

use crate::sync::SeqCst;
use crate::world;

pub(crate) const BADGES: usize = 4;

crate::checker::thread_local!(static BADGE: Cell<u8> = Cell::new(u8::MAX));

pub(crate) fn prepare() {}

pub(crate) fn is_ready() -> bool {
    world::has_barrier()
}

pub(crate) fn light_fence() {
    crate::checker::sync::atomic::fence(SeqCst);
}

pub(crate) fn fence_all_threads() {
    light_fence();
}

pub(crate) fn badge() -> u8 {
    BADGE.with(Cell::get)
}

pub(crate) fn earn_badge() -> Option<u8> {
    if is_ready() && badge() == u8::MAX {
        BADGE.with(|badge| badge.set(world::new_badge()));
    }
    Some(badge()).filter(|badge| usize::from(*badge) < BADGES)
}
