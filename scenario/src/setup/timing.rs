//! Time limits, delays and periods.

use workcrew::{MissedRuns, OnFailure, Periodic};

use super::text::choice;
use super::{Action, millis};

choice!(MissedRuns { Skip = "skip", Replay = "replay", Delay = "delay" });
choice!(OnFailure { Stop = "stop", Continue = "continue" });

/// The `timing.*` fields. [`FIELDS`](crate::FIELDS) describes each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Timing {
    pub limit_ms: Option<u32>,
    pub delay_ms: u32,
    pub period_ms: u32,
    pub runs: u32,
    pub missed_runs: MissedRuns,
    pub on_failure: OnFailure,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            limit_ms: None,
            delay_ms: 500,
            period_ms: 250,
            runs: 10,
            missed_runs: MissedRuns::Skip,
            on_failure: OnFailure::Stop,
        }
    }
}

impl Timing {
    pub(crate) fn periodic(&self, action: Action) -> Periodic {
        let kind = if action == Action::FixedRate { Periodic::fixed_rate } else { Periodic::fixed_delay };
        kind(millis(self.delay_ms), millis(self.period_ms))
            .missed_runs(self.missed_runs)
            .on_failure(self.on_failure)
    }
}
