//! `cargo xtask bench`: workcrew-bench, with a JDK or with the browser's contestants set up.

use std::fs;
use std::process::Command;

use anyhow::Result;
use pico_args::Arguments;

use crate::shell::{CommandExt, cargo, command, root};
use crate::tools;
use crate::wasm::Build;

pub fn task(arguments: Arguments) -> Result<()> {
    let words = arguments.finish();
    let names = |group| words.iter().any(|word| word.to_string_lossy().to_lowercase().starts_with(group));
    let features = if names("tracing") { "--features tracing" } else { "" };
    let mut bench = with_java(cargo(&format!("run --release -p workcrew-bench {features} --")));
    if names("browser") {
        add_browser(&mut bench, "release", "release")?;
    }
    bench.args(words).current_dir(".").run()
}

/// Checks the answers of the contestants that `cargo test` cannot run. Nothing is timed.
pub fn check() -> Result<()> {
    tools::java()?;
    let mut bench =
        with_java(cargo("run -p workcrew-bench -- speed lateness bytes-40* browser --cold -r 1 -n 200"));
    add_browser(&mut bench, "dev", "debug")?;
    bench.run()
}

/// Without a JDK the benchmark still runs, and says what it skipped.
fn with_java(mut bench: Command) -> Command {
    match tools::java() {
        Ok(java) => _ = bench.with_tool(&java).envs(java.ancestors().nth(2).map(|home| ("JAVA_HOME", home))),
        Err(error) => eprintln!("Going on without a JDK: {error:#}"),
    }
    bench
}

/// Builds the browser's contestants with a cargo profile, whose output goes to `folder`.
fn add_browser(bench: &mut Command, profile: &str, folder: &str) -> Result<()> {
    tools::node_modules()?;
    Build::Abort.cargo("build -p workcrew-bench-browser --profile")?.arg(profile).run()?;
    let built = Build::Abort.output(folder);
    let site = built.join("bench");
    let mut bindgen = command(tools::wasm_bindgen()?);
    bindgen.words("--target web --no-typescript --out-dir").arg(&site);
    bindgen.arg(built.join("workcrew_bench_browser.wasm")).run()?;
    for file in fs::read_dir(root().join("native-bench/browser/page"))? {
        let file = file?;
        fs::copy(file.path(), site.join(file.file_name()))?;
    }
    fs::copy(root().join("node_modules/workerpool/dist/workerpool.min.js"), site.join("workerpool.min.js"))?;
    bench.env("WORKCREW_BENCH_SITE", site);
    Ok(())
}
