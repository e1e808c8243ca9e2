//! What tasks do, and which outcomes fit what they did.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use fastrand::Rng;
use workcrew::prelude::*;

use crate::ledger::{Counter, INJECTED, Ledger, Token};

const PLANNED: &str = "a planned failure";
const PANIC_PERCENT: u32 = 6;

/// A short while, sometimes none.
pub fn moment(rng: &mut Rng) -> Duration {
    Duration::from_micros(crate::settings::one_of(rng, &[0, 1, 20, 100, 400, 1_500]))
}

/// A task's result. The box makes a stale or torn result a memory error, which a sanitizer sees.
#[derive(Clone)]
pub struct Value {
    pub id: Box<u64>,
    _token: Token,
}

impl Value {
    pub fn new(id: u64, token: Token) -> Self {
        Self { id: Box::new(id), _token: token }
    }
}

/// What became of one body, as the body itself tells it.
#[derive(Default)]
pub struct Record {
    pub id: u64,
    runs: Counter,
    is_barred: AtomicBool,
}

impl Record {
    /// Fails if the body has started, or ever does.
    pub fn bar(&self) {
        self.is_barred.store(true, Relaxed);
        assert_eq!(self.runs.get(), 0, "a task that was turned away has run");
    }

    /// Checks the outcome of the body's own handle.
    pub fn check(&self, outcome: &Result<Value, TaskError>) {
        match outcome {
            Ok(value) => {
                assert_eq!((*value.id, self.runs.get()), (self.id, 1), "a handle has the wrong value")
            }
            Err(TaskError::Failed(cause)) if cause.to_string() == PLANNED => assert_eq!(self.runs.get(), 1),
            Err(TaskError::Rejected(_) | TaskError::Failed(_)) => self.bar(),
            Err(error) => check_error(error),
        }
    }
}

/// Fails on an error that nothing in a round can cause.
pub fn check_error(error: &TaskError) {
    match error {
        TaskError::Panicked(message) => assert_eq!(&**message, INJECTED),
        TaskError::AllFailed(causes) => causes.iter().for_each(check_error),
        TaskError::WouldBlock => panic!("every thread may block"),
        _ => {}
    }
}

/// What a body returns.
pub type Ending = Result<Value, &'static str>;

/// One task's body.
pub struct Work {
    pub record: Arc<Record>,
    token: Token,
    rng: Rng,
    /// Where the body may submit more work.
    pool: Option<WeakPool>,
}

impl Work {
    pub fn new(ledger: &Arc<Ledger>, rng: &mut Rng, pool: Option<WeakPool>) -> Self {
        let record = Arc::new(Record { id: rng.u64(..), ..Record::default() });
        Self { record, token: ledger.token(), rng: rng.fork(), pool }
    }

    pub fn run(mut self) -> Ending {
        let ledger = Arc::clone(&self.token.ledger);
        ledger.counts.bodies_run.bump();
        assert_eq!(self.record.runs.bump(), 0, "a task runs twice");
        assert!(!self.record.is_barred.load(Relaxed), "a task that was turned away runs");
        match self.rng.u32(..24) {
            0..3 => (ledger.host.yield_now)(),
            3 => drop(current::sleep(moment(&mut self.rng))),
            4 => {
                let token = ledger.token();
                let _guard = current::on_cancel(move || token.ledger.clone().maybe_panic(PANIC_PERCENT));
                (ledger.host.yield_now)();
            }
            5..9 => self.use_own_pool(&ledger).iter().for_each(check_error),
            9 | 10 => return Err(PLANNED),
            _ => ledger.maybe_panic(PANIC_PERCENT),
        }
        Ok(Value::new(self.record.id, self.token))
    }

    /// Submits children and mostly waits for them, which must end however few workers there are.
    fn use_own_pool(&mut self, ledger: &Arc<Ledger>) -> Option<TaskError> {
        let pool = self.pool.take()?;
        let (kind, delay) = (self.rng.u32(..12), moment(&mut self.rng));
        let mut child = || {
            let child = Self::new(ledger, &mut self.rng, Some(pool.clone()));
            move || child.run()
        };
        match kind {
            0 => pool.submit(child()).map(Handle::detach).err().map(TaskError::from),
            1 => pool.submit_fallible(child()).ok()?.get().err(),
            2 => pool.submit_fallible(child()).ok()?.map(drop).get().err(),
            3 => pool.invoke_all([child(), child(), child()]).get().err(),
            4 => pool.invoke_any([child(), child()]).get().err(),
            5 => pool.schedule_fallible(delay, child()).ok()?.get().err(),
            6 => pool.serial().submit_fallible(child()).ok()?.get().err(),
            7 => {
                let awaited = pool.submit_fallible(child()).ok()?;
                pool.spawn(awaited).ok()?.flatten().get().err()
            }
            8 => any_of([child(), child()].into_iter().flat_map(|child| pool.submit_fallible(child)))
                .get()
                .err(),
            9 => {
                let next = child();
                pool.submit(child()).ok()?.map_on(&pool, |_| next()).flatten().get().err()
            }
            // These hold the pool open, so a worker may be the one that drops it last.
            10 => {
                let (left, right) = (child(), child());
                pool.upgrade()?.fork_join(|cx| cx.join(|_| left(), |_| right())).err()
            }
            _ => pool.upgrade()?.scope(|scope| scope.invoke_all([child(), child()]).detach()).err(),
        }
    }
}
