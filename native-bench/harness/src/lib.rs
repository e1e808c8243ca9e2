//! Runs the benchmark's contestants against each other and reports the result.
//!
//! Each contestant is a process that does one round of work whenever it is asked. The harness takes them in turn,
//! round after round, so that a slow second on the machine falls on all of them alike.

mod browser;
mod catalogue;
mod chart;
mod floors;
mod java;
mod launcher;
mod machine;
mod options;
mod process;
mod publish;
mod race;
mod report;
mod roster;
mod rows;
mod serve;
mod sweep;
mod verdict;
mod watch;

use std::fs;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

pub use options::{Alone, Options, Output, Reprint, Serve};
pub use serve::{Enter, alone, serve};

use launcher::Launcher;
use report::Report;

/// Measures the chosen rows and prints their tables.
pub fn compare(options: &Options) -> Result<()> {
    let selection = catalogue::select(&options.rows, &options.sizes)?;
    if options.list {
        selection.rows.iter().for_each(|row| println!("{:28} {:8} {}", row.name, row.group, row.title()));
        return Ok(());
    }
    if cfg!(debug_assertions) {
        ensure!(!options.output.publish, "figures from a debug build cannot be published; add --release");
        eprintln!("This is a debug build, so its figures mean nothing. Add --release.");
    }
    ensure!(
        cfg!(feature = "tracing") || selection.rows.iter().all(|row| row.group != rows::Group::Tracing),
        "the tracing rows need `--features tracing`; run them with `cargo xtask bench tracing`"
    );
    let rows = roster::narrow(selection.rows, &options.contestants)?;
    let (launcher, notes) = Launcher::for_rows(&rows)?;
    let mut report = Report::new(machine::describe(launcher.versions()), notes);

    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}")?;
    let progress = ProgressBar::new(rows.len() as u64).with_style(style);
    for row in &rows {
        let result = race::run(row, &launcher, options, &progress)?;
        let summary = report::summary(&result);
        progress.suspend(|| eprintln!("{summary}"));
        progress.inc(1);
        report.rows.push(result);
    }
    progress.finish_and_clear();
    if selection.floors {
        report.floors = floors::measure();
    }
    write(&report, &options.output)?;

    let failures =
        report.rows.iter().flat_map(|row| &row.entrants).filter(|entrant| entrant.failure.is_some()).count();
    ensure!(failures == 0, "{failures} contestants failed; the notes above say how");
    Ok(())
}

/// Prints, draws or publishes the results of an earlier run.
pub fn reprint(options: &Reprint) -> Result<()> {
    let path = options.file.display();
    let text = fs::read_to_string(&options.file).with_context(|| format!("cannot read {path}"))?;
    let report = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{path} is not a file written by --json"))?;
    write(&report, &options.output)
}

fn write(report: &Report, output: &Output) -> Result<()> {
    println!("\n{}", report.markdown());
    if let Some(path) = &output.json {
        let json = serde_json::to_string_pretty(report)?;
        fs::write(path, json).with_context(|| format!("cannot write {}", path.display()))?;
    }
    if let Some(path) = &output.chart {
        chart::draw(&report.rows.iter().collect::<Vec<_>>(), path)?;
    }
    if output.publish {
        publish::into_docs(report)?;
    }
    Ok(())
}
