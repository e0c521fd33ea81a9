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
        self.checkout(event)
            .run(&[&[("args", ARGS)], inputs].concat())
    }

    fn checkout(&self, event: (&str, &Value)) -> Job<'_> {
        Job::new(&self.repo, &self.github, "HEAD", event)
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

    fn caches(&self) -> usize {
        fs::read_dir(self.repo.beside("caches")).unwrap().count()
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

    // A broken build leaves no cache, which no later one could replace.
    hosted.propose("no_such_name", "Break the build");
    ends(&hosted.pull_request(&[("comment", "false")]), "incomplete");
    assert_eq!(hosted.caches(), 1);

    hosted.propose("200", TITLE);
    let args = format!("{ARGS} '-skip={TITLE}'\n -accept=\"a 'b\"\\d");
    hosted.github.state().next_failure = Some(502);
    let job = hosted.pull_request(&[("args", &args)]);
    ends(&job, "fail");
    assert_eq!(hosted.caches(), 2);
    assert_has(&job.log, r"`a 'b\d` in -accept");
    assert!(!job.log.contains("was not written"), "{}", job.log);
    assert_has(&job.summary(), "+100.00%");
    assert_has(&job.log, "::error ");
    assert_has(&hosted.page(), "+100.00%");
    assert_eq!(hosted.requests(), "GET GET POST GET GET PATCH");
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
    assert_has(&job.log, "not written. It needs the permission");
    hosted.repo.write("../down", "actions/upload-artifact");
    ends(&hosted.pull_request(&[]), "pass");
    assert_has(&hosted.last_comment(), "PASS");

    let job = hosted.pull_request(&[("args", "-full '-bench=Work -strict")]);
    assert!(!job.has_passed && job.log.contains("a quote that is not closed"));
    hosted.github.state().next_failure = Some(422);

    let job = hosted.pull_request(&[("args", "-misspelt")]);
    ends(&job, "incomplete");
    assert_has(&job.log, "GitHub answered with the status 422");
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
        // "Re-run failed jobs" takes the shard that failed.
        assert_eq!(job.has_passed, shard == "1/2", "{}", job.log);
        assert_eq!(hosted.requests(), "");
        ends(&merge(), outcome);
    }
    assert_has(&hosted.last_comment(), "+100.00%");
    assert_has(&hosted.page(), "BenchmarkOther");
    assert_eq!(hosted.github.state().comments.len(), 1);
}

#[test]
fn the_base_and_the_trailers_since_it_are_fetched() {
    // As a squash merge leaves it.
    const ACCEPT: &str =
        "Be slower\n\nBenchmark-Accept: Work\n\n* Tidy up\n\nCo-authored-by: A <a@b>";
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
    repo.git("branch -f main HEAD~2");
    for base in ["origin/main", "HEAD~2"] {
        let job = hosted.job(schedule, &[("base", base)]);
        ends(&job, "fail");
        assert_has(&job.summary(), "+100.00%");
    }
    let job = hosted.checkout(schedule);
    let head = repo.git("rev-parse HEAD");
    repo.git(&format!(
        "-C ../job/clone fetch -q --unshallow origin {head}"
    ));
    ends(&job.run(&[("args", ARGS), ("base", "main")]), "fail");
    assert!(!repo.beside("job/clone/.git/shallow").exists());
    let job = hosted.job(schedule, &[("base", "HEAD~999")]);
    assert!(!job.has_passed && job.log.contains("names no commit"));
    let job = hosted.job(schedule, &[]);
    assert!(!job.has_passed && job.log.contains("give the input base"));
    let job = hosted.job(schedule, &[("mode", "install")]);
    assert!(job.has_passed, "{}", job.log);
    assert!(fs::exists(repo.beside("job/temp/testing-b/bin/cargo-testb")).unwrap());
}

#[test]
fn another_processor_has_another_cache_of_builds() {
    let hosted = Hosted::new();
    let key = |processor: &str| {
        let rustc = format!(r#"case "$*" in *native*) echo {processor} ;; esac"#);
        hosted.repo.script("../tools/rustc", &rustc);
        // With no base, the job ends soon after it has named its caches.
        let job = hosted.job(("schedule", &json!({})), &[]);
        job.value("steps.plan.outputs.builds-prefix").to_owned()
    };
    let [old, same, new] = ["sse2", "sse2", "avx512f"].map(key);
    assert!(old == same && old != new, "{old} {same} {new}");
}
