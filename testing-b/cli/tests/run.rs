//! `cargo testb` on a workspace that mixes testing-b targets with others.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assert_cmd::Command;
use assert_cmd::assert::Assert;
use serde_json::Value;

static WORKSPACE: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("run-workspace");
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let write = |path: &str, text: &str| {
        let path = root.join(path);
        // An untouched file spares the next test run a rebuild.
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    };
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
    let dependency = format!(
        "[dev-dependencies]\ntesting-b.path = '{}'\n",
        harness.display()
    );

    write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['alpha', 'beta', 'plain', 'inside', 'unbuildable']\n\
         default-members = ['alpha', 'beta', 'plain']",
    );
    fs::copy(harness.join("../Cargo.lock"), root.join("Cargo.lock")).unwrap();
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
    manifest("beta", &["one"], &dependency);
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
    manifest("unbuildable", &["one"], &dependency);
    bench("unbuildable/benches/one.rs", "one", "missing()");
    root
});

fn testb(flags: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-testb"));
    command
        .current_dir(&*WORKSPACE)
        .env("CARGO_TARGET_DIR", WORKSPACE.join("target"))
        .env_remove("TESTING_B_FLAGS")
        .args("testb --offline --profile=dev -benchtime=2x -cpu=1".split(' '))
        .args(flags.split_whitespace());
    command
}

fn stdout(run: &Assert) -> &str {
    str::from_utf8(&run.get_output().stdout).unwrap()
}

fn stderr(run: &Assert) -> &str {
    str::from_utf8(&run.get_output().stderr).unwrap()
}

/// The results and the packages' endings, without their timings.
fn outline(run: &Assert) -> String {
    let lines = stdout(run).lines().filter_map(|line| {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "2", ..] => name.strip_prefix("Benchmark").map(str::to_owned),
            [ending @ ("ok" | "FAIL"), package, _] => Some(format!("{ending} {package}")),
            _ => None,
        }
    });
    lines.collect::<Vec<_>>().join(", ")
}

#[test]
fn runs_only_testing_b_targets_and_ends_each_package() {
    let run = testb("-run=^$ -bench=. -benchmem").assert().success();
    assert_eq!(outline(&run), "One, Two, ok alpha, Three, ok beta");
    assert_eq!(stdout(&run).matches(" 64 B/op").count(), 3);
    assert!(stdout(&run).contains("PASS\nok  \talpha\t"));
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
        assert_eq!(
            outline(&testb(flags).assert().success()),
            expected,
            "{flags}"
        );
    }
}

#[test]
fn a_failure_fails_its_package_and_the_run() {
    let run = testb("-short").assert().code(1);
    assert_eq!(outline(&run), "One, FAIL alpha, Three, ok beta");
    assert!(stdout(&run).ends_with("\nFAIL\n"));
    assert_eq!(
        outline(&testb("-short -failfast").assert().code(1)),
        "One, FAIL alpha"
    );
    assert_eq!(
        outline(&testb("-count=many").assert().code(2)),
        "FAIL alpha"
    );
}

#[test]
fn only_no_match_anywhere_is_an_error() {
    let run = testb("-bench=Three").assert().success();
    assert!(!stderr(&run).contains("no benchmark matches"));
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
        let run = testb(flags).assert().code(1);
        assert!(stderr(&run).contains(message), "{}", stderr(&run));
    }
}

#[test]
fn json_has_one_start_and_one_ending_a_package() {
    let run = testb("-short")
        .env("TESTING_B_FLAGS", "-json")
        .assert()
        .code(1);
    let events: Vec<Value> = stdout(&run)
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

    let mut stat = Command::new(env!("CARGO_BIN_EXE_cargo-testb"));
    let table = stat
        .arg("stat")
        .write_stdin(stdout(&run))
        .assert()
        .success();
    assert!(stdout(&table).contains("pkg: beta") && stdout(&table).contains("\nThree "));
}

#[test]
#[cfg(target_os = "linux")]
fn profiles_land_where_the_user_stands_and_apart() {
    let profiles_of = |pattern: &str| {
        let here = tempfile::tempdir_in(&*WORKSPACE).unwrap();
        let flags = format!("-memprofile=mem.pprof -bench={pattern}");
        testb(&flags).current_dir(&here).assert().success();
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
    let run = testb("-p inside -bench=Private -benchmem")
        .assert()
        .success();
    assert_eq!(outline(&run), "Private/size=8, ok inside");
    assert!(stdout(&run).starts_with("goos: ") && stdout(&run).contains(" 8 B/op"));

    let run = testb("-p inside -listall -skip=Dies").assert().success();
    assert!(stdout(&run).starts_with("BenchmarkPrivate/size=8\nok "));
    let run = testb("-p inside -bench=size").assert().code(1);
    assert!(
        stderr(&run).contains("did you mean -bench='/size'?"),
        "{}",
        stderr(&run)
    );
}

#[test]
#[cfg(unix)]
fn a_process_that_dies_fails_the_benchmark_that_it_was_in() {
    for (how, status) in [("silently", "exit status 0"), ("killed", "signal 9")] {
        let run = testb(&format!("-p inside -bench=Dies/{how}"))
            .assert()
            .code(1);
        let failure = format!(
            "--- FAIL: BenchmarkDies/{how}\n    the process ended before the run was over\n{status}"
        );
        assert!(stdout(&run).starts_with(&failure), "{}", stdout(&run));
        assert_eq!(outline(&run), "FAIL inside");
    }
}

#[test]
fn a_failed_build_has_gos_events() {
    let run = testb("-p unbuildable -json").assert().code(1);
    let events: Vec<Value> = (stdout(&run).lines())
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
