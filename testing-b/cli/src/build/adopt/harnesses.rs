//! What is known of other harnesses: which have a stand-in, and which have none.

use std::ops::RangeInclusive;

use cargo_metadata::semver::Version;

use crate::build::workspace::{Harness, Package, Suite};
use crate::model::note::LeftOut;

/// The minor versions of criterion 0.x whose APIs the stand-in has.
const CRITERION_MINORS: RangeInclusive<u64> = 3..=8;
/// The same for the patch versions of divan 0.1.
const DIVAN_PATCHES: RangeInclusive<u64> = 13..=21;
/// The first of those whose macros write an attribute's options as they do now.
const DIVAN_LAZY_OPTIONS: u64 = 16;
const CRITERION2_MAJORS: RangeInclusive<u64> = 0..=3;

/// Harnesses that have no stand-in.
const UNSUPPORTED: [&str; 6] = [
    "iai",
    "iai-callgrind",
    "gungraun",
    "tango-bench",
    "brunch",
    "binggan",
];

/// The dependencies of criterion that its stand-in uses too, for `to_async`.
const EXECUTORS: [&str; 4] = ["async-std", "futures", "smol", "tokio"];

/// A crate of ours that is compiled in place of another harness.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum StandIn {
    /// With the API of this minor version.
    Criterion(u64),
    /// Of this major version.
    Criterion2(u64),
    Bencher,
    /// For the macros of this patch version.
    Divan(u64),
    /// CodSpeed's wrapper, which knows its harness by this name.
    Wrapper(&'static str),
}

impl StandIn {
    /// The stand-in for a package.
    pub(super) fn of(package: &str, version: &Version) -> Option<Self> {
        Some(match (package, version.major, version.minor) {
            ("criterion", 0, minor) => Self::Criterion(minor),
            ("criterion", ..) => Self::Criterion(u64::MAX),
            ("criterion2", major, _) => Self::Criterion2(major),
            ("bencher", ..) => Self::Bencher,
            ("divan", 0, 1) => Self::Divan(version.patch),
            ("divan", ..) => Self::Divan(u64::MAX),
            // CodSpeed's forks, and the wrappers around them or around the originals.
            ("codspeed-criterion-compat-walltime", ..) => Self::Criterion(5),
            ("codspeed-divan-compat-walltime", ..) => Self::Divan(17),
            ("codspeed-criterion-compat", ..) => Self::Wrapper("criterion"),
            ("codspeed-bencher-compat", ..) => Self::Wrapper("bencher"),
            ("codspeed-divan-compat", ..) => Self::Wrapper("divan"),
            _ => return None,
        })
    }

    /// The first and last version that it was written for, if this one is not among them. It is
    /// tried all the same.
    pub(super) fn known_instead(self) -> Option<[String; 2]> {
        let (own, known, prefix) = match self {
            Self::Criterion(minor) => (minor, CRITERION_MINORS, "0."),
            Self::Criterion2(major) => (major, CRITERION2_MAJORS, ""),
            Self::Divan(patch) => (patch, DIVAN_PATCHES, "0.1."),
            Self::Bencher | Self::Wrapper(_) => return None,
        };
        let ends = [known.start(), known.end()];
        (!known.contains(&own)).then(|| ends.map(|end| format!("{prefix}{end}")))
    }

    /// Whether it needs this dependency of the package that it replaces.
    pub(super) fn uses(self, dependency: &str) -> bool {
        match self {
            Self::Criterion(_) | Self::Criterion2(_) => EXECUTORS.contains(&dependency),
            Self::Bencher => false,
            Self::Divan(_) => dependency == "divan-macros",
            Self::Wrapper(_) => has_stand_in(dependency),
        }
    }

    /// Its file in `stand-ins/`, and the `--cfg`s to compile that with.
    pub(super) fn source(self) -> (&'static str, Vec<String>) {
        let criterion = |minor: u64| {
            let later = CRITERION_MINORS.filter(move |&later| later > minor);
            later.map(|later| format!("before=\"0.{later}\""))
        };
        match self {
            Self::Criterion(minor) => ("criterion/lib.rs", criterion(minor).collect()),
            Self::Criterion2(_) => (
                "criterion/lib.rs",
                criterion(5).chain(["criterion2".into()]).collect(),
            ),
            Self::Bencher => ("bencher.rs", vec![]),
            Self::Divan(..DIVAN_LAZY_OPTIONS) => (
                "divan/lib.rs",
                vec![format!("before=\"0.1.{DIVAN_LAZY_OPTIONS}\"")],
            ),
            Self::Divan(_) => ("divan/lib.rs", vec![]),
            Self::Wrapper(harness) => ("codspeed.rs", vec![format!("wraps=\"{harness}\"")]),
        }
    }
}

/// Whether `package` is a harness other than testing-b.
pub(in crate::build) fn is_harness(package: &str) -> bool {
    has_stand_in(package) || UNSUPPORTED.contains(&package)
}

pub(in crate::build) fn has_stand_in(package: &str) -> bool {
    StandIn::of(package, &Version::new(0, 0, 0)).is_some()
}

/// Why `suite` is not worth building: its package names a harness without a stand-in, and none with
/// one. Naming neither decides nothing, since a harness may be reached through a helper crate.
pub(in crate::build) fn refusal(package: &Package, suite: &Suite) -> Option<LeftOut> {
    let is_hopeless = suite.harness == Harness::OtherMain
        && !package
            .dependencies
            .iter()
            .any(|d| has_stand_in(&d.package));
    unsupported(package).filter(|_| is_hopeless)
}

/// The harness without a stand-in that `package` uses, as a reason.
pub(super) fn unsupported(package: &Package) -> Option<LeftOut> {
    let mut names = package.dependencies.iter().map(|d| &d.package);
    let name = names.find(|name| UNSUPPORTED.contains(&name.as_str()))?;
    Some(LeftOut::UnsupportedHarness(name.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_that_is_not_known_is_told_those_that_are() {
        let instead = |package, version: &str| {
            let stand_in = StandIn::of(package, &version.parse().unwrap()).unwrap();
            stand_in.known_instead().unwrap_or_default().join(" ")
        };
        for (package, known, unknown, range) in [
            ("criterion", "0.3.0 0.8.9", "0.2.11 0.9.0 1.5.0", "0.3 0.8"),
            ("criterion2", "0.11.0 3.0.5", "4.0.0", "0 3"),
            (
                "divan",
                "0.1.13 0.1.21",
                "0.1.8 0.1.22 0.2.13",
                "0.1.13 0.1.21",
            ),
        ] {
            known
                .split(' ')
                .for_each(|it| assert_eq!(instead(package, it), " "));
            unknown
                .split(' ')
                .for_each(|it| assert_eq!(instead(package, it), range));
        }
    }
}
