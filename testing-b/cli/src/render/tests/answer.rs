//! What the answer promises: that it is short, that its figures agree, and that it fits a comment.

use proptest::prelude::*;
use regex::Regex;
use serde_json::Value;

use super::samples::{self, benchmark, cause, comparison, row};
use super::{written, written_in};
use crate::model::note::ExplainNote;
use crate::model::{ALLOCS, BYTES, Both, Call, Problem, Report, TIME};
use crate::render::View;

const FUNCTION: &str = "codec::scan::scan";

/// One edit slows nine benchmarks of forty, in each of `units`.
fn nine_of_forty(stem: &str, units: &[&str]) -> Report {
    let one = |index: usize| {
        let change = if index < 9 { 20.0 + index as f64 } else { 0.0 };
        let rows = units.iter().map(|unit| {
            let mut row = row(unit, 600.4, change, 0.7);
            let slowed = [(FUNCTION, 3.0), ("codec::push", 2.0), ("codec::end", 1.0)];
            for (function, share) in slowed.into_iter().filter(|_| index < 9) {
                let mut cause = cause(function, 100.0, 100.0 + share * change);
                // As long as an excerpt gets.
                cause
                    .edit
                    .as_mut()
                    .unwrap()
                    .removed
                    .push("    out.clear();".to_owned());
                cause
                    .edit
                    .as_mut()
                    .unwrap()
                    .added
                    .resize(2, "    out.push(next);".to_owned());
                row.causes.push(cause);
            }
            row
        });
        let mut benchmark = benchmark(&format!("{stem}{index}"), rows);
        benchmark.is_unchanged = index >= 12;
        benchmark
    };
    let mut report = comparison((0..40).map(one));
    for index in 0..9 {
        report.note(ExplainNote::PartlyExplained {
            benchmark: report.benchmarks[index].name.clone(),
            unit: TIME.to_owned(),
            share: 0.4,
        });
    }
    report
}

fn terminal() -> View {
    View {
        is_terminal: true,
        ..View::default()
    }
}

fn assert_fits(text: &str, lines: usize) {
    let widest = text.lines().map(|line| line.chars().count()).max();
    assert!(
        text.lines().count() <= lines && widest <= Some(100),
        "{text}"
    );
}

#[test]
fn one_edit_that_slows_nine_benchmarks_takes_28_lines() {
    for stem in [
        "A",
        "Parse/format=json/size=",
        "Parse/format=json/dialect=strict/size=",
    ] {
        for units in [&[TIME][..], &[TIME, BYTES, ALLOCS]] {
            let report = nine_of_forty(stem, units);
            let log = written("text", &report);
            assert!(log.lines().count() <= 28, "{log}");
            assert_eq!(log.matches("600.4n").count(), 9, "{log}");
            assert!(log.contains("+27.30% to +28.70%"), "{log}");

            let text = written_in("text", &report, &terminal());
            assert_fits(&text, 28);
            assert_eq!(text.matches("Cause:").count(), 1, "{text}");
            assert_eq!(text.matches(FUNCTION).count(), 1, "{text}");
            assert_eq!(text.matches("worse, fails").count(), 9, "{text}");
            assert!(text.ends_with("\nFAIL: 9 worse, 3 the same, 28 unchanged\n"));
            assert!(!text.contains(TIME), "{text}");

            let all = written_in("text", &report, &View::WHOLE);
            assert_eq!(all.matches("  64000  ").count(), 40 * units.len());
            assert_eq!(all.matches("account for only").count(), 9);
        }
    }
    insta::assert_snapshot!(written(
        "text",
        &nine_of_forty("Parse/size=", &[TIME, ALLOCS])
    ));
}

#[test]
fn a_bisect_with_one_step_takes_24_lines() {
    let mut bisection = samples::bisection();
    let step = &mut bisection.steps[0];
    step.report = nine_of_forty("Parse/size=", &[TIME, ALLOCS]);
    step.report.notes.clear();
    step.files = Vec::from_iter((0..30).map(|it| format!("src/module_{it}.rs")));
    step.suspects[0].subject =
        "Scan the input twice, which is simpler to read, and easier to test".into();
    let text = written("text", &bisection);
    assert_fits(&text, 24);
    for line in [text.lines().next(), text.lines().last()] {
        let line = line.unwrap();
        assert!(
            line.contains("8181818181") && line.contains("+5.00%"),
            "{text}"
        );
    }
    assert!(
        !["threshold", "fails", "FAIL", "PASS"]
            .iter()
            .any(|it| text.contains(it)),
        "{text}"
    );
}

#[test]
#[cfg(unix)]
fn the_command_that_repeats_a_result_reaches_the_shell_whole() {
    let name = "U64[0]/it's $HOME `x`/a_name_that_is_long_enough_to_need_a_line_of_its_own";
    let report = comparison([benchmark(name, [row(TIME, 1.0, 50.0, 1.0)])]);
    let text = written("text", &report);
    let command = text.split("To repeat the worst:").nth(1).unwrap();
    let script = format!("printf '%s\\n' {}", command.split("FAIL").next().unwrap());
    let output = std::process::Command::new("sh")
        .args(["-c", &script])
        .output();
    let output = String::from_utf8(output.unwrap().stdout).unwrap();
    let words = Vec::from_iter(output.lines());
    let bench = format!("-bench=Benchmark{name}-2");
    assert_eq!(words, ["cargo", "testb", "diff", "HEAD", &bench]);
}

#[test]
fn two_edits_that_lead_to_one_function_are_both_named() {
    let slowed = |name: &str| {
        let mut time = row(TIME, 100.0, 50.0, 1.0);
        time.causes = vec![cause(FUNCTION, 50.0, 100.0)];
        time.causes[0].edit = None;
        time.causes[0].edited_caller = Some(Call {
            function: format!("codec::{name}"),
            file: "src/lib.rs".to_owned(),
            line: 4,
        });
        benchmark(name, [time])
    };
    let text = sentences(&comparison(["read", "write"].map(slowed)));
    assert_eq!(text.matches("point to no single edit").count(), 2, "{text}");
    for name in ["read", "write"] {
        assert!(text.contains(&format!("but codec::{name} was")), "{text}");
    }
}

/// The text on one line.
fn sentences(report: &Report) -> String {
    Vec::from_iter(written("text", report).split_whitespace()).join(" ")
}

#[test]
fn a_cause_quotes_the_figures_of_the_benchmark_that_it_names() {
    let slowed = |name, base: f64, change: f64| {
        let rows = [TIME, BYTES].map(|unit| {
            let mut row = row(unit, base, change, 1.0);
            row.causes = vec![cause(FUNCTION, 0.0, base * change / 100.0)];
            row
        });
        benchmark(name, rows)
    };
    let text = sentences(&comparison([
        slowed("Large", 9e6, 10.0),
        slowed("Small", 35_840.0, 100.0),
    ]));
    let expected = "adds 36 µs and 35 KiB to each iteration of BenchmarkSmall-2, and also affects BenchmarkLarge-2.";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn source_stays_text_in_every_format() {
    let source = "x(\"</pre><b> ``` \x1b[2J\r::error:: ##[error] @all\");";
    let mut time = row(TIME, 100.0, 50.0, 1.0);
    time.causes = vec![cause(FUNCTION, 50.0, 100.0)];
    time.causes[0].edit.as_mut().unwrap().added = vec![source.to_owned()];
    let report = comparison([benchmark("A", [time])]);
    assert!(written("text", &report).contains("  + x(\"</pre><b> ```  [2J ::error:: ## [error]"));
    assert!(written("html", &report).contains("+ x(&quot;&lt;/pre&gt;&lt;b&gt;"));
    let markdown = written("markdown", &report);
    assert!(markdown.contains("````diff\n- ") && markdown.contains("@all\");\n````\n"));
    let github = written("github", &report);
    assert!(github.starts_with("::error file=src/scan.rs,line=38,") && github.lines().count() == 2);
    let json: Value = serde_json::from_str(&written("json", &report)).unwrap();
    assert_eq!(json["results"][0]["causes"][0]["edit"]["added"][0], source);
}

#[test]
fn exact_gains_and_times_that_are_the_same_are_shown_while_there_is_room() {
    let shown = |worse: usize| {
        let rows = || {
            [
                row(TIME, 9.0, 20.0, 1.0),
                row(BYTES, 9.0, 20.0, 1.0),
                row(ALLOCS, 8.0, -25.0, 0.0),
            ]
        };
        let worse = (0..worse).map(|it| benchmark(&format!("W{it}"), rows()));
        let text = written(
            "text",
            &comparison(worse.chain([benchmark("Same", [row(TIME, 85.0, 0.1, 0.4)])])),
        );
        ["-25.00%", "85.00n"].map(|figure| text.contains(figure))
    };
    assert_eq!(
        [2, 4, 9].map(shown),
        [[true, true], [true, false], [false, false]]
    );
}

#[test]
fn a_trade_of_memory_and_a_gain_that_is_hard_to_believe_are_named() {
    let text = |time, bytes| {
        sentences(&comparison([benchmark(
            "A",
            [row(TIME, 900.0, time, 0.1), row(BYTES, 2048.0, bytes, 0.0)],
        )]))
    };
    let trade = "BenchmarkA-2 trades memory for time: it takes 40% less time, and fails only for 1 KiB more.";
    assert!(text(-40.0, 50.0).contains(trade));
    assert!(!(text(-4.0, 50.0) + &text(-40.0, 0.0)).contains("trades"));
    let checks =
        [-96.0, -94.0].map(|time| text(time, -100.0).contains("check that the work is still done"));
    assert_eq!(checks, [true, false]);
}

#[test]
fn a_failed_row_names_its_own_threshold() {
    let mut rows = [TIME, ALLOCS].map(|unit| row(unit, 9.0, 50.0, 0.0));
    [rows[0].threshold, rows[1].threshold] = [7.5, 0.0];
    let text = written("text", &comparison([benchmark("A", rows)]));
    assert!(
        text.contains("fails at 7.5%\n") && text.contains("fails at 0%\n"),
        "{text}"
    );
}

#[test]
fn a_zero_takes_no_prefix_from_the_other_side() {
    let mut rare = row("allocs/op", 1.0, 50.0, 1.0);
    (rare.values.base, rare.values.head) = (0.0, 0.25);
    let text = written("text", &comparison([benchmark("Rare", [rare])]));
    assert!(text.contains("  0.000  250.0m  "), "{text}");
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_worst() {
    let many = |count: usize, change: f64| {
        (0..count).map(move |it| benchmark(&format!("N{it}"), [row(TIME, 9.0, change, 1.0)]))
    };
    let worst = || benchmark("Worst", [row(TIME, 9.0, 900.0, 1.0)]);
    let mut errors = comparison([worst()]);
    errors.errors = vec![Problem::Error("<`é".repeat(30_000)); 3];
    for report in [
        comparison(many(2000, 0.0).chain([worst()])),
        comparison(many(2000, 50.0).chain([worst()])),
        errors,
    ] {
        let text = written("markdown", &report);
        assert!(text.len() <= 60_000 && text.contains("| BenchmarkWorst-2 |"));
        assert!(text.contains("more did not fit") || text.contains("…\n```"));
        assert_eq!(
            text.matches("<details>").count(),
            text.matches("</details>").count()
        );
    }
}

#[test]
fn lines_link_to_the_commit_that_has_them() {
    let view = View {
        repository: Some("https://example.com/a/b".to_owned()),
        checked_out: Some("f00d".to_owned()),
        ..View::default()
    };
    let mut report = samples::failed();
    let address = "https://example.com/a/b/blob/f00d/src/scan.rs#L38";
    assert!(
        written_in("markdown", &report, &view).contains(&format!("[src/scan.rs:38]({address})"))
    );
    assert!(written_in("html", &report, &view).contains(&format!("href=\"{address}\"")));
    report.sides.head.commit = Some("beef".to_owned());
    assert!(written("markdown", &report).contains("(../blob/beef/src/scan.rs#L38)"));
}

#[test]
fn a_name_starts_no_workflow_command() {
    let report = comparison([benchmark(
        "A,b=c\n::add-mask::%",
        [row(TIME, 1.0, 50.0, 1.0)],
    )]);
    let text = written("github", &report);
    assert!(
        text.starts_with("::error title=BenchmarkA%2Cb=c%0A%3A%3Aadd-mask%3A%3A%25-2"),
        "{text}"
    );
    assert_eq!(text.lines().count(), 2, "{text}");
}

/// The least and the most that a printed figure such as `1.50Ki` or `+3.20%` may stand for.
fn bounds(figure: &str) -> [f64; 2] {
    let digits = figure.trim_end_matches(|c: char| !c.is_ascii_digit());
    let power = |prefixes: &[&str]| {
        prefixes
            .iter()
            .position(|it| *it == &figure[digits.len()..])
    };
    let decimal =
        power(&["n", "µ", "m", "", "k", "M", "G", "T"]).map(|it| 1e3_f64.powi(it as i32 - 3));
    let binary = power(&["%", "Ki", "Mi", "Gi", "Ti"]).map(|it| 1024_f64.powi(it as i32));
    let half = 0.5001 / 10_f64.powi(digits.split_once('.').unwrap().1.len() as i32);
    [-half, half].map(|end| (digits.parse::<f64>().unwrap() + end) * decimal.or(binary).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]

    #[test]
    fn change_follows_from_base_and_head_in_every_format(
        unit in prop::sample::select(vec![TIME, BYTES, ALLOCS, "MB/s", "hits/op"]),
        base in -1.0..10.0_f64,
        ratio in 0.02..3.0_f64,
    ) {
        let change = 100.0 * (10_f64.powf(ratio) - 1.0);
        let report = comparison([benchmark("A", [row(unit, 10_f64.powf(base), change, 0.5)])]);
        let tags = Regex::new(r"<style>[^<]*|<[^>]*>").unwrap();
        let figure = Regex::new(r"[+-]?\d+\.\d+(%|[KMGT]i|[nµmkMGT])?").unwrap();
        for format in ["text", "markdown", "github", "html"] {
            let text = written(format, &report);
            let text = tags.replace_all(&text, " ");
            let figures = Vec::from_iter(figure.find_iter(&text).take(3).map(|it| bounds(it.as_str())));
            let [base, head, change] = figures[..] else { panic!("{text}") };
            let implied = [head[0] / base[1], head[1] / base[0]].map(|it| 100.0 * (it - 1.0));
            prop_assert!(implied[0] <= change[1] && change[0] <= implied[1], "{text}");
            // Rounding leaves little room.
            prop_assert!((100.0 + implied[1]) / (100.0 + implied[0]) < 1.003, "{text}");
        }
        let json: Value = serde_json::from_str(&written("json", &report)).unwrap();
        let number = |key: &str| json["results"][0][key].as_f64().unwrap();
        let Both { base, head } = Both::new("base", "head").map(number);
        prop_assert!((100.0 * (head / base - 1.0) - number("change")).abs() < 1e-6);
    }
}
