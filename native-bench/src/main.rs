//! Benchmarks workcrew beside other pools. `docs/benchmarks.md` has the method.

#[cfg(feature = "scenario")]
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use workcrew_bench_harness as harness;
use workcrew_bench_workload::{Case, Entry};

/// Measures workcrew beside other pools and prints the ratios as Markdown.
#[derive(Parser)]
#[command(name = "workcrew-bench", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    options: harness::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Play a scenario file on OS threads, print a summary and write a trace
    #[cfg(feature = "scenario")]
    Run(run::Args),
    /// Run one contestant of one row in this process, for a profiler
    Alone(harness::Alone),
    /// Print, draw or publish results saved by --json
    Report(harness::Reprint),
    #[command(hide = true)]
    Serve(harness::Serve),
}

fn enter(name: &str, case: Case) -> Entry {
    #[cfg(feature = "tracing")]
    if name.ends_with("-in-span") {
        tracing::subscriber::set_global_default(tracing_subscriber::registry()).expect("it is set once");
        // Rounds run on this thread, which never leaves the span.
        std::mem::forget(tracing::info_span!("benchmark").entered());
    }
    workcrew_bench_ours::enter(name, case).or_else(|| workcrew_bench_peers::enter(name, case))
}

fn main() -> ExitCode {
    let outcome = dispatch(Cli::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn dispatch(cli: Cli) -> anyhow::Result<()> {
    match cli.command {
        None => harness::compare(&cli.options),
        #[cfg(feature = "scenario")]
        Some(Command::Run(arguments)) => run::run(&arguments),
        Some(Command::Alone(options)) => harness::alone(&options, enter),
        Some(Command::Report(options)) => harness::reprint(&options),
        Some(Command::Serve(options)) => harness::serve(&options, enter),
    }
}
