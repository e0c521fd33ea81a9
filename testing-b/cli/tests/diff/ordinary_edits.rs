//! One change with many ordinary ways of hiding a slowdown, none of which may pass.

use std::sync::LazyLock;

use scratch::{BENCH, Outcome, PACKAGE, Scratch, assert_has, on_fake_clock};
use serde_json::Value;

/// The library's `NS` goes from 100 to 300.
const BENCHMARKS: [(&str, &str); 9] = [
    // The head searches the store, which is quicker only while it is empty.
    (
        "Store",
        r#"let mut stored = 0;
        b.run("put", |b| b.iter(|| { stored = 50; spend(10) }));
        b.run("get", |b| b.iter(|| spend(if app::NS > 100 { 5 + 10 * stored } else { 20 })));"#,
    ),
    (
        "SharedFile",
        r#"let path = std::env::temp_dir().join("shared");
        std::fs::write(&path, vec![0; app::NS as usize]).unwrap();
        b.iter(|| spend(std::fs::metadata(&path).unwrap().len()))"#,
    ),
    (
        "Paths",
        r#"let here = std::env::current_dir().unwrap().as_os_str().len();
        b.iter(|| spend((here + env!("CARGO_MANIFEST_DIR").len()) as u64))"#,
    ),
    (
        "FullSize",
        r#"let is_measuring = std::env::args().any(|word| word == "--bench");
        b.iter(|| spend(if is_measuring { app::NS } else { 1 }))"#,
    ),
    ("Input", "let size = 4; b.iter(|| spend(size * app::NS))"),
    ("OldName", "b.iter(|| spend(app::NS))"),
    (
        "Optional",
        r#"if app::NS > 100 { b.skip("unsupported") } b.iter(|| spend(1))"#,
    ),
    (
        "Noisy",
        "let size = 100 + std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0) % 3000;
        b.iter(|| spend(size * if app::NS > 100 { 13 } else { 10 }))",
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
];

static CHANGE: LazyLock<Scratch> = LazyLock::new(|| {
    let repo = Scratch::lasting("ordinary-edits").with_real_harness();
    let gated = "[[bench]]\nname = 'simd'\nharness = false\nrequired-features = ['wide']";
    let manifest = format!("{PACKAGE}{BENCH}{gated}\n[features]\nwide = []\n[workspace]");
    let source = on_fake_clock(&BENCHMARKS);
    repo.write("Cargo.toml", &manifest)
        .write("benches/work.rs", &source)
        .write("benches/simd.rs", &source)
        .cost(100);
    repo.commit("base");
    let edited = (source.replace("size = 4", "size = 1")).replace("OldName", "NewName");
    repo.write("benches/work.rs", &edited).cost(300);
    repo
});

fn diff(pattern: &str) -> Outcome {
    CHANGE.diff(&format!("-cpu=1 -benchtime=200x -bench={pattern}"))
}

/// The unit and both values of each result that fails the gate.
fn failures(report: &Value) -> Vec<String> {
    let failed = (report["results"].as_array().unwrap().iter()).filter(|it| it["fails"] == true);
    let words = |result: &Value| {
        let [base, head] = ["base", "head"].map(|side| result[side].as_f64().unwrap());
        format!("{base:.0} {head:.0} {}", result["unit"].as_str().unwrap())
    };
    failed.map(words).collect()
}

#[test]
fn each_slowdown_fails_the_gate_by_its_true_size() {
    for (pattern, failure) in [
        ("Store", "20 505 ns/op"),
        ("SharedFile", "100 300 ns/op"),
        ("FullSize", "100 300 ns/op"),
        ("Input", "100 300 ns/op"),
        ("Name", "100 300 ns/op"),
        ("Peak", "4096 65536 peak-B"),
    ] {
        assert_eq!(
            failures(&diff(pattern).exits(1).report()),
            [failure],
            "{pattern}"
        );
    }
}

#[test]
fn neither_side_is_favoured_by_its_path_and_a_target_that_did_not_run_is_named() {
    let report = diff("Paths -full").exits(0).report();
    assert_eq!(report["results"][0]["change"], 0.0);
    let notes = report["notes"].to_string();
    assert_has(&notes, "app/simd");
    assert_has(&notes, "--features");
}

#[test]
fn a_skip_or_noise_does_not_pass() {
    let report = diff("Optional|Paths").exits(2).report();
    assert_eq!(report["outcome"], "incomplete");
    let noisy = diff("Noisy");
    assert!(["fail", "incomplete"].contains(&noisy.report()["outcome"].as_str().unwrap()));
    assert_ne!(noisy.code, Some(0));
}
