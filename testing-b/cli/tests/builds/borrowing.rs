//! A revision gets the bench targets that it lacks.

use serde_json::json;

use scratch::{BENCH, Outcome, PACKAGE, Scratch, bench, constant};

#[test]
fn the_first_benchmark_is_borrowed_with_its_data_and_its_dependencies() {
    let repo = Scratch::without_benchmarks();
    repo.write("Cargo.toml", &PACKAGE.replace("2021", "2015"));
    repo.commit("v1");
    repo.manifest(
        "helper.workspace = true\n[workspace.dependencies]\nhelper.path = 'tools/helper'",
    );
    repo.library("tools/helper", "helper", &constant(1));
    repo.write(
        "benches/shared/mod.rs",
        &constant("include!(\"included.txt\")"),
    );
    repo.write("benches/shared/included.txt", "2");
    repo.write("testdata/input-1.txt", "1234");
    let read = r#"std::fs::read(format!("testdata/input-{}.txt", 1)).unwrap().len() as u64"#;
    let source = bench(
        "Work",
        &format!("app::NS + helper::NS + shared::NS + {read}"),
    );
    repo.write("benches/work.rs", &format!("mod shared;\n{source}"));

    let note = "the base borrows from the working tree: app/work, the package helper";
    repo.diff("").is(0, "Work 107 107").notes(note);
    assert!(repo.diff("").notes(note).compiled().is_empty());
    repo.cost(200);
    repo.write("testdata/input-1.txt", "12345");
    repo.diff("").is(1, "Work 108 208");
}

#[test]
fn two_old_releases_borrow_the_benchmarks_of_today() {
    let repo = Scratch::without_benchmarks();
    // A target of the same name, without benchmarks.
    repo.write("benches/work.rs", "pub fn helper() {}");
    repo.commit("v1");
    repo.cost(200);
    repo.commit("v2");
    repo.cost(50);
    repo.manifest("");
    repo.bench("work", "Work", "app::NS");
    repo.diff("v1 v2")
        .is(1, "Work 100 200")
        .notes("the head borrows from the working tree");
    assert!(
        repo.diff("v1 v2")
            .is(1, "Work 100 200")
            .compiled()
            .is_empty()
    );
}

#[test]
fn what_does_not_build_there_is_added_and_the_rest_is_compared() {
    let repo = Scratch::without_benchmarks();
    repo.commit("v1");
    repo.write("src/lib.rs", &(constant(100) + "pub const NEW: u64 = 5;"));
    repo.manifest("");
    repo.bench("work", "New", "app::NEW");
    let alone = repo.diff("");
    alone
        .is(2, "")
        .notes("the base cannot build the borrowed app/work");
    assert_eq!(alone.report()["added"], json!(["BenchmarkNew"]));

    repo.manifest("[[bench]]\nname = 'other'\nharness = false");
    repo.bench("other", "Other", "app::NS");
    repo.diff("")
        .is(0, "Other 100 100")
        .notes("cannot find value `NEW`");
    let again = repo.diff("");
    assert!(again.notes("cannot find value `NEW`").compiled().is_empty());
    assert_eq!(again.report()["added"], json!(["BenchmarkNew"]));
}

#[test]
fn a_library_that_does_not_build_is_an_error_all_the_same() {
    let repo = Scratch::without_benchmarks();
    repo.cost("no_such_name");
    repo.commit("v1");
    repo.cost(100);
    repo.manifest("");
    repo.bench("work", "Work", "app::NS");
    repo.diff("")
        .is_refused("base: the benchmarks did not build");
}

#[test]
fn the_measured_code_is_never_borrowed() {
    let repo = Scratch::new();
    repo.write("table.txt", "10");
    let source = bench("Work", "own::NS + include!(\"../table.txt\")");
    repo.write(
        "benches/work.rs",
        &format!("#[path = \"../src/lib.rs\"] mod own;\n{source}"),
    );
    repo.commit("v1");
    repo.cost(200);
    repo.write("table.txt", "20");
    repo.diff("-benches=head")
        .is(1, "Work 110 220")
        .notes("in table.txt,");
}

#[test]
fn a_new_package_of_benchmarks_is_borrowed_whole() {
    let repo = Scratch::without_benchmarks();
    repo.commit("v1");
    repo.cost(200);
    let workspace = "[workspace]\nmembers = ['perf']\npackage.edition = '2021'";
    repo.write("Cargo.toml", &format!("{PACKAGE}{workspace}"));
    let package = "[package]\nname = 'perf'\nedition.workspace = true\n";
    let manifest = format!("{package}{}app.path = '..'", BENCH.replace("../", "../../"));
    repo.write("perf/Cargo.toml", &manifest);
    repo.write("perf/benches/work.rs", &bench("Work", "app::NS"));
    repo.diff("-p perf")
        .is(1, "Work 100 200")
        .notes("the package perf");
}

#[test]
fn a_benchmark_that_moved_to_a_new_target_is_compared_with_its_old_self() {
    let repo = Scratch::new();
    repo.commit("v1");
    repo.git("rm -q benches/work.rs");
    repo.write(
        "Cargo.toml",
        &[PACKAGE, BENCH].concat().replace("work", "renamed"),
    );
    repo.bench("renamed", "Work", "app::NS / 2");
    repo.diff("-strict").is(0, "Work 100 50");
    repo.diff("-strict -benches=head").is(0, "Work 50 50");
}

#[test]
fn a_base_that_is_locked_to_an_older_testing_b_is_built_with_the_heads() {
    let repo = Scratch::new();
    repo.write(".gitignore", "target");
    let url = format!("file://{}", repo.root.with_file_name("harness").display());
    let manifest = [PACKAGE, BENCH].concat();
    repo.write(
        "Cargo.toml",
        &manifest.replace("path = '../harness'", &format!("git = '{url}'")),
    );
    let current = repo.read("../harness/src/lib.rs");
    let old = r#"pub fn main(_: &[(&str, u64)]) {
        std::hint::black_box("testing-b:harness:");
        println!("@testing-b hello 1");
    }"#;
    let release = |source: &str| {
        repo.write("../harness/src/lib.rs", source);
        repo.commit_in("../harness");
        let update = Outcome::of(repo.command(env!("CARGO")).arg("update"));
        assert_eq!(update.code, Some(0), "{}", update.stderr);
    };
    release(old);
    repo.commit("v1");
    repo.cost(200);
    repo.commit("v2");
    repo.diff("v1").is_refused("cargo update -p testing-b");

    release(&current);
    let note = "the base is built with the testing-b of the working tree";
    repo.diff("v1 --locked").is(1, "Work 100 200").notes(note);
    assert!(repo.diff("v1 --locked").notes(note).compiled().is_empty());
    repo.diff("v1 v2").is(1, "Work 100 200");
}

#[test]
fn a_benchmark_that_the_library_renames_is_still_compared() {
    let repo = Scratch::new();
    let library =
        |name: &str, ns: u64| format!("pub const ALL: [(&str, u64); 1] = [({name:?}, {ns})];");
    repo.write(
        "benches/work.rs",
        "fn main() { testing_b::main(&app::ALL) }",
    );
    repo.write("src/lib.rs", &library("Hash/64", 100))
        .commit("base");
    repo.write("src/lib.rs", &library("Hash/128", 800));
    let outcome = repo.diff("");
    (outcome.is(1, "Hash/128 100 800"))
        .notes("BenchmarkHash/128 is taken for a new name of BenchmarkHash/64");
    assert_eq!(outcome.report()["results"][0]["needs_others"], true);

    repo.write("src/lib.rs", &library("Hash/16", 75));
    repo.diff("").is_refused("its input may be smaller");
    repo.diff("-accept=Hash/16").is(0, "Hash/16 100 75");
}

#[test]
fn a_borrowed_dependency_may_raise_a_locked_version_and_a_refusal_is_shown() {
    let repo = Scratch::without_benchmarks();
    let publish = |name: &str, version: &str, more: &str| {
        let directory = format!("../registry/{name}-{version}");
        repo.library(&directory, name, "");
        let manifest = PACKAGE.replace("app", name).replace("0.1.0", version) + more;
        repo.write(&format!("{directory}/Cargo.toml"), &manifest);
        repo.write(
            &format!("{directory}/.cargo-checksum.json"),
            r#"{"files": {}}"#,
        );
    };
    let lock = || Outcome::of(repo.command(scratch::cargo()).arg("tree")).exits(0);
    let config = "source.crates-io.replace-with = 'ours'\nsource.ours.directory = '../registry'";
    repo.write(".cargo/config.toml", config)
        .write(".gitignore", "target");
    publish("low", "1.0.0", "");
    for (tag, requirement) in [("pinned", "=1.0.0"), ("v1", "1")] {
        repo.write(
            "Cargo.toml",
            &format!("{PACKAGE}[dependencies]\nlow = '{requirement}'"),
        );
        lock();
        repo.commit(tag);
    }
    publish("low", "1.1.0", "");
    publish("helper", "1.0.0", "[dependencies]\nlow = '1.1'");
    repo.manifest("helper = '1'\n[dependencies]\nlow = '1'");
    repo.bench("work", "Work", "app::NS");
    repo.cost(200);
    lock();
    for _ in 0..2 {
        repo.diff("v1")
            .is(1, "Work 100 200")
            .notes("low 1.0.0 to 1.1.0");
    }
    repo.diff("pinned")
        .is(2, "")
        .notes("failed to select a version for `low`");
}
