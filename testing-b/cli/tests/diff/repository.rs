//! A repository with uncommitted changes, laid out as awkwardly as real ones are.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use scratch::{Outcome, Scratch, constant};

const DIFF: &str = "testb diff -budget=200ms -benchtime=10ms -cpu=1 -explain=none";

/// The workspace is in a sub-folder, and Cargo.lock is untracked. `inside` and `submodule` have
/// changed since the last commit, and `outside` is not in the repository. The commit before that
/// does not build.
pub(crate) static REPO: LazyLock<Scratch> = LazyLock::new(|| {
    let repo = Scratch::lasting("diff").with_real_harness();
    let library = |path: &str, ns: &str| {
        repo.library(path, path.trim_start_matches("../"), &constant(ns));
    };
    let manifest = "package = { name = 'app', edition = '2024' }
         bench = [{ name = 'app', path = 'bench.rs', harness = false }]
         [workspace]
         [dev-dependencies]
         testing-b.path = '../../harness'
         inside.path = '../inside'
         submodule.path = '../submodule'
         outside.path = '../../outside'";
    repo.write("app/Cargo.toml", manifest)
        .write("app/bench.rs", include_str!("../data/diff-bench.rs"))
        .write(".gitattributes", "app/bench.rs export-ignore");
    library("../outside", "30");
    library("submodule", "20");
    repo.commit_in("submodule");
    library("inside", "no_such_name");
    repo.commit_in(".");
    library("inside", "50");
    repo.commit_in(".");
    library("inside", "55");
    repo.git("add inside");
    library("submodule", "25");
    repo.with_variable("TESTING_B_CACHE_MB", "0")
});

/// Copies of the base and the head.
pub(crate) static BINARIES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    Outcome::of(&mut against("HEAD -bench=Steady")).exits(0);
    [("base", "[0-9][0-9]"), ("head", "wt")].map(|(side, place)| {
        let target = glob::Pattern::escape(REPO.beside("target").to_str().unwrap());
        let built = glob::glob(&format!("{target}/testb/*/{place}/b/native/debug/deps")).unwrap();
        let files = built.flatten().flat_map(fs::read_dir).flatten().flatten();
        let binaries = files.filter(|file| {
            file.file_name().to_string_lossy().starts_with("app-")
                && file.path().extension().unwrap_or_default() == std::env::consts::EXE_EXTENSION
        });
        let newest = binaries.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
        let copy = REPO.beside(side);
        fs::copy(newest.unwrap().path(), &copy).unwrap();
        copy
    })
});

/// Compares the working tree with a revision.
pub(crate) fn against(flags: &str) -> Command {
    let mut command = REPO.testb(&format!("{DIFF} {flags}"));
    command.current_dir(REPO.root.join("app"));
    command
}

/// Compares the two built binaries.
pub(crate) fn binaries(flags: &str) -> Command {
    let mut command = REPO.tool(DIFF);
    command.arg("-base-bin").arg(&BINARIES[0]);
    command.arg("-head-bin").arg(&BINARIES[1]);
    (command.args(flags.split(' '))).current_dir(REPO.root.join("app"));
    command
}
