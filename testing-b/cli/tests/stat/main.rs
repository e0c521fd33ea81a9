//! `cargo testb stat` and `report` from the outside.
//!
//! The inputs in `data/` are made up. The `.text` and `.csv*` files beside them are what benchstat
//! (golang/perf at 712aea8) prints for the same arguments.

mod gate;
mod harnesses;
mod notes;
mod saved;

use std::fs;
use std::io::Write;
use std::path::Path;

use scratch::{Outcome, command, tool};
use serde_json::{Value, json};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");

fn testb(args: &[&str], stdin: impl AsRef<[u8]>) -> Outcome {
    Outcome::with_input(command(tool()).current_dir(DATA).args(args), stdin)
}

fn data(name: &str) -> String {
    fs::read_to_string(Path::new(DATA).join(name))
        .unwrap()
        .replace('\r', "")
}

/// benchstat's table of `old.txt` and `new.txt`, with its one wrong p-value put right. Six equal
/// samples above seven equal ones are 1 split in 1716.
fn compared(format: &str) -> String {
    let recorded = data(&format!("compared.{format}"));
    assert_eq!(recorded.matches("p=0.008 n=6+7").count(), 1);
    recorded.replace("p=0.008 n=6+7", "p=0.001 n=6+7")
}

#[test]
fn text_and_csv_are_benchstats() {
    let text = testb(&["stat", "old.txt", "new.txt"], "");
    assert_eq!(
        (text.stdout, text.stderr),
        (compared("text"), String::new())
    );
    let csv = testb(&["stat", "-format", "csv", "old.txt", "new.txt"], "");
    assert_eq!(
        (csv.stdout, csv.stderr),
        (compared("csv"), data("compared.csv-warnings"))
    );
    let flags = [
        "-filter=.name:Sort .unit:ns/op",
        "-row=.name",
        "-col=.file /size@num",
    ];
    let pivoted = testb(
        &[&["stat"][..], &flags, &["old.txt", "new.txt"]].concat(),
        "",
    );
    assert_eq!(pivoted.stdout, data("pivoted.text"));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = data("new.txt");
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let chatter =
        "warning: unused variable: `x`\nnote: defined here\n\n    Finished `bench` profile\n";
    let event = |line| json!({"Action": "output", "Output": line}).to_string() + "\n";
    let saved: [Vec<u8>; 5] = [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
        format!("{chatter}{clean}error: bench failed").into(),
        clean
            .split_inclusive(['\n', '\t'])
            .map(event)
            .collect::<String>()
            .into(),
    ];
    for bytes in saved {
        let run = testb(&["stat", "old.txt", "new.txt=-"], bytes);
        assert_eq!((run.stdout, run.stderr), (compared("text"), String::new()));
    }
}

#[test]
fn bad_input_is_named() {
    let run = testb(&["stat"], "BenchmarkA 1 2 x\nBenchmarkA 1 2\n");
    assert_eq!(
        (run.code, run.stderr.as_str()),
        (Some(0), "-:2: missing units\n")
    );
    assert!(run.stdout.contains("\nA   2.000 ± ∞"), "{}", run.stdout);
    for (args, code, message) in [
        (
            &["stat", "old.txt", "compared.csv"][..],
            1,
            "compared.csv has no benchmark results",
        ),
        (&["stat", "absent.txt"], 1, "cannot open absent.txt"),
        (
            &["stat", "-filter=.name:Absent", "old.txt"],
            1,
            "no result passes -filter",
        ),
        (
            &["stat", "-filter=(", "old.txt"],
            1,
            "parsing -filter: syntax error",
        ),
        (&["stat", "-alpha=5", "old.txt"], 2, "range [0, 1]"),
        (
            &["report", "-o=./old.txt", "old.txt"],
            2,
            "would overwrite its input",
        ),
        (&["report", "absent.json"], 2, "cannot open absent.json"),
        (&["report", "compared.csv"], 2, "has no benchmark results"),
    ] {
        let run = testb(args, "");
        assert_eq!(
            (run.code, run.stdout.as_str()),
            (Some(code), ""),
            "{args:?}"
        );
        assert!(run.stderr.contains(message), "{}", run.stderr);
    }
}

#[test]
fn files_that_miss_each_other_get_the_cure() {
    let other = data("new.txt")
        .replace("Example", "Other")
        .replace("sorter", "go/sorter")
        .replace("-2\t", "\t");
    let apart = testb(&["stat", "old.txt", "new.txt=-"], other.clone());
    assert_eq!(
        apart.stderr,
        "Note: old.txt and new.txt share no benchmark, because `pkg:` differs (\"sorter\" and \"go/sorter\") \
         and `cpu:` differs (\"Example CPU\" and \"Other CPU\") and the -N suffix differs (-2 and none). \
         To compare them, use -ignore pkg,cpu,/gomaxprocs\n"
    );
    let cure = apart.stderr.split_whitespace().last().unwrap();
    let cured = testb(&["stat", "-ignore", cure, "old.txt", "new.txt=-"], other);
    assert!(
        cured.stderr.is_empty() && cured.stdout.contains("(p=0.001 n=6+7)"),
        "{}",
        cured.stdout
    );
}

#[test]
fn json_and_markdown_carry_the_same_table() {
    let input = "k: a\nBenchmarkA|b 1 10 x\nBenchmarkC 1 1 x\nUnit x assume=exact better=higher\nk: b\nBenchmarkA|b 1 15 x\n";
    assert_eq!(
        testb(&["stat", "-col=k", "-format=markdown"], input).stdout,
        "| x | a | b | vs base |\n\
         | :-- | --: | --: | --: |\n\
         | A\\|b | 10.00 ± 0% | 15.00 ± 0% | **+50.00%** (n=1) |\n\
         | C | 1.000 ± 0% |  |  |\n\
         | geomean | 3.162 | 15.00 ¹ | +50.00% |\n\n\
         ¹ benchmark set differs from baseline; geomeans may not be comparable\n"
    );
    let document: Value =
        serde_json::from_str(&testb(&["stat", "-col=k", "-format=json"], input).stdout).unwrap();
    let table = &document["tables"][0];
    assert_eq!(table["better"], "higher");
    assert_eq!(table["columns"][1]["keys"], json!({"k": "b"}));
    assert_eq!(table["rows"][1]["cells"][1], Value::Null);
    assert_eq!(
        table["rows"][0]["cells"][1],
        json!({
            "center": 15.0, "low": 15.0, "high": 15.0, "samples": [15.0], "warnings": [],
            "comparison": {"change": 50.0, "p": 0.0, "significant": true},
        })
    );
}

#[test]
fn names_stay_text_in_every_format() {
    let input = "k<b>: <b>\nBenchmark=A1<b>/<b>=1<b> 1 1 @<b>\nBenchmark=A1<b>/<b>=2<b> 1 2 @<b>\n";
    let page = testb(&["report", "-o=-", "+<b>=-"], input).stdout;
    assert!(page.contains("<polyline") && page.contains("=A1&lt;b&gt;") && !page.contains("<b>"));
    assert!(
        !testb(&["stat", "-format=markdown", "+<b>=-"], input)
            .stdout
            .contains("<b>")
    );
    let csv = testb(&["stat", "-format=csv", "+<b>=-"], input).stdout;
    assert!(
        csv.starts_with("k<b>: <b>\n,'+<b>,\n,'@<b>,CI\n'=A1<b>/<b>=1<b>,1,∞\n"),
        "{csv}"
    );
}

#[test]
fn the_report_has_tables_plots_curves_and_flame_graphs() {
    // A profile with one sample, in one function, labelled with a benchmark.
    let mut profile = b"\x0a\x04\x08\x01\x10\x02\x12\x0a\x08\x01\x10\x07\x1a\x04\x08\x04\x10\x05\
                        \x22\x06\x08\x01\x22\x02\x08\x01\x2a\x04\x08\x01\x10\x03"
        .to_vec();
    for text in [
        "",
        "cpu",
        "nanoseconds",
        "</script>",
        "benchmark",
        "BenchmarkSort/size=8",
    ] {
        profile.extend([0x32, text.len() as u8].into_iter().chain(text.bytes()));
    }
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&profile).unwrap();
    let packed = packed.finish().unwrap();

    let page = testb(
        &["report", "old.txt", "-", "new.txt", "-o", "-"],
        packed.clone(),
    )
    .stdout;
    assert!(page.contains(">1 better, 1 changed, 1 with too few samples"));
    assert_eq!(page.matches("aria-label=\"Samples of").count(), 7);
    assert_eq!(page.matches("of Sort/size=…-2 over size").count(), 2);
    assert_eq!(page.matches("href=\"#profile::Sort/size=8\"").count(), 2);
    assert!(page.contains(r#"["\u003c/script>","#));
    assert!(page.contains(r#""frames":[[0,0,[7]],[1,1,[7]]]"#));
    assert!(!page.contains("://"));

    let cut = testb(&["report", "-o=-", "-"], &packed[..30]);
    assert!(
        cut.code == Some(2) && cut.stderr.contains("as a pprof profile"),
        "{}",
        cut.stderr
    );
}
