//! Changes that are not in the binary: in the files that it reads, and the libraries that it loads.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::effects::Access;
use super::graph::Graph;
use super::image::Kind;
use crate::build::BenchBinary;
use crate::compare::{Options, Pair};
use crate::model::Both;

/// Files that are written for the compiler or for people, and are seldom a benchmark's input.
const SOURCE_EXTENSIONS: [&str; 2] = ["rs", "md"];
const SOURCE_NAMES: [&str; 7] = [
    "Cargo.toml",
    "Cargo.lock",
    "LICENSE",
    "COPYING",
    "README",
    "CHANGELOG",
    ".git",
];

/// What differs outside two binaries.
#[derive(Clone, Copy)]
pub(super) struct Outside {
    /// What code must be able to do to read a file that differs. `None` if none does.
    pub(super) readers: Option<Access>,
    pub(super) libraries_differ: bool,
}

/// What code must be able to do to read one of `files`.
pub(super) fn readers(files: &[Both<PathBuf>], graphs: Both<&Graph<'_>>) -> Option<Access> {
    let nodes = graphs.iter().flat_map(|graph| &graph.nodes);
    let data = Vec::from_iter(nodes.filter(|it| it.kind != Kind::Code).map(|it| it.bytes));
    let is_named = |file: &Path| {
        let finder = memmem::Finder::new(file.file_name().unwrap_or_default().as_encoded_bytes());
        data.iter().any(|bytes| finder.find(bytes).is_some())
    };
    match files
        .iter()
        .any(|file| !is_source(&file.head) || is_named(&file.head))
    {
        true => Some(Access::OPENS),
        false => (!files.is_empty()).then_some(Access::LISTS),
    }
}

fn is_source(file: &Path) -> bool {
    let name = file.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let has_extension = |it| file.extension().is_some_and(|extension| extension == it);
    // What a build script writes may be read at run time.
    name != "build.rs"
        && (SOURCE_EXTENSIONS.into_iter().any(has_extension)
            || SOURCE_NAMES.iter().any(|start| name.starts_with(start))
            || file
                .parent()
                .is_some_and(|it| it.ends_with(".github/workflows")))
}

/// Whether one of `files` is opened while each pair runs an iteration, or that cannot be told.
#[cfg(target_os = "linux")]
pub(super) fn is_any_opened(files: &[Both<PathBuf>], pairs: &[&Pair], options: &Options) -> bool {
    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
    use rustix::io::Errno;

    use crate::model::Side;

    let watch = |side: Side| {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        for file in files.iter().map(|it| &it[side]).filter(|it| it.exists()) {
            inotify::add_watch(&events, file, WatchFlags::OPEN).ok()?;
        }
        let leaves = pairs.iter().map(|pair| &pair.sides[side].leaf);
        pairs[0].sides[side]
            .program
            .run_once(leaves, options)
            .ok()?;
        Some(rustix::io::read(&events, &mut [0; 1024]) != Err(Errno::AGAIN))
    };
    !pairs.is_empty()
        && Side::BOTH
            .into_iter()
            .any(|side| watch(side) != Some(false))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn is_any_opened(_: &[Both<PathBuf>], _: &[&Pair], _: &Options) -> bool {
    true
}

/// Whether the loader gives the two binaries different shared libraries, or will not tell.
pub(super) fn libraries_differ(binaries: Both<&BenchBinary>) -> bool {
    let Both {
        base: Some(base),
        head: Some(head),
    } = binaries.map(libraries)
    else {
        return true;
    };
    let is_same = |(base, head): (&PathBuf, &PathBuf)| {
        base == head || matches!((fs::read(base), fs::read(head)), (Ok(a), Ok(b)) if a == b)
    };
    base.len() != head.len() || !base.iter().zip(&head).all(is_same)
}

/// Asks the loader as `ldd` does. It prints `NAME => PATH (ADDRESS)`, and starts nothing.
fn libraries(binary: &BenchBinary) -> Option<Vec<PathBuf>> {
    let output = binary
        .command()
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let paths = text
        .lines()
        .filter_map(|line| line.split_once(" => ")?.1.rsplit_once(" ("));
    let paths = Vec::from_iter(paths.map(|(path, _)| binary.package_dir.join(path)));
    (!paths.is_empty()).then_some(paths)
}
