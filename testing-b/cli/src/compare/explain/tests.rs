//! The analysis, on profiles that are made up.

use std::path::Path;

use super::tally::Metric;
use super::*;
use crate::model::{Both, Cause, FlameGraph};
use crate::profile::Profile;

const ITERATIONS: u64 = 1000;
const ROUNDS: usize = 6;

/// Stacks as [`Profile::of_stacks`] takes them. A sample is 1 ns of an iteration.
pub(super) type Stacks<'a> = &'a [(&'a str, i64)];

fn both<T>([base, head]: [T; 2]) -> Both<T> {
    Both::new(base, head)
}

pub(super) struct Analysed {
    pub(super) causes: Vec<Cause>,
    graphs: Option<Box<Both<FlameGraph>>>,
    notes: Vec<ExplainNote>,
}

/// `files` are those in `/app` that differ, each with its text on both sides.
pub(super) fn analysed_with(
    rounds: &[Both<Profile>],
    metric: Metric,
    values: [f64; 2],
    files: &[(&str, [&str; 2])],
) -> Analysed {
    let paths = files
        .iter()
        .map(|(name, _)| Both::from_fn(|_| Path::new("/app").join(name)));
    let sources = Sources {
        roots: both([Path::new("/app"); 2]),
        differing: &Vec::from_iter(paths),
        rebuilt: None,
        read: &|side, path| {
            let file = files.iter().find(|(name, _)| path.ends_with(name));
            file.map_or(Source::default(), |(_, texts)| both(*texts)[side].into())
        },
    };
    let (finding, mut row) = (Finding::new(rounds, metric, both(values)), Row::default());
    finding.fill(&mut row, &sources, &Edits::new(&sources, rounds));
    Analysed {
        causes: row.causes,
        graphs: row.graphs,
        notes: finding.notes("BenchmarkA", "ns/op"),
    }
}

fn analysed(rounds: &[Both<Profile>], values: [f64; 2]) -> Analysed {
    analysed_with(rounds, Metric::Time, values, &[])
}

pub(super) fn equal_rounds(sides: [Stacks<'_>; 2]) -> Vec<Both<Profile>> {
    let round = |_| both(sides).map(|stacks| Profile::of_stacks(ITERATIONS, stacks));
    (0..ROUNDS).map(round).collect()
}

pub(super) fn total(stacks: Stacks<'_>) -> f64 {
    stacks.iter().map(|&(_, count)| count as f64).sum()
}

/// Each cause as `function:line base head`, if the verdict saw just what the profiles have.
fn causes(base: Stacks<'_>, head: Stacks<'_>) -> Vec<String> {
    let finding = analysed(&equal_rounds([base, head]), [base, head].map(total));
    let describe = |it: &Cause| {
        let line = it.line.unwrap_or(0);
        format!("{}:{line} {:.0} {:.0}", it.function, it.base, it.head)
    };
    finding.causes.iter().map(describe).collect()
}

/// Ten functions with about `samples` each in a round, the first `percent` more in the head. Each
/// process also runs each function up to `luck` percent slower.
fn sampled_rounds(seed: u64, samples: u32, percent: u32, luck: u32) -> Vec<Both<Profile>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let names = Vec::from_iter((0..10).map(|index| format!("app::all:1 app::f{index}:2")));
    let mut profile = |more: u32| {
        let stacks = names.iter().enumerate().map(|(index, name)| {
            let percent = 100 + random.u32(..=luck) + if index == 0 { more } else { 0 };
            let hits = (0..samples * percent / 10).filter(|_| random.u8(..10) == 0);
            (name.as_str(), hits.count() as i64)
        });
        Profile::of_stacks(ITERATIONS, &Vec::from_iter(stacks))
    };
    (0..ROUNDS)
        .map(|_| Both::new(profile(0), profile(percent)))
        .collect()
}

#[test]
fn the_one_function_that_rose_is_the_only_cause() {
    let is_right = |&seed: &u64| {
        let finding = analysed(&sampled_rounds(seed, 250, 50, 2), [2500.0, 2625.0]);
        matches!(&finding.causes[..], [only] if only.function == "app::f0")
    };
    assert!((0..20).filter(is_right).count() >= 19);
}

#[test]
fn equal_code_has_no_cause_whether_samples_or_processes_vary() {
    for (samples, luck) in [(3, 0), (100, 0), (300, 60)] {
        let values = [10.0, 10.5].map(|sum| sum * f64::from(samples));
        let finding = |seed| analysed(&sampled_rounds(seed, samples, 0, luck), values);
        let false_causes = (0..20).filter(|&seed| !finding(seed).causes.is_empty());
        assert!(false_causes.count() <= 1, "{samples} samples");
    }
}

#[test]
fn rounds_that_agree_do_not_make_a_few_samples_a_cause() {
    let [base, head] = [3, 6].map(|count| [("app::a:1", count), ("app::b:1", 20)]);
    let finding = analysed(&equal_rounds([&base, &head]), [23.0, 26.0]);
    assert_eq!(
        finding.notes,
        [ExplainNote::NoCause {
            benchmark: "BenchmarkA".into(),
            unit: "ns/op".into()
        }]
    );
}

#[test]
fn costs_are_absolute_and_for_one_iteration() {
    // The share of `b` falls by half, and the head ran twice the iterations.
    let round = |_| {
        Both::new(
            Profile::of_stacks(1000, &[("app::a:1", 1000), ("app::b:5", 1000)]),
            Profile::of_stacks(2000, &[("app::a:1", 6000), ("app::b:5", 2000)]),
        )
    };
    // The profiler made both sides take twice as long.
    let finding = analysed(&Vec::from_iter((0..ROUNDS).map(round)), [1000.0, 2000.0]);
    let [cause] = &finding.causes[..] else {
        panic!("{:?}", finding.causes);
    };
    assert_eq!(
        (&*cause.function, cause.file.as_deref()),
        ("app::a", Some("lib.rs"))
    );
    assert_eq!([cause.base, cause.head].map(f64::round), [500.0, 1500.0]);
}

#[test]
fn a_librarys_cost_and_a_closures_go_to_the_users_function() {
    let base = [("app::a:1 app::b:7", 3000)];
    let head = [
        ("app::a:1 app::b:7", 3000),
        (
            "app::a:1 app::b:8 core::map:0 +app::b::{{closure}}:9 malloc:0",
            800,
        ),
    ];
    assert_eq!(causes(&base, &head), ["app::b:9 3000 3800"]);
}

#[test]
fn inlining_a_function_changes_nothing() {
    let base = [("app::a:1 app::b:7", 3000), ("app::a:2 app::c:9", 3000)];
    let head = [("app::a:1 +app::b:7", 3000), ("app::a:2 +app::c:9", 3800)];
    assert_eq!(causes(&base, &head), ["app::c:9 3000 3800"]);
}

#[test]
fn cost_that_only_moved_is_no_cause() {
    let joined = [("app::a:1", 5000)];
    let split = [("app::a:1", 1000), ("app::a:2 app::b:7", 4000)];
    let renamed = [("app::a:1", 1000), ("app::a:2 app::new:7", 4000)];
    let mixed = [("app::a:1", 3000), ("app::a:2 +app::b:7", 2000)];
    let shapes: [Stacks<'_>; 3] = [&joined, &renamed, &mixed];
    for shape in shapes {
        for (base, head) in [(&split[..], shape), (shape, &split[..])] {
            let base = [base, &[("app::z:20", 1000)]].concat();
            let head = [head, &[("app::z:20", 1500)]].concat();
            assert_eq!(causes(&base, &head), ["app::z:20 1000 1500"], "{head:?}");
        }
    }
}

#[test]
fn a_gain_inlined_elsewhere_does_not_hide_a_callers_loss() {
    let scan = "app::parse:1 app::scan:5 +app::step:9";
    let base = [("app::parse:2", 100), (scan, 7000)];
    let head = [("app::parse:2", 3700), (scan, 4000)];
    assert_eq!(causes(&base, &head), ["app::parse:2 100 700"]);
    let finding = analysed(&equal_rounds([&base, &head]), [7100.0, 7700.0]);
    assert!(matches!(
        &finding.notes[..],
        [ExplainNote::Offset { function, change, .. }] if function == "app::step" && change.round() == -3000.0
    ));
}

#[test]
fn cost_that_moved_and_grew_counts_by_its_growth() {
    let base = [("app::a:1", 1000), ("app::a:2 app::b:7", 4000)];
    let joined = [("app::a:1", 1000), ("app::a:3", 6000)];
    assert_eq!(causes(&base, &joined), ["app::a:3 5000 7000"]);
    let moved = [("app::a:1", 1000), ("app::a:2 app::module::b:7", 6000)];
    assert_eq!(causes(&base, &moved), ["app::module::b:7 4000 6000"]);
}

#[test]
fn rises_share_what_the_falls_leave_of_them_with_the_largest_first() {
    let base = [
        ("app::a:1", 3000),
        ("app::a:2 app::b:7", 3000),
        ("app::old:4", 900),
    ];
    let head = [
        ("app::a:1", 2000),
        ("app::a:2 app::b:7", 5000),
        ("app::new:5", 4000),
    ];
    assert_eq!(
        causes(&base, &head),
        ["app::new:5 0 2733", "app::b:7 3000 4367"]
    );
}

#[test]
fn a_line_is_matched_by_its_text_when_an_edit_has_moved_it() {
    let base = [("app::a:1", 5000), ("app::a:2", 1000)];
    let head = [("app::a:2", 1900), ("app::a:3", 5000), ("app::a:4", 1000)];
    let texts = ["hot();\ncold();", "// Why.\nadded();\n  hot();\ncold();"];
    let rounds = equal_rounds([&base, &head]);
    let finding = analysed_with(
        &rounds,
        Metric::Time,
        [6000.0, 7900.0],
        &[("lib.rs", texts)],
    );
    assert_eq!(finding.causes[0].line, Some(2));
}

#[test]
fn of_two_lines_with_one_text_the_one_that_changed_is_named() {
    let [base, head] = [100, 1500].map(|second| [("app::a:1", 5000), ("app::a:3", second)]);
    let texts = ["check(s);\nlet s = other;\ncheck(s);"; 2];
    let rounds = equal_rounds([&base, &head]);
    let finding = analysed_with(
        &rounds,
        Metric::Time,
        [5100.0, 6500.0],
        &[("lib.rs", texts)],
    );
    assert_eq!(finding.causes[0].line, Some(3));
}

#[test]
fn two_functions_are_not_one_for_having_the_same_type_argument() {
    let (base, head) = ([("app::a::<u32>:1", 1000)], [("app::b::<u32>:5", 3000)]);
    assert_eq!(causes(&base, &head), ["app::b::<u32>:5 0 2000"]);
}

#[test]
fn a_side_without_debug_info_hides_the_others_inlined_functions() {
    let base = [("app::a:0", 5000), ("app::z:0", 3000)];
    let head = [("app::a:1 +app::b:7", 6000), ("app::z:9", 3000)];
    assert_eq!(causes(&base, &head), ["app::a:1 5000 6000"]);
}

#[test]
fn a_wait_is_not_laid_to_the_functions() {
    let stacks = [("app::a:1", 5000), ("app::b:5", 5000)];
    let finding = analysed(&equal_rounds([&stacks, &stacks]), [10_000.0, 20_000.0]);
    assert!(finding.causes.is_empty());
    assert!(matches!(finding.notes[1], ExplainNote::InWaiting { .. }));
}

#[test]
fn one_more_allocation_is_a_cause_only_if_all_were_recorded() {
    let profile = |count| {
        let mut profile = Profile::of_stacks(1, &[("app::a:3", count), ("app::b:5", 50)]);
        profile.metrics[0].name = "alloc_objects".to_owned();
        profile.metrics[1].name = "alloc_space".to_owned();
        profile
    };
    let rounds = Vec::from_iter((0..3).map(|_| Both::new(profile(100), profile(101))));
    let causes =
        |rate| analysed_with(&rounds, Metric::Allocations { rate }, [150.0, 151.0], &[]).causes;
    let [cause] = &causes(1)[..] else { panic!() };
    assert_eq!((cause.line, cause.head.round()), (Some(3), 101.0));
    assert_eq!(causes(10_000), []);
}

/// A time with these values, and what profiles with these stacks make of it.
pub(crate) fn explained_row(values: [f64; 2], sides: [Stacks<'_>; 2]) -> Row {
    let Analysed { causes, graphs, .. } = analysed(&equal_rounds(sides), values);
    Row {
        unit: TIME.to_owned(),
        values: both(values),
        causes,
        graphs,
        ..Row::default()
    }
}
