//! `shutdown` beside `shutdown_now`.

use workcrew::prelude::*;

use super::kit::{latch, ms, wait_until};
use crate::session::{Stage, Watch};

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let (open, gate) = latch();
    let busy_pool = |name| {
        let pool = ThreadPool::builder().watched(stage).name(name).max_threads(2).build()?;
        let mut handles = Vec::new();
        for number in 1..=6 {
            let gate = gate.clone();
            handles.push(pool.submit_fallible(move || {
                gate.get()?;
                current::sleep(ms(200)).map(|()| number)
            })?);
        }
        wait_until(|| pool.stats().active == 2)?;
        Ok::<_, TaskError>((pool, handles))
    };
    let ((orderly, finishing), (abrupt, stopping)) = (busy_pool("orderly")?, busy_pool("abrupt")?);
    current::sleep(ms(400))?;

    orderly.shutdown();
    let unstarted = abrupt.shutdown_now();
    stage.check("shutdown_now handed back the four waiting tasks", unstarted.len() == 4);
    // They could be run elsewhere. Dropping them cancels their handles.
    drop(unstarted);
    let cancelled =
        stopping.into_iter().map(Handle::get).filter(|result| *result == Err(TaskError::Cancelled));
    stage.check("All six of its handles read Cancelled", cancelled.count() == 6);

    stage.label("late");
    let refusal = orderly.submit(|| 7).err().map(|rejected| rejected.reason());
    stage.check("shutdown refused a new task", refusal == Some(RejectReason::Shutdown));
    open.complete(());
    stage.check("It finished the six that it had accepted", all_of(finishing).get()? == [1, 2, 3, 4, 5, 6]);
    orderly.close()?;
    abrupt.close()
}
