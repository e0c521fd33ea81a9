//! The sources of testing-b and of the stand-ins, which this program carries.
//!
//! The harness is built apart from the suite, so that it joins nobody's manifest or lockfile, and
//! all revisions run on the very same one.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::{Table, Value};
use walkdir::WalkDir;

/// Each carried file's path in this package, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// Identifies the carried sources. Cargo does not know that a build depends on them.
pub(super) fn version() -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(FILES)
}

/// Makes `directory` hold the carried sources as a small workspace, and nothing else. A file that is
/// right already keeps its age, so that cargo compiles only what another version had otherwise.
pub(super) fn unpack(directory: &Path) -> Result<()> {
    let mut files = BTreeMap::<PathBuf, String>::new();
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
        files.insert(directory.join::<String>(path), text);
    }
    fs::create_dir_all(directory)?;
    for entry in WalkDir::new(directory) {
        let entry = entry?;
        if entry.file_type().is_file() && !files.contains_key(entry.path()) {
            fs::remove_file(entry.path())?;
        }
    }
    files.iter().try_for_each(|(path, text)| write(path, text))
}

/// Writes the stand-ins alone.
pub(super) fn unpack_stand_ins(directory: &Path) -> Result<()> {
    for (name, text) in FILES {
        if let Some(name) = name.strip_prefix("stand-ins/") {
            write(&directory.join(name), text)?;
        }
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    if !fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)?;
    }
    Ok(())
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
