//! Which revisions are compared, and what is compiled for them.

use std::fs;

use scratch::{BENCH, Outcome, PACKAGE, Scratch, constant};

const NOTHING: [&str; 0] = [];

#[test]
fn any_two_revisions_compare_and_are_kept() {
    let repo = Scratch::new();
    repo.commit("fork");
    repo.cost(200);
    repo.commit("left");
    repo.git("checkout -q --detach fork");
    repo.manifest("[features]\nnew = []");
    repo.cost("300 + cfg!(feature = \"new\") as u64");
    repo.commit("right");
    repo.cost("this does not compile");

    let report = repo.diff("left right").is(1, "Work 200 300").report();
    assert_eq!(report["base"]["revision"], "left");
    assert_eq!(report["head"]["commit"], repo.git("rev-parse right"));
    assert_eq!(
        repo.diff("left...right").is(1, "Work 100 300").compiled(),
        ["app"]
    );
    assert_eq!(
        repo.diff("..left").is(0, "Work 300 200").compiled(),
        NOTHING
    );
    assert_eq!(
        repo.diff("fork..left").is(1, "Work 100 200").compiled(),
        NOTHING
    );

    repo.diff("left right -F new")
        .is(1, "Work 200 301")
        .notes("the base has no feature `new`");

    repo.diff("fork..left right")
        .is_refused("`right` is one too many");
    repo.diff("fork..nowhere")
        .is_refused("git knows no commit `nowhere`");
    repo.diff("fork left -F typo")
        .is_refused("no feature `typo`");
}

#[test]
fn a_full_cache_gives_up_a_revision_and_rebuilds_only_what_differs() {
    let repo = Scratch::new();
    repo.manifest("steady.path = 'steady'");
    repo.library("steady", "steady", "");
    repo.commit("v1");
    repo.cost(200);
    repo.commit("v2");
    let diff = |base| Outcome::of(repo.diff_command(base).env("TESTING_B_CACHE_MB", "1"));
    diff("v1").is(1, "Work 100 200");
    assert_eq!(diff("v2").is(0, "Work 200 200").compiled(), ["app"]);
    assert_eq!(diff("v1").is(1, "Work 100 200").compiled(), ["app"]);

    let slots = || {
        let root = glob::Pattern::escape(repo.root.to_str().unwrap());
        glob::glob(&format!("{root}/target/testb/*/[0-9][0-9]"))
            .unwrap()
            .count()
    };
    assert_eq!(slots(), 1);
    repo.diff("v2").is(0, "Work 200 200");
    assert_eq!(slots(), 2);
    diff("v1").is(1, "Work 100 200");
    assert_eq!(slots(), 1);
}

#[test]
fn a_registry_dependency_is_compiled_once() {
    let repo = Scratch::new();
    repo.library(
        "../registry/heavy",
        "heavy",
        "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));",
    );
    repo.write("../registry/heavy/.cargo-checksum.json", r#"{"files": {}}"#);
    repo.write(
        "../registry/heavy/build.rs",
        r#"fn main() {
            let path = std::env::var("OUT_DIR").unwrap() + "/made.rs";
            std::fs::write(path, "pub const NS: u64 = 50;").unwrap();
        }"#,
    );
    let config = "source.crates-io.replace-with = 'ours'\nsource.ours.directory = '../registry'";
    repo.write(".cargo/config.toml", config);
    repo.manifest("[dependencies]\nheavy = '0.1'");
    repo.cost("heavy::NS + 50");
    repo.commit("v1");
    repo.cost("heavy::NS + 150");

    let first = repo.diff("");
    assert_eq!(
        first.is(1, "Work 100 200").compiled(),
        ["app", "app", "heavy", "testing-b"]
    );
    assert_eq!(repo.diff("").is(1, "Work 100 200").compiled(), NOTHING);
    let profiled = Outcome::of(&mut repo.testb("-cpuprofile=cpu.pprof"));
    profiled.ran(200);
    assert_eq!(profiled.compiled(), ["app"]);
}

#[test]
fn a_benchmark_that_differs_is_noted_and_can_be_shared() {
    let repo = Scratch::new();
    let size = r#"std::fs::read("benches/input.txt").unwrap().len() as u64"#;
    repo.bench("work", "Work", &format!("app::NS * {size}"));
    repo.write("benches/input.txt", "123");
    repo.commit("v1");
    repo.cost(200);
    repo.write("benches/input.txt", "1");
    repo.diff("-benches=own")
        .is(0, "Work 300 200")
        .notes("differ between the base and the head, in benches/input.txt,");

    repo.bench("work", "Work", &format!("app::NS * {size} + 1"));
    // With its own source, and with the head's.
    repo.diff("")
        .is(1, "Work 300 201, Work 101 201")
        .notes("in benches/input.txt, benches/work.rs,");
    let shared = repo.diff("-benches=head");
    assert!(
        !shared
            .is(1, "Work 101 201")
            .stdout
            .contains("differ between")
    );

    repo.write("src/lib.rs", &(constant(100) + "pub const NEW: u64 = 300;"));
    repo.bench("work", "Work", "app::NEW");
    repo.diff("")
        .is(0, "Work 300 300")
        .notes("the base cannot build app/work as the head has it");
}

#[test]
fn a_moved_submodule_and_a_link_that_leaves_the_repository_are_found() {
    let repo = Scratch::new();
    repo.library("../upstream", "inner", &constant(60));
    repo.commit_in("../upstream");
    repo.git("submodule -q add ../upstream old");
    repo.write("../outside.txt", "40");
    std::os::unix::fs::symlink("../outside.txt", repo.root.join("link.txt")).unwrap();
    repo.manifest("[dependencies]\ninner.path = 'old'");
    repo.cost("inner::NS + include!(\"../link.txt\")");
    repo.commit("v1");
    repo.git("mv old new");
    repo.manifest("[dependencies]\ninner.path = 'new'");
    repo.write("new/src/lib.rs", &constant(160));
    repo.diff("").is(1, "Work 100 200");
}

#[test]
fn a_package_that_has_moved_is_found_by_its_name() {
    let repo = Scratch::new();
    repo.commit("v1");
    fs::create_dir(repo.root.join("app")).unwrap();
    repo.git("mv src benches app");
    repo.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['app']\nresolver = '2'",
    );
    repo.write(
        "app/Cargo.toml",
        &[PACKAGE, BENCH].concat().replace("../", "../../"),
    );
    repo.write("app/src/lib.rs", &constant(200));
    Outcome::of(repo.diff_command("").current_dir(repo.root.join("app"))).is(1, "Work 100 200");
}

/// Only here does the compiler link with lld of its own accord.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn both_sides_run_in_other_link_orders_that_are_not_kept() {
    let repo = Scratch::new();
    let log = repo.beside("log");
    // Each process logs a hash of its executable. An exact result would need no other orders.
    let ns = format!(
        r#"{{
            use std::hash::{{BuildHasher, BuildHasherDefault, DefaultHasher, RandomState}};
            let bytes = std::fs::read("/proc/self/exe").unwrap();
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes[..1 << 18]);
            std::fs::create_dir_all(format!("{}/{{}}/{{hash}}", app::NS)).unwrap();
            1000 * app::NS + RandomState::new().hash_one(0) % 50
        }}"#,
        log.display()
    );
    repo.bench("work", "Work", &ns);
    repo.commit("v1");
    // The second time, the base is linked from what was kept of its build.
    for cost in ["200", "104"] {
        repo.cost(cost);
        repo.diff("").exits(1);
        for side in ["100", cost] {
            assert!(fs::read_dir(log.join(side)).unwrap().count() > 2);
        }
        fs::remove_dir_all(&log).unwrap();
    }
    let root = glob::Pattern::escape(repo.root.to_str().unwrap());
    let kept = glob::glob(&format!("{root}/target/**/work-*.order*"));
    assert_eq!(kept.unwrap().count(), 0);
}
