//! Go's `testing.B` for Rust.
