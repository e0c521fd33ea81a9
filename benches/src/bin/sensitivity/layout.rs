//! Edits that only move code, beside a small real slowdown. Here `diff` builds, as it must to link
//! the code in other orders.

use anyhow::Result;
use benches::check::Check;

use crate::project::{Edit, Project, Reading};

/// With one codegen unit, an edit cannot change how the compiler splits the crate.
const ONE_UNIT: &[&str] = &["--profile=one-unit"];

fn times(project: &Project, edit: &Edit<'_>, flags: &[&str]) -> Result<Vec<Reading>> {
    project.edit(edit);
    let comparison = project.diff(&[&["--bench-target=crates", "-full"], flags].concat())?;
    Ok(comparison.times().cloned().collect())
}

/// The readings that lack the `right` verdict.
fn mistakes(all: &[Reading], right: &str) -> String {
    let wrong = all.iter().filter(|time| time.verdict != right);
    Vec::from_iter(wrong.map(|time| format!("{} {:+.2}%", time.name, time.change()))).join(", ")
}

/// Each of `runs` edits adds a function that never runs.
fn unrelated_edits(project: &Project, runs: usize, flags: &[&str]) -> Result<Vec<Reading>> {
    let mut all = Vec::new();
    for run in 1..=runs {
        let statements: String = (0..run * 3)
            .map(|n| format!("std::hint::black_box(format!(\"{n} {{}}\", 1.5));"))
            .collect();
        let items = format!("#[used] static UNUSED: fn() = || {{ {statements} }};");
        let edit = Edit {
            items: &items,
            ..Edit::default()
        };
        all.extend(times(project, &edit, flags)?);
    }
    Ok(all)
}

/// Here the compiler can really change the speed, so the figures have no target.
pub(crate) fn unrelated_in_default_units(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let all = unrelated_edits(project, runs, &["-explain=changed"])?;
    let has_verdict = |time: &Reading| time.verdict != "same";
    let blames_compiler = |time: &Reading| time.causes.iter().any(|it| it.code == "recompiled");
    let blamed = all.iter().filter(|it| has_verdict(it)).map(blames_compiler);
    Ok(vec![
        Check::count("verdicts", all.iter().map(has_verdict)).details(mistakes(&all, "same")),
        Check::count("laid to the compiler", blamed),
    ])
}

/// One verdict in 30 may be false.
pub(crate) fn unrelated(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let all = unrelated_edits(project, runs, ONE_UNIT)?;
    let wrong = Check::count("false verdicts", all.iter().map(|it| it.verdict != "same"));
    Ok(vec![
        wrong.at_most(1.0 / 30.0).details(mistakes(&all, "same")),
        Check::count("undecided", all.iter().map(|time| !time.decided)),
    ])
}

/// 3% more work in each workload must be seen 19 times in 20.
pub(crate) fn slower(project: &Project, runs: usize) -> Result<Vec<Check>> {
    let mut all = Vec::new();
    for _ in 0..runs {
        all.extend(times(project, &Edit::more(3), ONE_UNIT)?);
    }
    let seen = Check::count("+3%: seen", all.iter().map(|it| it.verdict == "worse"));
    Ok(vec![seen.at_least(0.95).details(mistakes(&all, "worse"))])
}
