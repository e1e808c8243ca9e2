//! What the operating system says about another process and its descendants. Only Linux is asked; elsewhere these figures are missing.

use std::time::{Duration, Instant};
use std::{fs, thread};

/// How long a contestant may stay busy after replying (spinning, compiling, freeing) before the next one starts.
const WIND_DOWN_LIMIT: Duration = Duration::from_millis(300);
const WIND_DOWN_POLL: Duration = Duration::from_micros(200);

/// The process and its descendants: a browser is several.
fn family(process: u32) -> Vec<u32> {
    let children = thread_files(process, "children").into_iter().flatten().collect::<Vec<_>>().join(" ");
    children.split_whitespace().flat_map(str::parse).flat_map(family).chain([process]).collect()
}

/// One file from each thread's folder in `/proc`.
fn thread_files(process: u32, name: &str) -> Option<impl Iterator<Item = String>> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).ok()?;
    Some(threads.flatten().filter_map(move |thread| fs::read_to_string(thread.path().join(name)).ok()))
}

/// Waits until no thread of the process is running.
pub fn until_asleep(process: u32) {
    let start = Instant::now();
    // The state follows the thread's name, which is in brackets and may hold anything.
    let is_running = |stat: String| stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('R'));
    let family = family(process);
    loop {
        thread::sleep(WIND_DOWN_POLL);
        let running =
            family.iter().filter_map(|&member| thread_files(member, "stat")).flatten().any(is_running);
        if !running || start.elapsed() > WIND_DOWN_LIMIT {
            return;
        }
    }
}

/// How often the process's threads have left a core.
pub fn context_switches(process: u32) -> Option<u64> {
    let switches = |status: String| -> u64 {
        status
            .lines()
            .filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok())
            .sum()
    };
    Some(thread_files(process, "status")?.map(switches).sum())
}

/// The CPU time so far, ended threads included.
pub fn cpu_ns(process: u32) -> Option<u64> {
    family(process).into_iter().map(own_cpu_ns).sum()
}

/// `/proc` has this only to the nearest 10 ms.
#[cfg(target_os = "linux")]
fn own_cpu_ns(process: u32) -> Option<u64> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call only writes through its pointer, which is to a live local of the right type.
    let read = unsafe {
        libc::clock_getcpuclockid(process.try_into().ok()?, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    read.then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

#[cfg(not(target_os = "linux"))]
fn own_cpu_ns(_: u32) -> Option<u64> {
    None
}
