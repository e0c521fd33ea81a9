//! What a first comparison costs beside one `cargo bench --no-run`. `make build-cost` runs this.

use std::path::Path;
use std::process::Command;

use scratch::{Outcome, PACKAGE, Scratch};

const MOST: f64 = 1.3;

/// Runs `command`, and returns how it ended and the CPU seconds of all its processes.
fn with_cpu_seconds(command: &mut Command) -> (Outcome, f64) {
    let used = || {
        // SAFETY: zeros are a valid `rusage`, which the call only writes to.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage
        };
        let times = [usage.ru_utime, usage.ru_stime];
        (times
            .iter()
            .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6))
        .sum::<f64>()
    };
    let before = used();
    let outcome = Outcome::of(command);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    (outcome, used() - before)
}

#[test]
#[ignore = "makes two optimised builds"]
fn a_first_comparison_costs_little_more_than_one_build() {
    let repo = Scratch::empty().with_registry();
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manifest = format!(
        "{PACKAGE}[[bench]]\nname = 'work'\nharness = false
         [dependencies]\nregex = '1'
         [dev-dependencies]\ntesting-b.path = '{}'",
        harness.display()
    );
    repo.write("Cargo.toml", &manifest);
    let library = "pub fn words() -> regex::Regex { regex::Regex::new(\"[a-z]+\").unwrap() }\n";
    repo.write("src/lib.rs", library);
    repo.write(
        "benches/work.rs",
        "#[testing_b::benchmark]
         fn count(b: &mut testing_b::B) {
             let words = app::words();
             b.iter(|| words.find_iter(\"one two three\").count());
         }
         testing_b::main!();",
    );
    repo.commit("v1");
    repo.write("src/lib.rs", &format!("{library}// An edit.\n"));

    let cpu_of =
        |program: &str, line: &str| with_cpu_seconds(repo.command(program).args(line.split(' ')));
    let diff = || {
        cpu_of(
            env!("CARGO_BIN_EXE_cargo-testb"),
            "diff --offline -threshold=50",
        )
    };
    let (_, plain) = cpu_of(env!("CARGO"), "bench --no-run --offline --bench work");
    let ((_, first), (again, second)) = (diff(), diff());
    let ratio = first / plain;
    println!("cargo bench --no-run: {plain:.1} s of CPU");
    println!("first diff: {first:.1} s, {ratio:.2} times that; second diff: {second:.1} s");
    assert!(again.compiled().is_empty(), "{}", again.stderr);
    assert!(ratio <= MOST);
}
