//! One pool's life, and the checks at its end.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fmt, mem};

use fastrand::Rng;
use workcrew::prelude::*;

use crate::Host;
use crate::client::{Client, Lane};
use crate::ledger::Ledger;
use crate::ops::{self, Operation};
use crate::settings::{MOST_THREADS, Settings, one_of};
use crate::work::check_error;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Close,
    Force,
    Drop,
}

/// One pool and the clients that use it. Its `Display` tells where it stands, and with `{:#}` asks the pool too.
pub struct Round {
    seed: u64,
    rng: Rng,
    ledger: Arc<Ledger>,
    pub(crate) settings: Settings,
    /// Only `execute` and `submit` add work, so the ledger can predict the pool's counts.
    pub(crate) is_plain: bool,
    pub(crate) operations: Vec<Operation>,
    /// Each client's current operation.
    pub(crate) doing: Vec<AtomicUsize>,
    ending: Ending,
    pool: OnceLock<WeakPool>,
}

/// What the rounds so far have done.
#[derive(Default)]
pub struct Totals {
    pub rounds: u64,
    operations: u64,
    bodies_run: u64,
    drops: u64,
    panics: u64,
    failed_starts: u64,
}

impl Round {
    pub fn new(seed: u64, host: Host) -> Arc<Self> {
        let mut rng = Rng::with_seed(seed);
        let is_plain = rng.u32(..4) == 0;
        Arc::new(Self {
            seed,
            ledger: Ledger::new(seed, host),
            settings: Settings::random(&mut rng),
            is_plain,
            operations: ops::mix(&mut rng, is_plain),
            doing: (0..rng.usize(1..=host.most_clients)).map(|_| AtomicUsize::new(ops::DONE)).collect(),
            ending: one_of(&mut rng, &[Ending::Close, Ending::Close, Ending::Force, Ending::Drop]),
            pool: OnceLock::new(),
            rng,
        })
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Panics if a promise is broken, and never returns if the pool hangs or leaks.
    pub fn run(self: &Arc<Self>, totals: &mut Totals) {
        let pool = self.settings.build(&self.ledger);
        self.pool.get_or_init(|| pool.downgrade());
        let endless = self.run_clients(&pool);
        let pool = self.end(pool, endless);

        // A stage that a deadline released may outlive the pool by a moment.
        let counts = &self.ledger.counts;
        while counts.tokens_dropped.get() < counts.tokens_made.get() {
            (self.ledger.host.yield_now)();
        }
        assert_eq!(counts.tokens_dropped.get(), counts.tokens_made.get(), "something was dropped twice");
        assert_eq!(counts.terminations.get(), 1);
        assert_eq!(counts.threads_started.get(), counts.threads_stopped.get());
        assert_eq!(counts.before_task.get(), counts.after_task.get());
        pool.inspect(|pool| self.check_accounts(&pool.stats()));

        totals.rounds += 1;
        totals.operations += counts.operations.get();
        totals.bodies_run += counts.bodies_run.get();
        totals.drops += counts.tokens_dropped.get();
        totals.panics += counts.panics.get();
        totals.failed_starts += counts.failed_starts.get();
    }

    fn run_clients(self: &Arc<Self>, pool: &ThreadPool) -> Vec<Handle<()>> {
        let mut rng = self.rng.clone();
        let serial = if rng.bool() { pool.serial() } else { Serial::bounded(pool.clone(), 4) };
        let lane = Lane { serial, exclusive: Arc::default() };
        let endless = Arc::new(Mutex::new(Vec::new()));
        let start = |index| {
            let client = Client {
                round: Arc::clone(self),
                ledger: Arc::clone(&self.ledger),
                pool: pool.clone(),
                rng: rng.fork(),
                held: Vec::new(),
                endless: Vec::new(),
                lane: lane.clone(),
                lane_sent: 0,
                lane_reached: Arc::default(),
            };
            let endless = Arc::clone(&endless);
            (self.ledger.host.spawn)(Box::new(move || {
                let left = client.run(index);
                endless.lock().unwrap().extend(left);
            }))
        };
        let joins: Vec<_> = (0..self.doing.len()).map(start).collect();
        joins.into_iter().for_each(|join| join());
        mem::take(&mut endless.lock().unwrap())
    }

    /// Returns the pool unless dropping it was the way to end it.
    fn end(&self, pool: ThreadPool, endless: Vec<Handle<()>>) -> Option<ThreadPool> {
        let terminated = pool.terminated();
        match self.ending {
            Ending::Close => {
                endless.iter().for_each(|handle| _ = handle.cancel());
                pool.close().expect("a client may wait for the end");
            }
            Ending::Force => {
                ops::force_stop(&pool, &self.ledger);
                pool.await_termination(Duration::MAX).expect("a client may wait for the end");
            }
            Ending::Drop => {}
        }
        let pool = (self.ending != Ending::Drop).then_some(pool);
        terminated.get().expect("termination cannot fail");
        for handle in endless {
            check_error(&handle.get().expect_err("endless work has no value"));
        }
        pool
    }

    fn check_accounts(&self, stats: &Stats) {
        let ended = stats.completed + stats.caller_ran + stats.rejected + stats.cancelled + stats.returned;
        assert_eq!(stats.submitted, ended, "the counts do not add up: {stats:?}");
        let left = [stats.threads, stats.starting, stats.active, stats.idle, stats.queued, stats.suspended];
        assert_eq!((left, stats.blocked_submitters), ([0; 6], 0), "a terminated pool holds nothing");
        assert!(stats.largest <= MOST_THREADS);
        if self.is_plain {
            let counts = &self.ledger.counts;
            assert_eq!(stats.submitted, counts.offered.get());
            assert_eq!(stats.returned, counts.jobs_returned.get());
            // A returned job that is cancelled before it is run does not run.
            let by_the_pool = stats.completed + stats.caller_ran;
            let possible = by_the_pool..=by_the_pool + counts.returned_jobs_run.get();
            assert!(possible.contains(&counts.bodies_run.get()), "the pool miscounts what has run");
        }
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |doing: &AtomicUsize| match doing.load(Relaxed) {
            ops::DONE => "done",
            ops::FINISHING => "waiting for its last handles",
            index => self.operations[index].0,
        };
        let mut mix: Vec<_> = self.operations.iter().map(|operation| operation.0).collect();
        mix.dedup();
        writeln!(f, "seed {}: {:?}, ending by {:?}", self.seed, self.settings, self.ending)?;
        writeln!(f, "operations: {mix:?}")?;
        writeln!(f, "clients: {:?}", self.doing.iter().map(name).collect::<Vec<_>>())?;
        writeln!(f, "{:?}", self.ledger.counts)?;
        if !f.alternate() {
            return Ok(());
        }
        match self.pool.get().and_then(WeakPool::upgrade) {
            // Never dropped: as the last reference, it would wait for a pool that may be stuck.
            Some(pool) => {
                let pool = mem::ManuallyDrop::new(pool);
                write!(f, "{:?}, {:?}", pool.state(), pool.stats())
            }
            None => write!(f, "the pool has been dropped"),
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rounds, operations, bodies_run, drops, panics, failed_starts } = self;
        write!(
            f,
            "{rounds} pools, {operations} operations, {bodies_run} tasks run, {drops} drops counted, \
             {panics} injected panics, {failed_starts} failed thread starts"
        )
    }
}
