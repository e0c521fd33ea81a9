//! Which features are on in a build. Only cargo can resolve them.

use std::collections::{BTreeMap, BTreeSet};

use crate::build::workspace::Package;

/// The flags that make `cargo tree` print what [`EnabledFeatures::parse`] reads.
pub(super) const TREE_FLAGS: [&str; 4] = [
    "--depth=1",
    "--no-dedupe",
    "--edges=normal,dev",
    "--format=|{p}|{f}",
];

/// For each package that is built, the features of itself and of its dependencies, by package.
pub(in crate::build) struct EnabledFeatures(BTreeMap<String, BTreeSet<(String, String)>>);

impl EnabledFeatures {
    /// A line is `DEPTH|NAME VERSION…|FEATURE,FEATURE…`.
    pub(in crate::build) fn parse(tree: &str) -> Self {
        let (mut all, mut root) = (BTreeMap::<_, BTreeSet<_>>::new(), "");
        for (depth, rest) in tree.lines().filter_map(|line| line.split_once('|')) {
            let name = rest.split(' ').next().unwrap_or(rest);
            root = if depth == "0" { name } else { root };
            let features = rest.rsplit('|').next().unwrap_or_default().split(',');
            (all.entry(root.to_owned()).or_default())
                .extend(features.map(|feature| (name.to_owned(), feature.to_owned())));
        }
        Self(all)
    }

    /// `required` is a feature of `package`, or `KEY/FEATURE` for one of a dependency.
    pub(in crate::build) fn has(&self, package: &Package, required: &str) -> bool {
        let (owner, feature) = match required.split_once('/') {
            Some((key, feature)) => {
                let dependency = package.dependencies.iter().find(|d| d.key == key);
                (dependency.map_or(key, |d| &d.package), feature)
            }
            None => (&*package.name, required),
        };
        (self.0.get(&package.name)).is_some_and(|on| on.contains(&(owner.into(), feature.into())))
    }
}
