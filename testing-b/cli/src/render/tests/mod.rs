//! Whole outputs, from made-up results. `INSTA_UPDATE=always` renews the snapshots.

mod answer;
mod figures;
mod samples;
mod saved;

use std::path::Path;

use clap::ValueEnum;

use self::saved::{graph, report};
use super::{Format, Printable, View, colour};

/// As a pipe gets it.
fn written(format: &str, result: &dyn Printable) -> String {
    written_in(format, result, &View::default())
}

fn written_in(format: &str, result: &dyn Printable, view: &View) -> String {
    let output = Format::from_str(format, false).unwrap().write(result, view);
    colour::unpainted(&output).collect()
}

fn results() -> Vec<(&'static str, Box<dyn Printable>)> {
    vec![
        ("diff-fail", Box::new(samples::failed())),
        ("diff-pass", Box::new(samples::passed())),
        ("diff-incomplete", Box::new(samples::incomplete())),
        ("diff-sources", Box::new(samples::edited_benchmarks())),
        ("diff-merged", Box::new(samples::merged())),
        ("diff-unbuilt", Box::new(samples::unbuilt())),
        ("versus", Box::new(samples::versus())),
        ("bisect", Box::new(samples::bisection())),
        ("history", Box::new(samples::history())),
    ]
}

#[test]
fn each_result_in_each_format() {
    for (name, result) in results() {
        let outputs = ["text", "markdown", "github"]
            .map(|it| format!("==== {it}\n{}", written(it, &*result)));
        let outputs = outputs.concat();
        insta::assert_snapshot!(name, outputs);
    }
}

#[test]
fn verbose_text_has_every_row_and_every_cause() {
    insta::assert_snapshot!(written_in("text", &samples::failed(), &View::WHOLE));
}

/// The browser tests in `tests/browser` have this one write its pages to `SAMPLE_PAGES`.
#[test]
fn every_page_stands_alone_and_keeps_text_as_text() {
    let three = [("old.txt", 0), ("new.txt", 1), ("next.txt", 1)];
    let reports = [
        ("report", saved::profiled_report()),
        ("report-one", report(&[("new.txt", 1)], &[])),
        ("report-three", report(&three, &[])),
        ("report-profiles", saved::two_profiles()),
        ("report-rough", saved::rough_profiles()),
    ];
    let others = (results().into_iter()).map(|(name, result)| (name, written("html", &*result)));
    for (name, page) in others.chain(reports) {
        for text in ["://", "<b>", "<String>", "NaN"] {
            assert!(!page.contains(text), "{name} has {text}");
        }
        keep_for_browser(name, &page);
    }
    let hosted = View {
        repository: Some("https://example.com/a/b".to_owned()),
        checked_out: Some("f00d".to_owned()),
        ..View::default()
    };
    keep_for_browser(
        "diff-linked",
        &written_in("html", &samples::failed(), &hosted),
    );
}

fn keep_for_browser(name: &str, page: &str) {
    if let Some(directory) = std::env::var_os("SAMPLE_PAGES") {
        std::fs::create_dir_all(&directory).unwrap();
        std::fs::write(Path::new(&directory).join(format!("{name}.html")), page).unwrap();
    }
}

#[test]
fn a_name_cannot_steer_the_terminal() {
    let name = "Clears\x1b[2J\rAll";
    let report =
        samples::comparison([samples::benchmark(name, [samples::row("x", 1.0, 9.0, 0.0)])]);
    let text = Format::from_str("text", false)
        .unwrap()
        .write(&report, &View::WHOLE);
    assert!(
        text.contains("Clears [2J All") && !text.contains(name),
        "{text}"
    );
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

#[test]
fn a_history_counts_places_and_has_no_interval_from_zero() {
    let mut history = samples::history();
    let curve = history.scan.curves.values_mut().next().unwrap();
    curve.points.insert(0, crate::model::Interval::default());
    let text = written("text", &history);
    assert!(text.contains("+∞%") && !text.contains("+∞% to"), "{text}");
    assert!(
        text.ends_with("Steps: 1 worse, 0 better, 1 undecided\n"),
        "{text}"
    );
}
