//! The CPU time of a clean release build of each harness, with its default features.

use std::fs;
use std::process::Command;

use anyhow::Result;
use benches::medians::{median, median_ratio};
use benches::peers::{children_cpu_seconds, stdout_of};
use tempfile::TempDir;

use crate::rounds::{Check, Runner, alternate, at_most};

pub(crate) fn clean_build(_: &Runner) -> Result<Vec<Check>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testing-b");
    let testing_b = format!("testing-b = {{ path = {path:?} }}");
    let [ours, criterion, divan] = alternate(
        2,
        [
            &|| cpu_seconds(&testing_b),
            &|| cpu_seconds("criterion = \"0.8\""),
            &|| cpu_seconds("divan = \"0.1\""),
        ],
    )?;
    Ok(vec![Check {
        what: "clean release build, CPU time".to_owned(),
        value: median_ratio(&ours, &criterion),
        unit: "x criterion",
        target: at_most(0.6),
        details: format!(
            "{:.0} s; criterion {:.0} s; divan {:.0} s",
            median(&ours),
            median(&criterion),
            median(&divan)
        ),
    }])
}

fn cpu_seconds(dependency: &str) -> Result<f64> {
    let project = TempDir::new()?;
    let package = "[package]\nname = \"user\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"";
    fs::write(
        project.path().join("Cargo.toml"),
        format!("{package}\n[dependencies]\n{dependency}\n"),
    )?;
    fs::write(project.path().join("lib.rs"), "")?;
    let cargo = |args: &[&str]| {
        // A compiler cache would make the build anything but clean.
        let mut cargo = Command::new("cargo");
        stdout_of(
            cargo
                .args(args)
                .current_dir(&project)
                .env("RUSTC_WRAPPER", ""),
        )
    };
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
