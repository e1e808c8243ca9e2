//! The alarms of one clock, real or virtual.
//!
//! An exact heap. A cancelled alarm stays where it is until the dead outnumber the living, and then all go at
//! once: cancelling costs no search, and memory follows the live alarms.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::Ordering;

use crate::task::{NEVER, TaskRef};

/// Below this many entries the heap is not worth shrinking.
const SMALL: usize = 16;

pub(crate) struct Alarm {
    pub(crate) deadline: u64,
    rank: u64,
    pub(crate) task: TaskRef,
}

impl Alarm {
    fn is_live(&self) -> bool {
        self.task.state().is_armed()
    }
}

impl Ord for Alarm {
    /// The earliest is the greatest.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.deadline, other.rank).cmp(&(self.deadline, self.rank))
    }
}

impl PartialOrd for Alarm {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Alarm {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Alarm {}

pub(crate) struct Alarms {
    heap: BinaryHeap<Alarm>,
    next_rank: u64,
    /// At least the number of dead entries.
    ended: usize,
}

impl Alarms {
    pub(crate) const fn new() -> Self {
        Self { heap: BinaryHeap::new(), next_rank: 0, ended: 0 }
    }

    pub(crate) fn new_rank(&mut self) -> u64 {
        self.next_rank += 1;
        self.next_rank
    }

    pub(crate) fn insert(&mut self, deadline: u64, rank: Option<u64>, task: TaskRef) {
        let rank = rank.unwrap_or_else(|| self.new_rank());
        if self.heap.len() == self.heap.capacity() {
            // Doubling would let the slack outweigh the tasks.
            self.heap.reserve_exact(SMALL.max(self.heap.len() / 2));
        }
        self.heap.push(Alarm { deadline, rank, task });
    }

    pub(crate) fn earliest(&self) -> u64 {
        self.heap.peek().map_or(NEVER, |alarm| alarm.deadline)
    }

    pub(crate) fn pop_due(&mut self, now: u64) -> Option<Alarm> {
        let earliest = self.earliest();
        (earliest <= now && earliest != NEVER).then(|| self.heap.pop())?
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = &Alarm> {
        self.heap.iter().filter(|alarm| alarm.is_live())
    }

    pub(crate) fn take_all(&mut self) -> Vec<Alarm> {
        core::mem::take(&mut self.heap).into_vec()
    }

    /// Notes that a task has ended. The caller drops what is returned after unlocking.
    #[must_use]
    pub(crate) fn forget(&mut self) -> Vec<Alarm> {
        self.ended += 1;
        if 2 * self.ended <= self.heap.len() {
            return Vec::new();
        }
        self.ended = 0;
        let mut alarms = self.take_all();
        let dead = alarms.extract_if(.., |alarm| !alarm.is_live()).collect();
        alarms.shrink_to(SMALL.max(2 * alarms.len()));
        self.heap = alarms.into();
        dead
    }
}
