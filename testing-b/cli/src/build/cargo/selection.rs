//! Which packages and bench targets the user asked for.

use std::path::PathBuf;

use anyhow::{Result, bail};
use cargo_metadata::{Metadata, Package};

use crate::build::adopt;

/// Cargo's flags for choosing what to build.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Cargo flags")]
pub(crate) struct Selection {
    /// Package to benchmark; may be a glob, and may be repeated
    #[arg(short, long, value_name = "NAME")]
    pub(crate) package: Vec<String>,
    /// Benchmark every package of the workspace
    #[arg(long)]
    pub(crate) workspace: bool,
    /// Package to leave out
    #[arg(long, value_name = "NAME")]
    pub(crate) exclude: Vec<String>,
    /// Only this bench target (what cargo calls --bench); may be repeated
    #[arg(long, value_name = "NAME")]
    pub(crate) bench_target: Vec<String>,
    /// When to run criterion, bencher and #[bench] targets
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    pub(crate) adopt: adopt::Mode,
    /// Features to activate, separated by commas or spaces
    #[arg(short = 'F', long)]
    pub(crate) features: Vec<String>,
    /// Activate all features
    #[arg(long)]
    pub(crate) all_features: bool,
    /// Do not activate the default features
    #[arg(long)]
    pub(crate) no_default_features: bool,
    /// Cargo profile to build with [default: bench]
    #[arg(long, value_name = "NAME")]
    pub(crate) profile: Option<String>,
    /// Platform to build for
    #[arg(long, value_name = "TRIPLE")]
    pub(crate) target: Option<String>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    pub(crate) manifest_path: Option<PathBuf>,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    pub(crate) locked: bool,
    /// Build without the network
    #[arg(long)]
    pub(crate) offline: bool,
}

impl Selection {
    /// The selected packages, in order of name. With `allows_missing`, one that was named need not
    /// exist, as in an older revision.
    pub(crate) fn packages<'a>(
        &self,
        metadata: &'a Metadata,
        allows_missing: bool,
    ) -> Result<Vec<&'a Package>> {
        let members = metadata.workspace_packages();
        let mut chosen = if self.workspace {
            members
        } else if self.package.is_empty() {
            metadata.workspace_default_packages()
        } else {
            for spec in &self.package {
                if !allows_missing && !members.iter().any(|member| is_named_by(member, spec)) {
                    bail!("the workspace has no package `{spec}`");
                }
            }
            let is_asked = |member: &&Package| self.package.iter().any(|s| is_named_by(member, s));
            members.into_iter().filter(is_asked).collect()
        };
        chosen.retain(|package| !self.exclude.iter().any(|spec| is_named_by(package, spec)));
        chosen.sort_by_key(|package| package.name.as_str());
        Ok(chosen)
    }

    /// Selects exactly `packages` of a revision, and drops the features that none of them has.
    pub(crate) fn narrow_to(&mut self, packages: &[&Package]) {
        let is_known = |name: &&str| {
            packages.iter().any(|package| match name.split_once('/') {
                Some((owner, feature)) if package.name == owner => {
                    package.features.contains_key(feature)
                }
                Some((owner, _)) => (package.dependencies.iter())
                    .any(|d| d.rename.as_ref().unwrap_or(&d.name) == owner.trim_end_matches('?')),
                None => package.features.contains_key(*name),
            })
        };
        self.features = self
            .feature_names()
            .filter(is_known)
            .map(str::to_owned)
            .collect();
        self.package = packages
            .iter()
            .map(|package| package.name.to_string())
            .collect();
        // No name at all would select the default packages.
        self.exclude = Vec::from_iter(packages.is_empty().then(|| "*".to_owned()));
        self.workspace = false;
    }

    pub(crate) fn feature_names(&self) -> impl Iterator<Item = &str> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty())
    }

    /// The flags that go to cargo as they are, and bear on how it resolves dependencies.
    pub(super) fn cargo_flags(&self) -> Vec<String> {
        let switches = [
            ("--all-features", self.all_features),
            ("--no-default-features", self.no_default_features),
            ("--locked", self.locked),
            ("--offline", self.offline),
        ];
        let switches = switches.iter().filter(|(_, on)| *on);
        (switches.map(|(flag, _)| flag.to_string()))
            .chain(self.features.iter().map(|f| format!("--features={f}")))
            .collect()
    }
}

fn is_named_by(package: &Package, spec: &str) -> bool {
    glob_matches(spec, &package.name) || spec == format!("{}@{}", package.name, package.version)
}

pub(super) fn glob_matches(glob: &str, name: &str) -> bool {
    glob::Pattern::new(glob).is_ok_and(|pattern| pattern.matches(name))
}
