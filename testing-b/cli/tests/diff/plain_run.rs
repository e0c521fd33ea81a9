//! A comparison measures what a plain run would: the same state, files, arguments and inputs.

use std::net::TcpListener;
use std::sync::LazyLock;

use scratch::{Outcome, Scratch, assert_has, on_fake_clock};

use crate::results;

/// What the benchmarks share. `app::NS` is 100 in the base, and 300 in the head.
const SHARED: &str = r#"
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
static FILLED: AtomicU64 = AtomicU64::new(0);
fn variable(name: &str) -> String { std::env::var(name).unwrap() }
/// Costs what the file says, which each side writes in its setup.
fn reads_back(b: &mut testing_b::B, path: std::path::PathBuf, ns: u64) {
    std::fs::write(&path, ns.to_string()).unwrap();
    b.iter(|| spend(std::fs::read_to_string(&path).unwrap().parse().unwrap()));
}
"#;

const BENCHMARKS: &[(&str, &str)] = &[
    (
        "Store",
        r#"let mut keys = 0;
           b.run("put", |b| b.iter(|| { keys = 50.min(keys + 1); spend(100) }));
           b.run("get[0]", |b| b.iter(|| spend(1000 + keys * app::NS / 100)));"#,
    ),
    (
        "Far",
        r#"b.run("fills", |b| b.iter(|| { FILLED.store(app::NS, Relaxed); spend(100) }));
           for i in 0..40 { b.run(i, |b| b.iter(|| spend(100))); }
           b.run("reads", |b| b.iter(|| spend(1 + FILLED.load(Relaxed))));"#,
    ),
    (
        "Grown",
        r#"let size = AtomicU64::new(0);
           b.run("empty", |b| b.iter(|| { size.store(0, Relaxed); spend(100) }));
           b.run("fill", |b| {
               size.store(0, Relaxed);
               b.iter(|| { size.fetch_add(1, Relaxed); spend(app::NS); Box::new(0_u8) })
           });
           b.run("copy", |b| {
               let size = size.load(Relaxed);
               b.iter(|| { spend(1000 + size); vec![0_u8; if size > 200 { size as usize } else { 1 }] })
           });"#,
    ),
    (
        "Held",
        r#"let size = AtomicU64::new(0);
           b.run("empty", |b| b.iter(|| { size.store(0, Relaxed); spend(100) }));
           b.run("fill", |b| b.iter(|| { size.fetch_add(1, Relaxed); spend(100); Box::new(0_u8) }));
           b.run("holds", |b| b.iter(|| {
               let block = || std::hint::black_box(vec![0_u8; 5000]);
               let first = Some(block()).filter(|_| size.load(Relaxed) >= 100_000 && app::NS > 100);
               spend(100);
               (first, block())
           }));"#,
    ),
    (
        "Unordered",
        r#"for name in std::collections::HashSet::from(["a", "b", "c"]) {
               b.run(name, |b| b.iter(|| spend(app::NS)));
           }"#,
    ),
    (
        "Rivals",
        r#"for (name, ns) in [("old", 100), ("new", 110)] {
               b.run(name, |b| reads_back(b, std::env::temp_dir().join("data"), ns));
           }"#,
    ),
    (
        "Temporary",
        r#"b.run("file", |b| reads_back(b, std::env::temp_dir().join("data"), app::NS));
           let path = std::env::temp_dir().into_os_string();
           std::fs::write(variable("FIXED_PATH"), path.as_encoded_bytes()).unwrap();
           b.run("path", |b| {
               b.iter(|| spend(100));
               b.report_metric(path.len() as f64, "length");
           });"#,
    ),
    (
        "FullSize",
        r#"let is_measuring = std::env::args().any(|word| word == "--bench");
           b.iter(|| spend(if is_measuring { app::NS } else { 1 }));"#,
    ),
    (
        "Fixed",
        r#"b.run("path", |b| reads_back(b, variable("FIXED_PATH").into(), app::NS));
           b.run("port", |b| {
               let _server = std::net::TcpListener::bind(variable("FIXED_PORT")).unwrap();
               b.iter(|| spend(100));
           });
           b.run("lock", |b| {
               let file = std::fs::File::create(variable("FIXED_PATH")).unwrap();
               file.lock().unwrap();
               b.iter(|| spend(100));
           });"#,
    ),
    (
        "Random",
        r#"use std::{hash::BuildHasher, io::Write};
           let size = 1 + std::hash::RandomState::new().hash_one(0) % 3000;
           let mut log = std::fs::File::options().append(true).open(variable("FIXED_PATH")).unwrap();
           writeln!(log, "{size}").unwrap();
           b.iter(|| spend(size * (900 + app::NS)));"#,
    ),
    (
        "Aligned",
        r#"let _kept = vec![0_u8; app::NS as usize * 8];
           let data = vec![0_u8; 2000];
           b.iter(|| spend(1000 + data.as_ptr() as u64 % 4096 / 64));"#,
    ),
    (
        "Server",
        r#"use std::{io::{Read, Write}, process::{Command, Stdio}};
           let script = "while read x; do i=0; while [ $i -lt 500 ]; do i=$((i+1)); done; echo; done";
           let mut server = Command::new("sh").args(["-c", script])
               .stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
           b.iter(|| {
               server.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
               server.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
               spend(app::NS);
           });
           b.report_metric(std::thread::available_parallelism().unwrap().get() as f64, "cores");"#,
    ),
];

static PROJECT: LazyLock<Scratch> = LazyLock::new(|| {
    let project = Scratch::lasting("plain-run").with_real_harness();
    project.manifest("[workspace]");
    project.cost(100);
    project.write("benches/work.rs", &(on_fake_clock(BENCHMARKS) + SHARED));
    project.commit_in(".");
    project.cost(300);
    project
});

/// Also returns what the benchmarks left at their fixed path.
fn diff(flags: &str) -> (Outcome, String) {
    let fixed = tempfile::NamedTempFile::new().unwrap();
    let free_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
    let mut command = PROJECT.diff_command(&format!("-cpu=1 -benchtime=200x {flags}"));
    (command.env("FIXED_PATH", fixed.path())).env("FIXED_PORT", free_port.unwrap().to_string());
    let outcome = Outcome::of(&mut command);
    (outcome, std::fs::read_to_string(&fixed).unwrap())
}

#[test]
fn a_benchmark_meets_what_its_siblings_left_even_in_another_shard() {
    (diff("-bench=Store").0).is(1, "Store/put 100 100, Store/get[0] 1050 1150");
    (diff("-bench=Store -shard=2/2").0).is(1, "Store/get[0] 1050 1150");
}

#[test]
fn a_benchmark_meets_a_static_that_was_filled_long_before() {
    (diff("-bench=Far -shard=42/42").0).is(1, "Far/reads 101 301");
}

#[test]
fn both_sides_meet_the_same_state_in_every_round_though_one_builds_it_faster() {
    let report = |flags: &str| {
        diff(&format!("-bench=Grown -benchtime=1ms {flags}"))
            .0
            .report()
    };
    let copy = |report| {
        let mut all = results(report, &["ns/op", "peak-B"]);
        all.retain(|line| line.contains("/copy"));
        all
    };
    let whole = report("");
    let size = whole["iterations"]["BenchmarkGrown/fill"].as_f64().unwrap();
    let peak = if size > 200.0 { size } else { 1.0 };
    let line = |value: f64, unit| format!("BenchmarkGrown/copy {value:.1} {value:.1} {unit} same");
    assert_eq!(
        copy(&whole),
        [line(1000.0 + size, "ns/op"), line(peak, "peak-B")]
    );

    let alone = report("-shard=3/3");
    assert_eq!(alone["results"][0]["change"], 0.0, "{alone}");
}

#[test]
fn a_peak_meets_all_the_state_of_a_benchmark_whose_own_peak_was_read_briefly() {
    let report = diff("-bench=Held -benchtime=100000x").0.exits(1).report();
    let peaks = results(&report, &["peak-B"]).join("\n");
    assert_has(&peaks, "Held/holds 5000.0 10000.0 peak-B worse");
}

#[test]
fn an_edit_that_only_moves_the_data_does_not_read_alike_in_every_round() {
    let report = diff("-bench=Aligned -threshold=ns/op=off").0.report();
    let time = &report["results"][0];
    assert!(
        time["unit"] == "ns/op" && time["low"] != time["high"],
        "{time}"
    );
}

#[test]
fn a_new_process_is_started_for_a_benchmark_that_the_last_has_passed() {
    let report = diff("-bench=Unordered").0.exits(1).report();
    assert_eq!(results(&report, &["ns/op"]).len(), 3, "{report}");
}

#[test]
fn rivals_have_temporary_directories_of_their_own() {
    let line = "versus old new -bench=Rivals -cpu=1 -benchtime=200x -budget=100ms -explain=none -format=json";
    let outcome = Outcome::of(&mut PROJECT.testb(line));
    assert_has(&outcome.stdout, r#""head": 110"#);
    assert_has(&outcome.stdout, r#""base": 100"#);
}

#[test]
fn the_command_that_repeats_a_failure_keeps_the_benchmarks_that_it_needs() {
    let answer = |flags| {
        diff(&format!("-format=text -explain=none {flags}"))
            .0
            .exits(1)
            .stdout
    };
    let stateful = answer("-bench=Far -shard=42/42");
    assert_has(&stateful, "which needs other benchmarks: cargo testb diff");
    assert!(!stateful.contains("-bench="), "{stateful}");
    assert_has(
        &answer("-bench=Store/put|FullSize"),
        "-bench=BenchmarkFullSize",
    );
}

#[test]
fn each_side_has_its_own_temporary_directory_until_the_end() {
    let (outcome, directory) = diff("-bench=Temporary -full");
    outcome.is(1, "Temporary/file 100 300, Temporary/path 100 100");
    let length = directory.len();
    assert_eq!(
        results(&outcome.report(), &["length"]),
        [format!(
            "BenchmarkTemporary/path {length}.0 {length}.0 length same"
        )]
    );
    assert!(!outcome.stdout.contains("one after the other"));
    assert!(!std::path::Path::new(&directory).exists());
}

#[test]
fn sides_that_collide_run_one_after_the_other_and_neither_is_blamed() {
    let (outcome, _) = diff("-bench=Fixed -jobs=2");
    outcome.is(
        1,
        "Fixed/path 100 300, Fixed/port 100 100, Fixed/lock 100 100",
    );
    // On a busy machine one may seem to wait. Its sides then run whole, and never meet.
    outcome.notes("the sides ran one after the other");
}

#[test]
fn workers_are_told_that_they_measure() {
    diff("-bench=FullSize").0.is(1, "FullSize 100 300");
}

#[cfg(target_os = "linux")]
#[test]
fn both_sides_of_a_round_draw_the_same_seeds_and_each_round_others() {
    let (outcome, sizes) = diff("-bench=Random");
    let report = outcome.exits(1).report();
    for end in ["low", "high"] {
        let percent = report["results"][0][end].as_f64().unwrap();
        assert!((percent - 20.0).abs() < 1e-6, "{report}");
    }
    let sizes = Vec::from_iter(sizes.lines());
    assert!(sizes.chunks(2).all(|pair| pair[0] == pair[1]), "{sizes:?}");
    assert!(
        std::collections::HashSet::<_>::from_iter(&sizes).len() >= 4,
        "{sizes:?}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_work_of_a_child_that_lives_on_counts_as_that_of_other_threads() {
    let all = std::thread::available_parallelism().unwrap();
    let report = diff("-bench=Server -benchtime=20x").0.exits(1).report();
    assert_eq!(
        results(&report, &["cores"]),
        [format!("BenchmarkServer {all}.0 {all}.0 cores same")]
    );
}

#[test]
fn a_name_from_a_report_selects_its_benchmark() {
    for name in ["BenchmarkStore/get[0]-2", "app/work:BenchmarkStore/get[0]"] {
        // Alone, as in a plain run with that pattern, it has an empty store.
        (diff(&format!("-bench={name}")).0).is(0, "Store/get[0] 1000 1000");
        let run = Outcome::of(&mut PROJECT.testb(&format!("-cpu=2 -benchtime=1x -bench={name}")));
        assert_has(&run.exits(0).stdout, "BenchmarkStore/get[0]-2");
    }
    let (elsewhere, _) = diff("-bench=app/other:BenchmarkStore/get[0]");
    elsewhere.is_refused("no benchmark matches");
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn an_allocator_of_the_suites_own_is_counted_too() {
    let project = Scratch::new().with_real_harness();
    let allocates = "b.iter(|| { spend(100); vec![1_u8; app::NS as usize] })";
    let source = on_fake_clock(&[("Work", allocates)]);
    project.write("benches/work.rs", &source).commit("counting");
    let (_, without_allocator) = source.split_once(";\n").unwrap();
    project.write("benches/work.rs", without_allocator);
    let own = "#[global_allocator] static OWN: std::alloc::System = std::alloc::System;";
    project.write("src/lib.rs", &format!("{}{own}", scratch::constant(300)));
    let report = project
        .diff("-cpu=1 -benchtime=100x -benches=own")
        .exits(1)
        .report();
    assert_eq!(
        results(&report, &["B/op", "allocs/op"]),
        [
            "BenchmarkWork 100.0 300.0 B/op worse",
            "BenchmarkWork 1.0 1.0 allocs/op same"
        ]
    );
}
