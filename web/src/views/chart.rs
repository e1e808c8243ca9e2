//! A small line chart over thread counts, in SVG. Series differ in dashes and marker as well as colour.

use yew::prelude::*;

use crate::notation::round_step;

const WIDTH: f64 = 320.0;
const HEIGHT: f64 = 220.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = WIDTH - 12.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 38.0;
const GRID_LINES: f64 = 4.0;
/// The style sheet has this many looks for a series.
const LOOKS: usize = 4;
const MARKERS: [&str; LOOKS] =
    ["m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0", "m-3-3h6v6h-6z", "m0-4l4 7h-8z", "m0-4l4 4l-4 4l-4-4z"];

pub struct Chart<'a> {
    pub title: &'static str,
    pub threads: &'a [u32],
    /// Each series' values by thread count.
    pub series: Vec<Vec<(u32, f64)>>,
    pub target: Option<f64>,
    pub chosen: Option<(u32, f64)>,
    pub format: fn(f64) -> String,
}

impl Chart<'_> {
    pub fn view(&self) -> Html {
        let values = self.series.iter().flatten().map(|(_, value)| *value).chain(self.target);
        let highest = values.fold(GRID_LINES, f64::max);
        let step = round_step(highest / GRID_LINES);
        let lines = (highest / step).ceil();
        let y = |value: f64| (BOTTOM - value / (lines * step) * (BOTTOM - TOP)).round();
        let x = |threads: u32| {
            let place = self.threads.iter().position(|count| *count == threads).unwrap_or(0);
            (LEFT + (place as f64 + 0.5) * (RIGHT - LEFT) / self.threads.len() as f64).round()
        };
        let rule = |class: &'static str, value| html! { <path {class} d={format!("M{LEFT} {}H{RIGHT}", y(value))} /> };
        let label = |x: f64, y: f64, anchor: &'static str, text: String| {
            html! { <text x={x.to_string()} y={y.to_string()} text-anchor={anchor}>{text}</text> }
        };
        let curve = |(index, values): (usize, &Vec<(u32, f64)>)| {
            series(index, &values.iter().map(|&(threads, value)| (x(threads), y(value))).collect::<Vec<_>>())
        };
        html! {
            <figure class="chart">
                <figcaption><strong>{self.title}</strong></figcaption>
                <svg viewBox={format!("0 0 {WIDTH} {HEIGHT}")} role="img"
                    aria-label={format!("{} by threads. The table below holds the values.", self.title)}>
                    for value in (0..=lines as u32).map(|line| f64::from(line) * step) {
                        {rule("grid", value)}
                        {label(LEFT - 6.0, y(value) + 4.0, "end", (self.format)(value))}
                    }
                    {for self.threads.iter().map(|&count| label(x(count), BOTTOM + 16.0, "middle", count.to_string()))}
                    {label((LEFT + RIGHT) / 2.0, HEIGHT - 4.0, "middle", "threads".to_owned())}
                    if let Some(target) = self.target {
                        {rule("target", target)}
                        {label(RIGHT, y(target) - 5.0, "end", "target".to_owned())}
                    }
                    {for self.series.iter().enumerate().map(curve)}
                    if let Some((threads, value)) = self.chosen {
                        <circle class="chosen" cx={x(threads).to_string()} cy={y(value).to_string()} r="8" />
                    }
                </svg>
            </figure>
        }
    }
}

/// A series' entry in the legend.
pub fn key(index: usize, name: String) -> Html {
    html! { <li><svg viewBox="0 0 36 12" aria-hidden="true">{series(index, &[(4.0, 6.0), (32.0, 6.0)])}</svg>{name}</li> }
}

fn series(index: usize, points: &[(f64, f64)]) -> Html {
    let (mut line, mut markers) = (String::new(), String::new());
    for (x, y) in points {
        line += &format!("{}{x} {y}", if line.is_empty() { 'M' } else { 'L' });
        markers += &format!("M{x} {y}{}", MARKERS[(index + index / LOOKS) % LOOKS]);
    }
    html! { <g class={format!("series-{}", index % LOOKS)}><path class="line" d={line} /><path d={markers} /></g> }
}
