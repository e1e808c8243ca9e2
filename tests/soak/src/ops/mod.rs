//! Everything that a client can do.

mod compose;
mod control;
mod fork;
mod tasks;
mod time;

use fastrand::Rng;

pub use control::force_stop;

use crate::client::Client;

pub type Operation = (&'static str, fn(&mut Client));

/// In place of an operation's index: the client has done its last one.
pub const FINISHING: usize = usize::MAX - 1;
pub const DONE: usize = usize::MAX;

macro_rules! weighted {
    ($($weight:literal $function:path),* $(,)?) => { &[$(($weight, (stringify!($function), $function))),*] };
}

/// These add work through `execute` and `submit` alone.
const PLAIN: &[(usize, Operation)] = weighted![
    8 tasks::execute,
    8 tasks::submit,
    2 tasks::burst,
    6 tasks::settle,
    4 tasks::cancel,
    1 tasks::cancel_and_await_exit,
    2 tasks::detach,
    2 control::resize,
    1 control::retune,
    1 control::prestart,
    1 control::read_stats,
    1 control::shut_down,
];

const RICH: &[(usize, Operation)] = weighted![
    2 tasks::panic_in_drop,
    2 tasks::submit_when_room,
    1 tasks::flood,
    3 tasks::invoke_all,
    3 tasks::invoke_any,
    4 time::schedule,
    1 time::schedule_far,
    2 time::periodic,
    2 time::cancel_endless,
    6 time::use_lane,
    1 time::dispose_of_a_lane,
    6 compose::chain,
    3 compose::gather,
    2 compose::share,
    2 compose::promise,
    1 compose::in_completion_order,
    4 compose::spawn,
    1 compose::spawn_stuck,
    3 fork::fork_join,
    1 fork::submit_fork_join,
    2 fork::scope,
];

/// A random part of the operations, each as often as its weight. Small mixes reach states that the whole blurs.
pub fn mix(rng: &mut Rng, is_plain: bool) -> Vec<Operation> {
    let percent = rng.u32(15..90);
    let all = PLAIN.iter().chain(if is_plain { &[] } else { RICH });
    let chosen = all.filter(|_| rng.u32(..100) < percent);
    let mut mix: Vec<_> = chosen.flat_map(|&(weight, operation)| vec![operation; weight]).collect();
    mix.push(PLAIN[1].1);
    mix
}
