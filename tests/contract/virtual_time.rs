//! Exact times, on the virtual clock.

use std::collections::BTreeMap;

use crate::support::*;

/// A clock whose tasks log the millisecond at which they start.
struct Timeline {
    clock: VirtualScheduler,
    starts: Log<u64>,
    errors: Log<TaskError>,
}

impl Timeline {
    fn new() -> Self {
        let errors = Log::default();
        Self { clock: VirtualScheduler::with_on_error(errors.hook()), starts: Log::default(), errors }
    }

    fn stamp(&self) -> impl Fn() + Send + use<> {
        let (clock, starts) = (self.clock.clone(), self.starts.clone());
        move || starts.push(clock.now().as_millis() as u64)
    }

    /// The starts up to 80 ms of a series whose run number `n` takes `length(n)` milliseconds.
    fn series(periodic: Periodic, length: fn(usize) -> u64) -> Vec<u64> {
        let (timeline, runs, exclusive) = (Self::new(), Counter::default(), Exclusive::default());
        let (stamp, alone) = (timeline.stamp(), exclusive.clone());
        let run = move || {
            stamp();
            alone.run(|| current::sleep(ms(length(runs.add()))).unwrap());
        };
        let series = timeline.clock.schedule_periodic(periodic, run).unwrap();
        timeline.clock.advance_to(ms(80));
        assert!(series.cancel() && !exclusive.overlapped());
        timeline.starts.take()
    }
}

#[apply(contract)]
fn time_starts_at_zero_moves_only_when_told_and_runs_tasks_on_the_caller() {
    let clock = VirtualScheduler::new();
    let timer = clock.schedule(ms(1), thread_id)?;
    give_it_a_chance();
    assert_eq!((clock.now(), timer.is_done()), (Duration::ZERO, false));
    clock.advance(HOUR);
    assert_eq!(settled(timer), Ok(thread_id()));
    clock.advance_to(ms(5));
    assert_eq!(clock.now(), HOUR);
}

#[apply(contract)]
fn advancing_runs_what_is_due_up_to_the_target_including_new_timers() {
    let timeline = Timeline::new();
    let (clock, own, nested) = (&timeline.clock, timeline.clock.clone(), timeline.stamp());
    for delay in [30, 10, 31] {
        clock.schedule(ms(delay), timeline.stamp())?.detach();
    }
    clock.schedule(ms(10), move || own.schedule(ms(5), nested).unwrap().detach())?.detach();
    clock.advance(ms(30));
    assert_eq!(timeline.starts.take(), [10, 15, 30]);
    clock.advance(ms(1) - Duration::from_nanos(1));
    assert!(timeline.starts.take().is_empty());
    clock.advance_to(ms(99));
    assert_eq!((timeline.starts.take(), clock.now()), (vec![31], ms(99)));
}

#[apply(contract)]
fn undelayed_tasks_run_at_once_or_right_after_the_task_that_submits_them() {
    let (clock, log) = (VirtualScheduler::new(), Log::default());
    assert_eq!(settled(clock.submit(|| 7)?), Ok(7));
    let (own, notes) = (clock.clone(), log.clone());
    let parent = move || {
        own.execute(notes.task("child")).unwrap();
        notes.push("parent");
    };
    clock.schedule(ms(1), parent)?.detach();
    clock.schedule(ms(1), log.task("sibling"))?.detach();
    clock.advance(ms(1));
    assert_eq!(log.take(), ["parent", "child", "sibling"]);
}

#[apply(contract)]
fn a_series_keeps_its_rank_among_equal_deadlines() {
    let (clock, log) = (VirtualScheduler::new(), Log::default());
    clock.schedule(ms(20), log.task("before"))?.detach();
    clock.schedule_at_fixed_rate(ms(10), ms(10), log.task("series"))?.detach();
    clock.schedule(ms(20), log.task("after"))?.detach();
    clock.advance(ms(20));
    assert_eq!(log.take(), ["series", "before", "series", "after"]);
}

#[apply(contract)]
fn a_fixed_rate_does_not_drift_with_the_length_of_its_runs() {
    assert_eq!(Timeline::series(Periodic::fixed_rate(ms(5), ms(20)), |_| 7), [5, 25, 45, 65]);
}

#[apply(contract)]
fn a_fixed_delay_counts_from_the_end_of_each_run() {
    assert_eq!(Timeline::series(Periodic::fixed_delay(ms(5), ms(20)), |_| 7), [5, 32, 59]);
}

#[apply(contract)]
fn each_policy_for_missed_runs_answers_a_stall_at_exact_times() {
    let rate = || Periodic::fixed_rate(ms(10), ms(10));
    let after_a_stall = |periodic| Timeline::series(periodic, |run| if run == 1 { 35 } else { 0 });
    assert_eq!(after_a_stall(rate()), [10, 45, 50, 60, 70, 80]);
    assert_eq!(after_a_stall(rate().missed_runs(MissedRuns::Replay)), [10, 45, 45, 45, 50, 60, 70, 80]);
    assert_eq!(after_a_stall(rate().missed_runs(MissedRuns::Delay)), [10, 45, 55, 65, 75]);
}

#[apply(contract)]
fn a_series_that_another_task_holds_up_makes_one_late_run() {
    let timeline = Timeline::new();
    timeline.clock.schedule_at_fixed_rate(ms(10), ms(10), timeline.stamp())?.detach();
    timeline.clock.schedule(ms(12), || current::sleep(ms(35)))?.detach();
    timeline.clock.advance(ms(60));
    assert_eq!(timeline.starts.take(), [10, 47, 50, 60]);
}

#[apply(contract)]
fn a_failing_run_ends_its_series_and_is_reported_once_read_or_not() {
    for read in [true, false] {
        let timeline = Timeline::new();
        let (stamp, runs) = (timeline.stamp(), Counter::default());
        let run = move || if (stamp(), runs.add()).1 == 2 { Err("no") } else { Ok(()) };
        let series = timeline.clock.schedule_at_fixed_rate(ms(10), ms(10), run)?;
        timeline.clock.advance(HOUR);
        assert_eq!((timeline.starts.take(), timeline.errors.take()), (vec![10, 20], vec![failed("no")]));
        if read {
            assert_eq!(settled(series), Err(failed("no")));
        } else {
            drop(series);
        }
        assert_eq!(timeline.errors.take(), []);
    }
}

#[apply(contract)]
fn a_series_can_continue_after_failures_and_reports_each() {
    let timeline = Timeline::new();
    let periodic = Periodic::fixed_rate(ms(10), ms(10)).on_failure(OnFailure::Continue);
    let series = timeline.clock.schedule_periodic(periodic, || Err::<(), _>("no"))?;
    timeline.clock.advance(ms(30));
    assert_eq!((timeline.errors.take(), series.is_done()), (vec![failed("no"); 3], false));
}

#[apply(contract)]
fn a_run_that_returns_cancelled_ends_its_series_with_no_report() {
    let errors = Log::default();
    let clock = VirtualScheduler::with_on_error(errors.hook());
    let series = clock.schedule_at_fixed_rate(ms(10), ms(10), || Err::<(), _>(CANCELLED))?;
    clock.advance(HOUR);
    assert_eq!((settled(series), errors.take()), (Err(CANCELLED), vec![]));
}

#[apply(contract)]
fn a_series_can_cancel_itself() {
    let (timeline, (promise, itself)) = (Timeline::new(), Promise::<Canceller>::new());
    let (stamp, itself) = (timeline.stamp(), itself.share());
    let run = move || (stamp(), _ = itself.get().unwrap().cancel()).0;
    let series = timeline.clock.schedule_at_fixed_rate(ms(10), ms(10), run)?;
    promise.complete(series.canceller());
    timeline.clock.advance(HOUR);
    assert_eq!((timeline.starts.take(), settled(series)), (vec![10], Err(CANCELLED)));
}

#[apply(contract)]
fn the_remaining_delay_counts_down_to_the_next_run() {
    let clock = VirtualScheduler::new();
    let timers = [clock.schedule(ms(50), || ())?, clock.schedule_at_fixed_rate(ms(10), ms(20), || ())?];
    clock.advance(ms(13));
    assert_eq!(timers.each_ref().map(Handle::remaining_delay), [Some(ms(37)), Some(ms(17))]);
}

#[apply(contract)]
fn the_longest_duration_means_never() {
    let timeline = Timeline::new();
    let clock = &timeline.clock;
    clock.advance(ms(1));
    let never = [
        clock.schedule(Duration::MAX, || ())?,
        clock.sleep(Duration::MAX),
        clock.schedule_at_fixed_rate(ms(1), Duration::MAX, timeline.stamp())?,
        clock.schedule_with_fixed_delay(ms(2), Duration::MAX, timeline.stamp())?,
    ];
    clock.run_until_idle();
    clock.advance(Duration::MAX);
    clock.advance(Duration::MAX);
    assert_eq!(timeline.starts.take(), [2, 3]);
    assert!(!never.iter().any(Handle::is_done));
}

#[apply(contract)]
fn running_until_idle_stops_when_only_series_are_left() {
    let timeline = Timeline::new();
    timeline.clock.schedule_at_fixed_rate(ms(10), ms(10), timeline.stamp())?.detach();
    timeline.clock.schedule(ms(25), timeline.stamp())?.detach();
    timeline.clock.schedule(HOUR, timeline.stamp())?.cancel();
    timeline.clock.run_until_idle();
    assert_eq!((timeline.starts.take(), timeline.clock.now()), (vec![10, 20, 25], ms(25)));
}

#[apply(contract)]
fn disposing_a_lane_skips_its_timers_and_disposing_the_clock_clears_all() {
    let timeline = Timeline::new();
    let (clock, lane) = (&timeline.clock, timeline.clock.serial());
    let skipped = lane.schedule(ms(5), timeline.stamp())?;
    clock.schedule(ms(6), timeline.stamp())?.detach();
    let cleared = clock.schedule(HOUR, timeline.stamp())?;
    lane.dispose();
    clock.advance(ms(10));
    clock.dispose();
    clock.advance(HOUR);
    assert_eq!(
        (timeline.starts.take(), [skipped, cleared].map(settled)),
        (vec![6], [Err(CANCELLED), Err(CANCELLED)])
    );
    assert_eq!(
        [refusal(clock.execute(|| ())), refusal(clock.schedule(ms(1), || ()))],
        [RejectReason::Shutdown; 2]
    );
}

#[apply(contract)]
fn the_clock_survives_a_failing_task() {
    let timeline = Timeline::new();
    timeline.clock.schedule_fallible(ms(1), fails)?.detach();
    if cfg!(panic = "unwind") {
        timeline.clock.schedule(ms(2), boom::<()>)?.detach();
    }
    timeline.clock.schedule(ms(3), timeline.stamp())?.detach();
    timeline.clock.advance(ms(3));
    assert_eq!(timeline.starts.take(), [3]);
    assert_eq!(timeline.errors.take().len(), 1 + usize::from(cfg!(panic = "unwind")));
}

#[apply(contract)]
fn timeouts_follow_the_virtual_clock() {
    let (clock, (_promise, never)) = (VirtualScheduler::new(), pending());
    let slow = || clock.schedule(2 * HOUR, || 7).unwrap();
    let timed = [
        slow().timeout(HOUR),
        slow().map(|n| n).timeout(HOUR),
        slow().share().timeout(HOUR),
        clock.serial().schedule(2 * HOUR, || 7)?.timeout(HOUR),
        try_all_of([slow()]).map(|values| values[0]).timeout(HOUR),
        never.timeout_on(&clock, HOUR),
    ];
    let (fallback, in_time) = (slow().complete_on_timeout(1, HOUR), slow().timeout(3 * HOUR));
    clock.advance(HOUR - Duration::from_nanos(1));
    assert!(!timed.iter().any(Handle::is_done));
    clock.advance(Duration::from_nanos(1));
    assert_eq!(timed.each_ref().map(Handle::is_done), [true; 6]);
    assert_eq!((timed.map(settled), settled(fallback)), ([const { Err(TaskError::TimedOut) }; 6], Ok(1)));
    clock.run_until_idle();
    assert_eq!((settled(in_time), clock.now()), (Ok(7), 2 * HOUR), "an answer disarms its deadline");
}

#[apply(contract)]
fn a_batchs_deadline_follows_the_virtual_clock() {
    let clock = VirtualScheduler::new();
    let batch = clock.invoke_all_timeout([|| current::sleep(HOUR).is_ok(); 4], HOUR * 5 / 2);
    clock.run_until_idle();
    assert_eq!(settled(batch)?, [Ok(true), Ok(true), Err(TaskError::TimedOut), Err(TaskError::TimedOut)]);
}

#[apply(contract)]
fn a_service_behind_a_trait_object_lives_a_day_in_an_instant() {
    let (clock, polls) = (VirtualScheduler::new(), Counter::default());
    let scheduler: Arc<dyn Scheduler> = Arc::new(clock.clone());
    let (lane, own) = (scheduler.serial(), scheduler.clone());
    lane.schedule_at_fixed_rate(HOUR / 60, HOUR / 60, polls.task())?.detach();
    let nightly = scheduler.spawn(async move { own.sleep(23 * HOUR).await.map(|()| own.now()) })?;
    clock.advance(24 * HOUR);
    assert_eq!((polls.get(), lane.now(), settled(nightly)), (24 * 60, 24 * HOUR, Ok(Ok(23 * HOUR))));
}

/// A span of up to `bits` bits of nanoseconds. Each magnitude is equally likely, and half are within a
/// nanosecond of a power of two, where a timer wheel changes level.
fn any_span(random: &mut fastrand::Rng, bits: u32) -> Duration {
    let power = 1u64 << random.u32(..bits);
    Duration::from_nanos(if random.bool() {
        power + random.u64(..power)
    } else {
        power - 1 + random.u64(..3)
    })
}

#[apply(contract)]
fn timers_from_nanoseconds_to_centuries_fire_as_a_sorted_list_says() {
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
    for seed in rounds(scaled(400)) {
        let (mut random, clock, fired) =
            (fastrand::Rng::with_seed(seed as u64), VirtualScheduler::new(), Log::default());
        let mut model: BTreeMap<(Duration, usize), Handle<()>> = BTreeMap::new();
        let step_bits = random.u32(10..=58);
        for id in 0..=300 {
            let now = clock.now();
            let pending = model.keys().nth(random.usize(..=model.len())).copied();
            let mut target = now;
            match (random.u8(..10), pending) {
                _ if id == 300 => target = 5 * CENTURY,
                (0, Some(key)) => assert!(model.remove(&key).unwrap().cancel(), "seed {seed}"),
                (1, Some((due, _))) if due - now < Duration::from_nanos(1 << step_bits) => {
                    target = due - Duration::from_nanos(random.u64(..2));
                }
                (2, _) => target += any_span(&mut random, step_bits),
                (kind, _) => {
                    let due =
                        pending.filter(|_| kind == 3).map_or(now + any_span(&mut random, 63), |key| key.0);
                    let (own, fired) = (clock.clone(), fired.clone());
                    model.insert((due, id), clock.schedule(due - now, move || fired.push((own.now(), id)))?);
                }
            }
            clock.advance_to(target);
            let later = model.split_off(&(target, usize::MAX));
            assert_eq!(fired.take(), Vec::from_iter(model.into_keys()), "seed {seed}, step {id}");
            assert_eq!(clock.now(), target, "seed {seed}, step {id}");
            model = later;
        }
    }
}
