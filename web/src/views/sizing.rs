//! The sizing page: describe a load, sweep the pool's size, see the smallest that meets the target.

use workcrew_scenario::{SizingPoint, Sweep, format_micros};
use yew::prelude::*;

use super::chart::{Chart, key};
use super::field::group;
use super::files;
use super::widgets::{button, folded, row, table};
use crate::notation::grouped;
use crate::state::State;
use crate::store::Store;

const LOAD: [&str; 5] = [
    "sizing.arrivals_per_second",
    "sizing.burst",
    "sizing.cost_ms",
    "sizing.waiting_percent",
    "sizing.target_p99_ms",
];
const SWEEP: [&str; 5] =
    ["sizing.threads", "sizing.queue_capacities", "sizing.arrivals", "sizing.seed", "sizing.clock"];
const COLUMNS: [&str; 10] = [
    "Threads",
    "Queue",
    "Target",
    "Rejected",
    "p99",
    "p95",
    "p50",
    "Mean",
    "Mean in theory",
    "Tasks a second",
];

pub fn view(store: &Store, state: &State) -> Html {
    let sweep = state.studies.sweep.as_ref();
    let start = match sweep {
        Some((sweep, _)) if !sweep.is_done() => {
            button("", "Stop", store.on(|state| state.studies.sweep = None))
        }
        _ => button("primary", "Run the sweep", store.on(State::start_sweep)),
    };
    html! {
        <div class="split side-first">
            <aside class="side" aria-label="Load">
                <section class="card">
                    <h2>{"Your load"}</h2>
                    {group(store, state, &LOAD)}
                    {folded("Pools to try", group(store, state, &SWEEP))}
                    <div class="buttons">{start}{button("quiet", "Save as a file", store.on(files::save_scenario))}</div>
                </section>
            </aside>
            <div class="stage">
                if let Some((sweep, load)) = sweep {
                    {findings(sweep, f64::from(load.target_p99_ms) * 1000.0)}
                } else {
                    <section class="card welcome">
                        <h2>{"How big should the pool be?"}</h2>
                        <p>{"The sweep plays one seeded load against each thread count and queue capacity, and marks \
                             the smallest pool that meets your p99 target. Arrivals do not wait for completions, and \
                             latency counts from the intended arrival."}</p>
                        <p class="muted">
                            {"To measure on a server's own cores, save the load as a file and give it to "}
                            <code>{"workcrew-bench run"}</code>{"."}
                        </p>
                    </section>
                }
            </div>
        </div>
    }
}

fn findings(sweep: &Sweep, target: f64) -> Html {
    let (points, best) = (sweep.points(), sweep.best());
    let distinct = |part: fn(&SizingPoint) -> u32| {
        let mut values: Vec<_> = points.iter().map(part).collect();
        values.sort_unstable();
        values.dedup();
        values
    };
    let (threads, capacities) = (distinct(|point| point.threads), distinct(|point| point.queue_capacity));
    let chart = |title, value: fn(&SizingPoint) -> f64, target, format| {
        let place = |point: &SizingPoint| (point.threads, value(point));
        let series = capacities.iter().map(|capacity| {
            points.iter().filter(|point| point.queue_capacity == *capacity).map(place).collect()
        });
        Chart { title, threads: &threads, series: series.collect(), target, chosen: best.map(place), format }
            .view()
    };
    let describe = |point: &SizingPoint| {
        let verdict = match point.meets_target {
            true if best == Some(point) => "✓ smallest",
            true => "✓ met",
            false => "missed",
        };
        row([
            point.threads.to_string(),
            grouped(point.queue_capacity),
            verdict.to_owned(),
            format!("{:.1}%", point.rejected_percent),
            format_micros(point.p99),
            format_micros(point.p95),
            format_micros(point.p50),
            format_micros(point.mean),
            point.theory_mean.map_or_else(|| "–".to_owned(), format_micros),
            grouped(point.throughput.round() as u64),
        ])
    };
    html! {
        <>
            <section class="card">
                {verdict(sweep)}
                <div class="charts">
                    {chart("p99 latency", |point| point.p99 as f64, Some(target), |time| format_micros(time as u64).replace(".0 ", " "))}
                    {chart("Tasks a second", |point| point.throughput, None, |rate| grouped(rate as u64))}
                    {chart("Rejected", |point| point.rejected_percent, None, |share| format!("{share}%"))}
                </div>
                <ul class="legend">
                    {for capacities.iter().enumerate().map(|(index, capacity)| key(index, format!("queue of {capacity}")))}
                    if best.is_some() { <li><i class="ring" />{"smallest that meets the target"}</li> }
                </ul>
            </section>
            <section class="card">
                <h2>{"Every pool tried"}</h2>
                {table("sizing", "Every pool tried", &COLUMNS, points.iter().map(describe))}
            </section>
        </>
    }
}

fn verdict(sweep: &Sweep) -> Html {
    let (tried, total) = (sweep.points().len(), sweep.total());
    let (outcome, title, text) = match (sweep.error(), sweep.is_done(), sweep.best()) {
        (Some(error), ..) => ("missed", "The sweep failed".to_owned(), error.to_owned()),
        (None, false, _) => ("open", "Sweeping…".to_owned(), format!("{tried} of {total} pools tried.")),
        (None, true, Some(best)) => (
            "met",
            format!("Threads: {}. Queue: {}.", best.threads, grouped(best.queue_capacity)),
            format!(
                "The smallest pool that refused nothing and met the target, with a p99 of {}.",
                format_micros(best.p99)
            ),
        ),
        (None, true, None) => (
            "missed",
            "No pool meets the target".to_owned(),
            "Try more threads or a longer queue under “Pools to try”, or allow more time.".to_owned(),
        ),
    };
    html! {
        <div class={classes!("verdict", outcome)} data-testid="verdict" data-goal={outcome}>
            <h2 aria-live="polite">{title}</h2>
            <p>{text}</p>
            if outcome == "open" { <progress aria-label="Pools tried" max={total.to_string()} value={tried.to_string()} /> }
        </div>
    }
}
