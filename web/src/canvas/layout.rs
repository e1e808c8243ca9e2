//! Where things lie on the timeline, in CSS pixels. Painting and pointing share it.

use std::ops::Range;

use workcrew_scenario::{Micros, Model, TaskId};

use crate::state::Run;

pub const AXIS_HEIGHT: f64 = 22.0;
pub const QUEUE_HEIGHT: f64 = 40.0;
/// Lanes share this height, within the bounds below.
const LANES_HEIGHT: f64 = 300.0;
const LANE_HEIGHTS: (f64, f64) = (13.0, 28.0);
/// A canvas cannot be of any height, and each panic adds a lane. The lanes table counts the rest.
const MOST_LANES: usize = 200;
const MOST_QUEUES: usize = 16;
/// Room for the lanes' names: a letter's width, and the share of the canvas they may take.
pub const LETTER_WIDTH: f64 = 6.2;
const SHORTEST_NAME: usize = "queue, peak 99".len();
const MOST_GUTTER: f64 = 0.3;
/// How far beside a bar a click may land.
const POINTER_SLACK: f64 = 2.0;

pub struct Layout {
    pub width: f64,
    pub gutter: f64,
    pub lane_height: f64,
    /// Indices of the model's lanes from top to bottom: the caller, then pool by pool.
    pub lanes: Vec<usize>,
    /// Indices of the pools whose queue is drawn.
    pub queues: Vec<usize>,
    pub window: Range<f64>,
}

impl Layout {
    pub fn new(run: &Run, width: f64) -> Self {
        let model = run.model();
        let mut lanes: Vec<usize> = (0..model.lanes().len().min(MOST_LANES)).collect();
        lanes.sort_by_key(|&index| {
            let lane = &model.lanes()[index];
            (lane.pool, lane.name.len(), &lane.name)
        });
        let matters = |&pool: &usize| {
            let track = &model.pools()[pool];
            model.pools().len() == 1 || track.deepest > 0 || track.capacity.is_some()
        };
        let queues: Vec<usize> = (0..model.pools().len()).filter(matters).take(MOST_QUEUES).collect();
        let lane_names = lanes.iter().map(|&lane| model.lanes()[lane].name.len());
        let longest = lane_names.chain(queues.iter().map(|&pool| model.pools()[pool].name.len())).max();
        Self {
            width,
            gutter: (longest.unwrap_or(0).max(SHORTEST_NAME) as f64 * LETTER_WIDTH + 10.0)
                .min(width * MOST_GUTTER)
                .round(),
            lane_height: (LANES_HEIGHT / lanes.len().max(1) as f64)
                .clamp(LANE_HEIGHTS.0, LANE_HEIGHTS.1)
                .floor(),
            lanes,
            queues,
            window: run.viewport.window(run.edge()),
        }
    }

    pub fn height(&self) -> f64 {
        self.queue_top(self.queues.len())
    }

    pub fn lane_top(&self, row: usize) -> f64 {
        AXIS_HEIGHT + row as f64 * self.lane_height
    }

    pub fn queue_top(&self, row: usize) -> f64 {
        self.lane_top(self.lanes.len()) + row as f64 * QUEUE_HEIGHT
    }

    pub fn plot_width(&self) -> f64 {
        (self.width - self.gutter).max(1.0)
    }

    /// How far across the plot `x` is, from 0 to 1.
    pub fn share(&self, x: f64) -> f64 {
        ((x - self.gutter) / self.plot_width()).clamp(0.0, 1.0)
    }

    pub fn time_at(&self, x: f64) -> Micros {
        (self.window.start + self.share(x) * (self.window.end - self.window.start)) as Micros
    }

    /// Held to the plot's edges.
    pub fn x(&self, time: Micros) -> f64 {
        let share = (time as f64 - self.window.start) / (self.window.end - self.window.start);
        self.gutter + share.clamp(0.0, 1.0) * self.plot_width()
    }

    pub fn task_at(&self, model: &Model, x: f64, y: f64) -> Option<TaskId> {
        if x < self.gutter || y < AXIS_HEIGHT {
            return None;
        }
        let lane = &model.lanes()[*self.lanes.get(((y - AXIS_HEIGHT) / self.lane_height) as usize)?];
        let innermost = |slack: f64| {
            let (from, to) = (self.time_at(x - slack), self.time_at(x + slack));
            let near = lane.spans_between(from, to).iter();
            near.filter(|span| span.start <= to && span.end.is_none_or(|end| end >= from))
                .max_by_key(|span| span.depth)
        };
        innermost(0.0).or_else(|| innermost(POINTER_SLACK)).map(|span| span.task)
    }
}
