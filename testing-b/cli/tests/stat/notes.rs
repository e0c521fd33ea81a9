//! What `stat` adds to benchstat's tables: notes, colour and the gate.

use std::fs;

use scratch::{Outcome, command, tool};

use crate::{DATA, compared, testb};

fn compare(flags: &[&str], old: &str, new: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, old).unwrap();
    let old = format!("old={}", file.path().display());
    testb(&[&["stat"], flags, &[&old, "new=-"]].concat(), new)
}

/// Six samples from `first` up, each made into lines by `lines`.
fn samples(first: u32, lines: impl Fn(u32) -> String) -> String {
    (first..first + 6).map(lines).collect()
}

#[test]
fn a_printed_key_is_named_with_its_cure() {
    let run = |first| {
        samples(first, |ns| {
            format!("seed: {ns}7\nBenchmarkSum-2 1 {ns} ns/op\n")
        })
    };
    let scattered = compare(&[], &run(100), &run(200));
    assert_eq!(scattered.stdout.matches("sec/op").count(), 12);
    assert_eq!(
        scattered.stderr,
        "Note: `seed:` changes from one sample to the next, so each sample gets a table of its own. \
         If a benchmark prints that line, use -ignore seed\n"
    );
    let cured = compare(&["-ignore=seed"], &run(100), &run(200));
    assert!(cured.stderr.is_empty() && cured.stdout.contains("(p=0.002 n=6)"));
}

#[test]
fn a_key_printed_once_in_the_middle_of_a_run_is_named() {
    let run = |seed| format!("BenchmarkA 1 1 x\nseed: {seed}\nBenchmarkB 1 1 x\n");
    assert_eq!(
        compare(&["-ignore=os"], &run(1), &run(2)).stderr,
        "Note: old and new have benchmarks that are not compared, because `seed:` differs \
         (\"1\" and \"2\"). To compare them, use -ignore os,seed\n"
    );
    let noted = |word| format!("note: {word}\nBenchmarkA 1 1 x\n");
    assert_eq!(compare(&[], &noted("on"), &noted("off")).stderr, "");
}

#[test]
fn a_number_that_passes_for_a_cpu_count_is_named_where_it_matters() {
    let one_cpu = "BenchmarkHash/sha-256 1 1 x\nBenchmarkHash/sha-512 1 2 x\n";
    let two_cpus = one_cpu.replace(" 1 1", "-2 1 1").replace(" 1 2", "-2 1 2");
    let note = "Note: the -256 of Hash/sha-256 is read as a CPU count, the key /gomaxprocs";
    for (flag, new, is_noted) in [
        ("-ignore=", one_cpu, false),
        ("-ignore=/gomaxprocs", one_cpu, true),
        ("-filter=.name:Hash", one_cpu, true),
        ("-ignore=", &two_cpus, true),
    ] {
        let err = compare(&[flag], one_cpu, new).stderr;
        assert_eq!(
            (err.starts_with(note), err.is_empty()),
            (is_noted, !is_noted),
            "{flag}: {err}"
        );
    }
    assert_eq!(
        compare(&["-ignore=/gomaxprocs"], &two_cpus, &two_cpus).stderr,
        ""
    );
}

#[test]
fn significant_changes_are_coloured_unless_no_color_is_set() {
    let text = |files: [&str; 2], no_color: &str| {
        let mut command = command(tool());
        command.current_dir(DATA).arg("stat").args(files);
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        Outcome::of(&mut command).stdout
    };
    let faster = text(["old.txt", "new.txt"], "");
    assert!(faster.contains("\x1b[32m-20.41%\x1b[0m") && !faster.contains("m~"));
    assert_eq!(
        anstream::adapter::strip_str(&faster).to_string(),
        compared("text")
    );
    assert!(text(["new.txt", "old.txt"], "").contains("\x1b[31m+25.6"));
    assert_eq!(text(["old.txt", "new.txt"], "1"), compared("text"));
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
fn the_gate_fails_a_significant_change_for_the_worse_past_its_threshold() {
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
         Regression: C-2 of p changed by +∞% in allocs/op in new, past the threshold of 9.5%\n"
    );
}

#[test]
fn a_gate_that_cannot_fail_says_so() {
    let slow = samples(200, |ns| format!("BenchmarkA 1 {ns} ns/op\n"));
    let few = compare(&["-threshold=5"], "BenchmarkA 1 100 ns/op", &slow);
    assert_eq!(few.code, Some(0));
    assert!(
        few.stderr
            .contains("1 of 1 comparisons have too few samples"),
        "{}",
        few.stderr
    );
    let apart = compare(&["-threshold=5"], "BenchmarkB 1 100 ns/op", &slow);
    assert_eq!(apart.code, Some(1));
    assert!(
        apart.stderr.contains("nothing to judge"),
        "{}",
        apart.stderr
    );
}

#[test]
fn the_gate_names_what_it_could_not_pair() {
    let old = "BenchmarkA 1 1 ns/op\nBenchmarkGone 1 1 ns/op\nBenchmarkFree 1 0 ns/op\n".repeat(6);
    let new = "BenchmarkA 1 1 ns/op\nBenchmarkFree 1 90 ns/op\n".repeat(6);
    assert_eq!(
        compare(&["-threshold=5"], &old, &new).stderr,
        "Warning: -threshold cannot judge results that are on one side of a table only: Gone, Free\n"
    );
    assert_eq!(
        compare(&["-threshold=Gone|Free:off"], &old, &new).stderr,
        ""
    );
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
        let run = compare(&["-threshold=0"], &old.repeat(6), &new);
        assert_eq!(run.code, Some(0), "{}", run.stdout);
        assert_eq!(
            run.stdout.matches("~ (p=1.000").count(),
            2,
            "{}",
            run.stdout
        );
    }
}
