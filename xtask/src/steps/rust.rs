//! The checks that need nothing but the user's own Rust.

use anyhow::Result;

use crate::shell::{CommandExt, cargo};

pub fn format() -> Result<()> {
    cargo("fmt --all --check").run()
}

pub fn clippy() -> Result<()> {
    let optional = "workcrew-embedding-tests/tools,workcrew-bench/tracing";
    cargo(&format!("clippy --locked --workspace --all-targets --features {optional} -- -D warnings")).run()
}

pub fn test() -> Result<()> {
    cargo("test --locked --no-fail-fast").run()
}
