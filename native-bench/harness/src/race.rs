//! Measures one row: warms its contestants up, then takes them in turn.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;

use crate::options::Options;
use crate::process::{self, Launcher, NEIGHBOUR, Process, Sample};
use crate::roster::{Entrant, Host};
use crate::rows::{Metric, Row};
use crate::verdict::{self, Record, RowResult};
use crate::watch;

/// Rounds that everyone runs before a distant peer may retire.
const QUALIFYING_ROUNDS: usize = 3;
/// A peer retires if in every qualifying round it cost this many times the best peer's.
const RETIRING_FACTOR: f64 = 1.5;
/// Rounds that a row runs even when its time is up.
const MIN_ROUNDS: usize = 7;
/// How long an idle pool has to finish spinning and give memory back, and then how long it is watched.
const IDLE_WINDOW: Duration = Duration::from_millis(1500);

/// A contestant warms up for at least this many rounds, and this long. A JIT compiler needs both.
fn warm_up_for(host: Host) -> (usize, Duration) {
    match host {
        Host::Native => (1, Duration::from_millis(30)),
        Host::Jvm => (3, Duration::from_millis(400)),
        Host::Browser => (3, Duration::from_millis(1000)),
    }
}

struct Runner<'a> {
    entrant: &'a Entrant,
    /// `None` between heats, and once it has failed or retired.
    process: Option<Process>,
    expected: u64,
    record: Record,
}

impl Runner<'_> {
    fn round(&mut self) -> Option<Sample> {
        let sample = self.process.as_mut()?.round(self.expected);
        if let Err(error) = &sample {
            (self.process, self.record.failure) = (None, Some(error.to_string()));
            self.record.samples.clear();
        }
        sample.ok()
    }

    fn warm_up(&mut self) {
        let (rounds, time) = warm_up_for(self.entrant.host);
        // The first round also waits for the process to start, so its time does not count.
        let Some(first) = self.round() else { return };
        let (start, mut done) = (Instant::now() - Duration::from_nanos(first.wall_ns), 1);
        while (done < rounds || start.elapsed() < time) && self.round().is_some() {
            done += 1;
        }
    }

    fn idle_wake_ups(&self) -> Option<u64> {
        let process = self.process.as_ref()?.id();
        thread::sleep(IDLE_WINDOW);
        let before = watch::context_switches(process)?;
        thread::sleep(IDLE_WINDOW);
        // A thread that ends takes its count along, and had to wake to end.
        Some(watch::context_switches(process)?.abs_diff(before))
    }
}

pub fn run(row: &Row, launcher: &Launcher, options: &Options, progress: &ProgressBar) -> Result<RowResult> {
    let answer = row.case.answer();
    let work = row.task_length.mul_f64(row.case.tasks as f64);
    let runners = row.entrants.iter().filter(|entrant| launcher.has(entrant.host)).map(|entrant| {
        let expected = if entrant.case == row.case { answer } else { entrant.case.answer() };
        Runner { entrant, process: None, expected, record: Record::new(entrant) }
    });
    let mut runners: Vec<_> = runners.collect();
    for heat in 0..options.heats {
        for runner in
            runners.iter_mut().filter(|runner| !runner.record.retired && runner.record.failure.is_none())
        {
            progress.set_message(format!("{}: warming up {}", row.name, runner.entrant.label));
            runner.process = Some(Process::start(launcher.command(runner.entrant)?, work)?);
            if !options.cold {
                runner.warm_up();
            }
        }
        progress.set_message(format!("{}: measuring", row.name));
        let neighbour = row
            .neighbour
            .then(|| Process::start(process::native(NEIGHBOUR, &row.case)?, work))
            .transpose()?;
        run_heat(row, &mut runners, options, heat == 0);
        drop(neighbour);
        runners.iter_mut().for_each(|runner| runner.process = None);
    }
    Ok(verdict::judge(row, runners.into_iter().map(|runner| runner.record).collect()))
}

fn run_heat(row: &Row, runners: &mut [Runner], options: &Options, is_first: bool) {
    let is_idle = row.metric() == Metric::WakeUps;
    let rounds = options.rounds.or(is_idle.then_some(1));
    let mut start = Instant::now();
    for round in 0.. {
        let time_is_up = round >= MIN_ROUNDS && start.elapsed() >= options.time;
        if rounds.map_or(time_is_up, |rounds| round == rounds)
            || runners.iter().all(|runner| runner.process.is_none())
        {
            break;
        }
        // A different contestant goes first each time.
        for turn in 0..runners.len() {
            let runner = &mut runners[(round + turn) % runners.len()];
            let Some(mut sample) = runner.round() else { continue };
            if is_idle {
                sample.wake_ups = runner.idle_wake_ups();
            }
            runner.record.samples.push(sample);
        }
        if is_first && rounds.is_none() && round + 1 == QUALIFYING_ROUNDS {
            retire_distant_peers(row, runners);
            start = Instant::now();
        }
    }
}

/// Leaves the row's time to the peers that might be the fastest, and to those that a target names.
fn retire_distant_peers(row: &Row, runners: &mut [Runner]) {
    let mut peers: Vec<_> = runners.iter_mut().filter(|runner| !runner.record.ours).collect();
    let costs: Vec<Vec<f64>> = peers.iter().map(|peer| peer.record.costs(row.metric())).collect();
    let best = |round: usize| {
        costs.iter().filter_map(|costs| costs.get(round).copied()).fold(f64::INFINITY, f64::min)
    };
    for (peer, own) in peers.iter_mut().zip(&costs) {
        let is_named = row.targets.iter().any(|target| target.peer == Some(&peer.record.name));
        if !is_named && own.iter().enumerate().all(|(round, &cost)| cost > RETIRING_FACTOR * best(round)) {
            (peer.process, peer.record.retired) = (None, true);
        }
    }
}
