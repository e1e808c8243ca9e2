//! Asks three mirrors at once and takes the first good answer. The others are cancelled, which frees their
//! threads at once.

use std::time::{Duration, Instant};

use workcrew::prelude::*;

#[derive(Clone, Copy)]
struct Mirror {
    name: &'static str,
    latency: Duration,
    has_file: bool,
}

const MIRRORS: [Mirror; 3] = [
    Mirror { name: "nearby", latency: Duration::from_millis(5), has_file: false },
    Mirror { name: "overloaded", latency: Duration::from_secs(3600), has_file: true },
    Mirror { name: "overseas", latency: Duration::from_millis(80), has_file: true },
];

/// Stands in for a download. Around real I/O, `current::on_cancel` would close the socket.
fn fetch(mirror: Mirror) -> Result<&'static str, TaskError> {
    current::sleep(mirror.latency)?;
    if mirror.has_file {
        Ok(mirror.name)
    } else {
        Err(TaskError::failed(format!("{}: not found", mirror.name)))
    }
}

fn fastest(mirrors: &[Mirror]) -> Result<&'static str, TaskError> {
    // These tasks wait rather than compute, so each gets a thread however few cores there are.
    let pool = executors::cached()?;
    let winner = pool.invoke_any(mirrors.iter().map(|&mirror| move || fetch(mirror))).get();
    pool.close()?;
    winner
}

fn main() -> Result<(), TaskError> {
    let start = Instant::now();
    println!("{} answered after {:.0?}", fastest(&MIRRORS)?, start.elapsed());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs() -> Result<(), TaskError> {
        main()
    }

    #[test]
    fn an_early_failure_and_a_stalled_mirror_both_lose() {
        assert_eq!(fastest(&MIRRORS), Ok("overseas"));
    }

    #[test]
    fn when_all_fail_every_cause_is_kept() {
        let broken = [MIRRORS[0], Mirror { name: "stale", ..MIRRORS[0] }];
        let Err(TaskError::AllFailed(causes)) = fastest(&broken) else { panic!("a mirror won") };
        assert_eq!(*causes, [TaskError::failed("nearby: not found"), TaskError::failed("stale: not found")]);
    }
}
