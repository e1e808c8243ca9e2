//! Programs for a one-thread scheduled pool: the order of delayed tasks, and the shutdown policies.
//!
//! The thread is held until the step `open`, so that what has run never depends on how fast the machine is.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use workcrew::prelude::*;

use crate::harness::{Subject, Words, pick};
use crate::outcome::{Watched, end, refusal};

const HOUR: Duration = Duration::from_secs(3600);

pub fn program(rng: &mut Rng) -> Vec<String> {
    let (keep_delayed, keep_periodic, count) = (rng.bool(), rng.bool(), rng.usize(1..9));
    let mut build = format!("build {keep_delayed} {keep_periodic}");
    for _ in 0..count {
        let kind = pick(rng, &[(4, "once"), (1, "rate"), (1, "pause")]);
        let ticks = pick(rng, &[(1, "0"), (2, "1"), (2, "2"), (2, "3"), (2, "far")]);
        let ending = pick(rng, &[(4, "value"), (1, "failed"), (1, "panicked")]);
        build += &format!(" {kind} {ticks} {ending}");
    }
    let mut steps = vec![build];
    // Before `elapse`, nobody knows which timers are due, and so which of them an orderly shutdown would cancel.
    for (may_shut_down, next) in [(keep_delayed, "elapse"), (true, "open"), (true, "shutdown_now")] {
        for _ in 0..rng.u32(..4) {
            let shutdown = 4 * u32::from(may_shut_down);
            steps.push(
                match pick(rng, &[(8, "cancel"), (2, "probe"), (shutdown, "shutdown"), (1, "shutdown_now")]) {
                    "cancel" => format!("cancel {}", rng.usize(..count)),
                    verb => verb.into(),
                },
            );
        }
        steps.push(next.into());
    }
    steps
}

struct Rig {
    /// Dropping it frees the pool's thread, so it comes before the pool.
    gate: Option<mpsc::Sender<()>>,
    pool: ThreadPool,
    timers: Vec<(Watched, Canceller)>,
    order: Arc<Mutex<Vec<usize>>>,
    all_due: Instant,
}

impl Rig {
    /// The order is defined only if every timer is set within one tick. `None` says that they were not.
    fn build(step: &Words<'_>, tick: Duration) -> Option<Self> {
        let builder = ThreadPool::builder().core_threads(1).on_error(|_| {});
        let builder = builder.run_delayed_after_shutdown(step.parse(1));
        let pool = builder.run_periodic_after_shutdown(step.parse(2)).build().unwrap();
        let ((gate, opened), (report, held)) = (mpsc::channel::<()>(), mpsc::channel());
        let hold = move || {
            report.send(()).unwrap();
            let _ = opened.recv();
        };
        pool.execute(hold).unwrap();
        held.recv().unwrap();

        let began = Instant::now();
        let mut rig =
            Self { gate: Some(gate), pool, timers: Vec::new(), order: Arc::default(), all_due: began };
        for timer in step.0[3..].chunks(3) {
            let near = timer[1].parse::<u32>().ok().map(|ticks| tick * ticks);
            rig.schedule(timer[0], near.unwrap_or(HOUR), timer[2].into());
            rig.all_due = rig.all_due.max(Instant::now() + near.unwrap_or_default());
        }
        if began.elapsed() < tick {
            return Some(rig);
        }
        rig.pool.shutdown_now();
        None
    }

    fn schedule(&mut self, kind: &str, delay: Duration, ending: String) {
        let (id, order) = (self.timers.len(), Arc::clone(&self.order));
        let body = move || {
            order.lock().unwrap().push(id);
            end(&ending)
        };
        let handle = match kind {
            "rate" => self.pool.schedule_at_fixed_rate(delay, HOUR, body).unwrap(),
            "pause" => self.pool.schedule_with_fixed_delay(delay, HOUR, body).unwrap(),
            _ => self.pool.schedule_fallible(delay, body).unwrap(),
        };
        let canceller = handle.canceller();
        self.timers.push((Watched::new(handle.map(move |()| id.to_string())), canceller));
    }
}

#[derive(Default)]
pub struct TimerRun(Option<Rig>);

impl Subject for TimerRun {
    fn apply(&mut self, step: &Words<'_>) -> String {
        let Some(rig) = &mut self.0 else {
            self.0 = (0..).find_map(|doublings| Rig::build(step, Duration::from_millis(1 << doublings)));
            return "ok".into();
        };
        match step.0[0] {
            "elapse" => thread::sleep(rig.all_due.saturating_duration_since(Instant::now())),
            "open" => rig.gate = None,
            "cancel" => return rig.timers[step.parse::<usize>(1)].1.cancel().to_string(),
            "probe" => match rig.pool.schedule(HOUR, || ()) {
                Ok(probe) => assert!(probe.cancel()),
                Err(refused) => return refusal(refused.reason()),
            },
            "shutdown" => rig.pool.shutdown(),
            "shutdown_now" => return rig.pool.shutdown_now().len().to_string(),
            verb => unreachable!("unknown step {verb}"),
        }
        "ok".into()
    }

    fn observe(&mut self) -> String {
        let Rig { gate, pool, timers, order, .. } = self.0.as_mut().expect("the first step builds");
        let outcomes: Vec<_> = timers.iter_mut().map(|(watched, _)| watched.outcome()).collect();
        let order = order.lock().unwrap().clone();
        // A series enters the order during its run, and is a waiting timer again only once that has ended.
        if gate.is_none() && pool.stats().active > 0 {
            return "still running".into();
        }
        format!(
            "order {order:?} shutdown {} terminated {} timers {}",
            pool.is_shutdown(),
            pool.is_terminated(),
            outcomes.join(" ")
        )
    }
}
