//! Lint and types for every script in the checkout.

use anyhow::Result;

use crate::shell::{CommandExt, command};
use crate::tools;

pub fn check() -> Result<()> {
    tools::node_modules()?;
    command("node").words("node_modules/eslint/bin/eslint.js --max-warnings 0").run()?;
    command("node").words("node_modules/typescript/bin/tsc --project jsconfig.json").run()
}
