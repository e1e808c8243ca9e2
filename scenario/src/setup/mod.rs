//! Everything that a user can choose: the pool, the tasks, their timing and the actions.

mod action;
mod fields;
mod file;
mod pool;
pub(crate) mod text;

use std::time::Duration;

pub use action::Action;
pub use fields::{FIELDS, Field, Input};
pub use file::FORMAT;
pub use pool::{FullPolicy, GrowthRule, PoolSetup, Preset, QueueKind};
pub use text::SetupError;
use text::named;
use workcrew::prelude::*;

use crate::tasks::script;
use crate::{Scenario, SizingSetup, TaskKind, TaskSetup, limits};

/// What a scenario file or a share link holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setup {
    /// A built-in scenario, which plays instead of `actions` and brings its own pools and tasks.
    pub scenario: Option<Scenario>,
    /// What is done, in order, when the set-up is played.
    pub actions: Vec<Action>,
    /// The pool.
    pub pool: PoolSetup,
    /// The tasks of each action.
    pub tasks: TaskSetup,
    /// Time limits, delays and periods.
    pub timing: Timing,
    /// The load and the pools of a sizing sweep.
    pub sizing: SizingSetup,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            scenario: None,
            actions: vec![Action::InvokeAll],
            pool: PoolSetup::default(),
            tasks: TaskSetup::default(),
            timing: Timing::default(),
            sizing: SizingSetup::default(),
        }
    }
}

impl Setup {
    /// The text of a field, or nothing if there is no such field.
    pub fn get(&self, field: &str) -> String {
        Field::named(field).map(|field| field.get(self)).unwrap_or_default()
    }

    /// Sets a field from text, or changes nothing. A new task kind brings its own default size.
    ///
    /// Fields may contradict each other between two edits; [`validate`](Self::validate) checks that.
    pub fn set(&mut self, field: &str, text: &str) -> Result<(), SetupError> {
        let mut edited = self.clone();
        Field::find(field)?.put(&mut edited, text)?;
        if edited.tasks.kind != self.tasks.kind {
            edited.tasks.size = edited.tasks.kind.default_size();
        }
        *self = edited;
        Ok(())
    }

    /// Checks every field, that the fields agree, and the script's syntax. Runs nothing.
    pub fn validate(&self) -> Result<(), SetupError> {
        self.check_fields("")?;
        // The library has the last word on a pool, and starts no thread until the first task.
        self.pool.builder().build().map_err(pool_error)?;
        self.sizing.check_length()?;

        let total: u32 = self.actions.iter().map(|action| action.task_count(self.tasks.count)).sum();
        if total > limits::SESSION_TASKS {
            let most = limits::SESSION_TASKS;
            return Err(SetupError::new(
                "actions",
                format!("they submit {total} tasks; the limit is {most}"),
            ));
        }
        if self.tasks.kind == TaskKind::Script {
            if let Some(kib) = self.pool.stack_kib.filter(|&kib| kib < limits::SCRIPT_STACK_KIB) {
                let allowed = format!("at least {} for scripts", limits::SCRIPT_STACK_KIB);
                return Err(SetupError::not_allowed("pool.stack_kib", &kib.to_string(), allowed));
            }
            script::check(&self.tasks.script).map_err(|error| SetupError::new("tasks.script", error))?;
        }
        Ok(())
    }

    /// The members are public, so each goes through the check that its text would.
    pub(crate) fn check_fields(&self, prefix: &str) -> Result<(), SetupError> {
        let mut copy = self.clone();
        let mut fields = FIELDS.iter().filter(|field| field.name.starts_with(prefix));
        fields.try_for_each(|field| field.put(&mut copy, &field.get(self)))
    }
}

/// The library's complaint, under the name of the field that it is about.
pub(crate) fn pool_error(error: BuildError) -> SetupError {
    let setting = format!("pool.{}", error.setting());
    let field = FIELDS.iter().find(|field| field.name.starts_with(&setting));
    SetupError::new(field.map_or("pool", |field| field.name), error)
}

pub(crate) fn millis(ms: u32) -> Duration {
    Duration::from_millis(ms.into())
}

named! {
    /// What a fixed-rate series does about runs that it missed.
    MissedRule {
        /// One late run, then back on the grid.
        Skip = "skip",
        /// Every missed run, back to back.
        Replay = "replay",
        /// One late run, from which a new grid starts.
        Delay = "delay",
    }
}

named! {
    /// What a series does after a failed run.
    FailureRule {
        /// It ends.
        Stop = "stop",
        /// It goes on.
        Continue = "continue",
    }
}

/// The `timing.*` fields. [`FIELDS`] describes each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Timing {
    pub limit_ms: Option<u32>,
    pub delay_ms: u32,
    pub period_ms: u32,
    pub runs: u32,
    pub missed_runs: MissedRule,
    pub on_failure: FailureRule,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            limit_ms: None,
            delay_ms: 500,
            period_ms: 250,
            runs: 10,
            missed_runs: MissedRule::Skip,
            on_failure: FailureRule::Stop,
        }
    }
}

impl Timing {
    pub(crate) fn periodic(&self, action: Action) -> Periodic {
        let kind = if action == Action::FixedRate { Periodic::fixed_rate } else { Periodic::fixed_delay };
        kind(millis(self.delay_ms), millis(self.period_ms))
            .missed_runs(match self.missed_runs {
                MissedRule::Skip => MissedRuns::Skip,
                MissedRule::Replay => MissedRuns::Replay,
                MissedRule::Delay => MissedRuns::Delay,
            })
            .on_failure(match self.on_failure {
                FailureRule::Stop => OnFailure::Stop,
                FailureRule::Continue => OnFailure::Continue,
            })
    }
}
