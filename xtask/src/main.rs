//! `cargo xtask`: every command sets up the tools that it needs.

mod bench;
mod install;
mod shell;
mod site;
mod steps;
mod tools;
mod wasm;

use std::process::ExitCode;

use anyhow::{Result, bail};
use pico_args::Arguments;

struct Task {
    name: &'static str,
    arguments: &'static str,
    about: &'static str,
    run: fn(Arguments) -> Result<()>,
}

#[rustfmt::skip]
const TASKS: &[Task] = &[
    Task { name: "play", arguments: "[--port N] [--no-open]", about: "Build the playground and serve it", run: site::play },
    Task { name: "build", arguments: "", about: "Write the playground to dist/ as a static site", run: site::build },
    Task { name: "test", arguments: "[--list] [STEP...]", about: "Run every check, or the named steps", run: steps::test },
    Task { name: "bench", arguments: "[ARGS...]", about: "Run the benchmark with a JDK; `bench browser` runs it in Chromium", run: bench::task },
    Task { name: "soak", arguments: "--seconds N [--seed S] [--repeat]", about: "Run random operations and injected faults", run: steps::proof::soak },
    Task { name: "wasm", arguments: "[--unwind|--plain] [--firefox] ARGS...", about: "Run cargo for threaded WebAssembly", run: wasm::cargo_task },
    Task { name: "exec", arguments: "PROGRAM [ARGS...]", about: "Run trunk, say, with the threaded WebAssembly tools", run: wasm::exec_task },
];

fn usage() -> String {
    let lines =
        TASKS.iter().map(|task| format!("\n  {:<46}{}", [task.name, task.arguments].join(" "), task.about));
    format!("Usage: cargo xtask COMMAND\n{}", lines.collect::<String>())
}

fn dispatch() -> Result<()> {
    let mut words = std::env::args_os().skip(1);
    let name = words.next().unwrap_or_else(|| "help".into());
    let rest: Vec<_> = words.collect();
    let is_help = |word: &std::ffi::OsString| ["help", "--help", "-h"].iter().any(|help| word == help);
    if is_help(&name) || rest.first().is_some_and(is_help) {
        println!("{}", usage());
        return Ok(());
    }
    match TASKS.iter().find(|task| name == task.name) {
        Some(task) => (task.run)(Arguments::from_vec(rest)),
        None => bail!("there is no command `{}`\n\n{}", name.display(), usage()),
    }
}

/// Refuses whatever is left after a command has taken its options.
fn no_more(arguments: Arguments) -> Result<()> {
    match arguments.finish().first() {
        Some(extra) => bail!("unexpected argument `{}`\n\n{}", extra.display(), usage()),
        None => Ok(()),
    }
}

fn main() -> ExitCode {
    match dispatch() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
