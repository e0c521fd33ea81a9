//! How often `-explain` names the one function in ten that was made slower, and how long it takes.

use std::fs;

use anyhow::Result;
use benches::check::Check;
use benches::rounds::{median, repeat};

use crate::project::{Edit, Project};

const MAX_SECONDS: f64 = 5.0;

/// The benchmarks of `subject/ten.rs`, each with the first cause that it should get.
const CASES: [(&str, Option<&str>); 3] = [
    ("Called", Some("ten::called::edited")),
    ("Inlined", Some("ten::inlined::edited")),
    ("Equal", None),
];

/// The functions that one run named, and the seconds that it spent on profiles.
type Explanation = (Vec<String>, f64);

/// Each case must be right, within the time, in 19 of 20 runs.
pub(crate) fn measure(project: &Project, runs: usize) -> Result<Vec<Check>> {
    project.edit(&Edit::more(5));
    let mut checks = Vec::new();
    for (name, expected) in CASES {
        let runs = repeat(runs, || explain(project, name))?;
        let right = |what: &str, also: fn(&Explanation) -> bool| {
            let is_right =
                |run: &Explanation| run.0.first().map(String::as_str) == expected && also(run);
            let trials = runs.iter().map(|run| run.as_ref().is_some_and(is_right));
            Check::count(format!("{name}: {what}"), trials)
        };
        checks.extend([
            right("right", |_| true),
            right("right, with no other cause", |run| run.0.len() <= 1),
            right("right in time", |run| run.1 <= MAX_SECONDS).at_least(0.95),
        ]);
        let times = Vec::from_iter(runs.iter().flatten().map(|run| run.1));
        if let Some(longest) = times.iter().copied().reduce(f64::max) {
            let check = Check::amount(format!("{name}: median time"), median(&times), "s");
            checks.push(check.details(format!("longest {longest:.1} s")));
        }
    }
    Ok(checks)
}

/// `None` if the run missed the change, and so was not profiled.
fn explain(project: &Project, name: &str) -> Result<Option<Explanation>> {
    let pattern = format!("-bench=^Benchmark{name}$");
    let comparison = project.diff(&["--bench-target=ten", &pattern, "-explain=changed"])?;
    let Ok(began) = fs::metadata(project.profiling_began()) else {
        return Ok(None);
    };
    let seconds = began.modified()?.elapsed()?.as_secs_f64();
    fs::remove_file(project.profiling_began())?;
    let causes = comparison.results.into_iter().flat_map(|it| it.causes);
    Ok(Some((causes.map(|it| it.function).collect(), seconds)))
}
