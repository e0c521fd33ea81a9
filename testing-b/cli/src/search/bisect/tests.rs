//! The search on made-up repositories, with every kind of bad reading.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use fastrand::Rng;

use super::narrow::{Effort, Findings, Measurer, Step, narrow};
use crate::model::Interval;
use crate::model::note::Shortfall;

/// A main line `0` to `64`. A commit on a branch is called `b` and a number.
struct Fake {
    /// The log of each commit's cost.
    levels: HashMap<String, f64>,
    broken: Vec<String>,
    /// These build, and their benchmark fails.
    failing: Vec<String>,
    branches: HashMap<String, Vec<String>>,
    /// A commit, and the one that reverts it.
    revert: Option<[&'static str; 2]>,
    /// The luck of a commit's link order, which only a quick reading sees.
    placement: HashMap<String, f64>,
    /// Half of an interval's width.
    noise: f64,
    /// The share of quick readings that are far out and look sure, and of all that are too wide to use.
    lies: f64,
    stalls: f64,
    random: Rng,
    readings: Vec<Effort>,
}

fn names(prefix: &str, numbers: RangeInclusive<usize>) -> Vec<String> {
    numbers.map(|number| format!("{prefix}{number}")).collect()
}

impl Fake {
    /// `steps` are commits of the main line, each with its change in percent.
    fn new(seed: u64, steps: &[(usize, f64)]) -> Self {
        let level = |commit: usize| {
            steps
                .iter()
                .filter(|step| step.0 <= commit)
                .map(|step| step.1 / 100.0)
                .sum()
        };
        Self {
            levels: (0..=64)
                .map(|commit| (commit.to_string(), level(commit)))
                .collect(),
            broken: Vec::new(),
            failing: Vec::new(),
            branches: HashMap::new(),
            revert: None,
            placement: HashMap::new(),
            noise: 0.004,
            lies: 0.0,
            stalls: 0.0,
            random: Rng::with_seed(seed),
            readings: Vec::new(),
        }
    }

    /// Has commit 40 merge `b1` to `b6`, which left at commit 10 and change by `percent` at `b4`.
    fn with_branch(mut self, percent: f64) -> Self {
        for (number, name) in (1..).zip(names("b", 1..=6)) {
            let level = self.levels["10"] + if number >= 4 { percent / 100.0 } else { 0.0 };
            self.levels.insert(name, level);
        }
        self.branches.insert(
            "40".to_owned(),
            [names("", 10..=10), names("b", 1..=6)].concat(),
        );
        self
    }

    fn search(&mut self) -> Findings {
        let center = self.levels["64"] - self.levels["0"];
        let whole = around(center, 0.004 + center / 10.0);
        narrow(self, &names("", 0..=64), whole).unwrap()
    }

    /// Each step's suspects.
    fn found(&mut self) -> Vec<String> {
        let findings = self.search();
        assert_eq!(findings.shortfall, None);
        findings
            .steps
            .iter()
            .map(|step| step.suspects.join(" "))
            .collect()
    }

    /// From -1 to 1, mostly near 0.
    fn scatter(&mut self) -> f64 {
        (0..4).map(|_| self.random.f64()).sum::<f64>() / 2.0 - 1.0
    }
}

fn around(center: f64, arm: f64) -> Interval {
    Interval {
        low: center - arm,
        center,
        high: center + arm,
    }
}

impl Measurer for Fake {
    fn builds(&mut self, commit: &str) -> bool {
        !self.broken.iter().any(|broken| broken == commit)
    }

    fn branches(&mut self, _: &str, commit: &str) -> Result<Vec<Vec<String>>> {
        Ok(self.branches.get(commit).cloned().into_iter().collect())
    }

    fn lines_taken_back(&mut self, earlier: &Step, later: &Step) -> Result<usize> {
        Ok((self.revert == Some([earlier.head(), later.head()])).into())
    }

    fn measure(
        &mut self,
        base: &str,
        head: &str,
        effort: Effort,
        _: usize,
    ) -> Result<Option<Interval>> {
        assert!(self.builds(base) && self.builds(head), "{base}..{head}");
        self.readings.push(effort);
        assert!(self.readings.len() < 400, "the search does not end");
        if self
            .failing
            .iter()
            .any(|commit| commit == base || commit == head)
        {
            return Ok(None);
        }
        let mut change = self.levels[head] - self.levels[base];
        let stall = if self.random.f64() < self.stalls {
            0.15
        } else {
            0.0
        };
        let arm = self.noise + stall + change.abs() / 10.0;
        if effort == Effort::Quick {
            let luck = |commit: &str| self.placement.get(commit).copied().unwrap_or(0.0);
            change += luck(head) - luck(base);
            if self.random.f64() < self.lies {
                change = self.scatter() * 0.1;
            }
        }
        Ok(Some(around(change + self.scatter() * arm, arm)))
    }
}

#[test]
fn one_step_is_found_anywhere_with_one_careful_reading() {
    for culprit in 1..=64 {
        let mut fake = Fake::new(culprit as u64, &[(culprit, 3.0)]);
        assert_eq!(fake.found(), [culprit.to_string()]);
        assert_eq!(
            fake.readings,
            [vec![Effort::Quick; 12], vec![Effort::Final]].concat()
        );
    }
}

#[test]
fn a_step_that_exceeds_a_wide_reading_of_the_whole_ends_the_search() {
    let mut fake = Fake::new(1, &[(50, 4.5)]);
    let findings = narrow(&mut fake, &names("", 0..=64), around(0.03, 0.02)).unwrap();
    assert_eq!(findings.worst().unwrap().head(), "50");
    assert_eq!(findings.shortfall, None);
}

#[test]
fn a_lucky_link_order_that_mimics_the_change_is_not_blamed() {
    let mut fake = Fake::new(1, &[(50, 3.0)]);
    fake.placement.insert("32".to_owned(), 0.03);
    assert_eq!(fake.found(), ["50"]);
    let finals = fake
        .readings
        .iter()
        .filter(|effort| **effort == Effort::Final);
    assert!(
        finals.count() > 1,
        "it was not misled, so this shows nothing"
    );
}

#[test]
fn bad_readings_cost_time_and_never_blame_the_wrong_commit() {
    let mut found = 0;
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let culprit = random.usize(1..=64);
        let mut fake = Fake::new(seed, &[(culprit, 3.0)]);
        (fake.noise, fake.lies, fake.stalls) = (0.008, 0.15, 0.15);
        for commit in names("", 0..=64) {
            let luck = fake.scatter() * 0.04;
            fake.placement.insert(commit, luck);
        }
        fake.broken = (0..8)
            .map(|_| random.usize(1..64))
            .filter(|at| at + 1 != culprit && *at != culprit)
            .map(|at| at.to_string())
            .collect();
        let findings = fake.search();
        for step in &findings.steps {
            assert_eq!(step.suspects, [culprit.to_string()], "seed {seed}");
        }
        assert!(
            findings.worst().is_some() || matches!(findings.shortfall, Some(Shortfall::Noise(_))),
            "seed {seed}: {findings:?}"
        );
        found += usize::from(findings.worst().is_some());
    }
    assert!(found >= 490, "{found}");
}

#[test]
fn a_machine_too_noisy_to_tell_gives_no_culprit_and_says_where() {
    let mut fake = Fake::new(1, &[(50, 3.0)]);
    fake.stalls = 1.0;
    let findings = fake.search();
    assert!(findings.steps.is_empty());
    let Some(Shortfall::Noise(spans)) = findings.shortfall else {
        panic!("{findings:?}");
    };
    let number = |commit: &String| commit.parse::<usize>().unwrap();
    assert!(
        spans
            .iter()
            .any(|[from, to]| number(from) < 50 && 50 <= number(to))
    );
}

#[test]
fn commits_that_cannot_be_measured_are_stepped_over_or_named_as_suspects() {
    let mut fake = Fake::new(1, &[(50, 3.0)]);
    (fake.broken, fake.failing) = (names("", 10..=45), names("", 52..=60));
    assert_eq!(fake.found(), ["50"]);
    (fake.broken, fake.failing) = (names("", 48..=49), names("", 50..=50));
    assert_eq!(fake.found(), ["48 49 50 51"]);
}

#[test]
fn a_slowdown_in_several_steps_has_them_all_and_the_largest_is_the_worst() {
    for seed in 0..50 {
        let mut fake = Fake::new(seed, &[(7, 4.0), (8, 9.0), (41, 5.0)]);
        assert_eq!(fake.found(), ["7", "8", "41"], "seed {seed}");
        assert_eq!(fake.search().worst().unwrap().head(), "8");
    }
}

#[test]
fn a_slowdown_that_was_undone_is_not_the_worst() {
    let findings = Fake::new(1, &[(20, 30.0), (40, -30.0), (60, 5.0)]).search();
    let steps = findings
        .steps
        .iter()
        .map(|step| (step.head(), step.is_undone));
    assert_eq!(
        Vec::from_iter(steps),
        [("20", true), ("40", false), ("60", false)]
    );
    assert_eq!(findings.worst().unwrap().head(), "60");
}

#[test]
fn a_reverted_commit_is_not_blamed_for_another_as_costly() {
    // As logs, for a cost of 1 that goes to 1.5, to 2 and back to 1.5.
    for revert in [40, 50, 64] {
        let mut fake = Fake::new(1, &[(10, 40.5), (20, 28.8), (revert, -28.8)]);
        fake.revert = Some(["10", revert.to_string().leak()]);
        assert_eq!(fake.search().worst().unwrap().head(), "20");
    }
}

#[test]
fn a_change_that_crept_in_is_laid_to_no_commit() {
    let steps = Vec::from_iter((1..=64).map(|commit| (commit, 0.2)));
    let findings = Fake::new(1, &steps).search();
    assert!(findings.steps.is_empty(), "{findings:?}");
    assert_eq!(findings.shortfall, Some(Shortfall::Spread));
}

#[test]
fn a_search_ends_after_eight_steps_and_says_so() {
    let steps = Vec::from_iter((1..=16).map(|step| (step * 4, 5.0)));
    let findings = Fake::new(1, &steps).search();
    assert_eq!(
        (findings.steps.len(), findings.shortfall),
        (8, Some(Shortfall::TooManySteps))
    );
}

#[test]
fn a_merge_is_blamed_only_for_what_its_branch_does_not_have() {
    let mut fake = Fake::new(1, &[(40, 10.0)]).with_branch(10.0);
    assert_eq!(fake.found(), ["b4"]);
    assert_eq!(fake.search().steps[0].merged_by.as_deref(), Some("40"));
    fake.broken = ["39", "40", "b6"].map(str::to_owned).to_vec();
    assert_eq!(fake.found(), ["b4"]);

    assert_eq!(
        Fake::new(1, &[(40, 30.0)]).with_branch(10.0).found(),
        ["b4", "40"]
    );

    let mut fake = Fake::new(1, &[(40, 10.0)]).with_branch(0.0);
    assert_eq!(fake.found(), ["40"]);
    assert!(!fake.search().steps[0].has_uncleared_branch);
    fake.broken = names("b", 6..=6);
    assert!(fake.search().steps[0].has_uncleared_branch);
}
