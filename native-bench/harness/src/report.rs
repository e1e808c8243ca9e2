//! Results as Markdown.

use std::env;

use serde::{Deserialize, Serialize};

use crate::floors::Floor;
use crate::roster::OURS;
use crate::rows::{Group, Metric};
use crate::verdict::{Record, RowResult, Verdict};

const MISSING: &str = "–";

/// A whole run. `--json` writes exactly this.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub arguments: Vec<String>,
    pub machine: String,
    pub notes: Vec<String>,
    pub rows: Vec<RowResult>,
    pub floors: Vec<Floor>,
}

impl Report {
    pub fn new(machine: String, notes: Vec<String>) -> Self {
        Self {
            arguments: measuring_arguments(env::args().skip(1)),
            machine,
            notes,
            rows: Vec::new(),
            floors: Vec::new(),
        }
    }

    pub fn rows_of(&self, group: Group) -> Vec<&RowResult> {
        self.rows.iter().filter(|row| row.group == group).collect()
    }

    /// The name and table of each group that was measured.
    pub fn tables(&self) -> Vec<(String, String)> {
        let groups = Group::ALL
            .into_iter()
            .map(|group| (group, self.rows_of(group)))
            .filter(|(_, rows)| !rows.is_empty());
        let mut tables: Vec<_> =
            groups.map(|(group, rows)| (group.to_string(), results_table(&rows))).collect();
        if !self.floors.is_empty() {
            let lines = self.floors.iter().map(|floor| [floor.name.clone(), nanoseconds(floor.ns)]);
            tables.push(("floors".to_owned(), table(["Operation", "Time"], lines)));
        }
        tables
    }

    /// The command and the machine, and whatever was skipped.
    pub fn provenance(&self) -> String {
        let command = format!("workcrew-bench {}", self.arguments.join(" "));
        format!("Measured by `{}` on {}. {}", command.trim_end(), self.machine, self.notes.join(" "))
            .trim_end()
            .to_owned()
    }

    pub fn markdown(&self) -> String {
        let tables: String =
            self.tables().iter().map(|(name, table)| format!("## {name}\n\n{table}\n")).collect();
        tables + &self.provenance()
    }
}

/// The arguments that bear on the figures: all but those that say where results go.
fn measuring_arguments(mut arguments: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.split_once('=').map_or((argument.as_str(), false), |(name, _)| (name, true)) {
            ("--json" | "--chart", false) => drop(arguments.next()),
            ("--json" | "--chart" | "--publish", _) => {}
            _ if argument.contains(['*', ' ']) => kept.push(format!("'{argument}'")),
            _ => kept.push(argument),
        }
    }
    kept
}

/// Every contestant's median on one line, the fastest first.
pub fn summary(row: &RowResult) -> String {
    let mut records: Vec<_> = row.entrants.iter().map(|record| (record.median(row.metric), record)).collect();
    records.sort_by(|(a, _), (b, _)| a.unwrap_or(f64::MAX).total_cmp(&b.unwrap_or(f64::MAX)));
    let figures = records.iter().map(|(_, record)| match &record.failure {
        Some(failure) => format!("{} {failure}", record.name),
        None => format!("{} {}", record.name, cost(Some(record), row.metric)),
    });
    format!("{}: {}", row.name, figures.collect::<Vec<_>>().join(", "))
}

fn results_table(rows: &[&RowResult]) -> String {
    let header = ["Row", "Work", OURS, "CPU", "Peer", "Peer's", "CPU", "Ratio", "Spread", "Target", "Result"];
    let lines = rows.iter().flat_map(|row| row.verdicts.iter().map(|verdict| line(row, verdict)));
    let failures = rows.iter().flat_map(|row| {
        row.entrants.iter().filter_map(|record| {
            Some(format!("\nIn `{}`, {} {}.\n", row.name, record.name, record.failure.as_ref()?))
        })
    });
    table(header, lines) + &failures.collect::<String>()
}

fn line(row: &RowResult, verdict: &Verdict) -> [String; 11] {
    let comparison = verdict.comparison.as_ref();
    let (ours, peer) =
        (row.record(&verdict.ours), comparison.and_then(|comparison| row.record(&comparison.peer)));
    let or_missing = |text: Option<String>| text.unwrap_or_else(|| MISSING.to_owned());
    [
        label(row, verdict),
        row.title.clone(),
        cost(ours, row.metric),
        cost(ours, Metric::CpuTime),
        or_missing(peer.map(|peer| peer.name.clone())),
        cost(peer, row.metric),
        cost(peer, Metric::CpuTime),
        or_missing(comparison.map(|comparison| format!("{:.2}x", comparison.ratio))),
        or_missing(
            comparison.map(|comparison| format!("{:.2}–{:.2}", comparison.spread[0], comparison.spread[1])),
        ),
        match row.metric {
            Metric::WakeUps => "0".to_owned(),
            _ => format!("{}x", (verdict.target * 100.0).round() / 100.0),
        },
        outcome(row, verdict).to_owned(),
    ]
}

/// The row's name, with the way in if it is not the direct one.
pub fn label(row: &RowResult, verdict: &Verdict) -> String {
    match verdict.ours.strip_prefix(OURS).and_then(|rest| rest.strip_prefix('-')) {
        Some(way) => format!("{} ({way})", row.name),
        None => row.name.clone(),
    }
}

fn outcome(row: &RowResult, verdict: &Verdict) -> &'static str {
    let ours = row.record(&verdict.ours);
    let median = ours.and_then(|ours| ours.median(row.metric));
    match (median, &verdict.comparison) {
        _ if ours.is_some_and(|ours| ours.failure.is_some()) => "**failed**",
        (None, _) => "not measured",
        (Some(0.0), _) if row.metric == Metric::WakeUps => "met",
        _ if row.metric == Metric::WakeUps => "**missed**",
        (_, None) => "no peer",
        (_, Some(comparison)) if comparison.ratio >= verdict.target => "met",
        (_, Some(comparison)) if comparison.spread[1] >= verdict.target => "missed, within spread",
        _ => "**missed**",
    }
}

fn cost(record: Option<&Record>, metric: Metric) -> String {
    match record.and_then(|record| record.median(metric)) {
        None => MISSING.to_owned(),
        Some(count) if metric == Metric::WakeUps => count.to_string(),
        Some(time) => nanoseconds(time),
    }
}

/// A time to three significant figures.
pub fn nanoseconds(time: f64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let (size, unit) = units.into_iter().find(|&(size, _)| time >= size).unwrap_or((1.0, "ns"));
    let value = time / size;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

/// A Markdown table whose columns also line up in a terminal.
fn table<const N: usize>(header: [&str; N], lines: impl Iterator<Item = [String; N]>) -> String {
    let mut lines: Vec<_> = [header.map(str::to_owned)].into_iter().chain(lines).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        lines.iter().map(|line| line[column].chars().count()).fold(0, usize::max)
    });
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let render = |line: &[String; N]| {
        line.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
    };
    lines.iter().map(render).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::tests::{judged, record};

    #[test]
    fn a_target_is_met_only_by_the_median() {
        let against = |peer: &[u64]| {
            let row = judged(vec![record(OURS, &[10, 10, 10]), record("peer", peer)]);
            outcome(&row, &row.verdicts[0])
        };
        assert_eq!(against(&[10, 20, 30]), "met");
        assert_eq!(against(&[10, 19, 30]), "missed, within spread");
        assert_eq!(against(&[10, 19, 19]), "**missed**");
        assert_eq!(against(&[]), "no peer");
    }

    #[test]
    fn times_have_three_figures() {
        assert_eq!(
            [1.234, 56.78, 1500.0, 234e6].map(nanoseconds),
            ["1.23 ns", "56.8 ns", "1.50 µs", "234 ms"]
        );
    }

    #[test]
    fn the_recorded_command_leaves_out_the_user_s_paths() {
        let arguments =
            "fib --json /home/a.json -w 3 --chart=/home/a.svg --publish".split(' ').map(str::to_owned);
        assert_eq!(measuring_arguments(arguments), ["fib", "-w", "3"]);
    }
}
