//! A revision is built from its own files, and leaves the user's repository as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use walkdir::WalkDir;

use scratch::{Outcome, Scratch, constant, eventually};

/// The start of a build script that can run git.
const GIT: &str = r#"fn git(line: &str) -> String {
    let output = std::process::Command::new("git").args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}"#;

/// Every file of the repository outside `target`, git's own included.
fn contents(repo: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let walk = WalkDir::new(&repo.root).into_iter();
    let entries = walk
        .filter_entry(|entry| entry.file_name() != "target")
        .flatten();
    (entries.filter(|entry| entry.file_type().is_file()))
        .map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap()))
        .collect()
}

#[test]
fn files_index_refs_and_submodules_stay_as_they_were_even_after_an_interruption() {
    let repo = Scratch::new();
    repo.library("../upstream", "inner", &constant(100));
    repo.commit_in("../upstream");
    repo.git("submodule -q add ../upstream inner");
    repo.manifest("[dependencies]\ninner.path = 'inner'");
    repo.cost("inner::NS");
    let script = r#"fn main() {
        git("submodule update --init");
        git("tag -f made-by-the-script");
        git("config made.by script");
        git("add -A");
        if let Ok(path) = std::env::var("PAUSE") {
            std::fs::write(&path, "").unwrap();
            while std::path::Path::new(&path).exists() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
        }
    }"#;
    repo.write("build.rs", &format!("{GIT}{script}"));
    repo.commit("v1");
    // The submodule is bumped but not staged, and another change is staged.
    repo.write("inner/src/lib.rs", &constant(200));
    repo.commit_in("inner");
    repo.git("rm -q build.rs");
    Outcome::of(&mut repo.testb("")).ran(200);
    let before = contents(&repo);

    let pause = repo.root.with_file_name("pause");
    let mut command = repo.diff_command("");
    let mut child = command
        .env("PAUSE", &pause)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| pause.exists().then_some(()));
    child.kill().unwrap();
    child.wait().unwrap();
    fs::remove_file(pause).unwrap();
    assert!(contents(&repo) == before);

    // A git hook has these set.
    let mut command = repo.diff_command("");
    command.env("GIT_DIR", repo.root.join(".git"));
    command.env("GIT_INDEX_FILE", repo.root.join(".git/index"));
    Outcome::of(&mut command).is(1, "Work 100 200");
    assert!(contents(&repo) == before);
}

#[test]
fn git_tells_a_build_script_of_the_revision() {
    let repo = Scratch::new();
    let script = r#"fn main() {
        let top = git("rev-parse --show-toplevel");
        let cost = std::fs::read_to_string(top + "/cost.txt").unwrap();
        let (commits, tag) = (git("rev-list --count HEAD"), git("describe --tags"));
        let path = std::env::var("OUT_DIR").unwrap() + "/cost";
        std::fs::write(path, format!("{cost} + 10 * {commits} + {}", &tag[1..])).unwrap();
        println!("cargo:rerun-if-changed=build.rs");
    }"#;
    repo.write("build.rs", &format!("{GIT}{script}"));
    repo.cost("include!(concat!(env!(\"OUT_DIR\"), \"/cost\"))");
    for (tag, cost) in [("v1", "100"), ("v2", "200"), ("v3", "300")] {
        repo.write("cost.txt", cost);
        repo.commit(tag);
    }
    // The second revision is built where the first was.
    for (base, expected) in [("v1", "Work 111 333"), ("v2", "Work 222 333")] {
        Outcome::of(repo.diff_command(base).env("TESTING_B_CACHE_MB", "0")).is(1, expected);
    }
}

#[test]
fn relative_paths_in_the_configuration_lead_into_the_revision() {
    for is_tracked in [true, false] {
        let repo = Scratch::new();
        repo.write(
            ".cargo/config.toml",
            "patch.crates-io.patched.path = 'patched'
             env.COST = { value = 'cost.txt', relative = true }",
        );
        if !is_tracked {
            repo.write(".git/info/exclude", ".cargo");
        }
        repo.manifest("[dependencies]\npatched = '0.1'");
        repo.cost("patched::NS + include!(env!(\"COST\"))");
        let read = r#"std::fs::read(std::env::var("COST").unwrap()).unwrap().len() as u64"#;
        repo.bench("work", "Work", &format!("app::NS + {read}"));
        repo.library("patched", "patched", &constant(1000));
        repo.write("cost.txt", "10");
        repo.commit("v1");
        repo.library("patched", "patched", &constant(2000));
        repo.write("cost.txt", "200");
        repo.diff("").is(1, "Work 1012 2203");
    }
}

#[test]
fn each_side_has_its_own_configuration_and_the_environment_overrides_both() {
    let repo = Scratch::new();
    let checked = "profile.dev.debug-assertions = true";
    repo.cost("100 + 100 * cfg!(slow) as u64 + cfg!(debug_assertions) as u64");
    repo.write(".cargo/config.toml", checked);
    repo.commit("v1");
    repo.write(
        ".cargo/config.toml",
        &format!("{checked}\nbuild.rustflags = ['--cfg=slow']"),
    );
    Outcome::of(
        repo.diff_command("")
            .env("CARGO_PROFILE_DEV_DEBUG_ASSERTIONS", "false"),
    )
    .is(1, "Work 100 200")
    .notes(".cargo/config.toml has changed");
    repo.git("rm -qf --cached .cargo/config.toml");
    repo.diff("").notes(".cargo/config.toml is not tracked");
}

#[test]
fn worktrees_that_share_a_target_directory_each_have_their_own_head() {
    let repo = Scratch::new();
    repo.commit("v1");
    repo.git("worktree add -q ../second");
    repo.write("../second/src/lib.rs", &constant(300));
    for (tree, code, expected) in [(".", 0, "Work 100 100"), ("../second", 1, "Work 100 300")] {
        let mut command = repo.diff_command("");
        command.current_dir(repo.root.join(tree));
        command.env("CARGO_TARGET_DIR", repo.root.with_file_name("shared"));
        Outcome::of(&mut command).is(code, expected);
    }
}

#[test]
fn a_revision_that_reads_a_tracked_file_of_the_working_tree_is_an_error() {
    let repo = Scratch::new();
    let include = |file: &str| format!("include!({:?})", repo.root.join(file));
    repo.write("cost.txt", "100");
    repo.write("untracked.txt", "100");
    repo.write(".git/info/exclude", "untracked.txt");
    repo.cost(include("untracked.txt"));
    repo.commit("harmless");
    repo.write(
        "src/main.rs",
        &format!("fn main() {{ _ = {}; }}", include("cost.txt")),
    );
    repo.commit("in-program");
    repo.git("rm -q src/main.rs");
    let declare = format!(
        "cargo:rerun-if-changed={}",
        repo.root.join("cost.txt").display()
    );
    repo.write(
        "build.rs",
        &format!("fn main() {{ println!({declare:?}) }}"),
    );
    repo.commit("in-script");
    repo.git("rm -q build.rs");
    repo.cost(include("cost.txt"));
    repo.commit("in-library");
    repo.write("cost.txt", "200");

    repo.diff("harmless").is(1, "Work 100 200");
    for base in ["in-library", "in-program", "in-script"] {
        repo.diff(base)
            .is_refused("base: its build read the working tree's cost.txt");
    }
}

#[test]
fn a_reused_build_follows_a_link_that_leads_to_another_unchanged_file() {
    let repo = Scratch::new();
    repo.cost("include!(\"chosen.rs\")");
    repo.write("src/fast.rs", "100");
    repo.write("src/slow.rs", "300");
    let link = repo.root.join("src/chosen.rs");
    for (tag, file) in [("v1", "slow.rs"), ("v2", "fast.rs"), ("v3", "slow.rs")] {
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(file, &link).unwrap();
        repo.commit(tag);
    }
    for (base, code, expected) in [("v1", 0, "Work 300 300"), ("v2", 1, "Work 100 300")] {
        Outcome::of(repo.diff_command(base).env("TESTING_B_CACHE_MB", "0")).is(code, expected);
    }
}
