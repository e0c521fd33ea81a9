//! The [carried] harness, built once for each user and toolchain.
//!
//! The user's cache has two kinds of directory. A *workshop* is where cargo builds for one toolchain,
//! under a lock. What comes of it is copied to a *product*, which appears whole and never changes. So
//! a run that finds its product needs no lock, no cargo and no network. Both are [sealed](super::seal),
//! and made again if they are damaged.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, Result, bail};
use cargo_metadata::Message;
use cargo_metadata::semver::Version;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::{carried, seal};
use crate::system::{child, files};

/// The crates that are named to the compiler. It finds their dependencies itself.
pub(super) const ALLOCATOR: &str = "testing_b_allocator";
pub(super) const LIBTEST: &str = "testing_b_libtest";
pub(super) const FOR_STAND_INS: [&str; 2] = ["testing_b", "regex_lite"];

const LIBRARY_KINDS: [&str; 2] = ["rlib", "rmeta"];

const RUSTFLAGS: [&str; 4] = [
    // Leaves `#[benchmark]` out of the harness, and with it all procedural macros.
    "--cfg=carried",
    // A suite may use the same crates as the harness, and the two copies must not be confused.
    "-Cmetadata=testing-b-carried",
    // A suite with `lto = true` cannot link libraries without it.
    "-Cembed-bitcode=yes",
    "--cap-lints=allow",
];

/// The oldest Rust 1.x that builds the harness, and the oldest that builds its profiler.
const OLDEST_MINOR: u64 = 85;
const PROFILER_MINOR: u64 = 88;

/// A file in each directory of the cache, whose age says when that was last used.
const USED: &str = "used";
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(
        "other harnesses' suites need Rust 1.{OLDEST_MINOR} or later to run on testing-b, and this build \
         has {found}. `cargo +stable testb` builds them with another toolchain than the project's."
    )]
    OldCompiler { found: Version },
    #[error(
        "the suite runs on a copy of testing-b that is built once, from a few crates that cargo \
         could not get:\n{cargo_said}\nWith the network, either fetch them or vendor them:\n  \
         cargo fetch --manifest-path {manifest:?}\n  cargo vendor --sync {manifest:?}"
    )]
    MissingCrates {
        manifest: PathBuf,
        cargo_said: String,
    },
    #[error("cannot build testing-b's harness for the suite to run on")]
    Failed,
}

/// What the carried harness must have in common with the suite that it is linked into.
#[derive(Hash)]
pub(super) struct Toolchain {
    pub(super) rustc: PathBuf,
    /// What `rustc -vV` prints.
    pub(super) description: String,
    pub(super) triple: String,
    pub(super) is_optimised: bool,
}

/// Where the harnesses are kept.
pub(super) struct Store(PathBuf);

impl Store {
    /// In the user's cache directory. If that cannot be written, as in some containers, in `otherwise`.
    pub(super) fn open(otherwise: &Path) -> Self {
        let users = etcetera::choose_base_strategy().map(|it| it.cache_dir());
        let users = users.ok().map(|cache| cache.join("testing-b/carried"));
        let is_writable = |path: &PathBuf| {
            fs::create_dir_all(path).is_ok() && tempfile::tempfile_in(path).is_ok()
        };
        Self(
            users
                .filter(is_writable)
                .unwrap_or(otherwise.join("carried")),
        )
    }

    /// Differs if a build on this store's harness cannot go on from one on another's.
    pub(super) fn version(&self) -> String {
        digest((carried::version(), &self.0))
    }

    /// The harness for `toolchain`, which is built unless an earlier run has.
    pub(super) fn get(&self, toolchain: &Toolchain, is_offline: bool) -> Result<Prebuilt> {
        let product = self.0.join(digest((carried::version(), toolchain)));
        if !seal::is_intact(&product, USED) {
            toolchain.check_age()?;
            let workshop = Workshop {
                directory: self.0.join(format!("build-{}", digest(toolchain))),
                toolchain,
                is_offline,
            };
            let _lock = workshop.lock()?;
            if !seal::is_intact(&product, USED) {
                if product.exists() {
                    say!("Note: {} is damaged, and is built again", product.display());
                }
                workshop.make(&product)?;
                self.remove_unused();
            }
        }
        fs::write(product.join(USED), "used")?;
        Ok(Prebuilt(product))
    }

    /// Other versions may still be in use, by other projects. What cannot be removed does no harm.
    fn remove_unused(&self) {
        let age = |path: &Path| {
            path.join(USED)
                .metadata()
                .ok()?
                .modified()
                .ok()?
                .elapsed()
                .ok()
        };
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if age(&entry.path()).is_some_and(|age| age > KEPT_UNUSED) {
                let _ = files::remove(&entry.path());
            }
        }
    }
}

fn digest(value: impl Hash) -> String {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(value);
    format!("{:012x}", hash >> 16)
}

impl Toolchain {
    fn release(&self) -> Result<Version> {
        let release = (self.description.lines()).find_map(|line| line.strip_prefix("release: "));
        Ok(release.context("rustc names no release")?.parse()?)
    }

    fn check_age(&self) -> Result<()> {
        let found = self.release()?;
        if found.minor < OLDEST_MINOR {
            bail!(Error::OldCompiler { found });
        }
        Ok(())
    }
}

/// A product: the stand-ins' sources, and the harness's libraries.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Prebuilt(PathBuf);

impl Prebuilt {
    /// Where all its crates lie.
    pub(super) fn search_path(&self) -> PathBuf {
        self.0.join("lib")
    }

    /// The files of one of the crates that are named to the compiler. Cargo may have kept the metadata
    /// out of the `.rlib`.
    pub(super) fn library(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let files = LIBRARY_KINDS.map(|kind| self.library_file(name, kind));
        files.into_iter().filter(|file| file.exists())
    }

    fn library_file(&self, name: &str, kind: &str) -> PathBuf {
        self.search_path().join(format!("lib{name}.{kind}"))
    }

    /// The path of a file in `stand-ins/`.
    pub(super) fn source(&self, name: &str) -> PathBuf {
        self.0.join("stand-ins").join(name)
    }
}

struct Workshop<'a> {
    directory: PathBuf,
    toolchain: &'a Toolchain,
    is_offline: bool,
}

impl Workshop<'_> {
    fn lock(&self) -> Result<File> {
        let lock = || -> io::Result<File> {
            fs::create_dir_all(&self.directory)?;
            let file = File::create(self.directory.join(USED))?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    say!("Note: waiting for another cargo testb to build the harness");
                    file.lock()?;
                }
                other => other?,
            }
            Ok(file)
        };
        lock().with_context(|| format!("cannot use {}", self.directory.display()))
    }

    fn manifest(&self) -> PathBuf {
        self.directory.join("sources/Cargo.toml")
    }

    fn make(&self, product: &Path) -> Result<()> {
        let cannot_write = || format!("cannot write in {}", self.directory.display());
        carried::unpack(&self.directory.join("sources")).with_context(cannot_write)?;
        let target_dir = self.directory.join("target");
        if !seal::is_intact(&target_dir, USED) {
            files::remove(&target_dir).with_context(cannot_write)?;
        }
        let messages = self.build(&self.fetch()?, &target_dir)?;

        let draft = Prebuilt(self.directory.join("draft"));
        let assemble = || -> Result<()> {
            files::remove(&draft.0)?;
            carried::unpack_stand_ins(&draft.source(""))?;
            fs::create_dir_all(draft.search_path())?;
            for message in Message::parse_stream(&messages[..]) {
                let Message::CompilerArtifact(artifact) = message? else {
                    continue;
                };
                for file in &artifact.filenames {
                    if let Some(kind) = file.extension().filter(|it| LIBRARY_KINDS.contains(it)) {
                        fs::copy(file, draft.library_file(&artifact.target.name, kind))?;
                    }
                }
            }
            seal::apply(&target_dir, USED)?;
            seal::apply(&draft.0, USED)?;
            files::remove(product)?;
            Ok(fs::rename(&draft.0, product)?)
        };
        assemble().with_context(cannot_write)
    }

    /// Gets the harness's dependencies, and returns the directory whose configuration led to them.
    ///
    /// As for `cargo install`, the project's should not apply: it may take all crates from a vendored
    /// directory that lacks ours. But if nothing else can be reached, that may have them.
    fn fetch(&self) -> Result<PathBuf> {
        let root = self.directory.ancestors().last().unwrap_or(&self.directory);
        let mut complaints = Vec::new();
        for place in [root.to_owned(), env::current_dir()?] {
            let output = self.cargo("fetch", &place).output();
            let output = output.context("cannot start cargo")?;
            if output.status.success() {
                return Ok(place);
            }
            complaints.push(String::from_utf8_lossy(&output.stderr).trim().to_owned());
        }
        bail!(Error::MissingCrates {
            manifest: self.manifest(),
            cargo_said: complaints.swap_remove(0),
        })
    }

    /// Returns cargo's messages.
    fn build(&self, place: &Path, target_dir: &Path) -> Result<Vec<u8>> {
        let profile = match self.toolchain.is_optimised {
            true => "optimised",
            false => "unoptimised",
        };
        let can_profile = self.toolchain.release()?.minor >= PROFILER_MINOR;
        let output = (self.cargo("build", place))
            .args(["--examples", "--message-format=json-render-diagnostics"])
            .args(["--profile", profile])
            .args((!can_profile).then_some("--no-default-features"))
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_BUILD_BUILD_DIR", target_dir)
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"))
            .env("RUSTC_BOOTSTRAP", LIBTEST)
            .stderr(Stdio::inherit())
            .output()
            .context("cannot start cargo")?;
        if !output.status.success() {
            bail!(Error::Failed);
        }
        Ok(output.stdout)
    }

    fn cargo(&self, subcommand: &str, place: &Path) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        child::tie(&mut cargo)
            .current_dir(place)
            .args([subcommand, "--target", &self.toolchain.triple])
            .args(self.is_offline.then_some("--offline"))
            .arg("--manifest-path")
            .arg(self.manifest())
            .env("RUSTC", &self.toolchain.rustc);
        cargo
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_compiler_that_is_too_old_is_named_with_the_way_round() {
        let check = |release: &str| {
            let toolchain = Toolchain {
                rustc: PathBuf::new(),
                description: format!("rustc\nrelease: {release}\nLLVM version: 19"),
                triple: String::new(),
                is_optimised: true,
            };
            toolchain.check_age().map_err(|error| error.to_string())
        };
        let error = check("1.84.1").unwrap_err();
        assert!(
            error.contains("has 1.84.1. `cargo +stable testb`"),
            "{error}"
        );
        assert_eq!(check("1.85.0-beta.1"), Ok(()));
        assert_eq!(check("1.100.0-nightly"), Ok(()));
    }

    #[test]
    fn only_what_was_long_unused_is_removed() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name: &str| directory.path().join(name);
        for (name, age) in [("old", KEPT_UNUSED * 2), ("recent", KEPT_UNUSED / 2)] {
            fs::create_dir(path(name)).unwrap();
            let file = File::create(path(name).join(USED)).unwrap();
            file.set_modified(SystemTime::now() - age).unwrap();
        }
        Store(directory.path().to_owned()).remove_unused();
        assert!(!path("old").exists() && path("recent").exists());
    }
}
