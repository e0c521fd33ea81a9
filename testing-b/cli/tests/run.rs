//! `cargo testb` on a workspace that mixes testing-b targets with others.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use scratch::{Outcome, Scratch};
use serde_json::Value;

static WORKSPACE: LazyLock<Scratch> = LazyLock::new(|| {
    let repo = Scratch::lasting("run").with_real_harness();
    let write = |path: &str, text: &str| _ = repo.write(path, text);
    let manifest = |name: &str, benches: &[&str], rest: &str| {
        let mut text = format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2024'\n");
        for bench in benches {
            text += &format!("[[bench]]\nname = '{bench}'\nharness = false\n");
        }
        write(&format!("{name}/Cargo.toml"), &(text + rest));
        write(&format!("{name}/src/lib.rs"), "");
    };
    let bench = |path: &str, name: &str, body: &str| {
        let function =
            format!("fn {name}(b: &mut testing_b::B) {{ {body}; b.iter(|| vec![0_u8; 64]) }}");
        write(
            path,
            &format!("#[testing_b::benchmark]\n{function}\ntesting_b::main!();"),
        );
    };
    let dependency = "[dev-dependencies]\ntesting-b.path = '../../harness'\n";

    write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['alpha', 'beta', 'plain', 'inside', 'unbuildable']\n\
         default-members = ['alpha', 'beta', 'plain']",
    );
    let gate = format!("required-features = ['extra']\n[features]\nextra = []\n{dependency}");
    manifest("alpha", &["one", "two", "foreign", "gated"], &gate);
    bench(
        "alpha/benches/one.rs",
        "one",
        r#"assert!(std::fs::exists("benches/one.rs").unwrap())"#,
    );
    bench(
        "alpha/benches/two.rs",
        "two",
        r#"if testing_b::short() { b.fatal("asked to") }"#,
    );
    bench("alpha/benches/gated.rs", "gated", "()");
    write(
        "alpha/benches/foreign.rs",
        r#"fn main() { panic!("not testing-b") }"#,
    );
    write(
        "alpha/benches/libtest.rs",
        r#"compile_error!("needs nightly");"#,
    );
    manifest("beta", &["one"], dependency);
    bench("beta/benches/one.rs", "three", "()");
    manifest("plain", &["unrelated"], "");
    write(
        "plain/benches/unrelated.rs",
        r#"compile_error!("must not be built");"#,
    );
    write(
        "inside/Cargo.toml",
        &format!(
            "[package]\nname = 'inside'\nedition = '2024'\n[lib]\nbench = false\n{dependency}"
        ),
    );
    write("inside/src/lib.rs", include_str!("data/in-library.rs"));
    manifest("unbuildable", &["one"], dependency);
    bench("unbuildable/benches/one.rs", "one", "missing()");
    repo
});

fn command(flags: &str) -> Command {
    WORKSPACE.testb(&format!("testb -benchtime=2x -cpu=1 {flags}"))
}

fn testb(flags: &str) -> Outcome {
    Outcome::of(&mut command(flags))
}

/// The results and the packages' endings, without their timings.
fn outline(run: &Outcome) -> String {
    let lines =
        run.stdout.lines().filter_map(
            |line| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [name, "2", ..] => name.strip_prefix("Benchmark").map(str::to_owned),
                [ending @ ("ok" | "FAIL"), package, _] => Some(format!("{ending} {package}")),
                _ => None,
            },
        );
    lines.collect::<Vec<_>>().join(", ")
}

#[test]
fn runs_only_testing_b_targets_and_ends_each_package() {
    let run = testb("-run=^$ -bench=. -benchmem").exits(0);
    assert_eq!(outline(&run), "One, Two, ok alpha, Three, ok beta");
    assert_eq!(run.stdout.matches(" 64 B/op").count(), 3);
    assert!(run.stdout.contains("PASS\nok  \talpha\t"));
}

#[test]
fn selects_packages_targets_and_features() {
    for (flags, expected) in [
        ("-p b*", "Three, ok beta"),
        ("--manifest-path beta/Cargo.toml", "Three, ok beta"),
        (
            "--workspace --exclude alpha --exclude inside --exclude unbuildable",
            "Three, ok beta",
        ),
        ("-bench-target one", "One, ok alpha, Three, ok beta"),
        ("-p alpha --features extra Gated", "Gated, ok alpha"),
    ] {
        assert_eq!(outline(&testb(flags).exits(0)), expected, "{flags}");
    }
}

#[test]
fn a_failure_fails_its_package_and_the_run() {
    let run = testb("-short").exits(1);
    assert_eq!(outline(&run), "One, FAIL alpha, Three, ok beta");
    assert!(run.stdout.ends_with("\nFAIL\n"));
    assert_eq!(
        outline(&testb("-short -failfast").exits(1)),
        "One, FAIL alpha"
    );
    assert_eq!(outline(&testb("-count=many").exits(2)), "FAIL alpha");
}

#[test]
fn only_no_match_anywhere_is_an_error() {
    let run = testb("-bench=Three").exits(0);
    assert!(!run.stderr.contains("no benchmark matches"));
    for (flags, message) in [
        ("-bench=Four", "no benchmark matches `Four` in any target"),
        ("-list=Four", "no benchmark matches `Four` in any target"),
        ("-p plain", "no testing-b benchmarks"),
        ("-p gamma", "no package `gamma`"),
        (
            "-bench-target foreign",
            "no testing-b bench target `foreign`",
        ),
    ] {
        let run = testb(flags).exits(1);
        assert!(run.stderr.contains(message), "{}", run.stderr);
    }
}

#[test]
fn json_has_one_start_and_one_ending_a_package() {
    let run = Outcome::of(command("-short").env("TESTING_B_FLAGS", "-json")).exits(1);
    let events: Vec<Value> = run
        .stdout
        .lines()
        .map(|l| serde_json::from_str(l).unwrap())
        .collect();
    let frames: Vec<_> = (events.iter())
        .filter(|event| event["Test"].is_null() && event["Action"] != "output")
        .map(|event| [&event["Package"], &event["Action"]].map(|field| field.as_str().unwrap()))
        .collect();
    assert_eq!(
        frames,
        [
            ["alpha", "start"],
            ["alpha", "fail"],
            ["beta", "start"],
            ["beta", "pass"]
        ]
    );
    assert_eq!(
        events
            .iter()
            .filter(|event| event["Result"]["N"] == 2)
            .count(),
        2
    );

    let table = Outcome::with_input(&mut WORKSPACE.tool("stat"), &run.stdout).exits(0);
    assert!(table.stdout.contains("pkg: beta") && table.stdout.contains("\nThree "));
}

#[test]
#[cfg(target_os = "linux")]
fn profiles_land_where_the_user_stands_and_apart() {
    let profiles_of = |pattern: &str| {
        let here = tempfile::tempdir_in(&WORKSPACE.root).unwrap();
        let flags = format!("-memprofile=mem.pprof -bench={pattern}");
        Outcome::of(command(&flags).current_dir(&here)).exits(0);
        let mut names: Vec<_> = fs::read_dir(&here)
            .unwrap()
            .map(|f| f.unwrap().file_name())
            .collect();
        names.sort();
        names
    };
    assert_eq!(profiles_of("Two"), ["mem.pprof"]);
    assert_eq!(
        profiles_of("One|Three"),
        ["mem.alpha.one.pprof", "mem.beta.one.pprof"]
    );
}

#[test]
fn benchmarks_inside_a_library_run_like_any_other() {
    let run = testb("-p inside -bench=Private -benchmem").exits(0);
    assert_eq!(outline(&run), "Private/size=8, ok inside");
    assert!(run.stdout.starts_with("goos: ") && run.stdout.contains(" 8 B/op"));

    let run = testb("-p inside -listall -skip=Dies").exits(0);
    assert!(run.stdout.starts_with("BenchmarkPrivate/size=8\nok "));
    let run = testb("-p inside -bench=size").exits(1);
    assert!(
        run.stderr.contains("did you mean -bench='/size'?"),
        "{}",
        run.stderr
    );
}

#[test]
#[cfg(unix)]
fn a_process_that_dies_fails_the_benchmark_that_it_was_in() {
    for (how, status) in [("silently", "exit status 0"), ("killed", "signal 9")] {
        let run = testb(&format!("-p inside -bench=Dies/{how}")).exits(1);
        let failure = format!(
            "--- FAIL: BenchmarkDies/{how}\n    the process ended before the run was over\n{status}"
        );
        assert!(run.stdout.starts_with(&failure), "{}", run.stdout);
        assert_eq!(outline(&run), "FAIL inside");
    }
}

#[test]
fn a_failed_build_has_gos_events() {
    let run = testb("-p unbuildable -json").exits(1);
    let events: Vec<Value> = (run.stdout.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let mut actions: Vec<_> = events.iter().map(|event| &event["Action"]).collect();
    actions.dedup();
    assert_eq!(
        actions,
        ["build-output", "build-fail", "start", "output", "fail"]
    );
    assert!(events[0]["Output"].as_str().unwrap().contains("`missing`"));
    let last = events.last().unwrap();
    assert_eq!(
        [
            &last["Package"],
            &last["FailedBuild"],
            &events[0]["ImportPath"]
        ],
        ["unbuildable"; 3]
    );
}
