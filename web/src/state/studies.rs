//! The sizing sweep and the parallel check. Each runs on Workers of its own; dropping one stops it.

use workcrew_scenario::{ParallelCheck, SetupError, SizingSetup, Sweep};

use crate::browser;

/// The check needs two Workers to compare, and takes too long with very many.
const CHECKED_WORKERS: std::ops::RangeInclusive<u32> = 2..=8;

pub struct Check {
    pub study: ParallelCheck,
    /// The times between this page's frames while the Workers were busy, in milliseconds, shortest first.
    pub frame_gaps: Vec<f64>,
    last_frame_ms: Option<f64>,
}

#[derive(Default)]
pub struct Studies {
    /// With the load it was started for, which the form may no longer hold.
    pub sweep: Option<(Sweep, SizingSetup)>,
    pub check: Option<Check>,
}

impl Studies {
    /// What the browser offers, in a few words.
    pub fn machine() -> String {
        format!("Web Workers on shared memory · {} logical cores", browser::cores())
    }

    pub fn checked_workers() -> u32 {
        browser::cores().clamp(*CHECKED_WORKERS.start(), *CHECKED_WORKERS.end())
    }

    pub(super) fn start_sweep(&mut self, load: &SizingSetup) -> Result<(), SetupError> {
        self.sweep = Some((Sweep::start(load)?, load.clone()));
        Ok(())
    }

    pub(super) fn start_check(&mut self) -> Result<(), SetupError> {
        let study = ParallelCheck::start(Self::checked_workers())?;
        self.check = Some(Check { study, frame_gaps: Vec::new(), last_frame_ms: None });
        Ok(())
    }

    pub fn count_frame(&mut self, now_ms: f64) {
        let Some(check) = self.check.as_mut().filter(|check| check.is_running()) else { return };
        if let Some(gap) = check.last_frame_ms.replace(now_ms).map(|last| now_ms - last) {
            check.frame_gaps.insert(check.frame_gaps.partition_point(|shorter| *shorter < gap), gap);
        }
    }

    /// A hidden tab has no frames to be late.
    pub fn skip_frames(&mut self) {
        if let Some(check) = &mut self.check {
            check.last_frame_ms = None;
        }
    }

    pub(super) fn advance(&mut self) -> bool {
        let swept = self.sweep.as_mut().is_some_and(|(sweep, _)| sweep.poll());
        // A running check counts as changing, which keeps the frames coming that it measures.
        swept | self.check.as_mut().is_some_and(|check| check.is_running() | check.study.poll())
    }
}

impl Check {
    pub fn is_running(&self) -> bool {
        !self.study.is_done()
    }
}
