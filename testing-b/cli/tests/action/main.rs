//! The GitHub action, on shallow clones of a scratch repository. It needs bash, curl and jq.

#![cfg(target_os = "linux")]

mod github;
mod runner;

use std::fs;

use scratch::{Scratch, assert_has, tool};
use serde_json::{Value, json};

use crate::github::{GitHub, PULL_REQUEST, REPOSITORY};
use crate::runner::Job;

const ARGS: &str = "--offline --profile=dev -budget=20ms -explain=none";
/// Makes the file `ran` if a shell ever reads it.
const TITLE: &str = "$(touch ran) `touch ran`";

/// A repository on GitHub. `Work` takes the library's `NS`, and `Other` is constant.
struct Hosted {
    repo: Scratch,
    github: GitHub,
}

impl Hosted {
    fn new() -> Self {
        let repo = Scratch::new();
        let source = r#"fn main() { testing_b::main(&[("Other", 5), ("Work", app::NS)]) }"#;
        repo.write("benches/work.rs", source).commit("start");
        // In place of a long build, the command that is under test.
        let rustup = format!(
            r#"echo "$@" >> "$0.log"
            while [ "$1" != --root ]; do shift; done
            mkdir -p "$2/bin" && ln -s '{}' "$2/bin""#,
            tool().display()
        );
        repo.script("../tools/rustup", &rustup);
        let github = GitHub::start();
        Self { repo, github }
    }

    /// Adds a commit to the branch `topic`, and merges that as GitHub does, on no branch.
    fn propose(&self, ns: &str, message: &str) {
        self.repo.git("switch -q topic");
        self.repo.cost(ns);
        self.repo.write("../message", message);
        self.repo.git("commit -q -a --allow-empty -F ../message");
        self.repo.git("switch -q --detach main");
        self.repo.git("merge -q --no-ff -m Merge topic");
    }

    fn job(&self, event: (&str, &Value), inputs: &[(&str, &str)]) -> Job<'_> {
        let inputs = [&[("args", ARGS)], inputs].concat();
        Job::new(&self.repo, &self.github, "HEAD", event).run(&inputs)
    }

    fn pull_request_from(&self, source: &str, inputs: &[(&str, &str)]) -> Job<'_> {
        let head = json!({"ref": TITLE, "repo": {"full_name": source}});
        let event = json!({"pull_request": {"number": PULL_REQUEST, "title": TITLE, "head": head}});
        self.job(("pull_request", &event), inputs)
    }

    fn pull_request(&self, inputs: &[(&str, &str)]) -> Job<'_> {
        self.pull_request_from(REPOSITORY, inputs)
    }

    /// The methods of the requests since the last call.
    fn requests(&self) -> String {
        std::mem::take(&mut self.github.state().requests).join(" ")
    }

    fn last_comment(&self) -> String {
        let state = self.github.state();
        state.comments.last().unwrap()["body"]
            .as_str()
            .unwrap()
            .into()
    }

    fn page(&self) -> String {
        self.repo
            .read("../artifacts/benchmarks.html/benchmarks.html")
    }
}

#[track_caller]
fn ends(job: &Job<'_>, outcome: &str) {
    let expected = (outcome, outcome == "pass");
    assert_eq!(
        (job.value("outcome"), job.has_passed),
        expected,
        "{}",
        job.log
    );
}

#[test]
fn one_comment_follows_a_pull_request_and_a_fork_gets_all_but_that() {
    let hosted = Hosted::new();
    hosted.repo.git("branch topic");
    for _ in 0..100 {
        let quote = "<!-- testing-b: benchmarks -->";
        hosted.github.state().add("User", quote);
    }

    hosted.propose("200", TITLE);
    let args = format!("{ARGS} '-skip={TITLE}'");
    let job = hosted.pull_request(&[("args", &args)]);
    ends(&job, "fail");
    assert_has(&job.summary(), "+100.00%");
    assert_has(&job.log, "::error ");
    assert_has(&hosted.page(), "+100.00%");
    assert_eq!(hosted.requests(), "GET GET POST");
    assert_has(&hosted.last_comment(), &job.summary());
    assert_has(
        &hosted.last_comment(),
        "(https://example.invalid/benchmarks.html)",
    );
    assert!(!hosted.repo.beside("job/clone/ran").exists());

    hosted.propose("no_such_name", "Break the build");
    let job = hosted.pull_request(&[]);
    ends(&job, "incomplete");
    assert_eq!(hosted.requests(), "GET GET PATCH");
    for text in [job.summary(), hosted.page(), hosted.last_comment()] {
        assert_has(&text, "did not build");
    }

    hosted.propose("300", "Be slower still");
    let job = hosted.pull_request_from("stranger/app", &[]);
    ends(&job, "fail");
    assert_has(&job.summary(), "+200.00%");
    assert_has(&hosted.page(), "+200.00%");
    assert_eq!(hosted.requests(), "");
    // The first job failed, and saved its caches all the same.
    assert_eq!(job.log.matches("Compiling ").count(), 1, "{}", job.log);
    let installs = hosted.repo.read("../tools/rustup.log");
    assert!(installs.starts_with("run --install stable cargo install "));
    assert_eq!(installs.lines().count(), 1);

    hosted.propose("100", "Take it back");
    let job = hosted.pull_request(&[("token", "read-only")]);
    ends(&job, "pass");
    assert_has(&job.log, "::warning::The comment was not written");
    ends(&hosted.pull_request(&[]), "pass");
    assert_has(&hosted.last_comment(), "PASS");

    ends(&hosted.pull_request(&[("args", "-misspelt")]), "incomplete");
    assert_has(&hosted.last_comment(), "INCOMPLETE");
    assert_eq!(hosted.github.state().comments.len(), 101);
}

#[test]
fn shards_are_judged_together_and_only_if_all_are_there() {
    let hosted = Hosted::new();
    hosted.repo.git("branch topic");
    hosted.propose("200", "Be slower");
    let merge = || hosted.pull_request(&[("mode", "merge")]);
    ends(&merge(), "incomplete");
    for (shard, outcome) in [("1/2", "incomplete"), ("2/2", "fail")] {
        hosted.requests();
        let job = hosted.pull_request(&[("shard", shard)]);
        assert!(
            job.has_passed && hosted.requests().is_empty(),
            "{}",
            job.log
        );
        ends(&merge(), outcome);
    }
    assert_has(&hosted.last_comment(), "+100.00%");
    assert_has(&hosted.page(), "BenchmarkOther");
    assert_eq!(hosted.github.state().comments.len(), 1);
}

#[test]
fn the_base_and_the_trailers_since_it_are_fetched() {
    const ACCEPT: &str = "Be slower\n\nBenchmark-Accept: Work";
    let hosted = Hosted::new();
    let repo = &hosted.repo;
    let advance = |message: &str, count| {
        repo.write("../message", message);
        (0..count).for_each(|_| _ = repo.git("commit -q --allow-empty -F ../message"));
    };
    // An old trailer on main is near the branch, and far from main's end.
    advance(ACCEPT, 1);
    repo.git("branch topic");
    advance("Change", 12);
    hosted.propose("200", "Be slower");
    ends(&hosted.pull_request(&[]), "fail");

    hosted.propose("200", ACCEPT);
    repo.git("switch -q topic");
    advance("Change", 12);
    hosted.propose("200", "Change");
    ends(&hosted.pull_request(&[]), "pass");

    let before = repo.git("rev-parse HEAD");
    repo.cost(400);
    repo.commit("slower");
    advance("Change", 1);
    hosted.requests();
    let job = hosted.job(("push", &json!({"before": before})), &[]);
    ends(&job, "fail");
    assert_has(&job.summary(), "+100.00%");
    assert_eq!(hosted.requests(), "");

    let schedule = ("schedule", &json!({}));
    ends(&hosted.job(schedule, &[("base", "slower")]), "pass");
    let job = hosted.job(schedule, &[]);
    assert!(!job.has_passed && job.log.contains("give the input base"));
    let job = hosted.job(schedule, &[("mode", "install")]);
    assert!(job.has_passed, "{}", job.log);
    assert!(fs::exists(repo.beside("job/temp/testing-b/bin/cargo-testb")).unwrap());
}
