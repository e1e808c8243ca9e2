//! Measures one row: warms its contestants up, then takes them in turn.
//!
//! Where a process's memory and threads happen to land can change its speed severalfold for as long as it lives. So a
//! row is run in heats, each with fresh processes, and no peer is judged on one process alone.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;

use crate::launcher::{self, Launcher, NEIGHBOUR};
use crate::options::Options;
use crate::process::{Process, Sample};
use crate::roster::{Entrant, Host};
use crate::rows::{Metric, Row};
use crate::verdict::{self, Record, RowResult};
use crate::watch;

/// One qualifying heat of a single round for each of these. After it, a peer retires if it has cost this many times
/// the best peer's in every round so far.
const RETIRING_FACTORS: [f64; 3] = [f64::INFINITY, 3.0, 1.5];
const DEFAULT_HEATS: usize = 3;
/// Rounds that a heat runs even when its time is up.
const MIN_ROUNDS: usize = 2;
/// A JVM is slow to warm up, and lays its heap out afresh before every round, so it lasts for this many heats.
const HEATS_IN_A_JVM: usize = 6;
/// How long an idle pool has to finish spinning and give memory back, and then how long it is watched.
const IDLE_WINDOW: Duration = Duration::from_millis(1500);

/// A contestant warms up for at least this many rounds, and this long. A JIT compiler needs both.
fn warm_up_for(host: Host) -> (usize, Duration) {
    match host {
        Host::Native => (1, Duration::from_millis(10)),
        Host::Jvm => (3, Duration::from_millis(400)),
        Host::Browser => (3, Duration::from_millis(1000)),
    }
}

struct Runner<'a> {
    entrant: &'a Entrant,
    /// `None` at first, and once it has failed or retired.
    process: Option<Process>,
    expected: u64,
    record: Record,
}

impl Runner<'_> {
    fn needs_a_process(&self, heat: usize) -> bool {
        let is_in = !self.record.retired && self.record.failure.is_none();
        is_in && (self.entrant.host != Host::Jvm || heat.is_multiple_of(HEATS_IN_A_JVM))
    }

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
    let rounds = options.rounds.or((row.metric() == Metric::WakeUps).then_some(1));
    let heats = options.heats.unwrap_or(if rounds.is_some() { 1 } else { DEFAULT_HEATS });
    // Starting browsers for a qualifying heat would take longer than it saves.
    let has_a_choice =
        runners.iter().filter(|runner| !runner.record.ours && runner.entrant.host != Host::Browser).count()
            > 1;
    let qualifying: &[f64] = if rounds.is_none() && has_a_choice { &RETIRING_FACTORS } else { &[] };
    let mut rounds_run = 0;
    for heat in 0..qualifying.len() + heats {
        progress.set_message(format!("{}: heat {}", row.name, heat + 1));
        for runner in runners.iter_mut().filter(|runner| runner.needs_a_process(heat)) {
            runner.process = None;
            runner.process = Some(Process::start(launcher.command(runner.entrant)?, work)?);
            if !options.cold {
                runner.warm_up();
            }
        }
        let neighbour = || Process::start(launcher::native(NEIGHBOUR, &row.case)?, work);
        let _neighbour = row.neighbour.then(neighbour).transpose()?;
        let (start, first_round) = (Instant::now(), rounds_run);
        let is_over = |done| match rounds {
            Some(rounds) => done == rounds,
            None if heat < qualifying.len() => done == 1,
            None => done >= MIN_ROUNDS && start.elapsed() >= options.time / heats as u32,
        };
        while !is_over(rounds_run - first_round) && runners.iter().any(|runner| runner.process.is_some()) {
            run_round(row, &mut runners, rounds_run);
            rounds_run += 1;
        }
        if let Some(&factor) = qualifying.get(heat) {
            retire_distant_peers(row, &mut runners, factor);
        }
    }
    Ok(verdict::judge(row, runners.into_iter().map(|runner| runner.record).collect()))
}

/// A different contestant goes first in each round.
fn run_round(row: &Row, runners: &mut [Runner], round: usize) {
    for turn in 0..runners.len() {
        let runner = &mut runners[(round + turn) % runners.len()];
        let Some(mut sample) = runner.round() else { continue };
        if row.metric() == Metric::WakeUps {
            sample.wake_ups = runner.idle_wake_ups();
        }
        runner.record.samples.push(sample);
    }
}

/// Leaves the row's time to the peers that might be the fastest, and to those that a target names.
fn retire_distant_peers(row: &Row, runners: &mut [Runner], factor: f64) {
    let mut peers: Vec<_> =
        runners.iter_mut().filter(|runner| !runner.record.ours && runner.process.is_some()).collect();
    let costs: Vec<Vec<f64>> = peers.iter().map(|peer| peer.record.costs(row.metric())).collect();
    let best = |round: usize| {
        costs.iter().filter_map(|costs| costs.get(round).copied()).fold(f64::INFINITY, f64::min)
    };
    for (peer, own) in peers.iter_mut().zip(&costs) {
        let is_named = row.targets.iter().any(|target| target.peer == Some(&peer.record.name));
        if !is_named && own.iter().enumerate().all(|(round, &cost)| cost > factor * best(round)) {
            (peer.process, peer.record.retired) = (None, true);
        }
    }
}
