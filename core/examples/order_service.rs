//! An order service that tells each customer by email, SMS and push at once.
//!
//! A burst grows the pool from two threads to five. Past that, `CallerRuns` makes the order desk send messages
//! itself, which slows it to the pace of the gateways and loses nothing.

use std::time::Duration;

use workcrew::prelude::*;

const ORDERS: u32 = 100;
const GATEWAY_LATENCY: Duration = Duration::from_millis(2);
const GRACE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Channel {
    Email,
    Sms,
    Push,
}

#[derive(Debug, PartialEq)]
enum Receipt {
    Sent(Channel),
    /// The fallback: left for a later attempt, with the reason.
    Postponed(Channel, String),
}

/// Stands in for a call to a provider. The SMS provider drops every tenth order.
fn send(channel: Channel, order: u32) -> Result<Receipt, TaskError> {
    current::sleep(GATEWAY_LATENCY)?;
    if channel == Channel::Sms && order.is_multiple_of(10) {
        return Err(TaskError::failed("the SMS gateway is busy"));
    }
    Ok(Receipt::Sent(channel))
}

fn notification_pool() -> Result<ThreadPool, BuildError> {
    ThreadPool::builder()
        .core_threads(2)
        .max_threads(5)
        .queue(Queue::Bounded(100))
        .when_full(WhenFull::CallerRuns)
        .name("notify")
        .build()
}

/// Sends on all three channels. One that fails does not fail the order.
fn notify(pool: &ThreadPool, order: u32) -> Handle<Vec<Receipt>> {
    all_of([Channel::Email, Channel::Sms, Channel::Push].map(|channel| {
        pool.submit_fallible(move || send(channel, order))
            .unwrap_or_else(Handle::failed)
            .recover(move |error| Receipt::Postponed(channel, error.to_string()))
    }))
}

fn main() -> Result<(), TaskError> {
    let pool = notification_pool()?;
    let orders = all_of((1..=ORDERS).map(|order| notify(&pool, order)));

    // Refuse new work, let accepted work finish, and force the issue only if that takes too long.
    let unsent = pool.stop(GRACE).get()?.len();

    let receipts = orders.get()?.into_iter().flatten();
    let (sent, postponed): (Vec<_>, Vec<_>) =
        receipts.partition(|receipt| matches!(receipt, Receipt::Sent(_)));
    let stats = pool.stats();
    println!("{} sent, {} postponed, {unsent} cut off by the stop", sent.len(), postponed.len());
    println!("up to {} threads; the order desk sent {} itself", stats.largest, stats.caller_ran);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{Channel::*, Receipt::*, *};

    #[test]
    fn it_runs() -> Result<(), TaskError> {
        main()
    }

    #[test]
    fn a_failed_channel_falls_back_and_the_others_are_sent() -> Result<(), TaskError> {
        let receipts = notify(&notification_pool()?, 10).get()?;
        let [Sent(Email), Postponed(Sms, why), Sent(Push)] = &receipts[..] else { panic!("{receipts:?}") };
        assert!(why.contains("the SMS gateway is busy"), "{why}");
        Ok(())
    }

    #[test]
    fn a_burst_past_the_queue_loses_nothing() -> Result<(), TaskError> {
        let pool = notification_pool()?;
        let orders = all_of((1..=ORDERS).map(|order| notify(&pool, order))).get()?;
        assert_eq!(orders.iter().flatten().filter(|receipt| matches!(receipt, Sent(_))).count(), 290);
        Ok(())
    }

    #[test]
    fn an_order_after_the_stop_is_postponed() -> Result<(), TaskError> {
        let pool = notification_pool()?;
        pool.stop(GRACE).get()?;
        let receipts = notify(&pool, 1).get()?;
        assert!(matches!(receipts[..], [Postponed(Email, _), Postponed(Sms, _), Postponed(Push, _)]));
        Ok(())
    }
}
