//! Cargo's profiles, as one side's files set them.
//!
//! A change that turns on `lto` can hide a slowdown behind its gain. So where the profiles differ, the
//! base is also built with the head's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::cargo::{self, Cargo};
use super::checkout::paths::read_table;
use super::store::Layout;
use super::workspace::Workspace;
use crate::model::Both;
use crate::system::files;

/// The settings that leave a benchmark's machine code as it is.
const IDLE: [&str; 6] = [
    "inherits",
    "debug",
    "split-debuginfo",
    "strip",
    "trim-paths",
    "build-override",
];

/// All `[profile]` tables of a side.
pub(super) struct Profiles(Table);

impl Profiles {
    pub(super) fn of(workspace: &Workspace, cargo: &Cargo) -> Result<Self> {
        let mut all = Table::new();
        for file in files_of(workspace, cargo)? {
            if let Some(Value::Table(more)) =
                read_table(&file).and_then(|mut it| it.remove("profile"))
            {
                merge(&mut all, more);
            }
        }
        Ok(Self(all))
    }

    /// Each setting of the profile `name` that differs, with its values as TOML writes them.
    pub(super) fn changes(sides: Both<&Self>, name: &str) -> Vec<(String, Both<Option<String>>)> {
        let settings = sides.map(|side| side.settings(name));
        let keys = BTreeSet::from_iter(settings.iter().flat_map(BTreeMap::keys));
        let values = |key: &String| settings.each_ref().map(|it| it.get(key).cloned());
        let all = keys.into_iter().map(|key| (key.clone(), values(key)));
        all.filter(|(_, it)| it.base != it.head).collect()
    }

    /// The settings of a profile and of those that it inherits from, by their dotted keys.
    fn settings(&self, name: &str) -> BTreeMap<String, String> {
        let (mut settings, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let mut next = Some(name);
        while let Some(name) = next.filter(|name| seen.insert(*name)) {
            let profile = self.0.get(name).and_then(Value::as_table);
            profile.inspect(|it| flatten(it, "", &mut settings));
            next = match (profile.and_then(|it| it.get("inherits")?.as_str()), name) {
                (None, "bench") => Some("release"),
                (None, "test") => Some("dev"),
                (parent, _) => parent,
            };
            // The two differ in their defaults.
            if next.is_none() {
                settings.insert("inherits".to_owned(), Value::from(name).to_string());
            }
        }
        settings
    }

    /// Makes these the profiles of the revision in `layout`. Returns whether that changed any original.
    pub(super) fn impose(
        &self,
        workspace: &Workspace,
        cargo: &Cargo,
        layout: &Layout,
    ) -> Result<bool> {
        let (mut profiles, mut has_changed) = (Some(Value::Table(self.0.clone())), false);
        for file in files_of(workspace, cargo)? {
            // The manifest comes first, and gets them all.
            let wanted = profiles.take();
            let Some((path, mut table)) = (layout.original_of(&file))
                .and_then(|path| Some((path.clone(), read_table(&path)?)))
                .filter(|(_, table)| table.get("profile") != wanted.as_ref())
            else {
                continue;
            };
            table.remove("profile");
            table.extend(wanted.map(|it| ("profile".to_owned(), it)));
            (files::make_room(&path).and_then(|()| fs::write(&path, table.to_string())))
                .with_context(|| format!("cannot write {}", path.display()))?;
            has_changed = true;
        }
        Ok(has_changed)
    }
}

/// The side's files that may hold profiles. A later one overrides an earlier one.
fn files_of(workspace: &Workspace, cargo: &Cargo) -> Result<Vec<PathBuf>> {
    let mut files = vec![workspace.directory.join("Cargo.toml")];
    for file in cargo.config_files() {
        files.extend(cargo::with_includes(file)?.into_iter().rev().map(|it| it.0));
    }
    Ok(files)
}

fn merge(table: &mut Table, more: Table) {
    for (key, value) in more {
        match (table.get_mut(&key), value) {
            (Some(Value::Table(inner)), Value::Table(more)) => merge(inner, more),
            (_, value) => _ = table.insert(key, value),
        }
    }
}

/// Adds the settings of `table` that `settings` lacks.
fn flatten(table: &Table, prefix: &str, settings: &mut BTreeMap<String, String>) {
    for (key, value) in table {
        match value {
            _ if prefix != "package." && IDLE.contains(&key.as_str()) => {}
            Value::Table(inner) => flatten(inner, &format!("{prefix}{key}."), settings),
            _ => _ = (settings.entry(format!("{prefix}{key}"))).or_insert(value.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_chosen_profile_compiles_otherwise_is_a_change() {
        for (base, head, name, expected) in [
            ("", "bench.lto = true", "bench", "lto"),
            ("release.lto = true", "bench.lto = true", "bench", ""),
            ("release.lto = true", "", "bench", "lto"),
            (
                "bench.lto = true",
                "bench.lto = true\nrelease.lto = false",
                "bench",
                "",
            ),
            ("", "dev.opt-level = 1\nrelease.debug = true", "bench", ""),
            (
                "",
                "release.package.strip.opt-level = 1",
                "bench",
                "package.strip.opt-level",
            ),
            (
                "a.inherits = 'dev'",
                "a.inherits = 'release'",
                "a",
                "inherits",
            ),
            (
                "a.inherits = 'a'",
                "a.inherits = 'a'\na.panic = 'abort'",
                "a",
                "panic",
            ),
        ] {
            let sides = Both::new(base, head).map(|text| Profiles(text.parse().unwrap()));
            let changes = Profiles::changes(sides.each_ref(), name);
            let keys = Vec::from_iter(changes.into_iter().map(|(key, _)| key));
            assert_eq!(keys.join(" "), expected, "{base} to {head}");
        }
    }
}
