//! What each profile adds to ns/op, from rounds that alternate with and without it.

use std::io;

use anyhow::{Result, ensure};

use crate::fixture;

const ROUNDS: usize = 61;
/// In the order in which they run.
const BENCHMARKS: [&str; 3] = ["Box", "KiB", "Spin"];

pub(crate) fn print() -> Result<()> {
    for flag in ["-cpuprofile", "-memprofile"] {
        let profiled = format!("{flag}=/dev/null");
        let mut rounds = Vec::new();
        for round in 0..ROUNDS {
            let mut order = [(0, None), (1, Some(&*profiled))];
            order.rotate_left(round % 2);
            let mut times = [Vec::new(), Vec::new()];
            for (side, flag) in order {
                times[side] = ns_per_op(flag)?;
            }
            rounds.push(times);
        }
        for (index, name) in BENCHMARKS.iter().enumerate() {
            let plain = median(rounds.iter().map(|[plain, _]| plain[index]));
            let ratio = median(
                rounds
                    .iter()
                    .map(|[plain, with]| with[index] / plain[index]),
            );
            println!(
                "{flag} on {name:4} ({plain:6.2} ns/op): {:+.1}%",
                100.0 * (ratio - 1.0)
            );
        }
    }
    Ok(())
}

fn ns_per_op(flag: Option<&str>) -> Result<Vec<f64>> {
    let (results, writer) = io::pipe()?;
    let pattern = format!("-bench={}", BENCHMARKS.join("|"));
    let suite = fixture::suite()
        .args([&pattern, "-benchtime=20ms", "-cpu=1"])
        .args(flag);
    ensure!(
        suite.stdout(writer).stderr(io::sink()).run() == 0,
        "the benchmarks failed"
    );
    let results = io::read_to_string(results)?;
    let times = results
        .lines()
        .filter_map(|line| line.strip_suffix(" ns/op")?.rsplit([' ', '\t']).next());
    Ok(times.map(str::parse).collect::<Result<_, _>>()?)
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = values.collect();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}
