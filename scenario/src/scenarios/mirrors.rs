//! `invoke_any` over three mirrors skips an early failure and cancels the loser.

use std::time::Duration;

use workcrew::prelude::*;

use super::kit::{latch, ms};
use crate::session::{Stage, Watch};

pub fn run(stage: &Stage) -> Result<(), TaskError> {
    let pool = ThreadPool::builder().watched(stage).name("worker").max_threads(3).build()?;
    let ((fail, has_failed), (hang, is_hanging)) = (latch(), latch());
    let (tell, woken_by) = Promise::new();
    let woken_by = woken_by.recover(Err);

    let broken = move || {
        current::sleep(ms(150))?;
        fail.complete(());
        Err(TaskError::failed("the first mirror is down"))
    };
    let healthy = move || {
        has_failed.get()?;
        is_hanging.get()?;
        current::sleep(ms(450))?;
        Ok::<_, TaskError>("the file, from the second mirror")
    };
    let hanging = move || {
        hang.complete(());
        let slept = current::sleep(Duration::MAX);
        tell.complete(slept.clone());
        slept.map(|()| "the file, from the third mirror")
    };
    stage.label("mirror");
    let file = pool.invoke_any(tasks![broken, healthy, hanging]).get()?;
    stage.check("The first success won, though a failure came earlier", file.ends_with("second mirror"));
    stage.check("The loser was cancelled", woken_by.get()? == Err(TaskError::Cancelled));
    pool.close()
}
