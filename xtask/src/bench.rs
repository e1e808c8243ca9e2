//! `cargo xtask bench`: workcrew-bench, with a JDK or with the browser's contestants set up.

use std::fs;
use std::process::Command;

use anyhow::Result;
use pico_args::Arguments;

use crate::shell::{CommandExt, cargo, replace_with_copy, root};
use crate::tools;
use crate::wasm::{Build, bindgen};

pub fn task(arguments: Arguments) -> Result<()> {
    let words = arguments.finish();
    let names = |group| words.iter().any(|word| names_rows_of(group, &word.to_string_lossy()));
    let features = if names("tracing") { "--features tracing" } else { "" };
    let mut bench = cargo(&format!("run --release -p workcrew-bench {features} --"));
    match tools::java_home() {
        Ok(home) => _ = bench.env("JAVA_HOME", home),
        // The benchmark says what it skipped.
        Err(error) => eprintln!("Going on without a JDK: {error:#}"),
    }
    if names("browser") {
        add_browser(&mut bench, "release", "release")?;
    }
    bench.args(words).current_dir(".").run()
}

/// A file called `tracing.json` must not turn that feature on, which would change every figure.
fn names_rows_of(group: &str, word: &str) -> bool {
    word.to_lowercase().starts_with(group) && !word.contains(['.', '/'])
}

/// Checks the answers of the contestants that `cargo test` cannot run. Nothing is timed.
pub fn check() -> Result<()> {
    let mut bench = cargo("run -p workcrew-bench -- speed lateness bytes-40* browser --cold -r 1 -n 200");
    bench.env("JAVA_HOME", tools::java_home()?);
    add_browser(&mut bench, "dev", "debug")?;
    bench.run()
}

/// Builds the browser's contestants with a cargo profile, whose output goes to `folder`.
fn add_browser(bench: &mut Command, profile: &str, folder: &str) -> Result<()> {
    tools::node_modules()?;
    Build::Abort.cargo("build -p workcrew-bench-browser --profile")?.arg(profile).run()?;
    let built = Build::Abort.output(folder);
    let site = built.join("bench");
    replace_with_copy(&root().join("native-bench/browser/page"), &site)?;
    bindgen(&built.join("workcrew_bench_browser.wasm"), &site)?;
    fs::copy(root().join("node_modules/workerpool/dist/workerpool.min.js"), site.join("workerpool.min.js"))?;
    bench.env("WORKCREW_BENCH_SITE", site);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::names_rows_of;

    #[test]
    fn an_output_file_is_not_taken_for_a_group() {
        let words = ["Tracing", "tracing-submit", "tracing*", "tracing.json", "tracing/run", "submit"];
        assert_eq!(words.map(|word| names_rows_of("tracing", word)), [true, true, true, false, false, false]);
    }
}
