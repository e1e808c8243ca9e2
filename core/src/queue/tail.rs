//! The submitters' end of the queue, and what needs both ends.

use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

use super::ring::{Record, Slot, Writer};
use super::{Head, Queue, bump};
use crate::sync::{Acquire, BiasedGuard, Release};
use crate::task::{Blocks, Home, Lead, Seat};

/// Fewer tombstones than this are not worth a sweep.
const FEW_TOMBSTONES: u64 = 64;

#[repr(C)]
pub(super) struct TailData<S> {
    writer: Writer,
    entries: u64,
    /// By seat: those given out, and those given up other than at the head.
    seated: [u64; 2],
    withdrawn: [u64; 2],
    state: S,
}

impl<S> TailData<S> {
    pub(super) fn new(writer: Writer, state: S) -> Self {
        Self { writer, entries: 0, seated: [0; 2], withdrawn: [0; 2], state }
    }
}

/// The locked tail. It dereferences to the owner's state.
pub(crate) struct Tail<'a, S> {
    pub(super) data: BiasedGuard<'a, TailData<S>>,
    pub(super) queue: &'a Queue<S>,
}

impl<S> Deref for Tail<'_, S> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        &self.data.state
    }
}

impl<S> DerefMut for Tail<'_, S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut S {
        &mut self.data.state
    }
}

impl<'a, S> Tail<'a, S> {
    /// How many such seats have ever been given out.
    #[inline(always)]
    pub(crate) fn seated(&self, seat: Seat) -> u64 {
        self.data.seated[seat as usize]
    }

    /// How many such seats are held now. It reads the head's cache line.
    pub(crate) fn waiting(&self, seat: Seat) -> u64 {
        let unseated = self.queue.head.unseated[seat as usize].load(Acquire);
        let requeued = if seat == Seat::Pass { self.queue.head.requeued.load(Acquire) } else { 0 };
        self.seated(seat) + requeued - self.data.withdrawn[seat as usize] - unseated
    }

    #[inline(always)]
    fn publish(&mut self) {
        self.data.entries += 1;
        self.queue.published.store(self.data.entries, Release);
    }

    /// Queues a closure that [`fits`], with a place.
    #[inline(always)]
    pub(crate) fn push_closure(&mut self, closure: impl FnOnce() + Send + 'static) {
        self.data.writer.push_closure(closure, &self.queue.spares);
        self.data.seated[Seat::Place as usize] += 1;
        self.publish();
    }

    /// Queues work that has been given this seat.
    #[inline(always)]
    pub(crate) fn push(&mut self, work: Lead, seat: Seat) {
        self.data.writer.push(work, &self.queue.spares);
        self.data.seated[seat as usize] += 1;
        self.publish();
    }

    /// Has workers report each take, or stop doing so. After `true`, a take is either reported or counted.
    pub(crate) fn set_room_wanted(&mut self, wanted: bool) {
        self.queue.head.lock.lock().room_wanted = wanted;
    }

    /// An entry has given up its seat without reaching the head.
    pub(crate) fn withdraw(&mut self, seat: Seat) {
        self.data.withdrawn[seat as usize] += 1;
        if self.queue.entries() > 2 * (self.waiting(Seat::Place) + self.waiting(Seat::Pass)) + FEW_TOMBSTONES
        {
            self.sweep();
        }
    }

    fn lock_head(&self) -> BiasedGuard<'a, Head> {
        let mut head = self.queue.head.lock.lock();
        head.known_published = self.data.entries;
        head
    }

    /// Removes the tombstones.
    pub(crate) fn sweep(&mut self) {
        let (mut head, mut slot) = (self.lock_head(), Slot::EMPTY);
        while let Some(record) = self.queue.pop(&mut head, &mut slot) {
            match record {
                Record::Closure => self.data.writer.push_slot(&mut slot, &self.queue.spares),
                record => match slot.take_seated(record) {
                    Some(work) => self.data.writer.push(work, &self.queue.spares),
                    None => continue,
                },
            }
            self.publish();
        }
    }

    /// Removes every entry, oldest first. Those that hold a seat give it up when they are ended or handed back.
    pub(crate) fn drain(&mut self, home: &Home) -> Vec<Lead> {
        let (mut head, mut slot, mut blocks) = (self.lock_head(), Slot::EMPTY, Blocks::default());
        let mut drained = Vec::new();
        while let Some(record) = self.queue.pop(&mut head, &mut slot) {
            drained.extend(slot.take_as_work(record, home, &mut blocks));
        }
        drained
    }

    /// Removes the oldest entry that holds a place, and frees that place. A task is no longer hosted; a batch is.
    pub(crate) fn evict(&mut self, home: &Home, blocks: &mut Blocks) -> Option<Lead> {
        let (mut head, mut slot) = (self.lock_head(), Slot::EMPTY);
        loop {
            let victim = match self.queue.pop_ring(&mut head, &mut slot)? {
                Record::Task(task) if task.state().seat() == Some(Seat::Pass) => {
                    let position = head.read;
                    head.aside.push_back((position, task));
                    continue;
                }
                record => slot.take_as_work(record, home, blocks),
            };
            bump(&self.queue.head.departed);
            let vacates = |victim: &Lead| match victim {
                Lead::Task(task) => task.give_place_back(),
                Lead::Batch(batch) => batch.vacate(),
            };
            if let Some(victim) = victim.filter(vacates) {
                self.data.withdrawn[Seat::Place as usize] += 1;
                return Some(victim);
            }
        }
    }
}
