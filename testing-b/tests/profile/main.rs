//! `-cpuprofile` and `-memprofile`, each run in a process of its own.

#![cfg(can_profile)]

mod cpu;
mod decode;
mod faults;
mod fixture;
mod heap;

use std::process::{Command, Output};
use std::{env, process};

use tempfile::TempDir;

use self::decode::Profile;

const FLAGS_VARIABLE: &str = "FIXTURE_FLAGS";
/// Records every allocation, so that one in the wrong place cannot escape.
const BOTH: &str = "-cpuprofile=p -memprofile=p -memprofilerate=1";

#[test]
#[ignore = "the other tests start this as their benchmark binary"]
fn benchmark_binary() {
    if let Ok(flags) = env::var(FLAGS_VARIABLE) {
        process::exit(fixture::suite().args(flags.split(' ')).run().into());
    }
}

fn command(folder: &TempDir, flags: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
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
