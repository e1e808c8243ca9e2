//! The user's scripts, well-behaved and not.

use crate::*;

fn scripted(script: &str, count: u32) -> Setup {
    let mut setup = setup(&format!("tasks.kind=script tasks.size=7 tasks.count={count} actions=submit"));
    setup.set("tasks.script", script).unwrap();
    setup
}

#[apply(contract)]
fn a_script_sees_its_index_and_its_output_stays_text() {
    let model = played(&scripted("sleep(1); sleep(0.5); print(`<b>${index}</b>`); index * size", 3));
    assert_eq!(model.tasks().iter().map(|row| row.text.as_str()).collect::<Vec<_>>(), ["0", "7", "14"]);
    assert_eq!(model.output().len(), 3);
    assert!(model.output().iter().all(|line| line.text == format!("<b>{}</b>", line.task)));
}

#[apply(contract)]
fn the_default_script_runs() {
    assert_eq!(played(&setup("tasks.kind=script tasks.size=7 tasks.count=2")).tasks()[1].text, "21");
}

#[apply(contract)]
fn an_endless_script_can_be_cancelled() {
    for (script, lines) in [
        ("loop {}", 1),
        ("loop { sleep(1e300) }", 1),
        ("loop { try { loop {} } catch {} }", 1),
        ("loop { [2, 1].sort(|a, b| { loop {} }) }", 1),
        (r#"while !is_cancelled() {} print("bye")"#, 2),
    ] {
        let setup = scripted(&format!(r#"print("hello"); {script}"#), 1);
        let mut session = started(&setup);
        until(&mut session, |session| !session.model().output().is_empty());
        session.act(&setup, Action::Cancel(0))?;
        let model = session.wait();
        assert_eq!((states(model).as_str(), model.output().len()), ("c", lines), "{script}");
    }
}

#[apply(contract)]
fn a_script_past_a_limit_fails_and_names_it() {
    let deep_frames = format!("fn f(n) {{ {}f(n){} }} f(1)", "1 + (".repeat(8), ")".repeat(8));
    for (script, message) in [
        ("fn f(n) { f(n + 1) } f(0)", "32 calls"),
        (&deep_frames, "too deep"),
        ("fn f(n) { [1].map(|x| f(x)) } f(0)", "too deep"),
        ("let a = []; loop { a.push(1) }", "1000 items"),
        ("let a = []; loop { a = [a, 0, 0, 0] }", "1000 items"),
        (r#"let s = "x"; loop { s += s }"#, "16384 bytes"),
        (r#"throw "no luck""#, "no luck"),
    ] {
        let model = played(&scripted(script, 1));
        assert_eq!(states(&model), "f");
        assert!(model.tasks()[0].text.contains(message), "{script}: {}", model.tasks()[0].text);
    }
}

#[apply(contract)]
fn a_script_that_cannot_compile_is_refused_before_it_runs() {
    for script in
        ["let x = ;", r#"eval("1")"#, r#"Fn("f").curry(1)"#, r#"import "x" as x;"#, &"(".repeat(5000)]
    {
        let error = Session::new()?.play(&scripted(script, 1)).unwrap_err();
        assert!(error.field == "tasks.script" && error.message.contains("line 1"), "{error}");
    }
}

#[apply(contract)]
fn a_flood_of_output_is_dropped_and_counted_and_the_result_is_not() {
    let lines = u64::from(limits::EXTRA_EVENTS) + 500;
    let model = played(&scripted(&format!(r#"for n in 0..{lines} {{ print("x") }} 1"#), 1));
    assert_eq!(states(&model), "d");
    assert!(model.dropped_events() >= 500);
    assert!(model.output().len() as u64 + model.dropped_events() >= lines);
}
