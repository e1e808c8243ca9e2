//! A failure that no handle delivers goes once to `on_error`.

use crate::support::*;

#[apply(contract)]
fn a_failure_is_reported_once_whenever_its_handle_is_dropped() {
    let (pool, errors) = reporting(workers(1));
    let gate = occupy(&pool, 1);
    pool.submit_fallible(|| Err::<(), _>("before"))?.detach();
    let late = pool.submit_fallible(|| Err::<(), _>("after"))?;
    gate.open();
    pool.close()?;
    late.wait_timeout(PATIENCE)?;
    assert_eq!(errors.take(), [failed("before")]);
    drop(late);
    assert_eq!(errors.take(), [failed("after")]);
}

#[apply(contract)]
fn an_unread_failure_is_reported_once_through_every_kind_of_handle() {
    type DropUnread = fn(&ThreadPool, Handle<u32>);
    let drop_unread: [(&str, DropUnread); 9] = [
        ("map", |_, handle| handle.map(|value| value).map(|value| value).detach()),
        ("map_on", |pool, handle| handle.map_on(pool, |value| value).detach()),
        ("and_then", |_, handle| Handle::ready(()).and_then(move |()| handle).detach()),
        ("timeout", |_, handle| handle.timeout(HOUR).detach()),
        ("share", |_, handle| drop(vec![handle.share(); 3])),
        ("all_of", |_, handle| all_of([Handle::ready(1), handle]).detach()),
        ("try_all_of", |_, handle| try_all_of([handle]).detach()),
        ("any_of", |_, handle| any_of([handle]).detach()),
        ("completions", |_, handle| drop(Completions::from_iter([handle]))),
    ];
    for (kind, drop_unread) in drop_unread {
        for settled_first in [false, true] {
            let ((pool, errors), gate) = (reporting(workers(1)), Gate::default());
            let handle = pool.submit_fallible(gate.then(fails))?;
            if settled_first {
                gate.open();
                handle.wait_timeout(PATIENCE)?;
            }
            drop_unread(&pool, handle);
            gate.open();
            pool.close()?;
            assert_eq!(errors.take(), [failed("no")], "{kind}, settled first: {settled_first}");
        }
    }
}

#[apply(contract)]
fn unread_failures_of_batches_timers_lanes_and_stages_are_reported() {
    let (pool, errors) = reporting(workers(1));
    let fail = |text: &'static str| move || Err::<(), _>(text);
    pool.invoke_all_fallible([fail("member 1"), fail("member 2")]).detach();
    pool.schedule_fallible(ms(1), fail("timer"))?.detach();
    pool.serial().submit_fallible(fail("lane"))?.detach();
    pool.submit(fail("flattened"))?.flatten().detach();
    pool.submit(|| ())?.try_map(move |()| fail("stage")()).detach();
    pool.close()?;
    let mut texts: Vec<_> = errors.take().iter().map(TaskError::to_string).collect();
    for expected in ["member 1", "member 2", "timer", "lane", "flattened", "stage"] {
        let position = texts.iter().position(|text| text.contains(expected));
        texts.remove(position.unwrap_or_else(|| panic!("`{expected}` is not among {texts:?}")));
    }
    assert_eq!(texts, [""; 0]);
}

#[apply(contract)]
fn a_failure_that_all_of_does_not_deliver_is_reported() {
    let (pool, errors) = reporting(workers(1));
    let handles = ["first", "second"].map(|text| pool.submit_fallible(move || Err::<(), _>(text)).unwrap());
    assert_eq!(all_of(handles).get(), Err(failed("first")));
    pool.close()?;
    assert_eq!(errors.take(), [failed("second")]);
}

#[apply(contract)]
fn a_failure_that_is_delivered_is_not_reported() {
    let (pool, errors) = reporting(workers(1));
    let failing = || pool.submit_fallible(fails).unwrap();
    assert!(failing().get().is_err() && pollster::block_on(failing()).is_err());
    assert!(failing().share().clone().get().is_err());
    failing().recover(|_| 0).detach();
    failing().handle(|_| ()).detach();
    assert!(pool.invoke_all_fallible([fails]).get()?[0].is_err());
    assert!(pool.invoke_any([fails]).get().is_err());
    pool.close()?;
    assert_eq!(errors.take(), []);
}

#[apply(contract)]
fn errors_after_a_cancel_and_those_of_a_races_losers_are_not_reported() {
    let ((pool, errors), gate) = (reporting(workers(3)), Gate::default());
    let cancelled = pool.submit_fallible(gate.then(fails))?;
    gate.wait_for(1);
    cancelled.cancel();
    drop(cancelled);
    let meet = Counter::default().meeting(2);
    let (late_loser, arrive) = (gate.then(fails), meet.clone());
    let race = tasks![fails, move || (arrive(), late_loser()).1, move || (meet(), succeeds(7)).1];
    assert_eq!(pool.invoke_any(race).get(), Ok(7));
    gate.open();
    pool.close()?;
    assert_eq!(errors.take(), []);
}
