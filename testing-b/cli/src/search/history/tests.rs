//! The scan on made-up histories of 200 revisions.

use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use indexmap::IndexMap;

use super::scan::{Key, Measurer, Scan, scan};
use crate::model::{Both, Interval, Row, Verdict};

const COUNT: usize = 200;

struct Fake {
    /// Each benchmark's steps: a revision, and the factor by which the cost changes there.
    benchmarks: Vec<(&'static str, Vec<(usize, f64)>)>,
    broken: Range<usize>,
    /// Against the range's end this revision reads 10% too high, and looks sure.
    outlier: Option<usize>,
    /// Half of an interval's width, in percent.
    noise: f64,
    random: Rng,
    comparisons: usize,
}

impl Fake {
    fn new(seed: u64, steps: &[(usize, f64)]) -> Self {
        Self {
            benchmarks: vec![("Flat", Vec::new()), ("Moves", steps.to_vec())],
            broken: 0..0,
            outlier: None,
            noise: 0.5,
            random: Rng::with_seed(seed),
            comparisons: 0,
        }
    }

    fn scan(&mut self) -> Scan {
        scan(self, COUNT, 12).unwrap()
    }

    fn found(&mut self) -> Vec<String> {
        let steps = self.scan().steps.into_iter();
        steps
            .map(|step| {
                format!(
                    "{} {}..{} {}",
                    step.key.benchmark,
                    step.from,
                    step.to,
                    step.row.verdict.word()
                )
            })
            .collect()
    }
}

impl Measurer for Fake {
    fn compare(
        &mut self,
        base: usize,
        head: usize,
        wanted: &[String],
        _: usize,
    ) -> Result<IndexMap<Key, Row>> {
        self.comparisons += 1;
        let mut rows = IndexMap::new();
        if self.broken.contains(&base) || self.broken.contains(&head) {
            return Ok(rows);
        }
        // The machine's speed differs from one comparison to the next.
        let speed = 100.0 + 50.0 * self.random.f64();
        for (name, steps) in &self.benchmarks {
            let cost = |at: usize| {
                speed
                    * steps
                        .iter()
                        .filter(|step| step.0 <= at)
                        .map(|step| step.1)
                        .product::<f64>()
            };
            let error = if wanted.is_empty() && self.outlier == Some(head) {
                1.1
            } else {
                1.0
            };
            let truth = (cost(head) * error / cost(base)).ln();
            let arm = self.noise / 100.0 + truth.abs() / 10.0;
            let center = truth + arm * (self.random.f64() - self.random.f64()) / 2.0;
            let [low, center, high] =
                [center - arm, center, center + arm].map(|log| log.exp_m1() * 100.0);
            let key = Key {
                benchmark: (*name).to_owned(),
                unit: "ns/op".to_owned(),
            };
            let row = Row {
                values: Both::new(cost(base), cost(head)),
                change: Interval { low, center, high },
                verdict: match (low > 0.0, high < 0.0) {
                    (true, _) => Verdict::Worse,
                    (_, true) => Verdict::Better,
                    _ => Verdict::Same,
                },
                is_decided: low > 0.0 || high < 0.0 || high - low < 6.0,
                threshold: 2.0,
                ..Row::default()
            };
            rows.insert(key, row);
        }
        rows.retain(|key, _| wanted.is_empty() || wanted.contains(&key.benchmark));
        Ok(rows)
    }
}

#[test]
fn a_flat_history_costs_only_its_samples_whatever_the_speed_of_the_machine() {
    let mut fake = Fake::new(1, &[]);
    let scan = fake.scan();
    assert_eq!(
        (fake.comparisons, scan.steps.len(), scan.doubts.len()),
        (12, 0, 0)
    );
    let points = &scan.curves[0].points;
    assert!(points.contains_key(&0));
    let end = points[&(COUNT - 1)].center;
    assert!(
        points
            .values()
            .all(|point| (point.center / end - 1.0).abs() < 0.01)
    );
}

#[test]
fn steps_are_narrowed_to_their_revisions() {
    for seed in 0..50 {
        let at = 1 + seed as usize;
        let mut fake = Fake::new(seed, &[(at, 1.03), (at + 70, 0.9), (COUNT - 1, 1.05)]);
        let expected = [(at, "worse"), (at + 70, "better"), (COUNT - 1, "worse")];
        assert_eq!(
            fake.found(),
            expected.map(|(at, word)| format!("Moves {}..{at} {word}", at - 1))
        );
        assert!(fake.comparisons < 60, "{}", fake.comparisons);
    }
}

#[test]
fn a_small_step_is_found_among_points_that_are_far_from_the_end() {
    for seed in 0..50 {
        let found = Fake::new(seed, &[(30, 1.03), (150, 0.2)]).found();
        assert_eq!(found, ["Moves 29..30 worse", "Moves 149..150 better"]);
    }
}

#[test]
fn a_point_that_is_far_out_is_no_step() {
    let mut fake = Fake::new(1, &[]);
    fake.outlier = Some(36);
    assert_eq!(fake.found(), [""; 0]);
    assert_eq!(fake.comparisons, 14);
}

#[test]
fn a_step_among_broken_revisions_spans_them() {
    let mut fake = Fake::new(1, &[(37, 1.2)]);
    fake.broken = 35..39;
    assert_eq!(fake.found(), ["Moves 34..39 worse"]);
}

#[test]
fn a_change_that_crept_in_is_one_wide_step() {
    let found = Fake::new(1, &[(19, 1.015), (35, 1.015)]).found();
    assert_eq!(found, ["Moves 18..36 worse"]);
}

#[test]
fn noise_gives_doubts_and_no_steps() {
    let mut fake = Fake::new(1, &[(37, 1.03)]);
    fake.noise = 20.0;
    let scan = fake.scan();
    assert!(scan.steps.is_empty());
    assert!(
        (scan.doubts.iter())
            .any(|(from, to, key)| (*from, *to, &*key.benchmark) == (36, 54, "Moves"))
    );
}

#[test]
fn a_later_scan_goes_on_at_the_level_where_the_earlier_ended() {
    let mut scan = Fake::new(1, &[(37, 1.2)]).scan();
    scan.append(Fake::new(2, &[(50, 1.5)]).scan(), COUNT - 1);
    let points = &scan.curves[1].points;
    let rise = points[&(2 * COUNT - 2)].center / points[&0].center;
    assert!((rise / 1.8 - 1.0).abs() < 0.04, "{rise}");
    assert_eq!(
        Vec::from_iter(scan.steps.iter().map(|step| step.to)),
        [37, COUNT - 1 + 50]
    );
}
