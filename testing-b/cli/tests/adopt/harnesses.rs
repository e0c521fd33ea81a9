//! Each harness's API, on the suites in `suites/`.

use std::process::Command;
use std::sync::LazyLock;

use scratch::{Outcome, Scratch, assert_has, cargo};

use crate::{column, names, project, suites};

#[path = "../../stand-ins/shared/names.rs"]
mod naming;

/// Gives commands their environment. They run in `suites/` itself.
static SETTING: LazyLock<Scratch> = LazyLock::new(|| project("suites"));

fn command(arguments: &str) -> Command {
    let mut command = SETTING.testb(&format!("--locked -benchtime=200x -benchmem {arguments}"));
    command.current_dir(suites());
    command
}

fn run(arguments: &str) -> Outcome {
    Outcome::of(&mut command(&format!("-cpu=1 {arguments}"))).exits(0)
}

fn own_main(trouble: &str) -> Outcome {
    Outcome::of(command("-cpu=1 -p modern --bench-target own_main").env("TROUBLE", trouble))
}

#[test]
fn each_loop_times_what_criterion_times() {
    let run = run("-p modern --bench-target loops");
    let mut expected = Vec::new();
    for group in ["Sync", "Async"] {
        let loops = "iter=11 large_drop=1 with_setup=101 batched=101 returned=1 by_ref=1 \
                     one_alive=0 three_alive=0 custom=0";
        expected.extend(loops.split(' ').map(|cell| format!("{group}/{cell}")));
        assert!(column(&run, "ns/op").contains(&format!("{group}/custom=7000")));
    }
    expected.push("In_runtime=1".into());
    assert_eq!(column(&run, "B/op"), expected);
}

#[test]
fn ids_become_names_and_throughput_becomes_columns() {
    let run = run("-p modern --bench-target declared");
    let ids = [
        "Plain_id",
        "Input/8",
        "Group1/owned",
        "Group1/16",
        "Group1/unsized/x",
    ];
    assert_eq!(names(&run)[..5], ids);
    let bytes = ["Rate/bytes=64.00", "Rate/decimal=64.00", "Rate/both=64.00"];
    assert_eq!(column(&run, "MB/s"), bytes);
    let elements = ["Rate/elements=4000000", "Rate/both=4000000"];
    assert_eq!(column(&run, "elems/s"), elements);
    assert_eq!(column(&run, "bits/s"), ["Rate/bits=8000000"]);
    assert_has(&run.stdout, "pkg: modern\n");
}

#[test]
fn patterns_match_level_by_level() {
    let run =
        run("-p modern --bench-target declared -bench=^BenchmarkRate$/^b -skip=/bits -count=2");
    assert_eq!(
        names(&run),
        ["Rate/bytes", "Rate/bytes", "Rate/both", "Rate/both"]
    );
}

#[test]
fn what_cannot_be_honoured_is_said() {
    let run = own_main("loops").exits(0);
    assert_eq!(
        names(&run),
        ["First", "Ticks/iter", "Ticks/custom", "Exact"]
    );
    assert_eq!(column(&run, "B/op").len(), 4);
    assert_eq!(run.stdout.matches("PASS\n").count(), 1);
    let notes = run.stderr;
    assert_has(&notes, "`own_main::Ticks`. Wall time is measured instead");
    assert_has(&notes, "BenchmarkFirst has several timing loops");
}

#[test]
fn a_panic_fails_a_hand_written_main() {
    let run = own_main("benchmark").exits(1);
    assert_has(&run.stdout, "--- FAIL: BenchmarkFirst");
    assert_eq!(names(&run), ["Ticks/iter", "Ticks/custom", "Exact"]);

    let run = own_main("setup").exits(1);
    assert_eq!(names(&run), ["First"]);
    assert!(!run.stdout.contains("PASS"));
}

#[test]
fn each_cpu_value_sizes_the_suites_rayon() {
    let mut command = command("-p modern --bench-target own_main -bench=First -cpu=1,3");
    let run = Outcome::of(&mut command).exits(0);
    assert_eq!(names(&run), ["First", "First-3"]);
    let output = run.stdout + &run.stderr;
    assert_has(&output, "rayon would start 1");
    assert_has(&output, "rayon would start 3");
}

#[test]
fn the_builders_of_criterion_0_3_run() {
    let run = run("-p legacy");
    let rates =
        "Pair/first=32.00 Pair/second=32.00 Texts/length/\"a\"=1.00 Texts/length/\"bcd\"=3.00";
    assert_eq!(column(&run, "MB/s").join(" "), rates);
    let bytes = "One/size=4 Over/1=1 Over/2=2 Functions/left=3 Functions/right=3 Large_setup=5";
    assert_eq!(column(&run, "B/op")[5..].join(" "), bytes);
}

#[test]
fn bench_attributes_and_bencher_groups_run() {
    let run = run("-p functions -v");
    let bytes = "WithBytes=1 Fallible=2 Outer/InnerMost/Deep=3 Tests/InLibrary=5 Codec/Decode=9 \
                 ShortText=7 Size11=11";
    assert_eq!(column(&run, "B/op").join(" "), bytes);
    assert_eq!(column(&run, "MB/s").len(), 2);
    for name in ["Ignored", "ReturnsEarly", "Size111"] {
        assert_has(&run.stdout, &format!("--- SKIP: Benchmark{name}\n"));
    }

    let mut command = command("-p functions -bench=Fallible");
    let run = Outcome::of(command.env("TROUBLE", "no luck")).exits(1);
    assert_has(&run.stdout, "--- FAIL: BenchmarkFallible");
    assert_has(&run.stderr, "no luck");
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn an_adopted_suite_is_profiled() {
    let directory = tempfile::tempdir().unwrap();
    let mut command = command("-p functions --bench-target grouped -memprofilerate=1");
    let flags = ["-memprofile=heap.pprof", "-outputdir"];
    Outcome::of(command.args(flags).arg(directory.path())).exits(0);

    let top = Outcome::of(SETTING.tool("top heap.pprof").current_dir(&directory));
    assert_has(&top.exits(0).stdout, "functions::allocate");
}

/// Shows that the suites are valid, that their names are right, and that the user's builds are
/// left alone.
#[test]
fn the_real_harnesses_have_the_same_benchmarks_and_are_not_rebuilt() {
    let real = |arguments: &str| {
        let mut cargo = SETTING.command(cargo());
        (cargo.args(["bench", "--locked", "--profile=dev", "--workspace"]))
            .args(arguments.split(' '))
            .current_dir(suites())
            .env("RUSTC_BOOTSTRAP", "1");
        Outcome::of(&mut cargo).exits(0)
    };
    let listed = |target: &str, name: fn(&str) -> String| -> Vec<String> {
        let output = real(target).stdout;
        output.lines().filter_map(listed_id).map(name).collect()
    };
    let criterion = "--bench=builders --bench=declared --bench=loops --bench=own_main -- --list";
    let mut theirs = listed(criterion, naming::from_id);
    theirs.extend(listed(
        "--lib --bench=attribute -- --list",
        naming::from_path,
    ));
    theirs.extend(listed("--bench=grouped", naming::from_path));
    theirs.sort();
    assert_eq!(theirs.len(), 54);

    let output = run("--workspace -list=.").stdout;
    let mut ours: Vec<_> = output
        .lines()
        .filter(|line| line.starts_with("Benchmark"))
        .collect();
    ours.sort();
    assert_eq!(ours, theirs);

    let later = real(criterion);
    assert!(!later.stderr.contains("Compiling"), "{}", later.stderr);
    assert_has(&later.stdout, "plain id: benchmark");
}

/// The bencher crate has no list, and prints a line for each result instead.
fn listed_id(line: &str) -> Option<&str> {
    let listed = (line.strip_suffix(": benchmark")).or_else(|| line.strip_suffix(": bench"));
    listed.or_else(|| Some(line.strip_prefix("test ")?.split_once(" ... ")?.0.trim()))
}
