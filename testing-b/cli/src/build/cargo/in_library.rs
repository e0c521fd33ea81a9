//! Benchmarks inside a library or a program, where they can reach its private functions.
//!
//! There, `#[benchmark]` also defines an ignored unit test. The executable of the unit tests is
//! started so that only those run, and the first of them takes over the process as the harness's
//! `main` would. From then on it is a benchmark binary like any other.

use std::fs;
use std::io::{self, BufRead};
use std::path::Path;

use cargo_metadata::{Package, Target};
use testing_b_protocol::marks;

/// An executable of unit tests contains these bytes if it holds benchmarks.
pub(super) const MARK: &[u8] = marks::IN_LIBRARY.as_bytes();
/// What comes before the harness's arguments. Libtest takes all after `--` for filters, of which
/// only the first can match a test's name.
pub(super) const LIBTEST_ARGUMENTS: [&str; 6] = [
    "--ignored",
    "--nocapture",
    "--test-threads=1",
    "--format=terse",
    "--",
    marks::LIBRARY_TEST_PREFIX,
];

/// Reads past what libtest prints before the harness takes over: an empty line and `running N tests`.
pub(crate) fn skip_libtest_header(printed: &mut impl BufRead) -> io::Result<()> {
    for start in [b'\n', b'r'] {
        if printed.fill_buf()?.first() == Some(&start) {
            printed.skip_until(b'\n')?;
        }
    }
    Ok(())
}

/// Whether the sources of `target` seem to hold benchmarks. Only its executable can tell for sure,
/// but building the unit tests of every library would be slow.
pub(super) fn may_have_benchmarks(package: &Package, target: &Target) -> bool {
    if target.is_bench() || target.is_example() || target.is_test() || target.is_custom_build() {
        return false;
    }
    let root = target.src_path.as_std_path();
    let is_others = |path: &Path| {
        let is_root = |other: &Target| other != target && other.src_path == path;
        package.targets.iter().any(is_root) || path.ends_with("src/bin") || path.ends_with("target")
    };
    // A program in a single file has no modules beside it.
    let is_single_file = target.is_bin() && !root.ends_with("main.rs");
    let start = root.parent().filter(|_| !is_single_file).unwrap_or(root);
    let has_line = |test: fn(&str) -> bool| any_line(start, &is_others, test);
    // A program may use the harness in its own `main`, which is not for this command to run.
    has_line(is_benchmark_attribute)
        && (!target.is_bin() || has_line(|line| line.contains("cfg(test)")))
}

/// Whether a line of any Rust file at or under `path` passes `test`.
fn any_line(path: &Path, is_left_out: &dyn Fn(&Path) -> bool, test: fn(&str) -> bool) -> bool {
    if is_left_out(path) {
        return false;
    }
    if path.extension().is_some_and(|extension| extension == "rs") {
        return String::from_utf8_lossy(&fs::read(path).unwrap_or_default())
            .lines()
            .any(test);
    }
    let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
    entries.any(|entry| {
        // A link to a directory could lead in a circle.
        let is_link_to_directory = entry.path().is_symlink() && entry.path().is_dir();
        !is_link_to_directory && any_line(&entry.path(), is_left_out, test)
    })
}

/// Whether an attribute on this line, outside a comment, names `benchmark`.
fn is_benchmark_attribute(line: &str) -> bool {
    let code = line.split("//").next().unwrap_or_default();
    code.split("#[").skip(1).any(|attribute| {
        let inside = attribute.split([']', '"']).next().unwrap_or_default();
        (inside.split(|c: char| !c.is_alphanumeric() && c != '_')).any(|word| word == "benchmark")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_attribute_is_found_however_it_is_written() {
        for inside in [
            "benchmark",
            "testing_b::benchmark(args = [1])",
            "cfg_attr(test, benchmark)",
        ] {
            assert!(
                is_benchmark_attribute(&format!("mod b {{ #[inline] #[{inside}] fn f")),
                "{inside}"
            );
        }
        for (before, inside) in [
            ("/// ", "benchmark"),
            ("", "bench"),
            ("", "doc = \"benchmark\""),
        ] {
            assert!(
                !is_benchmark_attribute(&format!("{before}#[{inside}]")),
                "{inside}"
            );
        }
    }
}
