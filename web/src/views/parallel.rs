//! The parallel check: evidence that the Workers run at the same time, or that they do not.

use workcrew_scenario::{SpeedUp, format_micros};
use yew::prelude::*;

use super::widgets::{check, empty, figures};
use crate::browser;
use crate::notation::grouped;
use crate::state::{Check, State, Studies};
use crate::store::Store;

pub fn view(store: &Store, state: &State) -> Html {
    let made = state.studies.check.as_ref();
    html! {
        <>
            <div class="intro">
                <h2>{"Is it really parallel?"}</h2>
                <p>{format!("Overlapping bars prove nothing: one core can take turns. This check times the same work on \
                    1 to {} Workers and compares the answers. Other busy programs lower the speed-up.", Studies::checked_workers())}</p>
                <button class="primary large" disabled={made.is_some_and(Check::is_running)} onclick={store.on(State::start_check)}>
                    {"Run the check"}
                </button>
            </div>
            {made.map(findings)}
        </>
    }
}

fn findings(made: &Check) -> Html {
    let report = made.study.report();
    let (stage, verdict) = match made.study.error() {
        Some(error) => ("failed", format!("The check failed: {error}")),
        None if made.is_running() => ("running", "Measuring…".to_owned()),
        None => ("done", report.verdict()),
    };
    let workers = report.workers;
    let fastest = report.tiny_tasks.iter().map(|measured| measured.tasks_per_second).fold(1.0, f64::max);
    let throughput = report.tiny_tasks.iter().map(|measured| {
        let rate = measured.tasks_per_second;
        (measured.library.to_owned(), rate / fastest, format!("{} a second", grouped(rate.round() as u64)))
    });
    let gap = |name, rank: f64| {
        let gap = made.frame_gaps.get((made.frame_gaps.len().saturating_sub(1) as f64 * rank) as usize);
        (name, gap.map_or_else(|| "–".to_owned(), |gap| format_micros((gap * 1000.0) as u64)))
    };
    html! {
        <div class="findings">
            <section class="card summary">
                <div class="verdict" data-testid="verdict" data-stage={stage}>
                    <h3 aria-live="polite">{verdict}</h3>
                    <p>{Studies::machine()}</p>
                </div>
                <ul class="checks">
                    {check(Some(browser::is_isolated()), "The page is cross-origin isolated, so Workers share its memory.")}
                    {check(report.ready.map(|ready| ready == workers), format!("{workers} Workers are ready."))}
                    {check(report.barrier_met, format!("{workers} tasks met at a barrier, so each has a thread of its own."))}
                    {check((stage == "done").then(|| report.checksums_agree()), "Every run gave the same checksum.")}
                </ul>
            </section>
            {card("Computation", "Fixed work, split over the Workers.", speed_ups(&report.compute, workers))}
            {card("A script that allocates", "All Workers share one heap.", speed_ups(&report.script, workers))}
            {card("Tiny tasks", "Beside rayon, on the same Workers.", meters(throughput.collect()))}
            {card("This page meanwhile", "The time from one frame to the next.",
                figures([gap("median", 0.5), gap("p95", 0.95), gap("longest", 1.0)]))}
        </div>
    }
}

fn card(title: &'static str, text: &'static str, content: Html) -> Html {
    html! { <section class="card"><h3>{title}</h3><p class="muted">{text}</p>{content}</section> }
}

fn speed_ups(runs: &[SpeedUp], workers: u32) -> Html {
    let meter = |run: &SpeedUp| {
        let name = format!("{} Worker{}", run.workers, if run.workers == 1 { "" } else { "s" });
        (
            name,
            run.speed_up / f64::from(workers),
            format!("{:.2}× · {}", run.speed_up, format_micros(run.time)),
        )
    };
    meters(runs.iter().map(meter).collect())
}

/// A bar for each name, share of the full width, and figure.
fn meters(bars: Vec<(String, f64, String)>) -> Html {
    if bars.is_empty() {
        return empty("Not measured yet.");
    }
    html! {
        <dl class="meters">
            for (name, share, figure) in bars {
                <div>
                    <dt>{name}</dt>
                    <dd><i style={format!("--share:{:.0}%", share.min(1.0) * 100.0)} /><span>{figure}</span></dd>
                </div>
            }
        </dl>
    }
}
