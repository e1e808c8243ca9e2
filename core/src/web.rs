//! Running pools on Web Workers.
//!
//! Await [`init`] before the first task, on the main thread or in a dedicated Worker. Workers need a build with
//! atomics and a page that is cross-origin isolated; `docs/browser.md` gives the flags and headers. The module
//! exists on every target, so that shared code needs no `cfg`.
//!
//! ```
//! #[global_allocator]
//! static ALLOCATOR: workcrew::web::Allocator = workcrew::web::Allocator;
//!
//! async fn start() -> Result<(), workcrew::web::InitError> {
//!     workcrew::web::init().await?;
//!     // Pools now work as they do natively. The main thread uses `.await` instead of `get`.
//!     Ok(())
//! }
//! ```

pub use crate::platform::browser::{Allocator, InitError, init};
