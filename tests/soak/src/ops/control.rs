//! Resizing, reading and ending the pool while it works.

use workcrew::prelude::*;

use crate::client::Client;
use crate::ledger::Ledger;
use crate::settings::{MOST_THREADS, keep_alive};
use crate::work::moment;

pub fn resize(client: &mut Client) {
    let (core, max) = client.round.settings.new_sizes(&mut client.rng);
    client.pool.resize(core, max).expect("the sizes are valid");
}

pub fn retune(client: &mut Client) {
    client.pool.set_keep_alive(keep_alive(&mut client.rng)).expect("the keep-alive is not zero");
    client.pool.set_core_timeout(client.rng.bool()).expect("the keep-alive is not zero");
}

pub fn prestart(client: &mut Client) {
    if client.rng.bool() {
        client.pool.prestart();
    } else {
        client.pool.prestart_all();
    }
}

pub fn read_stats(client: &mut Client) {
    let (earlier, later) = (client.pool.stats(), client.pool.stats());
    assert!(later.threads <= MOST_THREADS && later.active <= MOST_THREADS, "{later:?}");
    assert!(
        earlier.largest <= later.largest && earlier.completed <= later.completed,
        "{earlier:?} {later:?}"
    );
}

/// Mostly does nothing in a long round, which would otherwise spend itself on a closed pool.
pub fn shut_down(client: &mut Client) {
    match client.rng.u32(..3 + client.ledger.host.most_operations / 10) {
        0 => client.pool.shutdown(),
        1 => force_stop(&client.pool, &client.ledger),
        2 if !client.round.is_plain => {
            let stopping = client.pool.stop(moment(&mut client.rng));
            let value = client.value();
            client.hold(stopping.map(|_unstarted| value));
        }
        _ => return,
    }
    assert!(client.pool.is_shutdown());
    client.ledger.counts.offered.bump();
    let refused = client.pool.execute(|| unreachable!("a closed pool runs a new task"));
    assert_eq!(refused.map_err(|refused| refused.reason()), Err(RejectReason::Shutdown));
}

/// Runs some of the jobs that `shutdown_now` returns, and drops the others.
pub fn force_stop(pool: &ThreadPool, ledger: &Ledger) {
    let mut rng = ledger.rng();
    for job in pool.shutdown_now() {
        ledger.counts.jobs_returned.bump();
        if rng.bool() {
            ledger.counts.returned_jobs_run.bump();
            job.run();
        }
    }
}
