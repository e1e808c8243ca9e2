//! The life of one worker: run tasks while there are any, then spin, nap, sleep or retire.

use alloc::boxed::Box;
use alloc::string::String;
use core::task::Waker;

use super::crew::{Counter, Phase};
use super::engine::{Errands, Pool, Tail};
use super::lifecycle::Life;
use super::threads::Launch;
use super::traffic::{Pace, Traffic};
use crate::platform::{self, Activity, Joiner, StartError, Step, on_trap};
use crate::queue::{Taken, Taker};
use crate::sync::{Arc, Lock, Patience};
use crate::task::{Frame, Home, NEVER, Runner, after};

/// The lookout's nap in nanoseconds. A task behind one that blocks waits two at most; each costs a wake-up.
const NAP: u64 = 200_000;
/// A queue this short is being kept up with.
const SHORT_QUEUE: u64 = 4;
/// Tasks in one step. Browsers optimise a function only for its next call, so it must return now and then.
const STEP_TASKS: u32 = 4096;

pub(super) struct Worker {
    pool: Arc<Pool>,
    home: Home,
    name: String,
    completed: Counter,
    launch: Arc<Lock<Launch>>,
    joiner: Joiner,
    has_started: bool,
    shift: Shift,
}

/// What a worker remembers between tasks.
struct Shift {
    id: usize,
    taker: Taker,
    patience: Patience,
    traffic: Traffic,
    /// The others are faster without this worker.
    in_the_way: bool,
    /// It has spun in vain, or slept, since its last task.
    has_spun: bool,
    was_in_batch: bool,
    idle_since: Option<u64>,
}

enum Next {
    Run(Taken),
    Spin,
    Sleep(Option<u64>),
    Retire,
}

impl Worker {
    pub(super) fn new(
        pool: Arc<Pool>,
        id: usize,
        name: String,
        completed: Counter,
        launch: Arc<Lock<Launch>>,
    ) -> Self {
        let shift = Shift {
            id,
            taker: Taker::NEW,
            patience: Patience::NEW,
            traffic: Traffic::new(),
            in_the_way: false,
            has_spun: false,
            was_in_batch: false,
            idle_since: None,
        };
        let (home, joiner) = (Home::new(pool.clone()), Joiner::default());
        Self { pool, home, name, completed, launch, joiner, has_started: false, shift }
    }
}

impl Activity for Worker {
    fn step(&mut self, waker: &Waker) -> Step {
        if !self.has_started
            && matches!(core::mem::replace(&mut *self.launch.lock(), Launch::Over), Launch::GivenUp)
        {
            return Step::Done;
        }
        let Self { pool, home, name, completed, shift, joiner, .. } = self;
        let (pool, id) = (&**pool, shift.id);
        let runner = Runner {
            home: Some(home),
            hooks: pool.settings.task_hooks.if_any(),
            completed: Some(completed),
            worker: Some(name),
            surplus: Some(&pool.surplus),
            is_leaving: false,
            is_caller: false,
        };
        let is_first = !core::mem::replace(&mut self.has_started, true);
        let work = || {
            if is_first {
                platform::with_local(|local| local.employer.set(core::ptr::from_ref(pool).cast()));
                pool.settings.on_thread_start.iter().for_each(|hook| pool.shield(|| hook(name)));
            }
            shift.work(pool, &runner, waker)
        };
        // A start hook that traps would do so on every replacement.
        let trapped = |message: &str| match pool.queue.tail().crew.is_starting(id) {
            true => Err(StartError::new(format_args!("on_thread_start panicked: {message}"))),
            false => Ok(()),
        };
        let lost = |message: &str| match trapped(message) {
            Ok(()) => pool.replace_worker(id),
            Err(cause) => pool.start_failed(id, &cause, true),
        };
        let step = on_trap(lost, || Frame::enter(None, &runner, work));
        if let Step::Done = step {
            let runner = Runner { is_leaving: true, ..runner };
            let last_hook =
                || pool.settings.on_thread_stop.iter().for_each(|hook| pool.shield(|| hook(name)));
            on_trap(|_| pool.worker_left(joiner.clone()), || Frame::enter(None, &runner, last_hook));
            pool.worker_left(joiner.clone());
        }
        step
    }

    fn never_started(self: Box<Self>, cause: StartError) {
        let mut launch = self.launch.lock();
        match *launch {
            Launch::InFactory => *launch = Launch::FailedInFactory(cause),
            Launch::Over => {
                drop(launch);
                self.pool.start_failed(self.shift.id, &cause, true);
            }
            Launch::FailedInFactory(_) | Launch::GivenUp => {}
        }
    }

    fn joiner(&self) -> Option<Joiner> {
        Some(self.joiner.clone())
    }
}

impl Shift {
    fn work(&mut self, pool: &Pool, runner: &Runner<'_>, waker: &Waker) -> Step {
        let mut tail = pool.queue.tail();
        let mut errands = Errands::default();
        let next = self.look(pool, &mut tail, waker, &mut errands);
        pool.admit_after_take(&mut tail, core::mem::take(&mut self.taker.took_pass), &mut errands);
        let is_at_rest = tail.crew.running + tail.crew.searching == 0;
        // Users' wakers and thread factories may park, and so use up a wake-up that was meant for this worker.
        let may_have_parked = !errands.wakers.is_empty() || !errands.starts.is_empty();
        pool.run_errands(tail, errands);
        if is_at_rest {
            pool.queue.trim();
        }
        if !matches!(next, Next::Run(_)) {
            pool.queue.step_back();
        }
        match next {
            Next::Run(first) => self.run_streak(pool, runner, first),
            Next::Spin => self.has_spun = !self.patience.spin(|| pool.queue.entries() > 0, || false),
            Next::Sleep(_) if may_have_parked => {}
            Next::Sleep(deadline) => return Step::Sleep(deadline),
            Next::Retire => return Step::Done,
        }
        Step::Again
    }

    /// Runs tasks without touching the queue's tail, until there are none or something needs a decision.
    fn run_streak(&mut self, pool: &Pool, runner: &Runner<'_>, first: Taken) {
        (self.has_spun, self.idle_since) = (false, None);
        self.was_in_batch = matches!(first, Taken::Batch);
        self.traffic.forget_collisions(&mut self.taker.collisions);
        self.taker.run(first, runner);
        for _ in 0..STEP_TASKS {
            let collisions = &mut self.taker.collisions;
            self.in_the_way =
                *collisions > 0 && self.traffic.is_in_the_way(collisions, || pool.queue.departed());
            if self.in_the_way || !runner.may_go_on() {
                return;
            }
            let Some(taken) = pool.queue.take_from_stream(&mut self.taker, || true) else { return };
            if self.taker.room_wanted {
                let (mut tail, mut errands) = (pool.queue.tail(), Errands::default());
                pool.admit_after_take(&mut tail, core::mem::take(&mut self.taker.took_pass), &mut errands);
                pool.run_errands(tail, errands);
            }
            self.taker.run(taken, runner);
        }
    }

    fn taken_by_others(&self, pool: &Pool) -> u64 {
        pool.queue.departed() - self.taker.departures
    }

    /// The one place where a worker decides what to do. See [`super::crew`] for why it may.
    fn look(&mut self, pool: &Pool, tail: &mut Tail<'_>, waker: &Waker, errands: &mut Errands) -> Next {
        let was = tail.crew.arrive(self.id, waker);
        if was == Phase::Starting {
            tail.last_start_failed = false;
            if tail.crew.threads() > tail.sizing.core {
                // Those who went to sleep as core threads have no time limit yet.
                errands.wakers.extend(tail.crew.parked());
            }
        }
        if tail.crew.threads() > tail.sizing.max {
            return self.retire(pool, tail, errands);
        }
        let others_are_awake = tail.crew.running + tail.crew.searching > 1 && platform::can_block();
        let is_open = tail.life == Life::Running;
        let in_the_way = core::mem::take(&mut self.in_the_way);
        let pace = match (others_are_awake && is_open).then(|| self.traffic.pace(self.taken_by_others(pool)))
        {
            Some(_) if in_the_way => Pace::Tiny,
            pace => pace.unwrap_or(Pace::Slow),
        };
        let keeps_up = pace == Pace::Tiny || pace == Pace::Brisk && pool.queue.entries() <= SHORT_QUEUE;
        if keeps_up && (in_the_way || was == Phase::Lookout) {
            return self.rest(tail, true);
        }
        if let Some(taken) = pool.queue.take(&mut self.taker) {
            if pool.queue.entries() > 0 {
                errands.worker = tail.crew.wake_one();
            }
            return Next::Run(taken);
        }
        if !is_open && (tail.life > Life::Shutdown || pool.roster.len() == 0) {
            errands.wakers.extend(tail.crew.parked());
            return self.retire(pool, tail, errands);
        }
        let wants_lookout = pace > Pace::Slow && !tail.crew.has_lookout();
        // The next batch will want every worker at once, and they would wake one another only in turn.
        let most_searchers = if self.was_in_batch { platform::parallelism() } else { 1 };
        if !wants_lookout
            && tail.crew.searching < most_searchers
            && !self.has_spun
            && self.patience.is_worth_trying()
        {
            tail.crew.enter(self.id, Phase::Searching);
            return Next::Spin;
        }
        match self.rest(tail, wants_lookout) {
            Next::Sleep(Some(deadline)) if deadline <= platform::now() && !wants_lookout => {
                self.retire(pool, tail, errands)
            }
            next => next,
        }
    }

    /// Becomes the lookout if one is wanted and there is none, or else sleeps until woken or due to retire.
    fn rest(&mut self, tail: &mut Tail<'_>, wants_lookout: bool) -> Next {
        let sizing = tail.sizing;
        self.has_spun = true;
        if wants_lookout && !tail.crew.has_lookout() {
            tail.crew.enter(self.id, Phase::Lookout);
            return Next::Sleep(Some(platform::now() + NAP));
        }
        tail.crew.enter(self.id, Phase::Asleep);
        let idle_since = *self.idle_since.get_or_insert_with(platform::now);
        let may_retire = sizing.core_timeout || tail.crew.threads() > sizing.core;
        Next::Sleep(
            Some(after(idle_since, sizing.keep_alive)).filter(|deadline| may_retire && *deadline != NEVER),
        )
    }

    fn retire(&self, pool: &Pool, tail: &mut Tail<'_>, errands: &mut Errands) -> Next {
        pool.remove_worker(tail, self.id);
        tail.leaving += 1;
        if pool.queue.entries() > 0 {
            errands.worker = tail.crew.wake_one();
        }
        Next::Retire
    }
}
