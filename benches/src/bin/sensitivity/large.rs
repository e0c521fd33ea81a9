//! Large suites, of which an edit reaches one benchmark or none. The builds are not timed.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result};
use benches::check::Check;
use benches::rounds::repeat;

use crate::project::{Comparison, Edit, Project};

/// The bench targets, each with its number of benchmarks.
pub(crate) const TARGETS: [(&str, usize); 2] = [("hundreds", 500), ("thousands", 2000)];
/// The benchmark that uses the library. It comes late, where only its rank can bring it forward.
const REACHED: &str = "BenchmarkReached";

/// A target's source. Each benchmark has a function of its own.
pub(crate) fn source(count: usize) -> String {
    let benchmark = |number: usize| {
        let (name, steps) = match number == count * 4 / 5 {
            true => ("reached".to_owned(), "subject::STEPS"),
            false => (format!("other{number}"), "10"),
        };
        format!(
            "#[benchmark] fn {name}(b: &mut B) {{ time(b, || work::compute({steps}) ^ {number}) }}\n"
        )
    };
    format!(
        "#[allow(dead_code)] mod work;\n\
         use testing_b::{{B, benchmark}};\n\
         #[inline(never)] fn time(b: &mut B, routine: fn() -> u64) {{ b.iter(routine) }}\n\
         {}testing_b::main!();\n",
        String::from_iter((0..count).map(benchmark))
    )
}

/// Makes the edit and builds both sides. Returns the flag that chooses the target.
fn prepare(project: &Project, target: &str, edit: &Edit<'_>) -> Result<String> {
    project.edit(edit);
    let flag = format!("--bench-target={target}");
    project.diff(&[&flag, "-bench=^BenchmarkOther0$"])?;
    Ok(flag)
}

fn slowest(what: &str, seconds: impl Iterator<Item = f64>) -> Check {
    Check::amount(what, seconds.fold(f64::NAN, f64::max), "s")
}

/// 2,000 benchmarks with no edit pass, at 50 ms each.
pub(crate) fn unchanged(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let (target, count) = TARGETS[1];
    let flag = prepare(project, target, &Edit::default())?;
    let runs = repeat(runs, || project.diff(&[&flag]))?;
    let passed = (runs.iter()).map(|run| run.code == 0 && run.times().count() == count);
    let seconds = runs.iter().map(|run| run.took.as_secs_f64());
    Ok(vec![
        Check::count(format!("all {count} judged and passed"), passed).at_least(1.0),
        slowest("the slowest run", seconds).at_most(count as f64 / 20.0),
    ])
}

/// Of 500 benchmarks, the one that does 5% more fails the gate within 40 s.
pub(crate) fn one_slower(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let flag = prepare(project, TARGETS[0].0, &Edit::more(5))?;
    let runs = repeat(runs, || project.diff(&[&flag]))?;
    let is_right = |run: &Comparison| {
        let failed = Vec::from_iter(run.results.iter().filter(|result| result.fails));
        run.code == 1 && matches!(failed[..], [only] if only.name.starts_with(REACHED))
    };
    let seconds = runs.iter().map(|run| run.took.as_secs_f64());
    Ok(vec![
        Check::count("that one alone fails the gate", runs.iter().map(is_right)).at_least(1.0),
        slowest("the slowest run", seconds).at_most(40.0),
    ])
}

/// Of 500 benchmarks, the one that does twice the work is on the screen within 5 s. That counts
/// from the start of the command, so cargo's check of the builds is in it.
pub(crate) fn doubled(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let flag = prepare(project, TARGETS[0].0, &Edit::more(100))?;
    let seconds = repeat(runs, || {
        let mut diff = project.command("diff", &[&flag]);
        let began = Instant::now();
        let mut child = diff.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let mut shown = f64::INFINITY;
        for line in BufReader::new(child.stderr.take().context("no pipe")?).lines() {
            if line.is_ok_and(|line| line.contains(REACHED) && line.contains("worse")) {
                shown = shown.min(began.elapsed().as_secs_f64());
            }
        }
        child.wait()?;
        Ok(shown)
    })?;
    let check = slowest("until its verdict, at the slowest", seconds.into_iter());
    Ok(vec![check.at_most(5.0)])
}
