//! The set-up being edited. It only ever holds allowed values; a wrong entry is kept beside it.

use workcrew_scenario::{Field, Preset, Setup, SetupError};

const CORE: &str = "pool.core_threads";
const MAX: &str = "pool.max_threads";

/// What someone typed into a field, and why it was not taken.
#[derive(Clone, PartialEq)]
pub struct Mistake {
    pub text: String,
    pub error: SetupError,
}

#[derive(Default)]
pub struct Form {
    pub setup: Setup,
    mistakes: Vec<(&'static str, Mistake)>,
}

impl Form {
    pub fn of(setup: Setup) -> Self {
        Self { setup, mistakes: Vec::new() }
    }

    pub fn mistake(&self, field: &str) -> Option<&Mistake> {
        self.mistakes.iter().find(|(name, _)| *name == field).map(|(_, mistake)| mistake)
    }

    /// A field with no effect is hidden, unless it has a mistake to mend.
    pub fn shows(&self, field: &str) -> bool {
        self.mistake(field).is_some() || Field::named(field).is_some_and(|field| field.applies(&self.setup))
    }

    /// Fails while a field shows a mistake, so that nothing runs with a value other than the one on screen.
    pub fn check_entries(&self) -> Result<(), SetupError> {
        self.mistakes.first().map_or(Ok(()), |(_, mistake)| Err(mistake.error.clone()))
    }

    /// Also fails if the fields contradict each other.
    pub fn check(&self) -> Result<(), SetupError> {
        self.check_entries()?;
        self.setup.validate()
    }

    pub fn edit(&mut self, field: &'static str, text: String) {
        // A new kind of task brings its own size.
        self.mistakes.retain(|(name, _)| *name != field && (field, *name) != ("tasks.kind", "tasks.size"));
        match self.setup.set(field, &text) {
            Ok(()) if field == CORE || field == MAX => self.keep_sizes_consistent(field),
            Ok(()) => {}
            Err(error) => self.mistakes.push((field, Mistake { text, error })),
        }
    }

    /// Drops the scenario or the actions that a link or file brought.
    pub fn forget_actions(&mut self) {
        let Setup { scenario, actions, .. } = Setup::default();
        (self.setup.scenario, self.setup.actions) = (scenario, actions);
    }

    pub fn preset(&self) -> Option<Preset> {
        Preset::ALL.into_iter().find(|preset| preset.pool() == self.setup.pool)
    }

    pub fn choose(&mut self, preset: Preset) {
        self.setup.pool = preset.pool();
        self.mistakes.retain(|(name, _)| !name.starts_with("pool."));
    }

    /// Moves the other thread count along where the pool could not be built without that.
    fn keep_sizes_consistent(&mut self, edited: &str) {
        if self.setup.validate().is_ok() {
            return;
        }
        let mut level = self.setup.clone();
        let other = if edited == CORE { MAX } else { CORE };
        if level.set(other, &self.setup.get(edited)).is_ok() && level.validate().is_ok() {
            self.setup = level;
        }
    }
}
