//! The public crates, and the two ways of running one: by its own harness, and by `cargo testb`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use benches::peers::{lasting_directory, stdout_of};
use serde_json::Value;

use self::Harness::{Attribute, Bencher, Criterion};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Harness {
    Criterion,
    Bencher,
    /// `#[bench]`
    Attribute,
}

/// A release that the registry ships with its benchmarks.
pub(crate) struct Crate {
    pub(crate) name: &'static str,
    pub(crate) version: &'static str,
    pub(crate) harness: Harness,
    features: &'static str,
}

const fn release(name: &'static str, version: &'static str, harness: Harness) -> Crate {
    Crate {
        name,
        version,
        harness,
        features: "",
    }
}

pub(crate) const CRATES: &[Crate] = &[
    release("httparse", "1.10.1", Criterion),
    release("adler", "1.0.2", Criterion),
    release("unicode-xid", "0.2.6", Criterion),
    release("hex", "0.4.3", Criterion),
    release("itertools", "0.14.0", Criterion),
    release("bytecount", "0.6.9", Criterion),
    release("httpdate", "1.0.4", Criterion),
    release("itoa", "1.0.19", Criterion),
    release("dtoa", "1.0.11", Criterion),
    release("ryu", "1.0.23", Criterion),
    release("semver", "1.0.28", Criterion),
    release("crc32fast", "1.5.6", Criterion),
    release("event-listener", "5.4.2", Criterion),
    release("deadpool", "0.13.1", Criterion),
    Crate {
        features: "alloc",
        ..release("tinyvec", "1.13.3", Criterion)
    },
    release("arrayvec", "0.7.6", Bencher),
    release("humantime", "2.4.0", Bencher),
    release("idna", "1.1.0", Bencher),
    release("strsim", "0.11.1", Attribute),
    release("smallvec", "1.15.1", Attribute),
    release("fastrand", "2.5.0", Attribute),
    release("byteorder", "1.5.0", Attribute),
    release("num-integer", "0.1.47", Attribute),
];

/// The command, and a directory for the crates and their builds.
pub(crate) struct Workshop {
    tool: PathBuf,
    directory: PathBuf,
}

impl Workshop {
    pub(crate) fn new() -> Result<Self> {
        let program = env::current_exe()?;
        Ok(Self {
            // The Makefile builds the two together.
            tool: program.with_file_name(format!("cargo-testb{}", env::consts::EXE_SUFFIX)),
            directory: lasting_directory("adoption")?,
        })
    }

    /// `cargo bench`, as a nightly compiler would take it.
    pub(crate) fn own(&self, public: &Crate) -> Result<Command> {
        let mut cargo = cargo();
        cargo.arg("bench");
        if public.harness == Attribute {
            cargo.env("RUSTC_BOOTSTRAP", "1");
        }
        self.within(public, cargo)
    }

    /// `cargo testb`.
    pub(crate) fn adopted(&self, public: &Crate) -> Result<Command> {
        let mut tool = Command::new(&self.tool);
        tool.arg("-cpu=1");
        self.within(public, tool)
    }

    fn within(&self, public: &Crate, mut command: Command) -> Result<Command> {
        let source = (self.directory).join(format!("{}-{}", public.name, public.version));
        if !source.exists() {
            self.download(public, &source)?;
        }
        command
            .arg(format!("--features={}", public.features))
            .current_dir(source)
            .env("CARGO_TARGET_DIR", self.directory.join("target"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0");
        Ok(command)
    }

    /// Has cargo fetch the crate, and copies it without its lockfile, so that the crates agree on
    /// their dependencies' versions and share their builds.
    fn download(&self, public: &Crate, source: &Path) -> Result<()> {
        let Crate { name, version, .. } = public;
        let scratch = tempfile::tempdir_in(&self.directory)?;
        let manifest = format!(
            "package.name = 'user'\nlib.path = 'lib.rs'\ndependencies.{name} = '={version}'\n"
        );
        fs::write(scratch.path().join("Cargo.toml"), manifest)?;
        let metadata = ["metadata", "--format-version=1"];
        let metadata = stdout_of(cargo().args(metadata).current_dir(&scratch))?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let manifest = (packages.find(|package| package["name"] == *name))
            .and_then(|package| package["manifest_path"].as_str())
            .context("cargo did not fetch the crate")?;

        let copy = scratch.path().join("copy");
        let original = Path::new(manifest).with_file_name(".");
        stdout_of(Command::new("cp").arg("-R").arg(original).arg(&copy))?;
        let lockfile = copy.join("Cargo.lock");
        if lockfile.exists() {
            fs::remove_file(lockfile)?;
        }
        Ok(fs::rename(copy, source)?)
    }
}

pub(crate) fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}
