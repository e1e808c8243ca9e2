//! Runs rounds of random operations until time is up. A failure or a hang names the round's seed.

use std::process::{self, ExitCode};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{panic, thread};

use workcrew_soak::{Host, Round};

const USAGE: &str = "usage: cargo xtask soak --seconds N [--seed S] [--repeat]

  --seconds N  how long to go on starting rounds
  --seed S     the first round's seed (default: from the clock)
  --repeat     give every round that seed, to bring back a failure";

/// A round takes milliseconds, so one that takes this many seconds has hung.
const HANG_SECONDS: u32 = 30;
const REPORT_EVERY: Duration = Duration::from_secs(30);

const THREADS: Host = Host {
    most_clients: 6,
    most_operations: 150,
    injects_panics: true,
    spawn: |body| {
        let thread = thread::spawn(body);
        Box::new(|| thread.join().expect("a failed check ends the process"))
    },
    yield_now: thread::yield_now,
    block_on: |wait| pollster::block_on(wait),
};

/// The round in progress.
static CURRENT: Mutex<Option<Arc<Round>>> = Mutex::new(None);

struct Options {
    seconds: u64,
    seed: u64,
    repeat: bool,
}

fn options(mut arguments: pico_args::Arguments) -> Result<Options, Box<dyn std::error::Error>> {
    let options = Options {
        seconds: arguments.value_from_str("--seconds")?,
        seed: arguments
            .opt_value_from_str("--seed")?
            .unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_micros() as u64),
        repeat: arguments.contains("--repeat"),
    };
    match arguments.finish().first() {
        Some(extra) => Err(format!("unknown argument {extra:?}").into()),
        None => Ok(options),
    }
}

fn fail(cause: &dyn std::fmt::Display) -> ! {
    eprintln!("soak failed: {cause}");
    let round = CURRENT.lock().unwrap().clone();
    if let Some(round) = round {
        eprintln!("to try again: cargo xtask soak --seconds 60 --repeat --seed {}", round.seed());
        // On another thread, because reading a stuck pool may itself hang.
        thread::spawn(move || {
            eprintln!("{round:#}");
            process::exit(1);
        });
        thread::sleep(Duration::from_secs(2));
    }
    process::exit(1)
}

/// Counts its own wake-ups and not the clock, so that a suspended process is not taken for a hung one.
fn watch(heartbeats: &mpsc::Receiver<()>) {
    let mut silent = 0;
    while silent < HANG_SECONDS {
        match heartbeats.recv_timeout(Duration::from_secs(1)) {
            Ok(()) => silent = 0,
            Err(RecvTimeoutError::Timeout) => silent += 1,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    fail(&format_args!("a round has hung for {HANG_SECONDS} s"));
}

fn main() -> ExitCode {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let Ok(options) = options(arguments).inspect_err(|error| eprintln!("{error}\n{USAGE}")) else {
        return ExitCode::from(2);
    };
    // Injected panics skip the hook. Any other is a failure, even if a pool would contain it.
    panic::set_hook(Box::new(|panic| {
        fail(&format_args!("{panic}\n{}", std::backtrace::Backtrace::capture()))
    }));
    let (heartbeat, heartbeats) = mpsc::channel();
    thread::spawn(move || watch(&heartbeats));

    println!("soaking for {} s from seed {}", options.seconds, options.seed);
    let (began, mut next_report) = (Instant::now(), REPORT_EVERY);
    let mut totals = workcrew_soak::Totals::default();
    loop {
        let seed = options.seed.wrapping_add(if options.repeat { 0 } else { totals.rounds });
        let round = Round::new(seed, THREADS);
        *CURRENT.lock().unwrap() = Some(Arc::clone(&round));
        round.run(&mut totals);
        heartbeat.send(()).expect("the watchdog lives");
        let elapsed = began.elapsed();
        if elapsed.as_secs() >= options.seconds {
            println!("clean after {} s: {totals}", elapsed.as_secs());
            return ExitCode::SUCCESS;
        }
        if elapsed >= next_report {
            println!("{} s: {totals}", elapsed.as_secs());
            next_report += REPORT_EVERY;
        }
    }
}
