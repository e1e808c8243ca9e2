//! Paints a lane for each thread and the depth of each queue. The cost follows the pixels, not the tasks.

use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};
use workcrew_scenario::{Lane, Micros, Span, SpanKind, TaskState, format_micros};

use super::Colours;
use super::layout::{AXIS_HEIGHT, LETTER_WIDTH, Layout, QUEUE_HEIGHT};
use crate::browser;
use crate::notation::{glyph, grouped, round_step};
use crate::state::Run;

/// The least room between the axis's ticks, and the least width of a bar with a name, a sign, a gap after it.
const TICK_SPACING: f64 = 90.0;
const NAMED_BAR: f64 = 22.0;
const SIGNED_BAR: f64 = 12.0;
const SEPARATE_BAR: f64 = 3.0;
/// How much lower a task is drawn than the one it runs inside.
const NESTING_STEP: f64 = 3.0;
/// A large solid area would outweigh the bars.
const QUEUE_OPACITY: f64 = 0.6;
/// About this many of the tasks in view are looked at for refusals.
const REFUSAL_SAMPLES: usize = 2000;
/// And this many changes of a queue's depth within one pixel.
const DEPTH_SAMPLES: usize = 16;
const REFUSAL_SIZE: f64 = 14.0;

pub fn paint(canvas: &HtmlCanvasElement, context: &CanvasRenderingContext2d, run: &Run, colours: &Colours) {
    let layout = Layout::new(run, f64::from(canvas.client_width()));
    let density = browser::window().device_pixel_ratio();
    let size = ((layout.width * density).round() as u32, (layout.height() * density).round() as u32);
    if (canvas.width(), canvas.height()) != size {
        canvas.set_width(size.0);
        canvas.set_height(size.1);
        _ = canvas.style().set_property("height", &format!("{}px", layout.height()));
    }
    _ = context.set_transform(density, 0.0, 0.0, density, 0.0, 0.0);
    context.clear_rect(0.0, 0.0, layout.width, layout.height());
    context.set_font(&colours.font);
    context.set_text_baseline("middle");

    let brush = Brush { context, run, colours, layout: &layout };
    brush.axis();
    for (row, &lane) in layout.lanes.iter().enumerate() {
        brush.lane(&run.model().lanes()[lane], layout.lane_top(row));
    }
    for (row, &pool) in layout.queues.iter().enumerate() {
        brush.queue(pool, layout.queue_top(row));
    }
    brush.refusals();
    brush.selection();
    brush.playhead();
}

/// `partition_point` for a point near the start, which spares the cache a search through the whole run per pixel.
fn prefix<T>(items: &[T], is_before: impl Fn(&T) -> bool) -> usize {
    let mut reach = 1;
    while items.get(reach).is_some_and(&is_before) {
        reach *= 2;
    }
    items[..reach.min(items.len())].partition_point(is_before)
}

struct Brush<'a> {
    context: &'a CanvasRenderingContext2d,
    run: &'a Run,
    colours: &'a Colours,
    layout: &'a Layout,
}

/// Neighbouring bars that are too thin to tell apart, painted as one.
struct Sliver {
    left: f64,
    right: f64,
    state: TaskState,
}

impl Brush<'_> {
    fn fill(&self, colour: &str, left: f64, top: f64, width: f64, height: f64) {
        self.context.set_fill_style_str(colour);
        self.context.fill_rect(left, top, width, height);
    }

    fn write(&self, colour: &str, text: &str, left: f64, middle: f64, room: f64) {
        self.context.set_fill_style_str(colour);
        _ = self.context.fill_text_with_max_width(text, left, middle + 0.5, room);
    }

    fn name(&self, text: &str, middle: f64) {
        self.write(&self.colours.muted, text, 0.0, middle, self.layout.gutter - 6.0);
    }

    fn axis(&self) {
        let Layout { window, width, .. } = self.layout;
        let least = (window.end - window.start) * TICK_SPACING / self.layout.plot_width();
        let unit =
            [3.6e9, 6e7].into_iter().find(|hour_or_minute| least > hour_or_minute / 2.0).unwrap_or(1.0);
        let step = (round_step((least / unit).max(1.0)) * unit) as Micros;
        let first = (window.start as Micros).next_multiple_of(step);
        let ticks = std::iter::successors(Some(first), |tick| tick.checked_add(step));
        for tick in ticks.take_while(|tick| (*tick as f64) < window.end) {
            let x = self.layout.x(tick).round();
            self.fill(&self.colours.line, x, 4.0, 1.0, self.layout.height());
            if x + TICK_SPACING * 0.75 < *width {
                // Zoomed in, absolute times would all round to the same text.
                let is_offset = window.start > 0.0 && tick != first;
                let text =
                    if is_offset { format!("+{}", format_micros(tick - first)) } else { format_micros(tick) };
                self.write(&self.colours.muted, &text, x + 4.0, AXIS_HEIGHT / 2.0, TICK_SPACING);
            }
        }
    }

    fn lane(&self, lane: &Lane, top: f64) {
        let (layout, now) = (self.layout, self.run.time());
        self.name(&lane.name, top + layout.lane_height / 2.0);
        let (top, height) = (top + 2.0, layout.lane_height - 4.0);
        let (born, gone) = (layout.x(lane.born), layout.x(lane.retired.unwrap_or(now).min(now)));
        self.fill(&self.colours.track, born, top, (gone - born).max(0.0), height);

        let paint_sliver = |sliver: Option<Sliver>| {
            if let Some(Sliver { left, right, state }) = sliver {
                self.fill(self.colours.of(state), left, top, right - left, height);
            }
        };
        let (from, to) = (layout.window.start as Micros, now.min(layout.window.end.ceil() as Micros));
        let mut spans = if from <= to { lane.spans_between(from, to) } else { &[] };
        let mut sliver: Option<Sliver> = None;
        while let [span, rest @ ..] = spans {
            spans = rest;
            let end = span.end.unwrap_or(now).min(now);
            if end < from || span.start > to {
                continue;
            }
            let (left, right, state) = (layout.x(span.start), layout.x(end), self.state_of(span));
            if right - left >= SEPARATE_BAR {
                paint_sliver(sliver.take());
                let inset = (f64::from(span.depth) * NESTING_STEP).min(height - NESTING_STEP);
                self.bar(span, state, left, top + inset, right - left - 1.0, height - inset);
                continue;
            }
            let (left, right) = (left.floor().min(layout.width - 1.0), right.ceil().max(left.floor() + 1.0));
            match &mut sliver {
                Some(open) if open.state == state && left <= open.right => open.right = open.right.max(right),
                _ => paint_sliver(sliver.replace(Sliver { left, right, state })),
            }
            // Of the other tasks that start within this pixel, only the last can reach beyond it.
            let next_pixel = layout.time_at(left + 1.0);
            spans = &spans[prefix(spans, |span| span.start < next_pixel).saturating_sub(1)..];
        }
        paint_sliver(sliver);
    }

    fn state_of(&self, span: &Span) -> TaskState {
        let task = &self.run.model().tasks()[span.task as usize];
        if span.kind == SpanKind::Blocked {
            return TaskState::Queued;
        }
        match (span.end.filter(|end| *end <= self.run.time()), self.run.state_of(task)) {
            (None, Some(TaskState::Cancelled)) => TaskState::Cancelled,
            (None, _) => TaskState::Running,
            // An earlier run of a periodic task, which went on.
            (Some(_), None | Some(TaskState::Queued | TaskState::Running)) => TaskState::Done,
            (Some(_), Some(_)) if task.runs > 1 && task.state == TaskState::Cancelled => TaskState::Done,
            (Some(_), Some(state)) => state,
        }
    }

    fn bar(&self, span: &Span, state: TaskState, left: f64, top: f64, width: f64, height: f64) {
        if span.depth > 0 {
            self.fill(&self.colours.surface, left - 1.0, top - 1.0, width + 2.0, height + 1.0);
        }
        self.fill(self.colours.of(state), left, top, width, height);
        if width < SIGNED_BAR || height < SIGNED_BAR {
            return;
        }
        let name = if width >= NAMED_BAR { self.run.model().label(span.task) } else { String::new() };
        let text = match state {
            TaskState::Queued if !name.is_empty() => format!("blocked on {name}"),
            TaskState::Done => name,
            _ => format!("{} {name}", glyph(state)),
        };
        // Whole words only: half a number would read as another number.
        let ends = text.match_indices(' ').map(|(end, _)| end).chain([text.len()]);
        let fits = |end: &usize| text[..*end].chars().count() as f64 * LETTER_WIDTH <= width;
        let fitting = &text[..ends.take_while(fits).last().unwrap_or(0)];
        self.write(&self.colours.on_state, fitting, left + 3.0, top + height / 2.0, width - 5.0);
    }

    fn queue(&self, pool: usize, top: f64) {
        let (layout, context, model) = (self.layout, self.context, self.run.model());
        let track = &model.pools()[pool];
        let (floor, height) = (top + QUEUE_HEIGHT - 1.0, QUEUE_HEIGHT - 8.0);
        let (name, peak) =
            if model.pools().len() == 1 { ("queue", "peak") } else { (&*track.name, "queue, peak") };
        self.name(name, top + 16.0);
        self.name(&format!("{peak} {}", grouped(track.deepest)), top + 30.0);
        self.fill(&self.colours.line, layout.gutter, floor, layout.plot_width(), 1.0);

        // Each column shows the deepest the queue was within it, so that a brief peak stays visible.
        let mut passed = track.depth.partition_point(|(at, _)| *at < layout.window.start as Micros);
        let (mut x, mut level, last) = (layout.gutter, floor, layout.x(self.run.time()));
        context.begin_path();
        context.move_to(x, floor);
        while x < last {
            let until = layout.time_at(x + 1.0);
            let within = prefix(&track.depth[passed..], |(at, _)| *at <= until);
            let steps = &track.depth[passed.saturating_sub(1)..passed + within];
            let samples = steps.iter().rev().step_by(steps.len() / DEPTH_SAMPLES + 1);
            let deepest = samples.map(|(_, depth)| *depth).max().unwrap_or(0);
            let next = floor - (height * f64::from(deepest) / f64::from(track.deepest.max(1))).ceil();
            if next != level {
                context.line_to(x, level);
                context.line_to(x, next);
                level = next;
            }
            passed += within;
            x += 1.0;
        }
        context.line_to(x, level);
        context.line_to(x, floor);
        context.set_fill_style_str(self.colours.of(TaskState::Queued));
        context.set_global_alpha(QUEUE_OPACITY);
        context.fill();
        context.set_global_alpha(1.0);
    }

    /// Marks where each queue turned tasks away.
    fn refusals(&self) {
        let (layout, model) = (self.layout, self.run.model());
        if model.count(TaskState::Rejected) == 0 {
            return;
        }
        let before = |time: f64| model.tasks().partition_point(|task| (task.submitted as f64) < time);
        let in_view = &model.tasks()[before(layout.window.start)..before(layout.window.end + 1.0)];
        let mut taken_until = vec![0.0; layout.queues.len()];
        for task in in_view.iter().step_by(in_view.len() / REFUSAL_SAMPLES + 1) {
            let row = layout.queues.iter().position(|pool| *pool == task.pool);
            let Some(row) = row.filter(|_| self.run.state_of(task) == Some(TaskState::Rejected)) else {
                continue;
            };
            let left = layout.x(task.ended.unwrap_or(task.submitted)).min(layout.width - REFUSAL_SIZE);
            if left >= taken_until[row] {
                taken_until[row] = left + REFUSAL_SIZE + 1.0;
                let top = layout.queue_top(row) + 7.0;
                self.fill(self.colours.of(TaskState::Rejected), left, top, REFUSAL_SIZE, REFUSAL_SIZE);
                let middle = top + REFUSAL_SIZE / 2.0;
                self.write(
                    &self.colours.on_state,
                    glyph(TaskState::Rejected),
                    left + 2.0,
                    middle,
                    REFUSAL_SIZE - 4.0,
                );
            }
        }
    }

    /// Outlines the selected task, and draws its wait as a line that leads up to it.
    fn selection(&self) {
        let (layout, model, now) = (self.layout, self.run.model(), self.run.time());
        let Some(task) = self.run.selected.and_then(|task| model.tasks().get(task as usize)) else { return };
        let submitted = layout.x(task.submitted);
        if layout.window.contains(&(task.submitted as f64)) {
            self.fill(&self.colours.text, submitted, AXIS_HEIGHT, 1.0, layout.height());
        }
        self.context.set_stroke_style_str(&self.colours.text);
        self.context.set_line_width(2.0);
        for (row, &lane) in layout.lanes.iter().enumerate() {
            let top = layout.lane_top(row);
            let spans = model.lanes()[lane]
                .spans_between(task.submitted, task.ended.unwrap_or(now).max(task.submitted));
            for span in spans.iter().filter(|span| span.task == task.id && span.start <= now) {
                let (left, right) = (layout.x(span.start), layout.x(span.end.unwrap_or(now).min(now)));
                if Some(span.start) == task.started {
                    self.fill(
                        &self.colours.text,
                        submitted,
                        top + layout.lane_height - 1.5,
                        left - submitted,
                        1.0,
                    );
                }
                if right > layout.gutter && left < layout.width {
                    self.context.stroke_rect(
                        left,
                        top + 1.0,
                        (right - left - 1.0).max(1.0),
                        layout.lane_height - 2.0,
                    );
                }
            }
        }
    }

    fn playhead(&self) {
        let visible = |at: &Micros| self.layout.window.contains(&(*at as f64));
        if let Some(at) = self.run.viewport.cursor().filter(visible) {
            self.fill(
                self.colours.of(TaskState::Running),
                self.layout.x(at) - 1.0,
                0.0,
                2.0,
                self.layout.height(),
            );
        }
    }
}
