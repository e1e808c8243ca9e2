//! Hands out the indices of a batch, each exactly once.
//!
//! Workers claim them in order from a common range: long members singly, and short ones in chunks that are sized
//! by time. A member in a chunk has not started, so anybody may *recall* it: a worker that has nothing else to
//! do, or a thread that cancels the batch.
//!
//! To start a member, a chunk's owner moves `next` past it and then reads `end`. A recall lowers `end` and then reads
//! `next`. A fence stands between the two steps on each side, so at least one side sees the other. If the owner does,
//! it waits for the ledger's lock, by when `end` says who has the member. Where the host has a
//! [barrier](platform::barrier), the recall pays for both fences and the owner needs no locked instruction.

use alloc::vec::Vec;
use core::ops::Range;

use crate::platform::{self, barrier};
use crate::sync::{Arc, AtomicUsize, CachePadded, Guard, Lock, Patience, Relaxed, SeqCst, pause_for};

/// How long a chunk should last, in nanoseconds. Longer ones need fewer claims, and share the work less evenly.
const CHUNK_TIME: u64 = 4_000;
/// It may last this many times as long, if it is no more than a [`SHARE`]th of what is left.
const STRETCH: u64 = 50;
const SHARE: u64 = 4;
/// An idle worker recalls a chunk of this age. It bounds the wait of a member behind one that blocks.
const CHUNK_LIFE: u64 = 3 * CHUNK_TIME;
/// The nanoseconds between an idle worker's looks at a younger chunk.
const LOOK_GAP: u64 = 500;
/// A chunk is at most this many times as long as the one before. A shorter range is not worth a chunk.
const GROWTH: usize = 8;
/// With less than this many nanoseconds of work left, waking another worker would cost more than it saves.
const WORTH_HELP: u64 = 50_000;
/// Until chunks are this long, they save less than a recall through the barrier may cost.
const LONG_CHUNK: usize = 64;

/// Indices that one worker has claimed and not started.
struct Chunk {
    next: AtomicUsize,
    end: AtomicUsize,
}

struct Loan {
    chunk: Arc<CachePadded<Chunk>>,
    since: u64,
    needs_barrier: bool,
}

impl Loan {
    fn len(&self) -> usize {
        self.chunk.end.load(Relaxed).saturating_sub(self.chunk.next.load(Relaxed))
    }

    /// Takes back what the owner has not started. The caller holds the ledger's lock.
    fn recall(self) -> Range<usize> {
        if self.len() == 0 {
            return 0..0;
        }
        let end = self.chunk.end.swap(0, SeqCst);
        if self.needs_barrier {
            barrier::fence_all_threads();
        }
        let start = self.chunk.next.load(SeqCst).min(end);
        self.chunk.end.store(start, Relaxed);
        start..end
    }
}

/// How the batch stands with its host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Loose,
    Placed,
    /// The host still counts its members, but it has no place.
    Hosted,
}

/// Indices change hands only under this lock, so its holder sees them all.
pub(super) struct Ledger {
    common: Range<usize>,
    /// Oldest first.
    loans: Vec<Loan>,
    pub(super) standing: Standing,
    /// A worker has been let in, and may start a member at any moment.
    pub(super) is_joined: bool,
}

impl Ledger {
    pub(super) fn unstarted(&self) -> usize {
        self.common.len() + self.loans.iter().map(Loan::len).sum::<usize>()
    }

    /// Puts the rest of the latest chunk back in front of the common range, if it ends where that begins.
    pub(super) fn recall_latest(&mut self) {
        let latest = self.loans.pop_if(|loan| loan.chunk.end.load(Relaxed) == self.common.start);
        self.common.start -= latest.map_or(0, |loan| loan.recall().len());
    }

    /// Takes every index that has not started, in order.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = usize> + Clone + use<> {
        let mut ranges: Vec<_> = self.loans.drain(..).map(Loan::recall).collect();
        let mut common = core::mem::take(&mut self.common);
        // Usually there are no loans, and so no allocation.
        if !ranges.is_empty() {
            ranges.push(core::mem::take(&mut common));
            ranges.sort_by_key(|range| range.start);
        }
        common.chain(ranges.into_iter().flatten())
    }
}

pub(super) struct Claims(Lock<Ledger>);

/// One worker's position.
#[derive(Default)]
pub(super) struct Cursor {
    chunk: Option<Arc<CachePadded<Chunk>>>,
    /// How many members it last claimed, and when.
    last_claim: Option<(usize, u64)>,
    has_asked_for_help: bool,
}

/// The indices of one claim. The first is the claimer's, and each of the others if it is not recalled in time.
pub(super) struct Run<'a> {
    claims: &'a Claims,
    chunk: Option<&'a Chunk>,
    relies_on_barrier: bool,
    pub(super) index: usize,
    /// Nothing follows `index` in its range, and so perhaps in the batch.
    pub(super) may_be_last: bool,
    /// The batch has just turned out to be long.
    pub(super) wants_help: bool,
}

impl Run<'_> {
    /// Moves on to the next index, and returns whether it is the caller's.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> bool {
        let Some(chunk) = self.chunk else { return false };
        self.index += 1;
        if self.relies_on_barrier {
            chunk.next.store(self.index + 1, Relaxed);
            barrier::light_fence();
        } else {
            chunk.next.store(self.index + 1, SeqCst);
        }
        let end = chunk.end.load(SeqCst);
        self.may_be_last = self.index + 1 >= end;
        self.index < end || self.claims.was_left_to_owner(chunk, self.index)
    }
}

impl Cursor {
    /// How many of the members that are `left` to claim, going by the last claim, and whether to ask for help.
    fn plan(&mut self, left: usize, now: u64) -> (usize, bool) {
        let (size, wants_help) = self.last_claim.map_or((1, false), |(size, then)| {
            let (size, took) = (size as u64, (now - then).max(1));
            let fitting = |time| size * time / took;
            let stretched = fitting(STRETCH * CHUNK_TIME).min(left as u64 / SHARE);
            let next = fitting(CHUNK_TIME).max(stretched).clamp(1, GROWTH as u64 * size);
            // A brief run is mostly cache misses, and says little about the rest.
            let is_long = took >= CHUNK_TIME / 2 && took.saturating_mul(left as u64) / size > WORTH_HELP;
            (left.min(next as usize), is_long && !self.has_asked_for_help)
        });
        self.last_claim = Some((size, now));
        self.has_asked_for_help |= wants_help;
        (size, wants_help)
    }
}

impl Claims {
    pub(super) fn new(len: usize) -> Self {
        let ledger =
            Ledger { common: 0..len, loans: Vec::new(), standing: Standing::Loose, is_joined: false };
        Self(Lock::new(ledger))
    }

    pub(super) fn ledger(&self) -> Guard<'_, Ledger> {
        self.0.lock()
    }

    #[cold]
    fn was_left_to_owner(&self, chunk: &Chunk, index: usize) -> bool {
        let _recall_is_over = self.ledger();
        index < chunk.end.load(Relaxed)
    }

    /// Claims from the common range, once the cursor's last run is over.
    #[inline(never)]
    pub(super) fn claim<'a>(&'a self, cursor: &'a mut Cursor) -> Option<Run<'a>> {
        let relies_on_barrier =
            cursor.last_claim.is_some_and(|(size, _)| size >= LONG_CHUNK) && barrier::is_ready();
        let mut ledger = self.ledger_with_common_range()?;
        let (mut size, mut wants_help, mut now) = (1, false, 0);
        if ledger.common.len() > GROWTH {
            now = platform::now();
            (size, wants_help) = cursor.plan(ledger.common.len(), now);
        }
        let index = ledger.common.start;
        ledger.common.start += size;
        let may_be_last = size == 1 && ledger.common.is_empty();
        let chunk = (size > 1).then(|| {
            let new = || Arc::new(Chunk { next: AtomicUsize::new(0), end: AtomicUsize::new(0) }.into());
            let chunk = &*cursor.chunk.get_or_insert_with(new);
            chunk.next.store(index + 1, Relaxed);
            chunk.end.store(index + size, Relaxed);
            ledger.loans.push(Loan { chunk: chunk.clone(), since: now, needs_barrier: relies_on_barrier });
            &***chunk
        });
        Some(Run { claims: self, chunk, relies_on_barrier, index, may_be_last, wants_help })
    }

    /// The ledger with indices in its common range, which may take a recall, or `None` if all have started.
    fn ledger_with_common_range(&self) -> Option<Guard<'_, Ledger>> {
        loop {
            let mut ledger = self.ledger();
            ledger.loans.retain(|loan| loan.len() > 0);
            if !ledger.common.is_empty() {
                return Some(ledger);
            }
            let expires = ledger.loans.first()?.since + CHUNK_LIFE;
            if Patience::is_possible() && platform::now() < expires {
                drop(ledger);
                pause_for(LOOK_GAP);
            } else {
                ledger.common = ledger.loans.remove(0).recall();
            }
        }
    }
}
