//! Every row with its size and target, and those that the command line chooses.

use std::time::Duration;

use anyhow::{Result, ensure};
use workcrew_bench_workload::{Kernel, Workload::*};

use crate::options::{Sizes, matches};
use crate::rows::{Baseline, Group, LEVEL, NEARLY_LEVEL, Row, Target};
use crate::sweep;

/// At most half as much again.
const HALF_AGAIN: f64 = 1.0 / 1.5;
/// Workers for each core in the rows with more threads than cores.
const CROWDING: usize = 4;

fn speed() -> Vec<Row> {
    let against = |peer, ratio| Target { peer: Some(peer), ratio };
    vec![
        Row::new("execute", Execute, 500_000, 4.0),
        Row::new("execute-many", Execute, 200_000, 2.0).with(|row| row.case.submitters = 4),
        Row::new("execute-inside", ExecuteInside, 200_000, 2.0),
        Row::new("caller-runs", CallerRuns, 200_000, 3.0),
        Row::new("block", Block, 200_000, 3.0),
        Row::new("submit", Submit, 100_000, 2.5),
        Row::new("invoke-all", InvokeAll, 32_000, 4.0).with(|row| row.case.batch = 64),
        Row::new("invoke-all-large", InvokeAll, 160_000, LEVEL).with(|row| row.case.batch = 8000),
        Row::new("invoke-any", InvokeAny, 1000, 3.0).with(|row| row.case.batch = 8),
        Row::new("round-trip", RoundTrip, 1000, 3.0),
        Row::new("timers", Timers, 100_000, 2.0),
        Row::new("chain", Chain, 100_000, LEVEL),
        Row::new("serial", Serial, 200_000, 2.0),
        Row::new("serial-many", Serial, 200_000, 2.0).with(|row| row.case.lanes = 1000),
        Row::new("spawn", Spawn, 100_000, 2.0),
        Row::new("spawn-inside", SpawnInside, 100_000, 2.0),
        Row::new("fib", Fib, 3_524_577, LEVEL)
            .with(|row| row.targets = vec![against("chili", 1.1), against("rayon", 3.0)]),
        Row::new("tree-sum", TreeSum, (1 << 20) - 1, LEVEL),
        Row::new("merge-sort", MergeSort, 500_000, NEARLY_LEVEL),
    ]
}

fn real_work() -> Vec<Row> {
    let kinds = [
        ("hash", Kernel::Hash, 4000, 10),
        ("skewed", Kernel::SkewedHash, 400, 100),
        ("mandelbrot", Kernel::Mandelbrot, 48, 1000),
        ("sort", Kernel::Sort, 6, 10_000),
    ];
    let rows = kinds.into_iter().flat_map(|(name, kernel, tasks, micros)| {
        [("batch", RealBatch), ("join", RealJoin)].map(|(way, workload)| {
            Row::new(format!("{name}-{way}"), workload, tasks, NEARLY_LEVEL).with(|row| {
                (row.group, row.case.kernel, row.task_length) =
                    (Group::Real, kernel, Duration::from_micros(micros));
            })
        })
    });
    rows.collect()
}

/// Smaller copies of some speed rows, which need only stay level.
fn variants(prefix: &str, names: &[&str], change: impl Fn(&mut Row)) -> Vec<Row> {
    let variant = |row: Row| {
        let (name, case) = (format!("{prefix}-{}", row.name), row.case);
        let tasks = if case.workload == Fib { case.tasks } else { case.tasks.min(100_000) };
        Row::new(name, case.workload, tasks, LEVEL).with(|row| row.case.batch = case.batch).with(&change)
    };
    speed().into_iter().filter(|row| names.contains(&row.name.as_str())).map(variant).collect()
}

fn guards() -> Vec<Row> {
    let under_load = ["execute", "round-trip", "fib"];
    let mut rows = vec![
        Row::new("idle", Idle, 10_000, LEVEL),
        Row::new("trickle", Trickle, 100, HALF_AGAIN),
        Row::new("lateness", Lateness, 500, LEVEL),
        Row::new("scale-execute", Execute, 10_000_000, HALF_AGAIN)
            .with(|row| row.baseline = Some(Baseline::Smaller)),
        Row::new("scale-submit", Submit, 10_000_000, HALF_AGAIN)
            .with(|row| row.baseline = Some(Baseline::Smaller)),
    ];
    rows.extend(variants("crowded", &under_load, |row| row.case.workers *= CROWDING));
    rows.extend(variants("neighbour", &under_load, |row| row.neighbour = true));
    rows.into_iter().map(|row| row.with(|row| row.group = Group::Guards)).collect()
}

fn browser() -> Vec<Row> {
    let scaling = Row::new("browser-scaling", RealBatch, 96, 1.8).with(|row| {
        (row.case.workers, row.case.kernel) = (2, Kernel::Mandelbrot);
        (row.task_length, row.baseline) = (Duration::from_millis(1), Some(Baseline::OneWorker));
    });
    let rows = [
        Row::new("browser-execute", Execute, 200_000, 5.0),
        Row::new("browser-submit", Submit, 100_000, 5.0),
        scaling,
    ];
    rows.map(|row| row.with(|row| row.group = Group::Browser)).into()
}

/// Every row, before sizing.
pub fn all() -> Vec<Row> {
    let main_rows = |group: Group| {
        variants(&group.to_string(), &["execute", "submit", "invoke-all"], |row| row.group = group)
    };
    [
        speed(),
        real_work(),
        main_rows(Group::Ways),
        main_rows(Group::Tracing),
        variants("tracing-span", &["execute", "submit"], |row| {
            (row.group, row.in_span) = (Group::Tracing, true)
        }),
        guards(),
        sweep::rows(),
        browser(),
    ]
    .concat()
}

pub struct Selection {
    pub rows: Vec<Row>,
    pub floors: bool,
}

/// The rows that the command line names, at its sizes.
pub fn select(patterns: &[String], sizes: &Sizes) -> Result<Selection> {
    let names =
        |pattern: &str, row: &Row| matches(pattern, &row.name) || matches(pattern, &row.group.to_string());
    let mut rows = all();
    for pattern in patterns {
        let known = matches(pattern, "floors") || rows.iter().any(|row| names(pattern, row));
        ensure!(known, "there is no row or group `{pattern}`; `--list '*'` shows them all");
    }
    rows.retain(|row| match patterns {
        [] => row.group.is_default(),
        _ => patterns.iter().any(|pattern| names(pattern, row)),
    });
    let floors = patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, "floors"));
    Ok(Selection { rows: rows.into_iter().map(|row| row.sized(sizes)).collect(), floors })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(patterns: &[&str], sizes: &Sizes) -> Result<Vec<Row>> {
        Ok(select(&patterns.iter().map(ToString::to_string).collect::<Vec<_>>(), sizes)?.rows)
    }

    #[test]
    fn rows_are_chosen_by_name_prefix_or_group() {
        let names = |patterns| {
            Vec::from_iter(chosen(patterns, &Sizes::default()).unwrap().into_iter().map(|row| row.name))
        };
        assert_eq!(names(&["Invoke_All"]), ["invoke-all"]);
        assert_eq!(names(&["serial*", "fib"]), ["serial", "serial-many", "fib"]);
        assert_eq!(names(&["ways"]), ["ways-execute", "ways-submit", "ways-invoke-all"]);
        let error = chosen(&["fob"], &Sizes::default()).err().unwrap();
        assert!(error.to_string().contains("`fob`"));
    }

    #[test]
    fn names_are_unique() {
        let rows = all();
        assert_eq!(std::collections::BTreeSet::from_iter(rows.iter().map(|row| &row.name)).len(), rows.len());
    }

    #[test]
    fn a_title_tells_only_the_sizes_that_its_workload_uses() {
        let sizes = Sizes { tasks: Some(5000), submitters: Some(3), ..Sizes::default() };
        let titles = Vec::from_iter(chosen(&["execute", "chain"], &sizes).unwrap().iter().map(Row::title));
        assert_eq!(titles, ["`execute` 5,000, 3 submitters", "build and complete 5,000 stages"]);
    }
}
