//! A page of each kind from made-up results, with the cases that are hard to show well.
//!
//! The browser tests in `tests/browser` open these. They have this test write them to `SAMPLE_PAGES`.

use std::fmt::Write;

use super::comparison::{self, Cause};
use super::history::{self, Curve, Point, Revision, Step, Timeline};
use super::{Report, parts};
use crate::profile::{FlameGraph, Frame};
use crate::results::benchfmt::{Input, Reader, Record};
use crate::results::query::{Filter, Grouping};
use crate::results::stats::{Collector, Levels, Trend};

const LEVELS: Levels = Levels {
    alpha: 0.05,
    confidence: 0.95,
};

/// Each benchmark's package and name, and then its nanoseconds and allocations before and after.
const BENCHMARKS: [(&str, &str, [f64; 2], [u32; 2]); 8] = [
    ("codec", "Parse/size=16", [160.0, 160.0], [1, 1]),
    ("codec", "Parse/size=256", [1600.0, 1680.0], [1, 1]),
    ("codec", "Parse/size=4096", [25e3, 29e3], [1, 1]),
    ("codec", "Encode", [900.0, 720.0], [4, 2]),
    ("codec", "Checksum", [85.0, 85.0], [0, 0]),
    ("store", "Encode", [300.0, 300.0], [0, 2]),
    (
        "store",
        "CompactOverlappingRanges/policy=leveled/keys=sequential",
        [41e5, 57e5],
        [9, 9],
    ),
    ("store", "Lookup<String>", [52.0, 52.0], [0, 0]),
];

fn results(side: usize) -> String {
    let mut text = String::from("goos: linux\ngoarch: amd64\ncpu: Example CPU\n");
    for (package, name, nanoseconds, allocations) in BENCHMARKS {
        let bytes = name
            .split_once("size=")
            .map(|(_, size)| size.parse::<f64>().unwrap());
        for sample in 0..10 {
            let noise = 1.0 + f64::from((sample * 7 + 3) % 10) * 0.002 + side as f64 * 0.0005;
            let time = nanoseconds[side] * noise;
            write!(text, "pkg: {package}\nBenchmark{name}-2 100 {time} ns/op").unwrap();
            text.extend(bytes.map(|bytes| format!(" {} MB/s", bytes * 1e3 / time)));
            writeln!(text, " {} allocs/op", allocations[side]).unwrap();
        }
    }
    text
}

/// A profile of 1000 iterations in which `Vec::push` costs the most, spread over 120 callers.
fn graph(file: &str, package: &str, benchmark: &str, metric: &str, scan_cost: i64) -> FlameGraph {
    let mut calls = vec![(1, format!("{package}::run"), 0)];
    calls.push((2, format!("{package}::fields::read_all"), 20));
    for field in 0..120 {
        calls.push((3, format!("{package}::fields::read_{field:03}"), 1));
        calls.push((4, "alloc::vec::Vec<T,A>::push".to_owned(), 6));
    }
    calls.push((2, format!("{package}::scan::scan"), scan_cost));
    calls.push((
        3,
        "<core::str::Chars as core::iter::Iterator>::next".to_owned(),
        190,
    ));
    calls.push((2, format!("{package}::write_out"), 100));
    calls.push((3, "__memmove_avx_unaligned".to_owned(), 150));
    calls.insert(0, (0, String::new(), 0));
    let frame = |(index, (depth, function, own)): (usize, &(usize, String, i64))| {
        let below = calls[index + 1..].iter().take_while(|call| call.0 > *depth);
        Frame {
            function: function.as_str().into(),
            depth: *depth,
            total: 1000 * (own + below.map(|call| call.2).sum::<i64>()),
            is_users: function.starts_with(package),
        }
    };
    let unit = match metric {
        "cpu" => "nanoseconds",
        "alloc_space" => "bytes",
        _ => "count",
    };
    FlameGraph {
        file: file.to_owned(),
        benchmark: Some(format!("Benchmark{benchmark}")),
        package: Some(package.to_owned()),
        iterations: Some(1000),
        metric: metric.to_owned(),
        unit: unit.to_owned(),
        frames: calls.iter().enumerate().map(frame).collect(),
    }
}

/// `scan` costs 80 ns more in the head, which was also profiled for twice as long.
fn two_sides() -> [FlameGraph; 2] {
    let base = graph("old", "codec", "Parse/size=256", "cpu", 300);
    let mut head = graph("new", "codec", "Parse/size=256", "cpu", 380);
    head.iterations = Some(2000);
    head.frames.iter_mut().for_each(|frame| frame.total *= 2);
    [base, head]
}

fn report(files: &[(&str, usize)], graphs: &[FlameGraph]) -> String {
    let grouping = Grouping::parse(".config", ".fullname", ".file", "").unwrap();
    let mut collector = Collector::new(Filter::parse("*").unwrap(), grouping);
    let mut reader = Reader::default();
    for &(label, side) in files {
        let input = &Input::from_operands(&[label.to_owned()])[0];
        let visit = |record: Record| match record {
            Record::Result(result) => collector.add(result),
            Record::Malformed(message) => panic!("{message}"),
        };
        reader.read(input, results(side).as_bytes(), visit).unwrap();
    }
    let (tables, notes) = collector.finish(LEVELS, &reader.metadata, "");
    let report = Report {
        tables: &tables,
        levels: LEVELS,
        notes: &notes,
        graphs,
    };
    report.page()
}

fn profiled_report() -> String {
    let mut graphs = Vec::new();
    for (package, name) in [
        ("codec", "Parse/size=256"),
        ("codec", "Encode"),
        ("store", "Encode"),
    ] {
        graphs.push(graph("cpu.pprof", package, name, "cpu", 300));
        graphs.extend(
            ["alloc_objects", "alloc_space"].map(|m| graph("mem.pprof", package, name, m, 9)),
        );
    }
    report(&[("old.txt", 0), ("new.txt", 1)], &graphs)
}

fn comparison(passed: bool) -> String {
    let row = |name, unit, values, change: [f64; 3], trend: Option<Trend>| comparison::Row {
        name,
        unit,
        values,
        change,
        interval: match change {
            [low, _, high] if low < high => format!("{low:+.2}% to {high:+.2}%"),
            _ => "exact".to_owned(),
        },
        iterations: "64000".to_owned(),
        verdict: parts::class(trend).to_owned(),
        trend,
        fails: trend == Some(Trend::Worse),
        causes: Vec::new(),
        graphs: None,
    };
    let (worse, graphs) = (Some(Trend::Worse), two_sides());
    let long = "BenchmarkCompactOverlappingRanges/policy=leveled/keys=sequential-2";
    let mut rows = vec![
        row(
            "BenchmarkParse/size=256-2",
            "ns/op",
            [1600.0, 1680.0],
            [4.9, 5.0, 5.1],
            worse,
        ),
        row(long, "ns/op", [41e5, 111e5], [118.0, 171.0, 239.0], worse),
        row(
            "BenchmarkLookup-2",
            "allocs/op",
            [0.0, 2.0],
            [f64::INFINITY; 3],
            worse,
        ),
        row(
            "BenchmarkEncode-2",
            "ns/op",
            [900.0, 720.0],
            [-21.0, -20.0, -19.0],
            Some(Trend::Better),
        ),
        row(
            "BenchmarkChecksum-2",
            "ns/op",
            [85.0, 85.1],
            [-0.3, 0.1, 0.5],
            None,
        ),
    ];
    rows[0].graphs = Some(&graphs);
    rows[0].causes.push(Cause {
        function: "codec::scan::scan",
        place: "src/scan.rs:41".to_owned(),
        values: [490.0, 570.0],
    });
    rows.retain(|row| !(passed && row.fails));
    let conclusion = if passed {
        "PASS: 0 worse"
    } else {
        "FAIL: 3 worse"
    };
    let page = comparison::Page {
        title: "the working tree against HEAD".to_owned(),
        outcome: if passed { Trend::Better } else { Trend::Worse },
        geomean: Some(if passed { -10.5 } else { 22.9 }),
        conclusion: format!("{conclusion}, 1 better, 1 the same"),
        rows,
        notes: vec!["Added: BenchmarkDecode<b>".to_owned()],
        errors: &[],
    };
    page.html()
}

fn history() -> String {
    let revision = |minor: usize| Revision {
        name: format!("v1.{minor}.0"),
        subject: format!("Release 1.{minor} <b>"),
        date: format!("2025-{:02}-01", minor + 1),
        problem: (minor == 3).then(|| "does not build".to_owned()),
    };
    let curve = |name: &str, before: f64, change: f64| {
        let point = |revision: usize| {
            let factor = if revision < 7 {
                1.0
            } else {
                1.0 + change / 100.0
            };
            let value = before * factor * (1.0 + (revision % 3) as f64 * 0.001);
            let [low, high] = [0.997, 1.003].map(|end| end * value);
            Point {
                revision,
                value,
                low,
                high,
            }
        };
        let step = Step {
            from: 6,
            to: 7,
            change,
            is_worse: change > 0.0,
        };
        Curve {
            benchmark: format!("Benchmark{name}-2"),
            unit: "ns/op".to_owned(),
            points: (0..12).filter(|minor| *minor != 3).map(point).collect(),
            steps: Vec::from_iter((change != 0.0).then_some(step)),
        }
    };
    history::page(&Timeline {
        title: "v1.0.0..v1.11.0".to_owned(),
        revisions: (0..12).map(revision).collect(),
        curves: vec![
            curve("Parse", 1600.0, 3.0),
            curve("Encode", 900.0, -20.0),
            curve("Checksum", 85.0, 0.0),
        ],
        notes: Vec::new(),
    })
}

#[test]
fn every_page_stands_alone_and_keeps_text_as_text() {
    let pages = [
        ("report", profiled_report()),
        ("report-one", report(&[("new.txt", 1)], &[])),
        (
            "report-three",
            report(&[("old.txt", 0), ("new.txt", 1), ("next.txt", 1)], &[]),
        ),
        ("report-profiles", report(&[], &two_sides())),
        ("diff-fail", comparison(false)),
        ("diff-pass", comparison(true)),
        ("history", history()),
    ];
    for (name, page) in pages {
        assert!(
            !["://", "<b>", "<String>", "NaN"]
                .iter()
                .any(|text| page.contains(text)),
            "{name}"
        );
        if let Some(directory) = std::env::var_os("SAMPLE_PAGES") {
            std::fs::create_dir_all(&directory).unwrap();
            std::fs::write(
                std::path::Path::new(&directory).join(format!("{name}.html")),
                page,
            )
            .unwrap();
        }
    }
}

#[test]
fn a_row_never_leads_to_another_packages_profile() {
    let links = |name: &str, package: Option<&str>| {
        let mut graph = graph("cpu.pprof", "store", name, "cpu", 1);
        graph.package = package.map(str::to_owned);
        report(&[("new.txt", 1)], &[graph])
            .matches("href=\"#profile:")
            .count()
    };
    // A benchmark has a row for its time and one for its allocations, and two packages have Encode.
    assert_eq!(links("Encode", Some("store")), 2);
    assert_eq!(links("Checksum", Some("store")), 0);
    assert_eq!(links("Encode", None), 0);
    assert_eq!(links("Checksum", None), 2);
}
