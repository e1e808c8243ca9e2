//! Copy as Rust: a whole program that does what a set-up does.
//!
//! Tasks and scenarios are quoted from their own source files, so the program cannot drift from the playground.
//! The user's text only ever enters as an escaped string literal.

mod actions;
mod scenario;

use crate::Setup;

impl Setup {
    /// A `main.rs` that plays this set-up, which must be valid. Its first lines name the crates that it needs.
    pub fn to_rust(&self) -> String {
        self.scenario.map_or_else(|| self.actions_program(), scenario::program)
    }
}
