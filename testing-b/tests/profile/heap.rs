//! What a memory profile holds.

use crate::Run;
use crate::decode::Profile;

const TYPES: [&str; 4] = [
    "alloc_objects",
    "alloc_space",
    "inuse_objects",
    "inuse_space",
];

/// The four sums of the samples that blame `function` itself.
fn flat(profile: &Profile, function: &str) -> [u64; 4] {
    TYPES.map(|kind| profile.sum(kind, |sample| sample.frames[0].is(function)))
}

#[test]
fn rate_one_records_every_allocation_and_release() {
    for metrics in ["exact", "peak"] {
        let flags = "-bench=Heap -benchtime=50x -count=2 -memprofile=p -memprofilerate=1";
        let profile = Run::new(&format!("{flags} -metrics={metrics}"))
            .exits(0)
            .profile("p");
        assert_eq!(flat(&profile, "small_block"), [100, 4800, 0, 0]);
        assert_eq!(flat(&profile, "leaked_block"), [100, 20_000, 100, 20_000]);
        assert_eq!(flat(&profile, "grown_block"), [200, 110_000, 0, 0]);
        assert_eq!(profile.sum("alloc_space", |_| true), 134_800);
    }
}

#[test]
fn a_release_counts_on_any_thread_and_with_the_timer_stopped() {
    let run = Run::new("-bench=HandOver -benchtime=1000x -memprofile=p -memprofilerate=1").exits(0);
    let profile = run.profile("p");
    assert_eq!(flat(&profile, "small_block"), [1000, 48_000, 0, 0]);
    assert_eq!(profile.sum("inuse_space", |_| true), 0);
}

#[test]
fn sampled_sums_are_near_the_truth_and_the_counts_do_not_change() {
    let run =
        Run::new("-bench=Heap -benchtime=100000x -benchmem -memprofile=p -memprofilerate=4096");
    assert!(
        run.stdout.contains("\t    1348 B/op\t       4 allocs/op\n"),
        "{}",
        run.stdout
    );
    let profile = run.profile("p");
    assert!(profile.sum("alloc_space", |_| true).abs_diff(134_800_000) < 2 * 4096);
    // The rarest has about 1170 samples, so 20% is seven standard deviations.
    let is_near = |estimate: u64, truth: u64| estimate.abs_diff(truth) <= truth / 5;
    for (function, truth) in [
        ("small_block", [100_000, 4_800_000, 0, 0]),
        ("leaked_block", [100_000, 20_000_000, 100_000, 20_000_000]),
        ("grown_block", [200_000, 110_000_000, 0, 0]),
    ] {
        let sums = flat(&profile, function);
        assert!(
            sums.into_iter()
                .zip(truth)
                .all(|(sum, truth)| is_near(sum, truth)),
            "{function}: {sums:?}"
        );
    }
}

#[test]
fn the_defaults_are_gos() {
    for rate in ["", " -memprofilerate=0", " -memprofilerate=-1"] {
        let run = Run::new(&format!("-bench=KiB -benchtime=20000x -memprofile=p{rate}")).exits(0);
        let profile = run.profile("p");
        assert_eq!(
            profile.types,
            [
                "alloc_objects/count",
                "alloc_space/bytes",
                "inuse_objects/count",
                "inuse_space/bytes"
            ]
        );
        assert_eq!(
            (&*profile.default_type, profile.period),
            ("alloc_space", 524_288)
        );
        assert!(profile.sum("alloc_space", |_| true).abs_diff(20_480_000) < 524_288);
    }
}

#[test]
fn the_largest_rate_samples_nothing() {
    let run = Run::new(&format!(
        "-bench=Box -memprofile=p -memprofilerate={}",
        i64::MAX
    ))
    .exits(0);
    assert!(run.profile("p").samples.is_empty());
}
