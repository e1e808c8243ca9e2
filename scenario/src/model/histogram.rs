//! Distributions of times.

use crate::Micros;

/// Percentiles are right to one part in a hundred, which keeps a histogram small enough to scan every frame.
const SIGNIFICANT_DIGITS: u8 = 2;
/// Longer times count as a day.
const LONGEST: Micros = 86_400_000_000;
const BARS_PER_DOUBLING: f64 = 2.0;

/// A distribution of times.
#[derive(Clone, Debug, PartialEq)]
pub struct Histogram {
    counts: hdrhistogram::Histogram<u32>,
    sum: Micros,
    max: Micros,
}

/// How many times fell in `from..to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bar {
    /// The shortest time in the bar.
    pub from: Micros,
    /// The shortest time in the next.
    pub to: Micros,
    /// How many.
    pub count: u64,
}

impl Default for Histogram {
    fn default() -> Self {
        let counts = hdrhistogram::Histogram::new_with_max(LONGEST, SIGNIFICANT_DIGITS);
        Self { counts: counts.expect("the bounds are valid constants"), sum: 0, max: 0 }
    }
}

impl Histogram {
    pub(crate) fn record(&mut self, time: Micros) {
        let time = time.min(LONGEST);
        self.counts.saturating_record(time);
        self.sum += time;
        self.max = self.max.max(time);
    }

    /// How many times it holds.
    pub fn count(&self) -> u64 {
        self.counts.len()
    }

    /// The mean, or 0 if it is empty.
    pub fn mean(&self) -> Micros {
        self.sum / self.count().max(1)
    }

    /// The longest.
    pub fn max(&self) -> Micros {
        self.max
    }

    /// The time that `percent` of the times do not exceed, to within 1%.
    pub fn percentile(&self, percent: f64) -> Micros {
        self.counts.value_at_percentile(percent).min(self.max)
    }

    /// Adjoining bars on a logarithmic scale, from the shortest time to the longest.
    pub fn bars(&self) -> Vec<Bar> {
        let edge = |step: u32| (f64::from(step) / BARS_PER_DOUBLING).exp2().ceil() as Micros;
        let mut edges = (0..).map(edge);
        let mut bars = vec![Bar { from: 0, to: 0, count: 0 }];
        for recorded in self.counts.iter_recorded() {
            let time = recorded.value_iterated_to().min(self.max);
            while let Some(bar) = bars.last_mut() {
                if time < bar.to {
                    bar.count += u64::from(recorded.count_at_value());
                    break;
                }
                let from = bar.to;
                bars.extend(edges.find(|&to| to > from).map(|to| Bar { from, to, count: 0 }));
            }
        }
        bars.into_iter().skip_while(|bar| bar.count == 0).collect()
    }
}
