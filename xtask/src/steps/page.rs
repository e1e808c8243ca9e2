//! The playground, as built for users, in real browsers.

use anyhow::Result;

use super::javascript::node_test;
use crate::shell::{CommandExt, root};
use crate::site;

pub fn test() -> Result<()> {
    site::write_dist()?;
    // Given no file, Node runs every `*.test.mjs` below its folder.
    node_test("")?.current_dir(root().join("tests/page")).run()
}
