//! The table of fields. Forms, files, links and validation all go through it.

use workcrew::{Growth, MissedRuns, OnFailure, WhenFull};

use super::text::{Choice, NAME_CHARS, Setting, same_name};
use super::{Action, QueueKind, Setup};
use crate::limits::{self, MILLIS, TASKS, THREADS};
use crate::{Scenario, SetupError, SizingClock, TaskKind};

/// What a field accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A whole number.
    Number {
        /// The least allowed.
        min: u64,
        /// The most allowed.
        max: u64,
        /// Whether it may be left empty.
        optional: bool,
    },
    /// One of these names.
    Choice(&'static [&'static str]),
    /// `true` or `false`.
    Flag,
    /// A short name.
    Text,
    /// Source code.
    Script,
    /// Entries with commas between them.
    List,
}

/// One setting of a [`Setup`].
#[derive(Clone, Debug)]
pub struct Field {
    /// The path in a file, such as `pool.core_threads`.
    pub name: &'static str,
    /// The name for people.
    pub label: &'static str,
    /// One sentence on what it does.
    pub help: &'static str,
    /// What it accepts.
    pub input: Input,
    /// What each entry of a list accepts; otherwise the same as `input`.
    pub(super) entry: Input,
    show: fn(&Setup) -> String,
    read: fn(&mut Setup, &str, Input) -> Option<()>,
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Field {
    /// The field of this name, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        FIELDS.iter().find(|field| same_name(field.name, name))
    }

    /// As [`named`](Self::named), with an error that lists the names that would do.
    pub(super) fn find(name: &str) -> Result<&'static Self, SetupError> {
        Self::named(name).ok_or_else(|| {
            let (table, key) = split(name);
            let near = FIELDS.iter().filter(|field| {
                let (its_table, its_key) = split(field.name);
                (!table.is_empty() && same_name(its_table, table)) || same_name(its_key, key)
            });
            let names = near.map(|field| field.name).collect::<Vec<_>>().join(", ");
            let anywhere = "format, scenario, actions, or a field under pool, tasks, timing or sizing";
            SetupError::new(
                name,
                format!("no such field; use {}", if names.is_empty() { anywhere } else { &names }),
            )
        })
    }

    pub(super) fn get(&self, setup: &Setup) -> String {
        (self.show)(setup)
    }

    /// Reads `text` into `setup`, which is only fit to be thrown away after an error.
    pub(super) fn put(&self, setup: &mut Setup, text: &str) -> Result<(), SetupError> {
        let entry = self.entry_in(setup);
        let fits = (self.read)(setup, text, entry).is_some()
            && match self.name {
                "actions" => setup.actions.len() <= limits::ACTIONS,
                "sizing.threads" => setup.sizing.threads.len() <= limits::SWEEP_STEPS,
                "sizing.queue_capacities" => setup.sizing.queue_capacities.len() <= limits::SWEEP_STEPS,
                _ => true,
            };
        if fits {
            return Ok(());
        }
        // In a long list, point at the entry.
        let mut entries =
            text.split(',').map(str::trim).filter(|one| self.input == Input::List && !one.is_empty());
        let culprit = entries.find(|one| (self.read)(setup, one, entry).is_none());
        Err(SetupError::not_allowed(self.name, culprit.unwrap_or(text), self.allowed(setup)))
    }

    /// The largest size depends on the kind of task.
    fn entry_in(&self, setup: &Setup) -> Input {
        if self.name == "tasks.size" { number(0, setup.tasks.kind.max_size()) } else { self.entry }
    }

    /// Whether the field has any effect, given the others.
    pub fn applies(&self, setup: &Setup) -> bool {
        match self.name {
            "pool.queue_capacity" => setup.pool.queue == QueueKind::Bounded,
            "pool.when_full" => setup.pool.queue != QueueKind::Unbounded,
            "pool.keep_alive_ms" => {
                setup.pool.core_threads < setup.pool.max_threads || setup.pool.core_timeout
            }
            "tasks.script" => setup.tasks.kind == TaskKind::Script,
            _ => true,
        }
    }

    /// What the field accepts, in words.
    fn allowed(&self, setup: &Setup) -> String {
        match (self.input, self.entry_in(setup)) {
            (Input::List, Input::Number { min, max, .. }) => {
                format!("1 to {} whole numbers from {min} to {max}", limits::SWEEP_STEPS)
            }
            (_, Input::Number { min, max, optional }) => {
                format!("a whole number from {min} to {max}{}", if optional { ", or nothing" } else { "" })
            }
            (_, Input::Choice(names)) => format!("one of {}", names.join(", ")),
            (_, Input::Flag) => "true or false".into(),
            (_, Input::Text) => format!("1 to {NAME_CHARS} letters, digits, spaces, - and _"),
            (_, Input::Script) => format!("a rhai script of up to {} bytes", limits::SCRIPT_BYTES),
            (_, Input::List) => Action::allowed(),
        }
    }
}

/// A field's table, which is empty at the top level, and its key.
pub(super) fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

const fn number(min: u32, max: u32) -> Input {
    Input::Number { min: min as u64, max: max as u64, optional: false }
}

const fn optional(min: u32, max: u32) -> Input {
    Input::Number { min: min as u64, max: max as u64, optional: true }
}

macro_rules! fields {
    (@entry $input:expr) => { $input };
    (@entry $input:expr, $entry:expr) => { $entry };
    ($($table:ident $(.$key:ident)?: $input:expr $(=> $entry:expr)?, $label:literal, $help:literal;)+) => {
        &[$(Field {
            name: concat!(stringify!($table) $(, ".", stringify!($key))?),
            label: $label,
            help: $help,
            input: $input,
            entry: fields!(@entry $input $(, $entry)?),
            show: |setup| setup.$table$(.$key)?.show(),
            read: |setup, text, input| Setting::read(text, input).map(|value| setup.$table$(.$key)? = value),
        }),+]
    };
}

/// Every field, in the order of a file.
pub static FIELDS: &[Field] = fields! {
    scenario: Input::Choice(Scenario::NAMES), "Scenario", "A built-in scenario to play instead of the actions.";
    actions: Input::List, "Actions", "What is done to the pool, in order.";

    pool.name: Input::Text, "Name", "Threads are called NAME-1, NAME-2 and so on.";
    pool.core_threads: number(0, THREADS), "Core threads", "Threads that stay when idle.";
    pool.max_threads: number(1, THREADS), "Max threads", "The most threads at once.";
    pool.keep_alive_ms: number(0, MILLIS), "Keep-alive (ms)", "How long an extra thread idles before it leaves.";
    pool.core_timeout: Input::Flag, "Core threads time out", "Lets idle core threads leave too.";
    pool.queue: Input::Choice(QueueKind::NAMES), "Queue", "Where tasks wait for a thread.";
    pool.queue_capacity: number(1, TASKS), "Queue capacity", "How many tasks a bounded queue holds.";
    pool.growth: Input::Choice(Growth::NAMES), "Growth", "When threads beyond the core start.";
    pool.when_full: Input::Choice(WhenFull::NAMES), "When full", "What a full pool does with one more task.";
    pool.stack_kib: optional(256, 8192), "Stack (KiB)", "Each thread's stack, if not the platform's default.";
    pool.prestart: Input::Flag, "Prestart", "Starts the core threads before the first task.";
    pool.run_delayed_after_shutdown: Input::Flag, "Delayed tasks outlive shutdown",
        "Whether delayed tasks still run after shutdown.";
    pool.run_periodic_after_shutdown: Input::Flag, "Periodic tasks outlive shutdown",
        "Whether periodic tasks still run after shutdown.";

    tasks.kind: Input::Choice(TaskKind::NAMES), "Kind", "What each task does.";
    tasks.count: number(1, TASKS), "Count", "How many tasks an action submits.";
    tasks.size: number(0, TaskKind::LARGEST_SIZE), "Size", "The work in one task, in the unit of its kind.";
    tasks.spread_percent: number(0, 100), "Spread (%)", "How far sizes vary, either way.";
    tasks.failure_percent: number(0, 100), "Failures (%)", "The chance that a task fails after its work.";
    tasks.seed: number(0, u32::MAX), "Seed", "The same seed gives the same sizes and failures.";
    tasks.script: Input::Script, "Script",
        "A rhai script with index, size, sleep(ms), is_cancelled() and print(text).";

    timing.limit_ms: optional(0, MILLIS), "Time limit (ms)", "Cuts submit, invoke_all and invoke_any short.";
    timing.delay_ms: number(0, MILLIS), "Delay (ms)", "The time before a scheduled task or a first run.";
    timing.period_ms: number(1, MILLIS), "Period (ms)", "The period of a fixed rate, or the rest of a fixed delay.";
    timing.runs: number(1, TASKS), "Runs", "A series is cancelled after this many runs.";
    timing.missed_runs: Input::Choice(MissedRuns::NAMES), "Missed runs", "What a late fixed-rate series does.";
    timing.on_failure: Input::Choice(OnFailure::NAMES), "After a failed run", "Whether a series goes on.";

    sizing.arrivals_per_second: number(1, 100_000), "Arrivals a second", "The mean rate at which tasks arrive.";
    sizing.burst: number(1, 1000), "Burst", "The mean number of tasks that arrive together.";
    sizing.cost_ms: number(1, 10_000), "Task cost (ms)", "The mean time that one task needs.";
    sizing.waiting_percent: number(0, 100), "Waiting (%)", "The share of that time spent waiting, not computing.";
    sizing.target_p99_ms: number(1, MILLIS), "p99 target (ms)", "The latency that 99 tasks in 100 must meet.";
    sizing.arrivals: number(10, TASKS), "Arrivals", "How many tasks each pool is given.";
    sizing.threads: Input::List => number(1, THREADS), "Threads to try", "The pool sizes in the sweep.";
    sizing.queue_capacities: Input::List => number(0, TASKS), "Queues to try",
        "The queue capacities in the sweep; 0 is a hand-off.";
    sizing.seed: number(0, u32::MAX), "Seed", "The same seed gives the same load.";
    sizing.clock: Input::Choice(SizingClock::NAMES), "Clock",
        "A virtual clock skips the waits, and assumes a processor for every thread.";
};
