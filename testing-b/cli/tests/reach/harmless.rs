//! Edits that change no speed reach nothing.

use scratch::{BENCH, PACKAGE, Scratch};

use crate::{in_one_unit, routes};

/// It has panic locations, a jump table, a vtable with a `TypeId`, and a thread-local.
pub(crate) const LIBRARY: &str = r#"
#[derive(Debug)]
pub struct Bad(usize);
impl std::fmt::Display for Bad {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { write!(f, "bad at {}", self.0) }
}
impl std::error::Error for Bad {}
thread_local!(static CALLS: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });

pub fn run(program: &[u8]) -> Result<u64, Box<dyn std::error::Error>> {
    CALLS.set(CALLS.get() + 1);
    let mut stack = vec![CALLS.get(), 2];
    for (at, step) in program.iter().enumerate() {
        match step {
            b'a' => stack.push(stack[at]),
            b'b' => stack[0] *= stack.pop().unwrap(),
            b'c' => stack.reverse(),
            b'd' => assert!(stack.len() > 1, "too few: {stack:?}"),
            b'e' => stack.sort(),
            _ => return Err(Box::new(Bad(at))),
        }
    }
    Ok(stack[0])
}
"#;

pub(crate) const TESTS: &str = "
#[cfg(test)]
mod tests {
    #[test]
    fn it_runs() { assert_eq!(String::from(\"a new text\").len(), 10, \"a new message\"); }
}
";

const BENCHMARKS: &str = r#"
use testing_b::{B, benchmark, black_box};

#[benchmark]
fn run(b: &mut B) { b.iter(|| app::run(black_box(b"abcdef"))) }

#[benchmark(args = [1, 2])]
fn repeat(b: &mut B, count: usize) { b.iter(|| "a".repeat(count)) }

#[benchmark]
fn read(b: &mut B) {
    let text = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/input.txt")).unwrap();
    b.iter(|| app::run(&text))
}

testing_b::main!();
"#;

#[test]
fn lines_comments_docs_tests_versions_and_other_benchmarks_reach_nothing() {
    let project = in_one_unit(Scratch::new().with_real_harness());
    project
        .write("src/lib.rs", LIBRARY)
        .write("benches/work.rs", BENCHMARKS);
    project.write("input.txt", "abc").commit("base");

    let moved = LIBRARY
        .replace("    ", "\t")
        .replace("pub fn", "/// Runs it.\npub fn");
    let unused = "pub fn unused() -> String { format!(\"unused {}\", std::process::id()) }";
    // No loop: whether the compiler unrolls one can turn on the version in its symbols.
    let added =
        "#[testing_b::benchmark]\nfn added(b: &mut B) { b.iter(|| black_box(7_u64).count_ones()) }";
    project
        .write(
            "Cargo.toml",
            &format!("{PACKAGE}{BENCH}").replace("0.1.0", "0.22.0"),
        )
        .write(
            "src/lib.rs",
            &format!("// A comment.\n\n{unused}{moved}{TESTS}"),
        )
        .write("benches/work.rs", &format!("{added}\n{BENCHMARKS}"))
        .write("tests/new.rs", TESTS);
    let outcome = project.diff("-cpu=1 -benchtime=1x");
    assert_eq!(
        routes(&outcome),
        "Added Read Repeat/count=1 Repeat/count=2 Run"
    );
}
