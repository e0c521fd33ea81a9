//! `-cpuprofile` and `-memprofile`, each run in a process of its own.

#![cfg(can_profile)]

mod cpu;
mod decode;
mod faults;
mod fixture;
mod hazards;
mod heap;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, process};

use tempfile::TempDir;

use self::decode::Profile;

const FLAGS_VARIABLE: &str = "FIXTURE_FLAGS";
const RUNNER_VARIABLE: &str = "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER";
/// Records every allocation, so that one in the wrong place cannot escape.
const BOTH: &str = "-cpuprofile=p -memprofile=p -memprofilerate=1";

#[test]
#[ignore = "the other tests start this as their benchmark binary"]
fn benchmark_binary() {
    if let Ok(flags) = env::var(FLAGS_VARIABLE) {
        process::exit(
            hazards::add_to(fixture::suite())
                .args(flags.split(' '))
                .run()
                .into(),
        );
    }
}

fn command(folder: &TempDir, flags: &str) -> Command {
    // Under an emulator, the kernel cannot start this program by itself.
    let runner = env::var(RUNNER_VARIABLE)
        .ok()
        .filter(|_| cfg!(target_arch = "aarch64"));
    let mut words = Vec::from_iter(
        runner
            .iter()
            .flat_map(|it| it.split_whitespace())
            .map(PathBuf::from),
    );
    words.push(env::current_exe().unwrap());
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .args(["--exact", "benchmark_binary", "--ignored", "--nocapture"])
        .env(FLAGS_VARIABLE, format!("-benchtime=1x -cpu=1 {flags}"))
        .env_remove("RUST_BACKTRACE")
        .current_dir(folder);
    command
}

struct Run {
    folder: TempDir,
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Run {
    fn new(flags: &str) -> Self {
        Self::inside(TempDir::new().unwrap(), flags)
    }

    fn inside(folder: TempDir, flags: &str) -> Self {
        let Output {
            status,
            stdout,
            stderr,
        } = command(&folder, flags).output().unwrap();
        Self {
            folder,
            code: status.code(),
            stdout: String::from_utf8(stdout).unwrap(),
            stderr: String::from_utf8(stderr).unwrap(),
        }
    }

    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    fn profile(&self, name: &str) -> Profile {
        Profile::read(&self.folder.path().join(name))
    }
}
