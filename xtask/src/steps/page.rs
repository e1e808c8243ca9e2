//! The playground, as built for users, in real browsers.

use anyhow::Result;

use crate::shell::{CommandExt, command, root};
use crate::{site, tools};

pub fn test() -> Result<()> {
    tools::node_modules()?;
    site::write_dist()?;
    let mut files = Vec::new();
    for entry in root().join("tests/page").read_dir()? {
        files.extend(Some(entry?.path()).filter(|path| path.to_string_lossy().ends_with(".test.mjs")));
    }
    // Each file starts a browser, whose Workers can use every core.
    command("node").words("--test --test-concurrency=1 --test-reporter=spec").args(files).run()
}
