//! Which stretch of a run the timeline shows, and which moment the other views show.

use std::ops::Range;

use workcrew_scenario::Micros;

/// The log's clock is no finer than a few microseconds, so a closer look shows nothing more.
const NARROWEST: f64 = 50.0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Playhead {
    #[default]
    Live,
    Paused(Micros),
    /// `clock_ms` is the page's clock when the playhead last moved.
    Replaying {
        at: f64,
        clock_ms: Option<f64>,
    },
}

pub struct Viewport {
    pub playhead: Playhead,
    /// A replay runs this many times slower than the run did.
    pub slowdown: u32,
    /// `None` fits the whole run.
    zoom: Option<Range<f64>>,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { playhead: Playhead::Live, slowdown: 4, zoom: None }
    }
}

impl Viewport {
    /// The moment on screen, unless that is the present.
    pub fn cursor(&self) -> Option<Micros> {
        match self.playhead {
            Playhead::Live => None,
            Playhead::Paused(at) => Some(at),
            Playhead::Replaying { at, .. } => Some(at as Micros),
        }
    }

    pub fn is_zoomed(&self) -> bool {
        self.zoom.is_some()
    }

    pub fn window(&self, edge: Micros) -> Range<f64> {
        self.zoom.clone().unwrap_or(0.0..edge as f64)
    }

    pub fn fit(&mut self) {
        self.zoom = None;
    }

    /// Magnifies around `anchor`, which runs from 0 at the window's left to 1 at its right.
    pub fn magnify(&mut self, factor: f64, anchor: f64, edge: Micros) {
        let Range { start, end } = self.window(edge);
        let width = ((end - start) / factor).max(NARROWEST);
        self.place(start + (end - start - width) * anchor, width, edge);
    }

    /// Moves by a share of the window's width.
    pub fn pan(&mut self, share: f64, edge: Micros) {
        let Range { start, end } = self.window(edge);
        self.place(start + (end - start) * share, end - start, edge);
    }

    /// Replays from the playhead, or from the start if there is nothing after it.
    pub fn replay(&mut self, edge: Micros) {
        let at = self.cursor().filter(|at| *at < edge).unwrap_or(0);
        self.playhead = Playhead::Replaying { at: at as f64, clock_ms: None };
    }

    pub(super) fn advance(&mut self, now_ms: f64, edge: Micros) -> bool {
        let Playhead::Replaying { at, clock_ms } = self.playhead else { return false };
        let at = at + (now_ms - clock_ms.unwrap_or(now_ms)) * 1000.0 / f64::from(self.slowdown);
        self.playhead = if at < edge as f64 {
            Playhead::Replaying { at, clock_ms: Some(now_ms) }
        } else {
            Playhead::Live
        };
        if let Some(window) = self.zoom.clone().filter(|window| !window.contains(&at)) {
            self.place(at, window.end - window.start, edge);
        }
        true
    }

    fn place(&mut self, start: f64, width: f64, edge: Micros) {
        let slack = edge as f64 - width;
        self.zoom = (slack > 0.0).then(|| {
            let start = start.clamp(0.0, slack);
            start..start + width
        });
    }
}
