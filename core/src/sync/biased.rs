//! A lock that one busy thread can take without a locked instruction, which is most of what a tiny task costs.
//!
//! A thread that takes the ordinary lock many times in a row becomes the *favourite*. From then on it only marks
//! itself as inside, and reads that it still is the favourite. Any other thread takes the ordinary lock, ends the
//! favour and then reads the mark. The bad interleaving is that each side's read overtakes its write. So the other
//! thread first waits for the favourite to resign, which a busy one does at its next entry, or else makes it pass a
//! fence with the [barrier]. On a host with no barrier there is never a favourite.
#![allow(unsafe_code)]

use core::ops::{Deref, DerefMut};

use super::{Acquire, AtomicU8, Backoff, Guard, Lock, Relaxed, Release, UnsafeCell, pause_for};
use crate::platform::{self, barrier};

/// The entries in a row that earn the favour: enough to pay for one use of the barrier.
const STREAK: u32 = 2048;
/// Each resignation halves that number, and each use of the barrier at least doubles it, within these limits.
const SHORTEST_STREAK: u32 = 64;
const LONGEST_STREAK: u32 = 1 << 14;
/// The nanoseconds that another thread leaves to the favourite. Without them, two busy threads would only swap places.
const GRACE: u64 = 1_500;
/// Those that it then waits for a resignation, before it pays for the barrier.
const NOTICE: u64 = 800;
/// The looks at the favourite's mark in each of those times. Each takes a cache line from it.
const LOOKS: u64 = 4;

/// In place of the favourite's badge.
const NOBODY: u8 = u8::MAX;

// A thread's mark. Only that thread writes it.
const RESIGNED: u8 = 0;
const OUTSIDE: u8 = 1;
const INSIDE: u8 = 2;

#[repr(C)]
pub(crate) struct BiasedLock<T> {
    /// A copy of the streak's, for use without the ordinary lock. Only its wearer sets it to a badge.
    favourite: AtomicU8,
    /// One for each badge, because a former favourite may still write its own at any time.
    marks: [AtomicU8; barrier::BADGES],
    ordinary: Lock<Streak>,
    value: UnsafeCell<T>,
}

// SAFETY: it hands the value to one thread at a time, as the module's comment argues.
unsafe impl<T: Send> Sync for BiasedLock<T> {}

struct Streak {
    thread: usize,
    length: u32,
    needed: u32,
    favourite: Option<u8>,
}

pub(crate) struct BiasedGuard<'a, T> {
    value: &'a UnsafeCell<T>,
    entry: Entry<'a>,
}

enum Entry<'a> {
    Favoured(&'a AtomicU8),
    Ordinary { _guard: Guard<'a, Streak> },
}

impl<T> BiasedLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self {
            favourite: AtomicU8::new(NOBODY),
            marks: core::array::from_fn(|_| AtomicU8::new(RESIGNED)),
            ordinary: Lock::new(Streak { thread: 0, length: 0, needed: STREAK, favourite: None }),
            value: UnsafeCell::new(value),
        }
    }

    #[inline(always)]
    pub(crate) fn lock(&self) -> BiasedGuard<'_, T> {
        self.lock_noting_collision(|| ())
    }

    /// The same, but it calls `collided` if another thread has the lock.
    #[inline(always)]
    pub(crate) fn lock_noting_collision(&self, collided: impl FnOnce()) -> BiasedGuard<'_, T> {
        let badge = barrier::badge();
        if let Some(mark) = self.marks.get(usize::from(badge))
            && mark.load(Relaxed) != RESIGNED
        {
            mark.store(INSIDE, Relaxed);
            barrier::light_fence();
            if self.favourite.load(Relaxed) == badge {
                return BiasedGuard { value: &self.value, entry: Entry::Favoured(mark) };
            }
            mark.store(RESIGNED, Release);
        }
        let mut streak = self.ordinary.try_lock().unwrap_or_else(|| {
            collided();
            self.ordinary.lock()
        });
        if !self.marks.is_empty() {
            self.note_entry(&mut streak);
        }
        BiasedGuard { value: &self.value, entry: Entry::Ordinary { _guard: streak } }
    }

    /// Spares the next thread the barrier, if this one is the favourite. Call it before a pause.
    #[inline]
    pub(crate) fn resign(&self) {
        if let Some(mark) = self.marks.get(usize::from(barrier::badge()))
            && mark.load(Relaxed) == OUTSIDE
        {
            mark.store(RESIGNED, Release);
        }
    }

    #[inline(always)]
    fn note_entry(&self, streak: &mut Streak) {
        if let Some(badge) = streak.favourite {
            self.end_favour(badge, streak);
        }
        let thread = platform::with_local(|local| core::ptr::from_ref(local).addr());
        streak.length = if streak.thread == thread { streak.length.saturating_add(1) } else { 1 };
        streak.thread = thread;
        if streak.length >= streak.needed {
            self.begin_favour(streak);
        }
    }

    #[cold]
    fn begin_favour(&self, streak: &mut Streak) {
        let Some(badge) = barrier::earn_badge() else { return streak.length = 0 };
        self.marks[usize::from(badge)].store(OUTSIDE, Relaxed);
        self.favourite.store(badge, Relaxed);
        streak.favourite = Some(badge);
    }

    #[cold]
    fn end_favour(&self, badge: u8, streak: &mut Streak) {
        let mark = &self.marks[usize::from(badge)];
        let has_resigned = || mark.load(Acquire) == RESIGNED;
        let resigns_within = |time: u64| {
            has_resigned()
                || (0..LOOKS).any(|_| {
                    pause_for(time / LOOKS);
                    has_resigned()
                })
        };
        resigns_within(GRACE);
        self.favourite.store(NOBODY, Relaxed);
        streak.favourite = None;
        if resigns_within(NOTICE) {
            streak.needed = SHORTEST_STREAK.max(streak.needed / 2);
            return;
        }
        streak.needed = (2 * streak.needed).clamp(STREAK, LONGEST_STREAK);
        barrier::fence_all_threads();
        let mut backoff = Backoff::default();
        while mark.load(Acquire) == INSIDE {
            backoff.wait();
        }
    }
}

impl<T> Deref for BiasedGuard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: there is one guard at a time.
        self.value.with_mut(|value| unsafe { &*value })
    }
}

impl<T> DerefMut for BiasedGuard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: there is one guard at a time.
        self.value.with_mut(|value| unsafe { &mut *value })
    }
}

impl<T> Drop for BiasedGuard<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Entry::Favoured(mark) = self.entry {
            mark.store(OUTSIDE, Release);
        }
    }
}
