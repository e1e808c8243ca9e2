//! Workloads that divide and conquer.

use std::hint::black_box;
use std::ops::Range;

use crate::kernel::random_words;
use crate::{Case, Entry, Outcome, Round, Workload, entry};

/// The merge sort stops splitting here: low, so that the cost of a join shows.
const SORT_LEAF: usize = 32;

/// A pool that runs two borrowing closures, perhaps side by side.
pub trait Join: 'static {
    /// What the pool passes down the recursion.
    type Context<'a>;

    /// Runs the root of a recursion from a thread outside the pool.
    fn enter<T: Send>(&self, root: impl FnOnce(&mut Self::Context<'_>) -> T + Send) -> T;

    fn join<A: Send, B: Send>(
        context: &mut Self::Context<'_>,
        left: impl FnOnce(&mut Self::Context<'_>) -> A + Send,
        right: impl FnOnce(&mut Self::Context<'_>) -> B + Send,
    ) -> (A, B);
}

/// Enters a pool for the workloads that need only [`Join`].
pub fn joining<P: Join>(pool: &'static P, case: Case) -> Entry {
    match case.workload {
        Workload::Fib => {
            let n = fib_argument(case.tasks);
            entry(move || pool.enter(|context| fib::<P>(context, n)))
        }
        Workload::TreeSum => {
            let mut root = Node::balanced(0..case.tasks)?;
            // Pools differ in which half of a join runs first, so memory order must favour neither.
            root.right.iter_mut().for_each(|half| half.mirror());
            entry(move || pool.enter(|context| tree_sum::<P>(context, &root)))
        }
        Workload::MergeSort => {
            Some(Box::new(MergeSort { pool, words: vec![0; case.tasks], scratch: vec![0; case.tasks] }))
        }
        Workload::RealJoin => {
            entry(move || pool.enter(|context| halve::<P>(context, 0..case.tasks, &case.real_work())))
        }
        _ => None,
    }
}

fn fib<P: Join>(context: &mut P::Context<'_>, n: u32) -> u64 {
    if n < 2 {
        return n.into();
    }
    let (a, b) =
        P::join(context, move |context| fib::<P>(context, n - 1), move |context| fib::<P>(context, n - 2));
    a + b
}

/// The same recursion with no pool. Every call is kept, as a join keeps it.
pub fn serial_fib(n: u32) -> u64 {
    if n < 2 { n.into() } else { black_box(serial_fib(n - 1)) + black_box(serial_fib(n - 2)) }
}

/// How many joins `fib(n)` makes.
pub fn fib_joins(n: u32) -> usize {
    (0..n).fold((0, 0), |(this, next), _| (next, this + next + 1)).0
}

/// The largest argument that makes at most `joins` joins, and at least one.
pub(crate) fn fib_argument(joins: usize) -> u32 {
    (2..).find(|&n| fib_joins(n + 1) > joins).expect("the joins grow without bound")
}

struct Node {
    value: u64,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
}

impl Node {
    fn mirror(&mut self) {
        std::mem::swap(&mut self.left, &mut self.right);
        self.left.iter_mut().chain(&mut self.right).for_each(|child| child.mirror());
    }

    fn balanced(values: Range<usize>) -> Option<Box<Self>> {
        let middle = values.start.midpoint(values.end);
        (!values.is_empty()).then(|| {
            let (left, right) =
                (Self::balanced(values.start..middle), Self::balanced(middle + 1..values.end));
            Box::new(Self { value: middle as u64 + 1, left, right })
        })
    }
}

fn tree_sum<P: Join>(context: &mut P::Context<'_>, node: &Node) -> u64 {
    let (left, right) = match (&node.left, &node.right) {
        (Some(left), Some(right)) => {
            P::join(context, |context| tree_sum::<P>(context, left), |context| tree_sum::<P>(context, right))
        }
        (Some(only), None) | (None, Some(only)) => (tree_sum::<P>(context, only), 0),
        (None, None) => (0, 0),
    };
    node.value + left + right
}

fn halve<P: Join>(
    context: &mut P::Context<'_>,
    indices: Range<usize>,
    work: &(impl Fn(usize) -> u64 + Sync),
) -> u64 {
    if indices.len() == 1 {
        return work(indices.start);
    }
    let middle = indices.start.midpoint(indices.end);
    let (left, right) = P::join(
        context,
        |context| halve::<P>(context, indices.start..middle, work),
        |context| halve::<P>(context, middle..indices.end, work),
    );
    left.wrapping_add(right)
}

struct MergeSort<P: 'static> {
    pool: &'static P,
    words: Vec<u64>,
    scratch: Vec<u64>,
}

impl<P: Join> Round for MergeSort<P> {
    fn reset(&mut self) {
        self.words.iter_mut().zip(random_words(0)).for_each(|(word, random)| *word = random);
        self.scratch.copy_from_slice(&self.words);
    }

    fn run(&mut self) -> Outcome {
        let Self { pool, words, scratch } = self;
        pool.enter(|context| merge_sort::<P>(context, words, scratch));
        ordered_checksum(words).into()
    }
}

/// Sorts `words`. `scratch` starts as a copy of it, and the two swap roles at each level.
fn merge_sort<P: Join>(context: &mut P::Context<'_>, words: &mut [u64], scratch: &mut [u64]) {
    if words.len() <= SORT_LEAF {
        return sort_leaf(words);
    }
    let middle = words.len() / 2;
    let ((left, right), (left_spare, right_spare)) =
        (scratch.split_at_mut(middle), words.split_at_mut(middle));
    P::join(
        context,
        |context| merge_sort::<P>(context, left, left_spare),
        |context| merge_sort::<P>(context, right, right_spare),
    );
    merge(left, right, words);
}

// These two are never inlined, so that all contestants run the same machine code.
#[inline(never)]
fn sort_leaf(words: &mut [u64]) {
    words.sort_unstable();
}

#[inline(never)]
fn merge(left: &[u64], right: &[u64], merged: &mut [u64]) {
    let (mut l, mut r) = (0, 0);
    while l < left.len() && r < right.len() {
        let from_left = left[l] <= right[r];
        merged[l + r] = left[l].min(right[r]);
        l += usize::from(from_left);
        r += usize::from(!from_left);
    }
    merged[l + r..].copy_from_slice(if l < left.len() { &left[l..] } else { &right[r..] });
}

fn ordered_checksum(words: &[u64]) -> u64 {
    crate::checksum(words.iter().zip(1u64..).map(|(word, place)| word.wrapping_mul(place)))
}

pub(crate) fn sorted_answer(length: usize) -> u64 {
    let mut words: Vec<u64> = random_words(0).take(length).collect();
    words.sort_unstable();
    ordered_checksum(&words)
}
