//! A first-in, first-out stream of records in recycled segments, for one writer and one reader at a time.
//!
//! A record is a tag word and its value. A closure of up to 512 bytes lives in its record, so queueing it
//! allocates nothing, and four of the smallest share a cache line. Library queues have slots of one size and pay an atomic
//! for each, which costs more than the whole of `execute` may.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr::{self, NonNull};

use crate::sync::{Lock, prefetch_for_write};
use crate::task::{BatchRef, Blocks, Call, Home, Lead, Plain, TaskRef, create_placed};

type Word = MaybeUninit<u64>;
type Segment = Box<[Word]>;

const MOST_WORDS: usize = 64;
const LINE: usize = 64;
/// Segments start this short, for the sake of idle lanes and small machines, and double with use.
const FIRST_SEGMENT_WORDS: usize = 32;
/// Used segments that are kept for the writer. More would hold on to a burst; fewer would allocate in a steady flow.
const MOST_SPARES: usize = 64;
/// Those that are kept while the queue's workers sleep.
const IDLE_SPARES: usize = 4;
/// How far ahead the writer asks for memory, in bytes: enough tasks to cover a line's journey between cores.
const WRITE_AHEAD: usize = 768;

/// The tag of a record: a `&'static Vtable` for a closure, or else one of these.
type Tag = *const Vtable;
const JUMP: usize = 0;
const TASK: usize = 1;
const BATCH: usize = 2;

struct Vtable {
    words: usize,
    call: unsafe fn(*const Word),
    into_task: unsafe fn(*const Word, &Home, &mut Blocks) -> TaskRef,
}

/// The words that a record has for a `T`. Small ones come in three sizes, which are copied without a call.
const fn words<T>() -> usize {
    match size_of::<T>().div_ceil(size_of::<Word>()) {
        0..=1 => 1,
        2..=3 => 3,
        4..=7 => 7,
        words => words,
    }
}

/// Whether a record can hold a closure of this type.
pub(crate) const fn fits<F>() -> bool {
    words::<F>() <= MOST_WORDS && align_of::<F>() <= align_of::<Word>()
}

/// Room for one closure or batch that has left the queue. With those here, what is passed around fits in registers.
pub(crate) struct Slot {
    vtable: Option<&'static Vtable>,
    words: [Word; MOST_WORDS],
    pub(super) batch: Option<BatchRef>,
}

impl Slot {
    pub(crate) const EMPTY: Self = Self { vtable: None, words: [Word::uninit(); MOST_WORDS], batch: None };

    #[inline]
    pub(super) fn call(&mut self) {
        if let Some(vtable) = self.vtable.take() {
            // SAFETY: the words hold the vtable's closure, and taking the vtable empties the slot.
            unsafe { (vtable.call)(self.words.as_ptr()) }
        }
    }

    /// What `record` stands for, unless it is a tombstone or a closure.
    pub(super) fn take_seated(&mut self, record: Record) -> Option<Lead> {
        match record {
            Record::Closure => None,
            Record::Task(task) => task.state().seat().map(|_| Lead::Task(task)),
            Record::Batch => self.batch.take().filter(BatchRef::is_placed).map(Lead::Batch),
        }
    }

    /// The same, but a closure moves to a task that keeps its place in the queue of `home`.
    pub(super) fn take_as_work(&mut self, record: Record, home: &Home, blocks: &mut Blocks) -> Option<Lead> {
        let Some(vtable) = self.vtable.take() else { return self.take_seated(record) };
        // SAFETY: as in `call`.
        Some(Lead::Task(unsafe { (vtable.into_task)(self.words.as_ptr(), home, blocks) }))
    }
}

pub(super) enum Record {
    /// It is now in the caller's [`Slot`].
    Closure,
    Task(TaskRef),
    /// So is this.
    Batch,
}

#[derive(Default)]
pub(super) struct Spares(Lock<Vec<Segment>>);

impl Spares {
    pub(super) fn trim(&self) {
        let mut spares = self.0.lock();
        let surplus = if spares.len() > IDLE_SPARES { spares.split_off(IDLE_SPARES) } else { Vec::new() };
        drop(spares);
        drop(surplus);
    }
}

pub(super) struct Writer {
    next: NonNull<Word>,
    /// Words left in this segment, not counting the room for a jump.
    room: usize,
    segment_words: usize,
    most_segment_words: usize,
}

/// It owns its segment, and through the jumps all later ones.
pub(super) struct Reader {
    next: NonNull<Word>,
    segment: NonNull<[Word]>,
}

// SAFETY: records hold only `Send` values.
unsafe impl Send for Writer {}
// SAFETY: as for the writer.
unsafe impl Send for Reader {}

const JUMP_WORDS: usize = 1 + words::<NonNull<[Word]>>();

/// Both ends of a new stream. The reader must have read every record before it is dropped, and the writer must
/// not be used after that.
pub(super) fn ring(most_segment_bytes: usize) -> (Writer, Reader) {
    let segment = NonNull::from(Box::leak(Box::new_uninit_slice(FIRST_SEGMENT_WORDS)));
    let writer = Writer {
        next: segment.cast(),
        room: FIRST_SEGMENT_WORDS - JUMP_WORDS,
        segment_words: FIRST_SEGMENT_WORDS,
        most_segment_words: FIRST_SEGMENT_WORDS.max(most_segment_bytes / size_of::<Word>()),
    };
    (writer, Reader { next: segment.cast(), segment })
}

impl Writer {
    /// Writes the tag of a record, and returns where its `words` words go.
    #[inline(always)]
    fn start(&mut self, tag: Tag, words: usize, spares: &Spares) -> NonNull<Word> {
        if self.room <= words {
            self.jump(1 + words, spares);
        }
        self.room -= 1 + words;
        let record = self.next;
        let (start, room) = (record.as_ptr().cast::<u8>(), self.room * size_of::<Word>());
        for offset in (0..(1 + words) * size_of::<Word>()).step_by(LINE) {
            prefetch_for_write(start.wrapping_add(room.min(WRITE_AHEAD + offset)));
        }
        // SAFETY: the segment has room, and the reader stays behind what has been published.
        unsafe {
            record.cast::<Tag>().write(tag);
            self.next = record.add(1 + words);
            record.add(1)
        }
    }

    #[cold]
    fn jump(&mut self, record_words: usize, spares: &Spares) {
        self.most_segment_words = self.most_segment_words.max(record_words + JUMP_WORDS);
        self.segment_words =
            (2 * self.segment_words).clamp(record_words + JUMP_WORDS, self.most_segment_words);
        let spare = spares.0.lock().pop().filter(|spare| spare.len() == self.segment_words);
        let segment =
            NonNull::from(Box::leak(spare.unwrap_or_else(|| Box::new_uninit_slice(self.segment_words))));
        // SAFETY: `room` never counts the words for this record.
        unsafe {
            self.next.cast::<Tag>().write(ptr::without_provenance(JUMP));
            self.next.add(1).cast().write(segment);
        }
        let start = segment.as_ptr().cast::<u8>();
        (0..WRITE_AHEAD.min(segment.len()))
            .step_by(LINE)
            .for_each(|ahead| prefetch_for_write(start.wrapping_add(ahead)));
        (self.next, self.room) = (segment.cast(), segment.len() - JUMP_WORDS);
    }

    #[inline(always)]
    fn write<T>(&mut self, tag: Tag, value: T, spares: &Spares) {
        assert!(fits::<T>());
        // SAFETY: the record is large enough and aligned for a `T`.
        unsafe { self.start(tag, words::<T>(), spares).cast().write(value) }
    }

    #[inline(always)]
    pub(super) fn push_closure<F: FnOnce() + Send + 'static>(&mut self, closure: F, spares: &Spares) {
        let vtable: &'static Vtable = const {
            &Vtable {
                words: words::<F>(),
                // SAFETY: the caller gives up an `F` at that address.
                call: |words| unsafe { words.cast::<F>().read()() },
                into_task: |words, home, blocks| {
                    // SAFETY: as for `call`.
                    let call = Call::<F, Plain>::new(unsafe { words.cast::<F>().read() });
                    create_placed(call, None, home, blocks).0.0
                },
            }
        };
        self.write(vtable, closure, spares);
    }

    #[inline(always)]
    pub(super) fn push(&mut self, work: Lead, spares: &Spares) {
        match work {
            Lead::Task(task) => self.write(ptr::without_provenance(TASK), task, spares),
            Lead::Batch(batch) => self.write(ptr::without_provenance(BATCH), batch, spares),
        }
    }

    /// Queues the closure in `slot` again.
    pub(super) fn push_slot(&mut self, slot: &mut Slot, spares: &Spares) {
        let vtable = slot.vtable.take().expect("the closure is in the slot");
        let words = self.start(vtable, vtable.words, spares);
        // SAFETY: the record has that many words, and the slot has given the closure up.
        unsafe { words.as_ptr().copy_from_nonoverlapping(slot.words.as_ptr(), vtable.words) }
    }
}

impl Reader {
    /// # Safety
    ///
    /// A record has been published that this reader has not popped.
    #[inline(always)]
    unsafe fn tag(&mut self, spares: &Spares) -> Tag {
        // SAFETY: the caller's promise. A jump is always followed by a record.
        unsafe {
            if self.next.cast::<Tag>().read().addr() == JUMP {
                self.jump(spares);
            }
            self.next.cast().read()
        }
    }

    #[cold]
    unsafe fn jump(&mut self, spares: &Spares) {
        // SAFETY: the reader is at a jump, so the writer has left this segment for good.
        let used = unsafe {
            let segment = self.next.add(1).cast::<NonNull<[Word]>>().read();
            self.next = segment.cast();
            Box::from_raw(core::mem::replace(&mut self.segment, segment).as_ptr())
        };
        let mut spares = spares.0.lock();
        if spares.len() < MOST_SPARES && used.len() == self.segment.len() {
            spares.push(used);
        }
    }

    /// The next record, if it is a batch.
    ///
    /// # Safety
    ///
    /// As for `pop`.
    #[inline(always)]
    pub(super) unsafe fn peek_batch(&mut self, spares: &Spares) -> Option<&BatchRef> {
        // SAFETY: the caller's promise, and the tag says what follows it.
        unsafe { (self.tag(spares).addr() == BATCH).then(|| self.next.add(1).cast().as_ref()) }
    }

    /// # Safety
    ///
    /// A record has been published that this reader has not popped.
    #[inline(always)]
    pub(super) unsafe fn pop(&mut self, slot: &mut Slot, spares: &Spares) -> Record {
        // SAFETY: the caller's promise, and the tag says what follows it. Moving on gives the value up.
        unsafe {
            match self.tag(spares).addr() {
                TASK => Record::Task(self.read()),
                BATCH => {
                    slot.batch = Some(self.read());
                    Record::Batch
                }
                _ => {
                    self.pop_closure(slot);
                    Record::Closure
                }
            }
        }
    }

    /// # Safety
    ///
    /// The reader is at a published record that holds a `T`.
    #[inline(always)]
    unsafe fn read<T>(&mut self) -> T {
        // SAFETY: the caller's promise.
        unsafe {
            let value = self.next.add(1);
            self.next = value.add(words::<T>());
            value.cast().read()
        }
    }

    /// Moves the next record to `slot` if it is a closure in this segment, and returns whether it did.
    ///
    /// # Safety
    ///
    /// As for `pop`.
    #[inline(always)]
    pub(super) unsafe fn pop_closure(&mut self, slot: &mut Slot) -> bool {
        // SAFETY: the caller's promise, and any other tag is a vtable, which says how many words follow it.
        unsafe {
            let tag = self.next.cast::<Tag>().read();
            if matches!(tag.addr(), JUMP | TASK | BATCH) {
                return false;
            }
            let (vtable, value) = (&*tag, self.next.add(1));
            let mut copy = |words| {
                slot.words.as_mut_ptr().copy_from_nonoverlapping(value.as_ptr(), words);
                value.add(words)
            };
            self.next = match vtable.words {
                1 => copy(1),
                3 => copy(3),
                7 => copy(7),
                words => copy(words),
            };
            slot.vtable = Some(vtable);
            true
        }
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // SAFETY: the reader owns its segment.
        drop(unsafe { Box::from_raw(self.segment.as_ptr()) });
    }
}
