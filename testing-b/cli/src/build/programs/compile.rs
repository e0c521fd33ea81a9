//! Builds a side's programs, as `cargo build --release` would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use walkdir::WalkDir;

use crate::build::cargo::{self, Messages, relink};
use crate::build::workspace::{Kind, Package, Target, Workspace};
use crate::build::{Build, BuildError, Result, Selection, store};
use crate::system::files;

/// Its target directory, beside those of the benchmarks.
const DIRECTORY: &str = "programs";
const LIBRARY_EXTENSIONS: [&str; 3] = ["so", "dylib", "dll"];

/// A side's built programs and shared libraries, by their names.
#[derive(Default)]
pub(super) struct Compiled {
    pub(super) programs: BTreeMap<String, PathBuf>,
    pub(super) libraries: BTreeMap<String, PathBuf>,
    /// For a revision, the files that the build is known to have read.
    pub(super) inputs: Vec<PathBuf>,
}

impl Compiled {
    pub(super) fn file(&self, name: &str) -> Option<&PathBuf> {
        (self.programs.get(name)).or_else(|| self.libraries.get(&name.replace('-', "_")))
    }
}

/// The target called `name` of the first of `kinds` that has one. The selected packages come first.
pub(super) fn find<'a>(
    workspace: &'a Workspace,
    name: &str,
    kinds: &[Kind],
) -> Option<(&'a Package, &'a Target)> {
    let packages = workspace.selected().chain(&workspace.packages);
    let all = Vec::from_iter(packages.flat_map(|p| p.targets.iter().map(move |it| (p, it))));
    // A library's name has underscores where its package's has dashes.
    let is_named = |it: &Target| {
        it.name == name || (it.kind == Kind::Lib && it.name == name.replace('-', "_"))
    };
    (kinds.iter()).find_map(|&kind| {
        all.iter()
            .copied()
            .find(|(_, it)| it.kind == kind && is_named(it))
    })
}

/// Builds `targets`, and the other binaries of their packages.
pub(super) fn compile(
    build: &Build,
    targets: &[(&Package, &Target)],
    selection: &Selection,
) -> Result<Compiled> {
    if targets.is_empty() {
        return Ok(Compiled::default());
    }
    let Build {
        workspace, cargo, ..
    } = build;
    let target_dir = build
        .directory
        .as_ref()
        .map(|it| it.target_dir(DIRECTORY))
        .transpose()?;
    let flags = Vec::from_iter(flags(build, targets, selection));
    let command = cargo.build_programs(&flags, &workspace.root, target_dir.as_deref())?;
    let messages = Messages::of(command, build.commit.is_none())?;
    if !messages.has_succeeded {
        return Err(BuildError::Compile(messages.failure(workspace)));
    }
    let mut compiled = Compiled::default();
    if let Some(target_dir) = &target_dir {
        store::record_shared(target_dir, &messages, &workspace.root)
            .with_context(|| format!("cannot use {}", target_dir.display()))?;
        if build.commit.is_some() {
            compiled
                .inputs
                .extend(cargo::inputs(&messages, &workspace.directory, target_dir)?);
        }
    }
    let is_member = |id: &str| workspace.packages.iter().any(|package| package.id == id);
    for artifact in messages
        .compiled
        .iter()
        .filter(|it| is_member(&it.package_id.repr))
    {
        let name = artifact.target.name.clone();
        let is_library = |it: &&cargo_metadata::camino::Utf8PathBuf| {
            it.extension()
                .is_some_and(|it| LIBRARY_EXTENSIONS.contains(&it))
        };
        if let Some(file) = &artifact.executable {
            let linked = (target_dir.as_deref()).and_then(|it| as_linked(file.as_ref(), it));
            linked.iter().try_for_each(|it| relink::tidy_beside(it))?;
            compiled
                .programs
                .insert(name, linked.unwrap_or(file.into()));
        } else if let Some(file) = artifact.filenames.iter().find(is_library) {
            compiled
                .libraries
                .insert(name.replace('-', "_"), file.into());
        }
    }
    Ok(compiled)
}

fn flags(
    build: &Build,
    targets: &[(&Package, &Target)],
    selection: &Selection,
) -> BTreeSet<String> {
    let profile = selection.profile.as_deref().unwrap_or("release");
    let mut flags = BTreeSet::from(["--bins".to_owned(), format!("--profile={profile}")]);
    let mut packages = Vec::from_iter(targets.iter().map(|it| it.0));
    // A feature may belong to a package that has no program, and a revision may lack it.
    for feature in selection.feature_names() {
        let mut candidates = packages.iter().copied().chain(build.workspace.selected());
        let owner = candidates.find(|package| package.has_feature(feature));
        if owner.is_some() || build.commit.is_none() {
            flags.insert(format!("--features={feature}"));
        }
        packages.extend(owner);
    }
    flags.extend(
        packages
            .iter()
            .map(|package| format!("--package={}", package.id)),
    );
    flags.extend(targets.iter().filter_map(|(_, target)| match target.kind {
        Kind::Example => Some(format!("--example={}", target.name)),
        Kind::Lib => Some("--lib".to_owned()),
        _ => None,
    }));
    let switches = [
        ("--all-features", selection.all_features),
        ("--no-default-features", selection.no_default_features),
        ("--offline", selection.offline),
        // A revision may have been given another side's lockfile.
        ("--locked", selection.locked && build.commit.is_none()),
    ];
    flags.extend(switches.iter().filter(|it| it.1).map(|it| it.0.to_owned()));
    flags
}

/// Cargo names only its own link to a program. What links it again is kept beside the compiler's file.
fn as_linked(program: &Path, target_dir: &Path) -> Option<PathBuf> {
    let entries = WalkDir::new(target_dir).into_iter().flatten();
    let kept = entries.filter(|it| it.path().extension().is_some_and(|it| it == "link"));
    let candidates = kept.map(|it| it.path().with_extension(""));
    candidates
        .into_iter()
        .find(|it| files::are_equal(it, program))
}
