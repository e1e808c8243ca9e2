//! `cargo xtask test`: the list of checks. To add one, write a function in a file here and give it a line.

mod browser;
mod embedding;
mod javascript;
mod page;
pub mod proof;
mod rust;
mod template;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use pico_args::Arguments;

/// A name, what it checks, and how.
type Step = (&'static str, &'static str, fn() -> Result<()>);

/// In running order: quick ones first.
#[rustfmt::skip]
const STEPS: &[Step] = &[
    ("format", "rustfmt", rust::format),
    ("javascript", "eslint and tsc", javascript::check),
    ("clippy", "clippy on the host, warnings denied", rust::clippy),
    ("native", "cargo test", rust::test),
    ("jdk", "seeded programs, compared with JDK 25 step by step", proof::jdk),
    ("soak", "a few seconds of random operations and injected faults", proof::short_soak),
    ("loom", "each protocol on every schedule within a bound", proof::loom),
    ("shuttle", "the whole pool on seeded schedules", proof::shuttle),
    ("sanitizer", "the contract suite and the soak under ThreadSanitizer", proof::sanitizer),
    ("bench", "the answers of the benchmark's JDK and browser contestants", crate::bench::check),
    ("clippy-web", "clippy for threaded WebAssembly, warnings denied", browser::clippy),
    ("contract-web", "the contract suite in Chromium", browser::contract),
    ("scenario-web", "the scenarios and task kinds in Chromium", browser::scenarios),
    ("browser", "the Workers host in Chromium and Firefox", browser::hazards),
    ("template", "the browser template, outside the checkout", template::test),
    ("page", "the playground in Chromium and Firefox", page::test),
    ("rustdoc", "the API's pages, warnings denied", embedding::rustdoc),
    ("features", "every combination of features, and the other targets", embedding::features),
    ("oldest-rust", "the library on its minimum Rust version", embedding::oldest_rust),
    ("package", "new projects on the package archive and on a git URL", embedding::package),
    ("redis", "the monitor example against a redis-server", embedding::redis),
    ("no-std", "a supplied platform, and the firmware in QEMU", embedding::no_std),
    ("event-loop", "WebAssembly without atomics in Chromium", embedding::event_loop),
    ("rayon-web", "par_iter on Workers in Chromium", embedding::rayon_on_workers),
];

pub fn test(mut arguments: Arguments) -> Result<()> {
    if arguments.contains("--list") {
        STEPS.iter().for_each(|(name, about, _)| println!("{name:<16}{about}"));
        return Ok(());
    }
    let named = arguments.finish().into_iter().map(|word| {
        let known = || STEPS.iter().map(|step| step.0).collect::<Vec<_>>().join(", ");
        let step = STEPS.iter().find(|step| word == step.0);
        step.with_context(|| format!("there is no step `{}`; the steps are {}", word.display(), known()))
    });
    let named = named.collect::<Result<Vec<_>>>()?;
    let steps = if named.is_empty() { STEPS.iter().collect() } else { named };

    let mut summary = String::new();
    let mut failed = Vec::new();
    for (index, (name, about, run)) in steps.iter().enumerate() {
        eprintln!("\n[{}/{}] {name}: {about}", index + 1, steps.len());
        let start = Instant::now();
        let outcome = run().map_or_else(
            |error| {
                eprintln!("error: {error:#}");
                failed.push(*name);
                "FAILED"
            },
            |()| "ok",
        );
        summary += &format!("{name:<16}{outcome:<8}{:>4} s\n", start.elapsed().as_secs());
    }
    println!("\n{summary}steps: {} passed, {} failed", steps.len() - failed.len(), failed.len());
    ensure!(failed.is_empty(), "run the failed steps again with `cargo xtask test {}`", failed.join(" "));
    Ok(())
}
