//! The changes to a revision's `Cargo.toml` and `Cargo.lock` that a borrowed benchmark needs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use cargo_metadata::{Package, Target};
use toml::{Table, Value};

use super::paths::{edit, for_each_dependency, redirect_dependencies};
use crate::system::files::normalize;

const DEV: &str = "dev-dependencies";

/// The manifest in `directory` with absolute paths, and with what it inherits from `workspace`
/// written out.
pub(super) fn standalone(directory: &Path, workspace: &Path) -> Result<Table> {
    let read = |directory: &Path| -> Result<Table> {
        let path = directory.join("Cargo.toml");
        let failure = || format!("cannot read {}", path.display());
        let mut table =
            toml::from_slice(&fs::read(&path).with_context(failure)?).with_context(failure)?;
        redirect_dependencies(&mut table, &|path| Some(normalize(&directory.join(path))));
        Ok(table)
    };
    let (mut manifest, root) = (read(directory)?, read(workspace)?);
    let inherited = |section: &str, key: &str, entry: &Value| {
        entry.get("workspace")?;
        root.get("workspace")?.get(section)?.get(key).cloned()
    };
    for_each_dependency(&mut manifest, &mut |key, entry| {
        if let Some(shared) = inherited("dependencies", key, entry) {
            *entry = merged(shared, entry).into();
        }
    });
    for (key, entry) in table_at(&mut manifest, "package") {
        if let Some(shared) = inherited("package", key, entry) {
            *entry = shared;
        }
    }
    manifest.remove("lints");
    Ok(manifest)
}

/// A dependency of the workspace, with what a member's `entry` adds to it.
fn merged(shared: Value, entry: &Value) -> Table {
    let mut merged = match shared {
        Value::Table(table) => table,
        version => Table::from_iter([("version".to_owned(), version)]),
    };
    for (key, value) in entry.as_table().into_iter().flatten() {
        match (merged.get_mut(key), value) {
            (Some(Value::Array(features)), Value::Array(more)) => features.extend(more.clone()),
            _ if key == "workspace" => {}
            _ => _ = merged.insert(key.clone(), value.clone()),
        }
    }
    merged
}

pub(super) fn package_name(manifest: &Table) -> &str {
    let name = manifest
        .get("package")
        .and_then(|package| package.get("name"));
    name.and_then(Value::as_str).unwrap_or_default()
}

/// Declares `target` of the manifest `theirs` in `ours`, the manifest of `package`.
pub(super) fn add_bench(
    ours: &mut Table,
    package: &Package,
    theirs: &Table,
    target: &Target,
    main: &Path,
) {
    let is_it = |bench: &Value| bench.get("name").and_then(Value::as_str) == Some(&target.name);
    let declared = array_at(theirs, "bench").iter().find(|bench| is_it(bench));
    let mut bench = declared
        .and_then(Value::as_table)
        .cloned()
        .unwrap_or_default();
    bench.insert("name".into(), target.name.as_str().into());
    bench.insert("path".into(), main.to_string_lossy().as_ref().into());
    // What is behind a feature now may have been there always.
    let required =
        (target.required_features.iter()).filter(|name| package.features.contains_key(*name));
    bench.insert(
        "required-features".into(),
        required.cloned().collect::<Vec<_>>().into(),
    );
    if target.edition != package.edition {
        bench.insert("edition".into(), target.edition.as_str().into());
    }
    let mut benches = array_at(ours, "bench").to_vec();
    // In the first edition, one `[[bench]]` would hide the targets that have none.
    if benches.is_empty() {
        table_at(ours, "package")
            .entry("autobenches")
            .or_insert(true.into());
    }
    benches.retain(|bench| !is_it(bench));
    benches.push(bench.into());
    ours.insert("bench".into(), benches.into());
}

/// Gives `ours` the dev-dependencies of `theirs`, and as such the dependencies that it lacks. With
/// `keeps_own`, it has benchmarks of its own, which need the versions that it names.
pub(super) fn add_dev_dependencies(ours: &mut Table, theirs: &Table, keeps_own: bool) {
    let features = ours
        .get("features")
        .map(Value::to_string)
        .unwrap_or_default();
    add_to_section(ours, theirs, keeps_own, &features);
    for (platform, section) in theirs
        .get("target")
        .and_then(Value::as_table)
        .into_iter()
        .flatten()
    {
        if let Some(section) = section.as_table() {
            add_to_section(
                table_at(table_at(ours, "target"), platform),
                section,
                keeps_own,
                &features,
            );
        }
    }
}

fn add_to_section(ours: &mut Table, theirs: &Table, keeps_own: bool, features: &str) {
    if let Some(old_spelling) = ours.remove("dev_dependencies") {
        ours.insert(DEV.into(), old_spelling);
    }
    let regular = ours
        .get("dependencies")
        .and_then(Value::as_table)
        .cloned()
        .unwrap_or_default();
    let dev = table_at(ours, DEV);
    // Old ones that nothing needs may no longer even resolve.
    dev.retain(|name, _| keeps_own || features.contains(&format!("\"{name}/")));
    let listed = |section: &str| {
        theirs
            .get(section)
            .and_then(Value::as_table)
            .into_iter()
            .flatten()
    };
    // A new dependency in the repository is code that is measured.
    let lacking = listed("dependencies").filter(|(name, entry)| {
        let is_harness = name.as_str() == crate::build::cargo::HARNESS_PACKAGE;
        !regular.contains_key(*name)
            && (is_harness || (entry.get("optional").is_none() && entry.get("path").is_none()))
    });
    for (name, entry) in listed(DEV).chain(listed("dev_dependencies")).chain(lacking) {
        let mut entry = entry.clone();
        if let Some(details) = entry.as_table_mut() {
            details.remove("optional");
        }
        // One name cannot stand for two versions, and the measured code keeps its own.
        if regular
            .get(name)
            .is_none_or(|own| source_of(own) == source_of(&entry))
        {
            dev.entry(name).or_insert(entry);
        }
    }
}

fn source_of(dependency: &Value) -> Option<&str> {
    dependency.get("version").unwrap_or(dependency).as_str()
}

/// Makes the package in `directory` a member of the workspace.
pub(super) fn add_member(workspace: &Path, directory: &Path) -> Result<()> {
    let member = directory.strip_prefix(workspace).unwrap_or(directory);
    edit(&workspace.join("Cargo.toml"), |manifest| {
        let workspace = table_at(manifest, "workspace");
        let mut members = array_at(workspace, "members").to_vec();
        members.push(member.to_string_lossy().as_ref().into());
        workspace.insert("members".into(), members.into());
    })
}

/// Adds to the lockfile `ours` the packages of `theirs` that it has no version of, so that both
/// sides get the same. Cargo drops those that it does not need.
pub(super) fn extend_lockfile(ours: &Path, theirs: &Path) -> Result<()> {
    let (true, Ok(theirs)) = (ours.exists(), fs::read(theirs)) else {
        return Ok(());
    };
    let theirs: Table = toml::from_slice(&theirs).context("cannot read Cargo.lock")?;
    edit(ours, |lockfile| {
        let own = array_at(lockfile, "package");
        let is_new = |package: &&Value| {
            package.get("source").is_some()
                && own.iter().all(|p| p.get("name") != package.get("name"))
        };
        let all = own
            .iter()
            .chain(array_at(&theirs, "package").iter().filter(is_new));
        let all: Vec<Value> = all.cloned().collect();
        lockfile.insert("package".into(), all.into());
    })
}

fn array_at<'a>(table: &'a Table, key: &str) -> &'a [Value] {
    table
        .get(key)
        .and_then(Value::as_array)
        .map_or(&[], Vec::as_slice)
}

/// The table at `key`, which is made if there is none.
fn table_at<'a>(table: &'a mut Table, key: &str) -> &'a mut Table {
    if !table.get(key).is_some_and(Value::is_table) {
        table.insert(key.into(), Table::new().into());
    }
    table[key].as_table_mut().expect("it was just made")
}
