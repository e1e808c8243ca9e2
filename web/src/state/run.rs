//! One run, live or read from a trace, and how it is being watched.

use workcrew::PoolState;
use workcrew_scenario::{
    Action, Micros, Model, PlacedTile, PoolSetup, PoolStatus, Session, Setup, SetupError, TaskId, TaskRow,
    TaskState, limits,
};

use super::Viewport;
use crate::browser;

pub const ROWS_A_PAGE: usize = 50;
/// A burst of events is spread over frames, so that none of them is late.
const FOLDING_MS: f64 = 2.5;
const EVENTS_AT_A_TIME: usize = 500;

enum Source {
    /// `pool` is what the pool was built from. A scenario builds its own.
    Live {
        session: Box<Session>,
        pool: Option<PoolSetup>,
    },
    Trace {
        name: String,
        model: Box<Model>,
    },
}

pub struct Run {
    source: Source,
    /// Where the timeline ends. It rests with the pool, or idle time would squeeze the work out of sight.
    edge: Micros,
    busy: bool,
    /// What a link or file should repeat.
    pub actions: Vec<Action>,
    pub pools: Vec<PoolStatus>,
    pub viewport: Viewport,
    pub selected: Option<TaskId>,
    /// The only state that the results table lists.
    pub filter: Option<TaskState>,
    pub table_page: usize,
}

impl Run {
    pub fn live(setup: &Setup) -> Result<Self, SetupError> {
        let pool = setup.scenario.is_none().then(|| setup.pool.clone());
        Ok(Self::of(Source::Live { session: Box::new(Session::new()?), pool }, 0))
    }

    pub fn recorded(name: &str, model: Model) -> Self {
        let edge = model.end();
        Self::of(Source::Trace { name: name.to_owned(), model: Box::new(model) }, edge)
    }

    fn of(source: Source, edge: Micros) -> Self {
        Self {
            source,
            edge,
            busy: false,
            actions: Vec::new(),
            pools: Vec::new(),
            viewport: Viewport::default(),
            selected: None,
            filter: None,
            table_page: 0,
        }
    }

    pub fn model(&self) -> &Model {
        match &self.source {
            Source::Live { session, .. } => session.model(),
            Source::Trace { model, .. } => model,
        }
    }

    pub fn trace_name(&self) -> Option<&str> {
        match &self.source {
            Source::Live { .. } => None,
            Source::Trace { name, .. } => Some(name),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.busy
    }

    pub fn edge(&self) -> Micros {
        self.edge.max(1)
    }

    /// The moment on screen.
    pub fn time(&self) -> Micros {
        self.viewport.cursor().unwrap_or(self.edge())
    }

    /// The task's state at the moment on screen; `None` if it was not submitted yet.
    pub fn state_of(&self, task: &TaskRow) -> Option<TaskState> {
        self.viewport.cursor().map_or(Some(task.state), |at| task.state_at(at))
    }

    /// How many tasks are in each state at the moment on screen.
    pub fn counts(&self) -> [(TaskState, usize); TaskState::ALL.len()] {
        let model = self.model();
        let Some(at) = self.viewport.cursor() else {
            return TaskState::ALL.map(|state| (state, model.count(state)));
        };
        let mut counts = [0; TaskState::ALL.len()];
        for state in model.tasks().iter().filter_map(|task| task.state_at(at)) {
            counts[state as usize] += 1;
        }
        TaskState::ALL.map(|state| (state, counts[state as usize]))
    }

    /// The picture's tiles at the moment on screen.
    pub fn finished_tiles(&self) -> &[PlacedTile] {
        let tiles = self.model().tiles();
        self.viewport.cursor().map_or(tiles, |at| &tiles[..tiles.partition_point(|tile| tile.at <= at)])
    }

    /// The results table's rows, over all its pages.
    pub fn listed(&self) -> impl Iterator<Item = (&TaskRow, TaskState)> {
        let states = self.model().tasks().iter().filter_map(|task| Some((task, self.state_of(task)?)));
        states.filter(|(_, state)| self.filter.is_none_or(|wanted| wanted == *state))
    }

    /// Selects a task and turns the table to its page, or lets go of the selected one.
    pub fn select(&mut self, task: TaskId) {
        self.selected = (self.selected != Some(task)).then_some(task);
        let position = self.listed().position(|(row, _)| row.id == task);
        if let Some(position) = position {
            self.table_page = position / ROWS_A_PAGE;
        }
    }

    /// Whether the page's actions reach this run's pool.
    pub fn is_steerable(&self) -> bool {
        self.pool().is_some()
    }

    pub fn continues_with(&self, wanted: &PoolSetup) -> bool {
        self.pool() == Some(wanted) && (self.busy || self.is_shut_down())
    }

    pub fn differs_only_in_size(&self, wanted: &PoolSetup) -> bool {
        let resized = |pool: &PoolSetup| PoolSetup {
            core_threads: wanted.core_threads,
            max_threads: wanted.max_threads,
            ..pool.clone()
        };
        self.busy
            && !self.is_shut_down()
            && self.pool().is_some_and(|pool| pool != wanted && resized(pool) == *wanted)
    }

    pub fn is_shut_down(&self) -> bool {
        self.pools.iter().any(|pool| pool.state != PoolState::Running)
    }

    pub fn act(&mut self, setup: &Setup, action: Action) -> Result<(), SetupError> {
        if let Source::Live { session, pool } = &mut self.source {
            session.act(setup, action)?;
            if let (Action::Resize { core, max }, Some(pool)) = (action, pool) {
                (pool.core_threads, pool.max_threads) = (core, max);
            }
            // What these two do depends on their moment, which a link cannot repeat.
            let is_timely = matches!(action, Action::Cancel(_) | Action::Resize { .. });
            if !is_timely && self.actions.len() < limits::ACTIONS {
                self.actions.push(action);
            }
            self.busy |= !session.is_idle();
        }
        Ok(())
    }

    pub fn play(&mut self, setup: &Setup) -> Result<(), SetupError> {
        if let Source::Live { session, .. } = &mut self.source {
            session.play(setup)?;
            self.actions.clone_from(&setup.actions);
            self.busy = true;
        }
        Ok(())
    }

    pub(super) fn advance(&mut self, now_ms: f64) -> bool {
        let mut changed = false;
        if let Source::Live { session, .. } = &mut self.source {
            let tasks_before = session.model().tasks().len();
            let first = session.poll(EVENTS_AT_A_TIME);
            let mut is_behind = first == EVENTS_AT_A_TIME;
            while is_behind && browser::now_ms() - now_ms < FOLDING_MS {
                is_behind = session.poll(EVENTS_AT_A_TIME) == EVENTS_AT_A_TIME;
            }
            let (pools, model) = (session.pools(), session.model());
            let was_busy = std::mem::replace(&mut self.busy, !session.is_idle());
            if self.busy && !is_behind {
                self.edge = session.now().max(model.end());
            } else if self.busy || was_busy || model.tasks().len() != tasks_before {
                self.edge = model.end();
            }
            changed = self.busy || was_busy || first > 0 || pools != self.pools;
            self.pools = pools;
        }
        changed | self.viewport.advance(now_ms, self.edge())
    }

    fn pool(&self) -> Option<&PoolSetup> {
        match &self.source {
            Source::Live { pool, .. } => pool.as_ref(),
            Source::Trace { .. } => None,
        }
    }
}
