//! The arguments that say what `diff` compares, and the two built sides that they lead to.

use std::path::PathBuf;

use anyhow::Result;

use crate::cargo::Selection;
use crate::diff::{self, Both, Builds, Program};

#[derive(clap::Args)]
pub(super) struct SideArgs {
    /// The git revision to compare the working tree with
    #[arg(default_value = "HEAD", value_name = "REV")]
    revision: String,
    /// A built benchmark binary to use as the base
    #[arg(long, value_name = "FILE", requires = "head_bin", conflicts_with_all = ["revision", "Selection"])]
    base_bin: Option<PathBuf>,
    /// A built benchmark binary to use as the head
    #[arg(long, value_name = "FILE", requires = "base_bin")]
    head_bin: Option<PathBuf>,
}

/// The base and the head, ready to run for as long as this lives.
#[derive(Default)]
pub(super) struct Sides {
    pub(super) programs: Both<Vec<Program>>,
    /// What the report's heading calls each side.
    pub(super) labels: Both<String>,
    /// Each revision as the user wrote it. The working tree and a given binary have none.
    pub(super) revisions: Both<Option<String>>,
    /// The full id of each revision's commit.
    pub(super) commits: Both<Option<String>>,
    /// What a reader of the verdict should know about the builds.
    pub(super) notes: Vec<String>,
    /// Bench targets of the head that the base could not borrow, as `package/target`.
    pub(super) added: Vec<String>,
    _builds: Option<Builds>,
}

impl SideArgs {
    pub(super) fn build(&self, selection: &Selection) -> Result<Sides> {
        if let (Some(base), Some(head)) = (&self.base_bin, &self.head_bin) {
            return Ok(Sides {
                programs: [vec![Program::given(base)?], vec![Program::given(head)?]],
                labels: [base, head].map(|path| path.display().to_string()),
                ..Sides::default()
            });
        }
        let mut builds = diff::build_both(&self.revision, selection)?;
        let base = format!("{} ({:.10})", self.revision, builds.commit);
        Ok(Sides {
            programs: std::mem::take(&mut builds.programs),
            labels: [base, "the working tree".to_owned()],
            revisions: [Some(self.revision.clone()), None],
            commits: [Some(builds.commit.clone()), None],
            _builds: Some(builds),
            ..Sides::default()
        })
    }
}
