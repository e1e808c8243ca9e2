//! Shows the commands that Redis servers run, one named thread for each, until Enter is pressed.
//!
//! ```text
//! cargo run --example redis_monitor -- HOST:PORT...
//! ```

mod sessions;

use std::process::ExitCode;

use sessions::{Session, session_pool};
use workcrew::prelude::*;

const MAX_SESSIONS: usize = 4;

fn monitor(addresses: &[String]) -> Result<(), TaskError> {
    let pool = session_pool(MAX_SESSIONS)?;
    let mut sessions = Vec::new();
    for address in addresses {
        let show = |command: &str| println!("[{}] {command}", current::thread_name().unwrap_or_default());
        match Session::open(&pool, address, show) {
            Ok(session) => sessions.push(session),
            Err(error) => eprintln!("{address}: {error}"),
        }
    }
    if sessions.is_empty() {
        return Err(TaskError::failed("no session could be opened"));
    }
    println!("Monitoring. Press Enter to stop.");
    let entered = std::io::stdin().read_line(&mut String::new());
    // Close them all before reporting any failure: dropping the pool waits for its tasks.
    let closed: Vec<_> = sessions.into_iter().map(Session::close).collect();
    entered?;
    closed.into_iter().collect()
}

fn main() -> ExitCode {
    let addresses: Vec<String> = std::env::args().skip(1).collect();
    if addresses.is_empty() {
        eprintln!("usage: redis_monitor HOST:PORT...   (up to {MAX_SESSIONS} servers)");
        return ExitCode::FAILURE;
    }
    monitor(&addresses)
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
