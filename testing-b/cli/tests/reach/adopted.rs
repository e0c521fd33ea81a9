//! Suites for other harnesses.

use std::path::Path;

use scratch::{Scratch, lasting_directory};

use crate::harmless::{LIBRARY, TESTS};
use crate::{in_one_unit, routes};

const MANIFEST: &str = "[workspace]\n[package]\nname = 'app'\nversion = '0.1.0'\nedition = '2021'
[[bench]]\nname = 'groups'\nharness = false\n[[bench]]\nname = 'functions'\nharness = false
[dev-dependencies]\nbencher = '0.1'\ncriterion = { version = '0.8', default-features = false }\n";

const IN_LIBRARY: &str = r#"
#[inline(never)]
pub fn edited() -> u64 { std::hint::black_box(COST) }

#[cfg(test)]
mod attribute {
    extern crate test;
    #[bench] fn edited(b: &mut test::Bencher) { b.iter(super::edited) }
    #[bench] fn run(b: &mut test::Bencher) { b.iter(|| super::run(test::black_box(b"abc"))) }
}
"#;

const CRITERION: &str = r#"
use criterion::Criterion;

fn siblings(c: &mut Criterion) {
    let mut store = vec![0];
    c.bench_function("criterion/put", |b| b.iter(|| store[0] = app::edited()));
    c.bench_function("criterion/apart", |b| b.iter(|| app::run(std::hint::black_box(b"abc"))));
    c.bench_function("criterion/get", |b| b.iter(|| store[0]));
}

fn set_up(c: &mut Criterion) {
    let size = app::edited() as usize;
    c.bench_with_input(criterion::BenchmarkId::new("criterion", "input"), &size, |b, size| b.iter(|| *size));
}

fn later(c: &mut Criterion) {
    let program = b"abc".to_vec();
    c.bench_function("criterion/later", |b| b.iter(|| app::run(&program)));
}

criterion::criterion_group!(group, siblings, set_up, later);
criterion::criterion_main!(group);
"#;

const BENCHER: &str = r#"
fn edited(b: &mut bencher::Bencher) { b.iter(app::edited) }
fn run(b: &mut bencher::Bencher) { b.iter(|| app::run(bencher::black_box(b"abc"))) }
bencher::benchmark_group!(group, edited, run);
bencher::benchmark_main!(group);
"#;

#[test]
#[ignore = "builds the real criterion; run `make test-all`"]
fn each_harness_is_followed_with_and_without_lto() {
    let project = in_one_unit(Scratch::lasting("reach-adopted").with_registry())
        .with_variable("CARGO_TARGET_DIR", lasting_directory("adopt-target"));
    let lockfile = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/adopt/suites/Cargo.lock");
    std::fs::copy(lockfile, project.root.join("Cargo.lock")).unwrap();
    let library = |above: &str, cost| {
        format!(
            "#![cfg_attr(test, feature(test))]\n{above}{LIBRARY}{}",
            IN_LIBRARY.replace("COST", cost)
        )
    };
    project
        .write("Cargo.toml", MANIFEST)
        .write("src/lib.rs", &library("", "100"));
    project
        .write("benches/groups.rs", CRITERION)
        .write("benches/functions.rs", BENCHER);
    project.commit("base");
    project.write("src/lib.rs", &library(TESTS, "900"));

    for lto in ["false", "fat"] {
        let mut diff = project.diff_command("-cpu=1 -benchtime=1x -threshold=off");
        let outcome = scratch::Outcome::of(diff.env("CARGO_PROFILE_DEV_LTO", lto));
        assert_eq!(
            routes(&outcome),
            "Attribute/Edited:code Attribute/Run Criterion/apart Criterion/get:earlier \
             Criterion/input:setup Criterion/later Criterion/put:code Edited:code Run",
            "lto = {lto}"
        );
    }
}
