//! `workcrew-bench run FILE`: plays a scenario file on OS threads.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use workcrew_scenario::{
    Action, Model, Session, Setup, SizingSetup, Sweep, TaskState, format_micros, limits,
};

/// How many results, printed lines and notes the summary shows of each.
const SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A scenario file, as the playground saves it
    file: PathBuf,
    /// Where to write the trace [default: FILE's name with .trace.json, in the current folder]
    #[arg(long, value_name = "PATH")]
    trace: Option<PathBuf>,
    /// Check the file and print it with every default filled in, but run nothing
    #[arg(long, conflicts_with = "trace")]
    check: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let setup = read(&args.file).with_context(|| format!("cannot use {}", args.file.display()))?;
    let out = &mut std::io::stdout();
    if args.check {
        return Ok(write!(out, "{}", setup.to_toml())?);
    }
    if setup.scenario.is_some() || setup.actions.iter().any(|&action| action != Action::Sizing) {
        play(&setup, args, out)?;
    }
    if setup.sweeps() {
        sweep(&setup.sizing, out)?;
    }
    Ok(())
}

fn read(path: &Path) -> Result<Setup> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(Setup::from_toml(&bytes)?)
}

fn play(setup: &Setup, args: &Args, out: &mut impl Write) -> Result<()> {
    let default = || Path::new(args.file.file_name().unwrap_or_default()).with_extension("trace.json");
    let path = args.trace.clone().unwrap_or_else(default);
    let is_the_file = path.canonicalize().ok() == Some(args.file.canonicalize().unwrap_or_default());
    ensure!(!is_the_file, "the trace would overwrite {}; give --trace another path", args.file.display());
    let cannot_write = || format!("cannot write the trace to {}", path.display());
    // Find out now, not after a long run; but keep an earlier trace until there is a new one.
    File::options().append(true).create(true).open(&path).with_context(cannot_write)?;

    let mut session = Session::new()?;
    session.play(setup)?;
    let model = session.wait();
    std::fs::write(&path, model.to_trace()).with_context(cannot_write)?;
    summarise(model, out)?;
    writeln!(out, "\ntrace: {}", path.display())?;
    ensure!(model.goal_met() != Some(false), "the scenario missed its goal");
    Ok(())
}

fn summarise(model: &Model, out: &mut impl Write) -> Result<()> {
    let states = TaskState::ALL.iter().filter(|&&state| model.count(state) > 0);
    let counts: Vec<_> = states.map(|&state| format!("{} {}", model.count(state), state.name())).collect();
    writeln!(out, "{} tasks in {}: {}", model.tasks().len(), format_micros(model.end()), counts.join(", "))?;
    for (number, pool) in model.pools().iter().enumerate() {
        let threads = model.lanes().iter().filter(|lane| lane.pool == Some(number)).count();
        writeln!(out, "{}: threads started {threads}, deepest queue {}", pool.name, pool.deepest)?;
    }

    writeln!(out, "\n{:<8}{:>10}{:>10}{:>10}{:>10}", "", "p50", "p95", "p99", "max")?;
    for (name, times) in
        [("wait", model.wait_times()), ("run", model.run_times()), ("latency", model.latencies())]
    {
        let cells = [50.0, 95.0, 99.0, 100.0]
            .map(|percent| format!("{:>10}", format_micros(times.percentile(percent))));
        writeln!(out, "{name:<8}{}", cells.concat())?;
    }

    list(out, "results", model.tasks(), |row| {
        format!("{} {}: {}", model.label(row.id), row.state.name(), row.text)
    })?;
    list(out, "output", model.output(), |line| format!("t{}: {}", line.task, line.text))?;
    list(out, "notes", model.notes(), |note| note.text.clone())?;
    list(out, "goal", model.checks(), |check| {
        format!("{}: {}", if check.holds { "ok" } else { "NOT SO" }, check.claim)
    })?;
    if model.dropped_events() > 0 {
        writeln!(out, "\n{} events did not fit in the log", model.dropped_events())?;
    }
    Ok(())
}

fn list<T>(out: &mut impl Write, title: &str, items: &[T], show: impl Fn(&T) -> String) -> Result<()> {
    if !items.is_empty() {
        writeln!(out, "\n{title}")?;
    }
    for item in items.iter().take(SHOWN) {
        // A script's text must not be able to command the terminal.
        writeln!(out, "  {}", show(item).replace(char::is_control, "\u{fffd}"))?;
    }
    if items.len() > SHOWN {
        writeln!(out, "  and {} more", items.len() - SHOWN)?;
    }
    Ok(())
}

/// Prints each pool's row as soon as it is measured.
fn sweep(setup: &SizingSetup, out: &mut impl Write) -> Result<()> {
    let mut sweep = Sweep::start(setup)?;
    writeln!(
        out,
        "threads  queue   tasks/s  rejected      mean    theory       p50       p95       p99  target"
    )?;
    while !sweep.is_done() {
        std::thread::sleep(Duration::from_millis(50));
        let printed = sweep.points().len();
        sweep.poll();
        for point in &sweep.points()[printed..] {
            let times =
                [Some(point.mean), point.theory_mean, Some(point.p50), Some(point.p95), Some(point.p99)];
            let times = times.map(|time| format!("{:>10}", time.map_or("-".into(), format_micros))).concat();
            let (threads, queue, verdict) =
                (point.threads, point.queue_capacity, if point.meets_target { "met" } else { "missed" });
            writeln!(
                out,
                "{threads:>7}{queue:>7}{:>10.1}{:>9.1}%{times}  {verdict}",
                point.throughput, point.rejected_percent
            )?;
        }
    }
    match (sweep.error(), sweep.best()) {
        (Some(error), _) => bail!("the sweep stopped: {error}"),
        (None, Some(best)) => writeln!(
            out,
            "\nsmallest pool that meets the target: threads {}, queue {}",
            best.threads, best.queue_capacity
        )?,
        (None, None) => writeln!(
            out,
            "\nnone of these pools meets a p99 of {} ms without rejections",
            setup.target_p99_ms
        )?,
    }
    Ok(())
}
