//! These need valgrind.

use scratch::{Outcome, Scratch, assert_has, on_fake_clock};

use crate::{column, edit, program, results, testb, verdicts};

const COUNTS_ALONE: &str = "diff -format=json -metrics=instructions -threshold=ns/op=off";

#[test]
fn a_command_that_does_more_fails_on_counts_alone_and_the_line_is_named() {
    let repo = program("");
    repo.write("input", "spin 20000").commit("v1");
    edit(
        &repo,
        &[(
            "in spin",
            "black_box(black_box(&vec![1_u8; 9]).iter().cycle().take(9999).count());",
        )],
    );
    let outcome = testb(&repo, COUNTS_ALONE, &["sh -c 'app input; true'"]).exits(1);
    assert_eq!(
        [verdicts(&outcome, "instr/op"), verdicts(&outcome, "ns/op")],
        ["Command/sh worse", ""]
    );
    let cause = &results(&outcome, "instr/op")[0]["causes"][0];
    assert_eq!(
        format!("{} {} {}", cause["function"], cause["file"], cause["line"]),
        r#""app::spin" "src/main.rs" 6"#
    );

    // A valgrind that is missing, and one that cannot run the program.
    let with_path = |path: String| {
        Outcome::of(
            repo.testb(COUNTS_ALONE)
                .arg("-command=app input")
                .env("PATH", path),
        )
    };
    let bin = repo.beside("bin").display().to_string();
    with_path(bin.clone()).is_refused("sudo apt-get install valgrind");
    repo.script("../bin/valgrind", "echo unhandled instruction >&2; exit 1");
    let broken = with_path(format!("{bin}:{}", std::env::var("PATH").unwrap()));
    broken.is_refused("build without `target-cpu=native`");
    assert_has(&broken.stderr, "unhandled instruction");
}

#[test]
fn a_benchmarks_count_repeats_and_is_of_its_timed_region_alone() {
    let repo = Scratch::new().with_real_harness();
    let work = "fn work(n: u64) { for i in 0..n { std::hint::black_box(i); } }";
    let source = on_fake_clock(&[
        ("Plain", "b.iter(|| work(1000))"),
        (
            "Setup",
            "work(50000); b.reset_timer(); for _ in 0..b.n() { work(1000) }",
        ),
        ("Inputs", "b.iter_with(|| work(3000), |()| work(1000))"),
        (
            "Child",
            "b.iter(|| std::process::Command::new(\"true\").status())",
        ),
    ]);
    repo.write("benches/work.rs", &(source + work));
    let run = |flags| {
        testb(
            &repo,
            &format!("-cpu=1 -benchtime=2x -metrics=instructions {flags}"),
            &[],
        )
        .exits(0)
    };
    let (first, second) = (run(""), run("-bench=Inputs"));
    let count = |outcome: &Outcome, name| column(&outcome.stdout, name, "instr/op")[0];
    assert!(count(&first, "Plain") > 1000.0);
    for name in ["Setup", "Inputs"] {
        assert!(
            (count(&first, name) / count(&first, "Plain") - 1.0).abs() < 0.03,
            "{}",
            first.stdout
        );
    }
    assert!((count(&second, "Inputs") / count(&first, "Inputs") - 1.0).abs() < 0.001);
    assert_has(&first.stderr, "BenchmarkChild starts a child process");
    assert_eq!(first.stderr.matches("starts a child").count(), 1);
}
