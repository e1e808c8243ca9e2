//! Signs and numbers, written the same way in the HTML and on the canvases.

use workcrew_scenario::TaskState;

/// The sign that goes with a state's colour, so that colour never speaks alone.
pub fn glyph(state: TaskState) -> &'static str {
    match state {
        TaskState::Queued => "…",
        TaskState::Running => "▸",
        TaskState::Done => "✓",
        TaskState::Failed => "✕",
        TaskState::Cancelled => "⊘",
        TaskState::Rejected => "↩\u{fe0e}",
    }
}

/// 100000 as "100,000".
pub fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// The first of 1, 2, 5, 10, 20… that is at least `least`.
pub fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|step| step * decade).find(|step| *step >= least).unwrap_or(10.0 * decade)
}
