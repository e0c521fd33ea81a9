//! Small files, and the records that they give.

use std::collections::BTreeSet;

use super::*;
use proptest::prelude::*;

/// Each record as a line of text.
fn records(bytes: impl Read) -> Result<Vec<String>, ReadError> {
    let input = Input {
        label: "f".into(),
        path: "f".into(),
    };
    let mut seen = Vec::new();
    Reader::default().read(&input, bytes, |record| match record {
        Record::Flaw(location, flaw) => seen.push(format!("{location}: {flaw}")),
        Record::Result(result) => {
            let config = BTreeSet::from_iter(result.config.changes()).into_iter();
            let config = config
                .filter(|key| result.config.position(key).is_some())
                .map(|key| format!(" {key}={}", result.config.get(key)));
            let values = result
                .measurements
                .iter()
                .map(|m| format!(" {} {}", m.written_value, m.written_unit()));
            seen.push(result.name.to_owned() + &config.chain(values).collect::<String>());
        }
    })?;
    Ok(seen)
}

#[test]
fn configuration_holds_until_changed_or_cleared() {
    let text = "a: 1\nb:\t2\nC: 3\nd:4\ne f: 5\nBenchmarkX 1 2 MB/s\na:\nb: 6\nBenchmarkY\nBenchmarkY 1 3 x";
    assert_eq!(
        records(text.as_bytes()).unwrap(),
        ["X a=1 b=2 2 MB/s", "Y b=6 3 x"]
    );
}

#[test]
fn malformed_lines_are_placed_and_the_rest_is_used() {
    let text = "BenchmarkA \nBenchmarkA x\nBenchmarkA 1\nBenchmarkA 1 2\nBenchmarkA 1 1,5 x\n\
                BenchmarkA 1 1e999 x\nUnit\nUnit x y\n{\"Time\":\nBenchmarkA 1 2 x\n";
    assert_eq!(
        records(text.as_bytes()).unwrap(),
        [
            "f:1: missing iteration count",
            "f:2: parsing iteration count: invalid syntax",
            "f:3: missing measurements",
            "f:4: missing units",
            "f:5: parsing measurement: invalid syntax",
            "f:6: parsing measurement: value out of range",
            "f:7: missing unit",
            "f:8: expected key=value",
            "f:9: malformed JSON event",
            "A 2 x",
        ]
    );
}

#[test]
fn a_result_may_span_events() {
    let text = r#"{"Action":"start"}
{"Action":"output","Output":"pkg: p\nBenchmarkA-2 \t"}
{"Action":"output","Output":" 10\t 2 x\n"}"#;
    assert_eq!(records(text.as_bytes()).unwrap(), ["A-2 pkg=p 2 x"]);
}

#[test]
fn a_compilers_notes_are_not_the_users() {
    let text = "warning: unused\n --> a.rs:1:1\nnote: defined here\nhelp: remove it\n\n\
                warning: 1 warning\n    Finished `bench`\nnote: mine\nBenchmarking fib: Analyzing\n\
                note: run with `RUST_BACKTRACE=1`\nBenchmarkA 1 2 x\nerror: bench failed";
    assert_eq!(records(text.as_bytes()).unwrap(), ["A note=mine 2 x"]);
}

#[test]
fn an_endless_line_is_refused() {
    let error = records(std::io::repeat(b'x')).unwrap_err();
    assert_eq!(
        error.to_string(),
        "f:1: the line is longer than the limit of 1 MiB"
    );
}

#[test]
fn a_log_keeps_its_runs_configuration_and_not_its_own_remarks() {
    let run = "shell: bash\n##[endgroup]\nnote: mine\n    Finished `bench`\ngoos: linux\nhello\n\
               Unit x better=higher\nBenchmarkA\nBenchmarkA 1 2 x\nPASS\ninfo: 3 files\nDone\n\
               BenchmarkB 1 3 x\n";
    let log = String::from_iter(run.lines().map(|line| format!("03:04:05 {line}\n")));
    assert_eq!(
        records(log.as_bytes()).unwrap(),
        ["A goos=linux note=mine 2 x", "B goos=linux note=mine 3 x"]
    );
}

#[test]
fn what_a_benchmark_logs_is_no_configuration() {
    let text = "2026/01/02 03:04:05 port: 80\n    cpu: 3\n    Benchmark is done\nBenchmarkA 1 2 x\n\
                \x20 pkg: p\n  BenchmarkB 1 3 x";
    assert_eq!(records(text.as_bytes()).unwrap(), ["A 2 x", "B pkg=p 3 x"]);
}

#[test]
fn a_result_that_is_not_read_gets_a_warning() {
    let lines = [
        "# BenchmarkA-2 10 2.5 ns/op",
        "helloBenchmarkA 10 2 B/op",
        "benchmarkA 10 2.5 ns/op",
        "> test a ... bench: 1,234 ns/iter (+/- 5)",
        "                        time:   [1.0 ns 2.0 ns 3.0 ns]",
        "a                       time:   [1.0 ns 2.0 ns",
    ];
    for line in lines {
        let text = format!("{line}\nBenchmarkB 1 2 x");
        assert_eq!(
            records(text.as_bytes()).unwrap(),
            ["f:1: not read, though it looks like a result", "B 2 x"],
            "{line}"
        );
    }
}

#[test]
fn libtests_functions_and_criterions_ids_get_their_own_names() {
    let text = "running 2 tests\n\
                test io::read_line ... bench:       1,234.50 ns/iter (+/- 5.00) = 829 MB/s\n\
                test sum_all       ... printed\nbench:  7 ns/iter (+/- 0)\n\
                test result: ok. 0 passed\n\
                test sum_all ... bench:       1,000 ns/iter (+/- 5)\n\
                test parse/big file ... bench:  9 ns/iter (+/- 5)\n";
    assert_eq!(
        records(text.as_bytes()).unwrap(),
        [
            "Io/ReadLine 1234.5 ns/op 829 MB/s",
            "SumAll 7 ns/op",
            "Sum_all 1000 ns/op",
            "Parse/big_file 9 ns/op"
        ]
    );
}

#[test]
fn criterions_ids_may_look_like_other_lines() {
    let text = "[u8] sum                time:   [1.0 us 2.0 us 3.0 us]
                        thrpt:  [999 Kelem/s 1.5 Melem/s 2.0 Melem/s]
                 change:
                        time:   [-1.0% +0.5% +2.0%] (p = 0.50 > 0.05)
Benchmark of a name: that is long
Benchmarking b: Analyzing
                        time:   [400.00 ps 500.00 ps 600.00 ps]
b                       time:   [1.0 cycles 2.0 cycles 3.0 cycles]";
    let expected = [
        "f:8: not read: cycles is none of criterion's own units",
        "[u8]_sum 2000 ns/op 1500000 elems/s",
        "Benchmark_of_a_name:_that_is_long 0.5 ns/op",
    ];
    assert_eq!(records(text.as_bytes()).unwrap(), expected);
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn no_text_panics(text in r#"(Benchmark|Unit|\{"Action":"output","Output":"|"\}|ns/op|time:   \[1 s 1 s 1 s\]|03:04:05 |[ \t\n\r:=é1a.-]|NaN|\u{a0}){0,40}"#) {
        let _ = records(text.as_bytes());
    }

    #[test]
    fn no_mix_of_formats_panics(text in r#"(t  fastest │ slowest │ median │ m\n|├─ a  |│  |1 ns │ 1 ns │ 1 ns │ 1 ns │ 1?│\n|a::b\n|Instructions:  1(\|1 \()?\n|k: v\n|running 1 test\n|PASS\n|[\{\}\[\] \né]){0,30}"#) {
        let _ = records(text.as_bytes());
    }

    #[test]
    fn no_bytes_panic(mark in prop::sample::select(vec![&b""[..], b"\xff\xfe"]), bytes: Vec<u8>) {
        let _ = records(mark.chain(bytes.as_slice()));
    }
}
