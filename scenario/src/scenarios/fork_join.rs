//! Fork/join spreading over the workers.

use std::ops::Range;

use workcrew::prelude::*;

use super::kit::{latch, ms};
use crate::session::{Stage, Watch};

/// Ranges up to this long are counted, not split.
const PIECE: u32 = 6250;

fn count_primes(stage: &Stage, cx: &mut Fork<'_>, range: Range<u32>, on_piece: &(impl Fn() + Sync)) -> usize {
    if range.end - range.start <= PIECE {
        let _shown = stage.piece(format!("{range:?}"));
        on_piece();
        return range.filter(|&n| n >= 2 && (2..=n.isqrt()).all(|divisor| n % divisor != 0)).count();
    }
    let middle = range.start.midpoint(range.end);
    let (low, high) = cx.join(
        |cx| count_primes(stage, cx, range.start..middle, on_piece),
        |cx| count_primes(stage, cx, middle..range.end, on_piece),
    );
    low + high
}

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let pool = ThreadPool::builder().watched(stage).name("worker").max_threads(4).build()?;
    pool.prestart_all();

    let (share, is_shared) = latch();
    let primes = pool.fork_join(|cx| {
        let first_worker = current::thread_name();
        count_primes(stage, cx, 0..400_000, &|| {
            if current::thread_name() != first_worker {
                share.complete(());
            }
            // The pieces are slowed down for the eye, and more so until a second worker is up.
            let _ = is_shared.wait_timeout(ms(500));
            let _ = current::sleep(ms(40));
        })
    })?;
    stage.check("There are 33,860 primes below 400,000", primes == 33_860);
    stage.check("More than one worker took part", is_shared.is_done());
    pool.close()
}
