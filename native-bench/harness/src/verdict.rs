//! From rounds to ratios.

use serde::{Deserialize, Serialize};
use workcrew_bench_workload::Case;

use crate::process::Sample;
use crate::roster::Entrant;
use crate::rows::{Group, Metric, Row, Target};

/// Everything that one contestant did in one row.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub ours: bool,
    pub tasks: usize,
    /// Whether it ran only the qualifying rounds.
    pub retired: bool,
    pub failure: Option<String>,
    pub samples: Vec<Sample>,
}

impl Record {
    pub fn new(entrant: &Entrant) -> Self {
        let Entrant { ours, case: Case { tasks, .. }, .. } = *entrant;
        Self { name: entrant.label.clone(), ours, tasks, retired: false, failure: None, samples: Vec::new() }
    }

    /// The metric in each round; times are for one task.
    pub fn costs(&self, metric: Metric) -> Vec<f64> {
        let per_task = |total: u64| total as f64 / self.tasks as f64;
        let cost = |sample: &Sample| match metric {
            Metric::WallTime => Some(per_task(sample.wall_ns)),
            Metric::CpuTime => sample.cpu_ns.map(per_task),
            Metric::Lateness => Some(sample.lateness_ns as f64),
            Metric::WakeUps => sample.wake_ups.map(|count| count as f64),
        };
        self.samples.iter().filter_map(cost).collect()
    }

    pub fn median(&self, metric: Metric) -> Option<f64> {
        quartiles(self.costs(metric)).map(|[_, median, _]| median)
    }
}

/// One of our entrants against one target.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub ours: String,
    pub target: f64,
    /// `None` if no peer ran.
    pub comparison: Option<Comparison>,
}

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub peer: String,
    /// The median over rounds of the peer's cost divided by ours.
    pub ratio: f64,
    /// The lower and upper quartiles of the same.
    pub spread: [f64; 2],
}

#[derive(Serialize, Deserialize)]
pub struct RowResult {
    pub name: String,
    pub title: String,
    pub group: Group,
    pub metric: Metric,
    pub case: Case,
    pub verdicts: Vec<Verdict>,
    pub entrants: Vec<Record>,
}

impl RowResult {
    pub fn record(&self, name: &str) -> Option<&Record> {
        self.entrants.iter().find(|record| record.name == name)
    }
}

pub fn judge(row: &Row, entrants: Vec<Record>) -> RowResult {
    let metric = row.metric();
    let verdict = |ours: &Record, target: &Target| {
        let is_rival =
            |peer: &&Record| !peer.ours && !peer.retired && target.peer.is_none_or(|name| name == peer.name);
        let comparisons = entrants.iter().filter(is_rival).filter_map(|peer| compare(ours, peer, metric));
        // The fastest peer is the one that leaves us the smallest ratio.
        let comparison = comparisons.min_by(|a, b| a.ratio.total_cmp(&b.ratio));
        Verdict { ours: ours.name.clone(), target: target.ratio, comparison }
    };
    let ours = entrants.iter().filter(|record| record.ours);
    let verdicts =
        ours.flat_map(|ours| row.targets.iter().map(move |target| verdict(ours, target))).collect();
    RowResult {
        name: row.name.clone(),
        title: row.title(),
        group: row.group,
        metric,
        case: row.case,
        verdicts,
        entrants,
    }
}

fn compare(ours: &Record, peer: &Record, metric: Metric) -> Option<Comparison> {
    let ratios = peer.costs(metric).into_iter().zip(ours.costs(metric)).map(|(theirs, ours)| theirs / ours);
    let [low, ratio, high] = quartiles(ratios.filter(|ratio| ratio.is_finite()).collect())?;
    Some(Comparison { peer: peer.name.clone(), ratio, spread: [low, high] })
}

/// The lower quartile, the median and the upper quartile, interpolated between neighbours.
pub fn quartiles(mut values: Vec<f64>) -> Option<[f64; 3]> {
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)? as f64;
    Some([0.25, 0.5, 0.75].map(|share: f64| {
        let place = share * last;
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        below + (above - below) * place.fract()
    }))
}

#[cfg(test)]
pub mod tests {
    use workcrew_bench_workload::Workload;

    use super::*;

    pub fn record(name: &str, wall_ns: &[u64]) -> Record {
        let samples = wall_ns.iter().map(|&wall_ns| Sample { wall_ns, ..Sample::default() }).collect();
        Record {
            name: name.to_owned(),
            ours: name == "workcrew",
            tasks: 1,
            retired: false,
            failure: None,
            samples,
        }
    }

    pub fn judged(entrants: Vec<Record>) -> RowResult {
        judge(&Row::new("execute", Workload::Execute, 1, 2.0), entrants)
    }

    #[test]
    fn quartiles_interpolate() {
        assert_eq!(quartiles(vec![4.0, 1.0, 3.0, 2.0]), Some([1.75, 2.5, 3.25]));
        assert_eq!(quartiles(vec![7.0]), Some([7.0; 3]));
        assert_eq!(quartiles(vec![]), None);
    }

    #[test]
    fn the_ratio_pairs_rounds_and_takes_the_fastest_peer() {
        // The ratio of the two medians would be 80 / 30; round by round it is 2, 3 and 2.
        let result = judged(vec![
            record("workcrew", &[10, 30, 40]),
            record("slow", &[90, 90, 900]),
            record("fast", &[20, 90, 80]),
        ]);
        let comparison = result.verdicts[0].comparison.as_ref().unwrap();
        assert_eq!(
            (comparison.peer.as_str(), comparison.ratio, comparison.spread),
            ("fast", 2.0, [2.0, 2.5])
        );
    }

    #[test]
    fn a_contestant_with_no_rounds_gives_no_ratio() {
        assert!(judged(vec![record("workcrew", &[]), record("peer", &[1])]).verdicts[0].comparison.is_none());
        assert!(judged(vec![record("workcrew", &[1]), record("peer", &[])]).verdicts[0].comparison.is_none());
    }
}
