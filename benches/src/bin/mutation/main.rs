//! Checks that `unchanged` is a proof, without any timing.
//!
//! It makes small random edits to made-up crates, and counts each benchmark's instructions on both
//! sides with callgrind. A benchmark whose count moved must be reached. It needs valgrind, and one
//! part needs mold.

mod subject;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use benches::check::Check;
use benches::parts::{self, Part};
use benches::peers::{build_tool, stdout_of};
use scratch::{Outcome, PACKAGE, Scratch};
use walkdir::WalkDir;

use self::subject::{BENCHMARKS, COUNTED, Subject};

/// A crate gets this many edits, one at a time, before another is made up.
const EDITS_OF_A_CRATE: usize = 10;

const PARTS: [Part<PathBuf>; 5] = [
    ("lld", |tool, edits| check(tool, edits, "", "false"), 100),
    ("lto", |tool, edits| check(tool, edits, "", "fat"), 20),
    ("thin-lto", |tool, edits| check(tool, edits, "", "thin"), 20),
    ("ld", |tool, edits| check(tool, edits, "bfd", "false"), 20),
    (
        "mold",
        |tool, edits| check(tool, edits, "mold", "false"),
        20,
    ),
];

fn main() -> Result<ExitCode> {
    let parts = parts::choose(&PARTS, &Vec::from_iter(std::env::args().skip(1)))?;
    let all_met = parts::run(&parts, &build_tool("dev"))?;
    Ok(ExitCode::from(u8::from(!all_met)))
}

fn check(tool: &Path, edits: usize, linker: &str, lto: &str) -> Result<Vec<Check>> {
    // For each benchmark of each edit: whether its count moved, and whether it was reached.
    let mut verdicts = Vec::new();
    for first in (0..edits).step_by(EDITS_OF_A_CRATE) {
        let mut project = Scratch::empty().with_registry();
        project = project.with_variable("CARGO_PROFILE_BENCH_LTO", lto);
        if !linker.is_empty() {
            project = project.with_variable("RUSTFLAGS", format!("-Clink-arg=-fuse-ld={linker}"));
        }
        let mut random = fastrand::Rng::with_seed(first as u64);
        let subject = Subject::new(&mut random);
        project
            .write("Cargo.toml", &format!("{PACKAGE}[lib]\nbench = false\n"))
            .write("benches/work.rs", &subject::benchmarks())
            .write("src/lib.rs", &subject.library())
            .commit("base");
        for _ in first..edits.min(first + EDITS_OF_A_CRATE) {
            project.write("src/lib.rs", &subject.edited(&mut random).library());
            let reached = reached(tool, &project)?;
            verdicts.extend(moved(&project)?.into_iter().zip(reached));
        }
    }
    let with_count = |has_moved| verdicts.iter().filter(move |it| it.0 == has_moved);
    let moved = with_count(true).count() as f64;
    let missed = with_count(true).filter(|it| !it.1).count() as f64;
    Ok(vec![
        Check::amount("counts that moved", moved, "").at_least(1.0),
        Check::amount("of those, called unchanged", missed, "").at_most(0.0),
        Check::count("the others, spared", with_count(false).map(|it| !it.1)).at_least(0.5),
    ])
}

/// For each benchmark, whether the comparison says that the change reaches it.
fn reached(tool: &Path, project: &Scratch) -> Result<Vec<bool>> {
    let flags = "diff -format=json -explain=none -threshold=off -benchtime=1x -budget=1ms -cpu=1";
    let outcome = Outcome::of(project.command(tool).args(flags.split(' ')));
    let report = outcome.report();
    let results = report["results"].as_array().context("no results")?;
    let is_reached = |number| {
        let name = format!("BenchmarkPart{number:02}");
        let result = results.iter().find(|it| it["name"] == name.as_str());
        Ok(
            !result.with_context(|| format!("{name} is missing: {report}"))?["reached_by"]
                .is_null(),
        )
    };
    (0..BENCHMARKS).map(is_reached).collect()
}

/// For each benchmark, whether the two binaries that were compared run other numbers of instructions.
fn moved(project: &Scratch) -> Result<Vec<bool>> {
    let entries = WalkDir::new(project.root.join("target/testb")).into_iter();
    let counts = (entries.flatten().map(|it| it.into_path()))
        .filter(|it| it.extension().is_some_and(|it| it == "link"))
        .map(|it| instructions(&it.with_extension("")))
        .collect::<Result<Vec<_>>>()?;
    ensure!(counts.len() == 2, "{} binaries were built", counts.len());
    Ok((counts[0].iter().zip(&counts[1]))
        .map(|(one, other)| one != other)
        .collect())
}

/// Callgrind writes a numbered file after each call of the counted function.
fn instructions(executable: &Path) -> Result<Vec<u64>> {
    let directory = tempfile::tempdir()?;
    stdout_of(
        Command::new("valgrind")
            .args(["--tool=callgrind", "--callgrind-out-file=counts"])
            .args(["toggle-collect", "dump-after"].map(|flag| format!("--{flag}={COUNTED}")))
            .arg(executable)
            .args(["-bench=.", "-benchtime=1x", "-cpu=1"])
            .current_dir(&directory),
    )?;
    let file = |number: usize| directory.path().join(format!("counts.{number}"));
    ensure!(!file(BENCHMARKS + 1).exists(), "a benchmark ran twice");
    let total = |number| {
        let text = fs::read_to_string(file(number))?;
        let total = text.lines().find_map(|it| it.strip_prefix("totals: "));
        Ok(total.context("callgrind gave no total")?.parse()?)
    };
    (1..=BENCHMARKS).map(total).collect()
}
