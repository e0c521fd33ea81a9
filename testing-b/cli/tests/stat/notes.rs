//! What `stat` adds to benchstat's tables: notes and colour.

use std::fs;

use scratch::{Outcome, command, tool};

use crate::{DATA, compared, testb};

pub(crate) fn compare(flags: &[&str], old: &str, new: &str) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, old).unwrap();
    let old = format!("old={}", file.path().display());
    testb(&[&["stat"], flags, &[&old, "new=-"]].concat(), new)
}

/// Six samples from `first` up, each made into lines by `lines`.
pub(crate) fn samples(first: u32, lines: impl Fn(u32) -> String) -> String {
    (first..first + 6).map(lines).collect()
}

#[test]
fn a_printed_key_is_named_with_its_cure() {
    let run = |first| {
        samples(first, |ns| {
            format!("seed: {ns}7\nBenchmarkSum-2 1 {ns} ns/op\n")
        })
    };
    let scattered = compare(&[], &run(100), &run(200));
    assert_eq!(scattered.stdout.matches("sec/op").count(), 12);
    assert_eq!(
        scattered.stderr,
        "Note: `seed:` changes from one sample to the next, so each sample gets a table of its own. \
         If a benchmark prints that line, use -ignore seed\n"
    );
    let cured = compare(&["-ignore=seed"], &run(100), &run(200));
    assert!(cured.stderr.is_empty() && cured.stdout.contains("(p=0.002 n=6)"));
}

#[test]
fn a_key_printed_once_in_the_middle_of_a_run_is_named() {
    let run = |seed| format!("BenchmarkA 1 1 x\nseed: {seed}\nBenchmarkB 1 1 x\n");
    assert_eq!(
        compare(&["-ignore=os"], &run(1), &run(2)).stderr,
        "Note: old and new have benchmarks that are not compared, because `seed:` differs \
         (\"1\" and \"2\"). To compare them, use -ignore os,seed\n"
    );
    let noted = |word| format!("note: {word}\nBenchmarkA 1 1 x\n");
    assert_eq!(compare(&[], &noted("on"), &noted("off")).stderr, "");
}

#[test]
fn a_number_that_passes_for_a_cpu_count_is_named_where_it_matters() {
    let one_cpu = "BenchmarkHash/sha-256 1 1 x\nBenchmarkHash/sha-512 1 2 x\n";
    let two_cpus = one_cpu.replace(" 1 1", "-2 1 1").replace(" 1 2", "-2 1 2");
    let note = "Note: the -256 of Hash/sha-256 is read as a CPU count, the key /gomaxprocs";
    for (flag, new, is_noted) in [
        ("-ignore=", one_cpu, false),
        ("-ignore=/gomaxprocs", one_cpu, true),
        ("-filter=.name:Hash", one_cpu, true),
        ("-ignore=", &two_cpus, true),
    ] {
        let err = compare(&[flag], one_cpu, new).stderr;
        assert_eq!(
            (err.starts_with(note), err.is_empty()),
            (is_noted, !is_noted),
            "{flag}: {err}"
        );
    }
    assert_eq!(
        compare(&["-ignore=/gomaxprocs"], &two_cpus, &two_cpus).stderr,
        ""
    );
}

#[test]
fn significant_changes_are_coloured_unless_no_color_is_set() {
    let text = |files: [&str; 2], no_color: &str| {
        let mut command = command(tool());
        command.current_dir(DATA).arg("stat").args(files);
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        Outcome::of(&mut command).stdout
    };
    let faster = text(["old.txt", "new.txt"], "");
    assert!(faster.contains("\x1b[32m-20.41%\x1b[0m") && !faster.contains("m~"));
    assert_eq!(
        anstream::adapter::strip_str(&faster).to_string(),
        compared("text")
    );
    assert!(text(["new.txt", "old.txt"], "").contains("\x1b[31m+25.6"));
    assert_eq!(text(["old.txt", "new.txt"], "1"), compared("text"));
}
