//! One call of the compiler in an adopted build, changed as the [`Substitution`] says.
//!
//! A replaced or emptied package keeps cargo's whole command but for its source file, so cargo and
//! the crates that depend on it notice nothing. The user's own crates are given the stand-in for
//! `test`, and the benchmark binary also the counting allocator.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::rc::Rc;
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, TempPath};

use super::harnesses::StandIn;
use super::prebuilt::{ALLOCATOR, FOR_STAND_INS, LIBTEST, Prebuilt};
use super::substitution::{Source, Substitution};
use crate::system::child;

/// What a call of the compiler makes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    /// The binary that holds benchmarks.
    Benchmark,
    /// Another crate of the user's own.
    Local,
    BuildScript,
    /// Any other crate.
    Dependency,
}

/// Runs `rustc`: as it is, unless the build is an adopted one.
pub(crate) fn compile(rustc: &mut Command, unit: Unit) -> Result<ExitStatus> {
    let Some(substitution) = Substitution::from_environment()? else {
        return Ok(rustc.status()?);
    };
    let carried = &substitution.carried;
    let mut call = Call::new(rustc)?;
    // Every crate above a stand-in must be able to find the crates below it.
    call.push_path("-Ldependency=", &carried.search_path());

    let package = env::var("CARGO_PKG_NAME")?;
    match substitution.source_of(&package, &env::var("CARGO_PKG_VERSION")?.parse()?) {
        Source::StandIn(stand_in) if unit != Unit::BuildScript => {
            call.stand_in(carried, stand_in)?
        }
        Source::StandIn(_) | Source::Empty => call.replace_source(&carried.source("empty.rs"))?,
        Source::Own if matches!(unit, Unit::Benchmark | Unit::Local) => {
            call.replace_libtest(carried)
        }
        Source::Own => {}
    }
    if unit == Unit::Benchmark
        && let Some(status) = call.try_with_allocator(carried)?
    {
        return Ok(status);
    }
    Ok(call.command()?.status()?)
}

/// The arguments that let a crate use the carried harness. None, unless the build is an adopted one.
pub(crate) fn harness_arguments() -> Result<Vec<OsString>> {
    let mut call = Call::default();
    if let Some(Substitution { carried, .. }) = Substitution::from_environment()? {
        call.push_path("-Ldependency=", &carried.search_path());
        call.add_crate(&carried, "testing_b", "testing_b");
    }
    Ok(call.arguments)
}

/// A command for the compiler that can still be changed.
#[derive(Clone, Default)]
struct Call {
    program: OsString,
    arguments: Vec<OsString>,
    /// Whether a stable compiler is to accept unstable features, in this one crate.
    is_unstable: bool,
    /// If cargo moved the arguments to a file, as it does when they are too long: the position of the
    /// first of them, and a file for the changed ones.
    argfile: Option<(usize, Rc<TempPath>)>,
}

impl Call {
    fn new(rustc: &Command) -> Result<Self> {
        let mut call = Self {
            program: rustc.get_program().to_owned(),
            ..Self::default()
        };
        for word in rustc.get_args() {
            let path = word.to_str().and_then(|word| word.strip_prefix('@'));
            let Some(Ok(text)) = path.map(fs::read_to_string) else {
                call.arguments.push(word.into());
                continue;
            };
            if call.argfile.is_none() {
                let file = NamedTempFile::new()?.into_temp_path();
                call.argfile = Some((call.arguments.len(), Rc::new(file)));
            }
            call.arguments.extend(text.lines().map(Into::into));
        }
        Ok(call)
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.program);
        child::tie(&mut command);
        if let Some((first, file)) = &self.argfile {
            let (kept, moved) = self.arguments.split_at(*first);
            fs::write(&**file, moved.join("\n".as_ref()).as_encoded_bytes())?;
            command.args(kept).arg(format!("@{}", file.display()));
        } else {
            command.args(&self.arguments);
        }
        if self.is_unstable {
            command
                .arg("-Zunstable-options")
                .env("RUSTC_BOOTSTRAP", "1");
        }
        Ok(command)
    }

    fn push_path(&mut self, prefix: &str, path: &Path) {
        let mut argument = OsString::from(prefix);
        argument.push(path);
        self.arguments.push(argument);
    }

    /// Makes a carried crate available as `name`, which may start with options of `--extern`.
    fn add_crate(&mut self, carried: &Prebuilt, library: &str, name: &str) {
        for file in carried.library(library) {
            self.push_path(&format!("--extern={name}="), &file);
        }
    }

    fn replace_source(&mut self, source: &Path) -> Result<()> {
        let is_source = |word: &&mut OsString| word.as_encoded_bytes().ends_with(b".rs");
        let own = self.arguments.iter_mut().find(is_source);
        *own.context("cargo named no source file")? = source.into();
        (self.arguments).retain(|word| !word.as_encoded_bytes().starts_with(b"--edition="));
        self.arguments.push("--edition=2024".into());
        Ok(())
    }

    fn stand_in(&mut self, carried: &Prebuilt, stand_in: StandIn) -> Result<()> {
        for library in FOR_STAND_INS {
            self.add_crate(carried, library, library);
        }
        let (source, conditions) = stand_in.source();
        (self.arguments).extend(conditions.iter().map(|it| format!("--cfg={it}").into()));
        self.replace_source(&carried.source(source))
    }

    /// `#[bench]` is unstable. A library gets the stand-in too, since it may hold helpers that take
    /// a `Bencher`; `noprelude` keeps the name `test` out of the way of one that does not ask.
    fn replace_libtest(&mut self, carried: &Prebuilt) {
        self.is_unstable = true;
        // A lint about what differs in a stand-in must not fail the build. One is sure to: the
        // stand-in's items are stable, and so leave `feature(test)` unused.
        (self.arguments).extend(["--cap-lints=warn", "-Aunused_features"].map(Into::into));
        let is_namesake = |word: &OsString| word.as_encoded_bytes().starts_with(b"test=");
        if !self.arguments.iter().any(is_namesake) {
            self.add_crate(carried, LIBTEST, "noprelude,nounused:test");
        }
    }

    /// Compiles with the counting allocator. `None` if the suite, or a crate that it uses, has an
    /// allocator of its own. Only the compiler can tell, and it does so before any costly work.
    fn try_with_allocator(&self, carried: &Prebuilt) -> Result<Option<ExitStatus>> {
        let mut call = self.clone();
        call.add_crate(
            carried,
            ALLOCATOR,
            &format!("force,noprelude,nounused:{ALLOCATOR}"),
        );
        let output = call.command()?.stdout(Stdio::inherit()).output()?;
        let diagnostics = String::from_utf8_lossy(&output.stderr);
        let is_conflict =
            |line: &str| line.contains("global_allocator") && line.contains(ALLOCATOR);
        if !output.status.success() && diagnostics.lines().any(is_conflict) {
            return Ok(None);
        }
        io::stderr().write_all(&output.stderr)?;
        Ok(Some(output.status))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_in_a_file_are_changed_and_stay_in_one() {
        let given = NamedTempFile::new().unwrap();
        fs::write(
            &given,
            "--crate-name\ncriterion\n--edition=2018\nmy src/lib.rs\n",
        )
        .unwrap();
        let mut rustc = Command::new("sccache");
        rustc.args([
            "rustc",
            &format!("@{}", given.path().display()),
            "-Cstrip=none",
        ]);
        let mut call = Call::new(&rustc).unwrap();
        call.replace_source("stand in.rs".as_ref()).unwrap();

        let command = call.command().unwrap();
        let words = Vec::from_iter(command.get_args().map(|word| word.to_str().unwrap()));
        assert_eq!((words[0], words.len()), ("rustc", 2));
        assert_eq!(
            fs::read_to_string(words[1].strip_prefix('@').unwrap()).unwrap(),
            "--crate-name\ncriterion\nstand in.rs\n-Cstrip=none\n--edition=2024"
        );
    }
}
