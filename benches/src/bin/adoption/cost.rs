//! The CPU time of a first `cargo testb` in httparse, beside that of a first `cargo bench --no-run`.

use std::process::Command;

use anyhow::{Context, Result};
use benches::check::Check;
use benches::peers::{children_cpu_seconds, stdout_of};
use benches::rounds::{alternate, median, median_ratio};

use crate::public::{CRATES, Workshop};

pub(crate) fn compare(workshop: &Workshop, rounds: usize) -> Result<Vec<Check>> {
    let httparse = CRATES.iter().find(|public| public.name == "httparse");
    let httparse = httparse.context("httparse is not among the crates")?;
    let theirs = || from_nothing(workshop.own(httparse)?.arg("--no-run"));
    let ours = || from_nothing(workshop.adopted(httparse)?.arg("-benchtime=1x"));
    let [theirs, ours] = alternate(rounds, [&theirs, &ours])?;
    let ratio = median_ratio(&ours, &theirs);
    let check = Check::amount("a first run, CPU time", ratio, "x cargo bench").at_most(1.0);
    let details = format!("{:.0} s against {:.0} s", median(&ours), median(&theirs));
    Ok(vec![check.details(details)])
}

fn from_nothing(command: &mut Command) -> Result<f64> {
    let target = tempfile::tempdir()?;
    // A compiler cache, or a harness that is built already, would make the build anything but a first one.
    command
        .env("CARGO_TARGET_DIR", target.path())
        .env("XDG_CACHE_HOME", target.path())
        .env("RUSTC_WRAPPER", "");
    let before = children_cpu_seconds();
    stdout_of(command)?;
    Ok(children_cpu_seconds() - before)
}
