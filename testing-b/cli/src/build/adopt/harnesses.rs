//! What is known of other harnesses: which have a stand-in, and which have none.

use std::ops::RangeInclusive;

use cargo_metadata::semver::Version;

use crate::build::workspace::{Harness, Package, Suite};
use crate::model::note::LeftOut;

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
    fn only_criterion_0_3_to_0_8_is_known() {
        let is_known = |version: &str| {
            StandIn::of("criterion", &version.parse().unwrap()).is_some_and(StandIn::is_known)
        };
        assert!(is_known("0.3.0") && is_known("0.8.9"));
        assert!(!is_known("0.2.11") && !is_known("0.9.0") && !is_known("1.5.0"));
    }
}
