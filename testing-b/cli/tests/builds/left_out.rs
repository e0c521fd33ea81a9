//! Targets that cargo's defaults pass over are named, or run if there are no others.

use scratch::{BENCH, Outcome, PACKAGE, Scratch, assert_has, bench};

/// Adds a package whose target `work` measures `app`.
fn add_benchmarks(repo: &Scratch, name: &str, ns: &str, more: &str) {
    let (package, target) = (PACKAGE.replace("app", name), BENCH.replace("../", "../../"));
    let manifest = format!("{package}{target}app.path = '..'\n{more}");
    repo.write(&format!("{name}/Cargo.toml"), &manifest);
    repo.write(&format!("{name}/benches/work.rs"), &bench("Work", ns));
}

#[test]
fn what_does_not_run_is_named_with_its_flag_unless_the_user_chose() {
    let repo = Scratch::new();
    repo.manifest(
        "[[bench]]\nname = 'simd'\nharness = false\nrequired-features = ['simd']
         [features]\nsimd = []\n[workspace]\nmembers = ['member']\nexclude = ['apart']",
    );
    repo.bench("simd", "Simd", "1");
    add_benchmarks(&repo, "member", "2", "");
    add_benchmarks(&repo, "apart", "3", "[workspace]");
    repo.commit("v1");
    repo.diff("")
        .is(0, "Work 100 100")
        .notes("app/simd is left out: its required features are off; give --features simd")
        .notes("not default members: member/work; give --workspace")
        .notes("give --manifest-path apart/Cargo.toml");
    let chosen = repo.diff("-p app --bench-target work");
    assert!(!chosen.is(0, "Work 100 100").stdout.contains("left out"));
}

#[test]
fn without_benchmarks_in_the_selection_those_of_the_repository_are_taken() {
    let repo = Scratch::without_benchmarks();
    repo.commit("none");
    add_benchmarks(&repo, "perf", "app::NS", "[workspace]");
    repo.commit("v1");
    repo.cost(200);
    repo.diff("")
        .is(1, "Work 100 200")
        .notes("those of perf/Cargo.toml are taken");
    repo.diff("none")
        .is(1, "Work 100 200")
        .notes("the package perf");

    add_benchmarks(&repo, "perf", "app::NS", "");
    repo.write(
        "Cargo.toml",
        &format!("{PACKAGE}[workspace]\nmembers = ['perf']"),
    );
    let run = Outcome::of(&mut repo.testb(""));
    run.ran(200);
    assert_has(&run.stderr, "so these are taken: perf");
    assert_has(
        &Outcome::of(&mut repo.testb("-p app")).exits(1).stderr,
        "no testing-b benchmarks",
    );
}
