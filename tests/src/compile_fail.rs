//! Programs that must not compile.
//!
//! Stable rustdoc accepts any error as the expected one. So each program is compiled twice, with one
//! piece changed: the sound version must run, which leaves that piece as the only cause.

macro_rules! refused {
    ($($name:ident: $before:literal [$sound:literal | $unsound:literal] $after:literal)*) => {$(
        #[doc = refused!(@program "", $before, $sound, $after)]
        #[doc = refused!(@program "compile_fail", $before, $unsound, $after)]
        mod $name {}
    )*};
    (@program $kind:literal, $($piece:literal),*) => {
        concat!(
            "```", $kind, "\n",
            "use std::{cell::Cell, rc::Rc, sync::Arc, time::Duration};\n",
            "use workcrew::prelude::*;\n",
            "let pool = executors::fixed(2).unwrap();\n",
            $($piece,)* "\n```"
        )
    };
}

refused! {
    a_task_cannot_borrow:
        "let n = 1; pool.submit(" ["move" | ""] " || n + 1).unwrap().detach();"
    a_batch_cannot_borrow:
        "let n = 1; pool.invoke_all([" ["move" | ""] " || n + 1]).detach();"
    a_future_cannot_borrow:
        "let n = 1; pool.spawn(async " ["move" | ""] " { n + 1 }).unwrap().detach();"
    a_stage_cannot_borrow:
        "let n = 1; Handle::ready(1).map(" ["move" | ""] " |m| m + n).detach();"
    an_awaitable_fork_cannot_borrow:
        "let n = 1; pool.submit_fork_join(" ["move" | ""] " |_| n + 1).unwrap().detach();"
    a_scoped_task_cannot_borrow_from_the_scopes_body:
        "pool.scope(|s| { let n = 1; drop(s.submit(" ["move" | ""] " || n + 1)); }).unwrap();"
    a_scoped_batch_cannot_borrow_from_the_scopes_body:
        "pool.scope(|s| { let n = 1; drop(s.invoke_all([" ["move" | ""] " || n + 1])); }).unwrap();"
    a_scope_cannot_leave_its_call:
        "let mut kept = None; pool.scope(|s| kept = Some(" ["()" | "s"] ")).unwrap();"
    a_scoped_result_cannot_outlive_what_it_borrows:
        "let kept; { let n = 1; kept = pool.scope(|s| s.submit(|| " ["n" | "&n"] ").unwrap().get()); } drop(kept);"
    scoped_tasks_cannot_share_a_mutable_borrow:
        "let (mut a, mut b) = (1, 1); pool.scope(|s| drop((s.submit(|| a += 1), s.submit(|| " ["b" | "a"] " += 1)))).unwrap();"
    halves_cannot_share_a_mutable_borrow:
        "let (mut a, mut b) = (1, 1); pool.fork_join(|cx| cx.join(|_| a += 1, |_| " ["b" | "a"] " += 1)).unwrap();"
    a_fork_cannot_leave_its_call:
        "let mut kept = None; pool.fork_join(|cx| kept = Some(" ["()" | "cx"] ")).unwrap();"
    a_fork_cannot_be_used_by_another_thread:
        "pool.fork_join(|cx| std::thread::scope(|s| { s.spawn(|| " ["()" | "cx.join(|_| (), |_| ())"] "); })).unwrap();"
    a_cancel_guard_cannot_borrow:
        "let n = 1; std::mem::forget(current::on_cancel(" ["move" | ""] " || assert_eq!(n, 1)));"
    a_task_must_be_send:
        "let n = " ["Arc" | "Rc"] "::new(1); pool.execute(move || drop(n)).unwrap();"
    a_result_must_be_send:
        "pool.submit(|| " ["Arc" | "Rc"] "::new(1)).unwrap().detach();"
    a_batchs_result_must_be_send:
        "pool.invoke_all([|| " ["Arc" | "Rc"] "::new(1)]).detach();"
    a_timer_must_be_send:
        "let n = " ["Arc" | "Rc"] "::new(1); pool.schedule(Duration::ZERO, move || drop(n)).unwrap().detach();"
    a_future_must_be_send:
        "pool.spawn(async { let n = " ["Arc" | "Rc"] "::new(1); async {}.await; drop(n) }).unwrap().detach();"
    a_stage_must_be_send:
        "let n = " ["Arc" | "Rc"] "::new(1); Handle::ready(1).map(move |_| drop(n)).detach();"
    a_promise_cannot_carry_a_value_that_is_not_send:
        "let (p, h) = Promise::new(); p.complete(" ["Arc" | "Rc"] "::new(1)); pool.execute(move || drop(h)).unwrap();"
    a_shared_value_must_be_sync:
        "let h = Handle::ready(" ["1" | "Cell::new(1)"] ").share(); pool.execute(move || drop(h.get())).unwrap();"
    a_scoped_task_must_be_send:
        "let n = " ["Arc" | "Rc"] "::new(1); pool.scope(|s| drop(s.submit(|| *n))).unwrap();"
    a_half_must_be_send:
        "pool.fork_join(|cx| { let n = " ["Arc" | "Rc"] "::new(1); cx.join(|_| (), |_| *n) }).unwrap();"
    a_halfs_result_must_be_send:
        "pool.fork_join(|cx| drop(cx.join(|_| (), |_| " ["Arc" | "Rc"] "::new(1)))).unwrap();"
    a_context_value_must_be_sync:
        "context::bind(" ["1" | "Cell::new(1)"] ", || ());"
}
