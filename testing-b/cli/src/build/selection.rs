//! Which packages and bench targets the user asked for.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::Parser;

use super::workspace::{Harness, Package, Suite, Workspace};
use super::{BenchBinary, BuildError, CommandLine, Result, adopt};
use crate::system::files;

/// Cargo's flags for choosing what to build.
#[derive(clap::Args, Clone, Debug, Default, Hash)]
#[command(next_help_heading = Selection::HEADING)]
pub(crate) struct Selection {
    /// Measure this command instead of the benchmarks, such as 'app data/big.txt'; may be repeated
    #[arg(long, value_name = "PROGRAM ARGS", help_heading = "Whole programs")]
    pub(crate) command: Vec<CommandLine>,
    /// Report the size of this binary, example or cdylib; may be repeated
    #[arg(long, value_name = "NAME", help_heading = "Whole programs")]
    pub(crate) size: Vec<String>,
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
    /// When to run criterion, divan, bencher and #[bench] targets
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
    /// What one side of a comparison was given. The fields above include it as far as they can.
    #[arg(skip)]
    pub(super) extra: CargoArgs,
}

/// Cargo's arguments for one side of a comparison.
#[derive(Parser, Clone, Debug, Default, Hash)]
#[command(
    no_binary_name = true,
    disable_help_flag = true,
    args_override_self = true
)]
pub(crate) struct CargoArgs {
    #[arg(value_parser = toolchain_name)]
    pub(super) toolchain: Option<String>,
    #[arg(long)]
    pub(super) config: Vec<String>,
    #[arg(short = 'F', long)]
    features: Vec<String>,
    #[arg(long)]
    all_features: bool,
    #[arg(long)]
    no_default_features: bool,
    #[arg(long)]
    profile: Option<String>,
    #[arg(long)]
    target: Option<String>,
}

impl FromStr for CargoArgs {
    type Err = String;

    /// Splits `line` as a shell would.
    fn from_str(line: &str) -> std::result::Result<Self, String> {
        let words = shlex::split(line).ok_or("a quote is not closed")?;
        Self::try_parse_from(words).map_err(|_| {
            "it takes +TOOLCHAIN, --features, --all-features, --no-default-features, --profile, \
             --target and --config"
                .to_owned()
        })
    }
}

fn toolchain_name(word: &str) -> std::result::Result<String, &'static str> {
    Ok(word
        .strip_prefix('+')
        .ok_or("a toolchain starts with +")?
        .to_owned())
}

impl Selection {
    pub(crate) const HEADING: &str = "Cargo flags";

    pub(super) fn with(&self, extra: &CargoArgs) -> Self {
        Self {
            features: [&self.features[..], &extra.features].concat(),
            all_features: self.all_features || extra.all_features,
            no_default_features: self.no_default_features || extra.no_default_features,
            profile: extra.profile.clone().or(self.profile.clone()),
            target: extra.target.clone().or(self.target.clone()),
            extra: extra.clone(),
            ..self.clone()
        }
    }

    /// The directory of the manifest that cargo starts from.
    pub(super) fn start_directory(&self) -> Option<PathBuf> {
        let given = self
            .manifest_path
            .iter()
            .flat_map(std::path::absolute)
            .next();
        let here = files::real(Path::new("."));
        let nearest = || {
            here.ancestors()
                .map(|it| it.join("Cargo.toml"))
                .find(|it| it.exists())
        };
        Some(files::real(given.or_else(nearest)?.parent()?))
    }

    /// The flags that bear on how cargo may change the lockfile.
    pub(super) fn lockfile_flags(&self) -> Vec<String> {
        let flags = [
            self.locked.then_some("--locked"),
            self.offline.then_some("--offline"),
        ];
        flags.into_iter().flatten().map(str::to_owned).collect()
    }

    pub(super) fn excludes(&self, package: &Package) -> bool {
        self.exclude.iter().any(|spec| is_named_by(package, spec))
    }

    pub(super) fn has_suite(&self, suite: &Suite) -> bool {
        let is_named = |glob: &String| glob_matches(glob, &suite.target.name);
        let may_be_native = matches!(suite.harness, Harness::Native | Harness::Unknown);
        self.command.is_empty()
            && (self.bench_target.is_empty() || self.bench_target.iter().any(is_named))
            && (may_be_native || self.adopt != adopt::Mode::Never)
    }

    pub(super) fn has(&self, package: &Package) -> bool {
        let is_named = self.package.iter().any(|spec| is_named_by(package, spec));
        let is_default = self.package.is_empty() && package.is_default;
        (self.workspace || is_default || is_named) && !self.excludes(package)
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
