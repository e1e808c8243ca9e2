//! Who takes part in a row.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use workcrew_bench_workload::{Case, Workload::*};

use crate::catalogue;
use crate::options::matches;
use crate::rows::{Baseline, Group, Row};

pub const OURS: &str = "workcrew";
/// How many times smaller the round of [`Baseline::Smaller`] is.
const SCALE: usize = 100;
/// workerpool sends two messages for each task, so a full-sized round would take it many seconds.
const WORKERPOOL_TASKS: usize = 2000;

/// Where a contestant runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Native,
    Jvm,
    Browser,
}

#[derive(Clone)]
pub struct Entrant {
    /// What its process knows it by.
    pub contestant: &'static str,
    /// What tables call it.
    pub label: String,
    pub host: Host,
    pub case: Case,
    /// Whether this is what the row judges, rather than what it is judged against.
    pub ours: bool,
}

/// Every peer that can do this work.
fn peers(case: &Case) -> Vec<&'static str> {
    const POOLS: [&str; 8] =
        ["rayon", "tokio", "tokio-blocking", "async-executor", "threadpool", "qubit", "jdk-tpe", "jdk-fjp"];
    match case.workload {
        Execute | ExecuteInside => POOLS.to_vec(),
        RoundTrip => [&POOLS[..], &["affinitypool"]].concat(),
        Submit | InvokeAll => [&POOLS[..], &["affinitypool", "async-executor-many"]].concat(),
        CallerRuns | Block => vec!["crossbeam-channel", "qubit", "jdk-tpe", "jdk-tpe-array"],
        InvokeAny => vec!["rayon", "tokio", "jdk-tpe", "jdk-fjp"],
        Timers => vec!["tokio", "jdk-scheduled", "jdk-fjp"],
        Lateness => vec!["jdk-scheduled", "jdk-fjp"],
        Chain => vec!["jdk-future"],
        // A single-thread executor for each lane may not have more threads than the others have workers.
        Serial if case.lanes <= case.workers => vec!["tokio", "jdk-single", "jdk-fjp"],
        Serial => vec!["tokio", "jdk-fjp"],
        Spawn | SpawnInside => vec!["tokio", "async-executor", "jdk-virtual"],
        Fib | TreeSum => vec!["chili", "rayon", "jdk-fjp"],
        MergeSort | RealJoin => vec!["chili", "rayon"],
        RealBatch => vec!["rayon"],
        Trickle => vec!["threadpool"],
        Idle => vec![],
    }
}

pub fn entrants(row: &Row) -> Vec<Entrant> {
    let case = row.case;
    let entrant = |contestant: &'static str| {
        let host = match row.group {
            Group::Browser => Host::Browser,
            _ if contestant.starts_with("jdk") => Host::Jvm,
            _ => Host::Native,
        };
        Entrant { contestant, label: contestant.to_owned(), host, case, ours: contestant.starts_with(OURS) }
    };
    if let Some(baseline) = row.baseline {
        let (label, case) = match baseline {
            Baseline::Smaller => {
                let tasks = case.tasks.div_ceil(SCALE);
                (format!("{OURS} at {}", indicatif::HumanCount(tasks as u64)), Case { tasks, ..case })
            }
            Baseline::OneWorker => (format!("{OURS} on 1 worker"), Case { workers: 1, ..case }),
        };
        return vec![entrant(OURS), Entrant { label, case, ours: false, ..entrant(OURS) }];
    }
    if row.group == Group::Browser {
        // Its tasks are written in JavaScript, so only empty ones are the same work.
        let workerpool = (case.effort == 0).then(|| Entrant {
            case: Case { tasks: case.tasks.min(WORKERPOOL_TASKS), ..case },
            ..entrant("workerpool")
        });
        return [OURS, "workcrew-main-thread", "rayon"].map(entrant).into_iter().chain(workerpool).collect();
    }
    if row.in_span {
        return ["workcrew-in-span", "rayon-in-span", "tokio-in-span", "threadpool-in-span"]
            .map(entrant)
            .into();
    }
    let ours: &[&str] = match (row.group, case.workload) {
        (Group::Ways, Execute) => &[OURS, "workcrew-dyn", "workcrew-hooks"],
        (Group::Ways, _) => &[OURS, "workcrew-dyn", "workcrew-hooks", "workcrew-await"],
        (_, Chain) => &[OURS, "workcrew-separate"],
        _ => &[OURS],
    };
    ours.iter().copied().chain(peers(&case)).map(entrant).collect()
}

/// Leaves in each row our own entrants and the peers that the command line names, if it names any.
pub fn narrow(mut rows: Vec<Row>, patterns: &[String]) -> Result<Vec<Row>> {
    let all = catalogue::all();
    let known: BTreeSet<&str> = all.iter().flat_map(entrants).map(|entrant| entrant.contestant).collect();
    for pattern in patterns {
        ensure!(
            known.iter().any(|name| matches(pattern, name)),
            "there is no contestant `{pattern}`; they are {}",
            Vec::from_iter(known).join(", ")
        );
    }
    let named = |name| patterns.is_empty() || patterns.iter().any(|pattern| matches(pattern, name));
    for row in &mut rows {
        row.entrants.retain(|entrant| entrant.contestant.starts_with(OURS) || named(entrant.contestant));
    }
    Ok(rows)
}
