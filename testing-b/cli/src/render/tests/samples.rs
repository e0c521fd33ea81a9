//! Made-up results of each kind, with the cases that are hard to show well.

use std::time::Duration;

use super::saved::two_sides;
use crate::model::note::SearchNote;
use crate::model::{
    ALLOCS, Benchmark, Both, Cause, Code, Dependency, Edit, Interval, Problem, Report, Row, Shard,
    Sources, TIME, Verdict, Version,
};
use crate::search::Commit;
use crate::search::bisect::{self, Bisection};
use crate::search::history::{self, History, Key, Revision};

/// A result that changed by `change` percent, give or take `arm`, under the default threshold.
pub(super) fn row(unit: &str, base: f64, change: f64, arm: f64) -> Row {
    let values = Both::new(base, base * (1.0 + change / 100.0));
    let change = Interval::around(change, arm);
    Row {
        unit: unit.to_owned(),
        values,
        change,
        verdict: match (change.low > 0.0, change.high < 0.0) {
            (true, _) => Verdict::Worse,
            (_, true) => Verdict::Better,
            _ => Verdict::Same,
        },
        threshold: 2.0,
        worst_case: change.high,
        is_exact: arm == 0.0,
        fails_gate: change.low > 2.0,
        is_decided: change.low > 2.0 || change.high < 3.0,
        ..Row::default()
    }
}

pub(super) fn benchmark(name: &str, rows: impl IntoIterator<Item = Row>) -> Benchmark {
    Benchmark {
        name: format!("Benchmark{name}-2"),
        iterations: 64_000,
        rows: rows.into_iter().collect(),
        settling_budget: Duration::from_secs(4),
        ..Benchmark::default()
    }
}

pub(super) fn comparison(benchmarks: impl IntoIterator<Item = Benchmark>) -> Report {
    Report {
        sides: Both::new("HEAD", "the working tree").map(Version::named),
        benchmarks: benchmarks.into_iter().collect(),
        repeat: vec!["diff".to_owned(), "HEAD".to_owned()],
        ..Report::default()
    }
}

pub(super) fn cause(function: &str, base: f64, head: f64) -> Cause {
    Cause {
        function: function.to_owned(),
        file: Some("src/scan.rs".to_owned()),
        line: Some(41),
        base,
        head,
        code: Code::Edited,
        edited_caller: None,
        edit: Some(Edit {
            file: "src/scan.rs".to_owned(),
            line: 38,
            start: 38,
            removed: vec!["    let mut out = Vec::<String>::with_capacity(n); // <b>".to_owned()],
            added: vec!["    let mut out = Vec::<String>::new();".to_owned()],
            ..Edit::default()
        }),
    }
}

/// A benchmark that an update of a dependency has slowed.
fn updated() -> Benchmark {
    let mut time = row(TIME, 41e5, 171.0, 60.0);
    time.causes = vec![cause("store::compact", 10e5, 76e5)];
    time.causes.push(Cause {
        code: Code::Same,
        file: None,
        edit: None,
        ..cause("store::write_out", 2e5, 6e5)
    });
    time.causes[0].edit = Some(Edit {
        file: "Cargo.lock".to_owned(),
        line: 212,
        removed: vec![r#"version = "1.4.0""#.to_owned()],
        added: vec![r#"version = "1.5.1""#.to_owned()],
        dependency: Some(Dependency {
            name: "ranges".to_owned(),
            base: "1.4.0".to_owned(),
            head: "1.5.1".to_owned(),
        }),
        ..Edit::default()
    });
    benchmark(
        "CompactOverlappingRanges/policy=leveled/keys=sequential",
        [time],
    )
}

/// 5% slower, all of it in `scan`.
fn parse() -> Benchmark {
    let mut time = row(TIME, 1600.0, 5.0, 0.1);
    let [base, head] = two_sides();
    time.graphs = Some(Box::new(Both::new(base, head)));
    time.causes = vec![cause("codec::scan::scan", 490.0, 570.0)];
    benchmark("Parse/size=256", [time, row(ALLOCS, 1.0, 0.0, 0.0)])
}

pub(super) fn passed() -> Report {
    let mut report = comparison([
        benchmark("Checksum", [row(TIME, 85.0, 0.1, 0.4)]),
        benchmark("Encode", [row(TIME, 900.0, -20.0, 1.0)]),
    ]);
    let mut accepted = row(TIME, 52.0, 12.0, 1.0);
    (accepted.fails_gate, accepted.is_accepted) = (false, true);
    report.benchmarks.extend([
        benchmark("Validate", [accepted]),
        benchmark("Jittery", [row(TIME, 300.0, 1.0, 6.0)]),
    ]);
    report.added.push("BenchmarkDecode<b>".to_owned());
    report
}

pub(super) fn failed() -> Report {
    let from_zero = Row {
        values: Both::new(0.0, 2.0),
        ..row(ALLOCS, 0.0, f64::INFINITY, 0.0)
    };
    let mut report = passed();
    report
        .benchmarks
        .extend([parse(), updated(), benchmark("Lookup<String>", [from_zero])]);
    report
}

pub(super) fn incomplete() -> Report {
    let mut report = passed();
    (report.benchmarks).push(benchmark("Noisy", [row(TIME, 700.0, 30.0, 60.0)]));
    report.errors.push(Problem::Error(
        "BenchmarkBroken: head: failed\n    out of <b>cheese".to_owned(),
    ));
    report.skipped.push("BenchmarkOptional-2".to_owned());
    report.lost.clone_from(&report.skipped);
    report.shard = Some(Shard { number: 1, of: 2 });
    report
}

/// Two shards of three.
pub(super) fn merged() -> Report {
    let part = |number| Report {
        shard: Some(Shard { number, of: 3 }),
        ..comparison(
            (0..7).map(|it| benchmark(&format!("Part{number}/{it}"), [row(TIME, 85.0, 0.1, 0.4)])),
        )
    };
    Report::merged(vec![part(1), part(3)])
}

/// Three benchmarks whose sources differ. The base cannot build the head's source of the last.
pub(super) fn edited_benchmarks() -> Report {
    let run = |(name, sources, change)| Benchmark {
        sources,
        ..benchmark(name, [row(TIME, 400.0, change, 0.5)])
    };
    let runs = [
        ("LessInput", Sources::Own, -25.0),
        ("LessInput", Sources::Head, 200.0),
        ("MoreInput", Sources::Own, 100.0),
        ("MoreInput", Sources::Head, 0.0),
        ("NewCall", Sources::Own, 40.0),
    ];
    comparison(runs.map(run))
}

pub(super) fn unbuilt() -> Report {
    let message = "the head does not build\nerror[E0308]: mismatched types";
    Report {
        errors: vec![Problem::Error(message.to_owned())],
        ..comparison([])
    }
}

pub(super) fn versus() -> Report {
    let pair = |(size, change)| Benchmark {
        base_name: Some(format!("BenchmarkSort/std/{size}-2")),
        ..benchmark(
            &format!("Sort/radix/{size}"),
            [row(TIME, 400.0, change, 0.5)],
        )
    };
    Report {
        sides: Both::new("std", "radix").map(Version::named),
        is_versus: true,
        ..comparison([(8, 150.0), (64, 0.2), (4096, -75.0)].map(pair))
    }
}

fn commit(minor: usize) -> Commit {
    let id = |minor: usize| format!("{:x}1", 15 - minor).repeat(20);
    Commit {
        id: id(minor),
        name: if minor == 11 {
            "HEAD".to_owned()
        } else {
            format!("v1.{minor}.0")
        },
        subject: format!("Release 1.{minor} <b>"),
        author: "An author".to_owned(),
        date: format!("2025-{:02}-01", minor + 1),
        parents: Vec::from_iter(minor.checked_sub(1).map(id)),
    }
}

/// One step, in v1.7.0.
pub(super) fn bisection() -> Bisection {
    let between = |base: usize, head: usize| Report {
        sides: Both::new(base, head).map(|it| Version::named(commit(it).label())),
        ..comparison([parse()])
    };
    let step = bisect::Step {
        suspects: vec![commit(7)],
        report: between(6, 7),
        benchmark: parse().name,
        unit: TIME.to_owned(),
        change: 5.0,
        is_worse: true,
        is_undone: false,
        files: vec!["src/scan.rs".to_owned(), "README.md".to_owned()],
    };
    Bisection {
        ends: between(0, 11),
        length: 11,
        comparisons: 9,
        steps: vec![step],
        worst: Some(0),
        has_searched: true,
        notes: vec![SearchNote::UncommittedChanges],
    }
}

/// Two benchmarks have a step at v1.7.0, the third is undecided at v1.9.0, and v1.3.0 does not build.
pub(super) fn history() -> History {
    let revision = |minor: usize| {
        let noisy = || {
            benchmark(
                "Checksum",
                [row(TIME, 85.0, 0.0, if minor == 9 { 9.0 } else { 0.3 })],
            )
        };
        let mut report = comparison((minor != 3).then(noisy));
        (report.errors).extend((minor == 3).then(|| Problem::Error("does not build".to_owned())));
        let commit = commit(minor);
        (minor, Revision { commit, report })
    };
    let mut history = History {
        revisions: (0..12).map(revision).collect(),
        length: 12,
        scan: Default::default(),
        notes: Vec::new(),
    };
    for (name, before, change) in [
        ("Parse", 1600.0, 3.0),
        ("Encode", 900.0, -20.0),
        ("Checksum", 85.0, 0.0),
    ] {
        let key = Key {
            benchmark: format!("Benchmark{name}-2"),
            unit: TIME.to_owned(),
        };
        let row = row(TIME, before, change, 0.4);
        let curve = history.scan.curves.entry(key.clone()).or_default();
        for minor in (0..12).filter(|minor| *minor != 3) {
            let level = if minor < 7 {
                row.values.base
            } else {
                row.values.head
            };
            let value = level * (1.0 + (minor % 3) as f64 * 0.001);
            (curve.points).insert(minor, Interval::around(value, 0.003 * value));
        }
        let (from, to) = (6, 7);
        (history.scan.doubts).extend((change == 0.0).then(|| (8, 9, key.clone())));
        let step = history::Step { from, to, key, row };
        history.scan.steps.extend((change != 0.0).then_some(step));
    }
    history
}
