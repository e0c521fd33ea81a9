//! The targets for time and memory. Each public function is one part of `make overhead`: it runs
//! some of the [`subjects`](crate::subjects), and returns the rows to judge.

use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use benches::check::Check;
use benches::peers::stdout_of;
use benches::rounds::{alternate, median, median_ratio, repeat};
use tempfile::TempDir;

use crate::latency::spread_percentile;
use crate::runner::{Runner, columns, criterion_ns, subject};

/// The columns with these units that the subject `name` reports, from each of several processes.
fn ours<const N: usize>(
    rounds: usize,
    name: &str,
    cpu: usize,
    units: [&str; N],
) -> Result<[Vec<f64>; N]> {
    let mut figures = [const { Vec::new() }; N];
    for _ in 0..rounds {
        let values = columns(subject("testing-b")?, name, cpu, "1x", units)?;
        figures
            .iter_mut()
            .zip(values)
            .for_each(|(all, value)| all.push(value));
    }
    Ok(figures)
}

fn ns_per_op(binary: Command, name: &str, cpu: usize) -> Result<f64> {
    Ok(columns(binary, name, cpu, "20ms", ["ns/op"])?[0])
}

pub(crate) fn pause(runner: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let cases = [
        ("Pause", 1, ""),
        ("PauseAmongThreads", 2, ", 64 other threads"),
    ];
    let check = |(name, cpu, company): (&str, usize, &str)| {
        let [pause, read] = ours(rounds, name, cpu, ["pause-ns", "read-ns"])?;
        let mut details = format!("{:.1} ns; a read {:.1} ns", median(&pause), median(&read));
        if let Some(go) = &runner.go {
            let [figures] = alternate(
                rounds,
                [&|| Ok(columns(go.command(), "Pause", cpu, "1x", ["pause-ns"])?[0])],
            )?;
            details += &format!("; Go {:.0} ns at -cpu={cpu}", median(&figures));
        }
        Ok(Check::amount(
            format!("stop + start{company}"),
            median_ratio(&pause, &read),
            "clock reads",
        )
        .at_most(2.5)
        .details(details))
    };
    cases.into_iter().map(check).collect()
}

pub(crate) fn loops(runner: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let time = |name, cpu| ns_per_op(subject("testing-b")?, name, cpu);
    let [iter, bare, criterion] = alternate(
        rounds,
        [&|| time("Iter", 1), &|| time("Bare", 1), &|| {
            criterion_ns("Iter")
        }],
    )?;
    let mut checks = vec![
        Check::amount(
            "iter, trivial body",
            median_ratio(&iter, &bare),
            "x bare loop",
        )
        .at_most(1.1)
        .details(format!(
            "{:.2} ns; bare {:.2} ns; criterion {:.2} ns",
            median(&iter),
            median(&bare),
            median(&criterion)
        )),
    ];
    let Some(go) = &runner.go else {
        return Ok(checks);
    };
    for (what, name, cpu) in [
        ("looping", "Looping", 1),
        ("pb.next", "Next", 1),
        ("pb.next", "Next", 2),
    ] {
        let [ours, gos] = alternate(
            rounds,
            [&|| time(name, cpu), &|| ns_per_op(go.command(), name, cpu)],
        )?;
        checks.push(
            Check::amount(
                format!("{what}, -cpu={cpu}"),
                median_ratio(&ours, &gos),
                "x Go",
            )
            .at_most(1.0)
            .details(format!(
                "{:.2} ns; Go {:.2} ns",
                median(&ours),
                median(&gos)
            )),
        );
    }
    Ok(checks)
}

pub(crate) fn counting(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let check = |threads| {
        let [plain, added, divan] = ours(
            rounds,
            "Counting",
            threads,
            ["plain-ns", "added-ns", "divan-added-ns"],
        )?;
        Ok(Check::amount(
            format!("counting an allocation, -cpu={threads}"),
            median_ratio(&added, &divan),
            "x divan",
        )
        .at_most(0.5)
        .details(format!(
            "adds {:.2} ns to {:.2} ns; divan adds {:.2} ns",
            median(&added),
            median(&plain),
            median(&divan)
        )))
    };
    [1, 2].into_iter().map(check).collect()
}

pub(crate) fn batches(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let [ours, criterion, in_tenths] = alternate(
        rounds,
        [
            &|| ns_per_op(subject("testing-b")?, "Sort", 1),
            &|| criterion_ns("Sort"),
            &|| criterion_ns("SortInTenths"),
        ],
    )?;
    let [paused] = alternate(
        3,
        [&|| seconds(subject("testing-b")?.args(["-bench=LongPauses", "-benchtime=100ms"]))],
    )?;
    Ok(vec![
        Check::amount(
            "iter_with, sorting 8 elements",
            median_ratio(&ours, &criterion),
            "x criterion",
        )
        .within(0.9..=1.1)
        .details(format!(
            "{:.2} ns; criterion {:.2} ns in batches of 1000, {:.2} ns as SmallInput",
            median(&ours),
            median(&criterion),
            median(&in_tenths)
        )),
        Check::amount("300 µs pauses at -benchtime=100ms", median(&paused), "s").at_most(3.0),
    ])
}

/// A 4 KiB array, which is copied whenever it is moved.
pub(crate) fn large_inputs(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let check = |(what, name): (&str, &str)| {
        let [ours, criterion] = alternate(
            rounds,
            [&|| ns_per_op(subject("testing-b")?, name, 1), &|| {
                criterion_ns(name)
            }],
        )?;
        Ok(Check::amount(
            format!("{what}, 4 KiB input"),
            median_ratio(&ours, &criterion),
            "x criterion",
        )
        .at_most(1.2)
        .details(format!(
            "{:.1} ns; criterion {:.1} ns",
            median(&ours),
            median(&criterion)
        )))
    };
    let forms = [("iter_with", "PageByValue"), ("iter_with_ref", "PageByRef")];
    forms.into_iter().map(check).collect()
}

pub(crate) fn latency(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for form in ["iter", "iter_with", "run_parallel"] {
        let [added, read] = ours(
            rounds,
            &format!("Latency_{form}"),
            1,
            ["added-ns", "read-ns"],
        )?;
        checks.push(
            Check::amount(
                format!("-metrics=latency, {form}"),
                median_ratio(&added, &read),
                "clock reads",
            )
            .at_most(1.5)
            .details(format!(
                "{:.1} ns; a read {:.1} ns",
                median(&added),
                median(&read)
            )),
        );
    }
    let percentiles = || {
        let mut binary = subject("testing-b")?;
        binary.arg("-metrics=latency");
        columns(binary, "Spread", 1, "2000x", ["p50-ns", "p99-ns"])
    };
    let rounds = repeat(rounds, percentiles)?;
    for (index, percent) in [50, 99].into_iter().enumerate() {
        let measured = median(&rounds.iter().map(|round| round[index]).collect::<Vec<_>>());
        let truth = spread_percentile(percent).as_nanos() as f64;
        checks.push(
            Check::amount(
                format!("p{percent}-ns of spins of 1 to 100 µs"),
                measured / truth,
                "x the truth",
            )
            .within(0.95..=1.05)
            .details(format!("{measured:.0} ns")),
        );
    }
    Ok(checks)
}

/// Linear growth gives 10 and quadratic 100. Tables that double leave the figure uneven.
pub(crate) fn scaling(_: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for names in ["distinct", "equal"] {
        for (resource, unit) in [("time", "us"), ("memory", "KiB")] {
            let measure = |count: usize| {
                Ok(columns(
                    subject("testing-b")?,
                    &format!("Subs_{names}_{count}"),
                    1,
                    "1x",
                    [unit],
                )?[0])
            };
            let [few, many] = alternate(rounds, [&|| measure(1000), &|| measure(10_000)])?;
            checks.push(
                Check::amount(
                    format!("10,000 subs, {names} names: {resource}"),
                    median_ratio(&many, &few),
                    "x 1,000",
                )
                .at_most(12.0)
                .details(format!(
                    "{:.0} {unit}; {:.0} {unit}",
                    median(&many),
                    median(&few)
                )),
            );
        }
    }
    Ok(checks)
}

fn seconds(command: &mut Command) -> Result<f64> {
    let began = Instant::now();
    stdout_of(command)?;
    Ok(began.elapsed().as_secs_f64())
}

pub(crate) fn default_run(runner: &Runner, rounds: usize) -> Result<Vec<Check>> {
    let Some(go) = &runner.go else {
        return Ok(Vec::new());
    };
    let flag = "-test.bench=Spin";
    let [ours, gos] = alternate(
        rounds,
        [&|| seconds(subject("testing-b")?.arg(flag)), &|| {
            seconds(go.command().arg(flag))
        }],
    )?;
    let home = TempDir::new()?;
    let criterion = seconds(
        subject("criterion")?
            .arg("Spin")
            .env("CRITERION_HOME", home.path()),
    )?;
    let divan = seconds(&mut subject("divan")?)?;
    Ok(vec![
        Check::amount(
            "default run of one benchmark",
            median_ratio(&ours, &gos),
            "x Go",
        )
        .within(0.9..=1.1)
        .details(format!(
            "{:.2} s; Go {:.2} s; criterion {criterion:.1} s; divan {divan:.2} s",
            median(&ours),
            median(&gos)
        )),
    ])
}
