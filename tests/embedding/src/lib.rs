//! The manual's Rust snippets as doctests. The build script collects them.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/manual.rs"));
