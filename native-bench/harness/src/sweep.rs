//! Sizes that the engine was not tuned on. One thing varies at a time, and every cell should be level or better.

use std::time::Duration;

use workcrew_bench_workload::Workload::{self, *};

use crate::rows::{Group, LEVEL, NEARLY_LEVEL, Row};

/// About how much computing a round of longer tasks holds.
const ROUND_WORK: Duration = Duration::from_millis(40);
/// From this length on, the tasks take nearly all of the time.
const LONG_TASK: Duration = Duration::from_micros(10);
const TASKS: usize = 30_000;

pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for batch in [1, 7, 200, 3000, 100_000] {
        rows.push(cell("batch", batch, InvokeAll).with(|row| {
            (row.case.batch, row.case.tasks) = (batch, TASKS.min(batch * 500));
        }));
    }
    for bytes in [0, 40, 128, 512] {
        let sized = |workload| cell("bytes", bytes, workload).with(|row| row.case.closure_bytes = bytes);
        rows.extend([Execute, Submit].map(sized));
    }
    for length in [100, 2000, 50_000, 10_000_000].map(Duration::from_nanos) {
        let label = humantime::format_duration(length);
        rows.extend([Execute, Submit, InvokeAll].map(|workload| {
            cell("length", &label, workload).with(|row| {
                row.task_length = length;
                row.case.tasks = TASKS.min(ROUND_WORK.div_duration_f64(length) as usize);
                row.case.batch = row.case.batch.min(row.case.tasks);
                row.targets[0].ratio = if length >= LONG_TASK { NEARLY_LEVEL } else { LEVEL };
            })
        }));
    }
    for workers in [1, 3, 16] {
        let sized = |workload| cell("workers", workers, workload).with(|row| row.case.workers = workers);
        rows.extend([Execute, Submit, InvokeAll, Fib].map(sized));
    }
    for submitters in [2, 3, 8] {
        let sized =
            |workload| cell("submitters", submitters, workload).with(|row| row.case.submitters = submitters);
        rows.extend([Execute, Submit].map(sized));
    }
    rows
}

fn cell(axis: &str, value: impl std::fmt::Display, workload: Workload) -> Row {
    let (name, tasks) = match workload {
        Execute => ("execute", TASKS),
        Submit => ("submit", TASKS),
        InvokeAll => ("invoke-all", TASKS),
        _ => ("fib", 1_346_268),
    };
    Row::new(format!("{axis}-{value}-{name}"), workload, tasks, LEVEL).with(|row| {
        (row.group, row.case.batch) = (Group::Sweep, 200);
    })
}
