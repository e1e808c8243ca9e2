//! Node: the lint and types of every script in the checkout, and the tests written for it.

use std::process::Command;

use anyhow::Result;

use crate::shell::{CommandExt, command};
use crate::tools;

pub fn check() -> Result<()> {
    tools::node_modules()?;
    command("node").words("node_modules/eslint/bin/eslint.js --max-warnings 0").run()?;
    command("node").words("node_modules/typescript/bin/tsc --project jsconfig.json").run()
}

/// Runs test files one at a time: each starts a browser, whose Workers can use every core.
pub fn node_test(files: &str) -> Result<Command> {
    tools::node_modules()?;
    let mut node = command("node");
    node.words("--test --test-concurrency=1 --test-reporter=spec").words(files);
    Ok(node)
}
