//! Each harness's API, on the suites in `suites/`.

use std::process::Command;
use std::sync::LazyLock;

use scratch::{Outcome, Scratch, assert_has, cargo};

use crate::{column, divan_table, names, project, suites};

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
    // Of several loops the last is timed, in a second call.
    expected.insert(9, "Last_loop=2".into());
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
fn a_suites_own_measurement_takes_the_place_of_wall_time() {
    let run = own_main("").exits(0);
    assert_eq!(names(&run), ["First", "Exact"]);
    assert_eq!(
        column(&run, "half-ticks/op").join(" "),
        "Ticks/iter=6.000 Ticks/batched=10.00 Ticks/custom=2.000"
    );
    assert_eq!(column(&run, "B/op").len(), 5);
    assert_eq!(run.stdout.matches("PASS\n").count(), 1);
}

#[test]
fn criterion2s_own_loops_time_only_the_routine() {
    let run = run("-p forks");
    assert_eq!(column(&run, "B/op"), ["Wrapper=1", "Async_setup=1"]);
}

#[test]
fn each_loop_times_what_divan_times() {
    let run = run("-p attributes --bench-target bencher");
    let bytes = "Counted=0 CountedInputs=0 Local=1 LocalRefs=1 LocalValues=101 Plain=1 Refs=1 \
                 Routine=1 Scarce=0 Together=303 Troubled=0 Values=101";
    assert_eq!(column(&run, "B/op").join(" "), bytes);

    // The rates of one result share its time, so their ratios are those of the counts.
    let rate = |name: &str, unit| -> f64 {
        let cells = column(&run, unit);
        let cell = cells.iter().find_map(|cell| cell.strip_prefix(name));
        cell.unwrap().parse().unwrap()
    };
    let per_char = |name, unit| rate(name, unit) / rate(name, "chars/s");
    for (ratio, expected) in [
        (per_char("Counted=", "elems/s"), 2.0 / 3.0),
        (per_char("Counted=", "MB/s"), 1.0 / 3.0),
        (per_char("CountedInputs=", "elems/s"), 4.0),
    ] {
        assert!((ratio / expected - 1.0).abs() < 0.01, "{}", run.stdout);
    }
}

#[test]
fn a_panic_on_one_of_divans_threads_fails_that_benchmark() {
    let mut command = command("-cpu=1 -p attributes --bench-target bencher -bench=Troubled|Values");
    let run = Outcome::of(command.env("TROUBLE", "1")).exits(1);
    assert_has(&run.stdout, "--- FAIL: BenchmarkTroubled");
    assert_has(&(run.stdout.clone() + &run.stderr), "no luck");
    assert_eq!(names(&run), ["LocalValues", "Values"]);
}

#[test]
fn divans_options_name_and_choose_its_benchmarks() {
    let run = run("-p attributes --bench-target options -v");
    let bytes = "Numbers/4=4 Other_name=1 ShownByDebug/Large=9 ShownByDebug/Small=1 Texts/One=3 \
                 Texts/TwoWords=9 All/U32/2/3=24 Consts/2=2 Consts/16=16 Slow/Wanted=7 \
                 Team/Inherits/T=1=5 Team/Inherits/T=2=10 Team/Mod/Overrides=6 \
                 Types/NonZero<u8>=1 Types/Option<u8>=2 Types/U16=2";
    assert_eq!(column(&run, "B/op").join(" "), bytes);
    for name in ["ReturnsEarly", "Slow/Ignored"] {
        assert_has(&run.stdout, &format!("--- SKIP: Benchmark{name}\n"));
    }
}

#[test]
fn a_panic_fails_a_hand_written_main() {
    let run = own_main("benchmark").exits(1);
    assert_has(&run.stdout, "--- FAIL: BenchmarkFirst");
    assert_eq!(names(&run), ["Exact"]);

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
        // criterion2 refuses to list under `cargo bench`.
        let subcommand = match arguments.starts_with("--bench=second") {
            true => "test",
            false => "bench",
        };
        (cargo.args([subcommand, "--locked", "--profile=dev", "--workspace"]))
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
    theirs.extend(listed("--bench=second -- --list", naming::from_id));
    theirs.extend(listed("--bench=grouped", naming::from_path));
    let table = real("--bench=bencher --bench=options -- --sample-count=1").stdout;
    theirs.extend(naming::from_levels(&divan_table::levels(&table)));
    theirs.sort();
    assert_eq!(theirs.len(), 88);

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
