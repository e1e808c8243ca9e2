//! The work queue of a pool or a lane: strictly first in, first out, with one lock at each end.
//!
//! Nothing is claimed ahead, so whatever has not started can be taken by any worker. The owner's own state `S`
//! lives under the tail's lock, which makes admission exact. Lock order: tail, then head.
//!
//! A task that is cancelled, or run by a worker that waits for it, gives up its seat at once and leaves a
//! tombstone. Tombstones are skipped, and swept out when they outnumber the live entries.

mod ring;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::{Deref, DerefMut};

pub(crate) use ring::fits;
use ring::{Reader, Record, Slot, Spares, Writer};

use crate::error::TaskError;
use crate::platform::on_trap;
use crate::sync::{Acquire, AtomicU64, CachePadded, Guard, Lock, Patience, Relaxed, Release, pause_for};
use crate::task::{BatchRef, Blocks, Claim, Home, Lead, Runner, Seat, TaskRef, report};

/// Fewer tombstones than this are not worth a sweep.
const FEW_TOMBSTONES: u64 = 64;
/// With this many entries behind it, the cells after a task's are no longer the submitter's.
const LONG_QUEUE: u64 = 24;
/// This many tasks in a row are a stream.
const STREAM: u64 = 2;
/// The head start for its submitter, in nanoseconds. It may delay a task by as much.
const STREAM_PAUSE: u64 = 3_000;

pub(crate) struct Queue<S> {
    tail: CachePadded<Lock<TailData<S>>>,
    /// Entries pushed. It has a line of its own, so that watching it does not slow the tail's lock.
    published: CachePadded<AtomicU64>,
    head: CachePadded<HeadSide>,
    spares: Spares,
}

struct TailData<S> {
    writer: Writer,
    entries: u64,
    /// By seat: those given out, and those given up other than at the head.
    seated: [u64; 2],
    withdrawn: [u64; 2],
    state: S,
}

struct HeadSide {
    lock: Lock<Head>,
    /// Entries that have left, tombstones included.
    departed: AtomicU64,
    /// By seat: those given up at the head.
    unseated: [AtomicU64; 2],
}

struct Head {
    reader: Reader,
    read: u64,
    known_published: u64,
    /// Entries with a pass that an eviction stepped over. They come before the ring.
    stepped_over: VecDeque<TaskRef>,
    room_wanted: bool,
}

/// What one worker needs to take from a queue.
pub(crate) struct Taker {
    slot: Slot,
    /// Takes since the queue was last empty.
    run_length: u64,
    /// Entries that left by this worker's hand.
    pub(crate) departures: u64,
    /// Whether a submitter was waiting for room at the last take.
    pub(crate) room_wanted: bool,
    /// How often the head was busy.
    pub(crate) collisions: u32,
}

#[must_use]
pub(crate) enum Taken {
    /// It is in the [`Taker`].
    Closure,
    Task(Claim),
    /// It stays at the head, for other workers to join, until its last member starts.
    Batch(BatchRef),
}

impl Taker {
    pub(crate) const NEW: Self =
        Self { slot: Slot::EMPTY, run_length: 0, departures: 0, room_wanted: false, collisions: 0 };

    /// Runs what was taken. The current frame is that of `runner`.
    #[inline(always)]
    pub(crate) fn run(&mut self, taken: Taken, runner: &Runner<'_>) {
        match taken {
            Taken::Closure => {
                let trapped = |message: &str| {
                    let error = TaskError::panicked(message);
                    runner.count(1);
                    report(runner.home, &error);
                    runner.after(Err(&error));
                };
                let call = || {
                    self.slot.call();
                    Ok(())
                };
                let outcome = on_trap(trapped, || runner.call_once(call));
                runner.count(1);
                if let Err(error) = outcome {
                    report(runner.home, &error);
                }
            }
            Taken::Task(claim) => claim.run(runner),
            Taken::Batch(batch) => batch.work(runner),
        }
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
        let tail = TailData { writer, entries: 0, seated: [0; 2], withdrawn: [0; 2], state };
        let head =
            Head { reader, read: 0, known_published: 0, stepped_over: VecDeque::new(), room_wanted: false };
        let zero = || AtomicU64::new(0);
        Self {
            tail: Lock::new(tail).into(),
            published: zero().into(),
            head: HeadSide { lock: Lock::new(head), departed: zero(), unseated: [zero(), zero()] }.into(),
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
        self.published.load(Acquire).saturating_sub(departed)
    }

    /// Frees the memory of a burst.
    pub(crate) fn trim(&self) {
        self.spares.trim();
    }

    /// Like `take`. But a worker that has caught up with a stream of tasks lets the submitter get ahead, if it
    /// `may_pause`: at its heels, every task would move the same cache lines back and forth.
    #[inline(always)]
    pub(crate) fn take_from_stream(&self, taker: &mut Taker, may_pause: impl Fn() -> bool) -> Option<Taken> {
        loop {
            let taken = self.take(taker);
            if taken.is_some() {
                taker.run_length += 1;
                return taken;
            }
            if core::mem::take(&mut taker.run_length) < STREAM || !Patience::is_possible() || !may_pause() {
                return None;
            }
            pause_for(STREAM_PAUSE);
        }
    }

    /// Takes the oldest work.
    #[inline(always)]
    pub(crate) fn take(&self, taker: &mut Taker) -> Option<Taken> {
        let mut head = self.head.lock.try_lock().unwrap_or_else(|| {
            taker.collisions += 1;
            self.head.lock.lock()
        });
        taker.room_wanted = head.room_wanted;
        loop {
            if let Some(batch) = self.placed_batch(&mut head) {
                return Some(Taken::Batch(batch));
            }
            let record = self.pop(&mut head, &mut taker.slot)?;
            taker.departures += 1;
            let (taken, seat) = match record {
                Record::Closure => (Taken::Closure, Seat::Place),
                Record::Task(task) => {
                    if head.known_published - head.read >= LONG_QUEUE {
                        task.prefetch_successors();
                    }
                    let Some((claim, seat)) = task.claim_seated() else { continue };
                    (Taken::Task(claim), seat)
                }
                Record::Batch(_) => continue,
            };
            bump(&self.head.unseated[seat as usize]);
            return Some(taken);
        }
    }

    /// Looks for news, so that the ring is left alone unless this has seen a record there.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn placed_batch(&self, head: &mut Head) -> Option<BatchRef> {
        if head.read == head.known_published {
            head.known_published = self.published.load(Acquire);
        }
        if head.read == head.known_published || !head.stepped_over.is_empty() {
            return None;
        }
        // SAFETY: more records have been published than read.
        unsafe { head.reader.peek_batch(&self.spares) }.filter(|batch| batch.is_placed()).cloned()
    }

    #[inline(always)]
    fn pop(&self, head: &mut Head, slot: &mut Slot) -> Option<Record> {
        let record = head.stepped_over.pop_front().map(Record::Task).or_else(|| self.pop_ring(head, slot))?;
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

/// The locked tail. It dereferences to the owner's state.
pub(crate) struct Tail<'a, S> {
    data: Guard<'a, TailData<S>>,
    queue: &'a Queue<S>,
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
        self.seated(seat) - self.data.withdrawn[seat as usize] - unseated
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
        let record = match work {
            Lead::Task(task) => Record::Task(task),
            Lead::Batch(batch) => Record::Batch(batch),
        };
        self.data.writer.push(record, &mut { Slot::EMPTY }, &self.queue.spares);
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

    fn lock_head(&self) -> Guard<'a, Head> {
        let mut head = self.queue.head.lock.lock();
        head.known_published = self.data.entries;
        head
    }

    /// Removes the tombstones.
    pub(crate) fn sweep(&mut self) {
        let (mut head, mut slot) = (self.lock_head(), Slot::EMPTY);
        while let Some(record) = self.queue.pop(&mut head, &mut slot) {
            let is_live = match &record {
                Record::Closure => true,
                Record::Task(task) => task.state().seat().is_some(),
                Record::Batch(batch) => batch.is_placed(),
            };
            if is_live {
                self.data.writer.push(record, &mut slot, &self.queue.spares);
                self.publish();
            }
        }
    }

    /// Removes every entry, oldest first. Those that hold a seat give it up when they are ended or handed back.
    pub(crate) fn drain(&mut self, home: &Home) -> Vec<Lead> {
        let (mut head, mut slot, mut blocks) = (self.lock_head(), Slot::EMPTY, Blocks::default());
        let mut drained = Vec::new();
        while let Some(record) = self.queue.pop(&mut head, &mut slot) {
            drained.extend(match record {
                Record::Closure => slot.take_as_task(home, &mut blocks).map(Lead::Task),
                Record::Task(task) => task.state().seat().map(|_| Lead::Task(task)),
                Record::Batch(batch) => batch.is_placed().then_some(Lead::Batch(batch)),
            });
        }
        drained
    }

    /// Removes the oldest entry that holds a place, and frees that place. A task is no longer hosted; a batch is.
    pub(crate) fn evict(&mut self, home: &Home, blocks: &mut Blocks) -> Option<Lead> {
        let (mut head, mut slot) = (self.lock_head(), Slot::EMPTY);
        loop {
            let victim = match self.queue.pop_ring(&mut head, &mut slot)? {
                Record::Task(task) if task.state().seat() == Some(Seat::Pass) => {
                    head.stepped_over.push_back(task);
                    continue;
                }
                Record::Closure => slot.take_as_task(home, blocks).map(Lead::Task),
                Record::Task(task) => Some(Lead::Task(task)),
                Record::Batch(batch) => Some(Lead::Batch(batch)),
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
