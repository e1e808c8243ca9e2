//! Results for pools that have no handles.

use workcrew_bench_workload::{Task, checksum};

/// A pool whose results come back through the `oneshot` crate.
pub trait WithOneshot {
    fn execute_once(&self, task: impl FnOnce() + Send + 'static);

    fn send(&self, task: impl Task<u64>) -> oneshot::Receiver<u64> {
        let (sender, receiver) = oneshot::channel();
        self.execute_once(move || drop(sender.send(task())));
        receiver
    }

    fn receive_all(&self, tasks: impl Iterator<Item = impl Task<u64>>) -> u64 {
        let receivers: Vec<_> = tasks.map(|task| self.send(task)).collect();
        checksum(receivers.into_iter().map(|receiver| receiver.recv().expect("tasks succeed")))
    }
}
