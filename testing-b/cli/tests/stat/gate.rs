//! `stat -threshold`: its exit code, and its last line.

use scratch::{Outcome, assert_has};
use serde_json::json;

use crate::notes::{compare, samples};
use crate::testb;

pub(crate) const PASS: i32 = 0;
pub(crate) const FAIL: i32 = 1;
pub(crate) const INCOMPLETE: i32 = 2;

/// Checks the code, the last line's first word, and that standard error has `said`.
#[track_caller]
pub(crate) fn assert_ends(run: Outcome, code: i32, said: &str) {
    let stderr = run.exits(code).stderr;
    let word = ["PASS: ", "FAIL: ", "INCOMPLETE: "][code as usize];
    assert!(stderr.lines().last().unwrap().starts_with(word), "{stderr}");
    assert_has(&stderr, said);
}

#[track_caller]
pub(crate) fn assert_judged(old: &str, new: &str, code: i32, said: &str) {
    assert_ends(compare(&["-threshold=5"], old, new), code, said);
}

/// Six close samples of a benchmark.
fn timed(name: &str, ns: u32) -> String {
    samples(ns, |ns| format!("Benchmark{name} 1 {ns} ns/op\n"))
}

fn listed(values: &[f64], unit: &str) -> String {
    String::from_iter(
        values
            .iter()
            .map(|it| format!("BenchmarkA 1 {it} {unit}\n")),
    )
}

/// `A` takes 10% longer, `B` 20% less, and `C` starts to allocate and to miss less.
fn gated(flag: &str) -> Outcome {
    let run = |[a, b, allocations, misses]: [u32; 4]| {
        samples(0, |_| {
            format!(
                "pkg: p\nBenchmarkA-2 1 {a} ns/op {} MB/s\nBenchmarkB-2 1 {b} ns/op\n\
                 BenchmarkC-2 1 {allocations} allocs/op {misses} misses/op\n",
                11_000 / a
            )
        })
    };
    compare(&[flag], &run([100, 100, 0, 9]), &run([110, 80, 1, 3]))
}

#[test]
fn a_significant_change_for_the_worse_fails_past_its_threshold() {
    for (flag, code) in [
        ("-format=text", 0),
        ("-threshold=50", 1),
        ("-threshold=9,allocs/op=off", 1),
        ("-threshold=10,allocs/op=off", 0),
        ("-threshold=sec/op=11,allocs/op=off", 0),
        ("-threshold=0,A$:ns/op=11,C$:off", 0),
        ("-threshold=0,B$:ns/op=11,C$:off", 1),
        ("-threshold=-1", 2),
    ] {
        let run = gated(flag);
        assert_eq!(run.code, Some(code), "{flag}: {}", run.stderr);
    }
    let run = gated("-threshold=9.5,Absent:5");
    assert_eq!(run.stdout, gated("-format=text").stdout);
    assert_eq!(
        run.stderr,
        "Warning: no result matches Absent of -threshold\n\
         Regression: A-2 of p changed by +10.00% in sec/op in new, past the threshold of 9.5%\n\
         Regression: C-2 of p changed by +∞% in allocs/op in new, past the threshold of 9.5%\n\
         FAIL: 2 benchmarks past the threshold\n"
    );
}

#[test]
fn a_rate_must_not_fall_and_an_unknown_unit_must_not_move() {
    let [high, low] = [100.0, 50.0].map(|it| [it; 6]);
    for (unit, falling, rising) in [
        ("ops/ms", FAIL, PASS),
        ("qps", FAIL, PASS),
        ("size-B", PASS, FAIL),
        ("score", INCOMPLETE, FAIL),
    ] {
        let (high, low) = (listed(&high, unit), listed(&low, unit));
        assert_judged(&high, &low, falling, "");
        assert_judged(&low, &high, rising, "");
        assert_judged(&high, &high, PASS, "");
    }
    let (high, low) = (listed(&high, "score"), listed(&low, "score"));
    assert_judged(&high, &low, INCOMPLETE, "No direction for score");
    assert_judged(&high, &(low + "Unit score better=lower\n"), PASS, "");
}

#[test]
fn the_whole_interval_must_be_past_the_threshold() {
    let old = listed(&[100.0; 6], "ns/op");
    let new = |least| listed(&[least, least, 107.0, 107.0, 108.0, 108.0], "ns/op");
    assert_judged(&old, &new(106.0), FAIL, "+7.00%");
    assert_judged(&old, &new(103.0), PASS, "may be worse by up to +8.00%");
}

#[test]
fn a_failed_run_is_incomplete_on_either_side() {
    let good = timed("A-2", 1000);
    for (end, said) in [
        ("--- FAIL: BenchmarkB\nFAIL\n", ": B\n"),
        ("BenchmarkB-2   \t--- FAIL: BenchmarkB-2\n", ": B-2\n"),
        ("PASS\nFAIL\tp [build failed]\n", ": the run"),
        (
            "error: bench failed, to rerun pass `--bench b`\n",
            ": the run",
        ),
        ("error: could not compile `p` (bench \"b\")\n", ": the run"),
        ("test io::read ... FAILED\n", ": Io/Read"),
        ("test result: FAILED. 0 passed; 1 failed\n", ": the run"),
        (
            r#"{ "type": "test", "name": "b", "event": "failed" }"#,
            ": B",
        ),
        (r#"{"Action":"output","Output":"FAIL\n"}"#, ": the run"),
    ] {
        let bad = good.clone() + end;
        assert_judged(&good, &bad, INCOMPLETE, &format!("Failed in new{said}"));
        assert_judged(&bad, &good, INCOMPLETE, &format!("Failed in old{said}"));
    }
    let slow = timed("A-2", 3000) + "FAIL\n";
    assert_judged(&good, &slow, FAIL, "; new may lack results");
}

#[test]
fn a_missing_benchmark_passes_only_if_nothing_but_its_deletion_explains_it() {
    let (a, b) = (timed("A-2", 1000), timed("B/x-2", 1000));
    let run = |package: &str, body: &str| format!("goos: linux\npkg: {package}\n{body}PASS\n");
    let old = run("p", &format!("{a}{b}"));
    assert_judged(&old, &run("p", &a), PASS, "Removed in new: B/x-2 of p\n");
    assert_judged(&run("p", &a), &old, PASS, "Added in new: B/x-2 of p\n");
    let cut = run("p", &a).replace("PASS\n", "");
    for new in [
        cut.clone(),
        cut.clone() + &run("p", &a),
        format!("goos: linux\npkg: p\n{a}--- SKIP: BenchmarkB\nPASS\n"),
        run("p", &(a.clone() + &timed("B/x-4", 3000))),
        run("p", &format!("{a}seed: 7\n{b}")),
    ] {
        assert_judged(&old, &new, INCOMPLETE, "Lost in new: B/x-2 of p. ");
    }
    let packages = run("p", &a) + &run("q", &b);
    assert_judged(&packages, &run("p", &a), INCOMPLETE, "new: B/x-2 of q. ");
    assert_judged(&cut, &old, INCOMPLETE, "Cut short in old");
    let libtest =
        "running 1 test\ntest a ... bench: 100 ns/iter (+/- 1)\n\ntest result: ok. 0 passed\n";
    let mixed = format!("{libtest}b    time:   [1.0 ns 1.1 ns 1.2 ns]\n");
    assert_judged(
        &mixed.repeat(6),
        &libtest.repeat(6),
        INCOMPLETE,
        "Lost in new: B",
    );
    let both = a.clone() + &b;
    assert_judged(&both, &a, INCOMPLETE, "Lost in new: B/x-2. ");
    let excused = compare(&["-threshold=5,B:off"], &both, &a);
    assert_ends(excused, PASS, "1 result compared");
}

#[test]
fn a_result_that_is_lost_in_part_is_incomplete() {
    let a = timed("A", 1000);
    let with_memory = a.replace("ns/op", "ns/op 3 allocs/op");
    assert_judged(&with_memory, &a, INCOMPLETE, "No allocs/op in new: A. ");
    assert_judged(&a, &with_memory, PASS, "No base for allocs/op in new: A\n");
    let free = a.clone() + &"BenchmarkFree 1 0 ns/op\n".repeat(6);
    let costly = a.clone() + &timed("Free", 90);
    assert_judged(&free, &costly, INCOMPLETE, "No ns/op in new: Free");
    for line in [
        "BenchmarkA 1 3000",
        "BenchmarkB \thello\n 1 3000 ns/op",
        "BM_sort/8     3000 ns     3000 ns     1000",
        r#"{"reason":"benchmark-complete","id":"b","#,
    ] {
        assert_judged(
            &a,
            &(a.clone() + line),
            INCOMPLETE,
            "Unusable in new: 1 line",
        );
    }
    assert_judged(&a, &(a.clone() + "Benchmarks are done\n"), PASS, "");
}

#[test]
fn samples_that_could_hide_any_change_are_incomplete() {
    let one = |ns| format!("BenchmarkA 1 {ns} ns/op\n");
    for (old, new) in [
        (one(500), one(1500)),
        (one(500), one(500)),
        (one(500), timed("A", 1500)),
        (one(500).repeat(3), one(1500).repeat(3)),
    ] {
        assert_judged(&old, &new, INCOMPLETE, "Too few samples to judge new: A. ");
    }
    assert_judged(&one(500).repeat(4), &one(1500).repeat(4), FAIL, "+200");
    let a = timed("A", 1000);
    let never = compare(&["-threshold=5", "-alpha=0"], &a, &timed("A", 3000));
    assert_ends(never, INCOMPLETE, "Too few samples");
    for value in ["NaN", "Inf"] {
        let broken = one(7).replace('7', value).repeat(6);
        assert_judged(&a, &broken, INCOMPLETE, "");
        let [old, new] = [&a, &broken].map(|text| text.replace("ns/op", "x"));
        assert_judged(&old, &new, INCOMPLETE, "No finite x");
    }
}

#[test]
fn a_doubt_passes_up_to_eight_points_past_the_threshold() {
    let steady = [100.0; 6];
    for (unit, worst, code, said) in [
        ("ns/op", 104.0, PASS, "none past the threshold\n"),
        (
            "ns/op",
            113.0,
            PASS,
            "; A may be worse by up to +13.00% in sec/op\n",
        ),
        (
            "ns/op",
            114.0,
            INCOMPLETE,
            "Undecided: A may be worse by up to +14.00%",
        ),
        ("ns/op", 20.0, PASS, "none past the threshold\n"),
        ("MB/s", 80.0, INCOMPLETE, "up to +20.00% in B/s"),
        ("MB/s", 300.0, PASS, "none past the threshold\n"),
    ] {
        let new = [100.0, 100.0, 100.0, 100.0, worst, worst];
        assert_judged(&listed(&steady, unit), &listed(&new, unit), code, said);
    }
    let exact = |values| format!("Unit x assume=exact\n{}", listed(values, "x"));
    assert_judged(&exact(&[9.0]), &exact(&[9.0]), PASS, "");
    assert_judged(&exact(&[9.0]), &exact(&[10.0]), FAIL, "");
    assert_judged(
        &exact(&[9.0]),
        &exact(&[9.0, 30.0]),
        INCOMPLETE,
        "Undecided",
    );
}

#[test]
fn nothing_compared_and_any_error_are_incomplete() {
    let a = timed("A", 1000);
    assert_judged(&a, &timed("B", 1000), INCOMPLETE, "nothing to judge");
    assert_judged(&a, "FAIL\n", INCOMPLETE, "has no benchmark results");
    for (args, said) in [
        (&["old.txt"][..], "nothing to judge"),
        (&["old.txt", "absent.txt"], "cannot open absent.txt"),
        (&["-filter=(", "old.txt"], "syntax error"),
        (&["-filter=.name:No", "old.txt"], "no result passes"),
        (
            &["-filter=.name:Sort", "old.txt", "old.txt", "new=-"],
            "Filtered out in new",
        ),
    ] {
        let run = testb(&[&["stat", "-threshold=50"], args].concat(), &a);
        assert_ends(run, INCOMPLETE, said);
    }
}

/// One run of criterion, with 100 samples within 1% of `ns`.
fn criterion_run(ns: f64) -> String {
    let times = Vec::from_iter((0..100).map(|i| 2.0 * ns * (0.995 + f64::from(i) / 1e4)));
    let run = json!({
        "reason": "benchmark-complete", "id": "a", "unit": "ns",
        "iteration_count": vec![2; 100], "measured_values": times,
    });
    format!("{run}\n")
}

#[test]
fn the_samples_of_one_run_do_not_make_the_gate_sure() {
    let old = criterion_run(100.0);
    for (ns, code, said) in [
        (100.0, INCOMPLETE, "Not run again in new: A"),
        (101.0, PASS, "may be worse by up to +9."),
        (110.0, INCOMPLETE, "Too few runs to judge new: A"),
        (115.0, FAIL, "+15.00%"),
    ] {
        assert_judged(&old, &criterion_run(ns), code, said);
    }
    let table = compare(&[], &old, &criterion_run(110.0)).stdout;
    assert_has(&table, "(p=0.000 n=100) ¹");
    assert_has(&table, "need >= 4 runs");

    let runs = |all: [f64; 4]| all.map(criterion_run).concat();
    let old = runs([99.0, 100.0, 100.5, 101.0]);
    assert_judged(&old, &runs([109.0, 110.0, 110.5, 111.0]), FAIL, "+9.9");
    let unsteady = runs([95.0, 118.0, 120.0, 122.0]);
    assert_judged(&old, &unsteady, INCOMPLETE, "Undecided");
    assert_has(&compare(&[], &old, &unsteady).stdout, "~ (p=0.343 n=4)");
}

#[test]
fn an_old_result_meets_its_own_benchmark_among_cpu_counts() {
    let old = "test sha ... bench: 10 ns/iter (+/- 1)\ntest sha-2 ... bench: 90 ns/iter (+/- 1)\n";
    for new in [
        &[("Sha-2", 10), ("Sha-2-2", 90)][..],
        &[("Sha-2-2", 90), ("Sha-2", 10)],
        &[("Sha-4", 40), ("Sha-2-4", 400), ("Sha", 10), ("Sha-2", 90)],
    ] {
        let lines = new
            .iter()
            .map(|(name, ns)| format!("Benchmark{name} 1 {ns} ns/op\n"));
        let new = format!("pkg: p\n{}", String::from_iter(lines).repeat(6));
        let table = (compare(&["-threshold=0"], &old.repeat(6), &new).exits(PASS)).stdout;
        assert_eq!(table.matches("~ (p=1.000").count(), 2, "{table}");
    }
}
