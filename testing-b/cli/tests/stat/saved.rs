//! Files as people have saved them.
//!
//! `data/saved` holds what libtest and criterion printed for a small suite of ours, with `2>&1`.
//! `data/0.1.0` holds what testing-b 0.1.0 wrote, which must always open whole.

use serde_json::Value;

use crate::{compared, data, testb};

/// `unit name value value…` for each row, with `-` for a column that has no result.
pub(crate) fn rows(args: &[&str], stdin: &str) -> Vec<String> {
    let run = testb(&[&["stat", "-format=json"], args].concat(), stdin);
    assert_eq!(run.stderr, "");
    let document: Value = serde_json::from_str(&run.stdout).unwrap();
    let mut rows = Vec::new();
    for table in document["tables"].as_array().unwrap() {
        for row in table["rows"].as_array().unwrap() {
            let centers = row["cells"].as_array().unwrap().iter().map(|cell| {
                (cell["center"].as_f64()).map_or(" -".to_owned(), |value| format!(" {value:.4e}"))
            });
            let [unit, name] = [&table["unit"], &row["name"]].map(|text| text.as_str().unwrap());
            rows.push(format!("{unit} {name}{}", centers.collect::<String>()));
        }
    }
    rows
}

/// The ways in which a log changes each line.
pub(crate) fn logged(text: &str) -> [String; 8] {
    [
        ("2026-01-02T03:04:05.0000000Z ", ""),
        ("bench\tRun it\t2026-01-02T03:04:05.1Z \x1b[0m", "\r"),
        ("\x1b[36mbench-1  |\x1b[0m \x1b[1m", "\x1b[0m"),
        ("    ", ""),
        ("[CI/bench]   | ", ""),
        ("[03:04:05] :\t [Step 1/2] ", "\r"),
        ("Step #0: ", ""),
        ("2026-01-02T03:04:05.123456Z 01O+", ""),
    ]
    .map(|(start, end)| String::from_iter(text.lines().map(|l| format!("{start}{l}{end}\n"))))
}

#[test]
fn a_log_reads_like_the_output_in_it() {
    for log in logged(&data("new.txt")) {
        let run = testb(&["stat", "old.txt", "new.txt=-"], log);
        assert_eq!((run.stdout, run.stderr), (compared("text"), String::new()));
    }
    for file in [
        "saved/criterion-0.8.txt",
        "saved/libtest.txt",
        "0.1.0/events.json",
    ] {
        for log in logged(&data(file)) {
            assert_eq!(rows(&["-"], &log), rows(&[file], ""), "{log}");
        }
    }
}

#[test]
fn criterion_is_read_under_the_adopted_names() {
    let files = ["0.3", "0.8", "bencher"].map(|kind| format!("saved/criterion-{kind}.txt"));
    assert_eq!(
        rows(&files.each_ref().map(String::as_str), ""),
        [
            "sec/op Sum 2.1728e-6 2.2882e-6 2.2710e-6",
            "sec/op Sum_of_squares 2.1064e-5 2.2479e-5 2.7664e-5",
            "sec/op Note:_a_name_that_is_too_long_for_its_column 3.0650e-7 2.8529e-7 2.7300e-7",
            "sec/op Parse/json/1024 3.3799e-5 2.6495e-5 3.1911e-5",
            "sec/op Parse/sha-256 6.0001e-7 2.7727e-7 3.4300e-7",
            "B/s Parse/json/1024 3.0298e7 3.8649e7",
            "elems/s Parse/sha-256 1.3333e7 2.8853e7",
        ]
    );
}

/// criterion's result for `id`, at 2 µs.
fn timed(id: &str) -> String {
    let id = if id.len() < 24 {
        format!("{id:24}")
    } else {
        format!("{id}\n{:24}", "")
    };
    format!("{id}time:   [1.0 µs 2.0 µs 3.0 µs]\n")
}

#[test]
fn an_id_that_looks_like_part_of_a_log_keeps_its_name() {
    let ids = [
        "[u8] sum",
        "[u16] sum",
        "[u8; 32] a name that is long",
        "error: eof",
        "Benchmarking it",
    ];
    let text = ids.map(timed).concat();
    let names = [
        "[u8]_sum",
        "[u16]_sum",
        "[u8;_32]_a_name_that_is_long",
        "Error:_eof",
        "Benchmarking_it",
    ];
    for log in logged(&text).iter().chain([&text]) {
        let expected = names.map(|name| format!("sec/op {name} 2.0000e-6"));
        assert_eq!(rows(&["-"], log), expected, "{log}");
    }
}

#[test]
fn a_result_without_a_sure_name_gets_a_warning_and_no_row() {
    let long = timed("Benchmarking a name that is long");
    for text in [
        format!("job> {}", timed("sum")),
        format!("job> a name that is too long for it\njob> {}", timed("")),
        format!("{:24}Performance has improved.\n{long}", ""),
        format!("Gnuplot not found, using plotters backend\n{long}"),
    ] {
        let run = testb(&["stat"], text);
        assert!(run.stderr.contains("looks like a result"), "{}", run.stdout);
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn criterion_is_read_without_its_indentation_or_its_encoding() {
    let text = data("saved/criterion-0.8.txt");
    let flush = String::from_iter(text.lines().map(|line| format!("{}\n", line.trim())));
    let table = |text: &str| testb(&["stat"], text).stdout;
    for changed in [flush, text.replace('µ', "┬╡"), text.replace('µ', "Âµ")] {
        assert_eq!(table(&changed), table(&text));
    }
}

#[test]
fn one_name_in_two_executables_gets_a_warning() {
    let run = |target| {
        format!(
            "     Running benches/b.rs (target/release/deps/{target})\n{}",
            timed("sum")
        )
    };
    assert_eq!(testb(&["stat"], run("b-1") + &run("b-1")).stderr, "");
    let err = testb(&["stat"], run("b-1") + &run("b-2")).stderr;
    assert!(
        err.starts_with("-:4: BenchmarkSum of b-2 is pooled with that of b-1"),
        "{err}"
    );
}

#[test]
fn an_old_file_compares_with_a_new_run() {
    let new = "goos: linux\npkg: p\ncpu: c\nBenchmarkTextIo/ReadLine-2 1 300 ns/op 3000 MB/s\n";
    assert_eq!(
        rows(&["saved/libtest.txt", "-"], new),
        [
            "sec/op SumAll 2.0427e-5 -",
            "sec/op TextIo/ReadLine-2 2.5325e-7 3.0000e-7",
            "B/s TextIo/ReadLine-2 4.0470e9 3.0000e9",
        ]
    );
    let rows = rows(
        &["-", "saved/criterion-0.8.txt"],
        "pkg: p\nBenchmarkParse/sha-256-2 1 9 ns/op",
    );
    assert_eq!(rows[0], "sec/op Parse/sha-256-2 9.0000e-9 2.7727e-7");
}

#[test]
fn a_name_in_two_packages_is_not_guessed_at() {
    let new = "pkg: p\nBenchmarkSumAll 1 1 ns/op\npkg: q\nBenchmarkSumAll 1 2 ns/op\n";
    let run = testb(&["stat", "saved/libtest.txt", "-"], new);
    assert!(!run.stdout.contains("vs base"), "{}", run.stdout);
    assert!(run.stderr.contains("`pkg:` differs"), "{}", run.stderr);
}

/// JSON may gain keys, and nothing else.
fn assert_extends(new: &Value, old: &Value) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter()
                .for_each(|(key, old)| assert_extends(&new[key], old));
        }
        (Value::Array(new), Value::Array(old)) => {
            assert_eq!(new.len(), old.len());
            new.iter()
                .zip(old)
                .for_each(|(new, old)| assert_extends(new, old));
        }
        _ => assert_eq!(new, old),
    }
}

#[test]
fn the_first_releases_results_open_whole() {
    let files = [
        "results.txt=0.1.0/results.txt",
        "events.json=0.1.0/events.json",
    ];
    let run = testb(&["stat", "-format=json", files[0], files[1]], "");
    assert_eq!(run.stderr, "");
    let [new, old] =
        [run.stdout, data("0.1.0/stat.json")].map(|t| serde_json::from_str(&t).unwrap());
    assert_extends(&new, &old);
}

#[test]
fn the_first_releases_profiles_open_whole() {
    let files = ["results.txt", "cpu.pprof", "mem.pprof"].map(|file| format!("0.1.0/{file}"));
    let run = testb(&["report", "-o=-", &files[0], &files[1], &files[2]], "");
    assert_eq!(run.stderr, "");
    // The total of each benchmark in each metric, as that release drew them.
    let totals = [
        157,
        628_000_000,
        4_433_968,
        194_510_848,
        134,
        536_000_000,
        341_504,
        190_316_544,
    ];
    for total in totals {
        assert!(
            run.stdout.contains(&format!("\"frames\":[[0,0,[{total}]]")),
            "{total}"
        );
    }
    assert!(run.stdout.contains("\"sorter::checksum\"") && run.stdout.contains("#profile::Format"));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_grows_no_faster_than_the_keys() {
    use std::io::{Read, Write};
    use std::process::{Command, Stdio};

    let peak_kib = |keys: usize| -> usize {
        let mut child = Command::new(env!("CARGO_BIN_EXE_cargo-testb"))
            .arg("stat")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let text = String::from_iter((0..keys).map(|k| format!("k{k}: v\nBenchmarkA 1 2 ns/op\n")));
        (child.stdin.take().unwrap().write_all(text.as_bytes())).unwrap();
        // Output starts when the tables are complete, and the rest of it waits on the full pipe.
        (child.stdout.as_mut().unwrap().read_exact(&mut [0])).unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        let mut fields = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:");
        fields.nth(1).unwrap().parse().unwrap()
    };
    let (few, many) = (peak_kib(1_000), peak_kib(10_000));
    assert!(many <= 12 * few, "{few} KiB, then {many} KiB");
}

#[test]
fn a_long_id_can_break_between_its_words_on_the_page() {
    let run = testb(&["report", "-o=-", "-"], timed("parse a big file"));
    assert!(run.stdout.contains("Parse_<wbr>a_<wbr>big_<wbr>file"));
}
