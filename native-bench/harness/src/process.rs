//! A contestant's process, as the harness sees it.
//!
//! The harness writes `reset` and reads `ready`, then writes `run` and reads three numbers: the wall time in
//! nanoseconds, the answer and the lateness. A contestant ends when its input closes.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::watch;

/// A round that takes longer than this, and than its tasks would one by one, has hung.
const HANG_LIMIT: Duration = Duration::from_secs(60);
/// How long a contestant has to end by itself.
const EXIT_LIMIT: Duration = Duration::from_secs(10);

/// One round of one contestant.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sample {
    pub wall_ns: u64,
    /// Of the whole process, until its last thread has gone back to sleep.
    pub cpu_ns: Option<u64>,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub lateness_ns: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wake_ups: Option<u64>,
}

fn is_zero(value: &u64) -> bool {
    *value == 0
}

pub struct Process {
    child: Child,
    lines: Receiver<String>,
    limit: Duration,
}

impl Process {
    /// `work` is how long the tasks of a round would take one by one.
    pub fn start(mut command: Command, work: Duration) -> Result<Self> {
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child =
            started.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let output = BufReader::new(child.stdout.take().expect("the output is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { child, lines, limit: HANG_LIMIT + work })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    fn ask(&mut self, request: &str) -> Result<String> {
        let input = self.child.stdin.as_mut().expect("the input is open until drop");
        // If this fails the process has ended, which is reported below.
        let _ = input.write_all(format!("{request}\n").as_bytes());
        let reply = match self.lines.recv_timeout(self.limit) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Timeout) => bail!("hung: no reply in {} s", self.limit.as_secs()),
            Err(RecvTimeoutError::Disconnected) => bail!("ended early, with {}", self.child.wait()?),
        };
        watch::until_asleep(self.id());
        Ok(reply)
    }

    /// Runs a round and checks its answer.
    pub fn round(&mut self, expected: u64) -> Result<Sample> {
        let ready = self.ask("reset")?;
        ensure!(ready == "ready", "replied `{ready}`");
        let cpu_before = watch::cpu_ns(self.id());
        let reply = self.ask("run")?;
        let cpu_ns =
            watch::cpu_ns(self.id()).zip(cpu_before).and_then(|(after, before)| after.checked_sub(before));
        let numbers: Vec<u64> = reply.split(' ').map_while(|number| number.parse().ok()).collect();
        let [wall_ns, answer, lateness_ns] = numbers[..] else { bail!("replied `{reply}`") };
        ensure!(answer == expected, "gave the wrong answer: {answer}, not {expected}");
        Ok(Sample { wall_ns, cpu_ns, lateness_ns, wake_ups: None })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        if self.lines.recv_timeout(EXIT_LIMIT) != Err(RecvTimeoutError::Disconnected) {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn round_of(script: &str) -> Result<Sample> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        Process::start(command, Duration::ZERO)?.round(42)
    }

    #[test]
    fn only_a_right_answer_counts() {
        let replying = |reply| round_of(&format!("read x; echo ready; read x; echo {reply}"));
        assert_eq!(replying("1000 42 0").unwrap().wall_ns, 1000);
        assert_eq!(replying("1000 41 0").err().unwrap().to_string(), "gave the wrong answer: 41, not 42");
        assert_eq!(replying("oops").err().unwrap().to_string(), "replied `oops`");
    }

    #[test]
    fn a_crash_is_reported() {
        assert_eq!(round_of("exit 3").err().unwrap().to_string(), "ended early, with exit status: 3");
    }
}
