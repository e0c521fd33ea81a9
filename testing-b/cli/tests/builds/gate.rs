//! No change takes a benchmark out of the gate unnoticed, or hides behind a new profile.

use serde_json::json;

use scratch::{BENCH, Outcome, PACKAGE, Scratch, assert_has, bench, constant};

#[test]
fn a_benchmark_is_lost_unless_its_source_was_deleted() {
    let repo = Scratch::new();
    let manifest = |gated: &str, defaults: &str| {
        repo.manifest(&format!(
            "[[bench]]\nname = 'gated'\nharness = false\nrequired-features = [{gated}]
             [features]\nx = []\n[workspace]\ndefault-members = [{defaults}]\nmembers = ['member']"
        ));
    };
    manifest("", "'.', 'member'");
    let member = PACKAGE.replace("app", "member") + &BENCH.replace("../", "../../");
    repo.write("member/Cargo.toml", &member);
    repo.write("member/benches/work.rs", &bench("Member", "3"));
    repo.bench("gated", "Gated", "2");
    let source = |more: &str| {
        let all = format!(r#"[("Work", 1), ("Wide", 1)][..app::NS as usize], &[{more}]"#);
        let main = format!("fn main() {{ testing_b::main(&[&{all}].concat()) }}");
        repo.write("benches/work.rs", &main);
    };
    source(r#"("Old", 1)"#);
    repo.cost(2);
    repo.commit("v1");

    repo.cost(1);
    let outcome = repo.diff("").exits(2);
    outcome.notes("BenchmarkWide no longer runs, although the head has its source");
    assert_eq!(outcome.report()["lost"], json!(["BenchmarkWide"]));

    // An edit to the source excuses only what it deletes.
    source("");
    manifest("'x'", "'.'");
    repo.bench("gated", "Gated", "4");
    let report = repo.diff("").exits(2).report();
    let lost = json!(["BenchmarkGated", "BenchmarkWide", "BenchmarkMember"]);
    assert_eq!(report["lost"], lost);
    assert_has(&report["removed"].to_string(), "BenchmarkOld");
    repo.diff("-accept=Gated|Wide|Member")
        .is(0, "Work 1 1, Work 1 1");
}

#[test]
fn a_new_profile_hides_no_slowdown() {
    let repo = Scratch::new();
    let library = |ns: u64| constant(format!("{ns} * (1 + 3 * cfg!(debug_assertions) as u64)"));
    repo.manifest("[[bench]]\nname = 'edited'\nharness = false");
    repo.bench("edited", "Edited", "app::NS");
    repo.write("src/lib.rs", &library(100)).commit("v1");

    let tuned = "profile.dev.debug-assertions = false";
    repo.write(".cargo/config.toml", tuned).git("add .cargo");
    repo.diff("")
        .is(
            0,
            "Edited 400 100, Edited 100 100, Work 400 100, Work 100 100",
        )
        .notes("the dev profile has changed")
        .notes("debug-assertions from unset to false");

    repo.git("rm -rqf .cargo");
    repo.write(
        "Cargo.toml",
        &format!("{tuned}\n{}", repo.read("Cargo.toml")),
    );
    repo.write("src/lib.rs", &library(200));
    repo.bench("edited", "Edited", "app::NS + 1");
    let outcome = repo.diff("");
    outcome.is(
        1,
        "Edited 400 201, Edited 101 201, Work 400 200, Work 100 200",
    );
    assert_has(&outcome.stdout, r#""profile""#);
    assert!(repo.diff("").exits(1).compiled().is_empty());
}

#[test]
fn a_change_that_repairs_its_base_passes_only_if_everything_is_accepted() {
    let repo = Scratch::new();
    repo.cost("broken");
    repo.commit("v1");
    repo.cost(100);
    repo.diff("-accept=Work")
        .is_refused("give -accept=. or the trailer");
    let outcome = repo.diff("-accept=.");
    outcome
        .is(0, "")
        .notes("the base does not build, and every benchmark is accepted");
    repo.write("../saved.json", &outcome.stdout);
    Outcome::of(&mut repo.tool("report ../saved.json")).exits(0);

    repo.git("commit -qam Repair --trailer Benchmark-Accept:.");
    repo.diff("v1").is(0, "");
    repo.cost("still_broken");
    repo.diff("v1")
        .is_refused("head: the benchmarks did not build");
}

#[test]
fn a_shard_is_no_setting() {
    let repo = Scratch::new();
    repo.manifest("[package.metadata.testing-b]\nshard = '1/2'");
    repo.diff("")
        .is_refused("`shard` cannot be set in Cargo.toml");
}
