//! A program that builds the pool and performs the actions.

use crate::{Action, Setup, TaskKind};

const SHOW: &str = r#"
fn show(result: Result<String, TaskError>) {
    match result {
        Ok(value) => println!("{value}"),
        Err(error) => println!("error: {error}"),
    }
}
"#;

impl Setup {
    pub(super) fn actions_program(&self) -> String {
        let (tasks, (work_source, work)) = (&self.tasks, self.tasks.kind.source());
        let (more_crates, script) = match tasks.kind {
            TaskKind::Sha256 => (", sha2 0.10", String::new()),
            TaskKind::Script => (", rhai 1", format!("const SCRIPT: &str = {:?};\n", tasks.script)),
            _ => ("", String::new()),
        };
        let (count, size, spread, failures, seed) =
            (tasks.count, tasks.size, tasks.spread_percent, tasks.failure_percent, tasks.seed);
        let actions: Vec<_> = self.actions.iter().map(|&action| self.action_source(action)).collect();
        format!(
            "// Needs the crates workcrew and fastrand 2{more_crates}.
#![allow(dead_code, unused_mut)]

use std::ops::Range;
use std::time::Duration;

use workcrew::prelude::*;

const COUNT: u32 = {count};
{script}
fn main() -> Result<(), TaskError> {{
{pool}
    // Tasks are numbered as in the playground. Each entry is the tasks that one handle covers.
    let mut handles: Vec<(Range<u32>, Handle<()>)> = Vec::new();

{actions}

    for (tasks, handle) in handles {{
        if let Err(error) = handle.get() {{
            println!(\"tasks {{tasks:?}}: {{error}}\");
        }}
    }}
    pool.close()?;
    println!(\"{{:?}}\", pool.stats());
    Ok(())
}}

fn task(index: u32) -> Result<String, TaskError> {{
    let (size, spread_percent, failure_percent, seed) = ({size}, {spread}, {failures}, {seed});
    let plan = plan::Plan::new(index, COUNT, size, spread_percent, failure_percent, seed);
    plan.finish(work::{work})
}}
{SHOW}
mod work {{
{work_module}}}

mod plan {{
{plan_module}}}
",
            pool = indent(&self.pool_source()),
            actions = indent(&number_tasks(&self.actions, &actions, count)).trim_end(),
            work_module = indent(work_source),
            plan_module = indent(include_str!("../tasks/plan.rs")),
        )
    }

    fn pool_source(&self) -> String {
        let pool = &self.pool;
        let optional = |wanted: bool, call: String| wanted.then_some(call);
        let calls = [
            Some(format!("name({:?})", pool.name)),
            Some(format!("core_threads({})", pool.core_threads)),
            Some(format!("max_threads({})", pool.max_threads)),
            Some(format!("keep_alive({})", duration(pool.keep_alive_ms))),
            optional(pool.core_timeout, "core_timeout(true)".into()),
            Some(format!("queue(Queue::{:?})", pool.library_queue())),
            Some(format!("growth(Growth::{:?})", pool.growth)),
            Some(format!("when_full(WhenFull::{:?})", pool.when_full)),
            pool.stack_kib.map(|kib| format!("stack_size({kib} * 1024)")),
            optional(!pool.run_delayed_after_shutdown, "run_delayed_after_shutdown(false)".into()),
            optional(pool.run_periodic_after_shutdown, "run_periodic_after_shutdown(true)".into()),
        ];
        let calls: String = calls.iter().flatten().map(|call| format!("\n    .{call}")).collect();
        let prestart = if pool.prestart { "\npool.prestart_all();" } else { "" };
        format!("let pool = ThreadPool::builder(){calls}\n    .build()?;{prestart}")
    }

    /// `FIRST` stands for the number of the action's first task.
    fn action_source(&self, action: Action) -> String {
        let timing = &self.timing;
        let limit = timing.limit_ms.map(duration);
        let each = |call: String, then: &str| {
            format!(
                "for index in 0..COUNT {{
    match pool.{call}move || task(index)) {{
        Ok(handle) => handles.push((FIRST + index..FIRST + index + 1, handle{then}.handle(show))),
        Err(rejected) => show(Err(rejected.into())),
    }}
}}"
            )
        };
        let batch = |call: String, shown: &str| {
            format!(
                "let tasks = (0..COUNT).map(|index| move || task(index));
let batch = pool.{call};
handles.push((FIRST..FIRST + COUNT, batch.{shown}));"
            )
        };
        match (action, limit) {
            (Action::Submit, None) => each("submit_fallible(".into(), ""),
            (Action::Submit, Some(limit)) => each("submit_fallible(".into(), &format!(".timeout({limit})")),
            (Action::Schedule, _) => each(format!("schedule_fallible({}, ", duration(timing.delay_ms)), ""),
            (Action::Execute, _) => "for index in 0..COUNT {
    if let Err(rejected) = pool.execute(move || show(task(index))) {
        show(Err(rejected.into()));
    }
}"
            .into(),
            (Action::InvokeAll, None) => batch(
                "invoke_all_fallible(tasks)".into(),
                "map(|results| results.into_iter().for_each(show))",
            ),
            (Action::InvokeAll, Some(limit)) => batch(
                format!("invoke_all_timeout(tasks, {limit})"),
                "map(|results| results.into_iter().for_each(|result| show(result.and_then(|inner| inner))))",
            ),
            (Action::InvokeAny, None) => batch("invoke_any(tasks)".into(), "handle(show)"),
            (Action::InvokeAny, Some(limit)) => {
                batch(format!("invoke_any_timeout(tasks, {limit})"), "handle(show)")
            }
            (Action::FixedRate | Action::FixedDelay, _) => self.series_source(action),
            (Action::Cancel(task), _) => format!(
                "if let Some((_, handle)) = handles.iter().find(|(tasks, _)| tasks.contains(&{task})) {{
    handle.cancel();
}}"
            ),
            (Action::Resize { core, max }, _) => format!("pool.resize({core}, {max})?;"),
            (Action::Pause { ms }, _) => format!("std::thread::sleep({});", duration(ms)),
            (Action::Shutdown, _) => "pool.shutdown();".into(),
            (Action::ShutdownNow, _) => r#"println!("{} never started", pool.shutdown_now().len());"#.into(),
            (Action::Sizing, _) => {
                "// To size a pool, give the scenario file to `workcrew-bench run`.".into()
            }
        }
    }

    fn series_source(&self, action: Action) -> String {
        let timing = &self.timing;
        let (first, period, runs) = (duration(timing.delay_ms), duration(timing.period_ms), timing.runs);
        let (missed, failure) = (timing.missed_runs, timing.on_failure);
        format!(
            "let periodic = Periodic::{action}({first}, {period})
    .missed_runs(MissedRuns::{missed:?})
    .on_failure(OnFailure::{failure:?});
// The last run cancels its own series.
let (promise, canceller) = Promise::<Canceller>::new();
let (mut canceller, mut runs) = (Some(canceller), 0);
let series = pool.schedule_periodic(periodic, move || {{
    let result = task(runs % COUNT).map(|value| show(Ok(value)));
    runs += 1;
    if let Some(canceller) = canceller.take_if(|_| runs == {runs}) {{
        canceller.get()?.cancel();
    }}
    result
}});
match series {{
    Ok(series) => {{
        promise.complete(series.canceller());
        handles.push((FIRST..FIRST + 1, series));
    }}
    Err(rejected) => show(Err(rejected.into())),
}}"
        )
    }
}

/// Joins the actions' sources and fills in the numbers of their first tasks.
fn number_tasks(actions: &[Action], sources: &[String], count: u32) -> String {
    let mut first = 0;
    let numbered = actions.iter().zip(sources).map(|(action, source)| {
        let source = if first == 0 { source.replace("FIRST + ", "") } else { source.clone() };
        let source = source.replace("FIRST", &first.to_string());
        first += action.task_count(count);
        source
    });
    numbered.collect::<Vec<_>>().join("\n\n")
}

fn duration(ms: u32) -> String {
    format!("Duration::from_millis({ms})")
}

fn indent(source: &str) -> String {
    source.lines().map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") }).collect()
}
