//! `versus`, `bisect` and `history`. The logic of the searches has unit tests of its own.

use serde_json::{Value, json};

use scratch::{Outcome, Scratch};

fn run(scratch: &Scratch, line: &str) -> Outcome {
    Outcome::of(&mut scratch.testb(&format!("{line} -budget=20ms -benchtime=100x")))
}

fn json(scratch: &Scratch, line: &str) -> Outcome {
    run(scratch, &format!("{line} -format=json"))
}

fn id(scratch: &Scratch, revision: &str) -> String {
    scratch.git(&format!("rev-parse {revision}"))
}

/// Commits each cost in turn, with the tags `PREFIX0`, `PREFIX1` and so on.
fn commit_costs(scratch: &Scratch, prefix: &str, costs: &[&str]) {
    for (number, cost) in costs.iter().enumerate() {
        scratch.cost(cost);
        scratch.commit(&format!("{prefix}{number}"));
    }
}

fn column<'a>(list: &'a Value, pointer: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items
        .map(|item| item.pointer(pointer).unwrap().as_str().unwrap())
        .collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn versus_pairs_each_implementation_with_the_first() {
    let scratch = Scratch::new();
    let benchmarks = r#"("Sort/algo=old/n=1", 100), ("Sort/algo=new/n=1", 90), ("Sort/algo=odd/n=1", 150),
        ("Sort/algo=old/n=2", 200), ("Sort/algo=new/n=2", 150), ("Sort/algo=new/n=3", 1), ("Other", 1)"#;
    scratch.write(
        "benches/work.rs",
        &format!("fn main() {{ testing_b::main(&[{benchmarks}]) }}"),
    );
    json(&scratch, "versus old new")
        .is(0, "Sort/algo=new/n=1 100 90, Sort/algo=new/n=2 200 150")
        .notes("BenchmarkSort/algo=new/n=3, which has no counterpart");
    let three = json(&scratch, "versus algo=old new odd -explain=none");
    assert_eq!(three.report()["geomean"], Value::Null);
    three.is(
        1,
        "Sort/algo=new/n=1 100 90, Sort/algo=odd/n=1 100 150, Sort/algo=new/n=2 200 150",
    );
    run(&scratch, "versus old Ne").is_refused("no benchmark has `Ne`");
    run(&scratch, "versus old Other").is_refused("no two benchmarks differ only in");
    run(&scratch, "versus old old").is_refused("with itself");
}

#[test]
fn bisect_finds_each_step_past_broken_commits_and_leaves_the_repository_alone() {
    let scratch = Scratch::new();
    commit_costs(
        &scratch,
        "v",
        &["100", "104", "104", "broken", "104", "130", "130"],
    );
    scratch.git("bisect start");
    scratch.cost(500);
    let state = || {
        ["status --short", "bisect log", "reflog", "show-ref --head"].map(|line| scratch.git(line))
    };
    let before = state();

    let outcome = json(&scratch, "bisect v0");
    outcome
        .is(1, "Work 104 130")
        .notes("one of 2 steps")
        .notes("not committed");
    let report = outcome.report();
    assert_eq!(report["culprit"], id(&scratch, "v5"));
    assert_eq!(report["base"]["revision"], "v4");
    assert_eq!(report["base"]["commit"], id(&scratch, "v4"));
    assert_eq!(column(&report["steps"], "/head/revision"), ["v1", "v5"]);
    assert_has(&outcome.stderr, "Note: v3 does not build");
    assert_eq!(state(), before);

    let outcome = json(&scratch, "bisect v5..v6");
    assert_eq!(
        outcome.is(0, "Work 130 130").report()["culprit"],
        Value::Null
    );
    run(&scratch, "bisect v6 v0").is_refused("write the older one first");
    run(&scratch, "bisect v3 v6").is_refused("v3 does not build");
    run(&scratch, "bisect v0 -bench=X nowhere").is_refused("git knows no commit `nowhere`");
}

#[test]
fn bisect_names_no_culprit_among_commits_that_do_not_build() {
    let scratch = Scratch::new();
    commit_costs(&scratch, "v", &["100", "broken", "120"]);
    let report = json(&scratch, "bisect v0 v2")
        .is(1, "Work 100 120")
        .report();
    assert_eq!(report["culprit"], Value::Null);
    assert_eq!(
        report["suspects"],
        json!([id(&scratch, "v1"), id(&scratch, "v2")])
    );
}

#[test]
fn bisect_enters_a_merged_branch_with_a_benchmark_that_came_later() {
    let scratch = Scratch::new();
    scratch.bench("work", "Older", "1");
    scratch.commit("start");
    scratch.git("switch -q -c topic");
    commit_costs(&scratch, "topic", &["100", "110", "110"]);
    scratch.git("switch -q main");
    scratch.bench("work", "Work", "app::NS");
    scratch.commit("benchmark");
    scratch.git("merge -q -m <Merge> topic");

    let outcome = run(&scratch, "bisect start -html=../page.html");
    assert_eq!(outcome.code, Some(1), "{}", outcome.stderr);
    assert_has(
        &outcome.stdout,
        &format!("Commit {}", id(&scratch, "topic1")),
    );
    assert_has(&outcome.stdout, "Changed: src/lib.rs");
    assert_has(
        &outcome.stdout,
        "topic1 came from a branch, with the merge HEAD",
    );
    assert_has(
        &outcome.stdout,
        "Change (+10.00% in sec/op of BenchmarkWork)\n",
    );
    assert_has(&scratch.read("../page.html"), "Culprit: topic1");
}

#[test]
fn bisect_blames_the_slowdown_that_stands_and_not_the_one_that_was_reverted() {
    let scratch = Scratch::new();
    let costs = [
        "100",
        "100\n+ 50\n",
        "100\n+ 50\n+ 2 * 25\n",
        "100\n+ 2 * 25\n",
    ];
    commit_costs(&scratch, "v", &[&costs[..], &costs[3..]].concat());
    let report = json(&scratch, "bisect v0 v4").report();
    assert_eq!(report["culprit"], id(&scratch, "v2"));
}

#[test]
fn bisect_gives_every_commit_the_ends_benchmarks_if_the_start_lacks_one() {
    let scratch = Scratch::new();
    let commit = |tag, name, ns| {
        let list = format!("(\"Other\", 1), (\"{name}\", {ns})");
        let source = format!("fn main() {{ testing_b::main(&[{list}]) }}");
        scratch.write("benches/work.rs", &source);
        scratch.commit(tag);
    };
    commit("start", "OldName", "app::NS");
    commit("renamed", "Work", "app::NS");
    commit_costs(&scratch, "slower", &["140"]);
    commit("larger", "Work", "3 * app::NS");
    let outcome = json(&scratch, "bisect start larger");
    let report = outcome.is(1, "Work 300 420").report();
    assert_eq!(column(&report["steps"], "/head/revision"), ["slower0"]);
}

#[test]
fn history_refines_where_something_moved_and_resumes() {
    let scratch = Scratch::new();
    commit_costs(
        &scratch,
        "v",
        &["100", "100", "broken", "100", "125", "125", "125"],
    );
    let line = "history v0..v6 -points=2";
    let outcome = json(&scratch, line);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    let report = outcome.report();
    assert_eq!(
        column(&report["revisions"], "/head/revision"),
        ["v0", "v3", "v4", "v6"]
    );
    assert_eq!(column(&report["revisions"], "/base/revision"), ["v6"; 4]);
    assert_eq!(report["revisions"][0]["results"][0]["verdict"], "better");
    assert_eq!(column(&report["steps"], "/from"), [id(&scratch, "v3")]);
    assert_eq!(column(&report["steps"], "/to"), [id(&scratch, "v4")]);

    // An interruption leaves some comparisons missing, and may leave one cut short.
    let pattern = format!(
        "{}/target/testb/*/history/*/*",
        glob::Pattern::escape(scratch.root.to_str().unwrap())
    );
    let files = Vec::from_iter(glob::glob(&pattern).unwrap().flatten());
    std::fs::remove_file(&files[0]).unwrap();
    std::fs::write(&files[1], "{\"docu").unwrap();
    let resumed = json(&scratch, line);
    assert_eq!(resumed.stderr.matches("Comparison ").count(), 2);
    assert_eq!(resumed.report()["revisions"], report["revisions"]);
    let fresh = json(&scratch, &format!("{line} -fresh"));
    assert_eq!(fresh.stderr.matches("Comparison ").count(), files.len());

    scratch.git("tag -d v1 v3 v4");
    let text = run(&scratch, "history -tags -html=../page.html").stdout;
    assert_has(&text, "), measured at 3 of 4 revisions");
    let [v0, v5] = ["v0", "v5"].map(|tag| format!("{tag} ({:.10})", id(&scratch, tag)));
    assert!(
        text.starts_with(&format!("History of {v0}..v6 (")),
        "{text}"
    );
    assert_has(&text, &format!("Between {v0} and {v5}"));
    assert_has(&text, "Not measured: v2: does not build");
    assert!(text.ends_with("Steps: 1 worse, 0 better\n"), "{text}");
    assert_has(&scratch.read("../page.html"), "+25");
}
