//! What differs outside the two binaries: the environment, files, and shared libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::bytes::Regex;
use testing_b_reach::{OwnPaths, Suite, Surroundings};
use walkdir::WalkDir;

use crate::build::BenchBinary;
use crate::model::{Both, Side};
use crate::system::files;

/// A program can name a source file, or its own executable, only with one of these.
const IN_NAMES_OF_SOURCES: [&str; 4] = [".rs", "Cargo.", "/proc/self/exe", "/proc/self/maps"];

/// The name of a panic's file is not one, since it ends in a zero.
static NAME_OF_SOURCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\.rs([^\x00]|$)|Cargo\.(toml|lock)").expect("the pattern is valid")
});

/// All that differs but the libraries. Without `suites`, the programs are taken to name everything.
pub(super) fn find(
    binaries: Both<&BenchBinary>,
    files: &[Both<PathBuf>],
    suites: Option<&Both<Suite<'_>>>,
) -> Surroundings {
    let mentions = |text: &str| suites.is_none_or(|it| it.iter().any(|it| it.mentions(text)));
    let root = &binaries.head.source_root;
    let relative = files
        .iter()
        .map(|it| it.head.strip_prefix(root).unwrap_or(&it.head));
    let (sources, others): (Vec<&Path>, Vec<&Path>) = relative.partition(|it| is_source(it));
    let names_sources = || {
        let is_extension = |suite: &Suite<'_>| suite.bytes_in_use().any(|it| it == b"rs");
        let is_name = |it: &[u8]| NAME_OF_SOURCE.is_match(it);
        let has_loose_name =
            |suite: &Suite<'_>| suite.loose_constants().iter().any(|it| is_name(it));
        let mut values = binaries
            .iter()
            .flat_map(|it| &it.env)
            .filter(|it| !it.0.as_encoded_bytes().starts_with(b"CARGO"));
        IN_NAMES_OF_SOURCES.into_iter().any(mentions)
            || values.any(|it| is_name(it.1.as_encoded_bytes()))
            || suites.into_iter().flat_map(Both::iter).any(has_loose_name)
            || suites.into_iter().flat_map(Both::iter).any(is_extension)
    };
    let first = |files: &[&Path]| files.first().map(|it| it.display().to_string());
    // Neither the C library nor the standard library reads these, and they follow the version.
    let is_read = |name: &String| !name.starts_with("CARGO_PKG_") || mentions(name);
    // A script of the repository may read any other, and set up the process in any way.
    let is_own = |word: &OsString| {
        let file = files::normalize(&binaries.head.package_dir.join(word));
        file.starts_with(root) && file.is_file()
    };
    let runs_script = binaries.head.runner.iter().any(is_own) && !others.is_empty();
    Surroundings {
        variable: (changed_variables(binaries).into_iter().find(is_read))
            .or_else(|| runs_script.then(|| "runner".to_owned())),
        library: None,
        file: (first(&others))
            .or_else(|| first(&sources).filter(|_| names_sources()))
            .or_else(|| changed_output(binaries)),
        unnamed_file: first(&sources),
    }
}

/// Whether a file lies where cargo keeps sources and manifests. A build script is not among them,
/// since it may write files anywhere.
fn is_source(file: &Path) -> bool {
    let folder = file.parent().unwrap_or(file);
    let is_target = ["benches", "tests", "examples"].map(|it| folder.ends_with(it));
    file.ends_with("Cargo.toml")
        || file.ends_with("Cargo.lock")
        || (file.extension().is_some_and(|it| it == "rs")
            && (folder.iter().any(|it| it == "src") || is_target.contains(&true)))
}

/// The directory that holds a side's sources and its build, and nothing of the other side's.
pub(super) fn own_directory(binaries: Both<&BenchBinary>, side: Side) -> Option<&Path> {
    let (own, other) = (binaries[side], binaries[side.other()]);
    let directory = (own.source_root.ancestors()).find(|it| own.executable.starts_with(it))?;
    (!other.executable.starts_with(directory)).then_some(directory)
}

pub(super) fn own_paths(binaries: Both<&BenchBinary>, side: Side) -> OwnPaths {
    let sources = &*binaries[side].source_root;
    OwnPaths::new([own_directory(binaries, side).unwrap_or(sources)])
}

/// The names of the variables that cargo sets differently, by `[env]` or for a build script.
fn changed_variables(binaries: Both<&BenchBinary>) -> BTreeSet<String> {
    /// A package's version is part of the hash in its `OUT_DIR`.
    static UNIT_HASH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[-/][0-9a-f]{16}/").expect("the pattern is valid"));
    let Both { base, head } = Both::from_fn(|side| {
        let (binary, paths) = (binaries[side], own_paths(binaries, side));
        let plain = |value: &OsStr| {
            let blanked = paths.blanked(value.as_encoded_bytes());
            match *blanked == *value.as_encoded_bytes() {
                true => blanked.into_owned(),
                false => UNIT_HASH.replace_all(&blanked, b"/").into_owned(),
            }
        };
        // What the loader finds by this one is compared by itself.
        let variables = binary.env.iter().filter(|it| it.0 != "LD_LIBRARY_PATH");
        let variables =
            variables.map(|(name, it)| (name.to_string_lossy().into_owned(), plain(it)));
        let runner = binary.runner.join(OsStr::new(" "));
        // Of two values for one name, the later counts.
        let variables =
            BTreeMap::from_iter(variables.chain([("runner".to_owned(), plain(&runner))]));
        BTreeSet::from_iter(variables)
    });
    (base.symmetric_difference(&head).map(|it| it.0.clone())).collect()
}

/// A file that the build scripts wrote differently, or on one side only.
fn changed_output(binaries: Both<&BenchBinary>) -> Option<String> {
    let written = binaries.map(|binary| {
        let mut files = BTreeMap::<_, Vec<PathBuf>>::new();
        for (package, directory) in &binary.out_dirs {
            for entry in WalkDir::new(directory).min_depth(1).follow_links(true) {
                let path = match entry {
                    Ok(entry) => entry.into_path(),
                    Err(error) => error.path().unwrap_or(directory).to_owned(),
                };
                let relative = path.strip_prefix(directory).unwrap_or(&path).display();
                let name = format!("{package}'s OUT_DIR/{relative}");
                files.entry(name).or_default().push(path);
            }
        }
        files
    });
    let paths = Both::from_fn(|side| own_paths(binaries, side));
    let differs = |name: &&String| {
        let contents = Both::from_fn(|side| {
            let read = |path| {
                fs::read(path)
                    .ok()
                    .map(|it| paths[side].blanked(&it).into_owned())
            };
            Vec::from_iter(written[side].get(*name).into_iter().flatten().map(read))
        });
        contents.base != contents.head
    };
    let names = BTreeSet::from_iter(written.iter().flat_map(BTreeMap::keys));
    names.into_iter().find(differs).cloned()
}

/// A shared library that the loader finds differently for two dynamically linked binaries. `Err` if it
/// will not tell.
pub(super) fn changed_library(binaries: Both<&BenchBinary>) -> Result<Option<String>, ()> {
    let (base, head) = libraries(binaries.base)
        .zip(libraries(binaries.head))
        .ok_or(())?;
    let is_in = |list: &[PathBuf], path: &PathBuf| {
        list.contains(path) || list.iter().any(|it| files::are_equal(it, path))
    };
    let changed = (head.iter().find(|it| !is_in(&base, it)))
        .or_else(|| base.iter().find(|it| !is_in(&head, it)));
    Ok(changed.map(|it| it.file_name().unwrap_or_default().display().to_string()))
}

/// Asks the loader as `ldd` does. It prints `NAME => PATH (ADDRESS)` or `PATH (ADDRESS)`, and starts
/// nothing. A runner is left out, since the answer would be about that.
fn libraries(binary: &BenchBinary) -> Option<Vec<PathBuf>> {
    let output = Command::new(&binary.executable)
        .current_dir(&binary.package_dir)
        .envs(binary.env.clone())
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let paths = (text.lines())
        .filter_map(|line| line.rsplit_once(" (0x")?.0.rsplit(" => ").next())
        .filter(|path| path.contains('/'));
    let paths = Vec::from_iter(paths.map(|path| binary.package_dir.join(path.trim_start())));
    (!paths.is_empty() && !text.contains("not found")).then_some(paths)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A side in its own directory. In the variables and files, `@` stands for that.
    fn side(own: &Path, hash: char, variables: &str, written: &[(&str, &str)]) -> BenchBinary {
        let out_dir = own.join(format!("build/app-{}/out", hash.to_string().repeat(16)));
        let expand = |text: &str| text.replace('@', own.to_str().unwrap());
        fs::create_dir_all(&out_dir).unwrap();
        for (name, text) in written {
            fs::write(out_dir.join(name), expand(text)).unwrap();
        }
        let variables = variables.split(' ').filter_map(|it| it.split_once('='));
        let mut env = Vec::from_iter(variables.map(|(name, it)| (name.into(), expand(it).into())));
        env.push(("OUT_DIR".into(), out_dir.clone().into()));
        BenchBinary {
            executable: own.join("build/deps/work"),
            source_root: own.join("tree"),
            out_dirs: vec![("app".to_owned(), out_dir)],
            env,
            ..BenchBinary::default()
        }
    }

    #[test]
    fn variables_and_written_files_are_compared_without_each_sides_own_place() {
        let table = ("table", "1 @/tree");
        for (variables, written, variable, file) in [
            ("A=1 B=@/tree", &[table][..], None, None),
            ("A=2 A=1 B=@/tree", &[table], None, None),
            ("A=2 B=@/tree", &[table], Some("A"), None),
            ("A=1 B=@/tree/x", &[table], Some("B"), None),
            ("B=@/tree", &[table], Some("A"), None),
            (
                "A=1 B=@/tree",
                &[("table", "2 @/tree")],
                None,
                Some("table"),
            ),
            ("A=1 B=@/tree", &[table, ("new", "")], None, Some("new")),
            ("A=1 B=@/tree", &[], None, Some("table")),
        ] {
            let root = tempfile::tempdir().unwrap();
            let base = side(&root.path().join("00"), 'a', "A=1 B=@/tree", &[table]);
            let head = side(&root.path().join("wt"), 'b', variables, written);
            let found = find(Both::new(&base, &head), &[], None);
            assert_eq!(found.variable.as_deref(), variable, "{variables}");
            assert_eq!(found.file, file.map(|it| format!("app's OUT_DIR/{it}")));
        }
    }

    #[test]
    fn a_runner_in_the_repository_differs_if_any_file_but_a_source_does() {
        let root = tempfile::tempdir().unwrap();
        let sides = Both::new("00", "wt").map(|name| {
            let mut binary = side(&root.path().join(name), 'a', "", &[]);
            let script = binary.source_root.join("run.sh");
            files::make_room(&script).unwrap();
            fs::write(&script, "").unwrap();
            binary.runner = vec![script.into()];
            binary
        });
        let variable = |file: &str| {
            let files = [sides.each_ref().map(|it| it.source_root.join(file))];
            find(sides.each_ref(), &files, None).variable
        };
        assert_eq!(variable("run.sh").as_deref(), Some("runner"));
        assert_eq!(variable("src/lib.rs"), None);
    }

    #[test]
    fn only_cargos_own_files_are_sources() {
        for file in ["src/lib.rs", "a/src/b/c.rs", "tests/it.rs", "a/Cargo.toml"] {
            assert!(is_source(file.as_ref()), "{file}");
        }
        for file in [
            "README.md",
            "src/words.txt",
            "build.rs",
            "tests/corpus/a.rs",
        ] {
            assert!(!is_source(file.as_ref()), "{file}");
        }
    }
}
