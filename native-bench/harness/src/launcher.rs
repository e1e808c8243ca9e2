//! The command that starts each kind of contestant.

use std::env;
use std::process::Command;

use anyhow::{Context, Result};
use workcrew_bench_workload::Case;

use crate::browser::Browser;
use crate::java::Java;
use crate::roster::{Entrant, Host};
use crate::rows::Row;

/// The contestant that only keeps a core busy.
pub const NEIGHBOUR: &str = "neighbour";

pub struct Launcher {
    java: Option<Java>,
    browser: Option<Browser>,
}

impl Launcher {
    /// Finds what these rows need. The notes say what is missing, and so skipped.
    pub fn for_rows(rows: &[Row]) -> Result<(Self, Vec<String>)> {
        let needs = |host| rows.iter().flat_map(|row| &row.entrants).any(|entrant| entrant.host == host);
        let mut notes = Vec::new();
        let java = match needs(Host::Jvm).then(Java::find) {
            Some(Ok(java)) => Some(java.with_classes()?),
            Some(Err(why)) => {
                notes.push(format!(
                    "The JDK's pools were skipped: {why}. Set JAVA_HOME to a JDK 25 or later."
                ));
                None
            }
            None => None,
        };
        notes.iter().for_each(|note| eprintln!("{note}"));
        Ok((Self { java, browser: needs(Host::Browser).then(Browser::find).transpose()? }, notes))
    }

    pub fn versions(&self) -> Vec<String> {
        let browser = self.browser.iter().map(|browser| browser.version.clone());
        self.java.iter().map(|java| java.version.clone()).chain(browser).collect()
    }

    pub fn has(&self, host: Host) -> bool {
        host != Host::Jvm || self.java.is_some()
    }

    pub fn command(&self, Entrant { contestant, host, case, .. }: &Entrant) -> Result<Command> {
        match host {
            Host::Native => native(contestant, case),
            Host::Jvm => self.java.as_ref().context("there is no JDK")?.command(contestant, case),
            Host::Browser => self.browser.as_ref().context("there is no browser")?.command(contestant, case),
        }
    }
}

/// This program again, as a contestant.
pub fn native(contestant: &str, case: &Case) -> Result<Command> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["serve", contestant, &serde_json::to_string(case)?]);
    Ok(command)
}
