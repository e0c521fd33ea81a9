//! Runs cargo, and reads from its messages what it built and what failed.

use std::fs;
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
        let mut child = cargo.stdout(input).spawn().context("cannot start cargo")?;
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

    /// How cargo starts the benchmarks of `planned`.
    pub(in crate::build) fn launch(&self, planned: &Planned<'_>) -> Option<&Launch> {
        let mut tests = self.compiled.iter().filter(|it| it.profile.test);
        let artifact = tests.find(|it| is_it(planned, &it.package_id, &it.target))?;
        let executable = artifact.executable.as_ref()?;
        (self.launches.iter()).find(|launch| launch.executable == *executable)
    }

    /// The files that the compiler read, and those that build scripts say they depend on.
    pub(in crate::build) fn inputs(&self, workspace: &Path) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for artifact in &self.compiled {
            let text = dep_info_of(artifact).and_then(|path| fs::read_to_string(path).ok());
            // After the rules, each input has a line of its own that ends in a colon.
            let names = (text.iter().flat_map(|text| text.lines()))
                .filter_map(|line| line.strip_suffix(':').filter(|_| !line.starts_with('#')));
            // Only the paths of packages in the workspace are relative, and to its root.
            inputs.extend(names.map(|name| workspace.join(name.replace("\\ ", " "))));
        }
        for script in &self.scripts {
            let mut artifacts = self.compiled.iter();
            let Some(own) = artifacts.find(|own| own.package_id == script.package_id) else {
                continue;
            };
            let package = own.manifest_path.as_std_path().with_file_name("");
            let text = fs::read_to_string(script.out_dir.with_file_name("output"));
            let names = text
                .iter()
                .flat_map(|text| text.lines())
                .filter_map(|line| {
                    let instruction = line.strip_prefix("cargo:")?.trim_start_matches(':');
                    instruction.strip_prefix("rerun-if-changed=")
                });
            inputs.extend(names.map(|name| package.join(name)));
        }
        inputs
    }
}

fn is_it(planned: &Planned<'_>, package: &PackageId, target: &cargo_metadata::Target) -> bool {
    let (own, other) = (&planned.suite.target, Target::from(target));
    planned.package.id == package.repr && own.name == other.name && own.kind == other.kind
}

/// The `.d` file that the compiler wrote for `artifact`.
fn dep_info_of(artifact: &Artifact) -> Option<PathBuf> {
    let file = artifact.filenames.first()?.as_std_path();
    let name = artifact.target.name.replace('-', "_");
    let stem = file.file_stem()?.to_str()?;
    let stems = [Some(stem), stem.strip_prefix("lib")].into_iter().flatten();
    let mut beside = stems.map(|stem| file.with_file_name(format!("{stem}.d")));
    beside.find(|path| path.exists()).or_else(|| {
        // Programs and build scripts are reported by a second name, without their hash.
        let folders = [file.with_file_name(""), file.with_file_name("deps")];
        let entries = folders
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let length = fs::metadata(file).ok()?.len();
        let is_original = |entry: &fs::DirEntry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(&format!("{name}-"))
                && entry.metadata().is_ok_and(|found| found.len() == length)
        };
        let original = entries
            .filter(is_original)
            .max_by_key(|e| e.metadata().and_then(|m| m.modified()).ok())?;
        Some(original.path().with_extension("d"))
    })
}
