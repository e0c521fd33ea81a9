//! A repository with uncommitted changes, laid out as awkwardly as real ones are.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The workspace is in a sub-folder, and Cargo.lock is untracked. `inside` and `submodule` have
/// changed since the last commit, and `outside` is not in the repository. The commit before that
/// does not build.
pub(crate) static WORKSPACE: LazyLock<PathBuf> = LazyLock::new(|| {
    let sources = scratch().join("sources");
    let _ = fs::remove_dir_all(&sources);
    let write = |path: &str, text: &str| {
        let path = sources.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let library = |path: &str, ns: &str| {
        let name = path.rsplit('/').next().unwrap();
        let manifest = format!("package = {{ name = '{name}', edition = '2024' }}\n[workspace]");
        write(&format!("{path}/Cargo.toml"), &manifest);
        write(
            &format!("{path}/src/lib.rs"),
            &format!("pub const NS: u64 = {ns};"),
        );
    };
    let commit = |path: &str| {
        for line in [
            "init -q",
            "add .",
            "commit -q --no-gpg-sign --no-verify -m Change",
        ] {
            git(&sources.join(path), line);
        }
    };
    let harness = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let manifest = format!(
        "package = {{ name = 'app', edition = '2024' }}
         bench = [{{ name = 'app', path = 'bench.rs', harness = false }}]
         [workspace]
         [dev-dependencies]
         testing-b.path = '{}'
         inside.path = '../inside'
         submodule.path = '../submodule'
         outside.path = '../../outside'",
        harness.display()
    );
    write("my repo/app/Cargo.toml", &manifest);
    write(
        "my repo/app/bench.rs",
        include_str!("../data/diff-bench.rs"),
    );
    write("my repo/.gitattributes", "app/bench.rs export-ignore");
    library("outside", "30");
    library("my repo/submodule", "20");
    commit("my repo/submodule");
    library("my repo/inside", "no_such_name");
    commit("my repo");
    library("my repo/inside", "50");
    commit("my repo");
    library("my repo/inside", "55");
    git(&sources.join("my repo"), "add inside");
    library("my repo/submodule", "25");
    let workspace = sources.join("my repo/app");
    fs::copy(harness.join("../Cargo.lock"), workspace.join("Cargo.lock")).unwrap();
    workspace
});

/// Copies of the base and the head.
pub(crate) static BINARIES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let output = against("HEAD -bench=Steady").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    [("base", "revisions/*/build"), ("head", "work")].map(|(side, place)| {
        let target = glob::Pattern::escape(scratch().join("target").to_str().unwrap());
        let built = glob::glob(&format!("{target}/testb/*/{place}/native/debug/deps")).unwrap();
        let files = built.flatten().flat_map(fs::read_dir).flatten().flatten();
        let binaries = files.filter(|file| {
            file.file_name().to_string_lossy().starts_with("app-")
                && file.path().extension().unwrap_or_default() == std::env::consts::EXE_EXTENSION
        });
        let newest = binaries.max_by_key(|file| file.metadata().unwrap().modified().unwrap());
        let copy = scratch().join(side);
        fs::copy(newest.unwrap().path(), &copy).unwrap();
        copy
    })
});

pub(crate) fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("diff")
}

pub(crate) fn git(directory: &Path, line: &str) -> String {
    let output = Command::new("git")
        .args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
        ])
        .args(line.split(' '))
        .current_dir(directory)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn diff() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-testb"));
    command.args([
        "testb",
        "diff",
        "-budget=200ms",
        "-benchtime=10ms",
        "-cpu=1",
        "-explain=none",
    ]);
    command.env_remove("TESTING_B_FLAGS");
    command
}

/// Compares the working tree with a revision.
pub(crate) fn against(flags: &str) -> Command {
    let mut command = diff();
    command
        .current_dir(&*WORKSPACE)
        .env("CARGO_TARGET_DIR", scratch().join("target"))
        .env("TESTING_B_CACHE_MB", "0")
        .args(["--offline", "--profile=dev"])
        .args(flags.split(' '));
    command
}

/// Compares the two built binaries.
pub(crate) fn binaries(flags: &str) -> Command {
    let mut command = diff();
    command.arg("-base-bin").arg(&BINARIES[0]);
    command.arg("-head-bin").arg(&BINARIES[1]);
    command.args(flags.split(' '));
    command
}
