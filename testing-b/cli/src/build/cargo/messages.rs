//! Runs cargo, and reads from its messages what it built and what failed.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::DiagnosticLevel;
use cargo_metadata::{Artifact, BuildScript, CompilerMessage, Message, PackageId};

use super::runner::Launch;
use crate::build::CompileFailure;
use crate::build::plan::Planned;
use crate::build::workspace::{Target, Workspace};
use crate::system::child::Foreground;

/// What one run of cargo reported.
#[derive(Default)]
pub(in crate::build) struct Messages {
    pub(in crate::build) has_succeeded: bool,
    pub(in crate::build) compiled: Vec<Artifact>,
    pub(in crate::build) scripts: Vec<BuildScript>,
    errors: Vec<CompilerMessage>,
    launches: Vec<Launch>,
}

impl Messages {
    /// Cargo's progress and the compiler's diagnostics go to standard error.
    pub(in crate::build) fn of(mut cargo: Command, shows_warnings: bool) -> Result<Self> {
        cargo.arg("--message-format=json-diagnostic-rendered-ansi");
        let (output, input) = io::pipe()?;
        // Cargo fails if it cannot write a message, so only a terminal is left to it.
        if !io::stderr().is_terminal() {
            cargo.stderr(input.try_clone()?);
        }
        let child = Foreground::spawn(cargo.stdout(input)).context("cannot start cargo")?;
        // The command holds the pipe open until it is given something else.
        cargo.stdout(Stdio::null()).stderr(Stdio::null());
        let mut found = Self::default();
        for line in BufReader::new(output).split(b'\n') {
            let line = line.context("cannot read cargo's output")?;
            match serde_json::from_slice(&line) {
                Ok(Message::CompilerArtifact(artifact)) => found.compiled.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => found.scripts.push(script),
                Ok(Message::CompilerMessage(message)) => found.show(message, shows_warnings),
                Ok(_) => {}
                Err(_) => match serde_json::from_slice(&line) {
                    Ok(launch) => found.launches.push(Launch::added_by(launch, &cargo)),
                    Err(_) => say!("{}", String::from_utf8_lossy(&line)),
                },
            }
        }
        found.has_succeeded = child.wait()?.success();
        Ok(found)
    }

    fn show(&mut self, message: CompilerMessage, shows_warnings: bool) {
        let diagnostic = &message.message;
        let is_error = matches!(
            diagnostic.level,
            DiagnosticLevel::Error | DiagnosticLevel::Ice
        );
        if let Some(text) = diagnostic
            .rendered
            .as_ref()
            .filter(|_| is_error || shows_warnings)
        {
            let _ = anstream::stderr().write_all(text.as_bytes());
        }
        if is_error {
            self.errors.push(message);
        }
    }

    /// The first error in `planned` itself.
    pub(in crate::build) fn error_in(&self, planned: &Planned<'_>) -> Option<String> {
        let error = (self.errors.iter()).find(|e| is_it(planned, &e.package_id, &e.target))?;
        Some(error.message.message.clone())
    }

    /// The id of the package with the first error.
    pub(in crate::build) fn failed_package(&self) -> Option<&String> {
        Some(&self.errors.first()?.package_id.repr)
    }

    pub(in crate::build) fn failure(&self, workspace: &Workspace) -> CompileFailure {
        let Some(first) = self.errors.first() else {
            return CompileFailure::default();
        };
        let package = (workspace.packages.iter()).find(|p| p.id == first.package_id.repr);
        let rendered = self
            .errors
            .iter()
            .flat_map(|e| e.message.rendered.as_deref());
        CompileFailure {
            package: package.map(|package| package.name.clone()),
            is_in_library: package.is_some() && !first.target.is_bench(),
            first: Some(first.message.message.clone()),
            diagnostics: rendered.flat_map(anstream::adapter::strip_str).collect(),
        }
    }

    /// The programs and shared libraries that cargo has put in a folder such as `target/release`.
    pub(in crate::build) fn programs(&self) -> impl Iterator<Item = &Path> {
        let is_wanted = |it: &&Artifact| {
            let target = &it.target;
            !it.profile.test && (target.is_bin() || target.is_cdylib() || target.is_dylib())
        };
        let files = self
            .compiled
            .iter()
            .filter(is_wanted)
            .flat_map(|it| &it.filenames);
        let is_for_the_compiler = |it: &Path| {
            it.extension()
                .is_some_and(|it| it == "rlib" || it == "rmeta")
        };
        files
            .map(|it| it.as_std_path())
            .filter(move |it| !is_for_the_compiler(it))
    }

    /// Where each build script wrote, with its package's name.
    pub(in crate::build) fn out_dirs(&self) -> Vec<(String, PathBuf)> {
        let named = |script: &BuildScript| {
            // An id ends in `/NAME#VERSION` or in `#NAME@VERSION`.
            let (source, last) = script.package_id.repr.rsplit_once('#').unwrap_or_default();
            let folder = source.rsplit('/').next().unwrap_or_default();
            let name = last.split_once('@').map_or(folder, |it| it.0);
            (name.to_owned(), script.out_dir.clone().into())
        };
        let mut out_dirs = Vec::from_iter(self.scripts.iter().map(named));
        out_dirs.sort();
        out_dirs
    }

    /// How cargo starts the benchmarks of `planned`.
    pub(in crate::build) fn launch(&self, planned: &Planned<'_>) -> Option<&Launch> {
        let mut tests = self.compiled.iter().filter(|it| it.profile.test);
        let artifact = tests.find(|it| is_it(planned, &it.package_id, &it.target))?;
        let executable = artifact.executable.as_ref()?;
        (self.launches.iter()).find(|launch| launch.executable == *executable)
    }
}

fn is_it(planned: &Planned<'_>, package: &PackageId, target: &cargo_metadata::Target) -> bool {
    let (own, other) = (&planned.suite.target, Target::from(target));
    planned.package.id == package.repr && own.name == other.name && own.kind == other.kind
}
