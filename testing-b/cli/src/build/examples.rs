//! Made-up workspaces, for tests of the plans.

use std::path::{Path, PathBuf};

use super::sources::Sources;
use super::workspace::{Dependency, Harness, Kind, Package, Suite, Target, Workspace};

impl Package {
    /// A selected library in a directory of its name.
    pub(super) fn example(name: &str) -> Self {
        Self {
            name: name.into(),
            id: name.into(),
            directory: name.into(),
            edition: "2021".into(),
            targets: vec![Target {
                name: name.into(),
                kind: Kind::Lib,
                ..Target::default()
            }],
            is_published: true,
            is_default: true,
            is_selected: true,
            ..Self::default()
        }
    }

    /// With a dev-dependency. One that starts with `../` is by path.
    pub(super) fn using(mut self, dependency: &str) -> Self {
        let sibling = dependency.strip_prefix("../");
        self.dependencies.push(Dependency {
            package: sibling.unwrap_or(dependency).into(),
            key: sibling.unwrap_or(dependency).into(),
            path: sibling.map(Into::into),
            is_dev: true,
            ..Dependency::default()
        });
        self
    }

    pub(super) fn with_bench(self, name: &str, harness: Harness) -> Self {
        self.with_suite(name, harness, |_| {})
    }

    /// With a bench target that `adjust` may change.
    pub(super) fn with_suite(
        mut self,
        name: &str,
        harness: Harness,
        adjust: impl FnOnce(&mut Suite),
    ) -> Self {
        let main = PathBuf::from(format!("benches/{name}.rs"));
        let mut suite = Suite {
            harness,
            sources: Sources {
                files: [main.clone()].into(),
                home: Some("benches".into()),
                ..Sources::default()
            },
            target: Target {
                name: name.into(),
                main,
                edition: self.edition.clone(),
                ..Target::default()
            },
        };
        adjust(&mut suite);
        self.targets.push(suite.target.clone());
        self.suites.push(suite);
        self
    }
}

impl Workspace {
    /// `packages` below `root`, with their paths made absolute.
    pub(super) fn example(root: &str, packages: impl Into<Vec<Package>>) -> Self {
        let (root, mut packages) = (Path::new(root), packages.into());
        for package in &mut packages {
            let directory = root.join(&package.directory);
            for path in package.dependencies.iter_mut().flat_map(|d| &mut d.path) {
                *path = root.join(&path);
            }
            for Suite {
                target, sources, ..
            } in &mut package.suites
            {
                target.main = directory.join(&target.main);
                sources.home = sources.home.as_ref().map(|home| directory.join(home));
                sources.files = sources.files.iter().map(|f| directory.join(f)).collect();
            }
            package.directory = directory;
        }
        Self {
            root: root.into(),
            directory: root.into(),
            target_dir: root.join("target"),
            packages,
        }
    }
}
