//! Where and how cargo runs for one build.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use cargo_metadata::{Metadata, MetadataCommand};

use super::config::{self, Config};
use super::{Cache, Selection, TargetId};
use crate::system::{child, files};

/// The working tree or an exported revision, with what the user selected in it.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) selection: Selection,
    /// `None` for a build in the user's own target directory.
    pub(crate) apart: Option<Apart>,
    /// Targets that are passed over, and reported, if they do not compile.
    pub(crate) optional: Vec<TargetId>,
    /// Targets that are not built at all.
    pub(crate) left_out: Vec<TargetId>,
    /// A revision may lack what the user named, and its warnings are of no interest.
    pub(super) is_revision: bool,
    pub(super) config: Config,
    directory: PathBuf,
    /// Arguments of `--config`.
    settings: Vec<OsString>,
    /// Variables to set, or to remove.
    variables: Vec<(String, Option<OsString>)>,
}

/// The places of a build under `target/testb`.
#[derive(Clone)]
pub(crate) struct Apart {
    pub(crate) cache: Cache,
    /// The top of the sources. The packages below it are *local*: they differ from side to side.
    pub(crate) source_root: PathBuf,
    /// Holds the target directories of this side alone.
    pub(crate) build_dir: PathBuf,
    /// The build directories of other sides, whose compiled dependencies are taken over.
    pub(crate) seeds: Vec<PathBuf>,
}

impl Site {
    pub(crate) fn working_tree(selection: &Selection) -> Result<Self> {
        let directory = env::current_dir().context("cannot find the current directory")?;
        Ok(Self {
            selection: selection.clone(),
            apart: None,
            optional: Vec::new(),
            left_out: Vec::new(),
            is_revision: false,
            config: Config::load(&directory, &[])?,
            directory,
            settings: Vec::new(),
            variables: Vec::new(),
        })
    }

    /// The same selection in a revision. Cargo runs in `directory`, where it does not find the
    /// working tree's configuration, and is given the revision's `config_files`, outermost first.
    pub(crate) fn for_revision(&self, directory: &Path, config_files: &[PathBuf]) -> Result<Self> {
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
        // Otherwise rustup would pick a toolchain by the directory.
        if env::var_os("RUSTUP_TOOLCHAIN").is_none() {
            let sysroot = self.ask_rustc(&["--print=sysroot"])?;
            variables.push(("RUSTUP_TOOLCHAIN".into(), Some(sysroot.into())));
        }
        Ok(Self {
            is_revision: true,
            config: Config::load(directory, config_files)?,
            directory: directory.to_owned(),
            settings,
            variables,
            ..self.clone()
        })
    }

    /// `cargo SUBCOMMAND` for this site's manifest.
    pub(super) fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = self.command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.arg(subcommand);
        for setting in &self.settings {
            cargo.arg("--config").arg(setting);
        }
        if let Some(path) = &self.selection.manifest_path {
            cargo.arg("--manifest-path").arg(real_manifest(path));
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
    pub(crate) fn metadata(&self) -> Result<Metadata> {
        let mut cargo = self.cargo("metadata");
        let json = output_of(cargo.args(["--format-version=1", "--no-deps"]))?;
        Ok(MetadataCommand::parse(json)?)
    }

    /// The target that cargo is told or configured to build for. Of several, the first.
    pub(super) fn chosen_target(&self) -> Option<String> {
        let configured = || self.config.words(&["build", "target"]).into_iter().next();
        self.selection.target.clone().or_else(configured)
    }

    /// The name of the platform that the benchmarks are built for.
    pub(super) fn triple(&self) -> Result<String> {
        match self.chosen_target().filter(|name| name != "host-tuple") {
            Some(name) => Ok(name),
            None => self.ask_rustc(&["--print=host-tuple"]),
        }
    }

    /// The user's runner for `triple`, with its arguments. Empty if there is none.
    pub(super) fn runner(&self, triple: &str) -> Result<Vec<OsString>> {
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
        output_of(self.command(rustc).args(arguments))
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

/// What a command prints. If it fails, its own message is the error.
pub(super) fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output =
        output.with_context(|| format!("cannot start {}", command.get_program().display()))?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        bail!("{}", message.trim().trim_start_matches("error: "));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
