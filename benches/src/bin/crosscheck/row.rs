//! One function's rounds, and the verdict on them.

use benches::check::Check;
use benches::rounds::{median, median_ratio};

/// One function's ns/op under each harness, a figure for each round.
#[derive(Default)]
pub(crate) struct Row {
    pub(crate) name: &'static str,
    pub(crate) testing_b: Vec<f64>,
    pub(crate) criterion: Vec<f64>,
    /// Empty without Go.
    pub(crate) go: Vec<f64>,
}

impl Row {
    pub(crate) fn new(name: &'static str) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    pub(crate) fn check(&self) -> Check {
        let harnesses = [
            ("testing-b", &self.testing_b),
            ("criterion", &self.criterion),
            ("Go", &self.go),
        ];
        let times = (harnesses.iter().filter(|(_, rounds)| !rounds.is_empty()))
            .map(|(harness, rounds)| format!("{harness} {:.2} ns", median(rounds)));
        let ratio = median_ratio(&self.testing_b, &self.criterion);
        (Check::amount(self.name, ratio, "x criterion").within(0.95..=1.05))
            .details(Vec::from_iter(times).join("; "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three rounds on a machine whose speed drifts, one of them disturbed.
    fn check(ratio: f64) -> Check {
        let row = Row {
            testing_b: vec![10.0 * ratio, 20.0 * ratio, 900.0],
            criterion: vec![10.0, 20.0, 30.0],
            ..Row::new("A")
        };
        row.check()
    }

    #[test]
    fn more_than_five_percent_either_way_is_a_disagreement() {
        let verdicts = [0.94, 0.96, 1.04, 1.06].map(|ratio| check(ratio).is_missed());
        assert_eq!(verdicts, [true, false, false, true]);
        let line = check(1.5).to_string();
        assert!(line.starts_with("MISS A ") && line.contains(" 1.500 x criterion "));
        assert!(line.ends_with("testing-b 30.00 ns; criterion 20.00 ns"));
    }
}
