//! Edits that only move code, beside a small real slowdown. Here `diff` builds, as it must to link
//! the code in other orders.

use anyhow::Result;

use crate::project::{Edit, Project, Reading};
use crate::tally::report;

fn times(project: &Project, edit: &Edit<'_>) -> Result<Vec<Reading>> {
    project.edit(edit)?;
    let mut results = project.diff(&["--bench-target=crates"])?.results;
    results.retain(Reading::is_time);
    Ok(results)
}

/// Each of `runs` edits adds a function that never runs. One verdict in 30 may be false.
pub(crate) fn unrelated(project: &Project, runs: usize) -> Result<bool> {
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
        all.extend(times(project, &edit)?);
    }
    let wrong: Vec<_> = all.iter().filter(|time| time.verdict != "same").collect();
    for time in &wrong {
        println!("{} read {:+.2}%", time.name, time.change);
    }
    let undecided = all.iter().filter(|time| !time.is_decided).count();
    let line = format!(
        "false verdicts {} of {}, undecided {undecided}",
        wrong.len(),
        all.len()
    );
    Ok(report(&line, wrong.len() * 30 <= all.len()))
}

/// 3% more work in each workload must be seen 19 times in 20.
pub(crate) fn slower(project: &Project, runs: usize) -> Result<bool> {
    let edit = Edit {
        percent_more: 3,
        ..Edit::default()
    };
    let mut all = Vec::new();
    for _ in 0..runs {
        all.extend(times(project, &edit)?);
    }
    let missed: Vec<_> = all.iter().filter(|time| time.verdict != "worse").collect();
    for time in &missed {
        println!("{} read {:+.2}%", time.name, time.change);
    }
    let line = format!("+3% seen {} of {}", all.len() - missed.len(), all.len());
    Ok(report(&line, missed.len() * 20 <= all.len()))
}
