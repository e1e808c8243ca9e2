//! Programs for a pool: settings, then gated submissions, releases, cancels, resizes and shutdowns.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use workcrew::prelude::*;

use crate::harness::{Subject, Words, pick};
use crate::outcome::{Watched, end, refusal};

const HOUR: Duration = Duration::from_secs(3600);

pub fn program(rng: &mut Rng) -> Vec<String> {
    let queue = pick(rng, &[(2, "unbounded"), (2, "handoff"), (2, "1"), (2, "2"), (1, "3"), (1, "5")]);
    let policy = pick(rng, &[(2, "abort"), (1, "caller_runs"), (1, "discard"), (1, "discard_oldest")]);
    let mut steps = Vec::new();
    loop {
        let (core, max, is_valid) = sizes(rng, queue);
        steps.push(format!("build {core} {max} {queue} {policy}"));
        if is_valid {
            break;
        }
    }
    let (length, retuning) = (rng.u32(10..45), rng.u32(0..3));
    for at in 0..length {
        let ending = u32::from(at > length / 2);
        let verbs = [
            (20, "submit"),
            (4, "execute"),
            (11, "release"),
            (4, "cancel"),
            (2 * retuning, "resize"),
            (retuning, "keep_alive"),
            (retuning, "core_timeout"),
            (retuning, "prestart"),
            (retuning, "prestart_all"),
            (2 * ending, "shutdown"),
            (ending, "shutdown_now"),
        ];
        let verb = pick(rng, &verbs);
        let arguments = match verb {
            "submit" => pick(rng, &[(4, "value"), (1, "failed"), (1, "panicked")]).into(),
            "execute" => pick(rng, &[(2, "value"), (1, "panicked")]).into(),
            "release" | "cancel" => rng.u32(..8).to_string(),
            "resize" => {
                let (core, max, _) = sizes(rng, queue);
                format!("{core} {max}")
            }
            "keep_alive" => pick(rng, &[(1, "zero"), (2, "instant"), (1, "hour")]).into(),
            "core_timeout" => rng.bool().to_string(),
            "shutdown_now" => pick(rng, &[(1, "run"), (1, "drop")]).into(),
            _ => String::new(),
        };
        steps.push(format!("{verb} {arguments}").trim_end().into());
    }
    // Enough releases for most programs to reach termination.
    steps.push("shutdown".into());
    steps.extend((0..10).map(|_| "release 0".into()));
    steps
}

/// Core and max, and whether they are valid, as they mostly are.
fn sizes(rng: &mut Rng, queue: &str) -> (u32, u32, bool) {
    let core = rng.u32(0..4);
    let reach = if queue == "unbounded" { core.max(1) } else { 5 };
    let max = if rng.u32(..10) == 0 { rng.u32(0..=5) } else { rng.u32(core.max(1)..=reach) };
    (core, max, (core.max(1)..=reach).contains(&max))
}

/// Whether the pool has a bound that can move either way, refuses when full and cannot grow instead.
pub fn aborts_at_a_fixed_size(program: &[String]) -> bool {
    let is_fixed = matches!(
        program[0].split(' ').collect::<Vec<_>>()[..],
        ["build", core, max, "2" | "3" | "5", "abort"] if core == max && core != "0"
    );
    is_fixed && !program.iter().any(|step| step.starts_with("resize"))
}

struct Task {
    progress: Arc<Mutex<&'static str>>,
    /// Dropping it releases the task.
    gate: Option<mpsc::Sender<()>>,
    /// `None` for a task given to `execute`.
    handle: Option<(Watched, Canceller)>,
}

#[derive(Default)]
pub struct PoolRun {
    // Before the pool, so that the gates open before its drop waits.
    tasks: Vec<Task>,
    pool: Option<ThreadPool>,
    capacity_error: isize,
}

impl PoolRun {
    pub fn with_capacity_off_by(capacity_error: isize) -> Self {
        Self { capacity_error, ..Self::default() }
    }

    fn build(&mut self, step: &Words<'_>) -> Result<(), BuildError> {
        let queue = match step.0[3] {
            "unbounded" => Queue::Unbounded,
            "handoff" => Queue::Handoff,
            _ => Queue::Bounded(step.parse::<usize>(3).saturating_add_signed(self.capacity_error)),
        };
        let policy = match step.0[4] {
            "abort" => WhenFull::Abort,
            "caller_runs" => WhenFull::CallerRuns,
            "discard" => WhenFull::Discard,
            _ => WhenFull::DiscardOldest,
        };
        let sized = ThreadPool::builder().core_threads(step.parse(1)).max_threads(step.parse(2));
        self.pool = Some(sized.keep_alive(HOUR).queue(queue).when_full(policy).on_error(|_| {}).build()?);
        Ok(())
    }

    fn submit(&mut self, pool: &ThreadPool, step: &Words<'_>) -> Result<(), RejectReason> {
        let (id, ending, submitter) = (self.tasks.len(), step.0[1].to_owned(), thread::current().id());
        let progress = Arc::new(Mutex::new("new"));
        let (gate, released) = mpsc::channel();
        let shared = Arc::clone(&progress);
        let body = move || {
            let report = |now| *shared.lock().unwrap() = now;
            if thread::current().id() == submitter {
                report("inline");
            } else {
                report("running");
                let _ = released.recv();
                report(if current::is_cancelled() { "interrupted" } else { "ended" });
            }
            end(&ending).map(|()| id.to_string())
        };
        let handle = if step.0[0] == "submit" {
            let handle = pool.submit_fallible(body).map_err(|refused| refused.reason())?;
            let canceller = handle.canceller();
            Some((Watched::new(handle), canceller))
        } else {
            pool.execute(move || drop(body())).map_err(|refused| refused.reason())?;
            None
        };
        self.tasks.push(Task { progress, gate: Some(gate), handle });
        Ok(())
    }

    fn release(&mut self, which: usize) {
        let is_running = |task: &&mut Task| *task.progress.lock().unwrap() == "running";
        let mut running: Vec<_> = self.tasks.iter_mut().filter(is_running).collect();
        if let Some(index) = which.checked_rem(running.len()) {
            running[index].gate = None;
        }
    }

    /// Counts from the newest task, because the old ones have mostly ended.
    fn cancel(&self, which: usize) -> bool {
        let task = self.tasks.iter().rev().cycle().nth(which);
        task.and_then(|task| task.handle.as_ref()).is_some_and(|(_, canceller)| canceller.cancel())
    }
}

fn validity(result: Result<(), BuildError>) -> String {
    if result.is_ok() { "ok" } else { "invalid" }.into()
}

impl Subject for PoolRun {
    fn apply(&mut self, step: &Words<'_>) -> String {
        let Some(pool) = self.pool.clone() else { return validity(self.build(step)) };
        match step.0[..] {
            ["submit" | "execute", _] => {
                return self.submit(&pool, step).map_or_else(refusal, |()| "accepted".into());
            }
            ["release", _] => self.release(step.parse(1)),
            ["cancel", _] => return self.cancel(step.parse(1)).to_string(),
            ["resize", _, _] => return validity(pool.resize(step.parse(1), step.parse(2))),
            ["keep_alive", "zero"] => return validity(pool.set_keep_alive(Duration::ZERO)),
            ["keep_alive", "instant"] => return validity(pool.set_keep_alive(Duration::from_nanos(1))),
            ["keep_alive", "hour"] => return validity(pool.set_keep_alive(HOUR)),
            ["core_timeout", _] => return validity(pool.set_core_timeout(step.parse(1))),
            ["prestart"] => return pool.prestart().to_string(),
            ["prestart_all"] => return pool.prestart_all().to_string(),
            ["shutdown"] => pool.shutdown(),
            ["shutdown_now", fate] => {
                let returned = pool.shutdown_now();
                let count = returned.len();
                returned.into_iter().take(usize::from(fate == "run")).for_each(Job::run);
                return count.to_string();
            }
            _ => unreachable!("unknown step {:?}", step.0),
        }
        "ok".into()
    }

    fn observe(&mut self) -> String {
        let Some(pool) = &self.pool else { return "no pool".into() };
        let Stats { threads, active, idle, largest, queued, completed, rejected, .. } = pool.stats();
        let describe = |(id, task): (usize, &mut Task)| {
            let outcome = task.handle.as_mut().map_or("unseen", |(watched, _)| watched.outcome());
            format!("{id}:{}:{outcome}", task.progress.lock().unwrap())
        };
        let tasks: Vec<_> = self.tasks.iter_mut().enumerate().map(describe).collect();
        format!(
            "threads {threads} active {active} idle {idle} largest {largest} queued {queued} \
             completed {completed} rejected {rejected} shutdown {} terminated {} tasks {}",
            pool.is_shutdown(),
            pool.is_terminated(),
            tasks.join(" ")
        )
    }
}
