//! Makes the path dependencies of an exported tree lead where they should.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use toml::{Table, Value};

/// `tree` is an export of the repository at `root`. A dependency that the tree holds is taken from
/// the tree, even if its path was absolute. Any other is taken from where the head finds it.
pub(super) fn repoint(tree: &Path, root: &Path) -> Result<()> {
    let mut pending = vec![PathBuf::new()];
    while let Some(directory) = pending.pop() {
        for entry in fs::read_dir(tree.join(&directory))? {
            let entry = entry?;
            let kind = entry.file_type()?;
            if kind.is_dir() {
                pending.push(directory.join(entry.file_name()));
            } else if kind.is_file() && entry.file_name() == "Cargo.toml" {
                let manifest = entry.path();
                rewrite(&manifest, &|path| destination(path, &directory, tree, root))
                    .with_context(|| format!("cannot rewrite {}", manifest.display()))?;
            }
        }
    }
    Ok(())
}

type Redirect<'a> = dyn Fn(&str) -> Option<PathBuf> + 'a;

fn rewrite(manifest: &Path, redirect: &Redirect<'_>) -> Result<()> {
    // A broken manifest may be a test's data. If it is not, cargo will say so.
    let Ok(mut table) = toml::from_slice::<Table>(&fs::read(manifest)?) else {
        return Ok(());
    };
    if redirect_paths(&mut table, false, redirect) {
        fs::write(manifest, toml::to_string(&table)?)?;
    }
    Ok(())
}

/// Returns whether anything changed.
fn redirect_paths(table: &mut Table, in_dependencies: bool, redirect: &Redirect<'_>) -> bool {
    let mut has_changed = false;
    for (key, value) in table.iter_mut() {
        match value {
            Value::Table(inner) => {
                let begins = key.ends_with("dependencies") || key == "patch" || key == "replace";
                has_changed |= redirect_paths(inner, in_dependencies || begins, redirect);
            }
            Value::String(path) if in_dependencies && key == "path" => {
                if let Some(destination) = redirect(path) {
                    *path = destination.to_string_lossy().into_owned();
                    has_changed = true;
                }
            }
            _ => {}
        }
    }
    has_changed
}

/// `None` if `path`, in the manifest of `directory`, is right as it stands.
fn destination(path: &str, directory: &Path, tree: &Path, root: &Path) -> Option<PathBuf> {
    let original = normalize(&root.join(directory).join(path));
    let real = original.canonicalize().unwrap_or_else(|_| original.clone());
    let exported = [&original, &real]
        .into_iter()
        .filter_map(|path| Some(tree.join(path.strip_prefix(root).ok()?)))
        .find(|path| path.join("Cargo.toml").exists());
    let right = exported.unwrap_or(original);
    (right != normalize(&tree.join(directory).join(path))).then_some(right)
}

/// Resolves `..` by the text alone, as cargo does.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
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
        repoint(&tree, &root).unwrap();
        assert_eq!(
            fs::read_to_string(path).unwrap().parse::<Table>(),
            manifest(&scratch.path().join("other"), &tree.join("lib")).parse()
        );
    }
}
