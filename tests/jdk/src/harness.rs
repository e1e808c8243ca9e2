//! Records what the JDK does with a program, and holds workcrew to it step by step.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use fastrand::Rng;

/// How long workcrew's threads may take to reach the JDK's state. Only a failure waits this long.
const WATCHDOG: Duration = Duration::from_secs(30);
/// Looks that only yield in between. Later ones sleep, which is slower but lets a starved thread run.
const EAGER_LOOKS: u32 = 20;

/// One program's run on workcrew. Both methods word things as their namesakes on the Java side do.
pub trait Subject {
    /// Performs a step and returns the call's answer.
    fn apply(&mut self, step: &Words<'_>) -> String;
    /// Everything that can be seen from outside.
    fn observe(&mut self) -> String;
}

/// A line of a program: a verb and its arguments.
pub struct Words<'a>(pub Vec<&'a str>);

impl Words<'_> {
    pub fn parse<T: FromStr<Err: fmt::Debug>>(&self, index: usize) -> T {
        self.0[index].parse().expect("the generator writes valid steps")
    }
}

/// A program, and the JDK's answer and state after each step.
pub struct Trace {
    seed: u64,
    program: Vec<String>,
    expected: Vec<String>,
}

/// The first step at which the two sides disagree.
pub struct Mismatch {
    history: String,
    pub expected: String,
    pub found: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n     JDK: {}\nworkcrew: {}", self.history, self.expected, self.found)
    }
}

/// Generates a program for each seed below `count`, and runs them all in one JVM.
pub fn record(family: &str, count: u64, generate: fn(&mut Rng) -> Vec<String>) -> Vec<Trace> {
    let programs: Vec<_> = (0..count).map(|seed| generate(&mut Rng::with_seed(seed))).collect();
    let input = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{family}-{count}.txt"));
    let text: Vec<_> = programs.iter().map(|steps| steps.join("\n")).collect();
    fs::write(&input, text.join("\n\n")).expect("the target directory is writable");

    let java = env::var_os("JAVA_HOME").map_or("java".into(), |home| PathBuf::from(home).join("bin/java"));
    let output = Command::new(&java)
        .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.lang=ALL-UNNAMED"])
        .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("java/Oracle.java"))
        .arg(family)
        .arg(input)
        .stderr(Stdio::inherit())
        .output()
        .unwrap_or_else(|error| panic!("cannot run {}: {error}; set JAVA_HOME to a JDK 25", java.display()));
    assert!(output.status.success(), "{} failed; the comparison needs JDK 25", java.display());

    let output = String::from_utf8(output.stdout).expect("the trace is ASCII");
    let mut lines = output.lines().map(String::from);
    let trace = |(seed, program): (u64, Vec<String>)| {
        let expected: Vec<_> = lines.by_ref().take(program.len()).collect();
        assert_eq!(expected.len(), program.len(), "the JDK's trace ends early");
        Trace { seed, program, expected }
    };
    let traces = (0..).zip(programs).map(trace).collect();
    assert_eq!(lines.collect::<Vec<_>>(), [""; 0]);
    traces
}

impl Trace {
    pub fn program(&self) -> &[String] {
        &self.program
    }

    /// Runs the program on workcrew. An answer must match at once, and a state when the threads come to rest.
    pub fn replay(&self, mut subject: impl Subject) -> Result<(), Mismatch> {
        for (index, (step, line)) in self.program.iter().zip(&self.expected).enumerate() {
            let (answer, state) = line.split_once('|').expect("an answer and a state");
            let compare = |expected: &str, found: String| {
                if expected == found {
                    return Ok(());
                }
                let history = format!("seed {}:\n{}", self.seed, self.program[..=index].join("\n"));
                Err(Mismatch { history, expected: expected.into(), found })
            };
            compare(answer, subject.apply(&Words(step.split(' ').collect())))?;
            compare(state, look_until(|| subject.observe(), |seen| seen == state))?;
        }
        Ok(())
    }
}

/// Looks until it sees what is wanted or the watchdog runs out, and returns the last sight.
fn look_until<T>(mut look: impl FnMut() -> T, is_wanted: impl Fn(&T) -> bool) -> T {
    let began = Instant::now();
    let mut looks = 0;
    loop {
        let seen = look();
        if is_wanted(&seen) || began.elapsed() > WATCHDOG {
            return seen;
        }
        looks += 1;
        if looks < EAGER_LOOKS { thread::yield_now() } else { thread::sleep(Duration::from_micros(50)) }
    }
}

/// Picks one of the choices, each as often as its weight says.
pub fn pick<T: Copy>(rng: &mut Rng, choices: &[(u32, T)]) -> T {
    let mut lot = rng.u32(..choices.iter().map(|(weight, _)| weight).sum::<u32>());
    for &(weight, choice) in choices {
        match lot.checked_sub(weight) {
            Some(rest) => lot = rest,
            None => return choice,
        }
    }
    unreachable!("the lot is below the sum of the weights")
}
