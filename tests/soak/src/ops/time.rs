//! Timers and lanes.

use std::sync::Arc;
use std::time::Duration;

use workcrew::prelude::*;

use crate::client::Client;
use crate::ledger::Exclusive;
use crate::settings::one_of;
use crate::work::{check_error, moment};

/// Whether a client is running this timer. `shutdown_now` hands timers out early, and away from their lane.
fn is_returned() -> bool {
    current::thread_name().is_none()
}

pub fn schedule(client: &mut Client) {
    let (delay, clock) = (moment(&mut client.rng), client.pool.downgrade());
    let due = clock.now() + delay;
    client.offer(|client, work| {
        client.pool.schedule_fallible(delay, move || {
            assert!(is_returned() || clock.now() >= due, "a timer fires early");
            work.run()
        })
    });
}

pub fn schedule_far(client: &mut Client) {
    let (token, delay) = (client.ledger.token(), one_of(&mut client.rng, &[3_600, 1 << 40, u64::MAX]));
    // It can still be run by whoever gets it from `shutdown_now`.
    let fail = move || {
        drop(token);
        Err("run early")
    };
    client.endless.extend(client.pool.schedule_fallible(Duration::from_secs(delay), fail).ok());
}

pub fn periodic(client: &mut Client) {
    /// A series runs all through the round, so many of them would crowd out everything else.
    const MOST_ENDLESS: usize = 3;
    if client.endless.len() >= MOST_ENDLESS {
        return cancel_endless(client);
    }
    let rng = &mut client.rng;
    let (first, period) = (moment(rng), moment(rng) + Duration::from_micros(200));
    let plan =
        if rng.bool() { Periodic::fixed_rate(first, period) } else { Periodic::fixed_delay(first, period) };
    let plan = plan
        .missed_runs(one_of(rng, &[MissedRuns::Skip, MissedRuns::Replay, MissedRuns::Delay]))
        .on_failure(one_of(rng, &[OnFailure::Stop, OnFailure::Continue]));
    let (token, exclusive) = (client.ledger.token(), Exclusive::default());
    let series = client.pool.schedule_periodic(plan, move || {
        let ledger = &token.ledger;
        exclusive.visit(&ledger.host);
        ledger.maybe_panic(10);
    });
    client.endless.extend(series.ok());
}

pub fn cancel_endless(client: &mut Client) {
    if let Some(handle) = client.endless.pop() {
        handle.cancel();
        check_error(&handle.get().expect_err("endless work has no value"));
    }
}

/// Tasks on the shared lane never overlap, and one client's start in the order sent.
pub fn use_lane(client: &mut Client) {
    let (exclusive, host) = (Arc::clone(&client.lane.exclusive), client.ledger.host);
    if client.rng.u32(..5) == 0 {
        let delay = moment(&mut client.rng);
        return client.offer(|client, work| {
            client.lane.serial.schedule_fallible(delay, move || {
                if !is_returned() {
                    exclusive.visit(&host);
                }
                work.run()
            })
        });
    }
    client.lane_sent += 1;
    let (number, reached) = (client.lane_sent, Arc::clone(&client.lane_reached));
    client.offer(|client, work| {
        client.lane.serial.submit_fallible(move || {
            assert!(reached.raise_to(number) < number, "a lane runs tasks out of order");
            exclusive.visit(&host);
            work.run()
        })
    });
}

pub fn dispose_of_a_lane(client: &mut Client) {
    let lane = client.pool.serial();
    for _ in 0..client.rng.u32(..4) {
        let delay = moment(&mut client.rng);
        client.offer(|_, work| lane.submit_fallible(|| work.run()));
        client.offer(|_, work| lane.schedule_fallible(delay, || work.run()));
    }
    lane.dispose();
    assert!(lane.execute(|| unreachable!("a disposed lane runs a new task")).is_err());
}
