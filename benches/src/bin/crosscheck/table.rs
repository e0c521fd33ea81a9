//! The verdict on the rounds, and the table that shows it.

use benches::medians::{median, median_ratio};

const TOLERANCE_PERCENT: f64 = 5.0;

/// One function's ns/op under each harness, a figure for each round.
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
            testing_b: Vec::new(),
            criterion: Vec::new(),
            go: Vec::new(),
        }
    }

    fn ratio(&self) -> f64 {
        median_ratio(&self.testing_b, &self.criterion)
    }

    pub(crate) fn agrees(&self) -> bool {
        (self.ratio() - 1.0).abs() * 100.0 <= TOLERANCE_PERCENT
    }
}

pub(crate) fn render(rows: &[Row]) -> String {
    let with_go = rows.iter().all(|row| !row.go.is_empty());
    let line = |name: &str, cells: &[String]| {
        let cells: String = cells.iter().map(|cell| format!("{cell:>13}")).collect();
        format!("{name:<18}{cells}\n")
    };
    let time = |rounds: &[f64]| format!("{:.2} ns", median(rounds));

    let mut headings = Vec::from(["testing-b", "criterion", "ratio"].map(String::from));
    headings.extend(with_go.then(|| "Go".to_owned()));
    let mut table = line("function", &headings);
    for row in rows {
        let ratio = format!("{:.3}", row.ratio());
        let mut cells = vec![time(&row.testing_b), time(&row.criterion), ratio];
        cells.extend(with_go.then(|| time(&row.go)));
        table += &line(row.name, &cells);
    }

    let apart = rows.iter().filter(|row| !row.agrees());
    let apart = apart.map(|row| row.name).collect::<Vec<_>>().join(", ");
    let verdict = if apart.is_empty() {
        format!("agree within {TOLERANCE_PERCENT}%")
    } else {
        format!("differ by more than {TOLERANCE_PERCENT}% on {apart}")
    };
    format!("{table}testing-b and criterion {verdict}.\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three rounds on a machine whose speed drifts, one of them disturbed.
    fn row(name: &'static str, ratio: f64) -> Row {
        Row {
            testing_b: vec![10.0 * ratio, 20.0 * ratio, 900.0],
            criterion: vec![10.0, 20.0, 30.0],
            ..Row::new(name)
        }
    }

    #[test]
    fn more_than_five_percent_either_way_is_a_disagreement() {
        let verdicts = [0.94, 0.96, 1.04, 1.06].map(|ratio| row("A", ratio).agrees());
        assert_eq!(verdicts, [false, true, true, false]);
    }

    #[test]
    fn the_table_names_the_functions_that_disagree() {
        assert_eq!(
            render(&[row("A", 1.0), row("B", 1.5)]),
            "function              testing-b    criterion        ratio\n\
             A                      20.00 ns     20.00 ns        1.000\n\
             B                      30.00 ns     20.00 ns        1.500\n\
             testing-b and criterion differ by more than 5% on B.\n"
        );
    }
}
