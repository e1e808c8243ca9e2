//! Starts contestants in headless Chromium, each in a browser of its own behind a relay that speaks our protocol.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, Result};
use workcrew_bench_workload::Case;

use crate::machine::version_of;

const RELAY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../browser/relay.mjs");

pub struct Browser {
    /// The folder with the contestants' page and module.
    site: OsString,
    pub version: String,
}

impl Browser {
    pub fn find() -> Result<Self> {
        let site = env::var_os("WORKCREW_BENCH_SITE").context(
            "the browser rows need a WebAssembly build; run them with `cargo xtask bench browser`",
        )?;
        let candidates = match env::var_os("CHROME_BIN") {
            Some(program) => vec![program],
            None => ["chromium", "chromium-browser", "google-chrome"].map(OsString::from).into(),
        };
        let found = candidates.into_iter().find_map(|program| version_of(Command::new(program)));
        let version = found.context("Chromium was not found; put it on PATH or name it in CHROME_BIN")?;
        Ok(Self { site, version })
    }

    pub fn command(&self, contestant: &str, case: &Case) -> Result<Command> {
        let mut command = Command::new("node");
        command.arg(RELAY).arg(&self.site).args([contestant, &serde_json::to_string(case)?]);
        Ok(command)
    }
}
