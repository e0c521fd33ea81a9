//! What a CPU profile holds, and what both kinds leave out.

use std::collections::BTreeSet;

use crate::{BOTH, Run};

#[test]
fn only_the_timed_region_shows() {
    let profile = Run::new(&format!("-bench=Loop {BOTH}"))
        .exits(0)
        .profile("p");
    assert_eq!(profile.shows("timed"), [true; 2]);
    for untimed in ["setup", "paused", "teardown"] {
        assert_eq!(profile.shows(untimed), [false; 2], "{untimed}");
    }
}

#[test]
fn only_the_round_that_gave_the_result_shows() {
    let run = Run::new(&format!("-bench=Rounds -benchtime=2x {BOTH}")).exits(0);
    let profile = run.profile("p");
    assert_eq!(profile.shows("timed"), [true; 2]);
    assert_eq!(profile.shows("early_round"), [false; 2]);
}

#[test]
fn samples_carry_their_benchmark_and_none_are_a_parents_or_a_skipped_ones() {
    let run = Run::new(&format!("-bench=Parent|Skip -cpu=1,2 {BOTH}")).exits(1);
    let profile = run.profile("p");
    let labels = profile.samples.iter().map(|it| (&*it.benchmark, it.cpu));
    let expected = ["BenchmarkParent/a", "BenchmarkParent/b"].map(|name| [(name, 1), (name, 2)]);
    assert_eq!(
        labels.collect::<BTreeSet<_>>(),
        expected.into_iter().flatten().collect()
    );
    assert_eq!(profile.shows("setup"), [false; 2]);
    assert_eq!(profile.shows("teardown"), [false; 2]);
}

#[test]
fn every_thread_is_sampled() {
    let profile = Run::new(&format!("-bench=Threads -cpu=3 {BOTH}"))
        .exits(0)
        .profile("p");
    assert_eq!(profile.shows("on_worker"), [true; 2]);
    assert_eq!(profile.shows("on_new_thread"), [true; 2]);
    for sample in profile
        .samples
        .iter()
        .filter(|it| it.is_in("on_new_thread"))
    {
        assert!(
            sample
                .frames
                .last()
                .unwrap()
                .function
                .starts_with("profile::fixture::threads")
        );
    }
}

#[test]
fn stacks_have_names_inlined_frames_files_and_lines_and_start_at_the_benchmark() {
    let profile = Run::new("-bench=Loop -cpuprofile=p").exits(0).profile("p");
    assert_eq!(profile.types, ["samples/count", "cpu/nanoseconds"]);
    assert_eq!(
        profile.sum("cpu", |_| true),
        profile.sum("samples", |_| true) * profile.period
    );

    let sample = profile
        .samples
        .iter()
        .find(|it| it.frames[0].is("spin"))
        .unwrap();
    let source: Vec<&str> = include_str!("fixture.rs").lines().collect();
    let callers = sample.frames[1..].iter().map(|frame| {
        assert!(frame.file.starts_with('/') && frame.file.ends_with("tests/profile/fixture.rs"));
        (&*frame.function, source[frame.line - 1].trim())
    });
    assert_eq!(
        callers.collect::<Vec<_>>(),
        [
            (
                "profile::fixture::burn",
                "black_box(spin(black_box(100_000)));"
            ),
            ("profile::fixture::timed", "burn(length);"),
            ("profile::fixture::looped", "timed(BURST);"),
        ]
    );
    assert!(sample.frames[0].is_inlined && sample.frames[1].is_inlined);
}

#[test]
fn a_deep_stack_keeps_its_innermost_frames() {
    let profile = Run::new(&format!("-bench=Deep {BOTH}"))
        .exits(0)
        .profile("p");
    assert_eq!(profile.shows("timed"), [true; 2]);
    let depths = profile
        .samples
        .iter()
        .map(|it| it.frames.iter().filter(|it| !it.is_inlined).count());
    assert_eq!(depths.max(), Some(128));
}

#[test]
fn one_file_under_two_names_gets_both_profiles() {
    let run = Run::new("-bench=Box -cpuprofile=p -memprofile=./p").exits(0);
    let profile = run.profile("p");
    let names: Vec<_> = profile
        .types
        .iter()
        .map(|it| it.split_once('/').unwrap().0)
        .collect();
    assert_eq!(
        names,
        [
            "samples",
            "cpu",
            "alloc_objects",
            "alloc_space",
            "inuse_objects",
            "inuse_space"
        ]
    );
    assert_eq!(profile.default_type, "cpu");
    let path = run.folder.path().canonicalize().unwrap().join("p");
    let note = format!(
        "Note: wrote the CPU and memory profiles to {}\n",
        path.display()
    );
    assert!(run.stderr.contains(&note), "{}", run.stderr);
}

#[test]
fn the_cpu_clock_still_sees_a_run_shorter_than_a_tick() {
    let run = Run::new("-bench=Box -benchtime=100x -count=5 -metrics=cpu -cpuprofile=p").exits(0);
    assert_eq!(run.stdout.matches(" cpu-ns/op").count(), 5);
    assert!(!run.stdout.contains(" 0 cpu-ns/op"), "{}", run.stdout);
}

#[test]
fn the_file_names_its_package_and_the_iterations_of_each_whole_run() {
    let run = Run::new("-bench=Box|Fatal -benchtime=7x -count=3 -cpuprofile=p").exits(1);
    assert_eq!(
        run.profile("p").comments,
        ["#pkg fixture", "#iterations 21 BenchmarkBox"]
    );
}

/// The fixture counts CPU time, so a busy machine changes none of these figures by much.
#[test]
fn a_high_rate_gives_more_samples_of_the_same_time() {
    let profile = Run::new("-bench=Loop -benchtime=2x -cpuprofile=p -cpuprofilerate=2000")
        .exits(0)
        .profile("p");
    assert_eq!(profile.period, 500_000);
    // The kernel's ticks would give 30, and the rate asks for 240.
    let samples = profile.sum("samples", |it| it.is_in("timed"));
    assert!(samples > 100, "{samples}");
    let ms = profile.sum("cpu", |_| true) / 1_000_000;
    assert!((100..180).contains(&ms), "{ms}");
    for untimed in ["setup", "paused", "teardown"] {
        assert_eq!(profile.sum("cpu", |it| it.is_in(untimed)), 0, "{untimed}");
    }
}

#[test]
fn a_high_rate_holds_between_waits_off_the_clock() {
    let flags = "-bench=Stretches -benchtime=50x -cpuprofile=p -cpuprofilerate=2000";
    let profile = Run::new(flags).exits(0).profile("p");
    // The kernel's ticks would give 25, and the rate asks for 200.
    let samples = profile.sum("samples", |it| it.is_in("timed"));
    assert!(samples > 100, "{samples}");
}

#[test]
fn a_high_rate_does_not_blame_a_wait() {
    let run = Run::new("-bench=Naps -benchtime=4x -cpuprofile=p -cpuprofilerate=2000").exits(0);
    let profile = run.profile("p");
    let [napping, working] =
        ["naps::nap", "timed"].map(|name| profile.sum("samples", |it| it.is_in(name)));
    assert!(napping * 10 < working, "{napping} of {working}");
}

#[test]
fn a_low_rate_has_long_periods_and_a_rate_out_of_range_is_refused() {
    let run = Run::new("-bench=Loop -cpuprofile=p -cpuprofilerate=1").exits(0);
    assert_eq!(run.profile("p").period, 1_000_000_000);
    for rate in ["0", "20001"] {
        let run = Run::new(&format!("-cpuprofile=p -cpuprofilerate={rate}")).exits(2);
        assert!(run.stderr.contains("from 1 to 20000"), "{}", run.stderr);
    }
}
