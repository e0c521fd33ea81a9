//! The sources of testing-b and of the stand-ins, which this program carries, and the
//! libraries that it builds from them with the user's compiler.
//!
//! The harness is built apart from the suite, so that it joins nobody's manifest or lockfile, and
//! all revisions run on the very same one.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::system::child;

/// Each carried file's path in this package, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// The crates that are named to the compiler. It finds their dependencies itself.
pub(super) const ALLOCATOR: &str = "testing_b_allocator";
pub(super) const LIBTEST: &str = "testing_b_libtest";
pub(super) const FOR_STAND_INS: [&str; 2] = ["testing_b", "regex_lite"];

const RUSTFLAGS: [&str; 4] = [
    // Leaves `#[benchmark]` out of the harness, and with it all procedural macros.
    "--cfg=carried",
    // A suite may use the same crates as the harness, and the two copies must not be confused.
    "-Cmetadata=testing-b-carried",
    // A suite with `lto = true` cannot link libraries without it.
    "-Cembed-bitcode=yes",
    "--cap-lints=allow",
];

/// Identifies the carried sources. Cargo does not know that a build depends on them.
pub(super) fn version() -> String {
    let mut hasher = DefaultHasher::new();
    FILES.hash(&mut hasher);
    format!("{:08x}", hasher.finish() as u32)
}

/// What the carried harness must have in common with the suite that it is linked into.
pub(super) struct Toolchain {
    pub(super) rustc: PathBuf,
    pub(super) triple: String,
    pub(super) is_optimised: bool,
    pub(super) is_offline: bool,
}

/// The carried sources, built.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Carried {
    directory: PathBuf,
    /// The files of the crates that are named to the compiler.
    libraries: BTreeMap<String, Vec<PathBuf>>,
    /// Where all its crates lie.
    pub(super) search_path: BTreeSet<PathBuf>,
}

impl Carried {
    /// Unpacks and builds them in `directory`, as far as an earlier run has not.
    pub(super) fn build(directory: &Path, toolchain: &Toolchain) -> Result<Self> {
        if !directory.exists() {
            unpack(directory).with_context(|| format!("cannot write {}", directory.display()))?;
        }
        let output = cargo_build(directory, toolchain).output();
        let output = output.context("cannot start cargo")?;
        ensure!(
            output.status.success(),
            "cannot build testing-b's harness for the suite to run on; that takes Rust {} or \
             later and, once, a few crates from crates.io",
            env!("CARGO_PKG_RUST_VERSION")
        );

        let mut carried = Self {
            directory: directory.to_owned(),
            ..Self::default()
        };
        for message in Message::parse_stream(&output.stdout[..]) {
            if let Message::CompilerArtifact(artifact) = message?
                && !artifact.target.is_custom_build()
            {
                let files: Vec<PathBuf> = artifact.filenames.into_iter().map(Into::into).collect();
                let folders = files.iter().filter_map(|file| file.parent());
                carried.search_path.extend(folders.map(Path::to_owned));
                let name = artifact.target.name;
                if FOR_STAND_INS.contains(&&*name) || [ALLOCATOR, LIBTEST].contains(&&*name) {
                    carried.libraries.insert(name, files);
                }
            }
        }
        Ok(carried)
    }

    /// The files of one of its crates.
    pub(super) fn library(&self, name: &str) -> &[PathBuf] {
        self.libraries.get(name).map_or(&[], Vec::as_slice)
    }

    /// The path of a file in `stand-ins/`.
    pub(super) fn source(&self, name: &str) -> PathBuf {
        self.directory.join("stand-ins").join(name)
    }
}

fn cargo_build(directory: &Path, toolchain: &Toolchain) -> Command {
    let profile = match toolchain.is_optimised {
        true => "optimised",
        false => "unoptimised",
    };
    let target_dir = directory.join("target");
    let is_built = target_dir.join(&toolchain.triple).join(profile).exists();
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    child::tie(&mut cargo)
        // As for `cargo install`, the project's configuration must not apply: it may take all
        // crates from a vendored directory that lacks ours.
        .current_dir(directory.ancestors().last().unwrap_or(directory))
        .args([
            "build",
            "--examples",
            "--message-format=json-render-diagnostics",
        ])
        .args(["--profile", profile, "--target", &toolchain.triple])
        .args(toolchain.is_offline.then_some("--offline"))
        .args(is_built.then_some("--quiet"))
        .arg("--manifest-path")
        .arg(directory.join("Cargo.toml"))
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", &target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.join("\x1f"))
        .env("RUSTC", &toolchain.rustc)
        .env("RUSTC_BOOTSTRAP", LIBTEST)
        .stderr(Stdio::inherit());
    cargo
}

/// Writes the carried sources as a small workspace. It appears at once, so an interrupted run leaves no half.
fn unpack(directory: &Path) -> Result<()> {
    let parent = directory.parent().unwrap_or(directory);
    fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    let root = draft.path().join("carried");
    for &(name, text) in FILES {
        let (path, text) = match name {
            "carried/workspace.toml" => ("Cargo.toml".into(), root_manifest(text)?),
            "carried/workspace.lock" => ("Cargo.lock".into(), text.into()),
            "carried/harness.toml" => ("testing-b/Cargo.toml".into(), harness_manifest(text)?),
            "carried/protocol.toml" => (
                "testing-b/protocol/Cargo.toml".into(),
                harness_manifest(text)?,
            ),
            _ => (name.replacen("carried/", "testing-b/", 1), text.into()),
        };
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&root))?;
        fs::write(path, text)?;
    }
    match fs::rename(root, directory) {
        // A command in another workspace was quicker.
        Err(_) if directory.exists() => Ok(()),
        other => Ok(other?),
    }
}

/// Their own manifest, with the settings of testing-b's workspace but not its members.
fn root_manifest(workspace: &str) -> Result<String> {
    let mut manifest: Table = include_str!("../../../stand-ins/kit.toml").parse()?;
    let mut settings = workspace.parse::<Table>()?["workspace"].clone();
    remove_keys(&mut settings, &["members", "default-members", "exclude"]);
    manifest.insert("workspace".into(), settings);
    Ok(manifest.to_string())
}

/// The manifest of one of the harness's packages, for its library alone and without the macros.
fn harness_manifest(original: &str) -> Result<String> {
    let mut manifest = Value::Table(original.parse()?);
    remove_keys(
        &mut manifest,
        &["dev-dependencies", "example", "test", "bench"],
    );
    if let Some(dependencies) = manifest.get_mut("dependencies") {
        remove_keys(dependencies, &["linkme", "testing-b-macros"]);
    }
    Ok(toml::to_string(&manifest)?)
}

fn remove_keys(table: &mut Value, keys: &[&str]) {
    if let Some(table) = table.as_table_mut() {
        table.retain(|key, _| !keys.contains(&key));
    }
}
