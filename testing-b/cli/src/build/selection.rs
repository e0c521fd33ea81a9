//! Which packages and bench targets the user asked for.

use std::path::PathBuf;

use super::workspace::{Package, Workspace};
use super::{BenchBinary, BuildError, Result, adopt};

/// Cargo's flags for choosing what to build.
#[derive(clap::Args, Clone, Debug, Default, Hash)]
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
    pub(super) fn has(&self, package: &Package) -> bool {
        let is_among = |specs: &[String]| specs.iter().any(|spec| is_named_by(package, spec));
        let is_default = self.package.is_empty() && package.is_default;
        (self.workspace || is_default || is_among(&self.package)) && !is_among(&self.exclude)
    }

    pub(super) fn has_target(&self, name: &str) -> bool {
        self.bench_target.is_empty() || self.bench_target.iter().any(|g| glob_matches(g, name))
    }

    /// Fails if a package was named that `workspace` lacks.
    pub(super) fn check_packages(&self, workspace: &Workspace) -> Result<()> {
        let is_missing = |spec: &&String| !workspace.packages.iter().any(|p| is_named_by(p, spec));
        match self.package.iter().find(is_missing) {
            Some(spec) if !self.workspace => Err(BuildError::NoSuchPackage(spec.clone())),
            _ => Ok(()),
        }
    }

    /// A `--bench-target` that names none of `binaries`.
    pub(super) fn unmatched_target(&self, binaries: &[BenchBinary]) -> Option<&str> {
        let mut globs = self.bench_target.iter().map(String::as_str);
        globs.find(|glob| !binaries.iter().any(|b| glob_matches(glob, &b.target)))
    }

    pub(super) fn feature_names(&self) -> impl Iterator<Item = &str> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty())
    }
}

fn is_named_by(package: &Package, spec: &str) -> bool {
    glob_matches(spec, &package.name) || spec == format!("{}@{}", package.name, package.version)
}

fn glob_matches(glob: &str, name: &str) -> bool {
    glob::Pattern::new(glob).is_ok_and(|pattern| pattern.matches(name))
}
