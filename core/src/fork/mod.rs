//! Work that borrows: fork/join and scopes.

mod join;
mod scope;
mod team;

pub use join::Fork;
pub use scope::Scope;
