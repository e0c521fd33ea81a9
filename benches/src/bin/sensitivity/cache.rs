//! A working set that outgrows the last cache, beside benchmarks that sweep that cache. If those ran
//! at the same time, the base would miss the cache too, and the slowdown would shrink.

use anyhow::{Context, Result};
use benches::check::Check;
use benches::rounds::{median, repeat};

use crate::project::{Comparison, Edit, Project, Reading};
use crate::verdicts::spread;

fn lookup(run: &Comparison) -> Result<&Reading> {
    (run.times().find(|time| time.name.contains("Lookup"))).context("no result")
}

pub(crate) fn outgrown(project: &Project, runs: usize) -> Result<Vec<Check>> {
    project.edit(&Edit::more(1));
    let diff = |flags: &[&str]| project.diff(&[&["--bench-target=cache", "-full"], flags].concat());
    let runs = repeat(runs, || {
        Ok([diff(&[])?, diff(&["-bench=Lookup", "-jobs=1"])?])
    })?;
    let times = |at: usize| {
        runs.iter()
            .map(|run| lookup(&run[at]))
            .collect::<Result<Vec<_>>>()
    };
    let (beside, alone) = (times(0)?, times(1)?);
    let changes = |all: &[&Reading]| Vec::from_iter(all.iter().map(|time| time.change()));
    let sweeps = runs
        .iter()
        .flat_map(|[all, _]| all.times())
        .filter(|it| it.name.contains("Sweep"));
    Ok(vec![
        (Check::count("the lookup fails", beside.iter().map(|time| time.fails)).at_least(1.0))
            .details(spread(changes(&beside))),
        Check::amount(
            "its slowdown",
            median(&changes(&beside)) / median(&changes(&alone)),
            "of that alone",
        )
        .at_least(0.7)
        .details(spread(changes(&alone))),
        Check::count("a sweep fails", sweeps.map(|time| time.fails)).at_most(0.0),
    ])
}
