//! What a function's name and file say: what it is called in any build, and whose it is.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The standard library, the harness, and the harnesses that it stands in for.
const LIBRARY_CRATES: [&str; 13] = [
    "std",
    "core",
    "alloc",
    "hashbrown",
    "compiler_builtins",
    "__rustc",
    "testing_b",
    "rayon",
    "rayon_core",
    "criterion",
    "bencher",
    "divan",
    "test",
];
/// The harness may lie anywhere, and its allocator's entry points get a line of the user's.
const HARNESS_PATHS: [&str; 2] = ["testing_b::", "__rustc::"];
/// Where the sources of the standard library, of downloaded crates and of the stand-ins lie.
static LIBRARY_FOLDERS: LazyLock<Regex> = LazyLock::new(|| {
    let folders = [
        r"/rustc/[0-9a-f]+/",
        r"/rust/deps/",
        r"/rustlib/src/",
        r"(^|/)library/(std|core|alloc)/src/",
        r"/registry/src/[^/]+/[^/]+-[0-9]+\.[^/]+/",
        r"/git/checkouts/",
        r"/vendor/[^/]+/src/",
        r"/(testing-b|testb)/carried/",
    ];
    Regex::new(&folders.join("|")).expect("the pattern is valid")
});

/// The name without what differs from build to build: hashes, and the numbers of closures and of
/// the optimiser's copies.
pub fn stable(name: &str) -> Cow<'_, str> {
    static UNSTABLE: LazyLock<Regex> = LazyLock::new(|| {
        let parts = [
            r"::h[0-9a-f]{16}\b",
            r"\[[0-9a-f]{8,16}\]",
            r"(\.(llvm|cold|part|isra|constprop|specialized)(\.[0-9A-F]+)?|\.[0-9]+)+$",
            r"(?<closure>\{closure#[0-9]+\})",
        ];
        Regex::new(&parts.join("|")).expect("the pattern is valid")
    });
    UNSTABLE.replace_all(name, |found: &regex::Captures<'_>| {
        found.name("closure").map_or("", |_| "{{closure}}")
    })
}

/// Whether a function is the user's own: not part of a library, a dependency or the harness.
pub fn is_users(name: &str, file: &str, is_in_program: bool) -> bool {
    // A file tells more than a name: the user's crate may be called `criterion`, and
    // `<u64 as From<Id>>::from` is theirs.
    let name_decides = file.is_empty() || HARNESS_PATHS.iter().any(|path| name.contains(path));
    if is_standard(name)
        || LIBRARY_FOLDERS.is_match(file)
        || (name_decides && is_named_for_library(name))
    {
        return false;
    }
    // Debug info for the C library names its files too, so only Rust counts in a shared library.
    name.contains("::") || (is_in_program && !file.is_empty())
}

/// Whether the name alone shows a function of the standard library. Its file may not, since the
/// optimiser can leave an inlined function with its caller's.
fn is_standard(name: &str) -> bool {
    // Another crate can implement such a trait only for its own types, and for a box or a pin of one.
    static STANDARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(<(std|core|alloc)::.* as (std|core|alloc)::[\w:]+>|std|core|alloc)::")
            .expect("the pattern is valid")
    });
    STANDARD.is_match(name)
        && !name.starts_with("<alloc::boxed::")
        && !name.starts_with("<core::pin::")
}

/// Whether a function that is not the user's belongs to the harness, or to one that it stands in for.
pub fn is_harness(name: &str) -> bool {
    static HARNESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^<?(testing_b|criterion2?|bencher|divan|test)::")
            .expect("the pattern is valid")
    });
    HARNESS.is_match(name)
}

/// Whether the name has a library's path. In `<Type as Trait>::f`, one of the two that is the
/// user's makes the function theirs.
fn is_named_for_library(name: &str) -> bool {
    let implemented = name.strip_prefix('<').and_then(|n| n.split_once(" as "));
    let paths = implemented.map_or([name, ""], <[&str; 2]>::from);
    let mut crates = (paths.into_iter())
        .filter_map(|path| path.split_once("::")?.0.rsplit(['<', '&', ' ', '[']).next())
        .peekable();
    // Only the standard library has methods such as `<str>::trim`.
    crates.peek().is_some() && crates.all(|it| LIBRARY_CRATES.contains(&it) || it.ends_with('>'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_what_differs_between_builds() {
        for (name, expected) in [
            ("app::scan::h0123456789abcdef", "app::scan"),
            ("app::scan::h0123456789abcdef.llvm.123", "app::scan"),
            ("app[1a2b3c4d5e6f7a8b]::scan.417", "app::scan"),
            ("app::scan::{closure#12}", "app::scan::{{closure}}"),
            ("inflate.part.0.cold", "inflate"),
            ("[libc.so.6]", "[libc.so.6]"),
            ("main.scan.func1", "main.scan.func1"),
            ("<[u8] as app::Hex>::hex", "<[u8] as app::Hex>::hex"),
        ] {
            assert_eq!(stable(name), expected);
        }
    }

    #[test]
    fn the_users_functions_are_told_by_name_and_file() {
        let registry = "/home/a/.cargo/registry/src/index/memchr-2.8.4/src/lib.rs";
        for (name, file, is_in_program, expected) in [
            ("app::scan", "/app/lib.rs", true, true),
            ("app::scan", "", true, true),
            ("c_helper", "/app/helper.c", true, true),
            ("<app::List as core::clone::Clone>::clone", "", true, true),
            ("<alloc::vec::Vec<T> as app::Sum>::sum", "", true, true),
            ("<T as alloc::string::ToString>::to_string", "", true, false),
            ("core::ptr::drop_in_place<app::List>", "", true, false),
            ("__rustc::__rust_alloc", "/app/bench.rs", true, false),
            ("testing_b::b::B::iter", "/testing-b/b.rs", true, false),
            ("next<u8>", "/rustc/1234/library/core/iter.rs", true, false),
            ("memchr::memchr", registry, true, false),
            ("malloc", "./malloc/malloc.c", false, false),
            ("memcpy", "", true, false),
            (
                "<core::str::Chars as core::iter::Iterator>::try_fold",
                "/app/lib.rs",
                true,
                false,
            ),
            ("core::str::next_code_point", "/app/lib.rs", true, false),
            ("<str>::trim", "", true, false),
            (
                "<u64 as core::convert::From<app::Id>>::from",
                "/app/lib.rs",
                true,
                true,
            ),
            ("index::lookup", "/app/registry/src/lib.rs", true, true),
            ("criterion::local", "/app/benches/criterion.rs", true, true),
            (
                "criterion::offer",
                "/cache/testing-b/carried/2f/stand-ins/a.rs",
                true,
                false,
            ),
            ("rayon::join", "/app/vendor/rayon/src/lib.rs", true, false),
            (
                "core::fmt::write",
                "/usr/src/rust/library/core/src/fmt.rs",
                true,
                false,
            ),
        ] {
            assert_eq!(is_users(name, file, is_in_program), expected, "{name}");
        }
    }
}
