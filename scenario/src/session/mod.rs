//! A live session: real pools, a caller on a thread of its own, and the model of what they do.

mod actions;
mod batch;
mod body;
mod builder;
mod cancel;
mod stage;
mod watched;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use builder::Watch;
pub(crate) use stage::Stage;
use watched::Watched;
use workcrew::prelude::*;

use crate::event::Event;
use crate::setup::pool_error;
use crate::{Action, Micros, Model, PoolSetup, Setup, SetupError, limits};

/// More tasks than any built-in scenario makes.
const SCENARIO_TASKS: u32 = 500;
/// How often [`Session::wait`] drains the log.
const POLL: Duration = Duration::from_millis(2);

/// A pool as it is now.
#[derive(Clone, Debug, PartialEq)]
pub struct PoolStatus {
    /// Its name.
    pub name: String,
    /// Where it is in its life cycle.
    pub state: PoolState,
    /// Its statistics.
    pub stats: Stats,
}

/// Runs set-ups and follows what happens.
///
/// Dropping it cancels everything. The browser's main thread does not wait for that; other threads wait for the
/// bodies that are running.
pub struct Session {
    stage: Stage,
    /// Submits on the user's behalf, so that `Block` and `CallerRuns` hold up this thread and not the page.
    caller: ThreadPool,
    /// The pool that actions go to, and what it was built from.
    pool: Option<(Watched<ThreadPool>, PoolSetup)>,
    tasks_ordered: u32,
    unfolded: VecDeque<(Micros, Event)>,
    model: Model,
}

impl Session {
    /// An empty session. No thread starts until it is given something to do.
    pub fn new() -> Result<Self, SetupError> {
        body::watch_panics();
        // Under CallerRuns the caller runs scripts too.
        let stack = limits::SCRIPT_STACK_KIB as usize * 1024;
        let caller = ThreadPoolBuilder::single().name(body::CALLER_POOL).stack_size(stack).build();
        Ok(Self {
            stage: Stage::new(),
            caller: caller.map_err(|error| SetupError::new("session", error))?,
            pool: None,
            tasks_ordered: 0,
            unfolded: VecDeque::new(),
            model: Model::default(),
        })
    }

    /// Starts an action and returns. The first one builds the pool from `setup.pool`.
    ///
    /// Cancelling, resizing and shutting down happen at once, even while the caller is held up. The rest wait their
    /// turn on the caller's thread.
    pub fn act(&mut self, setup: &Setup, action: Action) -> Result<(), SetupError> {
        let one = Setup { scenario: None, actions: vec![action], ..setup.clone() };
        // A half-edited form must not keep anyone from stopping what is running.
        one.check_fields("actions")?;
        let newest = self.pool.as_ref().map(|(pool, _)| pool.clone()).or_else(|| self.stage.pools().pop());
        match newest {
            Some(pool) if actions::control(&pool, action)? => Ok(()),
            _ => self.play(&one),
        }
    }

    /// Starts the set-up's scenario if it has one, or else its actions in order, and returns.
    pub fn play(&mut self, setup: &Setup) -> Result<(), SetupError> {
        let pool = self.pool.as_ref().map_or(&setup.pool, |(_, built_from)| built_from).clone();
        let setup = Setup { pool, ..setup.clone() };
        setup.validate()?;
        if let Some(scenario) = setup.scenario {
            self.order(SCENARIO_TASKS)?;
            let stage = self.stage.clone();
            return self.errand(
                move || scenario.run(&stage),
                |stage, result| {
                    if let Err(error) = result {
                        stage.check(&format!("The scenario ran to its end ({error})"), false);
                    }
                    stage.log.push(Event::ScenarioEnded);
                },
            );
        }
        let pool = self.pool(&setup.pool)?;
        self.order(setup.actions.iter().map(|action| action.task_count(setup.tasks.count)).sum())?;
        let Setup { actions, tasks, timing, .. } = setup;
        let tasks = Arc::new(tasks);
        let perform = move || {
            actions.into_iter().try_for_each(|action| actions::perform(&pool, action, &tasks, &timing))
        };
        self.errand(perform, |stage, result| {
            if let Err(error) = result {
                stage.log.note(format!("The caller stopped: {error}"));
            }
        })
    }

    /// Folds up to `max_events` new events into the model, and returns how many. It never waits for a writer.
    pub fn poll(&mut self, max_events: usize) -> usize {
        let mut folded = 0;
        while folded < max_events {
            if self.unfolded.is_empty()
                && let Some(dropped) = self.stage.log.try_take(&mut self.unfolded)
            {
                self.model.dropped_events = dropped;
            }
            let Some((at, event)) = self.unfolded.pop_front() else { break };
            let fits = self.model.apply(at, event);
            debug_assert!(fits.is_some(), "the log contradicts itself");
            folded += 1;
        }
        folded
    }

    /// Blocks until the session [is idle](Self::is_idle). Not for the browser's main thread.
    pub fn wait(&mut self) -> &Model {
        while !self.is_idle() {
            std::thread::sleep(POLL);
            self.poll(usize::MAX);
        }
        &self.model
    }

    /// What has been folded so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The time on the model's clock.
    pub fn now(&self) -> Micros {
        self.stage.log.now()
    }

    /// Whether the caller and every task have finished, and the model knows it.
    pub fn is_idle(&self) -> bool {
        self.model.is_at_rest() && self.unfolded.is_empty() && self.stage.log.is_empty()
    }

    /// Every thread pool, in order of appearance.
    pub fn pools(&self) -> Vec<PoolStatus> {
        let status = |pool: Watched<ThreadPool>| PoolStatus {
            name: pool.track.name.clone(),
            state: pool.state(),
            stats: pool.stats(),
        };
        self.stage.pools().into_iter().map(status).collect()
    }

    fn pool(&mut self, setup: &PoolSetup) -> Result<Watched<ThreadPool>, SetupError> {
        if let Some((pool, _)) = &self.pool {
            return Ok(pool.clone());
        }
        let builder = setup.builder().watched(&self.stage).name(&setup.name);
        let pool =
            builder.queue(setup.library_queue()).when_full(setup.when_full).build().map_err(pool_error)?;
        if setup.prestart {
            pool.prestart_all();
        }
        Ok(self.pool.insert((pool, setup.clone())).0.clone())
    }

    /// Counts tasks against the session's limit before they are made.
    fn order(&mut self, tasks: u32) -> Result<(), SetupError> {
        let most = limits::SESSION_TASKS;
        if self.tasks_ordered + tasks > most {
            return Err(SetupError::new(
                "tasks.count",
                format!("a session holds {most} tasks; reset it to run more"),
            ));
        }
        self.tasks_ordered += tasks;
        self.model.make_room(self.tasks_ordered as usize);
        Ok(())
    }

    /// Gives the caller something to do, and then runs `after` even if the caller's thread was lost to a panic.
    fn errand(
        &self,
        errand: impl FnOnce() -> Result<(), TaskError> + Send + 'static,
        after: fn(&Stage, Result<(), TaskError>),
    ) -> Result<(), SetupError> {
        let stage = self.stage.recorder();
        stage.log.push(Event::CallerBusy);
        let submitted = self.caller.submit_fallible(errand).map_err(|rejected| rejected.reason());
        let refusal = submitted.as_ref().err().copied();
        let ended = move |result| {
            after(&stage, result);
            stage.log.push(Event::CallerDone);
        };
        submitted.unwrap_or_else(|reason| Handle::failed(TaskError::Rejected(reason))).handle(ended).detach();
        refusal.map_or(Ok(()), |reason| Err(SetupError::new("session", reason)))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.caller.shutdown_now());
        self.stage.close();
    }
}
