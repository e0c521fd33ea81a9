//! The `#[benchmark]` attribute of testing-b.
