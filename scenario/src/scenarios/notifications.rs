//! Order notifications: email, text and push, with a fallback and `all_of`.

use workcrew::prelude::*;

use super::kit::{latch, ms};
use crate::session::{Stage, Watch};

const ORDERS: u32 = 40;

/// The gateways keep the pool's threads waiting until `recovered`. Texts fail for every fourth order.
fn send(channel: &'static str, order: u32, recovered: &SharedHandle<()>) -> Result<&'static str, TaskError> {
    if current::thread_name().is_some_and(|name| name.starts_with("notify")) {
        recovered.get()?;
    }
    current::sleep(ms(30))?;
    if channel == "text" && order.is_multiple_of(4) {
        Err(TaskError::failed("no signal"))
    } else {
        Ok(channel)
    }
}

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let builder = ThreadPool::builder().watched(stage).name("notify").core_threads(2).max_threads(5);
    let pool = builder.queue(Queue::Bounded(100)).when_full(WhenFull::CallerRuns).build()?;

    let (recover, recovered) = latch();
    let notify = |channel, order| {
        let recovered = recovered.clone();
        stage.label(channel);
        pool.submit_fallible(move || send(channel, order, &recovered))
    };
    let mut orders = Vec::new();
    for order in 0..ORDERS {
        let email = notify("email", order)?;
        let text = notify("text", order)?.recover(|_| "letter");
        let push = notify("push", order)?;
        orders.push(all_of([email, text, push]));
    }
    recover.complete(());

    let sent = all_of(orders).get()?;
    let letters = sent.iter().filter(|ways| **ways == ["email", "letter", "push"]).count();
    let texts = sent.iter().filter(|ways| **ways == ["email", "text", "push"]).count();
    stage.check("Thirty orders got a text, and ten a letter instead", (texts, letters) == (30, 10));
    pool.close()?;
    let stats = pool.stats();
    stage.check("The full queue grew the pool to five threads", stats.largest == 5);
    stage.check(
        "The caller sent the 15 that did not fit, so none was lost",
        (stats.caller_ran, stats.rejected) == (15, 0),
    );
    Ok(())
}
