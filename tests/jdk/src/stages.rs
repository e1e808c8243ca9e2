//! Random graphs of stages, which grow while their sources complete, fail and are cancelled.
//!
//! Every stage is shared with the observer. A cancel therefore stops at the stage itself, as it does in Java.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use workcrew::prelude::*;

use crate::harness::{Subject, Words, pick};
use crate::outcome::{Watched, name, panic_quietly};

/// Stands for the executor among a stage's ancestors.
const EXECUTOR: u64 = 1 << 63;
const STEPS: [(u32, &str); 18] = [
    (8, "promise"),
    (1, "ready"),
    (1, "failed"),
    (4, "map"),
    (1, "try_map"),
    (3, "map_on"),
    (1, "map_refused"),
    (3, "recover"),
    (2, "handle"),
    (2, "when_complete"),
    (3, "and_then"),
    (3, "combine"),
    (3, "all_of"),
    (3, "any_of"),
    (4, "complete"),
    (2, "fail"),
    (3, "cancel"),
    (2, "run_jobs"),
];

pub fn program(rng: &mut Rng) -> Vec<String> {
    let mut steps = vec!["promise".to_owned()];
    let mut promises = vec![0];
    // For each stage, a bit for itself and for each stage that it depends on.
    let mut ancestors = vec![1_u64];
    for _ in 0..rng.u32(5..35) {
        let (verb, id) = (pick(rng, &STEPS), ancestors.len());
        let arity = match verb {
            "complete" | "fail" | "cancel" | "run_jobs" => {
                let target =
                    if verb == "cancel" { rng.usize(..id) } else { promises[rng.usize(..promises.len())] };
                steps.push(if verb == "run_jobs" { verb.into() } else { format!("{verb} {target}") });
                continue;
            }
            "promise" | "ready" | "failed" => 0,
            "and_then" | "combine" => 2,
            "all_of" | "any_of" => rng.u32(..5),
            _ => 1,
        };
        let mut step = verb.to_owned();
        let mut inherited = if verb == "map_on" { EXECUTOR } else { 0 };
        for input in (0..arity).map(|_| rng.usize(..id)) {
            // Neither side promises an order among the dependents of one stage, so those must not race.
            if verb != "any_of" || inherited & ancestors[input] == 0 {
                inherited |= ancestors[input];
                step += &format!(" {input}");
            }
        }
        promises.extend((verb == "promise").then_some(id));
        ancestors.push(inherited | 1 << id);
        steps.push(step + pick(rng, &[(9, " value"), (1, " panicked")]));
    }
    rng.shuffle(&mut promises);
    steps.extend(promises.iter().map(|promise| format!("complete {promise}")));
    steps.push("run_jobs".into());
    steps
}

/// Holds its jobs until the step `run_jobs`.
#[derive(Clone, Default)]
struct Manual(Arc<Mutex<VecDeque<Job>>>);

impl Manual {
    fn next(&self) -> Option<Job> {
        self.0.lock().unwrap().pop_front()
    }
}

impl Executor for Manual {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        self.0.lock().unwrap().push_back(job);
        Ok(())
    }
}

#[derive(Clone)]
struct Full;

impl Executor for Full {
    fn execute_job(&self, job: Job) -> Result<(), Rejected<Job>> {
        Err(Rejected::new(RejectReason::QueueFull, job))
    }
}

struct Stage {
    shared: SharedHandle<String>,
    watched: Watched,
    canceller: Canceller,
    calls: Arc<AtomicU32>,
}

#[derive(Default)]
pub struct StageRun {
    stages: Vec<Stage>,
    promises: HashMap<usize, Promise<String>>,
    executor: Manual,
}

impl StageRun {
    fn make(&mut self, step: &Words<'_>, calls: Arc<AtomicU32>) -> Handle<String> {
        let (id, panics) = (self.stages.len(), step.0.last() == Some(&"panicked"));
        let call = move |input: String| {
            calls.fetch_add(1, Relaxed);
            if panics { panic_quietly(format!("panic{id}")) } else { format!("{id}({input})") }
        };
        let input = |index| self.stages[step.parse::<usize>(index)].shared.clone().into_handle();
        let inputs = || (1..step.0.len() - 1).map(input);
        match step.0[0] {
            "promise" => {
                let (promise, handle) = Promise::new();
                self.promises.insert(id, promise);
                handle
            }
            "ready" => Handle::ready(format!("r{id}")),
            "failed" => Handle::failed(failure(id)),
            "map" => input(1).map(call),
            "try_map" => input(1).try_map(move |value| {
                call(value);
                Err(failure(id))
            }),
            "map_on" => input(1).map_on(&self.executor, call),
            "map_refused" => input(1).map_on(&Full, call),
            "recover" => input(1).recover(move |error| call(name(&error))),
            "handle" => input(1).handle(move |outcome| call(outcome.unwrap_or_else(|error| name(&error)))),
            "when_complete" => input(1).when_complete(move |_| drop(call(String::new()))),
            "and_then" => {
                let inner = input(2);
                input(1).and_then(move |value| {
                    call(value);
                    inner
                })
            }
            "combine" => input(1).combine(input(2), move |a, b| call(format!("{a},{b}"))),
            "all_of" => all_of(inputs()).map(move |values| call(values.join(","))),
            "any_of" => any_of(inputs()).map(call),
            verb => unreachable!("unknown step {verb}"),
        }
    }
}

fn failure(id: usize) -> TaskError {
    TaskError::failed(format!("e{id}"))
}

impl Subject for StageRun {
    fn apply(&mut self, step: &Words<'_>) -> String {
        match step.0[..] {
            ["complete", id] => return self.promises[&step.parse(1)].complete(format!("p{id}")).to_string(),
            ["fail", _] => return self.promises[&step.parse(1)].fail(failure(step.parse(1))).to_string(),
            ["cancel", _] => return self.stages[step.parse::<usize>(1)].canceller.cancel().to_string(),
            ["run_jobs"] => std::iter::from_fn(|| self.executor.next()).for_each(Job::run),
            _ => {
                let calls = Arc::default();
                let handle = self.make(step, Arc::clone(&calls));
                let canceller = handle.canceller();
                let shared = handle.share();
                self.stages.push(Stage {
                    watched: Watched::new(shared.clone().into_handle()),
                    shared,
                    canceller,
                    calls,
                });
            }
        }
        "ok".into()
    }

    fn observe(&mut self) -> String {
        let describe = |(id, stage): (usize, &mut Stage)| {
            format!("{id}:{}:{}", stage.calls.load(Relaxed), stage.watched.outcome())
        };
        self.stages.iter_mut().enumerate().map(describe).collect::<Vec<_>>().join(" ")
    }
}
