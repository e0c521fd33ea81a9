//! The changes to a revision's `Cargo.toml` and `Cargo.lock` that a borrowed benchmark needs.

use std::path::Path;

use toml::{Table, Value};

use super::Read;
use crate::build::checkout::paths::{for_each_dependency, redirect_dependencies};
use crate::build::workspace::{HARNESS_PACKAGE, Package, Target};
use crate::system::files::normalize;

/// The keys of a dependency that say where it comes from.
const SOURCE_KEYS: [&str; 7] = ["version", "registry", "git", "branch", "tag", "rev", "path"];
const DEV: &str = "dev-dependencies";

/// The manifest in `directory` with absolute paths, and with what it inherits from `workspace`
/// written out.
pub(super) fn standalone(directory: &Path, workspace: &Path, read: Read<'_>) -> Table {
    let [mut manifest, root] = [directory, workspace].map(|directory| {
        let mut table = read(&directory.join("Cargo.toml")).unwrap_or_default();
        redirect_dependencies(&mut table, &|path| Some(normalize(&directory.join(path))));
        table
    });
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
    manifest.remove("workspace");
    manifest
}

/// A dependency of the workspace, with what a member's `entry` adds to it.
fn merged(shared: Value, entry: &Value) -> Table {
    let mut merged = as_table(shared);
    for (key, value) in entry.as_table().into_iter().flatten() {
        match (merged.get_mut(key), value) {
            (Some(Value::Array(features)), Value::Array(more)) => features.extend(more.clone()),
            _ if key == "workspace" => {}
            _ => _ = merged.insert(key.clone(), value.clone()),
        }
    }
    merged
}

/// A dependency in its long form.
fn as_table(dependency: Value) -> Table {
    match dependency {
        Value::Table(table) => table,
        version => Table::from_iter([("version".to_owned(), version)]),
    }
}

pub(super) fn package_name(manifest: &Table) -> &str {
    manifest.get("package").map_or("", name_of)
}

/// Declares `target` of the manifest `theirs` in `ours`, the manifest of `package`.
pub(super) fn add_bench(
    ours: &mut Table,
    package: &Package,
    theirs: &Table,
    target: &Target,
    main: &Path,
) {
    let is_it = |bench: &Value| name_of(bench) == target.name;
    let declared = array_at(theirs, "bench").iter().find(|bench| is_it(bench));
    let mut bench = declared
        .and_then(Value::as_table)
        .cloned()
        .unwrap_or_default();
    bench.insert("name".into(), target.name.as_str().into());
    bench.insert("path".into(), main.to_string_lossy().as_ref().into());
    // What is behind a feature now may have been there always.
    let required =
        (target.required_features.iter()).filter(|name| package.features.contains(*name));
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
    let lists = ours
        .get("features")
        .and_then(Value::as_table)
        .into_iter()
        .flatten();
    let enabled = lists.flat_map(|(_, list)| list.as_array()).flatten();
    let in_features: Vec<String> = (enabled.flat_map(|name| name.as_str()?.split_once('/')))
        .map(|(key, _)| key.trim_end_matches('?').to_owned())
        .collect();
    // Old ones that nothing needs may no longer even resolve.
    let is_kept = |key: &str| keeps_own || in_features.iter().any(|name| name == key);
    add_to_section(ours, theirs, &is_kept);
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
                &is_kept,
            );
        }
    }
}

fn add_to_section(ours: &mut Table, theirs: &Table, is_kept: &dyn Fn(&str) -> bool) {
    if let Some(old_spelling) = ours.remove("dev_dependencies") {
        ours.insert(DEV.into(), old_spelling);
    }
    let regular = ours
        .get("dependencies")
        .and_then(Value::as_table)
        .cloned()
        .unwrap_or_default();
    let dev = table_at(ours, DEV);
    dev.retain(|key, _| is_kept(key));
    let listed = |section: &str| {
        theirs
            .get(section)
            .and_then(Value::as_table)
            .into_iter()
            .flatten()
    };
    // A new dependency in the repository is code that is measured.
    let lacking = listed("dependencies").filter(|(name, entry)| {
        let is_harness = name.as_str() == HARNESS_PACKAGE;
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

/// Makes the package at `member` one of the workspace's.
pub(super) fn add_member(manifest: &mut Table, member: &Path) {
    let workspace = table_at(manifest, "workspace");
    let mut members = array_at(workspace, "members").to_vec();
    members.push(member.to_string_lossy().as_ref().into());
    members.dedup();
    workspace.insert("members".into(), members.into());
}

/// How `manifest` depends on testing-b.
pub(super) fn harness_entry(mut manifest: Table) -> Option<Table> {
    let mut found = None;
    manifest.remove("patch");
    for_each_harness(&mut manifest, |entry| found = Some(entry.clone()));
    found
}

/// Has `manifest` take testing-b from where `theirs` does. Its name and features stay.
pub(super) fn set_harness(manifest: &mut Table, theirs: &Table) {
    for_each_harness(manifest, |entry| {
        entry.retain(|key, _| !SOURCE_KEYS.contains(&key));
        let source = (theirs.clone().into_iter()).filter(|(key, _)| SOURCE_KEYS.contains(&&**key));
        entry.extend(source);
    });
}

fn for_each_harness(manifest: &mut Table, mut visit: impl FnMut(&mut Table)) {
    for_each_dependency(manifest, &mut |key, entry| {
        let package = entry.get("package").and_then(Value::as_str).unwrap_or(key);
        if package == HARNESS_PACKAGE && entry.get("workspace").is_none() {
            let mut table = as_table(entry.clone());
            visit(&mut table);
            *entry = table.into();
        }
    });
}

/// The version and the source of testing-b in a lockfile.
pub(super) fn locked_harness(lockfile: &Table) -> Option<[Option<Value>; 2]> {
    let mut packages = array_at(lockfile, "package").iter();
    let harness = packages.find(|package| name_of(package) == HARNESS_PACKAGE)?;
    Some(["version", "source"].map(|key| harness.get(key).cloned()))
}

/// Adds to the lockfile `ours` the packages of `theirs` that it has no version of, so that both
/// sides get the same. Cargo drops those that it does not need.
pub(super) fn extend_lockfile(ours: &mut Table, theirs: &Table, replaces_harness: bool) {
    let mut own = array_at(ours, "package").to_vec();
    own.retain(|package| !(replaces_harness && name_of(package).starts_with(HARNESS_PACKAGE)));
    let mut new = array_at(theirs, "package").to_vec();
    new.retain(|it| it.get("source").is_some() && own.iter().all(|p| name_of(p) != name_of(it)));
    ours.insert("package".into(), [own, new].concat().into());
}

pub(super) fn name_of(table: &Value) -> &str {
    table
        .get("name")
        .and_then(Value::as_str)
        .unwrap_or_default()
}

pub(super) fn array_at<'a>(table: &'a Table, key: &str) -> &'a [Value] {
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
