//! Finding and starting programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::Value;

use crate::Outcome;

/// The starts of the variables that would change a build or a run.
const SETTINGS: [&str; 8] = [
    "CARGO_",
    "GIT_",
    "GITHUB_",
    "TESTING_B_",
    "RUSTFLAGS",
    "RUSTC_WRAPPER",
    "RAYON_",
    "LD_LIBRARY_PATH",
];
/// Those among them that say how to reach a registry, and which layout of cargo's is tested.
const KEPT: [&str; 5] = [
    "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT",
    "CARGO_HOME",
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTR",
];

/// The top of this repository.
pub fn workspace() -> &'static Path {
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    above.nth(2).unwrap()
}

/// A directory in this workspace's target directory, for builds that later runs can use.
pub fn lasting_directory(name: &str) -> PathBuf {
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    let directory = workspace().join(target).join("tmp").join(name);
    fs::create_dir_all(&directory).unwrap();
    directory
}

/// A program, free of the settings of whoever runs this one.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let has = |start: &&str| name.to_string_lossy().starts_with(start);
        if SETTINGS.iter().any(has) && !KEPT.iter().any(has) {
            command.env_remove(&name);
        }
    }
    command
        .env("CARGO_INCREMENTAL", "0")
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_ALLOW_PROTOCOL", "file");
    command
}

/// The cargo that built this program.
pub fn cargo() -> &'static Path {
    Path::new(env!("CARGO"))
}

/// The `cargo-testb` that was built with the running test.
pub fn tool() -> PathBuf {
    let name = format!("cargo-testb{}", env::consts::EXE_SUFFIX);
    // Before 1.94, cargo names it only to the compiler.
    let named = env::var_os("CARGO_BIN_EXE_cargo-testb").map(PathBuf::from);
    let test = env::current_exe().unwrap();
    let nearby = test.ancestors().map(|directory| directory.join(&name));
    (named.into_iter().chain(nearby))
        .find(|path| path.is_file())
        .expect("cargo-testb is not built")
}

/// Runs a cargo command that builds, and returns its message about each thing that it built.
pub(crate) fn artifacts(cargo: &mut Command) -> Vec<Value> {
    cargo.args(["--quiet", "--message-format=json-render-diagnostics"]);
    let outcome = Outcome::of(cargo.stderr(Stdio::inherit())).exits(0);
    let messages = (outcome.stdout.lines()).flat_map(serde_json::from_str::<Value>);
    (messages.filter(|message| message["reason"] == "compiler-artifact")).collect()
}

/// Runs a cargo command that builds, and returns the last executable that it built.
pub fn executable(cargo: &mut Command) -> PathBuf {
    let built = artifacts(cargo);
    let last = built.iter().rev().find_map(|it| it["executable"].as_str());
    last.expect("cargo built no executable").into()
}

/// Waits for something that another process does.
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let mut attempts = (0..12_000).map(|_| {
        thread::sleep(Duration::from_millis(10));
        attempt()
    });
    attempts.find_map(|found| found).expect("it never happened")
}
