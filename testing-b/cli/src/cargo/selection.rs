//! Which packages and bench targets the user asked for.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use cargo_metadata::{Metadata, Package, Target};
use serde::Deserialize;

const HARNESS_PACKAGE: &str = "testing-b";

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
    /// The workspace's own packages, without their dependencies.
    pub(crate) fn metadata(&self) -> Result<Metadata> {
        let mut command = cargo_metadata::MetadataCommand::new();
        if let Some(path) = &self.manifest_path {
            command.manifest_path(path);
        }
        command.no_deps().exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                anyhow::anyhow!("{}", stderr.trim().trim_start_matches("error: "))
            }
            other => other.into(),
        })
    }

    pub(super) fn packages<'a>(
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

    /// The bench targets of `package` that may use testing-b. Only the built file can tell for sure.
    pub(super) fn candidates<'a>(&self, package: &'a Package) -> Result<Vec<&'a Target>> {
        let uses_harness = package.name == HARNESS_PACKAGE
            || (package.dependencies.iter()).any(|dependency| dependency.name == HARNESS_PACKAGE);
        if !uses_harness {
            return Ok(Vec::new());
        }
        let with_own_main = targets_with_own_main(package)?;
        let is_asked = |target: &Target| match self.bench_target.as_slice() {
            [] => self.enables(package, &target.required_features),
            patterns => patterns.iter().any(|glob| glob_matches(glob, &target.name)),
        };
        Ok((package.targets.iter())
            .filter(|target| target.is_bench() && with_own_main.contains(&target.name))
            .filter(|target| is_asked(target))
            .collect())
    }

    /// Cargo refuses a named target whose features are off, where `cargo bench` passes over it.
    fn enables(&self, package: &Package, required: &[String]) -> bool {
        let own_prefix = format!("{}/", package.name);
        let mut pending: Vec<&str> = (self.features.iter())
            .flat_map(|list| list.split([',', ' ']))
            .map(|feature| feature.strip_prefix(&own_prefix).unwrap_or(feature))
            .collect();
        if self.all_features {
            pending.extend(package.features.keys().map(String::as_str));
        } else if !self.no_default_features {
            pending.push("default");
        }
        let mut enabled = BTreeSet::new();
        while let Some(feature) = pending.pop() {
            if enabled.insert(feature) {
                let implied = package.features.get(feature).into_iter().flatten();
                pending.extend(implied.map(String::as_str));
            }
        }
        let is_set_on_dependency = |name: &str, feature: &str| {
            (package.dependencies.iter())
                .any(|d| d.name == name && d.features.iter().any(|f| f == feature))
        };
        required.iter().all(|feature| {
            enabled.contains(feature.as_str())
                || (feature.split_once('/')).is_some_and(|(name, f)| is_set_on_dependency(name, f))
        })
    }

    /// The flags that go to `cargo bench` as they are.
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
            .chain(self.profile.iter().map(|p| format!("--profile={p}")))
            .collect()
    }
}

fn is_named_by(package: &Package, spec: &str) -> bool {
    glob_matches(spec, &package.name) || spec == format!("{}@{}", package.name, package.version)
}

pub(super) fn glob_matches(glob: &str, name: &str) -> bool {
    glob::Pattern::new(glob).is_ok_and(|pattern| pattern.matches(name))
}

/// Names of the bench targets with `harness = false`, which `cargo metadata` does not report.
/// The others use libtest, whose `#[bench]` does not even compile on stable Rust.
fn targets_with_own_main(package: &Package) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(default)]
        bench: Vec<Bench>,
    }
    #[derive(Deserialize)]
    struct Bench {
        name: String,
        harness: Option<bool>,
    }
    let path = &package.manifest_path;
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let manifest: Manifest =
        toml::from_str(&text).with_context(|| format!("cannot read {path}"))?;
    Ok((manifest.bench.into_iter())
        .filter(|bench| bench.harness == Some(false))
        .map(|bench| bench.name)
        .collect())
}
