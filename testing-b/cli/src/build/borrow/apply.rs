//! Writes a [`Borrowing`] into a revision's tree, and remembers what came of it.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Borrowing;
use crate::build::BenchBinary;
use crate::build::checkout::{Checkout, copy_file};
use crate::build::sources::files_in;
use crate::build::store::Layout;
use crate::model::Side;
use crate::model::note::{BuildNote, Origin, TargetId};
use crate::system::files;

/// What a revision has borrowed.
#[derive(Clone, Default, Deserialize, Serialize)]
pub(in crate::build) struct Borrowed {
    /// By the revision's own names.
    pub(in crate::build) targets: Vec<TargetId>,
    /// Those of them that do not compile, each with its first error.
    pub(in crate::build) failed: Vec<(TargetId, String)>,
    /// The packages that it got whole.
    pub(in crate::build) packages: Vec<String>,
    /// Whether its testing-b was replaced.
    pub(in crate::build) has_harness: bool,
    /// The locked versions that the borrowed dependencies made it give up.
    pub(in crate::build) raised: Vec<String>,
    /// The other side's files and directories that all this came from.
    pub(super) origins: Vec<PathBuf>,
    fingerprint: u64,
}

impl Borrowing {
    /// Changes the originals of the tree in `layout`. `key` is a hash of all that the plan was made from,
    /// besides files.
    pub(in crate::build) fn apply(
        self,
        checkout: &Checkout,
        layout: &Layout,
        key: u64,
    ) -> Result<Borrowed> {
        let tree = layout.tree();
        for file in self.removals.iter().filter_map(|it| layout.original_of(it)) {
            files::remove(&file)?;
        }
        for copy in &self.copies {
            for file in files_in(&copy.from) {
                let to = files::normalize(&copy.to.join(file.strip_prefix(&copy.from)?));
                if (copy.replaces || !to.exists())
                    && let Some(original) = layout.original_of(&to)
                    && !checkout.is_given(&file, to.strip_prefix(&tree)?)
                {
                    copy_file(&file, &original)?;
                }
            }
        }
        for (place, table) in &self.rewritten {
            if let Some(path) = layout.original_of(place) {
                (files::make_room(&path).and_then(|()| fs::write(&path, table.to_string())))
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(Borrowed {
            fingerprint: self.result.fingerprint(key),
            ..self.result
        })
    }
}

impl Borrowed {
    /// Whether to borrow again would give the same.
    pub(in crate::build) fn is_current(&self, key: u64) -> bool {
        self.fingerprint == self.fingerprint(key)
    }

    fn fingerprint(&self, key: u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        for file in self.origins.iter().flat_map(|path| files_in(path)) {
            let details = fs::metadata(&file).map(|it| (it.len(), it.modified().ok()));
            (file, details.ok()).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub(in crate::build) fn notes(
        &self,
        side: Side,
        origin: Origin,
        built: &[BenchBinary],
    ) -> Vec<BuildNote> {
        let targets = Vec::from_iter(built.iter().filter(|b| b.is_borrowed).map(BenchBinary::id));
        let borrowed = (!targets.is_empty()).then(|| BuildNote::Borrowed {
            side,
            origin,
            targets,
            packages: self.packages.clone(),
        });
        let failed = self
            .failed
            .iter()
            .map(|(id, error)| BuildNote::BorrowedFails {
                side,
                target: id.clone(),
                error: Some(error.clone()),
            });
        let harness = (self.has_harness).then_some(BuildNote::HarnessBorrowed { side, origin });
        let raised = (!self.raised.is_empty()).then(|| BuildNote::VersionsRaised {
            side,
            versions: self.raised.clone(),
        });
        let all = borrowed.into_iter().chain(failed).chain(harness);
        all.chain(raised).collect()
    }
}
