//! The card beside the results: picture, latency, log and lanes.

use workcrew_scenario::{
    Bar, Histogram, Lane, Micros, PICTURE_HEIGHT, PICTURE_WIDTH, PlacedTile, TaskState, format_micros,
};
use yew::prelude::*;

use super::widgets::{empty, figures, row, table};
use crate::notation::grouped;
use crate::state::{Panel, Run};
use crate::store::Store;

const PANELS: [(Panel, &str); 4] =
    [(Panel::Picture, "Picture"), (Panel::Latency, "Latency"), (Panel::Log, "Log"), (Panel::Lanes, "Lanes")];
/// A smaller tile has no room for its worker's number.
const SMALLEST_MARKED_TILE: u32 = 48;
const MOST_MARKS: usize = 200;
const LOG_LINES: usize = 100;
const LANE_ROWS: usize = 200;

pub fn view(store: &Store, shown: Panel, run: &Run) -> Html {
    let tab = |(panel, label): (Panel, &'static str)| {
        let onclick = store.on(move |state| state.panel = panel);
        html! { <button aria-pressed={(panel == shown).to_string()} {onclick}>{label}</button> }
    };
    let content = match shown {
        Panel::Picture => picture(store, run),
        Panel::Latency => latency(run),
        Panel::Log => log(run),
        Panel::Lanes => lanes(run),
    };
    html! {
        <section class="card panels" aria-label="More views">
            <div class="tabs">{for PANELS.map(tab)}</div>
            <div key={shown as u8} class="panel">{content}</div>
        </section>
    }
}

fn picture(store: &Store, run: &Run) -> Html {
    let tiles = run.finished_tiles();
    if run.model().tiles().is_empty() && !run.is_busy() {
        return empty("Mandelbrot tiles paint a picture here.");
    }
    let mark = |PlacedTile { task, lane, tile, .. }: &PlacedTile| {
        let (id, percent) = (*task, |part: u32, whole: u32| f64::from(part) * 100.0 / f64::from(whole));
        let (left, top) = (percent(tile.x, PICTURE_WIDTH), percent(tile.y, PICTURE_HEIGHT));
        let (width, height) = (percent(tile.width, PICTURE_WIDTH), percent(tile.height, PICTURE_HEIGHT));
        let name = &run.model().lanes()[*lane].name;
        html! {
            <div class={(run.selected == Some(id)).then_some("selected")} onclick={store.on_run(move |run| run.select(id))}
                style={format!("left:{left:.3}%;top:{top:.3}%;width:{width:.3}%;height:{height:.3}%")}>
                <b>{name.rsplit('-').next()}</b>
            </div>
        }
    };
    let has_room = |placed: &&PlacedTile| placed.tile.width.min(placed.tile.height) >= SMALLEST_MARKED_TILE;
    let marked = tiles[tiles.len().saturating_sub(MOST_MARKS)..].iter().filter(has_room);
    let caption = if marked.clone().next().is_some() {
        " Each carries the number of the worker that drew it."
    } else {
        ""
    };
    html! {
        <figure>
            <div class="picture">
                <canvas ref={store.picture_canvas()} data-testid="picture" role="img" aria-label="The Mandelbrot set"
                    width={PICTURE_WIDTH.to_string()} height={PICTURE_HEIGHT.to_string()} />
                <div class="marks" aria-hidden="true">{for marked.map(mark)}</div>
            </div>
            <figcaption>{format!("Tiles finished: {}.{caption}", grouped(tiles.len()))}</figcaption>
        </figure>
    }
}

fn latency(run: &Run) -> Html {
    let model = run.model();
    if model.latencies().count() == 0 {
        return empty("Times appear here as tasks finish.");
    }
    let all = [
        ("Waiting in the queue", TaskState::Queued, model.wait_times()),
        ("Running", TaskState::Running, model.run_times()),
        ("From hand-over to result", TaskState::Done, model.latencies()),
    ]
    .map(|(title, state, times)| (title, state, times, times.bars()));
    // One scale for all three, so that they can be compared at a glance.
    let bars = || all.iter().flat_map(|(.., bars)| bars);
    let (shortest, longest) =
        (bars().map(|bar| bar.from).min().unwrap_or(0), bars().map(|bar| bar.to).max().unwrap_or(1));
    let log = |time: Micros| (time as f64).max(0.5).ln();
    let place = |time| (log(time) - log(shortest)) * 100.0 / (log(longest) - log(shortest));
    html! {
        <div data-testid="latency">
            {for all.iter().map(|(title, state, times, bars)| histogram(title, *state, times, bars, place))}
            <div class="scale">
                <span>{format_micros(shortest)}</span><span>{"log scale"}</span><span>{format_micros(longest)}</span>
            </div>
        </div>
    }
}

/// `place` turns a time into a percentage of the width.
fn histogram(
    title: &'static str,
    state: TaskState,
    times: &Histogram,
    bars: &[Bar],
    place: impl Fn(Micros) -> f64,
) -> Html {
    let tallest = bars.iter().map(|bar| bar.count).max().unwrap_or(0).max(1);
    let percentile = |name, rank| (name, format_micros(times.percentile(rank)));
    let column = |&Bar { from, to, count }: &Bar| {
        let (left, right, height) = (place(from), 100.0 - place(to), (count * 100).div_ceil(tallest));
        html! {
            <i style={format!("margin-inline:{left:.1}% calc({right:.1}% + 1px);height:{height}%")}
                title={format!("{} to {}: {count}", format_micros(from), format_micros(to))} />
        }
    };
    html! {
        <figure class={classes!("histogram", state.name())}>
            <figcaption>
                <strong>{title}</strong>
                {figures([percentile("p50", 50.0), percentile("p95", 95.0), percentile("p99", 99.0)])}
            </figcaption>
            <div class="bars" aria-hidden="true">{for bars.iter().filter(|bar| bar.count > 0).map(column)}</div>
        </figure>
    }
}

fn log(run: &Run) -> Html {
    let (model, until) = (run.model(), run.viewport.cursor().unwrap_or(u64::MAX));
    let notes = model.notes().iter().rev().map(|note| (note.at, None, &note.text));
    let output = model.output().iter().rev().map(|line| (line.at, Some(line.task), &line.text));
    let notes = notes.filter(|(at, ..)| *at <= until).take(LOG_LINES);
    let mut lines: Vec<_> = notes.chain(output.filter(|(at, ..)| *at <= until).take(LOG_LINES)).collect();
    lines.reverse();
    lines.sort_by_key(|(at, ..)| *at);
    let latest = &lines[lines.len().saturating_sub(LOG_LINES)..];
    if latest.is_empty() {
        return empty("Actions, reported failures and what scripts print appear here.");
    }
    let rows = latest.iter().map(|(at, task, text)| {
        row([format_micros(*at), task.map(|task| model.label(task)).unwrap_or_default(), text.to_string()])
    });
    html! {
        <>
            {table("log", "Log", &["Time", "Task", "Message"], rows)}
            if latest.len() == LOG_LINES { <p class="muted small">{"The latest lines. Scrub back for earlier ones."}</p> }
        </>
    }
}

/// The timeline in words.
fn lanes(run: &Run) -> Html {
    let (model, now) = (run.model(), run.time());
    let describe = |lane: &Lane| {
        let begun = &lane.spans[..lane.spans.partition_point(|span| span.start <= now)];
        let outer = begun.iter().filter(|span| span.depth == 0);
        let busy: u64 = outer.map(|span| span.end.unwrap_or(now).min(now).saturating_sub(span.start)).sum();
        let current = begun.last().filter(|span| span.end.is_none_or(|end| end > now));
        let doing = match (current, lane.retired.filter(|at| run.viewport.cursor().is_none() || *at <= now)) {
            (Some(span), _) => model.label(span.task),
            (None, Some(at)) => format!("left at {}", format_micros(at)),
            (None, None) => "idle".to_owned(),
        };
        row([lane.name.clone(), format_micros(lane.born), grouped(begun.len()), format_micros(busy), doing])
    };
    let started = model.lanes().iter().filter(|lane| lane.born <= now);
    let hidden = started.clone().count().saturating_sub(LANE_ROWS);
    html! {
        <>
            {table("lanes", "Lanes", &["Thread", "Started", "Tasks", "Busy", "Doing"], started.take(LANE_ROWS).map(describe))}
            if hidden > 0 { <p class="muted small">{format!("{} later threads are not shown.", grouped(hidden))}</p> }
        </>
    }
}
