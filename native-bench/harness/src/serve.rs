//! A Rust contestant's side of the protocol in [`crate::process`], and the same rounds with no harness.

use std::time::{Duration, Instant};
use std::{hint, io, thread};

use anyhow::{Context, Result, bail, ensure};
use workcrew_bench_workload::{Case, Entry, Outcome, Round, set_tiny_effort};

use crate::launcher::NEIGHBOUR;
use crate::options::{Alone, Serve};
use crate::report::nanoseconds;
use crate::{catalogue, verdict};

/// Sets up the Rust contestant of this name.
pub type Enter = fn(&str, Case) -> Entry;

fn set_up(enter: Enter, contestant: &str, case: Case) -> Result<Box<dyn Round>> {
    set_tiny_effort(case.effort);
    enter(contestant, case)
        .with_context(|| format!("no Rust contestant `{contestant}` does {:?}", case.workload))
}

fn timed(round: &mut dyn Round) -> (Duration, Outcome) {
    let start = Instant::now();
    let outcome = round.run();
    (start.elapsed(), outcome)
}

/// Runs rounds on request until standard input closes.
pub fn serve(options: &Serve, enter: Enter) -> Result<()> {
    if options.contestant == NEIGHBOUR {
        thread::spawn(|| {
            loop {
                hint::black_box(())
            }
        });
        io::copy(&mut io::stdin(), &mut io::sink())?;
        return Ok(());
    }
    let mut round = set_up(enter, &options.contestant, serde_json::from_str(&options.case)?)?;
    for request in io::stdin().lines() {
        if request? == "reset" {
            round.reset();
            println!("ready");
        } else {
            let (wall, Outcome { answer, lateness_ns }) = timed(&mut *round);
            println!("{} {answer} {lateness_ns}", wall.as_nanos());
        }
    }
    Ok(())
}

/// Runs one contestant's rounds back to back in this process, for a profiler.
pub fn alone(options: &Alone, enter: Enter) -> Result<()> {
    ensure!(!options.sizes.neighbour, "--neighbour needs a second process, which `alone` does not start");
    let selection = catalogue::select(std::slice::from_ref(&options.row), &options.sizes)?;
    let [row] = &selection.rows[..] else { bail!("`{}` is not a single row", options.row) };
    let expected = row.case.answer();
    let mut round = set_up(enter, &options.contestant, row.case)?;
    let (start, mut costs) = (Instant::now(), Vec::new());
    while costs.is_empty()
        || options.rounds.map_or(start.elapsed() < options.time, |rounds| costs.len() < rounds)
    {
        round.reset();
        let (wall, Outcome { answer, .. }) = timed(&mut *round);
        ensure!(answer == expected, "{} gave the wrong answer: {answer}, not {expected}", options.contestant);
        costs.push(wall.as_nanos() as f64 / row.case.tasks as f64);
    }
    let rounds = costs.len();
    let [low, median, high] = verdict::quartiles(costs).expect("a round has run").map(nanoseconds);
    println!("{}: {} takes {median} a task ({low} to {high}, {rounds} rounds)", row.name, options.contestant);
    Ok(())
}
