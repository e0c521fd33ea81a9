use scratch::{Outcome, Scratch, assert_has};

use crate::{edit, program, results, set, testb, verdicts};

/// Only a plain change in memory, or one in size, can fail this.
fn diff(repo: &Scratch, line: &str, commands: &[&str]) -> Outcome {
    let flags = "-format=json -budget=50ms -benchtime=4x -threshold=off,peak-rss-B=30,size-B=2";
    testb(repo, &format!("diff {flags} {line}"), commands)
}

#[test]
fn a_program_is_gated_on_memory_and_size_and_is_unchanged_until_it_is_reached() {
    let repo = program("");
    repo.write("data/input", "hold 20")
        .write("data/other", "")
        .write("README.md", "");
    repo.commit("v1");
    diff(&repo, "", &[]).is_refused("try -command='app ARGUMENTS'");
    diff(&repo, "", &["target/release/app"])
        .is_refused("the same program on both sides; write `app`");
    let run = || diff(&repo, "-explain=none", &["app data/input"]);

    repo.write("README.md", "New").write("data/other", "new");
    let same = run().exits(0);
    assert_eq!(
        results(&same, "ns/op")[0]["reached_by"],
        serde_json::Value::Null
    );
    assert_eq!(verdicts(&same, "size-B"), "Size/app same");
    // It may find its input by a way that the command does not show.
    let listing = diff(&repo, "-explain=none", &["sh -c 'cat d*a/*'"]).exits(0);
    assert_eq!(results(&listing, "ns/op")[0]["reached_by"], "file");

    edit(&repo, &[("in main", "let n = 2 * n;")]);
    assert_eq!(verdicts(&run().exits(1), "peak-rss-B"), "Command/app worse");

    edit(
        &repo,
        &[("in main", "std::process::exit(0 * n as i32 + 5);")],
    );
    let crashed = run().exits(2);
    assert_has(&crashed.stderr, "BenchmarkCommand/app: head: failed");
    assert_eq!(verdicts(&crashed, "ns/op"), "");

    let table = "static TABLE: [u8; 3 << 20] = [7; 3 << 20];";
    edit(
        &repo,
        &[("items", table), ("in main", "black_box(&TABLE);")],
    );
    let grown = diff(&repo, "-size=app", &[]).exits(1);
    let cause = &results(&grown, "size-B")[0]["causes"][0];
    assert_eq!(
        (cause["function"].as_str(), cause["head"].as_f64()),
        (Some("app::TABLE"), Some(3145728.0))
    );
    grown.notes("BenchmarkSize/app, by crate: app +3");
    diff(&repo, "-size=app -accept=Size", &[]).exits(0);

    repo.commit("v2");
    repo.write("README.md", "Newer").commit("v3");
    let found = testb(&repo, "bisect v1 -size=app", &[]).exits(1);
    assert_has(&found.stdout, &repo.git("rev-parse --short=7 v2"));
}

#[test]
fn the_heads_command_judges_an_old_release_and_an_edit_to_it_hides_nothing() {
    let repo = program("");
    repo.commit("old");
    let declare = |run: &str| {
        set(
            &repo,
            &format!("command = [{{ name = 'hold', run = '{run}' }}]"),
        )
    };
    declare("app data/large");
    repo.write("data/large", "hold 40")
        .write("data/small", "hold 10")
        .commit("v1");
    assert_eq!(
        verdicts(&diff(&repo, "old", &[]).exits(0), "size-B"),
        "Size/app same"
    );

    // The program needs twice the memory, and a smaller input would hide that.
    edit(&repo, &[("in main", "let n = 2 * n;")]);
    for (run, large, edited) in [
        ("app data/small", "hold 40", "Cargo.toml"),
        ("app data/large", "hold 10", "data/large"),
    ] {
        declare(run);
        repo.write("data/large", large);
        let outcome = diff(&repo, "-explain=none", &[]).exits(1);
        assert_eq!(
            verdicts(&outcome, "peak-rss-B"),
            "Command/hold better, Command/hold worse"
        );
        outcome.notes(&format!("in {edited}"));
    }
}

#[test]
fn versus_compares_two_commands() {
    let repo = program("");
    repo.write("small", "hold 10").write("large", "hold 40");
    let line =
        "versus -format=json -budget=50ms -benchtime=4x -explain=none -threshold=off,peak-rss-B=30";
    let outcome = testb(&repo, line, &["app small", "app large"]).exits(1);
    assert_eq!(verdicts(&outcome, "peak-rss-B"), "Command/app#01 worse");
}

#[test]
fn a_command_writes_only_to_copies_and_finds_a_fixture_in_target() {
    let repo = program("");
    repo.commit("v1");
    repo.write("README.md", "").commit("v2");
    repo.write("untracked", "mine").write("target/fixture", "");
    repo.write("target/CACHEDIR.TAG", "");
    let command = "sh -c 'cat target/fixture && echo more >>untracked'";
    diff(&repo, "v1 v2 -explain=none", &[command]).exits(0);
    assert_eq!(repo.read("untracked"), "mine");
}

#[test]
fn a_new_command_may_fail_on_the_base_but_not_on_the_head() {
    let repo = program("");
    repo.commit("v1");
    set(&repo, "command = 'app input'");
    repo.write("input", "exit 3");
    assert_has(&diff(&repo, "", &[]).exits(2).stderr, "head: failed");
    edit(&repo, &[("in main", "let n = 0 * n;")]);
    diff(&repo, "", &[]).exits(0).notes("fails on the base");
}

#[test]
fn a_member_that_is_not_selected_is_neither_taken_from_the_path_nor_dropped() {
    let repo = Scratch::empty();
    let manifest = |members: &str| {
        let workspace = format!("[workspace]\nmembers = ['a', 'b']\ndefault-members = [{members}]");
        repo.write("Cargo.toml", &workspace);
    };
    for name in ["a", "b"] {
        let package = format!("[package]\nname = '{name}'\nedition = '2021'\n");
        let settings = format!("[package.metadata.testing-b]\ncommand = '{name}'");
        repo.write(&format!("{name}/Cargo.toml"), &(package + &settings));
        repo.write(&format!("{name}/src/main.rs"), "fn main() {}");
    }
    manifest("'a', 'b'");
    repo.commit("v1");
    manifest("'a'");
    assert_eq!(
        diff(&repo, "", &[]).exits(2).report()["lost"][0],
        "BenchmarkCommand/b"
    );
    repo.write("script", "b || true");
    let hidden = diff(&repo, "", &["sh script"]).exits(2);
    assert_has(
        &hidden.stderr,
        "`b`, a program of the workspace that was not built",
    );
}

#[test]
fn a_new_folder_of_inputs_serves_old_revisions_and_a_moved_link_is_a_change() {
    let repo = program("");
    repo.write(".gitignore", "target\n*.log\n").commit("v1");
    repo.write("README.md", "").commit("v2");
    repo.write("perf/set/input", "hold 10")
        .write("perf/set/fetch.log", "");
    repo.write("other/input", "hold 40");
    std::os::unix::fs::symlink("perf/set", repo.root.join("current")).unwrap();
    repo.commit("v3");
    diff(&repo, "v2", &["sh -c 'cd perf/set && app in\\put'"]).exits(0);
    let mut search = repo.testb("history v1..v3 -budget=50ms -benchtime=4x -command=true");
    let searched = Outcome::of(search.current_dir(repo.root.join("perf")));
    assert!(
        !searched.stderr.contains("cannot start"),
        "{}",
        searched.stderr
    );
    assert_has(&searched.stdout, "BenchmarkCommand/true");

    std::fs::remove_file(repo.root.join("current")).unwrap();
    std::os::unix::fs::symlink("other", repo.root.join("current")).unwrap();
    let hidden = diff(&repo, "-explain=none", &["sh -c 'app c\\urrent/input'"]).exits(1);
    assert_eq!(results(&hidden, "ns/op")[0]["reached_by"], "file");
}
