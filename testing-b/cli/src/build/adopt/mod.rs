//! Runs suites that were written for criterion, bencher or `#[bench]` on testing-b, with no edit.
//!
//! Cargo builds such a suite from the user's own manifests and lockfile, in a target directory of
//! ours, with this program as the compiler's wrapper. Where cargo asks for the other harness, the
//! wrapper compiles a *stand-in*: a crate with the same API that hands each benchmark to testing-b.
//! The result is a testing-b binary like any other.
//!
//! | Module | Job |
//! |---|---|
//! | [`harnesses`] | which targets can be adopted, and which crates have a stand-in |
//! | [`kit`] | the sources of testing-b and the stand-ins, carried inside this program and built apart |
//! | [`plan`] | what to replace in one build, worked out from the dependency graph |
//! | [`compile`](mod@compile) | the replacing, in each call of the compiler |
//! | [`names`] | what an adopted benchmark is called |

mod compile;
mod harnesses;
mod kit;
#[path = "../../../stand-ins/shared/names.rs"]
pub(crate) mod names;
mod plan;

pub(crate) use compile::{Unit, compile};
pub(crate) use harnesses::{
    has_only_unsupported_harness, may_use_attribute, reason_for_no_harness,
};
pub(crate) use kit::{Kit, Toolchain, version};
pub(crate) use plan::{Plan, TREE_FLAGS};

/// When other harnesses' targets are run.
#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, Hash, PartialEq)]
pub(crate) enum Mode {
    /// Only if the selection has no testing-b target
    #[default]
    Auto,
    /// Beside testing-b's targets
    Always,
    /// Not at all
    Never,
}
