use super::*;

/// Returns the run, and the names of the benchmarks that were called.
fn run_tree(args: &str) -> (Run, Vec<String>) {
    let called = Mutex::new(Vec::new());
    let note = |b: &mut B| lock(&called).push(b.name().replace("Benchmark", ""));
    let mut suite = suite(&FakeClock::default());
    for name in ["A", "AB", "C", "D"] {
        suite = suite.benchmark(format!("Benchmark{name}"), move |b| {
            note(b);
            if name == "A" {
                b.run("x", note);
                b.run("y z", note);
            }
        });
    }
    (Run::of(suite, args), called.into_inner().unwrap())
}

#[test]
fn without_a_bench_flag_each_benchmark_runs_once() {
    let (run, called) = run_tree("-count=3 -cpu=1,2 -benchtime=5s");
    assert_eq!(called, ["A", "A/x", "A/y_z", "AB", "C", "D"]);
    assert_eq!((&*run.stderr, run.code), ("", 0));
}

#[test]
fn nextest_can_list_and_run_one() {
    let (listing, called) = run_tree("--list --format terse");
    assert_eq!(
        listing.lines(),
        ["A", "AB", "C", "D"].map(|name| format!("Benchmark{name}: benchmark"))
    );
    assert!(called.is_empty());
    assert_eq!(run_tree("--list --format terse --ignored").0.stdout, "");
    assert_eq!(
        run_tree("--exact BenchmarkA --nocapture").1,
        ["A", "A/x", "A/y_z"]
    );
}

#[test]
fn the_order_of_alternatives_does_not_matter() {
    for pattern in ["C/x|C", "C|C/x"] {
        assert_eq!(
            run_tree(&format!("-bench={pattern} -benchtime=1x"))
                .0
                .lines(),
            ["BenchmarkC 1", "PASS"]
        );
        assert!(
            !run_tree(&format!("-skip={pattern}"))
                .1
                .contains(&"C".to_owned())
        );
    }
}

#[test]
fn a_filter_that_matches_nothing_warns() {
    for pattern in ["Nope", "C/x"] {
        let (run, _) = run_tree(&format!("-bench={pattern}"));
        assert_eq!((&*run.stdout, run.code), ("PASS\n", 0));
        assert_eq!(
            run.stderr,
            format!("Warning: no benchmark matches -bench=\"{pattern}\"\n")
        );
    }
    assert_eq!(run_tree("-bench=A/x -benchtime=1x").0.stderr, "");
}

#[test]
fn a_bad_pattern_is_refused_before_anything_runs() {
    for flag in ["bench", "skip", "list"] {
        let (run, called) = run_tree(&format!("-{flag}=("));
        assert_eq!((&*run.stdout, run.code, called.len()), ("", 1, 0));
        assert!(
            run.stderr.contains(&format!("-test.{flag} (\"(\")")),
            "{run:?}"
        );
    }
}

#[test]
fn a_shuffle_seed_repeats_and_moves_only_the_top_level() {
    let (run, called) = run_tree("-shuffle=42");
    assert_eq!(run.lines()[0], "-test.shuffle 42");
    assert_eq!(called, ["C", "A", "A/x", "A/y_z", "D", "AB"]);
    assert_ne!(called, run_tree("-shuffle=43").1);
}

#[test]
fn help_names_every_flag() {
    let (run, called) = run_tree("-h");
    assert_eq!((run.code, called.len()), (0, 0));
    let flags = "bench skip benchtime benchmem count cpu v list short shuffle failfast timeout \
                 cpuprofile memprofile memprofilerate outputdir maxwall metrics json";
    for flag in flags.split(' ') {
        assert!(run.stdout.contains(&format!("\n  -{flag} ")), "{flag}");
    }
}

#[test]
fn listall_names_what_a_run_would_measure() {
    let names = |args| {
        run_tree(args)
            .0
            .stdout
            .replace("Benchmark", "")
            .replace('\n', " ")
    };
    assert_eq!(names("-listall"), "A/x A/y_z AB C D ");
    assert_eq!(names("-listall -bench=A/. -skip=/x"), "A/y_z ");
}

#[test]
fn libtests_skip_is_plain_text_in_the_whole_name() {
    for skip in ["--skip .", "--skip=.", "--skip=(", "--skip=A|C"] {
        assert_eq!(run_tree(skip).1.len(), 6, "{skip}");
    }
    assert_eq!(
        run_tree("--skip=y_ --skip C -skip=D$").1,
        ["A", "A/x", "AB"]
    );
    assert_eq!(run_tree("--exact --skip=BenchmarkA").1, ["AB", "C", "D"]);
}
