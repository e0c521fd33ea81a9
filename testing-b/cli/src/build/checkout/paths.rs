//! Makes the paths in a side's files lead where they should.
//!
//! The tree does not lie where the repository does, so a relative path that leaves it would lead
//! nowhere, and an absolute one into the repository would lead to the working tree. One rule serves
//! symbolic links, manifests and Cargo's configuration: a path into the repository leads into the tree,
//! and any other to where it does from the working tree. Only a package that the side lacks, such as an
//! untracked vendored one, is left to the working tree.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use toml::{Table, Value};

use super::contents::{Contents, Entry};
use crate::build::cargo;
use crate::system::files::{self, normalize};

/// The move of a side's files from the repository at `root` to `tree`.
pub(super) struct Repointing<'a> {
    pub(super) root: &'a Path,
    /// Where the side's own files lie.
    pub(super) source: &'a Path,
    pub(super) tree: &'a Path,
}

/// Gives the path that takes the place of one in a file, or `None` to leave it.
pub(in crate::build) type Redirect<'a> = dyn Fn(&str) -> Option<PathBuf> + 'a;

impl<'a> Repointing<'a> {
    /// For files that lie in `root` itself.
    pub(super) fn between(root: &'a Path, tree: &'a Path) -> Self {
        let source = root;
        Self { root, source, tree }
    }

    /// `config_files` are the files of Cargo's configuration, relative to the root.
    pub(super) fn apply(&self, contents: &mut Contents, config_files: &[PathBuf]) -> Result<()> {
        // A dependency may lie behind a link.
        let holds = |path: &Path| contents.contains_key(path) || self.source.join(path).exists();
        let mut changes = Vec::new();
        for (path, entry) in contents.iter() {
            let directory = || path.parent().unwrap_or(path);
            let changed = match entry {
                Entry::Link(leads_to) => {
                    (self.destination(leads_to, directory(), &|_| true)).map(Entry::Link)
                }
                Entry::Copy(original) if path.ends_with("Cargo.toml") => {
                    let has_package = |it: &Path| holds(&it.join("Cargo.toml"));
                    let redirect =
                        |it: &str| self.destination(it.as_ref(), directory(), &has_package);
                    edited(&original.path(path), |table| {
                        redirect_dependencies(table, &redirect)
                    })
                }
                _ => None,
            };
            changes.extend(changed.map(|entry| (path.to_path_buf(), entry)));
        }
        for file in config_files {
            let is_own = self.source.join(file).exists();
            let top = if is_own { self.source } else { self.root };
            for (path, _) in cargo::with_includes(&top.join(file))? {
                if let Ok(relative) = path.strip_prefix(top) {
                    let changed = edited(&path, |it| self.repoint_config(it, relative, &holds));
                    changes.extend(changed.map(|entry| (relative.to_owned(), entry)));
                }
            }
        }
        for (path, changed) in changes {
            if let Some(entry) = contents.get_mut(&*path) {
                *entry = changed;
            }
        }
        Ok(())
    }

    fn repoint_config(&self, table: &mut Table, file: &Path, holds: &dyn Fn(&Path) -> bool) {
        let folder = normalize(&file.join(".."));
        let directory = normalize(&file.join("../.."));
        // Dependencies are shared only if both sides spell a path alike, and cargo keeps its `..`.
        let as_in_working_tree = |path: &str| self.root.join(&directory).join(path);
        let redirect_if = |path: &str, holds: &dyn Fn(&Path) -> bool| {
            let right = self.destination(path.as_ref(), &directory, holds)?;
            Some(if right.starts_with(self.tree) {
                right
            } else {
                as_in_working_tree(path)
            })
        };
        let redirect = |path: &str| redirect_if(path, holds);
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
                    replace(path, &|path| {
                        self.destination(path.as_ref(), &folder, holds)
                    });
                }),
                "patch" => (children(value).flat_map(children))
                    .for_each(|patch| replace(patch.get_mut("path"), &redirect)),
                "source" => children(value).for_each(|source| {
                    replace(source.get_mut("directory"), &redirect);
                    replace(source.get_mut("local-registry"), &redirect);
                }),
                "env" => children(value)
                    .filter(|variable| variable.get("relative") == Some(&true.into()))
                    .for_each(|it| replace(it.get_mut("value"), &|it| redirect_if(it, &|_| true))),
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

    /// `None` if `path`, which starts from `directory`, is right as it stands. `holds` says whether the
    /// tree is to serve a path from the top of the repository.
    fn destination(
        &self,
        path: &Path,
        directory: &Path,
        holds: &dyn Fn(&Path) -> bool,
    ) -> Option<PathBuf> {
        let original = normalize(&self.root.join(directory).join(path));
        let right = [&original, &files::real(&original)]
            .into_iter()
            .filter_map(|path| path.strip_prefix(self.root).ok())
            .find(|relative| holds(relative))
            .map(|relative| self.tree.join(relative))
            .unwrap_or(original.clone());
        (right != normalize(&self.tree.join(directory).join(path))).then_some(right)
    }
}

/// The contents of a TOML file, if there is one.
pub(in crate::build) fn read_table(path: &Path) -> Option<Table> {
    toml::from_slice(&fs::read(path).ok()?).ok()
}

/// The new text of a TOML file, if `change` changes it. A broken one may be a test's data. If it is
/// not, cargo will say so.
fn edited(path: &Path, change: impl FnOnce(&mut Table)) -> Option<Entry> {
    let before = read_table(path)?;
    let mut after = before.clone();
    change(&mut after);
    (after != before).then(|| Entry::Text(after.to_string()))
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
        let repointing = Repointing {
            root: &root,
            source: &tree,
            tree: &tree,
        };
        let mut contents = Contents::default();
        super::super::contents::add_all(&mut contents, &tree, Path::new("")).unwrap();
        repointing.apply(&mut contents, &[]).unwrap();
        let Entry::Text(text) = &contents[Path::new("app/Cargo.toml")] else {
            panic!("it was not rewritten");
        };
        assert_eq!(
            text.parse::<Table>(),
            manifest(&scratch.path().join("other"), &tree.join("lib")).parse()
        );
    }
}
