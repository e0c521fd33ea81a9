//! Steering the gate: settings, accepting, shards, changed benchmarks, and stopping early.

use scratch::{Outcome, Scratch, assert_has, on_fake_clock};
use serde_json::{Value, json};

/// `Work` takes the library's `NS`, which is 100 at the tag `v1`. `Flat` never changes.
fn repository() -> Scratch {
    let repo = Scratch::new()
        .with_real_harness()
        .with_variable("TESTING_B_FLAGS", "-benchtime=200x");
    write_benchmarks(&repo, "Work", 4);
    repo.commit("v1");
    repo
}

fn write_benchmarks(repo: &Scratch, name: &str, size: u64) {
    let work = format!("b.iter(|| spend({size} * app::NS / 4))");
    let source = on_fake_clock(&[(name, &work), ("Flat", "b.iter(|| spend(7))")]);
    repo.write("benches/work.rs", &source);
}

/// The value of `key` in each result for time.
fn of_times(outcome: &Outcome, key: &str) -> Value {
    let report = outcome.report();
    let results = report["results"].as_array().unwrap().iter();
    let times = results.filter(|result| result["unit"] == "ns/op");
    times.map(|result| result[key].clone()).collect()
}

#[test]
fn a_slowdown_passes_by_a_flag_a_trailer_or_a_setting_and_by_nothing_else() {
    let repo = repository();
    repo.cost(110);
    let failed = repo.diff("-cpu=1 -accept=Wrok").exits(1);
    assert_has(&failed.stderr, "`Wrok` in -accept");
    assert_has(
        &failed.stderr,
        "Judged BenchmarkWork: worse, +10.00% in sec/op",
    );
    let accepted = repo.diff("-cpu=2 -accept=BenchmarkWork-2").exits(0);
    assert_eq!(of_times(&accepted, "accepted"), json!([true, false]));
    assert_eq!(of_times(&accepted, "fails"), json!([false, false]));
    repo.diff("-bench=Wor/k|Works")
        .is_refused("the nearest is BenchmarkWork");

    let manifest = repo.read("Cargo.toml");
    let set = |line| {
        repo.write(
            "Cargo.toml",
            &format!("{manifest}\n[package.metadata.testing-b]\n{line}\n"),
        )
    };
    set("threshold = 'Work:15'\ncount = 3");
    repo.diff("")
        .exits(0)
        .notes("threshold goes from the default to");
    repo.diff("-threshold=5").exits(1);
    Outcome::of(
        repo.diff_command("")
            .env("TESTING_B_FLAGS", "-threshold=5 -count=2 -benchtime=200x"),
    )
    .exits(1);
    set("treshold = 15");
    repo.diff("").is_refused("unknown key `treshold`");

    repo.write("Cargo.toml", &manifest);
    repo.git("commit -qam Slower --trailer Benchmark-Accept:Work");
    assert_eq!(repo.diff("v1").exits(0).report()["outcome"], "pass");
    repo.cost(130);
    repo.diff("").exits(1);
}

#[test]
fn shards_merge_and_a_missing_one_keeps_the_rest_from_passing() {
    let repo = repository();
    repo.cost(110);
    for (shard, code) in [(1, 1), (2, 0), (3, 0)] {
        let outcome = repo.diff(&format!("-cpu=1 -shard={shard}/3")).exits(code);
        // PowerShell saves with a byte order mark.
        repo.write(
            &format!("../{shard}.json"),
            &format!("\u{feff}{}", outcome.stdout),
        );
    }
    let merge = |line: &str| Outcome::of(&mut repo.tool(&format!("report -format=json {line}")));
    merge("../3.json ../1.json ../2.json").is(1, "Work 100 110, Flat 7 7");
    merge("../1.json ../2.json ../3.json -accept=Work").exits(0);
    merge("../2.json ../3.json").is_refused("shard 1/3 is missing");
    repo.cost(101);
    let of_other_code = repo.diff("-cpu=1 -shard=1/3").exits(0);
    repo.write("../1.json", &of_other_code.stdout);
    merge("../1.json ../2.json ../3.json").is_refused("shard 1/3 is missing");
    repo.write("../1.json", "{\"base\":");
    merge("../1.json ../2.json ../3.json").is_refused("1.json is not the JSON of a comparison");

    repo.cost("broken");
    let broken = repo.diff("-html=../page.html").exits(2);
    assert_eq!(
        broken.report()["errors"],
        json!(["head: the benchmarks did not build"])
    );
    assert_has(&repo.read("../page.html"), "the benchmarks did not build");
}

#[test]
fn neither_a_smaller_input_nor_a_new_name_hides_a_slower_library() {
    let repo = repository();
    repo.cost(300);
    write_benchmarks(&repo, "Work", 1);
    let smaller = repo.diff("-cpu=1 -bench=Work");
    smaller.is(1, "Work 100 75, Work 25 75");
    assert_eq!(of_times(&smaller, "benches"), json!(["own", "head"]));
    repo.diff("-cpu=1 -bench=Work -benches=own")
        .is(0, "Work 100 75");

    write_benchmarks(&repo, "Renamed", 4);
    let renamed = repo.diff("-cpu=1 -skip=Flat");
    renamed.is(1, "Renamed 100 300");
    assert_eq!(renamed.report()["removed"], json!(["BenchmarkWork"]));
}

#[cfg(unix)]
#[test]
fn a_stopped_comparison_reports_what_it_knows_and_then_resumes() {
    use std::process::{Command, Stdio};

    let repo = Scratch::new().with_real_harness();
    // Once `Work` has its verdict, `Waits` holds on for as long as the log is there.
    let (log, reached) = (repo.beside("log"), repo.beside("reached"));
    let waits = format!(
        "while std::fs::read_to_string({log:?}).is_ok_and(|it| it.contains(\"Judged\")) {{ \
         std::fs::write({reached:?}, []).unwrap() }} b.iter(|| spend(9))"
    );
    repo.write(
        "benches/work.rs",
        &on_fake_clock(&[("Work", "b.iter(|| spend(app::NS))"), ("Waits", &waits)]),
    );
    repo.commit("v1");
    repo.cost(200);
    let command = || repo.diff_command("-cpu=1 -full -jobs=1 -benchtime=200x");
    let child = command()
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(&log).unwrap())
        .spawn()
        .unwrap();
    scratch::eventually(|| reached.exists().then_some(()));
    Outcome::of(Command::new("kill").arg(child.id().to_string())).exits(0);
    let stopped: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(stopped["unmeasured"], json!(["BenchmarkWaits"]));
    assert_eq!(stopped["results"][0]["fails"], true);

    std::fs::remove_file(log).unwrap();
    let resumed = Outcome::of(&mut command());
    resumed
        .is(1, "Work 100 200, Waits 9 9")
        .notes("1 of the results come from an earlier run");
    assert!(!resumed.stderr.contains("Judged BenchmarkWork"));
    assert_has(&Outcome::of(&mut command()).stderr, "Judged BenchmarkWork");
    assert_eq!(
        repo.diff("-max-time=1ms").exits(2).report()["outcome"],
        "incomplete"
    );
}

#[test]
fn history_extends_its_points_and_forgets_its_journal_when_its_surroundings_change() {
    let repo = repository();
    let history = |line: &str| {
        repo.testb(&format!(
            "history v1 -cpu=1 -budget=20ms -format=json {line}"
        ))
    };
    let is_reused = |outcome: Outcome| outcome.exits(0).stdout.contains("An earlier run gave");
    repo.cost(200);
    repo.commit("v2");
    assert!(!is_reused(Outcome::of(&mut history(
        "-points-file=../points.json"
    ))));
    assert!(is_reused(Outcome::of(&mut history(""))));
    assert!(!is_reused(Outcome::of(history("").env("SIZE", "2"))));
    repo.write("data.bin", "new");
    assert!(!is_reused(Outcome::of(&mut history(""))));

    repo.cost(300);
    repo.commit("v3");
    let extended = Outcome::of(&mut history("-points-file=../points.json")).exits(0);
    assert!(!extended.stderr.contains("v1"), "{}", extended.stderr);
    let report = extended.report();
    let changes = report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["change"].as_f64().unwrap().round());
    assert_eq!(Vec::from_iter(changes), [100.0, 50.0]);
    let again = Outcome::of(&mut history("-points-file=../points.json")).exits(0);
    assert_eq!(again.report()["steps"].as_array().unwrap().len(), 2);
    assert!(!again.stderr.contains("Comparison"));

    repo.write("../points.json", "{");
    Outcome::of(&mut history("-points-file=../points.json")).is_refused("cannot read the points");
    assert_eq!(repo.read("../points.json"), "{");
}
