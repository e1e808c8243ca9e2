//! What a waiting worker knows about the runners of the races that it waits for.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

use super::{Kind, Lead, TaskRef, Until};

/// What following a lead has shown.
pub(super) enum Way {
    /// It only leads on to others, or the wait needs more than it.
    Passed,
    /// It may win a race without this thread.
    Open,
    /// It is a runner that has settled and is still running, so the race is for its exit.
    Leaving,
    /// It is a runner in a race that this thread could run.
    Resort,
    /// It is a runner in a race that can only start after the wait.
    Barred,
}

/// Whether the wait can still end.
pub(super) enum Prospect {
    /// Nothing speaks against it.
    Good,
    /// Some runner is barred, and it is good until this task has got that far.
    RestsOn(TaskRef, Until),
    /// Some runner is barred, and the others have moved on since they were followed.
    Stale,
    /// Every runner is barred.
    None,
}

#[derive(Default)]
pub(super) struct Race {
    resorts: VecDeque<Lead>,
    hopes: VecDeque<Lead>,
    leaving: Vec<TaskRef>,
    has_had_hope: bool,
    is_barred: bool,
}

fn is_over(lead: &Lead) -> bool {
    lead.as_work().task().is_done()
}

fn identity(lead: &Lead) -> (usize, bool) {
    (core::ptr::from_ref(lead.as_work().task().header()).addr(), matches!(lead, Lead::Batch(_)))
}

/// Whether it is still a runner. A stage is one only while another thread is in the middle of it, and that thread
/// rouses the stage's watchers when it lets go.
fn is_runner(lead: &Lead) -> bool {
    let Lead::Task(task) = lead else { return true };
    let is_lasting = !task.kind().can_be_asked() || task.kind() == Kind::Future || task.due().is_some();
    is_lasting || task.state().is_running()
}

impl Race {
    pub(super) fn note(&mut self, lead: Lead, way: Way) {
        let list = match way {
            Way::Passed => return,
            Way::Barred => return self.is_barred = true,
            Way::Leaving => {
                let task = lead.as_work().task();
                self.leaving.retain(|other| !other.state().has_exited() && !other.is(task));
                self.has_had_hope = true;
                return self.leaving.push(task.clone());
            }
            Way::Open => &mut self.hopes,
            Way::Resort => &mut self.resorts,
        };
        self.has_had_hope = true;
        if list.len() == list.capacity() {
            // A task is noted again each time that it is queued.
            let mut seen = BTreeSet::new();
            list.retain(|lead| !is_over(lead) && seen.insert(identity(lead)));
            // So that the next sweep is as far off as this one was long.
            list.reserve(list.len());
        }
        list.push_back(lead);
    }

    pub(super) fn has_resort(&mut self) -> bool {
        while self.resorts.front().is_some_and(is_over) {
            self.resorts.pop_front();
        }
        !self.resorts.is_empty()
    }

    pub(super) fn take_resort(&mut self) -> Option<Lead> {
        self.resorts.pop_front()
    }

    pub(super) fn prospect(&mut self) -> Prospect {
        if !self.is_barred || self.has_resort() {
            return Prospect::Good;
        }
        while let Some(hope) = self.hopes.front() {
            if is_runner(hope) && !is_over(hope) {
                return Prospect::RestsOn(hope.as_work().task().clone(), Until::Done);
            }
            self.hopes.pop_front();
        }
        if let Some(task) = self.leaving.iter().find(|task| !task.state().has_exited()) {
            return Prospect::RestsOn(task.clone(), Until::Exited);
        }
        if self.has_had_hope { Prospect::Stale } else { Prospect::None }
    }
}
