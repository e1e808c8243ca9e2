//! What is measured: a workload and its sizes.

use serde::{Deserialize, Serialize};

use crate::kernel::{Kernel, spin};
use crate::{checksum, flat, fork};

/// The bound on waiting tasks in the two bounded workloads.
pub const QUEUE_CAPACITY: usize = 1024;

/// The closure sizes, in bytes, that are compiled in.
pub const CLOSURE_SIZES: [usize; 5] = [0, 8, 40, 128, 512];

/// A way of using a pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Workload {
    /// Fire and forget, from threads outside the pool.
    Execute,
    /// Fire and forget, from one task on each worker.
    ExecuteInside,
    /// `Execute` through a bounded queue; the submitter runs what does not fit.
    CallerRuns,
    /// `Execute` through a bounded queue; the submitter waits for room.
    Block,
    /// Submit every task, then read each result.
    Submit,
    /// Submit one task and read its result before the next.
    RoundTrip,
    /// Collect the results of one batch after another.
    InvokeAll,
    /// Take the first result of one batch after another. `tasks` counts the calls.
    InvokeAny,
    /// Schedule every timer, then cancel each.
    Timers,
    /// Build a chain of stages on a promise, then complete it.
    Chain,
    /// Deal tasks out to lanes that each run theirs in order.
    Serial,
    /// Spawn futures that yield once, then read each result.
    Spawn,
    /// `Spawn` from a future on the pool.
    SpawnInside,
    /// Fibonacci with a join at every call. `tasks` counts the joins.
    Fib,
    /// The sum of a balanced tree, with a join at every inner node. `tasks` counts the nodes.
    TreeSum,
    /// A merge sort with a join at every split. `tasks` counts the elements.
    MergeSort,
    /// Real work as one batch.
    RealBatch,
    /// Real work, halved by joins down to single tasks.
    RealJoin,
    /// A burst that leaves a distant timer behind, after which the harness watches for wake-ups.
    Idle,
    /// One task a millisecond.
    Trickle,
    /// Timers that record how late they ran.
    Lateness,
}

/// A workload at one size. Every contestant of a row gets the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    pub workload: Workload,
    /// What a round's cost is divided by.
    pub tasks: usize,
    pub workers: usize,
    pub submitters: usize,
    pub batch: usize,
    pub lanes: usize,
    /// One of [`CLOSURE_SIZES`].
    pub closure_bytes: usize,
    pub kernel: Kernel,
    /// How much each task computes, in the kernel's own units.
    pub effort: u32,
}

impl Case {
    /// Tiny tasks from one submitter to one worker.
    pub fn new(workload: Workload, tasks: usize) -> Self {
        let kernel = Kernel::Spin;
        Self {
            workload,
            tasks,
            workers: 1,
            submitters: 1,
            batch: 1,
            lanes: 1,
            closure_bytes: 8,
            kernel,
            effort: 0,
        }
    }

    /// Rounds `tasks` to the nearest amount below that the workload can do exactly.
    pub fn rounded(self) -> Self {
        let tasks = match self.workload {
            Workload::InvokeAll => (self.tasks / self.batch).max(1) * self.batch,
            Workload::Fib => fork::fib_joins(fork::fib_argument(self.tasks)),
            _ => self.tasks,
        };
        Self { tasks, ..self }
    }

    /// The right answer, worked out on this thread with no pool.
    pub fn answer(&self) -> u64 {
        let indices = 0..self.tasks;
        match self.workload {
            Workload::Timers | Workload::Lateness => self.tasks as u64,
            Workload::Chain => indices.fold(0, |value, _| flat::chain_step(value)),
            Workload::Fib => fork::serial_fib(fork::fib_argument(self.tasks)),
            Workload::TreeSum => checksum(1..=self.tasks as u64),
            Workload::MergeSort => fork::sorted_answer(self.tasks),
            Workload::RealBatch | Workload::RealJoin => checksum(indices.map(self.real_work())),
            _ if self.closure_bytes == 0 => spin(0, self.effort).wrapping_mul(self.tasks as u64),
            _ => checksum(indices.map(|index| spin(index as u64, self.effort))),
        }
    }

    /// The task at each index of a real-work case.
    pub fn real_work(&self) -> impl Fn(usize) -> u64 + Copy + Send + Sync + use<> {
        let Self { kernel, effort, tasks, .. } = *self;
        move |index| kernel.run(index, tasks, effort)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_rounded_to_whole_batches_and_whole_recursions() {
        assert_eq!(Case { batch: 64, ..Case::new(Workload::InvokeAll, 1000) }.rounded().tasks, 960);
        assert_eq!(Case { batch: 64, ..Case::new(Workload::InvokeAll, 10) }.rounded().tasks, 64);
        let fib = Case::new(Workload::Fib, 4_000_000).rounded();
        assert_eq!((fib.tasks, fib.answer()), (3_524_577, 2_178_309));
    }

    #[test]
    fn a_lost_task_changes_the_answer() {
        for closure_bytes in CLOSURE_SIZES {
            let answer = |tasks| Case { closure_bytes, ..Case::new(Workload::Execute, tasks) }.answer();
            assert_ne!(answer(0), answer(1));
            assert_ne!(answer(99), answer(100));
        }
    }
}
