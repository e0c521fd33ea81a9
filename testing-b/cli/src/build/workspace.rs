//! One side's packages and their benchmarks, as plain data.
//!
//! This is all that planning knows of a side. It comes from `cargo metadata`, the manifests and the
//! sources, before anything is built.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_metadata::DependencyKind;
use serde::Deserialize;

use super::checkout::Tree;
use super::sources::{Names, Sources};
use super::{BenchBinary, Cargo, Selection, adopt};
use crate::model::note::TargetId;
use crate::system::files::normalize;

pub(super) const HARNESS_PACKAGE: &str = "testing-b";

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Workspace {
    /// The top of the repository, or of the workspace if it is in none. The packages below it are
    /// *local*: they may differ from side to side.
    pub(super) root: PathBuf,
    /// Holds the workspace's manifest and lockfile.
    pub(super) directory: PathBuf,
    pub(super) target_dir: PathBuf,
    /// The members, in order of name.
    pub(super) packages: Vec<Package>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Package {
    pub(super) name: String,
    pub(super) version: String,
    /// What names it to cargo, even if a dependency has its name.
    pub(super) id: String,
    pub(super) directory: PathBuf,
    pub(super) edition: String,
    pub(super) features: BTreeSet<String>,
    pub(super) dependencies: Vec<Dependency>,
    pub(super) targets: Vec<Target>,
    pub(super) is_published: bool,
    /// Whether cargo takes it when no package is named.
    pub(super) is_default: bool,
    pub(super) is_selected: bool,
    /// Only a selected package has any.
    pub(super) suites: Vec<Suite>,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Dependency {
    pub(super) package: String,
    /// Its key in the manifest, which differs if it is renamed.
    pub(super) key: String,
    pub(super) path: Option<PathBuf>,
    /// The registry or git repository, and the versions that are asked for.
    pub(super) requirement: String,
    pub(super) is_dev: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Target {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) main: PathBuf,
    pub(super) edition: String,
    pub(super) required_features: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub(super) enum Kind {
    #[default]
    Bench,
    Lib,
    Bin,
    Test,
    Example,
    BuildScript,
}

/// A target that seems to hold benchmarks for one harness. Only the built file can tell for sure.
#[derive(Clone, Debug, Hash)]
pub(super) struct Suite {
    pub(super) target: Target,
    pub(super) harness: Harness,
    pub(super) sources: Sources,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(super) enum Harness {
    /// testing-b: a bench target's `main`, or `#[benchmark]` among a crate's unit tests.
    Native,
    /// Another harness's `main`.
    OtherMain,
    /// A `main` that may be either, as when a helper crate writes it.
    Unknown,
    /// libtest's `#[bench]`.
    Libtest,
}

impl Workspace {
    /// The workspace that `cargo` runs in, with no package selected.
    pub(super) fn read(cargo: &Cargo) -> super::Result<Self> {
        let metadata = cargo.metadata()?;
        let defaults = &metadata.workspace_default_members;
        let describe = |package: &cargo_metadata::Package| Package {
            name: package.name.to_string(),
            version: package.version.to_string(),
            id: package.id.repr.clone(),
            directory: normalize(&package.manifest_path.as_std_path().with_file_name("")),
            edition: package.edition.to_string(),
            features: package.features.keys().cloned().collect(),
            dependencies: package.dependencies.iter().map(Dependency::from).collect(),
            targets: package.targets.iter().map(Target::from).collect(),
            is_published: package.publish.as_ref().is_none_or(|to| !to.is_empty()),
            is_default: defaults.is_missing() || defaults.contains(&package.id),
            is_selected: false,
            suites: Vec::new(),
        };
        let mut packages = Vec::from_iter(metadata.packages.iter().map(describe));
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        let directory = metadata.workspace_root.as_std_path();
        let repository = directory.ancestors().find(|top| top.join(".git").exists());
        Ok(Self {
            root: repository.unwrap_or(directory).to_owned(),
            directory: directory.to_owned(),
            target_dir: metadata.target_directory.clone().into(),
            packages,
        })
    }

    pub(super) fn with_selected(self, selection: &Selection) -> Result<Self> {
        self.with_chosen(|package| selection.has(package))
    }

    /// Selects the packages that `is_chosen` takes, and finds their suites.
    pub(super) fn with_chosen(mut self, is_chosen: impl Fn(&Package) -> bool) -> Result<Self> {
        for package in self.packages.iter_mut().filter(|p| is_chosen(p)) {
            package.is_selected = true;
            package.suites = package.find_suites(&self.root)?;
        }
        Ok(self)
    }

    pub(super) fn selected(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.is_selected)
    }

    pub(super) fn suites(&self) -> impl Iterator<Item = (&Package, &Suite)> {
        (self.selected()).flat_map(|package| package.suites.iter().map(move |s| (package, s)))
    }

    /// The suites that are bench targets. Those inside a library cannot be parted from it.
    pub(super) fn benches(&self) -> impl Iterator<Item = (&Package, &Suite)> {
        (self.suites()).filter(|(_, suite)| suite.target.kind == Kind::Bench)
    }

    pub(super) fn retain_suites(&mut self, is_kept: impl Fn(&TargetId, &Suite) -> bool) {
        for Package { name, suites, .. } in &mut self.packages {
            suites.retain(|suite| is_kept(&TargetId::new(name, &suite.target.name), suite));
        }
    }

    /// Takes the surroundings in `tree` out of the suites' sources. Every side has those alike.
    pub(super) fn without_surroundings(mut self, tree: &Tree) -> Self {
        for suite in self.packages.iter_mut().flat_map(|it| &mut it.suites) {
            suite.sources.files.retain(|file| !tree.is_shared(file));
        }
        self
    }

    pub(super) fn keep_built(&mut self, binaries: &[BenchBinary]) {
        self.retain_suites(|id, _| binaries.iter().any(|binary| binary.id() == *id));
    }

    /// The package that stands for one of `other`: by its name, or else by its place.
    pub(super) fn counterpart(&self, package: &Package, other: &Self) -> Option<&Package> {
        let place = self.place_of(&package.directory, other);
        let find = |is_it: &dyn Fn(&Package) -> bool| self.packages.iter().find(|own| is_it(own));
        find(&|own| own.name == package.name)
            .or_else(|| find(&|own| Some(&own.directory) == place.as_ref()))
    }

    /// Where a path of `other` would be on this side.
    pub(super) fn place_of(&self, path: &Path, other: &Self) -> Option<PathBuf> {
        let inner = path.strip_prefix(&other.root).ok()?;
        Some(normalize(&self.root.join(inner)))
    }
}

impl Package {
    pub(super) fn id_of(&self, suite: &Suite) -> TargetId {
        TargetId::new(&self.name, &suite.target.name)
    }

    pub(super) fn bench(&self, name: &str) -> Option<&Suite> {
        (self.suites.iter()).find(|s| s.target.kind == Kind::Bench && s.target.name == name)
    }

    pub(super) fn dependency(&self, package: &str) -> Option<&Dependency> {
        self.dependencies.iter().find(|d| d.package == package)
    }

    /// Whether `--features` may name `feature` for it.
    pub(super) fn has_feature(&self, feature: &str) -> bool {
        match feature.split_once('/') {
            Some((owner, feature)) if self.name == owner => self.features.contains(feature),
            Some((owner, _)) => {
                (self.dependencies.iter()).any(|d| d.key == owner.trim_end_matches('?'))
            }
            None => self.features.contains(feature),
        }
    }

    fn find_suites(&self, root: &Path) -> Result<Vec<Suite>> {
        let declared = Declared::in_manifest(&self.directory.join("Cargo.toml"))?;
        let measured: Vec<PathBuf> = (self.targets.iter())
            .filter(|target| matches!(target.kind, Kind::Lib | Kind::Bin | Kind::BuildScript))
            .map(|target| match target.main.parent() {
                Some(folder) if folder != self.directory => folder.to_owned(),
                _ => target.main.clone(),
            })
            .collect();
        let mut suites = Vec::new();
        for target in &self.targets {
            let declaration = declared.of(target);
            let sources = match target.kind {
                Kind::Bench => Sources::of_bench(&target.main, &self.directory, root, &measured),
                Kind::Lib | Kind::Bin => Sources::of_crate(&target.main, &self.directory),
                _ if declaration.bench == Some(true) => {
                    Sources::of_crate(&target.main, &self.directory)
                }
                _ => continue,
            };
            let harnesses = self.harnesses(target.kind, &declaration, &sources.names);
            suites.extend(harnesses.into_iter().map(|harness| Suite {
                target: target.clone(),
                harness,
                sources: sources.clone(),
            }));
        }
        Ok(suites)
    }

    /// The harnesses that a target has benchmarks for. A crate may have them for two.
    fn harnesses(&self, kind: Kind, declaration: &Declaration, names: &Names) -> Vec<Harness> {
        let can_be_native =
            self.name == HARNESS_PACKAGE || self.dependency(HARNESS_PACKAGE).is_some();
        let is_benchmarked = declaration.bench != Some(false);
        let names_any = |is_it: fn(&str) -> bool| {
            let mut named = self.dependencies.iter().filter(|d| is_it(&d.package));
            named.any(|dependency| names.crates.contains(&dependency.key.replace('-', "_")))
        };
        if declaration.harness == Some(false) {
            let is_native = names_any(|package| package == HARNESS_PACKAGE);
            return match (is_native, names_any(adopt::is_harness)) {
                _ if kind != Kind::Bench => vec![],
                (true, false) => vec![Harness::Native],
                (is_native, is_other) if can_be_native && is_native == is_other => {
                    vec![Harness::Unknown]
                }
                _ => Vec::from_iter(is_benchmarked.then_some(Harness::OtherMain)),
            };
        }
        let has_native = can_be_native
            && (names.attributes.iter()).any(|path| path.rsplit(':').next() == Some("benchmark"))
            // A program may use the harness in its own `main`, which is not for this command to run.
            && (kind == Kind::Lib || (kind == Kind::Bin && names.has_cfg_test));
        // Macros from anywhere may write a bench target's functions, but not its `#![feature(test)]`.
        let has = |name: &str| names.attributes.contains(name);
        let has_libtest =
            is_benchmarked && (has("bench") || (kind == Kind::Bench && has("feature")));
        let native = has_native.then_some(Harness::Native);
        (native.into_iter())
            .chain(has_libtest.then_some(Harness::Libtest))
            .collect()
    }
}

impl From<&cargo_metadata::Dependency> for Dependency {
    fn from(dependency: &cargo_metadata::Dependency) -> Self {
        let source = dependency.source.as_ref().map(ToString::to_string);
        Self {
            package: dependency.name.clone(),
            key: (dependency.rename.clone()).unwrap_or(dependency.name.clone()),
            path: dependency.path.clone().map(Into::into),
            requirement: format!("{} {}", source.unwrap_or_default(), dependency.req),
            is_dev: dependency.kind == DependencyKind::Development,
        }
    }
}

impl From<&cargo_metadata::Target> for Target {
    fn from(target: &cargo_metadata::Target) -> Self {
        Self {
            name: target.name.clone(),
            kind: match target {
                _ if target.is_bench() => Kind::Bench,
                _ if target.is_bin() => Kind::Bin,
                _ if target.is_test() => Kind::Test,
                _ if target.is_example() => Kind::Example,
                _ if target.is_custom_build() => Kind::BuildScript,
                _ => Kind::Lib,
            },
            main: normalize(target.src_path.as_ref()),
            edition: target.edition.to_string(),
            required_features: target.required_features.clone(),
        }
    }
}

impl Kind {
    /// As cargo's flags call it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Bench => "bench",
            Self::Lib => "lib",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Example => "example",
            Self::BuildScript => "custom-build",
        }
    }
}

/// What a manifest says of its targets, and `cargo metadata` does not report.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    lib: Declaration,
    bin: Vec<Declaration>,
    bench: Vec<Declaration>,
    test: Vec<Declaration>,
    example: Vec<Declaration>,
}

#[derive(Clone, Default, Deserialize)]
struct Declaration {
    name: Option<String>,
    harness: Option<bool>,
    bench: Option<bool>,
}

impl Declared {
    fn in_manifest(path: &Path) -> Result<Self> {
        let failure = || format!("cannot read {}", path.display());
        toml::from_slice(&std::fs::read(path).with_context(failure)?).with_context(failure)
    }

    fn of(&self, target: &Target) -> Declaration {
        let list = match target.kind {
            Kind::Lib => return self.lib.clone(),
            Kind::Bench => &self.bench[..],
            Kind::Bin => &self.bin,
            Kind::Test => &self.test,
            Kind::Example => &self.example,
            Kind::BuildScript => &[],
        };
        let found = (list.iter()).find(|declared| declared.name.as_ref() == Some(&target.name));
        found.cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::Harness::{Libtest, Native, OtherMain, Unknown};
    use super::*;

    fn harnesses(package: &Package, kind: Kind, declaration: &str, text: &str) -> Vec<Harness> {
        let declaration = toml::from_str(declaration).unwrap();
        package.harnesses(kind, &declaration, &Names::in_text(text))
    }

    #[test]
    fn a_main_is_known_by_the_crates_that_it_names() {
        let mut package = Package::example("app")
            .using("criterion")
            .using("testing-b");
        package.dependencies[1].key = "go-like".into();
        let of = |package: &_, text| harnesses(package, Kind::Bench, "harness = false", text);
        for (text, harness) in [
            ("go_like::main!(); // as criterion::main", Native),
            ("#[macro_use] extern crate criterion;", OtherMain),
            (
                "use criterion as c; const A: &str = \"go_like::B\";",
                OtherMain,
            ),
            ("use criterion::black_box; go_like::main!();", Unknown),
            ("helper::main!();", Unknown),
        ] {
            assert_eq!(of(&package, text), [harness], "{text}");
        }
        assert_eq!(
            of(&Package::example("app"), "helper::main!();"),
            [OtherMain]
        );
    }

    #[test]
    fn benchmarks_inside_a_crate_are_known_by_their_attributes() {
        let package = Package::example("app").using("testing-b");
        for (text, expected) in [
            ("mod b { #[inline] #[benchmark] fn f() {} }", &[Native][..]),
            ("#[testing_b::benchmark(args = [1])]", &[Native]),
            (
                "m! { #[cfg_attr(all(a, b), inline,\n benchmark)] }",
                &[Native],
            ),
            ("#[ bench ] fn f() {} #[benchmark]", &[Native, Libtest]),
            ("#[cfg_attr(nightly, bench)]", &[Libtest]),
            ("#[bench] fn unclosed() {", &[Libtest]),
            (
                "/// #[bench]\n/* #[benchmark] */ const A: &str = \"#[bench]\";",
                &[],
            ),
            (
                "#[cfg(all(test, bench))] #[divan::bench] #[doc = \"benchmark\"]",
                &[],
            ),
        ] {
            assert_eq!(harnesses(&package, Kind::Lib, "", text), expected, "{text}");
        }
        let of = |kind, declaration, text| harnesses(&package, kind, declaration, text);
        assert_eq!(
            of(Kind::Lib, "bench = false", "#[bench] #[benchmark]"),
            [Native]
        );
        assert_eq!(of(Kind::Bin, "", "#[benchmark]"), []);
        assert_eq!(of(Kind::Bin, "", "#[cfg(test)] #[benchmark]"), [Native]);
        assert_eq!(
            of(Kind::Bench, "", "#![feature(test)] written_by_a_macro!();"),
            [Libtest]
        );
        assert_eq!(of(Kind::Bench, "", "pub fn helper() {}"), []);
    }
}
