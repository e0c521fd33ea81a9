//! What is known of other harnesses: which have a stand-in, and which targets may use one.
//!
//! A manifest does not say which harness a target uses. So the judgement here is generous, and the
//! built file has the last word: it holds testing-b only if it called a stand-in.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use cargo_metadata::semver::Version;
use cargo_metadata::{Package, Target};
use walkdir::{DirEntry, WalkDir};

/// The minor versions of criterion 0.x whose APIs the stand-in has.
pub(super) const CRITERION_MINORS: RangeInclusive<u64> = 3..=8;

/// Harnesses that have no stand-in.
const UNSUPPORTED: [&str; 8] = [
    "divan",
    "codspeed-divan-compat",
    "iai",
    "iai-callgrind",
    "gungraun",
    "tango-bench",
    "brunch",
    "binggan",
];

/// A crate of ours that is compiled in place of another harness.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StandIn {
    /// With the API of this minor version.
    Criterion(u64),
    Bencher,
}

impl StandIn {
    /// The stand-in for a package. CodSpeed's packages are drop-in wrappers of the originals.
    pub(super) fn of(package: &str, version: &Version) -> Option<Self> {
        match package {
            "criterion" if version.major == 0 => Some(Self::Criterion(version.minor)),
            "criterion" => Some(Self::Criterion(u64::MAX)),
            "codspeed-criterion-compat" => Some(Self::Criterion(5)),
            "bencher" | "codspeed-bencher-compat" => Some(Self::Bencher),
            _ => None,
        }
    }

    /// Whether it was written for this version. If not, it is tried all the same.
    pub(super) fn is_known(self) -> bool {
        match self {
            Self::Criterion(minor) => CRITERION_MINORS.contains(&minor),
            Self::Bencher => true,
        }
    }
}

/// Whether a target that is built with libtest may have `#[bench]` functions. Macros from anywhere
/// may write those of a bench target, so it needs no evidence.
pub(crate) fn may_use_attribute(target: &Target) -> bool {
    target.is_bench() || mentions_bench_attribute(target)
}

/// Whether `package` names a harness without a stand-in, and none with one. Naming neither decides
/// nothing, since a harness may be reached through a helper crate.
pub(crate) fn has_only_unsupported_harness(package: &Package) -> bool {
    let any_version = Version::new(0, 0, 0);
    let mut dependencies = package.dependencies.iter();
    unsupported_harness(package).is_some()
        && dependencies.all(|dependency| StandIn::of(&dependency.name, &any_version).is_none())
}

/// Why a target of `package` with its own `main` has called no stand-in.
pub(crate) fn reason_for_no_harness(package: &Package) -> String {
    match unsupported_harness(package) {
        Some(name) => format!(
            "its package uses {name}, and only criterion, bencher and #[bench] can be adopted"
        ),
        None => "its `main` uses neither testing-b nor a released criterion or bencher".to_owned(),
    }
}

fn unsupported_harness(package: &Package) -> Option<&str> {
    let mut names = package.dependencies.iter().map(|d| d.name.as_str());
    names.find(|name| UNSUPPORTED.contains(name))
}

/// Whether a target has `#[bench]` in its root file, in the files of the modules that the root
/// declares, or in one that those name, as `#[path]` and `include!` do. Building every target to
/// find out would cost more than the benchmarks.
fn mentions_bench_attribute(target: &Target) -> bool {
    let root = target.src_path.as_std_path();
    let text = |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into();
    let source: String = text(root);
    let words: Vec<&str> = source.split([' ', '\t', '\r', '\n', ';', '{']).collect();
    let modules = words.windows(2).filter(|pair| pair[0] == "mod");
    let files = modules
        .map(|pair| pair[1].trim_start_matches("r#"))
        .filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        .flat_map(|name| [format!("{name}.rs"), name.to_owned()])
        .flat_map(|name| WalkDir::new(root.with_file_name(name)))
        .flatten()
        .map(DirEntry::into_path)
        .filter(|path| path.extension().is_some_and(|kind| kind == "rs"));
    std::iter::once(root.to_owned()).chain(files).any(|file| {
        let source: String = text(&file);
        let mut named = source.split('"').filter(|quoted| quoted.ends_with(".rs"));
        has_bench_attribute(&source)
            || named.any(|name| has_bench_attribute(&text(&file.with_file_name(name))))
    })
}

/// Finds `#[bench]` and `#[cfg_attr(.., bench)]`, outside line comments.
fn has_bench_attribute(source: &str) -> bool {
    let mut lines = source.lines().filter(|line| line.contains("bench"));
    lines.any(|line| {
        let code = line.split("//").next().unwrap_or(line).replace(' ', "");
        code.contains("#[bench]") || (code.contains("#[cfg_attr(") && code.contains(",bench)]"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_attribute_is_found_in_code_only() {
        for (source, is_found) in [
            ("mod a {\r\n    #[bench]\r\n    fn f() {}\r\n}", true),
            ("#[ bench ] fn f() {} // fast", true),
            ("#[cfg_attr(nightly, bench)]", true),
            ("/// Works with `#[bench]`.", false),
            ("#[cfg(all(test, bench))]", false),
            ("#[divan::bench]", false),
        ] {
            assert_eq!(has_bench_attribute(source), is_found, "{source}");
        }
    }

    #[test]
    fn only_criterion_0_3_to_0_8_is_known() {
        let is_known = |version: &str| {
            StandIn::of("criterion", &version.parse().unwrap()).is_some_and(StandIn::is_known)
        };
        assert!(is_known("0.3.0") && is_known("0.8.9"));
        assert!(!is_known("0.2.11") && !is_known("0.9.0") && !is_known("1.5.0"));
    }
}
