//! What the launcher adds to a command: to its time beside hyperfine, and to its memory beside GNU time.

use std::process::Command;

use anyhow::Result;
use benches::check::Check;
use benches::peers::{build_tool, figure, hyperfine, stdout_of};
use benches::rounds::{alternate, median, median_ratio, repeat};

const RUNS: usize = 300;
const PEAK_RUNS: usize = 30;
/// A small program, a large one, and a large child.
const FOR_PEAKS: [(&str, &[&str]); 3] = [
    ("cat", &["cat", "/dev/null"]),
    (
        "dd",
        &["dd", "if=/dev/zero", "of=/dev/null", "bs=20M", "count=1"],
    ),
    (
        "sh",
        &[
            "sh",
            "-c",
            "dd if=/dev/zero of=/dev/null bs=20M count=1; true",
        ],
    ),
];

pub(crate) fn measure(rounds: usize) -> Result<Vec<Check>> {
    let (tool, outside) = (build_tool("bench"), tempfile::tempdir()?);
    let ours = |words: &[&str], runs: usize, unit: &str| {
        let line = String::from_iter(words.iter().map(|word| format!("'{word}' ")));
        let flags = [format!("-command={line}"), format!("-benchtime={runs}x")];
        let printed = stdout_of(Command::new(&tool).args(flags).current_dir(&outside))?;
        figure(&printed, &format!("Command/{}", words[0]), unit)
    };
    let theirs = || Ok(hyperfine(&["--warmup=1", &format!("--runs={RUNS}"), "true"])?[0].0 * 1e9);
    let [own, other] = alternate(rounds, [&|| ours(&["true"], RUNS, "ns/op"), &theirs])?;
    let details = format!(
        "{:.0} µs and {:.0} µs",
        median(&own) / 1e3,
        median(&other) / 1e3
    );
    let time = Check::amount(
        "a run of `true`",
        median_ratio(&own, &other),
        "x hyperfine -N",
    );
    let mut checks = vec![time.at_most(1.0).details(details)];

    let kept = outside.path().join("peak");
    for (name, words) in FOR_PEAKS.into_iter().chain([("true", &["true"][..])]) {
        let gnu_time = || {
            stdout_of(
                Command::new("/usr/bin/time")
                    .args(["-f", "%M", "-o"])
                    .arg(&kept)
                    .args(words),
            )?;
            Ok(1024.0 * std::fs::read_to_string(&kept)?.trim().parse::<f64>()?)
        };
        let other = repeat(PEAK_RUNS, gnu_time)?.iter().sum::<f64>() / PEAK_RUNS as f64;
        let ratio = ours(words, PEAK_RUNS, "peak-rss-B")? / other;
        let peak = Check::amount(format!("the peak of `{name}`"), ratio, "x GNU time");
        checks.push(
            peak.within(0.95..=1.05)
                .details(format!("of {:.1} MB", other / 1e6)),
        );
    }
    Ok(checks)
}
