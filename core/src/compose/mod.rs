//! Handles made of other handles.

mod completions;
mod gather;
mod maps;
mod promise;
mod shared;
mod stage;
mod timeout;

pub use completions::Completions;
pub use gather::{all_of, any_of, try_all_of};
pub use promise::Promise;
pub use shared::SharedHandle;
pub use stage::IntoHandle;
pub(crate) use timeout::keep_until;
