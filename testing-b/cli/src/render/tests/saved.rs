//! Made-up result files and profiles, and the pages of `report` for them.

use std::fmt::Write;

use crate::model::{FlameGraph, Frame};
use crate::results::benchfmt::{Input, Reader, Record};
use crate::results::query::{Filter, Grouping};
use crate::results::stats::{Collector, Levels};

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
pub(super) fn graph(
    file: &str,
    package: &str,
    benchmark: &str,
    metric: &str,
    scan_cost: i64,
) -> FlameGraph {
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
    calls.push((3, "__memmove_avx_unaligned".to_owned(), 100));
    calls.push((3, "testing_b::measure::count_alloc".to_owned(), 30));
    calls.push((
        3,
        "alloc::raw_vec::RawVecInner<A>::grow_amortized_to_twice_its_size_or_to_what_is_asked"
            .to_owned(),
        15,
    ));
    calls.push((4, "__rust_realloc".to_owned(), 5));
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
pub(super) fn two_sides() -> [FlameGraph; 2] {
    let base = graph("old", "codec", "Parse/size=256", "cpu", 300);
    let mut head = graph("new", "codec", "Parse/size=256", "cpu", 380);
    head.iterations = Some(2000);
    head.frames.iter_mut().for_each(|frame| frame.total *= 2);
    [base, head]
}

/// Two files with two benchmarks each.
pub(super) fn two_profiles() -> String {
    let encode = ["old", "new"].map(|file| graph(file, "codec", "Encode", "cpu", 300));
    report(&[], &[two_sides(), encode].concat())
}

/// One allocation that sampling has put at 0.9945, and a profile of it whose costs differ by rounding.
pub(super) fn rough_profiles() -> String {
    let graphs = [("old", 1), ("new", 3)].map(|(file, length)| {
        let mut graph = graph(file, "codec", "Encode", "alloc_objects", 300);
        graph.frames.retain(|frame| frame.depth < 2);
        graph.iterations = Some(70_000_000 * length);
        graph
            .frames
            .iter_mut()
            .for_each(|frame| frame.total = 69_615_000 * length as i64 + 1);
        graph
    });
    report(&[], &graphs)
}

pub(super) fn report(files: &[(&str, usize)], graphs: &[FlameGraph]) -> String {
    let grouping = Grouping::parse(".config", ".fullname", ".file", "").unwrap();
    let mut collector = Collector::new(Filter::parse("*").unwrap(), grouping);
    let mut reader = Reader::default();
    for &(label, side) in files {
        let input = &Input::from_operands(&[label.to_owned()])[0];
        let visit = |record: Record| match record {
            Record::Result(result) => collector.add(result),
            Record::Flaw(_, flaw) => panic!("{flaw}"),
        };
        reader.read(input, results(side).as_bytes(), visit).unwrap();
    }
    let tables = collector.finish(LEVELS, &reader.metadata, "").tables;
    let report = super::super::Report {
        tables: &tables,
        levels: LEVELS,
        notes: &[],
        graphs,
    };
    report.page()
}

pub(super) fn profiled_report() -> String {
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
