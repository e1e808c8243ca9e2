//! An allocator that counts, and a way to give each test a process of its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, thread};

use workcrew_tests::{Unexpected, under_watchdog};

const IN_OWN_PROCESS: &str = "WORKCREW_MEMORY_TEST";

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static PEAK_BYTES: AtomicUsize = AtomicUsize::new(0);

thread_local!(static IS_WATCHDOG: Cell<bool> = const { Cell::new(false) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(usize::from(!IS_WATCHDOG.get()), Relaxed);
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller has made the promises that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the block came from `alloc` above, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn live_bytes() -> usize {
    LIVE_BYTES.load(Relaxed)
}

/// What the whole process allocates from now on.
pub struct Meter {
    allocations: usize,
    bytes: usize,
}

impl Meter {
    pub fn start() -> Self {
        let bytes = live_bytes();
        PEAK_BYTES.store(bytes, Relaxed);
        Self { allocations: ALLOCATIONS.load(Relaxed), bytes }
    }

    pub fn allocations(&self) -> usize {
        ALLOCATIONS.load(Relaxed) - self.allocations
    }

    /// Bytes held now, beyond those held at the start.
    pub fn held(&self) -> usize {
        live_bytes().saturating_sub(self.bytes)
    }

    /// The most that [`Self::held`] has been.
    pub fn peak(&self) -> usize {
        PEAK_BYTES.load(Relaxed).saturating_sub(self.bytes)
    }
}

/// Runs the current test again in a fresh process, where no other test's threads or recycled blocks are counted.
pub fn in_own_process(body: fn() -> Result<(), Unexpected>) {
    if env::var_os(IN_OWN_PROCESS).is_some() {
        IS_WATCHDOG.set(true);
        return under_watchdog(body);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture", "--test-threads=1"]);
    let output = command.env(IN_OWN_PROCESS, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    printed.lines().take(100).for_each(|line| println!("{line}"));
    assert!(output.status.success() && printed.contains("1 passed"));
}

/// Makes a function a test that runs in a process of its own, under the watchdog. `?` fails the test.
macro_rules! measured {
    (fn $name:ident() $body:block) => {
        #[test]
        fn $name() {
            $crate::counting::in_own_process(|| {
                let () = $body;
                Ok(())
            });
        }
    };
}
pub(crate) use measured;
