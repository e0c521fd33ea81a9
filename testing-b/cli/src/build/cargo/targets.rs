//! Which targets of the selected packages may hold benchmarks, before anything is built.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use cargo_metadata::{Metadata, Package, Target};
use serde::{Deserialize, Serialize};

use super::adoption::Foreign;
use super::selection::glob_matches;
use super::site::output_of;
use super::{Site, in_library};

pub(crate) const HARNESS_PACKAGE: &str = "testing-b";

/// A target by its names, which hold from one revision to another.
#[derive(Clone, Debug, Deserialize, Hash, PartialEq, Serialize)]
pub(crate) struct TargetId {
    pub(crate) package: String,
    pub(crate) target: String,
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.package, self.target)
    }
}

/// A target to build. Only the built file can tell for sure whether it has the harness.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) package: &'a Package,
    pub(super) target: &'a Target,
    /// If it does not compile, the others still run.
    pub(super) is_optional: bool,
}

impl Candidate<'_> {
    pub(super) fn id(&self) -> TargetId {
        TargetId {
            package: self.package.name.to_string(),
            target: self.target.name.clone(),
        }
    }

    /// Cargo's flag for the target.
    pub(super) fn flag(&self) -> String {
        match kind(self.target) {
            "lib" => "--lib".to_owned(),
            kind => format!("--{kind}={}", self.target.name),
        }
    }
}

/// As cargo's flags call it.
pub(super) fn kind(target: &Target) -> &'static str {
    match target {
        _ if target.is_bench() => "bench",
        _ if target.is_bin() => "bin",
        _ if target.is_test() => "test",
        _ if target.is_example() => "example",
        _ => "lib",
    }
}

/// The targets that a build of `site` would try.
pub(crate) fn suites(site: &Site, metadata: &Metadata) -> Result<Vec<TargetId>> {
    let mut ids: Vec<_> = native(site, metadata)?.iter().map(Candidate::id).collect();
    let foreign = Foreign::beside(&ids, site, metadata)?;
    ids.extend(foreign.adoptable.iter().map(Candidate::id));
    Ok(ids)
}

/// The selected targets that may be written for testing-b.
pub(super) fn native<'a>(site: &Site, metadata: &'a Metadata) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = Vec::new();
    for package in site.selection.packages(metadata, site.is_revision)? {
        let uses_harness = package.name == HARNESS_PACKAGE
            || (package.dependencies.iter()).any(|dependency| dependency.name == HARNESS_PACKAGE);
        if uses_harness {
            let declared = Declared::in_manifest_of(package)?;
            let targets =
                (package.targets.iter()).filter(|target| match declared.has_own_main(target) {
                    true => target.is_bench(),
                    false => in_library::may_have_benchmarks(package, target),
                });
            candidates.extend(targets.map(|target| Candidate {
                package,
                target,
                is_optional: false,
            }));
        }
    }
    selected(site, metadata, candidates)
}

/// Those of `candidates` that `--bench-target` names, or else whose required features are on.
pub(super) fn selected<'a>(
    site: &Site,
    metadata: &'a Metadata,
    mut candidates: Vec<Candidate<'a>>,
) -> Result<Vec<Candidate<'a>>> {
    let globs = &site.selection.bench_target;
    candidates.retain(|candidate| {
        let is_named = |glob: &String| glob_matches(glob, &candidate.target.name);
        (globs.is_empty() || globs.iter().any(is_named)) && !site.left_out.contains(&candidate.id())
    });
    // Cargo refuses a named target whose features are off, where `cargo bench` passes over it.
    let has_conditions = (candidates.iter()).any(|c| !c.target.required_features.is_empty());
    if has_conditions && (globs.is_empty() || site.is_revision) {
        let mut tree = site.cargo("tree");
        select_packages(&mut tree, site, metadata, &candidates)?;
        tree.args([
            "--depth=1",
            "--prefix=depth",
            "--no-dedupe",
            "--edges=normal,dev",
        ]);
        let tree = output_of(tree.args(["--color=never", "--format=|{p}|{f}"]))?;
        candidates.retain(|candidate| {
            let enabled = enabled_features(&tree, candidate.package);
            (candidate.target.required_features.iter()).all(|name| enabled.contains(name))
        });
    }
    for candidate in &mut candidates {
        candidate.is_optional |= site.optional.contains(&candidate.id());
    }
    Ok(candidates)
}

/// Gives `cargo` the packages of `candidates`, and the user's flags that decide their features.
pub(super) fn select_packages(
    cargo: &mut Command,
    site: &Site,
    metadata: &Metadata,
    candidates: &[Candidate<'_>],
) -> Result<()> {
    let selection = &site.selection;
    for package in selection.packages(metadata, site.is_revision)? {
        // A feature may belong to a package that has nothing to run, and cargo must know of it.
        if !selection.features.is_empty() || candidates.iter().any(|c| c.package.id == package.id) {
            cargo.args(["--package", &package.id.repr]);
        }
    }
    cargo.args(selection.cargo_flags());
    cargo.args(site.chosen_target().map(|name| format!("--target={name}")));
    Ok(())
}

/// The features of `package` in the output of `cargo tree`, and as `NAME/FEATURE` those of its
/// dependencies.
fn enabled_features(tree: &str, package: &Package) -> BTreeSet<String> {
    let mut enabled = BTreeSet::new();
    let mut is_within = false;
    for line in tree.lines() {
        let (Some((depth, rest)), Some((_, features))) =
            (line.split_once('|'), line.rsplit_once('|'))
        else {
            continue;
        };
        let (name, features) = (rest.split(' ').next().unwrap_or(rest), features.split(','));
        if depth == "0" {
            is_within = package.name == name;
            enabled.extend(features.filter(|_| is_within).map(str::to_owned));
        } else if is_within {
            for dependency in package.dependencies.iter().filter(|d| d.name == name) {
                let name = dependency.rename.as_deref().unwrap_or(name);
                enabled.extend(features.clone().map(|feature| format!("{name}/{feature}")));
            }
        }
    }
    enabled
}

pub(crate) fn directory_of(package: &Package) -> PathBuf {
    let manifest: &Path = package.manifest_path.as_ref();
    manifest.parent().unwrap_or(manifest).to_owned()
}

/// What a manifest says of its targets, and `cargo metadata` does not report.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Declared {
    lib: Declaration,
    bin: Vec<Declaration>,
    bench: Vec<Declaration>,
    test: Vec<Declaration>,
    example: Vec<Declaration>,
}

#[derive(Default, Deserialize)]
struct Declaration {
    name: Option<String>,
    harness: Option<bool>,
    bench: Option<bool>,
}

impl Declared {
    pub(super) fn in_manifest_of(package: &Package) -> Result<Self> {
        let path = &package.manifest_path;
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
        toml::from_str(&text).with_context(|| format!("cannot read {path}"))
    }

    /// Whether `target` has `harness = false`. The others use libtest.
    pub(super) fn has_own_main(&self, target: &Target) -> bool {
        self.of(target).and_then(|declared| declared.harness) == Some(false)
    }

    /// Whether `target` is one that `cargo bench` runs. A test or an example must ask for that.
    pub(super) fn is_benchmarked(&self, target: &Target) -> bool {
        let by_default = !target.is_example() && !target.is_test();
        let declared = self.of(target).and_then(|declared| declared.bench);
        !target.is_custom_build() && declared.unwrap_or(by_default)
    }

    fn of(&self, target: &Target) -> Option<&Declaration> {
        let list = match kind(target) {
            "bench" => &self.bench,
            "bin" => &self.bin,
            "test" => &self.test,
            "example" => &self.example,
            _ => return Some(&self.lib),
        };
        (list.iter()).find(|declared| declared.name.as_ref() == Some(&target.name))
    }
}
