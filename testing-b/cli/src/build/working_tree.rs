//! The working tree, and what the user's flags select in it. Every command starts from here.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::checkout::paths;
use super::sources::is_cache;
use super::workspace::Workspace;
use super::{Cargo, Result, Selection, programs};
use crate::model::note::{BuildNote, TargetId};
use crate::system::files;

/// How far below the top of the repository a package outside the workspace is looked for.
const DEEPEST_PACKAGE: usize = 4;

#[derive(Clone)]
pub(super) struct WorkingTree {
    /// The user's, or one that has benchmarks if that has none.
    pub(super) selection: Selection,
    pub(super) cargo: Cargo,
    pub(super) workspace: Workspace,
    /// Of the packages that cargo's defaults pass over.
    pub(super) notes: Vec<BuildNote>,
}

impl WorkingTree {
    /// Where the user names no package and cargo's choice has no benchmarks, this takes the other
    /// members that have some, or else a package outside the workspace.
    pub(super) fn open(selection: &Selection) -> Result<Self> {
        let mut tree = Self::as_selected(selection.clone())?;
        if !selection.command.is_empty() {
            return Ok(tree);
        }
        let is_empty = tree.targets(&tree.workspace).is_empty()
            && !programs::are_wanted(selection, &tree.workspace);
        let is_at_top = selection.start_directory() == Some(files::real(&tree.workspace.directory));
        // To stand in a member is to choose it.
        if !selection.package.is_empty() || !(is_empty || is_at_top) {
            return Ok(tree);
        }
        let mut others = tree.workspace.clone();
        others
            .packages
            .retain(|p| !p.is_selected && !selection.excludes(p));
        let targets = tree.targets(&others.with_chosen(|_| true)?);
        let mut outside = packages_outside(&tree.workspace);
        outside.retain(|_| is_empty || selection.bench_target.is_empty());

        let mut chosen = selection.clone();
        let note = if !targets.is_empty() && !is_empty {
            Some(BuildNote::NotDefaultMembers(targets))
        } else if !targets.is_empty() {
            chosen.package = targets.into_iter().map(|id| id.package).collect();
            chosen.package.dedup();
            Some(BuildNote::OtherMembersChosen(chosen.package.clone()))
        } else if is_empty && !outside.is_empty() {
            let manifest = outside.remove(0);
            chosen.manifest_path = Some(manifest.clone());
            Some(BuildNote::OtherWorkspaceChosen(from_here(&manifest)))
        } else {
            None
        };
        if is_empty && note.is_some() {
            tree = Self::as_selected(chosen)?;
        }
        let outside = outside.iter().map(|path| from_here(path));
        tree.notes = (note
            .into_iter()
            .chain(outside.map(BuildNote::OutsideWorkspace)))
        .collect();
        Ok(tree)
    }

    fn as_selected(selection: Selection) -> Result<Self> {
        let cargo = Cargo::here(&selection)?;
        Ok(Self {
            workspace: Workspace::read(&cargo)?.with_selected(&selection)?,
            selection,
            cargo,
            notes: Vec::new(),
        })
    }

    /// The suites of `workspace` that the user's flags let through.
    fn targets(&self, workspace: &Workspace) -> Vec<TargetId> {
        let wanted = workspace
            .suites()
            .filter(|(_, suite)| self.selection.has_suite(suite));
        let mut targets = Vec::from_iter(wanted.map(|(package, suite)| package.id_of(suite)));
        targets.dedup();
        targets
    }
}

/// The manifests of the repository's other packages that have bench targets and depend on a member.
fn packages_outside(workspace: &Workspace) -> Vec<PathBuf> {
    let is_member = |path: &Path| workspace.packages.iter().any(|p| p.directory == path);
    let measures_a_member = |manifest: &PathBuf| {
        let directory = files::normalize(&manifest.join(".."));
        let Some(mut table) = paths::read_table(manifest).filter(|_| !is_member(&directory)) else {
            return false;
        };
        let mut uses_member = false;
        paths::for_each_dependency(&mut table, &mut |_, entry| {
            let path = entry.get("path").and_then(|path| path.as_str());
            uses_member |= path.is_some_and(|p| is_member(&files::normalize(&directory.join(p))));
        });
        uses_member && (table.contains_key("bench") || directory.join("benches").is_dir())
    };
    let mut found = manifests_below(&workspace.root, DEEPEST_PACKAGE);
    found.retain(measures_a_member);
    found
}

/// Each `Cargo.toml` at most `depth` directories below `root`, but for those in hidden directories
/// and in caches such as `target`.
pub(super) fn manifests_below(root: &Path, depth: usize) -> Vec<PathBuf> {
    let walk = WalkDir::new(root).max_depth(depth).sort_by_file_name();
    let directories = walk.into_iter().filter_entry(|entry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || (entry.file_type().is_dir() && !is_hidden && !is_cache(entry.path()))
    });
    let manifests = directories.flatten().map(|it| it.path().join("Cargo.toml"));
    manifests.filter(|path| path.is_file()).collect()
}

/// `path` as the user would type it.
fn from_here(path: &Path) -> PathBuf {
    let inner = path.strip_prefix(files::real(Path::new(".")));
    inner.unwrap_or(path).to_owned()
}
