//! A bound value follows the work that is submitted inside the binding, and goes nowhere else.

use crate::support::*;
use crate::traits::ThreadPerTask;

struct Request(u32);

fn request() -> Option<u32> {
    context::get::<Request>().map(|request| request.0)
}

#[apply(contract)]
fn bindings_nest_shadow_by_type_and_end_with_their_call() {
    context::bind(Request(1), || {
        context::bind("user", || {
            assert_eq!(context::bind(Request(2), request), Some(2));
            assert_eq!((request(), context::get::<&str>().as_deref()), (Some(1), Some(&"user")));
        });
        assert!(context::get::<&str>().is_none());
    });
    assert_eq!(request(), None);
}

#[cfg(panic = "unwind")]
#[apply(contract)]
fn a_panic_ends_its_binding() {
    assert!(std::panic::catch_unwind(|| context::bind(Request(1), boom::<()>)).is_err());
    assert_eq!(request(), None);
}

#[apply(contract)]
fn the_value_follows_every_kind_of_work_and_never_leaks_into_the_next() {
    type Submit = fn(&ThreadPool) -> Result<Handle<Option<u32>>, TaskError>;
    let ways: [(&str, Submit); 14] = [
        ("execute", |pool| {
            let (promise, handle) = Promise::new();
            Ok(pool.execute(move || _ = promise.complete(request())).map(|()| handle)?)
        }),
        ("submit", |pool| Ok(pool.submit(request)?)),
        ("a grandchild", |pool| {
            let own = pool.clone();
            Ok(pool.submit_fallible(move || own.submit(request))?.and_then(|child| child))
        }),
        ("invoke_all", |pool| Ok(pool.invoke_all([request; 9]).try_map(|mut all| all.remove(8)))),
        ("invoke_any", |pool| Ok(pool.invoke_any([|| Ok::<_, TaskError>(request())]))),
        ("map", |pool| Ok(pool.sleep(ms(1)).map(|()| request()))),
        ("map_on", |pool| Ok(pool.sleep(ms(1)).map_on(pool, |()| request()))),
        ("after a deadline", |pool| Ok(pool.schedule(HOUR, || None)?.timeout(ms(1)).recover(|_| request()))),
        ("a timer", |pool| Ok(pool.schedule(ms(1), request)?)),
        ("a later run", |pool| {
            let ((promise, handle), runs) = (Promise::new(), Counter::default());
            let run =
                move || if runs.add() == 3 && promise.complete(request()) { Err(CANCELLED) } else { Ok(()) };
            pool.schedule_with_fixed_delay(ms(1), ms(1), run)?.recover(drop).detach();
            Ok(handle)
        }),
        ("a lane", |pool| Ok(pool.serial().submit(request)?)),
        ("a woken future", |pool| {
            let pause = pool.sleep(ms(2));
            Ok(pool.spawn(async { pause.await.ok().and(request()) })?)
        }),
        ("a scope", |pool| Ok(Handle::ready(pool.scope(|scope| scope.submit(request)?.get())??))),
        ("a user's executor", |_| Ok(ThreadPerTask::default().submit(request)?)),
    ];
    let (pool, _errors) = reporting(workers(1));
    for (way, submit) in ways {
        assert_eq!((way, context::bind(Request(7), || submit(&pool))?.get()), (way, Ok(Some(7))));
        assert_eq!((way, submit(&pool)?.get()), (way, Ok(None)));
    }
}

#[apply(contract)]
fn the_value_follows_a_stolen_half() {
    let (pool, meet) = (executors::fixed(2)?, Counter::default().meeting(2));
    let half = |_: &mut Fork<'_>| (meet(), request()).1;
    assert_eq!(
        context::bind(Request(7), || pool.fork_join(|cx| cx.join(half, half))),
        Ok((Some(7), Some(7)))
    );
    let meet = Counter::default().meeting(2);
    let half = |_: &mut Fork<'_>| (meet(), request()).1;
    assert_eq!(
        pool.fork_join(|cx| context::bind(Request(8), || cx.join(half, half))),
        Ok((Some(8), Some(8)))
    );
}

#[apply(contract)]
fn work_that_runs_inline_sees_its_own_binding_and_not_the_runners() {
    let ((promise, source), clock, (pool, _gate)) = (pending(), VirtualScheduler::new(), busy(workers(1)));
    let source = source.share();
    let submit = || {
        [
            source.clone().map(|_| request()),
            clock.schedule(HOUR, request).unwrap(),
            pool.submit(request).unwrap(),
        ]
    };
    let (bound, unbound) = (context::bind(Request(1), submit), submit());
    context::bind(Request(2), || {
        promise.complete(0);
        clock.advance(HOUR);
        pool.shutdown_now().into_iter().for_each(Job::run);
        assert_eq!(request(), Some(2));
    });
    assert_eq!(
        (bound.map(settled), unbound.map(settled)),
        ([const { Ok(Some(1)) }; 3], [const { Ok(None) }; 3])
    );
}

#[apply(contract)]
fn a_lanes_tasks_and_a_waiters_child_each_keep_their_own_binding() {
    let (pool, gate) = busy(workers(1));
    let lane = pool.serial();
    let tasks = [context::bind(Request(1), || lane.submit(request))?, lane.submit(request)?];
    gate.open();
    assert_eq!(try_all_of(tasks).get()?, [Some(1), None]);
    let helped = on_worker(&pool, |pool| {
        let child = pool.submit(request).unwrap();
        context::bind(Request(3), || (child.get(), request()))
    });
    assert_eq!(helped, (Ok(None), Some(3)));
}

#[apply(contract)]
fn the_value_is_dropped_with_the_last_work_that_carries_it() {
    let ((pool, gate), tokens) = (busy(workers(1)), Tokens::default());
    let (task, timer) = context::bind(tokens.make(), || (pool.submit(|| ()), pool.schedule(HOUR, || ())));
    let (task, timer) = (task?, timer?);
    assert!(timer.cancel() && tokens.alive() == 1);
    gate.open();
    task.wait_timeout(PATIENCE)?;
    eventually(|| tokens.alive() == 0);
}

#[cfg(panic = "unwind")]
#[apply(contract)]
fn a_value_that_panics_when_it_is_dropped_is_contained_after_a_task_that_panics() {
    let (pool, errors) = reporting(workers(1));
    let gate = occupy(&pool, 1);
    context::bind(OnDrop(boom::<()>), || pool.execute(boom::<()>))?;
    gate.open();
    assert!(errors.wait_for(2).iter().all(is_boom));
}
