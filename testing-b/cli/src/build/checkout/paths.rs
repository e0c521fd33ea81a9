//! Makes the paths in an exported tree lead where they should.
//!
//! The tree does not lie where the repository does, so a relative path that leaves it would lead
//! nowhere, and an absolute one into the repository would lead to the working tree. One rule serves
//! symbolic links, manifests and Cargo's configuration: what the tree holds is taken from the tree,
//! and anything else from where the working tree finds it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};
use walkdir::WalkDir;

use crate::build::cargo;
use crate::system::files::{self, normalize};

/// An export of the repository at `root`.
pub(super) struct Export<'a> {
    pub(super) root: &'a Path,
    /// Where its files are.
    pub(super) staged: &'a Path,
    /// Where they will be when they are built.
    pub(super) tree: &'a Path,
}

/// Gives the path that takes the place of one in a file, or `None` to leave it.
pub(in crate::build) type Redirect<'a> = dyn Fn(&str) -> Option<PathBuf> + 'a;

impl Export<'_> {
    /// `config_files` are the files of Cargo's configuration, relative to the root.
    pub(super) fn repoint(&self, config_files: &[PathBuf]) -> Result<()> {
        let walk = WalkDir::new(self.staged).into_iter();
        let mut entries = (walk.filter_entry(|entry| entry.file_name() != ".git"))
            .collect::<Result<Vec<_>, _>>()?;
        // Links come first, since a dependency may lie behind one.
        entries.sort_by_key(|entry| !entry.path_is_symlink());
        for entry in entries {
            let path = entry.path().strip_prefix(self.staged)?;
            let directory = path.parent().unwrap_or(path);
            if entry.path_is_symlink() {
                let leads_to = fs::read_link(entry.path())?;
                if let Some(right) = self.destination(&leads_to, directory, "")
                    // What git ignores is linked to the working tree's, from the same place.
                    && right != self.tree.join(path)
                {
                    fs::remove_file(entry.path())?;
                    files::symlink(&right, entry.path())?;
                }
            } else if entry.file_type().is_file() && entry.file_name() == "Cargo.toml" {
                let redirect =
                    |path: &str| self.destination(path.as_ref(), directory, "Cargo.toml");
                edit(entry.path(), |table| {
                    redirect_dependencies(table, &redirect)
                })?;
            }
        }
        for file in config_files {
            for (path, _) in cargo::with_includes(&self.staged.join(file))? {
                if let Ok(relative) = path.strip_prefix(self.staged) {
                    edit(&path, |table| self.repoint_config(table, relative))?;
                }
            }
        }
        Ok(())
    }

    fn repoint_config(&self, table: &mut Table, file: &Path) {
        let folder = normalize(&file.join(".."));
        let directory = normalize(&file.join("../.."));
        // Dependencies are shared only if both sides spell a path alike, and cargo keeps its `..`.
        let as_in_working_tree = |path: &str| self.root.join(&directory).join(path);
        let redirect = |path: &str| {
            let right = self.destination(path.as_ref(), &directory, "")?;
            Some(if right.starts_with(self.tree) {
                right
            } else {
                as_in_working_tree(path)
            })
        };
        let tool = |path: &str| path.contains('/').then(|| as_in_working_tree(path));
        for (name, value) in table.iter_mut() {
            match name.as_str() {
                "paths" => children(value).for_each(|path| replace(Some(path), &redirect)),
                "include" => children(value).for_each(|entry| {
                    let path = if entry.is_str() {
                        Some(entry)
                    } else {
                        entry.get_mut("path")
                    };
                    replace(path, &|path| self.destination(path.as_ref(), &folder, ""));
                }),
                "patch" => (children(value).flat_map(children))
                    .for_each(|patch| replace(patch.get_mut("path"), &redirect)),
                "source" => children(value).for_each(|source| {
                    replace(source.get_mut("directory"), &redirect);
                    replace(source.get_mut("local-registry"), &redirect);
                }),
                "env" => children(value)
                    .filter(|variable| variable.get("relative") == Some(&true.into()))
                    .for_each(|variable| replace(variable.get_mut("value"), &redirect)),
                "target" => {
                    children(value).for_each(|target| replace(target.get_mut("linker"), &tool))
                }
                "build" => ["rustc", "rustc-wrapper", "rustc-workspace-wrapper"]
                    .into_iter()
                    .for_each(|key| replace(value.get_mut(key), &tool)),
                _ => {}
            }
        }
    }

    /// `None` if `path`, which starts from `directory`, is right as it stands. The tree holds it if
    /// it has the file `proof` there.
    fn destination(&self, path: &Path, directory: &Path, proof: &str) -> Option<PathBuf> {
        let original = normalize(&self.root.join(directory).join(path));
        let is_held = |relative: &&Path| {
            let held: PathBuf = self.staged.join(relative).join(proof).iter().collect();
            held.symlink_metadata().is_ok()
        };
        let right = [&original, &files::real(&original)]
            .into_iter()
            .filter_map(|path| path.strip_prefix(self.root).ok())
            .find(is_held)
            .map(|relative| self.tree.join(relative))
            .unwrap_or(original.clone());
        (right != normalize(&self.tree.join(directory).join(path))).then_some(right)
    }
}

/// The contents of a TOML file, if there is one.
pub(in crate::build) fn read_table(path: &Path) -> Option<Table> {
    toml::from_slice(&fs::read(path).ok()?).ok()
}

/// Changes a TOML file. One that does not change is left as it is.
fn edit(path: &Path, change: impl FnOnce(&mut Table)) -> Result<()> {
    let attempt = || -> Result<()> {
        // A broken manifest may be a test's data. If it is not, cargo will say so.
        let Ok(before) = toml::from_slice::<Table>(&fs::read(path)?) else {
            return Ok(());
        };
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            files::make_room(path)?;
            fs::write(path, toml::to_string(&after)?)?;
        }
        Ok(())
    };
    attempt().with_context(|| format!("cannot rewrite {}", path.display()))
}

/// Redirects the `path` of each dependency in a manifest.
pub(in crate::build) fn redirect_dependencies(manifest: &mut Table, redirect: &Redirect<'_>) {
    for_each_dependency(manifest, &mut |_, dependency| {
        replace(dependency.get_mut("path"), redirect);
    });
}

/// Calls `visit` with the key and the entry of each dependency and patch in a manifest.
pub(in crate::build) fn for_each_dependency(
    manifest: &mut Table,
    visit: &mut dyn FnMut(&str, &mut Value),
) {
    for (name, value) in manifest.iter_mut() {
        let lists = match name.as_str() {
            "workspace" | "target" => {
                let inner = if name == "target" {
                    children(value).collect()
                } else {
                    vec![value]
                };
                let tables = inner.into_iter().filter_map(Value::as_table_mut);
                tables.for_each(|table| for_each_dependency(table, visit));
                continue;
            }
            "patch" => children(value).collect(),
            name if name == "replace" || name.ends_with("dependencies") => vec![value],
            _ => continue,
        };
        for (key, entry) in lists.into_iter().filter_map(Value::as_table_mut).flatten() {
            visit(key, entry);
        }
    }
}

/// The values in a table or an array.
fn children(value: &mut Value) -> std::vec::IntoIter<&mut Value> {
    let children: Vec<_> = match value {
        Value::Table(table) => table.iter_mut().map(|(_, value)| value).collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    children.into_iter()
}

fn replace(path: Option<&mut Value>, redirect: &Redirect<'_>) {
    if let Some(Value::String(path)) = path
        && let Some(destination) = redirect(path)
    {
        *path = destination.to_string_lossy().into_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_dependencies_that_would_go_astray_change() {
        let scratch = tempfile::tempdir().unwrap();
        let (root, tree) = (scratch.path().join("repo"), scratch.path().join("x/tree"));
        for package in ["app", "lib"] {
            fs::create_dir_all(tree.join(package)).unwrap();
            fs::write(tree.join(package).join("Cargo.toml"), "not toml").unwrap();
        }
        let manifest = |outside: &Path, absolute: &Path| {
            format!(
                "lib.path = '../../src.rs'
                 dependencies.inside.path = '../lib'
                 target.'cfg(unix)'.dev-dependencies.outside.path = '{}'
                 patch.crates-io.absolute.path = '{}'",
                outside.display(),
                absolute.display()
            )
        };
        let path = tree.join("app/Cargo.toml");
        fs::write(&path, manifest(Path::new("../../other"), &root.join("lib"))).unwrap();
        let export = Export {
            root: &root,
            staged: &tree,
            tree: &tree,
        };
        export.repoint(&[]).unwrap();
        assert_eq!(
            fs::read_to_string(path).unwrap().parse::<Table>(),
            manifest(&scratch.path().join("other"), &tree.join("lib")).parse()
        );
    }
}
