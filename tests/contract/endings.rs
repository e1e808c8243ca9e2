//! Each kind of task, with each outcome, each way of ending and each fate of its handle.
//!
//! Every case must settle, balance the pool's accounts, deliver or report a failure exactly once, and drop
//! the closure and the result exactly once.

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Task,
    Timer,
    Future,
    Stage,
    LaneTask,
    AllMember,
    AnyMember,
    ForkJoin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Value,
    Failure,
    Panic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Finish,
    Shutdown,
    CancelQueued,
    CancelRunning,
    CancelFinished,
    StopRunning,
    RunReturned,
    DropReturned,
    Evict,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reader {
    Get,
    Await,
    DropEarly,
    DropLate,
}

use {Ending::*, Kind::*, Outcome::*, Reader::*};

fn submit<F>(pool: &ThreadPool, kind: Kind, body: F) -> Result<Handle<Token>, TaskError>
where
    F: FnOnce() -> Result<Token, TaskError> + Send + 'static,
{
    Ok(match kind {
        Task => pool.submit_fallible(body)?,
        Timer => pool.schedule_fallible(Duration::from_nanos(1), body)?,
        Future => pool.spawn(async { body() })?.flatten(),
        Stage => Handle::ready(()).map_on(pool, |()| body()).flatten(),
        LaneTask => pool.serial().submit_fallible(body)?,
        AllMember => pool.invoke_all_fallible([body]).try_map(|mut results| results.remove(0)),
        AnyMember => pool.invoke_any([body]),
        ForkJoin => pool.submit_fork_join(|cx| cx.join(|_| (), |_| body()).1)?.flatten(),
    })
}

/// The error of a race's only member stands for the race's.
fn cause(error: TaskError) -> TaskError {
    match error {
        TaskError::AllFailed(causes) => causes[0].clone(),
        error => error,
    }
}

fn check(kind: Kind, outcome: Outcome, ending: Ending, reader: Reader) -> Result<(), Unexpected> {
    let case = format!("{kind:?}, {outcome:?}, {ending:?}, {reader:?}");
    let (pool, errors) = reporting(sized(1, 1, Queue::Bounded(1)).when_full(WhenFull::DiscardOldest));
    let (before, inside, tokens) = (occupy(&pool, 1), Gate::default(), Tokens::default());
    let (captured, results) = (tokens.make(), tokens.clone());
    let body = inside.then(move || {
        drop(captured);
        match outcome {
            Value => Ok(results.make()),
            Failure => Err(failed("no")),
            Panic => boom(),
        }
    });
    let handle = submit(&pool, kind, body)?;
    let canceller = handle.canceller();
    let handle = Some(handle).filter(|_| reader != DropEarly);
    eventually(|| pool.stats().queued == 1);

    match ending {
        Finish | CancelFinished => {}
        Shutdown => pool.shutdown(),
        CancelQueued => assert!(canceller.cancel(), "{case}"),
        CancelRunning | StopRunning => {
            before.open();
            inside.wait_for(1);
            assert!(
                if ending == StopRunning { pool.shutdown_now().is_empty() } else { canceller.cancel() },
                "{case}"
            );
        }
        RunReturned => {
            inside.open();
            pool.shutdown_now().into_iter().for_each(Job::run);
        }
        DropReturned => drop(pool.shutdown_now()),
        Evict => pool.execute(|| ())?,
    }
    before.open();
    inside.open();
    pool.close()?;
    assert!(ending != CancelFinished || !canceller.cancel(), "{case}");
    drop(canceller);

    // Timers and lanes take no place in the queue, so they are not evicted.
    let ran = !matches!(ending, CancelQueued | DropReturned | Evict)
        || ending == Evict && matches!(kind, Timer | LaneTask);
    assert_eq!(inside.entered(), usize::from(ran), "{case}");
    let own_outcome = |seen: &Option<TaskError>| match outcome {
        Value => seen.is_none(),
        Failure => *seen == Some(failed("no")),
        Panic => seen.as_ref().is_some_and(is_boom),
    };
    let delivered = handle.and_then(|handle| match reader {
        Get => Some(settled(handle)),
        Await => Some(pollster::block_on(handle)),
        DropEarly | DropLate => None,
    });
    if let Some(seen) = delivered.map(|outcome| outcome.err().map(cause)) {
        let right = match ending {
            CancelQueued | CancelRunning => seen == Some(CANCELLED),
            DropReturned => {
                seen == Some(CANCELLED) || kind == LaneTask && matches!(seen, Some(TaskError::Rejected(_)))
            }
            StopRunning => own_outcome(&seen) || seen == Some(CANCELLED),
            Evict if !ran => seen == Some(FULL),
            _ => own_outcome(&seen),
        };
        assert!(right, "{case}: {seen:?}");
    }

    let reports: Vec<_> = errors.take().into_iter().map(|error| Some(cause(error))).collect();
    let unread = matches!(reader, DropEarly | DropLate) && ran && outcome != Value;
    let own_reports = reports.iter().filter(|report| own_outcome(report)).count();
    match ending {
        // A failure after a cancel is expected; a panic may still be worth a report.
        CancelRunning => assert!(own_reports <= usize::from(outcome == Panic), "{case}: {reports:?}"),
        StopRunning => assert!(own_reports <= usize::from(unread || outcome == Panic), "{case}: {reports:?}"),
        _ => assert_eq!(own_reports, usize::from(unread), "{case}: {reports:?}"),
    }
    assert_eq!(tokens.alive(), 0, "{case}");
    at_rest(&pool);
    Ok(())
}

fn cross(kind: Kind) -> Result<(), Unexpected> {
    let endings = [
        Finish,
        Shutdown,
        CancelQueued,
        CancelRunning,
        CancelFinished,
        StopRunning,
        RunReturned,
        DropReturned,
        Evict,
    ];
    for ending in rounds(endings.len()).map(|index| endings[index]) {
        for outcome in [Value, Failure, Panic] {
            // Without unwinding, a returned job's panic would take the test's own thread with it.
            if (outcome, ending) != (Panic, RunReturned) || cfg!(panic = "unwind") {
                [Get, Await, DropEarly, DropLate]
                    .into_iter()
                    .try_for_each(|reader| check(kind, outcome, ending, reader))?;
            }
        }
    }
    Ok(())
}

#[apply(contract)]
fn a_task_ends_cleanly_in_every_way() {
    cross(Task)?;
}

#[apply(contract)]
fn a_timer_ends_cleanly_in_every_way() {
    cross(Timer)?;
}

#[apply(contract)]
fn a_future_ends_cleanly_in_every_way() {
    cross(Future)?;
}

#[apply(contract)]
fn a_stage_ends_cleanly_in_every_way() {
    cross(Stage)?;
}

#[apply(contract)]
fn a_lanes_task_ends_cleanly_in_every_way() {
    cross(LaneTask)?;
}

#[apply(contract)]
fn a_member_of_invoke_all_ends_cleanly_in_every_way() {
    cross(AllMember)?;
}

#[apply(contract)]
fn a_member_of_invoke_any_ends_cleanly_in_every_way() {
    cross(AnyMember)?;
}

#[apply(contract)]
fn a_fork_join_ends_cleanly_in_every_way() {
    cross(ForkJoin)?;
}
