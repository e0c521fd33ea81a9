//! How often `-explain` names the one function in ten that was made slower, and how long it takes.

use std::fs;
use std::time::Duration;

use anyhow::Result;

use crate::project::{Edit, Project};

const TIME_LIMIT: Duration = Duration::from_secs(5);

/// The benchmarks of `subject/ten.rs`, each with the first cause that it should get.
const CASES: [(&str, Option<&str>); 3] = [
    ("Called", Some("ten::called::edited")),
    ("Inlined", Some("ten::inlined::edited")),
    ("Equal", None),
];

/// Each case must be right, within the time, in 19 of 20 runs.
pub(crate) fn measure(project: &Project, runs: usize) -> Result<bool> {
    project.edit(&Edit {
        percent_more: 5,
        ..Edit::default()
    })?;
    let mut is_met = true;
    for (name, expected) in CASES {
        let (mut right, mut alone, mut in_time, mut times) = (0, 0, 0, Vec::new());
        for _ in 0..runs {
            let pattern = format!("-bench=^Benchmark{name}$");
            let outcome = project.diff(&["--bench-target=ten", &pattern, "-explain=changed"])?;
            // A run that was not profiled has missed the change, and counts as wrong.
            let Ok(began) = fs::metadata(project.profiling_began()) else {
                continue;
            };
            let took = began.modified()?.elapsed()?;
            fs::remove_file(project.profiling_began())?;
            let causes = Vec::from_iter(outcome.results.iter().flat_map(|it| &it.causes));
            let is_right = causes.first().map(|it| it.as_str()) == expected;
            right += usize::from(is_right);
            alone += usize::from(is_right && causes.len() <= 1);
            in_time += usize::from(is_right && took <= TIME_LIMIT);
            times.push(took);
        }
        times.sort();
        let [median, longest] = [times.get(times.len() / 2), times.last()];
        let [median, longest] = [median, longest].map(|time| time.copied().unwrap_or_default());
        let meets = in_time * 20 >= runs * 19;
        println!(
            "{name}: right in {right} of {runs} ({alone} with no other cause, {in_time} in time), \
             median {median:.1?}, longest {longest:.1?}{}",
            if meets { "" } else { "  MISSED" }
        );
        is_met &= meets;
    }
    Ok(is_met)
}
