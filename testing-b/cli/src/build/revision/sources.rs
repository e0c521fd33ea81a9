//! Which files make up a bench target: its modules, and the data that they name.
//!
//! The compiler knows only the files that it reads, and only after a build, so this reads the text.
//! It follows each `mod NAME;`, and each string that is the path of a file or a directory.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::{Package, Target};
use regex::Regex;
use walkdir::WalkDir;

use crate::build::cargo::directory_of;
use crate::system::files::normalize;

static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bmod\s+(?:r#)?(\w+)\s*;"));
/// A string up to its first placeholder or wildcard.
static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"\\{*\n]{1,200})(["{*])"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub(super) struct Sources {
    /// The files that the target uses.
    pub(super) used: BTreeSet<PathBuf>,
    /// The directory that holds only benchmarks, such as `benches`, if the target is in one.
    pub(super) home: Option<PathBuf>,
}

impl Sources {
    /// Only files below `root` count, and none of the code that is measured.
    pub(super) fn of(package: &Package, target: &Target, root: &Path) -> Self {
        let directory = directory_of(package);
        let code: Vec<PathBuf> = (package.targets.iter())
            .filter(|other| !(other.is_bench() || other.is_test() || other.is_example()))
            .map(|other| normalize(other.src_path.as_ref()))
            .map(|file| match file.parent() {
                Some(folder) if folder != directory => folder.to_owned(),
                _ => file,
            })
            .collect();
        let is_own =
            |path: &Path| path.starts_with(root) && !code.iter().any(|c| path.starts_with(c));

        let main = normalize(target.src_path.as_ref());
        let top = (main.strip_prefix(&directory).ok()).and_then(|inner| inner.iter().next());
        let home = top.map(|name| directory.join(name));
        let home = home.filter(|home| home.is_dir() && is_own(home));

        let mut used = BTreeSet::new();
        let mut pending = vec![main];
        while let Some(file) = pending.pop() {
            if used.insert(file.clone()) && is_rust(&file) {
                let named = named_in(&file, &directory).into_iter();
                // A directory around the file is the start of some longer path.
                for path in named.filter(|path| is_own(path) && !file.starts_with(path)) {
                    let is_file = path.is_file();
                    pending.extend(files_in(&path).filter(|file| is_file || !is_rust(file)));
                }
            }
        }
        Self { used, home }
    }
}

/// The paths that the text of `file` may stand for.
fn named_in(file: &Path, package: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(file).unwrap_or_default();
    let beside = file.with_file_name("");
    let mut paths = Vec::new();
    for (_, [name]) in MODULE.captures_iter(&text).map(|found| found.extract()) {
        for folder in [beside.clone(), file.with_extension("")] {
            paths.extend([
                folder.join(format!("{name}.rs")),
                folder.join(name).join("mod.rs"),
            ]);
        }
    }
    // Each quote is tried as a start, since the text is not parsed.
    let mut position = 0;
    while let Some(found) = STRING.captures_at(&text, position) {
        position = found.get(1).map_or(text.len(), |string| string.end());
        let path = match (&found[1], &found[2]) {
            (whole, "\"") => whole,
            (start, _) => start.rsplit_once('/').map_or("", |(folder, _)| folder),
        };
        // The end of `concat!(env!("CARGO_MANIFEST_DIR"), "/data")` starts with a slash.
        let path = path.trim_start_matches('/');
        paths.extend([&beside, package].map(|start| normalize(&start.join(path))));
    }
    paths.sort();
    paths.dedup();
    // Of a package inside, `files_in` would find nothing.
    paths.retain(|path| {
        path.exists() && !path.ends_with("Cargo.toml") && !path.ends_with("Cargo.lock")
    });
    paths.retain(|path| !path.join("Cargo.toml").exists());
    paths
}

/// The files at or below `path`, but for other packages, git's files and caches such as `target`.
pub(super) fn files_in(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let wanted = walk.filter_entry(|entry| {
        let has = |name: &str| entry.path().join(name).exists();
        entry.file_name() != ".git"
            && !has("CACHEDIR.TAG")
            && !has("testb/.gitignore")
            && (entry.depth() == 0 || !has("Cargo.toml"))
    });
    (wanted.flatten())
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path)
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}
