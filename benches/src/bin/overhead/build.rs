//! The CPU time of a clean release build of each harness, with its default features.

use anyhow::Result;
use benches::check::Check;
use benches::peers::{children_cpu_seconds, stdout_of};
use benches::rounds::{alternate, median, median_ratio};
use scratch::{Scratch, cargo};

use crate::runner::Runner;

pub(crate) fn clean_build(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testing-b");
    let testing_b = format!("testing-b = {{ path = {path:?} }}");
    let [ours, criterion, divan] = alternate(
        rounds,
        [
            &|| cpu_seconds(&testing_b),
            &|| cpu_seconds("criterion = \"0.8\""),
            &|| cpu_seconds("divan = \"0.1\""),
        ],
    )?;
    Ok(vec![
        Check::amount(
            "clean release build, CPU time",
            median_ratio(&ours, &criterion),
            "x criterion",
        )
        .at_most(0.6)
        .details(format!(
            "{:.0} s; criterion {:.0} s; divan {:.0} s",
            median(&ours),
            median(&criterion),
            median(&divan)
        )),
    ])
}

fn cpu_seconds(dependency: &str) -> Result<f64> {
    // A compiler cache would make the build anything but clean.
    let project = (Scratch::empty().with_registry()).with_variable("RUSTC_WRAPPER", "");
    let manifest = format!("{}[dependencies]\n{dependency}\n", scratch::PACKAGE);
    project
        .write("Cargo.toml", &manifest)
        .write("src/lib.rs", "");
    let cargo = |args: &[&str]| stdout_of(project.command(cargo()).args(args));
    cargo(&["fetch"])?;
    let before = children_cpu_seconds();
    cargo(&["build", "--release", "--target-dir", "target"])?;
    Ok(children_cpu_seconds() - before)
}

pub(crate) fn usage(who: libc::c_int) -> libc::rusage {
    // SAFETY: all zeros is a `rusage`, and the pointer is valid for one write.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    }
}
