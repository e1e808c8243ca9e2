//! Hands out the indices of a batch, each exactly once.
//!
//! Workers take them one at a time from a common range, which keeps long members in order. If they take turns
//! there in quick succession, the members are short, and one moves the back half to a range of its own.
//! Even there it takes one at a
//! time, so a member that has not started can always be taken by somebody else.

use alloc::vec::Vec;
use core::ops::Range;

use crate::platform;
use crate::sync::{AcqRel, Acquire, Arc, AtomicU64, CachePadded, Guard, Lock, Release};

/// How many times a worker finds that another has been at the common range before it looks at the clock.
const TURNS: u32 = 3;
/// If those came less than this many nanoseconds apart, sharing the range costs over a hundredth of the work.
const SHORT_TURN: u64 = 20_000;

/// Indices that have not started: the first in the low half of the word, the end in the high half.
struct Span(AtomicU64);

fn unpack(word: u64) -> Range<u32> {
    word as u32..(word >> 32) as u32
}

fn pack(range: Range<u32>) -> u64 {
    u64::from(range.end) << 32 | u64::from(range.start)
}

impl Span {
    fn len(&self) -> usize {
        unpack(self.0.load(Acquire)).len()
    }

    fn take_back_half(&self) -> Option<Range<u32>> {
        let middle = |range: Range<u32>| range.start + range.len() as u32 / 2;
        let keep_front =
            |word| (!unpack(word).is_empty()).then(|| pack(unpack(word).start..middle(unpack(word))));
        let before = unpack(self.0.fetch_update(AcqRel, Acquire, keep_front).ok()?);
        Some(middle(before.clone())..before.end)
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

/// Indices move between spans only under this lock, so its holder sees them all.
pub(super) struct Ledger {
    spans: Vec<Arc<CachePadded<Span>>>,
    pub(super) standing: Standing,
    /// A worker has been let in, and may start a member at any moment.
    pub(super) is_joined: bool,
}

pub(super) struct Claims {
    common: CachePadded<Span>,
    ledger: Lock<Ledger>,
}

/// One worker's position.
pub(super) struct Cursor {
    own: Option<Arc<CachePadded<Span>>>,
    /// Its span as it left it.
    expected: u64,
    pace: Pace,
}

#[derive(Default)]
struct Pace {
    turns: u32,
    since: u64,
}

impl Pace {
    /// Notes that another worker has had a turn, and returns whether that happens too often.
    #[cold]
    fn is_crowded(&mut self) -> bool {
        self.turns += 1;
        if self.turns % TURNS != 1 {
            return false;
        }
        let before = core::mem::replace(&mut self.since, platform::now());
        self.turns > 1 && self.since - before < u64::from(TURNS) * SHORT_TURN
    }
}

pub(super) struct Claimed {
    pub(super) index: usize,
    /// It was the last of its span, and so perhaps of the batch.
    pub(super) emptied_span: bool,
}

impl Claims {
    pub(super) fn new(len: u32) -> Self {
        let ledger = Ledger { spans: Vec::new(), standing: Standing::Loose, is_joined: false };
        Self { common: Span(AtomicU64::new(pack(0..len))).into(), ledger: Lock::new(ledger) }
    }

    pub(super) fn ledger(&self) -> Guard<'_, Ledger> {
        self.ledger.lock()
    }

    fn spans<'a>(&'a self, ledger: &'a Ledger) -> impl Iterator<Item = &'a Span> {
        [&*self.common].into_iter().chain(ledger.spans.iter().map(|span| &***span))
    }

    pub(super) fn unstarted(&self, ledger: &Ledger) -> usize {
        self.spans(ledger).map(Span::len).sum()
    }

    #[inline(always)]
    pub(super) fn next(&self, cursor: &mut Cursor) -> Option<Claimed> {
        let span = cursor.own.as_ref().map_or(&*self.common, |own| own);
        while !unpack(cursor.expected).is_empty() {
            let word = cursor.expected;
            match span.0.compare_exchange(word, word + 1, AcqRel, Acquire) {
                Ok(_) => {
                    let range = unpack(word);
                    cursor.expected = word + 1;
                    return Some(Claimed { index: range.start as usize, emptied_span: range.len() == 1 });
                }
                Err(now) => cursor.expected = now,
            }
            if cursor.own.is_none() && cursor.pace.is_crowded() {
                break;
            }
        }
        self.steal(cursor)
    }

    pub(super) fn cursor(&self) -> Cursor {
        Cursor { own: None, expected: self.common.0.load(Acquire), pace: Pace::default() }
    }

    #[cold]
    fn steal(&self, cursor: &mut Cursor) -> Option<Claimed> {
        let mut ledger = self.ledger();
        let mut stolen = loop {
            let longest = self.spans(&ledger).filter(|span| span.len() > 0).max_by_key(|span| span.len())?;
            if let Some(stolen) = longest.take_back_half() {
                break stolen;
            }
        };
        let index = stolen.next()? as usize;
        if !stolen.is_empty() {
            let own = cursor.own.get_or_insert_with(|| {
                let own = Arc::new(CachePadded::new(Span(AtomicU64::new(0))));
                ledger.spans.push(own.clone());
                own
            });
            own.0.store(pack(stolen.clone()), Release);
        }
        cursor.expected = pack(stolen.clone());
        Some(Claimed { index, emptied_span: stolen.is_empty() })
    }

    /// Takes every index that has not started, in order.
    pub(super) fn drain(&self, ledger: &Ledger) -> impl Iterator<Item = usize> + Clone + use<> {
        let take = |span: &Span| unpack(span.0.swap(0, AcqRel));
        let common = take(&self.common);
        let mut others: Vec<_> = ledger.spans.iter().map(|span| take(span)).collect();
        others.sort_by_key(|range| range.start);
        common.chain(others.into_iter().flatten()).map(|index| index as usize)
    }
}
