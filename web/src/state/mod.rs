//! Everything the page knows, and what each control does to it. Nothing here touches the DOM.

mod form;
mod run;
mod studies;
mod viewport;

use workcrew_scenario::{Action, Model, Scenario, Setup, SetupError, TaskKind};

pub use form::Form;
pub use run::{ROWS_A_PAGE, Run};
pub use studies::{Check, Studies};
pub use viewport::{Playhead, Viewport};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Page {
    #[default]
    Playground,
    Scenarios,
    Sizing,
    ParallelCheck,
}

/// What is shown beside the results.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Panel {
    #[default]
    Picture,
    Latency,
    Log,
    Lanes,
}

pub enum Notice {
    Error(String),
    /// A link or file brought a set-up, which waits for a click.
    Loaded(String),
}

/// Text to take away, shown in a dialog.
#[derive(Clone, PartialEq)]
pub struct Takeaway {
    pub title: &'static str,
    pub hint: &'static str,
    pub text: String,
}

#[derive(Default)]
pub struct State {
    pub page: Page,
    pub panel: Panel,
    pub form: Form,
    pub run: Option<Run>,
    /// Counts the runs, so that a painter can tell one from the next.
    pub run_number: u32,
    pub studies: Studies,
    pub notice: Option<Notice>,
    pub takeaway: Option<Takeaway>,
}

impl State {
    /// Takes in what the Workers have done. Returns whether anything on screen may have changed.
    pub fn advance(&mut self, now_ms: f64) -> bool {
        self.run.as_mut().is_some_and(|run| run.advance(now_ms)) | self.studies.advance()
    }

    /// Wrong entries are dropped on leaving a page: out of sight, they would block the next one's actions.
    pub fn visit(&mut self, page: Page) {
        if std::mem::replace(&mut self.page, page) != page {
            self.form = Form::of(self.form.setup.clone());
            self.notice = None;
        }
    }

    pub fn with_run(&mut self, change: impl FnOnce(&mut Run)) {
        if let Some(run) = &mut self.run {
            change(run);
        }
    }

    /// Hands tasks to the pool. They join a run that is under way or shut down, and otherwise begin a new one.
    pub fn submit(&mut self, action: Action) {
        self.attempt(|state| {
            state.form.forget_actions();
            state.form.check()?;
            if !state.run.as_ref().is_some_and(|run| run.continues_with(&state.form.setup.pool)) {
                state.begin()?;
            }
            state.act(action)
        });
    }

    /// Cancels a task, or resizes or shuts down the live pool.
    pub fn steer(&mut self, action: Action) {
        self.attempt(|state| state.act(action));
    }

    pub fn reset(&mut self) {
        self.run = None;
        self.notice = None;
        self.form.forget_actions();
    }

    pub fn edit(&mut self, field: &'static str, text: String) {
        self.form.edit(field, text);
        let pool = &self.form.setup.pool;
        if self.form.check().is_ok() && self.run.as_ref().is_some_and(|run| run.differs_only_in_size(pool)) {
            self.steer(Action::Resize { core: pool.core_threads, max: pool.max_threads });
        }
    }

    pub fn play_scenario(&mut self, scenario: Scenario) {
        self.form.setup.scenario = Some(scenario);
        self.play();
    }

    /// Plays the set-up's own scenario or actions.
    pub fn play(&mut self) {
        if self.form.setup.sweeps() {
            return self.start_sweep();
        }
        self.page = Page::Playground;
        self.attempt(|state| {
            // A scenario hides the settings, so a fault in them must not stop it.
            let setup = match state.form.setup.scenario {
                None => state.form.check().map(|()| state.form.setup.clone())?,
                scenario => Setup { scenario, ..Setup::default() },
            };
            state.begin()?;
            state.run.as_mut().map_or(Ok(()), |run| run.play(&setup))
        });
    }

    pub fn start_sweep(&mut self) {
        self.page = Page::Sizing;
        self.notice = None;
        self.attempt(|state| {
            state.form.check_entries()?;
            state.studies.start_sweep(&state.form.setup.sizing)
        });
    }

    pub fn start_check(&mut self) {
        self.attempt(|state| state.studies.start_check());
    }

    /// The set-up that a link, a file or a program made from this page should hold.
    pub fn setup_to_take_away(&self) -> Result<Setup, SetupError> {
        self.form.check()?;
        let mut setup = self.form.setup.clone();
        if self.page == Page::Sizing {
            setup.scenario = None;
            setup.actions = vec![Action::Sizing];
        } else if let Some(run) = self.run.as_ref().filter(|run| !run.actions.is_empty()) {
            setup.actions.clone_from(&run.actions);
        }
        setup.validate().map(|()| setup)
    }

    pub fn open_link(&mut self, fragment: &str) {
        if !fragment.is_empty() {
            self.load("the link", Setup::from_link(fragment));
        }
    }

    pub fn open_scenario_file(&mut self, name: &str, bytes: &[u8]) {
        self.load(name, Setup::from_toml(bytes));
    }

    pub fn open_trace(&mut self, name: &str, bytes: &[u8]) {
        match Model::from_trace(bytes) {
            Ok(model) => {
                self.reset();
                self.show(Run::recorded(name, model));
                self.page = Page::Playground;
                self.panel = Panel::Latency;
            }
            Err(error) => self.refuse(name, error),
        }
    }

    pub fn refuse(&mut self, source: &str, why: impl std::fmt::Display) {
        self.notice = Some(Notice::Error(format!("Could not open {source}. {why}")));
    }

    /// Shows the error, if there is one, and clears an earlier one if not.
    pub fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<(), SetupError>) {
        match step(self) {
            Ok(()) => drop(self.notice.take_if(|notice| matches!(notice, Notice::Error(_)))),
            Err(error) => self.notice = Some(Notice::Error(error.to_string())),
        }
    }

    fn load(&mut self, source: &str, setup: Result<Setup, SetupError>) {
        match setup {
            Ok(setup) => {
                self.page = if setup.sweeps() { Page::Sizing } else { Page::Playground };
                (self.run, self.studies.sweep) = (None, None);
                self.form = Form::of(setup);
                self.notice =
                    Some(Notice::Loaded(format!("Loaded the set-up from {source}. Nothing has run yet.")));
            }
            Err(error) => self.refuse(source, error),
        }
    }

    fn begin(&mut self) -> Result<(), SetupError> {
        let setup = &self.form.setup;
        self.panel = match (setup.scenario, setup.tasks.kind) {
            (None, TaskKind::Script) => Panel::Log,
            (None, TaskKind::Mandelbrot) => Panel::Picture,
            _ if self.panel == Panel::Picture => Panel::Latency,
            _ => self.panel,
        };
        self.show(Run::live(setup)?);
        Ok(())
    }

    fn show(&mut self, run: Run) {
        self.run = Some(run);
        self.run_number += 1;
        self.notice = None;
    }

    fn act(&mut self, action: Action) -> Result<(), SetupError> {
        self.run.as_mut().map_or(Ok(()), |run| run.act(&self.form.setup, action))
    }
}
