//! What to replace in one build: the harnesses that get a stand-in, and the packages that only they
//! needed, which are compiled as empty crates.
//!
//! This is worked out once, from `cargo tree`, and reaches each call of the wrapper through the
//! environment.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::Path;

use anyhow::{Context, Result};
use cargo_metadata::semver::Version;
use serde::{Deserialize, Serialize};

use super::harnesses::StandIn;
use super::prebuilt::Prebuilt;

/// The flags that make `cargo tree` print what [`Substitution::new`] reads.
pub(super) const TREE_FLAGS: [&str; 2] = ["--edges=normal,build,dev", "--format= {p}"];

const SUBSTITUTION: &str = "TESTING_B_ADOPTION";
/// The packages to empty. `stand-ins/empty.rs` reads this variable, so that cargo compiles an
/// emptied package again when the list changes.
const UNNEEDED: &str = "TESTING_B_UNNEEDED";

/// A package's name and version.
type Id = (String, Version);

/// The replacements of one build.
#[derive(Deserialize, Serialize)]
pub(super) struct Substitution {
    pub(super) carried: Prebuilt,
    replaced: BTreeSet<Id>,
    unneeded: BTreeSet<Id>,
}

/// What is compiled for a package.
#[derive(Debug, PartialEq)]
pub(super) enum Source {
    Own,
    Empty,
    StandIn(StandIn),
}

impl Substitution {
    /// `tree` is the output of `cargo tree` with [`TREE_FLAGS`], for the build's packages.
    pub(super) fn new(tree: &str) -> Result<Self> {
        let graph = Graph::parse(tree)?;
        let (mut needed, mut replaced) = (BTreeSet::new(), BTreeSet::new());
        let mut pending: Vec<&Id> = graph.roots.iter().collect();
        while let Some(id) = pending.pop() {
            if !needed.insert(id) {
                continue;
            }
            // A crate of the user's own may have a harness's name, and any API.
            let stand_in = StandIn::of(&id.0, &id.1).filter(|_| !graph.by_path.contains(id));
            replaced.extend(stand_in.map(|_| id.clone()));
            let is_used = |(name, _): &&Id| stand_in.is_none_or(|it| it.uses(name));
            pending.extend(graph.dependencies[id].iter().filter(is_used));
        }
        let unneeded = graph.dependencies.keys().filter(|id| !needed.contains(id));
        Ok(Self {
            carried: Prebuilt::default(),
            unneeded: unneeded.cloned().collect(),
            replaced,
        })
    }

    /// Whether the build has a package with a stand-in. Without one, only `#[bench]` can run.
    pub(super) fn replaces_a_harness(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// A harness in the build whose version the stand-in was not written for, and the first and last
    /// that it was.
    pub(super) fn unknown_harness(&self) -> Option<(&Id, [String; 2])> {
        (self.replaced.iter())
            .find_map(|id| Some((id, StandIn::of(&id.0, &id.1)?.known_instead()?)))
    }

    /// The variables that cargo must be given, to carry this out with `carried`.
    pub(super) fn variables(&mut self, carried: Prebuilt) -> Result<[(&'static str, String); 2]> {
        self.carried = carried;
        Ok([
            (SUBSTITUTION, serde_json::to_string(&self)?),
            (UNNEEDED, serde_json::to_string(&self.unneeded)?),
        ])
    }

    /// In the wrapper, the substitution of the build, if it is an adopted one.
    pub(super) fn from_environment() -> Result<Option<Self>> {
        let substitution = env::var(SUBSTITUTION)
            .ok()
            .map(|json| serde_json::from_str(&json));
        substitution
            .transpose()
            .with_context(|| format!("cannot read {SUBSTITUTION}"))
    }

    pub(super) fn source_of(&self, name: &str, version: &Version) -> Source {
        let id = (name.to_owned(), version.clone());
        match StandIn::of(name, version) {
            Some(stand_in) if self.replaced.contains(&id) => Source::StandIn(stand_in),
            _ if self.unneeded.contains(&id) => Source::Empty,
            _ => Source::Own,
        }
    }
}

/// The packages of a build.
#[derive(Default)]
struct Graph {
    roots: Vec<Id>,
    dependencies: BTreeMap<Id, Vec<Id>>,
    /// Those that come from a directory, and not from a registry or git.
    by_path: BTreeSet<Id>,
}

impl Graph {
    /// A line is `DEPTH NAME vVERSION`, and then remarks in brackets, the source among them.
    fn parse(tree: &str) -> Result<Self> {
        let mut graph = Self::default();
        let mut ancestors: Vec<Id> = Vec::new();
        for line in tree.lines().filter(|line| !line.is_empty()) {
            let (depth, id) = Self::parse_line(line)
                .with_context(|| format!("cannot read this line from cargo tree: {line}"))?;
            let mut remarks = line.split(" (").skip(1);
            if remarks.any(|remark| Path::new(remark).has_root()) {
                graph.by_path.insert(id.clone());
            }
            ancestors.truncate(depth);
            match ancestors.last() {
                Some(parent) => graph.dependencies.entry(parent.clone()).or_default(),
                None => &mut graph.roots,
            }
            .push(id.clone());
            graph.dependencies.entry(id.clone()).or_default();
            ancestors.push(id);
        }
        Ok(graph)
    }

    fn parse_line(line: &str) -> Option<(usize, Id)> {
        let mut words = line.split(' ');
        let (depth, name, version) = (words.next()?, words.next()?, words.next()?);
        let version = version.strip_prefix('v')?.parse().ok()?;
        Some((depth.parse().ok()?, (name.to_owned(), version)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(tree: &str, name: &str, version: &str) -> Source {
        let substitution = Substitution::new(tree).unwrap();
        substitution.source_of(name, &version.parse().unwrap())
    }

    #[test]
    fn only_what_nothing_else_needs_is_emptied() {
        let tree = "0 words v1.0.0 (/my (old) code/words)\n\
                    1 criterion v0.5.1\n\
                    2 clap v4.0.0\n\
                    3 memchr v1.0.0\n\
                    2 serde v1.0.0\n\
                    3 serde_derive v1.0.0 (proc-macro)\n\
                    2 tokio v1.0.0\n\
                    3 mio v1.0.0\n\
                    1 memchr v2.0.0\n\
                    \n\
                    0 other v1.0.0 (/other)\n\
                    1 serde v1.0.0 (*)\n";
        let criterion = Source::StandIn(StandIn::Criterion(5));
        assert_eq!(source(tree, "criterion", "0.5.1"), criterion);
        assert_eq!(source(tree, "clap", "4.0.0"), Source::Empty);
        assert_eq!(source(tree, "memchr", "1.0.0"), Source::Empty);
        assert_eq!(source(tree, "memchr", "2.0.0"), Source::Own);
        assert_eq!(source(tree, "serde_derive", "1.0.0"), Source::Own);
        assert_eq!(source(tree, "mio", "1.0.0"), Source::Own);
    }

    #[test]
    fn a_wrapper_keeps_its_harness_and_divan_its_macros() {
        let tree = "0 words v1.0.0 (/w)\n\
                    1 codspeed-divan-compat v4.0.0\n\
                    2 codspeed v4.0.0\n\
                    2 codspeed-divan-compat-walltime v4.0.0\n\
                    3 clap v4.0.0\n\
                    3 divan-macros v0.1.17 (proc-macro)\n\
                    4 syn v2.0.0\n";
        let of = |name| source(tree, name, "4.0.0");
        assert_eq!([of("codspeed"), of("clap")], [Source::Empty, Source::Empty]);
        let (wrapper, fork) = (StandIn::Wrapper("divan"), StandIn::Divan(17));
        assert_eq!(of("codspeed-divan-compat"), Source::StandIn(wrapper));
        assert_eq!(of("codspeed-divan-compat-walltime"), Source::StandIn(fork));
        assert_eq!(source(tree, "syn", "2.0.0"), Source::Own);
    }

    #[test]
    fn a_crate_of_the_users_own_is_not_replaced() {
        let tree = "0 words v1.0.0 (/w)\n1 bencher v0.1.0 (/w/bencher)\n2 libc v0.2.0\n";
        assert_eq!(source(tree, "bencher", "0.1.0"), Source::Own);
        assert_eq!(source(tree, "libc", "0.2.0"), Source::Own);
    }
}
