//! How valgrind's callgrind is started.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use crate::model::program::CountFault;
use crate::system::files;

/// The options whose output [`callgrind`](crate::profile::callgrind) reads, and no others.
const WORDS: [&str; 14] = [
    "valgrind",
    "--command-line-only=yes",
    "--tool=callgrind",
    "--quiet",
    "--vgdb=no",
    "--fair-sched=try",
    "--dump-instr=yes",
    "--dump-line=no",
    "--compress-pos=no",
    "--compress-strings=no",
    "--demangle=no",
    "--show-below-main=yes",
    "--separate-recs=1",
    "--collect-systime=nsec",
];
/// With this set, as it is on Ubuntu, valgrind would fetch debug info from the network.
pub(super) const SERVERS_VARIABLE: &str = "DEBUGINFOD_URLS";

pub(crate) fn check_installed() -> Result<(), CountFault> {
    let found = files::find_program(WORDS[0], &env::var_os("PATH").unwrap_or_default());
    (found.is_some() && cfg!(target_os = "linux"))
        .then_some(())
        .ok_or(CountFault::NoValgrind)
}

/// What goes before a program, to count all of it and of its children into `directory`.
pub(super) fn around_program(directory: &Path) -> Vec<OsString> {
    // A forked child would otherwise count its parent's instructions a second time.
    words(directory, &["--trace-children=yes", "--dump-before=fork"])
}

/// The same for a worker, whose harness says when to begin. Until then it runs far faster.
pub(super) fn around_worker(directory: &Path) -> Vec<OsString> {
    words(
        directory,
        &["--instr-atstart=no", "--child-silent-after-fork=yes"],
    )
}

fn words(directory: &Path, more: &[&str]) -> Vec<OsString> {
    let directory = directory.to_string_lossy().replace('%', "%%");
    let output = format!("--callgrind-out-file={directory}/%p");
    let words = WORDS.iter().chain(more).map(OsString::from);
    words.chain([output.into()]).collect()
}
