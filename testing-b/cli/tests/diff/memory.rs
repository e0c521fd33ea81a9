//! Memory that stays live fails the gate by default, where time and allocations are the same.

use scratch::{Scratch, on_fake_clock};

/// The head, whose `NS` is 300, keeps the blocks that the base frees.
const BENCHMARKS: [(&str, &str); 4] = [
    (
        "FewBytes",
        "b.iter(|| {
            let _kept = [(); 16].map(|()| Some(Vec::<u8>::with_capacity(8)).filter(|_| app::NS > 100));
            spend(100)
        })",
    ),
    (
        "SmallLeak",
        "b.iter(|| {
            let _large = Vec::<u8>::with_capacity(1 << 20);
            let block = Vec::<u8>::with_capacity(8);
            if app::NS > 100 { std::mem::forget(block) }
            spend(100)
        })",
    ),
    (
        "Peak",
        "b.iter(|| {
            let mut kept = [const { None }; 16];
            for slot in &mut kept {
                *slot = Some(Vec::<u8>::with_capacity(4096)).filter(|_| app::NS > 100);
            }
            spend(100)
        })",
    ),
    (
        "Leak",
        "b.iter(|| {
            let block = Vec::<u8>::with_capacity(4096);
            if app::NS > 100 { std::mem::forget(block) }
            spend(100)
        })",
    ),
];

#[test]
fn a_higher_peak_and_a_leak_each_fail() {
    let repo = Scratch::new().with_real_harness();
    repo.write("benches/work.rs", &on_fake_clock(&BENCHMARKS));
    repo.commit("base");
    repo.cost(300);
    let report = repo.diff("-cpu=1 -benchtime=2000x").exits(1).report();
    let failed = |name: &str, unit: &str| {
        let mut results = report["results"].as_array().unwrap().iter();
        let result =
            results.find(|it| it["name"] == name && it["unit"] == unit && it["fails"] == true);
        result.map(|it| ["base", "head"].map(|side| it[side].as_f64().unwrap().round()))
    };
    assert_eq!(
        failed("BenchmarkPeak", "peak-B"),
        Some([4096.0, 65536.0]),
        "{report}"
    );
    assert_eq!(failed("BenchmarkFewBytes", "peak-B"), None, "{report}");
    assert_eq!(
        failed("BenchmarkSmallLeak", "leak-B/op"),
        Some([0.0, 8.0]),
        "{report}"
    );
    let leak = failed("BenchmarkLeak", "peak-B");
    assert!(
        leak.is_some_and(|[base, head]| head > 16.0 * base),
        "{report}"
    );
}
