//! Builds bench targets and keeps those that hold the testing-b harness.

use std::ffi::OsString;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use cargo_config2::Config;
use cargo_metadata::{Artifact, BuildScript, Message, Package};

use super::Selection;
use super::selection::glob_matches;

/// Every binary with the harness in it contains these bytes.
const HARNESS_MARK: &[u8] = b"testing-b:harness:";

const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_FALLBACK_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// How a build differs from the one `cargo bench` would make.
#[derive(Clone, Debug, Default)]
pub(crate) struct BuildOptions {
    pub(crate) target_dir: Option<PathBuf>,
    /// Added to the flags from the user's environment or Cargo configuration.
    pub(crate) rustflags: Vec<String>,
    /// A package or target that was asked for need not exist, as in an older revision.
    pub(crate) allows_missing: bool,
}

/// A built testing-b bench target.
#[derive(Clone, Debug)]
pub(crate) struct BenchBinary {
    pub(crate) package: String,
    pub(crate) target: String,
    pub(crate) executable: PathBuf,
    pub(crate) package_dir: PathBuf,
    pub(crate) env: Vec<(OsString, OsString)>,
}

impl BenchBinary {
    /// A command that starts the binary as `cargo bench` would, in its package's directory.
    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(&self.executable);
        command
            .current_dir(&self.package_dir)
            .envs(self.env.clone());
        command
    }
}

/// Builds the selected testing-b targets, in order of package and target name. Cargo's progress and
/// diagnostics go to standard error. The list is empty if the packages have no such target.
pub(crate) fn build(selection: &Selection, options: &BuildOptions) -> Result<Vec<BenchBinary>> {
    let metadata = selection.metadata()?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args([
        "bench",
        "--no-run",
        "--message-format=json-render-diagnostics",
    ]);
    let mut wanted = Vec::new();
    for package in selection.packages(&metadata, options.allows_missing)? {
        let targets = selection.candidates(package)?;
        // A feature may belong to a package that has nothing to run, and cargo must know of it.
        if !targets.is_empty() || !selection.features.is_empty() {
            cargo.args(["--package", &package.id.repr]);
        }
        for target in targets {
            cargo.args(["--bench", &target.name]);
            wanted.push((package, target.name.as_str()));
        }
    }
    wanted.sort_by_key(|(package, target)| (package.name.as_str(), *target));

    let config = Config::load().context("cannot read Cargo's configuration")?;
    let mut binaries = Vec::new();
    if !wanted.is_empty() {
        configure(&mut cargo, selection, options, &config)?;
        let built = Built::by(cargo)?;
        for (package, target) in wanted {
            if let Some(executable) = built.executable(package, target)
                && has_harness(executable)?
            {
                binaries.push(BenchBinary {
                    package: package.name.to_string(),
                    target: target.to_owned(),
                    executable: executable.to_owned(),
                    package_dir: directory_of(package),
                    env: built.environment(package, executable, &config)?,
                });
            }
        }
    }
    for glob in &selection.bench_target {
        if !options.allows_missing && !binaries.iter().any(|b| glob_matches(glob, &b.target)) {
            bail!("the selected packages have no testing-b bench target `{glob}`");
        }
    }
    Ok(binaries)
}

/// Whether the file is a testing-b binary. Any other would choke on the harness's flags.
pub(crate) fn has_harness(executable: &Path) -> Result<bool> {
    let bytes = fs::read(executable);
    let bytes = bytes.with_context(|| format!("cannot read {}", executable.display()))?;
    Ok(memchr::memmem::find(&bytes, HARNESS_MARK).is_some())
}

fn configure(
    cargo: &mut Command,
    selection: &Selection,
    options: &BuildOptions,
    config: &Config,
) -> Result<()> {
    cargo.args(selection.cargo_flags());
    if let Some(path) = &selection.manifest_path {
        cargo.arg("--manifest-path").arg(path);
    }
    if let Some(directory) = &options.target_dir {
        cargo.arg("--target-dir").arg(directory);
        // A configured build directory would still be shared with other builds.
        cargo.env("CARGO_BUILD_BUILD_DIR", directory);
    }
    if !options.rustflags.is_empty() {
        // Cargo takes flags from one source only, so the user's must be repeated here.
        let mut flags = match config.build.target.as_deref() {
            Some([triple, ..]) => config.rustflags(triple)?,
            _ => config.rustflags(config.host_triple()?)?,
        }
        .unwrap_or_default();
        flags.flags.extend(options.rustflags.iter().cloned());
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?);
    }
    Ok(())
}

fn directory_of(package: &Package) -> PathBuf {
    let mut path = PathBuf::from(&package.manifest_path);
    path.pop();
    path
}

/// What cargo reported of a successful build.
#[derive(Default)]
struct Built {
    artifacts: Vec<Artifact>,
    scripts: Vec<BuildScript>,
}

impl Built {
    fn by(mut cargo: Command) -> Result<Self> {
        cargo.stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = cargo.spawn().context("cannot start cargo")?;
        let messages = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let mut built = Self::default();
        for message in Message::parse_stream(messages) {
            match message.context("cannot read cargo's output")? {
                Message::CompilerArtifact(artifact) => built.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => built.scripts.push(script),
                _ => {}
            }
        }
        if !child.wait()?.success() {
            bail!("the benchmarks did not build");
        }
        Ok(built)
    }

    fn executable(&self, package: &Package, target: &str) -> Option<&Path> {
        let artifact = self.artifacts.iter().find(|artifact| {
            artifact.package_id == package.id
                && artifact.target.is_bench()
                && artifact.target.name == target
        })?;
        Some(artifact.executable.as_ref()?.as_std_path())
    }

    /// The variables that `cargo bench` gives a running benchmark.
    fn environment(
        &self,
        package: &Package,
        executable: &Path,
        config: &Config,
    ) -> Result<Vec<(OsString, OsString)>> {
        let mut variables: Vec<(OsString, OsString)> = (config.env.iter())
            .filter(|(name, setting)| setting.force || env::var_os(name).is_none())
            .map(|(name, setting)| (name.into(), setting.value.clone()))
            .collect();
        let mut set = |name: &str, value: OsString| variables.push((name.into(), value));
        set("CARGO_MANIFEST_DIR", directory_of(package).into());
        set("CARGO_MANIFEST_PATH", (&package.manifest_path).into());
        set("CARGO_PKG_NAME", package.name.as_str().into());
        set("CARGO_PKG_VERSION", package.version.to_string().into());
        for script in self.scripts.iter().filter(|s| s.package_id == package.id) {
            set("OUT_DIR", (&script.out_dir).into());
            for (name, value) in &script.env {
                set(name, value.into());
            }
        }

        // As in cargo, only libraries built under the profile's directory join the search path.
        let own: Vec<&Path> = executable.ancestors().skip(1).take(2).collect();
        let inherited = env::var_os(LIBRARY_PATH);
        let search_path = (self.scripts.iter())
            .flat_map(|script| &script.linked_paths)
            .map(|entry| {
                entry
                    .as_str()
                    .split_once('=')
                    .map_or(entry.as_str(), |(_, path)| path)
            })
            .map(PathBuf::from)
            .filter(|path| own.iter().any(|directory| path.starts_with(directory)))
            .chain(own.iter().map(PathBuf::from))
            .chain(inherited.iter().flat_map(env::split_paths));
        set(LIBRARY_PATH, env::join_paths(search_path)?);
        Ok(variables)
    }
}
