//! What a user can do to a pool.

use std::fmt;

use super::Input;
use super::text::{Setting, same_name};
use crate::{TaskId, limits};

/// One thing to do to the pool. Those that submit take their tasks and times from the set-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Submits each task and keeps its handle.
    Submit,
    /// Submits each task without a handle.
    Execute,
    /// Submits the tasks as a batch that yields every result.
    InvokeAll,
    /// Submits the tasks as a batch that yields the first success.
    InvokeAny,
    /// Submits each task with a delay.
    Schedule,
    /// Starts one series whose runs begin a period apart.
    FixedRate,
    /// Starts one series that rests for a period after each run.
    FixedDelay,
    /// Cancels a task, or the batch that it belongs to.
    Cancel(TaskId),
    /// Changes the pool's sizes.
    Resize {
        /// The new core size.
        core: u32,
        /// The new maximum.
        max: u32,
    },
    /// Keeps the caller waiting.
    Pause {
        /// For how many milliseconds.
        ms: u32,
    },
    /// Refuses new tasks and finishes the accepted ones.
    Shutdown,
    /// Cancels running tasks and drops the waiting ones.
    ShutdownNow,
    /// Runs the sizing sweep. A session passes over it: see [`Sweep`](crate::Sweep).
    Sizing,
}

impl Action {
    const PLAIN: [(Self, &str); 10] = [
        (Self::Submit, "submit"),
        (Self::Execute, "execute"),
        (Self::InvokeAll, "invoke_all"),
        (Self::InvokeAny, "invoke_any"),
        (Self::Schedule, "schedule"),
        (Self::FixedRate, "fixed_rate"),
        (Self::FixedDelay, "fixed_delay"),
        (Self::Shutdown, "shutdown"),
        (Self::ShutdownNow, "shutdown_now"),
        (Self::Sizing, "sizing"),
    ];

    pub(super) fn allowed() -> String {
        let (plain, most) = (Self::PLAIN.map(|(_, name)| name).join(", "), limits::ACTIONS);
        format!(
            "1 to {most} of {plain}, cancel TASK, pause MS (up to {}) and resize CORE MAX \
             (CORE up to MAX, MAX from 1 to {})",
            limits::MILLIS,
            limits::THREADS
        )
    }

    /// How many tasks this adds to a session whose set-up asks for `count`.
    pub(crate) fn task_count(self, count: u32) -> u32 {
        match self {
            Self::Submit | Self::Execute | Self::InvokeAll | Self::InvokeAny | Self::Schedule => count,
            Self::FixedRate | Self::FixedDelay => 1,
            _ => 0,
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancel(task) => write!(f, "cancel {task}"),
            Self::Resize { core, max } => write!(f, "resize {core} {max}"),
            Self::Pause { ms } => write!(f, "pause {ms}"),
            _ => Self::PLAIN
                .iter()
                .filter(|(action, _)| action == self)
                .try_for_each(|(_, name)| f.write_str(name)),
        }
    }
}

impl Setting for Action {
    fn show(&self) -> String {
        self.to_string()
    }

    fn read(text: &str, _: Input) -> Option<Self> {
        if let Some((action, _)) = Self::PLAIN.iter().find(|(_, name)| same_name(name, text)) {
            return Some(*action);
        }
        match text.to_ascii_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["cancel", task] => task.strip_prefix('t').unwrap_or(task).parse().ok().map(Self::Cancel),
            ["pause", ms] => ms.parse().ok().filter(|&ms| ms <= limits::MILLIS).map(|ms| Self::Pause { ms }),
            ["resize", core, max] => {
                let (core, max) = (core.parse().ok()?, max.parse().ok()?);
                (core <= max && (1..=limits::THREADS).contains(&max)).then_some(Self::Resize { core, max })
            }
            _ => None,
        }
    }
}
