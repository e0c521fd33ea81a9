//! Runs cargo and the compiler for one side.
//!
//! Cargo works out flags, features and the environment itself. To learn them and add to them, this
//! program has cargo call it back in two roles: as the [`runner`] of each benchmark, and for a build
//! under `target/testb` as the compiler's [`wrapper`].

mod config;
mod counting;
mod features;
mod inputs;
mod messages;
mod order;
mod programs;
pub(super) mod relink;
mod runner;
mod toolchain;
mod wrapper;

use std::collections::BTreeSet;
use std::env;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, anyhow};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use cargo_metadata::{Metadata, MetadataCommand};

use self::config::Config;
pub(super) use self::config::{cargo_home, config_file_in, with_includes};
pub(super) use self::features::EnabledFeatures;
pub(super) use self::inputs::inputs;
pub(super) use self::messages::Messages;
pub(super) use self::toolchain::Toolchain;
pub(super) use self::wrapper::VERSION as WRAPPER_VERSION;
use super::{BuildError, Selection};
use crate::system::{child, files};

/// Plays the runner or the wrapper, if that is what cargo started this process as.
pub(crate) fn answer_callback(args: &[OsString]) -> Option<Result<ExitCode>> {
    runner::answer(args).or_else(|| wrapper::answer(args))
}

/// Where cargo runs, and with which configuration and toolchain.
#[derive(Clone)]
pub(super) struct Cargo {
    program: OsString,
    directory: PathBuf,
    manifest: Option<PathBuf>,
    /// What `--target` says.
    target: Option<String>,
    config: Config,
    /// A side's own files of configuration, outermost first.
    config_files: Vec<PathBuf>,
    /// Arguments of `--config`.
    settings: Vec<OsString>,
    /// Variables to set, or to remove.
    variables: Vec<(String, Option<OsString>)>,
}

impl Cargo {
    /// Cargo as the user would run it.
    pub(super) fn here(selection: &Selection) -> Result<Self> {
        let directory = env::current_dir().context("cannot find the current directory")?;
        Ok(Self {
            program: env::var_os("CARGO").unwrap_or_else(|| "cargo".into()),
            manifest: selection.manifest_path.as_deref().map(real_manifest),
            target: selection.target.clone(),
            config: Config::load(&directory, &[])?,
            directory,
            config_files: Vec::new(),
            settings: Vec::new(),
            variables: Vec::new(),
        })
    }

    /// The same for one side. Cargo runs in `directory`, where it does not find the working tree's
    /// configuration, and is given the side's `config_files`, outermost first.
    pub(super) fn for_side(
        &self,
        selection: &Selection,
        manifest: PathBuf,
        directory: &Path,
        config_files: &[PathBuf],
        toolchain: &Toolchain,
    ) -> Result<Self> {
        let mut settings: Vec<OsString> = config_files.iter().map(Into::into).collect();
        let mut variables = vec![("CARGO_HOME".into(), config::cargo_home().map(Into::into))];
        for (variable, setting) in config::overridden_by_environment(config_files)? {
            variables.push((variable, None));
            settings.push(setting.into());
        }
        // A git hook sets these, and they would lead a build script to the user's repository.
        for variable in ["DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "PREFIX"] {
            variables.push((format!("GIT_{variable}"), None));
        }
        let mut config = Config::load(directory, config_files)?;
        for argument in &selection.extra.config {
            settings.push(config.add_argument(argument)?);
        }
        // Otherwise rustup would pick a toolchain by the directory.
        let (current, mut program) = (self.ask_rustc(&["--print=sysroot"])?, self.program.clone());
        if let Some(own) = toolchain.other_than(current.as_ref(), selection.offline)? {
            let cargo = own.join(format!("bin/cargo{EXE_SUFFIX}"));
            program = if cargo.exists() {
                cargo.into()
            } else {
                program
            };
            variables.push(("CARGO".into(), Some(program.clone())));
            variables.push(("RUSTUP_TOOLCHAIN".into(), Some(own.into())));
        } else if env::var_os("RUSTUP_TOOLCHAIN").is_none() {
            variables.push(("RUSTUP_TOOLCHAIN".into(), Some(current.into())));
        }
        Ok(Self {
            program,
            manifest: Some(manifest),
            target: selection.target.clone(),
            config,
            directory: directory.to_owned(),
            config_files: config_files.to_vec(),
            settings,
            variables,
        })
    }

    /// Has a side's benchmarks and build scripts, if they run cargo themselves, build in `target_dir`.
    /// Unless the user has moved cargo's directories, that needs nothing.
    pub(super) fn with_own_target_dir(mut self, target_dir: &Path) -> Self {
        let is_set = |name| !self.config.words(&["build", name]).is_empty();
        let moved = [
            ("CARGO_TARGET_DIR", is_set("target-dir")),
            ("CARGO_BUILD_BUILD_DIR", is_set("build-dir")),
        ];
        for (variable, is_set) in moved {
            if is_set || env::var_os(variable).is_some() {
                (self.variables).push((variable.into(), Some(target_dir.into())));
            }
        }
        self
    }

    /// What a benchmark needs in its environment for a cargo that it runs to be this one.
    pub(super) fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        (self.variables.iter()).filter_map(|(name, value)| Some((name.into(), value.clone()?)))
    }

    pub(super) fn config_files(&self) -> &[PathBuf] {
        &self.config_files
    }

    /// `cargo SUBCOMMAND` for this side's manifest.
    fn subcommand(&self, subcommand: &str) -> Command {
        let mut cargo = self.command(self.program.clone());
        cargo.arg(subcommand);
        for setting in &self.settings {
            cargo.arg("--config").arg(setting);
        }
        if let Some(path) = &self.manifest {
            cargo.arg("--manifest-path").arg(path);
        }
        cargo
    }

    fn command(&self, program: OsString) -> Command {
        let mut command = Command::new(program);
        child::tie(command.current_dir(&self.directory).stdin(Stdio::null()));
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// The workspace's own packages, without their dependencies.
    pub(super) fn metadata(&self) -> super::Result<Metadata> {
        let mut cargo = self.subcommand("metadata");
        let json = output_of(cargo.args(["--format-version=1", "--no-deps"]))?;
        let metadata = MetadataCommand::parse(json.map_err(BuildError::Rejected)?);
        Ok(metadata.context("cannot read cargo's metadata")?)
    }

    /// What `cargo tree` prints in `format`, for a build with `flags`. Each line starts with its depth.
    pub(super) fn tree(&self, flags: &[String], format: &[&str]) -> super::Result<String> {
        let mut cargo = self.with_target("tree", flags);
        cargo.args(["--prefix=depth", "--color=never"]).args(format);
        output_of(&mut cargo)?.map_err(BuildError::Rejected)
    }

    pub(super) fn enabled_features(&self, flags: &[String]) -> super::Result<EnabledFeatures> {
        Ok(EnabledFeatures::parse(
            &self.tree(flags, &features::TREE_FLAGS)?,
        ))
    }

    /// A line for each package of a build with `flags`, with its features.
    pub(super) fn all_features(&self, flags: &[String]) -> super::Result<BTreeSet<String>> {
        let tree = self.tree(flags, &["--edges=normal,build,dev", "--format=|{p}|{f}|"])?;
        let lines = tree
            .lines()
            .filter_map(|it| it.split_once('|')?.1.rsplit_once('|'));
        Ok(lines.map(|(line, _)| line.to_owned()).collect())
    }

    /// A `cargo bench` that only reports how it would start each benchmark.
    pub(super) fn bench(&self, flags: &[String]) -> Result<Command> {
        let mut cargo = self.with_target("bench", flags);
        runner::install(&mut cargo, &self.config, &self.triple()?)?;
        Ok(cargo)
    }

    /// Has `cargo` build in `target_dir`, by way of the wrapper. The packages below `root` are local.
    /// `native` are the main files of testing-b's own targets.
    pub(super) fn instrument(
        &self,
        cargo: &mut Command,
        root: &Path,
        target_dir: &Path,
        native: &[&Path],
    ) -> Result<()> {
        self.confine(cargo, target_dir);
        if cfg!(target_os = "linux") {
            let libraries = self.ask_rustc(&["--print=target-libdir"])?;
            counting::prepare(cargo, Path::new(libraries.trim()))?;
        }
        wrapper::install(cargo, &self.config, root, native)
    }

    /// A plain `cargo build` in `target_dir`.
    pub(super) fn build_in(&self, target_dir: &Path, flags: &[String]) -> Command {
        let mut cargo = self.with_target("build", flags);
        self.confine(&mut cargo, target_dir);
        cargo
    }

    fn confine(&self, cargo: &mut Command, target_dir: &Path) {
        cargo.arg("--target-dir").arg(target_dir);
        // A configured build directory would still be shared with other builds.
        if !self.config.words(&["build", "build-dir"]).is_empty() {
            let path = target_dir.to_string_lossy().into_owned();
            let setting = config::assignment(&["build", "build-dir"], &path.into());
            cargo.arg("--config").arg(setting);
        }
    }

    fn with_target(&self, subcommand: &str, flags: &[String]) -> Command {
        let mut cargo = self.subcommand(subcommand);
        let target = self.chosen_target().map(|name| format!("--target={name}"));
        cargo.args(flags).args(target);
        cargo
    }

    /// The target that cargo is told or configured to build for. Of several, the first.
    fn chosen_target(&self) -> Option<String> {
        let configured = || self.config.words(&["build", "target"]).into_iter().next();
        self.target.clone().or_else(configured)
    }

    /// The name of the platform that the benchmarks are built for.
    pub(super) fn triple(&self) -> Result<String> {
        match self.chosen_target().filter(|name| name != "host-tuple") {
            Some(name) => Ok(name),
            None => {
                let facts = self.ask_rustc(&["-vV"])?;
                let host = facts.lines().find_map(|line| line.strip_prefix("host: "));
                Ok(host.context("rustc -vV names no host")?.to_owned())
            }
        }
    }

    /// The compiler's name and version.
    pub(super) fn compiler(&self) -> Result<String> {
        self.ask_rustc(&["--version"])
    }

    /// The user's runner, with its arguments. Empty if there is none.
    pub(super) fn runner(&self) -> Result<Vec<OsString>> {
        let triple = &self.triple()?;
        let runner = |platform: &str| self.config.command(&["target", platform, "runner"]);
        let conditions: Vec<_> = (self.config.keys_of("target"))
            .filter(|key| key.starts_with("cfg(") && !runner(key).is_empty())
            .collect();
        if conditions.is_empty() || !runner(triple).is_empty() {
            return Ok(runner(triple));
        }
        let facts = self.ask_rustc(&["--print=cfg", "--target", triple])?;
        let facts: Vec<Cfg> = facts.lines().flat_map(str::parse).collect();
        let holds =
            |key: &&String| (key.parse::<Platform>()).is_ok_and(|p| p.matches(triple, &facts));
        let condition = conditions.into_iter().find(holds);
        Ok(condition.map_or(Vec::new(), |key| runner(key)))
    }

    pub(super) fn ask_rustc(&self, arguments: &[&str]) -> Result<String> {
        let rustc = self.config.tool("rustc", "RUSTC").unwrap_or("rustc".into());
        output_of(self.command(rustc).args(arguments))?.map_err(|message| anyhow!(message))
    }
}

/// Cargo keeps the links in a manifest's path, where git resolves them.
fn real_manifest(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_default();
    match (path.parent(), path.file_name()) {
        (Some(directory), Some(name)) => files::real(directory).join(name),
        _ => path,
    }
}

/// What a command prints, or if it fails its message.
fn output_of(command: &mut Command) -> Result<Result<String, String>> {
    let output = command.output();
    let output =
        output.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr).trim_start_matches("error: ").into()),
    })
}
