//! The work queue of a pool or a lane: strictly first in, first out, with one lock at each end.
//!
//! Nothing is claimed ahead, so whatever has not started can be taken by any worker. The owner's own state `S`
//! lives under the tail's lock, which makes admission exact. Lock order: tail, then head.
//!
//! A task that is cancelled, or run by a worker that waits for it, gives up its seat at once and leaves a
//! tombstone. Tombstones are skipped, and swept out when they outnumber the live entries.

mod ring;
mod tail;
mod taker;

use alloc::collections::VecDeque;

pub(crate) use ring::fits;
use ring::{Reader, Record, Slot, Spares};
pub(crate) use tail::Tail;
use tail::TailData;
pub(crate) use taker::{Taken, Taker};

use crate::sync::{
    Acquire, AtomicU64, BiasedLock, CachePadded, Patience, Relaxed, Release, STREAM_PAUSE, pause_for,
};
use crate::task::{Seat, TaskRef};

/// With this many entries behind it, the cells after a task's are no longer the submitter's.
const LONG_QUEUE: u64 = 24;
/// This many tasks in a row are a stream.
const STREAM: u64 = 2;

pub(crate) struct Queue<S> {
    tail: CachePadded<BiasedLock<TailData<S>>>,
    /// Entries pushed. It has a line of its own, so that watching it does not slow the tail's lock.
    published: CachePadded<AtomicU64>,
    head: CachePadded<HeadSide>,
    spares: Spares,
}

struct HeadSide {
    lock: BiasedLock<Head>,
    /// Entries that have left, tombstones included.
    departed: AtomicU64,
    /// Entries that came in at the head.
    requeued: AtomicU64,
    /// By seat: those given up at the head.
    unseated: [AtomicU64; 2],
}

struct Head {
    reader: Reader,
    read: u64,
    known_published: u64,
    /// Entries with a pass that have yielded, or that an eviction stepped over. Each is due once that many records
    /// have been read.
    aside: VecDeque<(u64, TaskRef)>,
    room_wanted: bool,
}

impl Head {
    #[inline(always)]
    fn is_aside_due(&self) -> bool {
        self.aside.front().is_some_and(|(position, _)| *position <= self.read)
    }
}

/// Adds one to a counter that has one writer at a time.
#[inline(always)]
fn bump(counter: &AtomicU64) {
    counter.store(counter.load(Relaxed) + 1, Release);
}

impl<S> Queue<S> {
    /// Longer segments mean fewer meetings between the two ends, and more memory for an empty queue.
    pub(crate) fn new(state: S, most_segment_bytes: usize) -> Self {
        let (writer, reader) = ring::ring(most_segment_bytes);
        let head = Head { reader, read: 0, known_published: 0, aside: VecDeque::new(), room_wanted: false };
        let zero = || AtomicU64::new(0);
        Self {
            tail: BiasedLock::new(TailData::new(writer, state)).into(),
            published: zero().into(),
            head: HeadSide {
                lock: BiasedLock::new(head),
                departed: zero(),
                requeued: zero(),
                unseated: [zero(), zero()],
            }
            .into(),
            spares: Spares::default(),
        }
    }

    #[inline(always)]
    pub(crate) fn tail(&self) -> Tail<'_, S> {
        Tail { data: self.tail.lock(), queue: self }
    }

    #[inline]
    pub(crate) fn departed(&self) -> u64 {
        self.head.departed.load(Acquire)
    }

    /// Entries, tombstones included. It is exact only under the tail's lock, and even there it may then fall.
    #[inline]
    pub(crate) fn entries(&self) -> u64 {
        let departed = self.departed();
        (self.published.load(Acquire) + self.head.requeued.load(Acquire)).saturating_sub(departed)
    }

    /// Says that this thread will keep off the queue for a while.
    pub(crate) fn step_back(&self) {
        self.tail.resign();
        self.head.lock.resign();
    }

    /// Frees the memory of a burst.
    pub(crate) fn trim(&self) {
        self.spares.trim();
        self.head.lock.lock().aside.shrink_to(LONG_QUEUE as usize);
    }

    /// Like `take`. But a worker that has caught up with a stream of tasks lets the submitter get ahead, if it
    /// `may_pause`: at its heels, every task would move the same cache lines back and forth.
    #[inline(always)]
    pub(crate) fn take_from_stream(&self, taker: &mut Taker, may_pause: impl Fn() -> bool) -> Option<Taken> {
        loop {
            let taken = self.take(taker);
            if taken.is_some() {
                // Whoever sends a batch usually waits for it, and would only wait longer.
                taker.run_length += u64::from(!matches!(taken, Some(Taken::Batch)));
                return taken;
            }
            self.head.lock.resign();
            if core::mem::take(&mut taker.run_length) < STREAM || !Patience::is_possible() || !may_pause() {
                return None;
            }
            pause_for(STREAM_PAUSE);
        }
    }

    /// Takes the oldest work.
    #[inline(always)]
    pub(crate) fn take(&self, taker: &mut Taker) -> Option<Taken> {
        let mut head = self.head.lock.lock_noting_collision(|| taker.collisions += 1);
        (taker.room_wanted, taker.took_pass) = (head.room_wanted, false);
        if self.pop_closure(&mut head, &mut taker.slot) {
            taker.departures += 1;
            return Some(Taken::Closure);
        }
        loop {
            if self.peek_placed_batch(&mut head, &mut taker.slot) {
                return Some(Taken::Batch);
            }
            let record = self.pop(&mut head, &mut taker.slot)?;
            // Whoever happens to remove a batch, it was as much the others' work.
            taker.departures += u64::from(!matches!(record, Record::Batch));
            let (taken, seat) = match record {
                Record::Closure => (Taken::Closure, Seat::Place),
                Record::Task(task) => {
                    if head.known_published - head.read >= LONG_QUEUE {
                        task.prefetch_successors();
                    }
                    let Some((claim, seat)) = task.claim_seated() else { continue };
                    taker.took_pass = seat == Seat::Pass;
                    (Taken::Task(claim), seat)
                }
                Record::Batch => {
                    taker.slot.batch = None;
                    continue;
                }
            };
            bump(&self.head.unseated[seat as usize]);
            return Some(taken);
        }
    }

    /// Puts a task that has yielded behind the entries that the head knows of, without a trip to the tail. If there
    /// are none it comes back: only a queue that is not empty is sure to have a worker coming.
    #[inline]
    pub(crate) fn requeue(&self, task: TaskRef) -> Result<(), TaskRef> {
        let mut head = self.head.lock.lock();
        if head.read == head.known_published {
            head.known_published = self.published.load(Acquire);
            if head.read == head.known_published && head.aside.is_empty() {
                return Err(task);
            }
        }
        // Counted first, because a canceller may give the seat up as soon as the task has it.
        bump(&self.head.requeued);
        if !task.take_seat(Seat::Pass) {
            bump(&self.head.unseated[Seat::Pass as usize]);
        }
        let position = head.known_published;
        head.aside.push_back((position, task));
        Ok(())
    }

    /// The usual case, with none of the checks that other entries need.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn pop_closure(&self, head: &mut Head, slot: &mut Slot) -> bool {
        let is_next = head.aside.is_empty() && head.read < head.known_published;
        // SAFETY: more records have been published than read.
        let popped = is_next && unsafe { head.reader.pop_closure(slot) };
        if popped {
            head.read += 1;
            bump(&self.head.departed);
            bump(&self.head.unseated[Seat::Place as usize]);
        }
        popped
    }

    /// Looks for news, and puts the next entry in `slot` too if it is a batch with members to start.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn peek_placed_batch(&self, head: &mut Head, slot: &mut Slot) -> bool {
        if head.is_aside_due() {
            return false;
        }
        if head.read == head.known_published {
            head.known_published = self.published.load(Acquire);
        }
        // SAFETY: more records have been published than read.
        let batch =
            (head.read < head.known_published).then(|| unsafe { head.reader.peek_batch(&self.spares) });
        batch.flatten().filter(|batch| batch.join()).map(|batch| slot.batch = Some(batch.clone())).is_some()
    }

    #[inline(always)]
    fn pop(&self, head: &mut Head, slot: &mut Slot) -> Option<Record> {
        let record = match head.is_aside_due() {
            true => Record::Task(head.aside.pop_front()?.1),
            false => self.pop_ring(head, slot)?,
        };
        bump(&self.head.departed);
        Some(record)
    }

    #[inline(always)]
    #[allow(unsafe_code)]
    fn pop_ring(&self, head: &mut Head, slot: &mut Slot) -> Option<Record> {
        (head.read < head.known_published).then(|| {
            head.read += 1;
            // SAFETY: more records have been published than read.
            unsafe { head.reader.pop(slot, &self.spares) }
        })
    }
}
