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
