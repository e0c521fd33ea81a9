//! Scratch projects, for the tests and the measuring programs.
//!
//! A [`Scratch`] is a git repository to write files to and run commands in, and an [`Outcome`] is
//! how a command ended. Whatever goes wrong here is a panic.
//!
//! | A project that needs | starts from | and builds in about |
//! |---|---|---|
//! | a time that tells which sources were built | [`Scratch::new`], with a stub for a harness | half a second |
//! | the real harness | that, [`with_real_harness`](Scratch::with_real_harness) | a second |
//! | nothing of ours, or other crates | [`Scratch::empty`], [`with_registry`](Scratch::with_registry) | what those crates take |

mod app;
mod harness;
mod outcome;
mod programs;
mod repository;

pub use app::{BENCH, PACKAGE, bench, constant};
pub use harness::on_fake_clock;
pub use outcome::{Outcome, assert_has};
pub use programs::{cargo, command, eventually, executable, lasting_directory, tool, workspace};
pub use repository::Scratch;
