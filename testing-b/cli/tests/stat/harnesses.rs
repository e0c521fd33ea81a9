//! What other harnesses print or save.
//!
//! `data/saved` holds what they wrote for small suites of ours: divan 0.1.21, iai 0.1.1, gungraun
//! 0.20.1, criterion 0.8.2, cargo-criterion 1.1.0, critcmp 0.1.8, hyperfine 1.20.0 and the libtest of Rust
//! 1.97. Only paths in them were changed. The input for iai-callgrind is made up here,
//! in the shape that its source gives.

use std::fs;
use std::path::Path;

use scratch::assert_has;
use serde_json::{Value, json};

use crate::gate::{FAIL, INCOMPLETE, PASS, assert_ends, assert_judged};
use crate::notes::compare;
use crate::saved::{logged, rows};
use crate::{DATA, data, testb};

fn saved(name: &str) -> String {
    data(&format!("saved/{name}"))
}

/// The rows of `text` in the units that match a regular expression.
fn rows_in(units: &str, text: &str) -> Vec<String> {
    rows(&[&format!("-filter=.unit:/^({units})/"), "-"], text)
}

#[test]
fn divans_namesakes_stay_apart() {
    let table = saved("divan.txt").replace("─ u8    ", "─ String");
    let mut generic = rows_in("sec", &table);
    generic.retain(|row| row.contains("Generic"));
    assert_eq!(
        generic,
        [
            "sec/op Generic/String/2 8.8100e-8",
            "sec/op Generic/String#01/2 1.3890e-7"
        ]
    );
}

#[test]
fn divans_tree_gives_each_leaf_its_path_and_its_median() {
    let table = saved("divan.txt");
    assert_eq!(
        rows_in("sec", &table),
        [
            "sec/op Plain 1.0360e-6",
            "sec/op Chatty 1.2800e-7",
            "sec/op Mul_1_64 6.7360e-7",
            "sec/op Mul_16_4 1.9070e-7",
            "sec/op Shared/T=1 5.3010e-7",
            "sec/op Shared/T=2 9.4870e-7",
            "sec/op Generic/String/2 8.8100e-8",
            "sec/op Generic/U8/2 1.3890e-7",
            "sec/op Text_io/Copy/A_b 7.9110e-8",
            "sec/op Text_io/Copy/LongWord 7.6590e-8",
            "sec/op Text_io/Push/512 8.4500e-6",
        ]
    );
    let filter = "-filter=.fullname:/Plain|A_b|512/ -.unit:sec/op";
    assert_eq!(
        rows(&[filter, "-"], &table),
        [
            "B/op Plain 0.0000e0",
            "B/op Text_io/Copy/A_b 3.0000e0",
            "B/op Text_io/Push/512 4.0960e3",
            "allocs/op Plain 0.0000e0",
            "allocs/op Text_io/Copy/A_b 1.0000e0",
            "allocs/op Text_io/Push/512 8.0000e0",
            "B/s Text_io/Copy/A_b 3.7920e7",
            "chars/s Text_io/Copy/A_b 3.7920e7",
            "cycles/s Text_io/Push/512 6.0580e7",
            "elems/s Text_io/Push/512 6.0580e7",
        ]
    );
}

#[test]
fn divans_table_is_read_in_a_legacy_encoding_and_from_a_web_page() {
    let table = saved("divan.txt");
    let in_code_page_437 = [
        ("│", "Γöé"),
        ("├", "Γö£"),
        ("╰", "Γò░"),
        ("─", "ΓöÇ"),
        ("µ", "┬╡"),
    ];
    let garbled = (in_code_page_437.iter()).fold(table.clone(), |text, (a, b)| text.replace(a, b));
    for changed in [garbled, table.replace(' ', "\u{a0}")] {
        assert_eq!(rows(&["-"], &changed), rows(&["-"], &table));
    }
}

#[test]
fn a_row_whose_name_is_not_sure_gets_a_warning_and_no_result() {
    let without = |text: &str, part: &str| {
        let kept = text.lines().filter(|line| !line.contains(part));
        String::from_iter(kept.map(|line| format!("{line}\n")))
    };
    let table = saved("divan.txt");
    let flush = String::from_iter(table.lines().map(|line| format!("{}\n", line.trim())));
    for (text, unsure) in [
        (without(&table, "fastest"), "Plain"),
        (without(&table, "─ shared"), "T=1"),
        (flush, "LongWord"),
        (without(&saved("iai.txt"), "long_sum"), "78.23k"),
        (without(&saved("gungraun.txt"), "long:"), "78.06k"),
    ] {
        let run = testb(&["stat"], text + "BenchmarkA 1 1 x\n");
        assert_has(&run.stderr, "not read, though it looks like a result");
        assert!(!run.stdout.contains(unsure), "{}", run.stdout);
    }
}

#[test]
fn counts_are_exact_and_only_costs_are_judged() {
    let old = saved("iai.txt");
    assert_eq!(
        rows(&["-filter=.name:LongSum", "-"], &old),
        [
            "instructions/op LongSum 7.8227e4",
            "l1-hits/op LongSum 1.3033e5",
            "ll-hits/op LongSum 1.0000e0",
            "ram-hits/op LongSum 1.6000e1",
            "estimated-cycles/op LongSum 1.3090e5",
        ]
    );
    assert_judged(&old, &old, PASS, "");
    let slower = old.replace("1007", "1107");
    assert_judged(&old, &slower, FAIL, "ShortSum changed by +9.93% in instr");
    let shifted = old.replace("  2 (", "  3 (");
    assert_judged(&old, &shifted, PASS, "");
    let named = compare(&["-threshold=ll-hits/op=5"], &old, &shifted);
    assert_ends(named, FAIL, "+50.00% in ll-hits/op");
}

#[test]
fn gungraun_gives_a_benchmarks_own_total_in_text_and_in_json() {
    let text = saved("gungraun.txt");
    assert_eq!(
        rows_in("instr|dhat-total", &text),
        [
            "instructions/op Sums/Sum/Short 8.4300e2",
            "instructions/op Sums/Sum/Long 7.8063e4",
            "instructions/op Sums/Twice/Short 1.6940e3",
            "instructions/op Other/Filled 4.5090e3",
            "instructions/op Other/Threaded 4.0151e5",
            "dhat-total-bytes/op Other/Filled 4.0960e3",
            "dhat-total-blocks/op Other/Filled 1.0000e0",
        ]
    );
    let by_thread = saved("gungraun-grid.txt");
    assert_eq!(rows(&["-"], &by_thread), rows(&["-"], &text));
    let json = saved("gungraun.json");
    let of_json = rows(&["-"], &json);
    for row in rows(&["-filter=.fullname:Other/Filled", "-"], &text) {
        assert!(of_json.contains(&row), "{row}: {of_json:?}");
    }
    let future = json.replace(r#""version":"7""#, r#""version":"8""#);
    assert_has(&testb(&["stat"], future).stderr, "-:1: not read: version 8");
}

#[test]
fn json_may_be_on_one_line_or_many_or_in_an_array() {
    let lines = saved("libtest.json");
    let events = Vec::from_iter(lines.lines().map(|it| it.parse::<Value>().unwrap()));
    let spread = String::from_iter(events.iter().map(|event| format!("{event:#}\n")));
    let array = Value::from(events);
    for text in [lines, spread, format!("{array}"), format!("{array:#}")] {
        assert_eq!(
            rows(&["-"], &text),
            [
                "sec/op Mul_16_4 8.9001e-7",
                "sec/op Mul_1_64 2.3436e-6",
                "sec/op TextIo/ReadLine 3.2680e-6",
                "B/s TextIo/ReadLine 3.1300e8",
            ]
        );
    }
}

#[test]
fn a_folder_gives_the_samples_of_a_baseline() {
    let folders = ["saved/criterion@old", "saved/criterion"];
    assert_eq!(
        rows(&folders, ""),
        [
            "sec/op Parse/both 1.9581e-7 1.6035e-7",
            "sec/op Parse/new 1.1589e-7 1.6825e-7",
            "sec/op Sum_of_100 1.6107e-6 9.6962e-7",
            "B/s Parse/both 1.0305e8 9.9782e7",
            "elems/s Parse/both 1.2881e7 1.2473e7",
            "elems/s Parse/new 6.9035e7 5.7702e7",
        ]
    );
    assert_has(
        &testb(&["stat", folders[0], folders[1]], "").stdout,
        "n=10)",
    );
    let page = testb(&["report", "-o=-", folders[0], folders[1]], "").stdout;
    assert_has(&page, "Samples of Sum_of_100");
    for (folder, said) in [
        ("saved/criterion@main", "with one of: new, old"),
        ("profile", "holds no results of criterion"),
    ] {
        assert_has(&testb(&["stat", folder], "").exits(1).stderr, said);
    }
}

#[test]
fn a_folder_without_samples_gives_the_mean_and_a_broken_file_is_named() {
    let copy = tempfile::tempdir().unwrap();
    let (run, folder) = (copy.path().join("a/new"), copy.path().to_str().unwrap());
    fs::create_dir_all(&run).unwrap();
    for file in ["benchmark.json", "estimates.json"] {
        let original = Path::new(DATA).join("saved/criterion/sum of 100/new");
        fs::copy(original.join(file), run.join(file)).unwrap();
    }
    assert_eq!(rows(&[folder], ""), ["sec/op Sum_of_100 2.3621e-6"]);
    for broken in ["{\"iters\":[1.0", r#"{"iters":[1,2],"times":[3]}"#] {
        fs::write(run.join("sample.json"), broken).unwrap();
        let judged = testb(&["stat", "-threshold=5", "saved/criterion", folder], "");
        assert_ends(judged, INCOMPLETE, "sample.json: not read: ");
    }
}

#[test]
fn critcmps_export_gives_the_mean() {
    let export = saved("critcmp.json");
    assert_eq!(
        rows(&["-"], &export),
        ["sec/op Parse/json/8 2.7396e-7", "B/s Parse/json/8 3.6502e9"]
    );
    let cut = testb(&["stat"], &export[..export.len() - 9]).exits(1);
    assert_has(&cut.stderr, "-:1: not read: EOF");
}

#[test]
fn hyperfines_export_gives_each_run_under_its_commands_name() {
    let export = saved("hyperfine.json");
    assert_eq!(
        rows(&["-"], &export),
        [
            "sec/op Command/sleep_0.001 3.0189e-3",
            "sec/op Command/sleep_0.002 3.0930e-3"
        ]
    );
    // Two builds of one program are told apart by their directories.
    let twins = export.replace("sleep 0.002", "old/sleep 0.001");
    let names = rows(&["-"], &twins).join(" ");
    assert_has(&names, "Command/old/sleep_0.001 ");
    assert_has(&names, "Command//bin/sleep_0.001 ");

    let crashed = export.replacen("\"exit_codes\": [\n        0", "\"exit_codes\": [null", 1);
    let older = export.replace("0.003", "0.004");
    assert_judged(&older, &crashed, INCOMPLETE, ": Command/sleep_0.001");
}

#[test]
fn cargo_criterion_gives_its_samples_once_from_its_messages_or_its_folder() {
    let expected = ["sec/op Parse/json/8 1.3428e-7", "B/s Parse/json/8 7.4632e9"];
    let line = format!(
        "{:24}time:   [116.46 ns 140.10 ns 153.89 ns]",
        "parse/json/8"
    );
    let log = format!("{line}\n{}", saved("cargo-criterion.json"));
    assert_eq!(rows(&["-"], &log), expected);
    assert_eq!(rows(&["saved/cargo-criterion"], ""), expected);
}

#[test]
fn iai_callgrinds_json_gives_the_new_counts() {
    let summary = json!({
        "version": "6", "benchmark_exe": "b", "module_path": "b::sums::add", "id": null,
        "profiles": [{"tool": "Callgrind", "summaries": {"total": {"summary": {"Callgrind": {
            "Ir": {"metrics": {"Both": [{"Int": 7}, {"Int": 9}]}},
            "L1hits": {"metrics": {"Left": {"Int": 3}}},
            "LLhits": {"metrics": {"Right": {"Int": 1}}},
        }}}}}],
    });
    assert_eq!(
        rows(&["-"], &summary.to_string()),
        [
            "instructions/op Sums/Add 7.0000e0",
            "l1-hits/op Sums/Add 3.0000e0"
        ]
    );
}

#[test]
fn a_log_may_mix_them_all() {
    let files = [
        "divan.txt",
        "criterion-0.8.txt",
        "gungraun-grid.txt",
        "libtest.json",
        "iai.txt",
        "../0.1.0/results.txt",
    ];
    // Two of the suites have the same functions.
    let texts = files.map(|file| saved(file).replace("─ mul_", "─ div_"));
    let alone = texts.iter().map(|text| rows_in("sec|instr", text).len());
    let mixed = texts.concat();
    assert_eq!(rows_in("sec|instr", &mixed).len(), alone.sum::<usize>());
    let whole = rows(&["-"], &mixed);
    for log in logged(&mixed) {
        assert_eq!(rows(&["-"], &log), whole, "{log}");
    }
}

#[test]
fn a_row_of_an_unknown_harness_gets_a_warning() {
    for row in [
        "BM_sort/8          312 ns          311 ns      2240000",
        "sort               [   1.2 us ...   1.3 us ]      +0.5%",
        "sort/8     1.00     12.3±0.21ns        ? ?/sec",
        "sort 38 ns (R²=1.000, 2 iterations in 9 samples)",
        "  Time (mean ± σ):      12.3 ms ±   0.4 ms",
    ] {
        let run = testb(&["stat"], format!("BenchmarkA 1 1 x\n{row}\n"));
        assert_eq!(run.stderr, "-:2: not read, though it looks like a result\n");
    }
}
