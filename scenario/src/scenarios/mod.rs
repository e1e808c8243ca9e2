//! The built-in scenarios.
//!
//! Each file is a workcrew program that Copy as Rust quotes, less the few phrases that put it on the stage
//! (see `as_rust/scenario.rs`). Sleeps only pace the picture: latches decide the order of everything that is checked.

mod batches;
mod fork_join;
mod growth;
mod kit;
mod lanes;
mod mirrors;
mod notifications;
mod policies;
mod sessions;
mod shutdown;
mod submit;
mod timers;

pub(crate) use kit::wait_until;
use workcrew::TaskError;

use crate::session::Stage;
use crate::setup::text::named;

named! {
    /// A short lesson that checks its own goal.
    Scenario {
        /// `submit` and `execute`.
        Submit = "submit",
        /// `invoke_all`, with and without a time limit.
        InvokeAll = "invoke-all",
        /// `invoke_any` over three mirrors.
        InvokeAny = "invoke-any",
        /// Core, max and keep-alive.
        Growth = "growth",
        /// The five rejection policies.
        Policies = "policies",
        /// Stages, fallbacks and `all_of`.
        Notifications = "notifications",
        /// A hand-off queue.
        Sessions = "sessions",
        /// `shutdown` and `shutdown_now`.
        Shutdown = "shutdown",
        /// Periodic tasks and virtual time.
        Timers = "timers",
        /// Serial lanes, and Reactor's two shared schedulers.
        Lanes = "lanes",
        /// Fork/join.
        ForkJoin = "fork-join",
    }
}

struct Script {
    run: fn(&Stage) -> Result<(), TaskError>,
    source: &'static str,
    title: &'static str,
    story: &'static str,
    goal: &'static str,
}

macro_rules! scripts {
    ($($module:ident: $title:literal, $story:literal, $goal:literal;)+) => {
        [$(Script {
            run: $module::run,
            source: include_str!(concat!(stringify!($module), ".rs")),
            title: $title,
            story: $story,
            goal: $goal,
        }),+]
    };
}

/// In the order of [`Scenario::ALL`].
static SCRIPTS: [Script; Scenario::ALL.len()] = scripts! {
    submit: "submit and execute",
        "submit hands back a handle at once, while the work goes on. When a submitted task panics, its handle says \
         so. A task given to execute has no handle, so its panic goes to the pool's on_error hook.",
        "The handle comes back before the result, and each failure is reported exactly once.";
    batches: "invoke_all keeps order",
        "Four tasks finish last to first, yet their results come back in input order. Then a batch with an endless \
         task is given a time limit.",
        "Results are in input order, and a time limit keeps those that finished.";
    mirrors: "invoke_any picks a mirror",
        "One file is asked of three mirrors. The first fails early, the second answers and the third hangs.",
        "The early failure is skipped, the answer wins and the loser is cancelled.";
    growth: "Growing and shrinking",
        "A pool has one core thread, room for three and a queue of two. It fills the queue before it adds a thread, \
         which surprises most people once.",
        "Extra threads appear only when the queue is full, and leave after the keep-alive.";
    policies: "Five ways to be full",
        "Five pools each have one thread and a queue of two, and each gets a burst of five tasks. They differ only \
         in what they do with the last two.",
        "Each policy runs exactly the tasks that it should, on the thread that it should.";
    notifications: "Order notifications",
        "Forty orders each need an email, a text and a push message, from a pool with core 2, max 5, a queue of 100 \
         and CallerRuns. The gateways stall, so the caller has to help. A text that fails falls back to a letter.",
        "Every order is notified three ways, and overload slows the caller instead of losing anything.";
    sessions: "Monitor sessions",
        "Each monitoring session holds a thread for as long as it is open, so queueing one would be useless. A \
         hand-off queue gives it a thread now or refuses it.",
        "A fourth session is refused at max, and accepted once another is closed.";
    shutdown: "shutdown and shutdown_now",
        "Two pools have the same six tasks, two running and four waiting. One is shut down in order; the other is \
         stopped at once.",
        "shutdown finishes all six; shutdown_now cancels two and hands back four.";
    timers: "Fixed rate and fixed delay",
        "A fixed rate counts from start to start, and a fixed delay from end to start, so slow work makes it drift. \
         Then the same two run for a whole day on a virtual clock, in no time.",
        "Hourly ten-minute work runs 24 times a day at a fixed rate, and 20 times with a fixed delay.";
    lanes: "Lanes, parallel and elastic",
        "Two serial lanes share one pool, and each keeps its own order. Then six blocking calls go to a parallel \
         pool of two threads, and six to a bounded-elastic one.",
        "Each lane keeps its order; blocking work queues on parallel and spreads on bounded-elastic.";
    fork_join: "Fork and join",
        "One task splits a range in halves until the pieces are small. Idle workers take halves from busy ones, and \
         the counts are added on the way back up.",
        "The count is right, and more than one worker took part.";
};

impl Scenario {
    fn script(self) -> &'static Script {
        &SCRIPTS[self as usize]
    }

    /// A few words.
    pub fn title(self) -> &'static str {
        self.script().title
    }

    /// What happens, in a few sentences.
    pub fn story(self) -> &'static str {
        self.script().story
    }

    /// What it checks, in one sentence.
    pub fn goal(self) -> &'static str {
        self.script().goal
    }

    pub(crate) fn run(self, stage: &Stage) -> Result<(), TaskError> {
        (self.script().run)(stage)
    }

    /// Its own source, and that of the helpers that it may use.
    pub(crate) fn source(self) -> (&'static str, &'static str) {
        (self.script().source, include_str!("kit.rs"))
    }
}
