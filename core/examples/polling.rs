//! Polls a service at a fixed rate and reports when its health changes.
//!
//! `watch` takes any `Scheduler`, so `main` gives it a pool and the tests give it a virtual clock.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use workcrew::prelude::*;

#[derive(Debug, PartialEq)]
struct Change {
    at: Duration,
    healthy: bool,
}

/// Calls `probe` now and every `period`, until the handle is cancelled.
fn watch(
    scheduler: Arc<dyn Scheduler>,
    period: Duration,
    mut probe: impl FnMut() -> bool + Send + 'static,
) -> Result<(Handle<()>, Receiver<Change>), TaskError> {
    let (changes, receiver) = mpsc::channel();
    let (clock, start) = (scheduler.clone(), scheduler.now());
    let mut last = None;
    let series = scheduler.schedule_at_fixed_rate(Duration::ZERO, period, move || {
        let healthy = probe();
        if last.replace(healthy) == Some(healthy) {
            return Ok(());
        }
        changes.send(Change { at: clock.now() - start, healthy })
    })?;
    Ok((series, receiver))
}

fn main() -> Result<(), TaskError> {
    let mut answers = [true, true, false, false].into_iter().cycle();
    let pool = Arc::new(executors::scheduled(1)?);
    let (series, changes) =
        watch(pool.clone(), Duration::from_millis(50), move || answers.next() == Some(true))?;
    for Change { at, healthy } in changes.iter().take(3) {
        println!("{at:>5.0?}  {}", if healthy { "up" } else { "down" });
    }
    series.cancel();
    pool.close()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);
    const HOUR: Duration = Duration::from_secs(3600);

    #[test]
    fn it_runs() -> Result<(), TaskError> {
        main()
    }

    #[test]
    fn an_outage_at_night_is_seen_at_the_next_poll() -> Result<(), TaskError> {
        let clock = VirtualScheduler::new();
        let outage = 3 * HOUR + MINUTE / 2..4 * HOUR;
        let service = clock.clone();
        let (series, changes) =
            watch(Arc::new(clock.clone()), MINUTE, move || !outage.contains(&service.now()))?;

        clock.advance(24 * HOUR);
        series.cancel();

        let expected = [(Duration::ZERO, true), (3 * HOUR + MINUTE, false), (4 * HOUR, true)];
        assert_eq!(Vec::from_iter(changes.try_iter()), expected.map(|(at, healthy)| Change { at, healthy }));
        Ok(())
    }
}
