//! Makes each Rust example in the README and the manual a doctest.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/manual.rs"));
