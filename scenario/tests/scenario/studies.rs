//! Sizing against queueing theory, and the parallel check. Nothing here depends on how fast the machine is.

use workcrew_tests::rounds;

use crate::*;

fn swept(changes: &str) -> Sweep {
    let mut sweep = Sweep::start(&setup(changes).sizing).unwrap();
    let mut alive = rounds(usize::MAX);
    while !sweep.is_done() {
        std::thread::sleep(Duration::from_millis(2));
        if sweep.poll() {
            alive.next();
        }
    }
    assert_eq!((sweep.error(), sweep.points().len()), (None, sweep.total()));
    sweep
}

/// The chance that an arrival finds every thread busy and no queue (Erlang B).
fn erlang_b(offered: f64, threads: u32) -> f64 {
    (1..=threads).fold(1.0, |lost, thread| offered * lost / (f64::from(thread) + offered * lost))
}

/// The mean latency of M/M/c in units of the mean cost, by Erlang C.
fn m_m_c(offered: f64, threads: u32) -> f64 {
    let (lost, spare) = (erlang_b(offered, threads), f64::from(threads) - offered);
    1.0 + f64::from(threads) * lost / (spare + offered * lost) / spare
}

const TOLERANCE: f64 = 0.10;

fn assert_close(measured: f64, theory: f64) {
    assert!((measured / theory - 1.0).abs() < TOLERANCE, "measured {measured}, but theory says {theory}");
}

/// Three threads' worth of waiting.
const LOAD: &str = "sizing.arrivals_per_second=300 sizing.cost_ms=10 sizing.waiting_percent=100";

#[apply(contract)]
fn latency_and_throughput_agree_with_m_m_c() {
    let pools = "sizing.threads=4,6 sizing.queue_capacities=100000 sizing.target_p99_ms=55";
    let sweep = swept(&format!("{LOAD} {pools} sizing.clock=virtual sizing.arrivals=20000"));
    for point in sweep.points() {
        let theory = m_m_c(3.0, point.threads) * 10_000.0;
        assert_close(point.mean as f64, theory);
        assert_close(point.throughput, 300.0);
        assert_eq!((point.theory_mean, point.rejected_percent), (Some(theory.round() as u64), 0.0));
    }
    assert_eq!(sweep.best().map(|point| point.threads), Some(6));
}

#[apply(contract)]
fn rejections_agree_with_erlang_b() {
    let sweep = swept(&format!(
        "{LOAD} sizing.threads=3 sizing.queue_capacities=0 sizing.clock=virtual sizing.arrivals=5000"
    ));
    assert_close(sweep.points()[0].rejected_percent, 100.0 * erlang_b(3.0, 3));
    assert_eq!(sweep.best(), None);
}

#[apply(contract)]
fn the_virtual_clock_repeats_exactly_and_bursts_cost_latency() {
    let point = |burst: u32| {
        let pool = "sizing.threads=5 sizing.queue_capacities=20 sizing.clock=virtual sizing.arrivals=1000";
        swept(&format!("{LOAD} {pool} sizing.burst={burst}")).points()[0].clone()
    };
    let (smooth, bursty) = (point(1), point(8));
    assert_eq!(bursty, point(8));
    assert!(
        bursty.mean > smooth.mean * 3 / 2 && bursty.rejected_percent > 0.0 && bursty.theory_mean.is_none()
    );
}

/// A real machine can only add to the ideal latency. A sweep whose arrivals waited for completions, or that counted
/// from the actual submission, would come out far below it on this overloaded pool.
#[apply(contract)]
fn the_real_clock_is_never_better_than_the_virtual_one() {
    let [real, ideal] = ["real", "virtual"].map(|clock| {
        let pool = "sizing.threads=1 sizing.queue_capacities=100 sizing.arrivals=50";
        swept(&format!("{LOAD} {pool} sizing.clock={clock}")).points()[0].clone()
    });
    assert!(real.mean >= ideal.mean && real.throughput <= ideal.throughput, "{real:?} {ideal:?}");
    assert!(ideal.mean > 100_000 && real.rejected_percent == 0.0);
}

#[apply(contract)]
fn dropping_a_study_cancels_it() {
    let long = setup("sizing.arrivals_per_second=1 sizing.arrivals=100 sizing.cost_ms=2000 sizing.threads=4");
    let (mut sweep, check) = (Sweep::start(&long.sizing)?, ParallelCheck::start(2)?);
    workcrew_tests::give_it_a_chance();
    sweep.poll();
    assert!(!sweep.is_done());
    // Each drop waits for its thread, so a sweep that went on for its minutes would meet the watchdog.
    drop((sweep, check));
}

#[apply(contract)]
fn the_parallel_check_measures_everything_with_equal_checksums() {
    assert_eq!(ParallelCheck::start(65).err().unwrap().field, "workers");
    let mut check = ParallelCheck::start(2)?;
    while !check.is_done() {
        std::thread::sleep(Duration::from_millis(2));
        check.poll();
    }
    let mut report = check.report().clone();
    assert_eq!((check.error(), report.ready, report.barrier_met), (None, Some(2), Some(true)));
    assert!(report.checksums_agree() && report.compute.len() == 2 && report.script.len() == 2);
    assert_eq!(report.tiny_tasks.iter().map(|row| row.library).collect::<Vec<_>>(), ["workcrew", "rayon"]);

    report.compute[1].speed_up = 1.02;
    assert!(report.verdict().starts_with("No speed-up here"));
    report.compute[1].speed_up = 1.9;
    assert!(report.verdict().contains("1.9 times as fast on 2 workers"));
    report.script[1].checksum ^= 1;
    assert!(report.verdict().contains("checksums differ"));
}
