//! Makes each Rust example in the README and the manual a doctest.
