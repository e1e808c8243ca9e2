//! Everything that a user can choose: the pool, the tasks, their timing and the actions.

mod action;
mod fields;
mod file;
mod pool;
pub(crate) mod text;
mod timing;

use std::time::Duration;

pub use action::Action;
pub use fields::{FIELDS, Field, Input};
pub(crate) use file::FORMAT;
pub use pool::{PoolSetup, Preset, QueueKind};
pub use timing::Timing;
use workcrew::BuildError;

use crate::tasks::script;
use crate::{Scenario, SetupError, SizingSetup, TaskKind, TaskSetup, limits};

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

    /// Whether playing it calls for a [`Sweep`](crate::Sweep).
    pub fn sweeps(&self) -> bool {
        self.scenario.is_none() && self.actions.contains(&Action::Sizing)
    }

    /// Checks every field, that the fields agree, and the script's syntax. Runs nothing.
    pub fn validate(&self) -> Result<(), SetupError> {
        self.check_fields("")?;
        // The library has the last word on a pool, and starts no thread until the first task.
        self.pool.builder().build().map_err(pool_error)?;
        if self.sweeps() {
            self.sizing.check_length()?;
        }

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
