//! The public crates, and the two ways of running one: by its own harness, and by `cargo testb`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use benches::peers::{build_tool, stdout_of};
use scratch::{Scratch, cargo, command};
use serde_json::Value;

use self::Harness::{Attribute, Bencher, Criterion, Criterion2, Divan};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Harness {
    Criterion,
    Criterion2,
    /// Or CodSpeed's wrapper of it.
    Divan,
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
    release("oxc_sourcemap", "11.0.0", Criterion2),
    Crate {
        features: "runtime",
        ..release("fastlanes", "0.7.2", Divan)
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

/// The command, the chosen crates, and a directory for them and their builds.
pub(crate) struct Workshop {
    pub(crate) crates: Vec<&'static Crate>,
    tool: PathBuf,
    directory: PathBuf,
}

impl Workshop {
    /// Takes the crates with these names, or all.
    pub(crate) fn new(names: &[String]) -> Result<Self> {
        let is_chosen =
            |public: &&Crate| names.is_empty() || names.iter().any(|it| it == public.name);
        // Inside this workspace, cargo would take the crates to be part of it.
        let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let directory = cache
            .context("no home directory")?
            .join("testing-b/adoption");
        fs::create_dir_all(&directory)?;
        Ok(Self {
            crates: CRATES.iter().filter(is_chosen).collect(),
            tool: build_tool("dev"),
            directory,
        })
    }

    /// `cargo bench`, as a nightly compiler would take it. criterion2 lists only under `cargo test`.
    pub(crate) fn own(&self, public: &Crate) -> Result<Command> {
        let mut cargo = command(cargo());
        cargo.arg(match public.harness {
            Criterion2 => "test",
            _ => "bench",
        });
        if public.harness == Attribute {
            cargo.env("RUSTC_BOOTSTRAP", "1");
        }
        self.within(public, cargo)
    }

    /// `cargo testb`.
    pub(crate) fn adopted(&self, public: &Crate) -> Result<Command> {
        let mut tool = command(&self.tool);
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
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        Ok(command)
    }

    /// Has cargo fetch the crate, and copies it without its lockfile, so that the crates agree on
    /// their dependencies' versions and share their builds.
    fn download(&self, public: &Crate, source: &Path) -> Result<()> {
        let Crate { name, version, .. } = public;
        let user = Scratch::empty().with_registry();
        let manifest = format!(
            "package.name = 'user'\nlib.path = 'lib.rs'\ndependencies.{name} = '={version}'\n"
        );
        user.write("Cargo.toml", &manifest);
        let metadata = ["metadata", "--format-version=1"];
        let metadata = stdout_of(user.command(cargo()).args(metadata))?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let manifest = (packages.find(|package| package["name"] == *name))
            .and_then(|package| package["manifest_path"].as_str())
            .context("cargo did not fetch the crate")?;

        let draft = tempfile::tempdir_in(&self.directory)?;
        let copy = draft.path().join("copy");
        let original = Path::new(manifest).with_file_name(".");
        stdout_of(Command::new("cp").arg("-R").arg(original).arg(&copy))?;
        let lockfile = copy.join("Cargo.lock");
        if lockfile.exists() {
            fs::remove_file(lockfile)?;
        }
        Ok(fs::rename(copy, source)?)
    }
}
