//! What tasks compute.

use std::hash::{DefaultHasher, Hasher};
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// The computation inside a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kernel {
    /// A chain of dependent multiplications, which takes as long on the JVM as in Rust.
    Spin,
    /// SipHash over `effort` words.
    Hash,
    /// `Hash`, with most of the work in the last eighth of the tasks.
    SkewedHash,
    /// A sort of `effort` random words.
    Sort,
    /// One strip of the Mandelbrot set, `effort` pixels wide. Strips near the axis cost the most.
    Mandelbrot,
}

const MANDELBROT_ITERATIONS: u64 = 256;
/// How many times longer the long tasks of `SkewedHash` are.
const SKEW: u32 = 32;

impl Kernel {
    /// Runs task `index` of `tasks`. Never inlined, so that all contestants run the same machine code.
    #[inline(never)]
    pub(crate) fn run(self, index: usize, tasks: usize, effort: u32) -> u64 {
        match self {
            Self::Spin => spin(index as u64, effort),
            Self::SkewedHash if index >= tasks - tasks / 8 => hash(index, effort.saturating_mul(SKEW)),
            Self::Hash | Self::SkewedHash => hash(index, effort),
            Self::Sort => {
                let mut words: Vec<u64> = random_words(index).take(effort as usize + 1).collect();
                words.sort_unstable();
                words[words.len() / 2]
            }
            Self::Mandelbrot => {
                let y = 2.4 * (index as f64 + 0.5) / tasks as f64 - 1.2;
                (0..effort)
                    .map(|pixel| escape_time(3.0 * f64::from(pixel) / f64::from(effort) - 2.0, y))
                    .sum()
            }
        }
    }

    /// The effort at which the mean task takes about `length` on this machine.
    pub fn effort_for(self, length: Duration) -> u32 {
        const SAMPLE_TASKS: usize = 8;
        const PROBE_EFFORT: u32 = 4096;
        if length.is_zero() {
            return 0;
        }
        let probe = |_| {
            let start = Instant::now();
            for index in 0..SAMPLE_TASKS {
                black_box(self.run(index, SAMPLE_TASKS, black_box(PROBE_EFFORT)));
            }
            start.elapsed() / SAMPLE_TASKS as u32
        };
        let fastest = (0..3).map(probe).min().expect("there are three probes");
        ((f64::from(PROBE_EFFORT) * length.div_duration_f64(fastest)) as u32).max(1)
    }
}

#[inline]
pub(crate) fn spin(seed: u64, steps: u32) -> u64 {
    (0..steps).fold(seed + 1, |value, _| (value ^ (value >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

pub(crate) fn random_words(seed: usize) -> impl Iterator<Item = u64> {
    (0u64..).map(move |position| spin(((seed as u64) << 32) + position, 2))
}

fn hash(index: usize, words: u32) -> u64 {
    let mut hasher = DefaultHasher::new();
    random_words(index).take(words as usize).for_each(|word| hasher.write_u64(word));
    hasher.finish()
}

fn escape_time(x: f64, y: f64) -> u64 {
    let (mut re, mut im, mut steps) = (0.0, 0.0, 0);
    while steps < MANDELBROT_ITERATIONS && re * re + im * im <= 4.0 {
        (re, im) = (re * re - im * im + x, 2.0 * re * im + y);
        steps += 1;
    }
    steps
}

/// Alone on its cache lines, so that nothing a pool writes can slow the tasks' reads of it.
#[repr(align(128))]
struct Effort(AtomicU32);

/// A static rather than a capture, so that a closure can be empty.
static TINY_EFFORT: Effort = Effort(AtomicU32::new(0));

/// Sets how long every tiny task of this process spins.
pub fn set_tiny_effort(effort: u32) {
    TINY_EFFORT.0.store(effort, Relaxed);
}

/// The result of the tiny task with this index.
#[inline]
pub fn value_of(index: usize) -> u64 {
    spin(index as u64, TINY_EFFORT.0.load(Relaxed))
}

/// What a tiny task captures: its index, in each of `WORDS` words.
#[derive(Clone, Copy)]
pub(crate) struct Tiny<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Tiny<WORDS> {
    #[inline]
    pub fn new(index: usize) -> Self {
        Self([index as u64; WORDS])
    }

    /// Reads every word, so that none is optimised away.
    #[inline]
    pub fn run(self) -> u64 {
        value_of(self.0.iter().fold(0, |index, word| index | word) as usize)
    }
}
